//! Changed files that hold all that is left of an ignored one, such as an `.env` that was moved.

use std::path::Path;

use crate::{
    backend::{
        store::Snapshots,
        worktree::{ChangeSet, Ignored, PathChange, Version},
    },
    model::limits,
};

fn bytes(snapshots: &Snapshots, version: Option<Version>) -> Vec<u8> {
    let small = version.filter(|version| version.size <= limits::DIFFED_FILE_BYTES);
    small
        .and_then(|version| snapshots.copy(&version))
        .unwrap_or_default()
}

/// `ignored` is from before the turn.
pub(super) fn note_originals(snapshots: &Snapshots, set: &mut ChangeSet, ignored: &Ignored) {
    for change in set.paths.iter_mut().filter(|_| !ignored.is_empty()) {
        let [before, after] =
            [change.before, change.after].map(|version| bytes(snapshots, version));
        change.originals = ignored.originals_of(&before, &after);
    }
}

/// Says why the change must not be reverted, as the folder is now.
pub(super) fn why_needed(
    snapshots: &Snapshots,
    root: &Path,
    change: &PathChange,
) -> Option<String> {
    let mut originals = change.originals.iter();
    let lost =
        originals.find(|original| original.is_lost(root, &bytes(snapshots, change.after)))?;
    let [copy, original] = [&change.path, &lost.path].map(|path| path.to_string_lossy());
    Some(format!(
        "{copy} may be the only copy of what the ignored file {original} held, so it is not reverted."
    ))
}
