//! The actions, and editing their file.

mod links;
#[cfg(test)]
mod tests;
mod transfer;

use std::{collections::HashSet, sync::Arc};

use links::check_links;
pub use links::review;
use parking_lot::Mutex;

use super::{
    changes::{Change, Changes},
    listeners::Listeners,
    projects::Projects,
    random::new_id,
};
use crate::{
    backend::store::{
        DataFolder, ListFile, cut_out,
        listing::{Listing, Location},
        put_back,
    },
    model::{
        action::Action,
        error::{Code, Error, Result},
        fields::Fields,
        ids::{ActionId, ProjectId},
        merge::{Merge, merge},
        toolbox::Deleted,
    },
};

pub struct Toolbox {
    file: ListFile<Action>,
    /// The file as `notice_edits` last saw it.
    noticed: Mutex<Arc<Listing<Action>>>,
    /// Called after each edit, before pages hear of it.
    pub(super) on_edit: Listeners<dyn Fn() + Send + Sync>,
    projects: Arc<Projects>,
    changes: Changes,
}

impl Toolbox {
    pub fn new(folder: &DataFolder, projects: Arc<Projects>, changes: Changes) -> Arc<Self> {
        let file = ListFile::new(folder.actions());
        Arc::new(Self {
            noticed: Mutex::new(file.get()),
            file,
            on_edit: Listeners::default(),
            projects,
            changes,
        })
    }

    pub fn listing(&self) -> Arc<Listing<Action>> {
        self.file.get()
    }

    pub fn find(&self, id: &ActionId) -> Option<Action> {
        self.file.get().get(id).cloned()
    }

    pub fn get(&self, id: &ActionId) -> Result<Action> {
        self.find(id).ok_or_else(|| not_found(id))
    }

    /// The actions that an agent may run in this project.
    pub fn for_agents(&self, project_id: &ProjectId) -> Vec<Action> {
        let listing = self.file.get();
        let runnable = listing
            .items
            .iter()
            .filter(|action| action.is_offered_in(project_id) && action.agent_can_run());
        runnable.cloned().collect()
    }

    pub fn create(&self, fields: &Fields) -> Result<Action> {
        let action = Action::from_fields(new_id(), fields)?;
        self.file.edit(|listing, editor| {
            check_links(listing, None, &action)?;
            editor.append(action.to_fields());
            Ok(())
        })?;
        self.edited();
        Ok(action)
    }

    /// `base` is what the editor started from. Edits made since are kept, unless to a field that it
    /// changes too.
    pub fn update(&self, id: &ActionId, patch: &Fields, base: Option<&Action>) -> Result<Action> {
        let action = self.file.edit(|listing, editor| {
            let (old, location) = locate(listing, id)?;
            let new = match base {
                Some(base) => merged(base, old, patch)?,
                None => old.patched(patch)?,
            };
            check_links(listing, Some(old), &new)?;
            editor.update(
                location.position,
                &old.fields_before(&new),
                &new.to_fields(),
            );
            Ok(new)
        })?;
        self.edited();
        Ok(action)
    }

    pub fn delete(&self, id: &ActionId) -> Result<Deleted> {
        let deleted = self.file.rewrite(|listing, text| {
            let (_, location) = locate(listing, id)?;
            let (rest, cutting) = cut_out(text, location.position).ok_or_else(|| not_found(id))?;
            let order = listing
                .items
                .iter()
                .map(|action| action.id.clone())
                .collect();
            Ok((
                rest,
                Deleted {
                    id: id.clone(),
                    order,
                    cutting,
                },
            ))
        })?;
        self.edited();
        Ok(deleted)
    }

    pub fn restore(&self, deleted: &Deleted) -> Result<()> {
        self.file.rewrite(|listing, text| {
            if listing.get(&deleted.id).is_some() {
                return Err(Code::EditConflict.because("An action with its id is already there."));
            }
            let mut followers = deleted.order.iter().skip_while(|id| **id != deleted.id);
            let position = followers
                .find_map(|id| listing.location(id))
                .map_or(usize::MAX, |next| next.position);
            let has_it = |text: &String| {
                Listing::<Action>::parse(text).is_ok_and(|next| next.get(&deleted.id).is_some())
            };
            match put_back(text, position, &deleted.cutting).filter(has_it) {
                Some(restored) => Ok((restored, ())),
                None => Err(Code::InvalidBody.because("That is not an action that was deleted.")),
            }
        })?;
        self.edited();
        Ok(())
    }

    /// Actions that are not named follow in their present order, so one made meanwhile is not lost.
    pub fn reorder(&self, ids: &[ActionId]) -> Result<()> {
        let named: HashSet<_> = ids.iter().collect();
        if named.len() < ids.len() {
            return Err(Code::InvalidBody.because("\"ids\" names an action twice."));
        }
        self.file.edit(|listing, editor| {
            let rest = listing
                .items
                .iter()
                .map(|action| &action.id)
                .filter(|id| !named.contains(id));
            let positions = ids
                .iter()
                .chain(rest)
                .map(|id| Ok(locate(listing, id)?.1.position));
            editor.reorder(&positions.collect::<Result<Vec<_>>>()?);
            Ok(())
        })?;
        self.edited();
        Ok(())
    }

    /// Acts on what has changed in the file since the last call.
    pub(super) fn notice_edits(&self) {
        let now = self.file.get();
        let before = std::mem::replace(&mut *self.noticed.lock(), Arc::clone(&now));
        if !Arc::ptr_eq(&before, &now) {
            self.edited();
        }
    }

    /// Resolves at the next edit.
    pub async fn changed(&self) {
        let mut changes = self.changes.subscribe();
        while changes
            .recv()
            .await
            .is_ok_and(|change| change != Change::Toolbox)
        {}
    }

    fn edited(&self) {
        self.on_edit.all().iter().for_each(|listener| listener());
        self.changes.announce(Change::Toolbox);
    }
}

pub(super) fn not_found(id: &ActionId) -> Error {
    Code::ActionNotFound.no_such("action", id)
}

fn locate<'a>(listing: &'a Listing<Action>, id: &ActionId) -> Result<(&'a Action, Location)> {
    listing.locate(id).ok_or_else(|| not_found(id))
}

fn merged(base: &Action, saved: &Action, patch: &Fields) -> Result<Action> {
    let Merge { fields, conflicts } = merge(base, saved, &base.patched(patch)?);
    if !conflicts.is_empty() {
        return Err(Code::EditConflict
            .because("This action was changed elsewhere while you were editing it."));
    }
    saved.patched(&fields)
}
