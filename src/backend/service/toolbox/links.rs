//! How an action relates to the others: by its `onFailure`, and by its shortcut.

use std::collections::HashMap;

use crate::{
    backend::store::listing::Listing,
    model::{
        action::Action,
        error::{Code, Result},
        toolbox::{Problem, Toolbox},
        wording,
    },
};

pub(super) fn check_follow_up(listing: &Listing<Action>, action: &Action) -> Result<()> {
    match action.on_failure() {
        Some(id) if listing.get(id).and_then(Action::prompt).is_none() => {
            let id = wording::shorten(id.as_str(), 80);
            let message = format!("\"onFailure\" names \"{id}\", which is not a prompt action.");
            Err(Code::InvalidAction.because(message).at("onFailure"))
        }
        _ => Ok(()),
    }
}

/// Checks only what a save changes, so that an old fault does not block a new edit.
pub(super) fn check_links(
    listing: &Listing<Action>,
    old: Option<&Action>,
    new: &Action,
) -> Result<()> {
    if old.and_then(Action::on_failure) != new.on_failure() {
        check_follow_up(listing, new)?;
    }
    if old.is_none_or(|old| old.shortcut != new.shortcut || old.projects != new.projects) {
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
        let faults = [
            check_follow_up(listing, action),
            action.check_shortcut(earlier.iter().copied()),
        ];
        earlier.extend(action.shortcut.as_ref().map(|_| action));
        remarks.extend(faults.into_iter().filter_map(Result::err).map(|error| {
            Problem {
                line: listing
                    .location(&action.id)
                    .map_or(0, |location| location.line),
                column: None,
                id: Some(action.id.to_string()),
                message: error.message,
            }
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
