//! Listing and editing actions.

use std::collections::{HashMap, HashSet};

use super::{Service, new_id};
use crate::{
    backend::store::{
        cut_out,
        listing::{Listing, Place},
        put_back,
    },
    model::{
        action::Action,
        error::{Code, Error, Result},
        fields::Fields,
        merge::{Merge, merge},
        toolbox::{Deleted, Problem, Toolbox},
        wording,
    },
};

impl Service {
    /// Lends the list, and the file's problems. Under `MINIMAL_UI` only the prompts: a command can hold secrets.
    pub fn with_actions<R>(&self, read: impl FnOnce(Vec<&Action>, Option<Vec<&Problem>>) -> R) -> R {
        let listing = self.actions.get();
        let problems = (!self.minimal_ui).then(|| listing.broken.iter().chain(&listing.problems).collect());
        read(listing.items.iter().filter(|action| self.shows(action)).collect(), problems)
    }

    pub(super) fn actions(&self) -> Vec<Action> {
        self.with_actions(|actions, _| actions.into_iter().cloned().collect())
    }

    fn shows(&self, action: &Action) -> bool {
        !self.minimal_ui || action.prompt().is_some()
    }

    pub fn toolbox(&self) -> Toolbox {
        let actions = self.actions();
        if self.minimal_ui {
            return Toolbox { actions, ..Toolbox::default() };
        }
        Toolbox { actions, ..review(&self.actions.get()) }
    }

    pub fn action(&self, id: &str) -> Result<Action> {
        self.actions.get().get(id).filter(|action| self.shows(action)).cloned().ok_or_else(|| not_found(id))
    }

    pub fn create_action(&self, fields: &Fields) -> Result<Action> {
        self.unlocked()?;
        let action = Action::from_fields(new_id(), fields)?;
        self.actions.edit(|listing, editor| {
            check_links(listing, None, &action)?;
            editor.append(action.to_fields());
            Ok(())
        })?;
        self.toolbox_edited();
        Ok(action)
    }

    /// `base` is what the editor started from. Edits made since are kept, unless to a field that it changes too.
    pub fn update_action(&self, id: &str, patch: &Fields, base: Option<&Action>) -> Result<Action> {
        self.unlocked()?;
        let action = self.actions.edit(|listing, editor| {
            let (old, place) = find(listing, id)?;
            let new = match base {
                Some(base) => merged(base, old, patch)?,
                None => old.patched(patch)?,
            };
            check_links(listing, Some(old), &new)?;
            editor.update(place.position, &old.fields_before(&new), &new.to_fields());
            Ok(new)
        })?;
        self.toolbox_edited();
        Ok(action)
    }

    pub fn delete_action(&self, id: &str) -> Result<Deleted> {
        self.unlocked()?;
        let deleted = self.actions.rewrite(|listing, text| {
            let (rest, cutting) =
                cut_out(text, find(listing, id)?.1.position).ok_or_else(|| not_found(id))?;
            let order = listing.items.iter().map(|action| action.id.clone()).collect();
            Ok((rest, Deleted { id: id.to_owned(), order, cutting }))
        })?;
        self.toolbox_edited();
        Ok(deleted)
    }

    pub fn restore_action(&self, deleted: &Deleted) -> Result<()> {
        self.unlocked()?;
        self.actions.rewrite(|listing, text| {
            if listing.get(&deleted.id).is_some() {
                return Err(Code::EditConflict.because("An action with its id is already there."));
            }
            let mut followers = deleted.order.iter().skip_while(|id| **id != deleted.id);
            let position =
                followers.find_map(|id| listing.place(id)).map_or(usize::MAX, |place| place.position);
            let restored = put_back(text, position, &deleted.cutting).filter(|text| {
                Listing::<Action>::parse(text).is_ok_and(|next| next.get(&deleted.id).is_some())
            });
            Ok((
                restored
                    .ok_or_else(|| Code::InvalidBody.because("That is not an action that was deleted."))?,
                (),
            ))
        })?;
        self.toolbox_edited();
        Ok(())
    }

    /// Actions that are not named follow in their present order, so one made meanwhile is not lost.
    pub fn reorder_actions(&self, ids: &[String]) -> Result<()> {
        self.unlocked()?;
        let named: HashSet<_> = ids.iter().collect();
        if named.len() < ids.len() {
            return Err(Code::InvalidBody.because("\"ids\" names an action twice."));
        }
        self.actions.edit(|listing, editor| {
            let rest = listing.items.iter().map(|action| &action.id).filter(|id| !named.contains(id));
            let positions = ids.iter().chain(rest).map(|id| Ok(find(listing, id)?.1.position));
            editor.reorder(&positions.collect::<Result<Vec<_>>>()?);
            Ok(())
        })?;
        self.toolbox_edited();
        Ok(())
    }
}

fn not_found(id: &str) -> Error {
    Code::ActionNotFound.because(format!("There is no action with the id \"{}\".", wording::shorten(id, 80)))
}

fn find<'a>(listing: &'a Listing<Action>, id: &str) -> Result<(&'a Action, Place)> {
    listing.get(id).zip(listing.place(id)).ok_or_else(|| not_found(id))
}

fn merged(base: &Action, saved: &Action, patch: &Fields) -> Result<Action> {
    let Merge { fields, conflicts } = merge(base, saved, &base.patched(patch)?);
    if !conflicts.is_empty() {
        return Err(
            Code::EditConflict.because("This action was changed elsewhere while you were editing it.")
        );
    }
    saved.patched(&fields)
}

fn on_failure(action: &Action) -> Option<&str> {
    action.command()?.on_failure.as_deref()
}

pub(super) fn check_follow_up(listing: &Listing<Action>, action: &Action) -> Result<()> {
    match on_failure(action) {
        Some(id) if listing.get(id).and_then(Action::prompt).is_none() => {
            let message = format!(
                "\"onFailure\" names \"{}\", which is not a prompt action.",
                wording::shorten(id, 80)
            );
            Err(Code::InvalidAction.because(message).at("onFailure"))
        }
        _ => Ok(()),
    }
}

/// Checks what a save changes in how the action relates to others. An old fault does not block a new edit.
fn check_links(listing: &Listing<Action>, old: Option<&Action>, new: &Action) -> Result<()> {
    if old.and_then(on_failure) != on_failure(new) {
        check_follow_up(listing, new)?;
    }
    if old.is_none_or(|old| (&old.shortcut, &old.projects) != (&new.shortcut, &new.projects)) {
        new.check_shortcut(&listing.items)?;
    }
    Ok(())
}

/// Everything that an operator should know about the file, without the actions themselves.
pub fn review(listing: &Listing<Action>) -> Toolbox {
    let mut remarks = listing.remarks.clone();
    let mut by_shortcut = HashMap::<_, Vec<_>>::new();
    for action in &listing.items {
        let earlier = by_shortcut.entry(&action.shortcut).or_default();
        let faults = [check_follow_up(listing, action), action.check_shortcut(earlier.iter().copied())];
        earlier.extend(action.shortcut.as_ref().map(|_| action));
        remarks.extend(faults.into_iter().filter_map(Result::err).map(|error| Problem {
            line: listing.place(&action.id).map_or(0, |place| place.line),
            column: None,
            id: Some(action.id.clone()),
            message: error.message,
        }));
    }
    remarks.sort_by_key(|remark| remark.line);
    Toolbox {
        actions: Vec::new(),
        problems: listing.problems.clone(),
        remarks,
        broken: listing.broken.clone(),
    }
}
