//! Which bytes are copied for a turn. The smallest files go first, up to a limit.

use std::path::{Path, PathBuf};

use crate::{
    backend::{
        git::ObjectId,
        logging::OrLog,
        store::Snapshots,
        worktree::{ChangeSet, Scan, Version},
    },
    model::{error::Result, limits},
};

/// Before a turn: what git could not give back.
pub(super) fn keep_unstored(snapshots: &Snapshots, scan: &Scan) -> Result<()> {
    keep_from_folder(snapshots, &scan.root, scan.unstored())
}

/// After it: both versions of what has changed. Git may drop its own at any time.
pub(super) fn keep_changed(
    snapshots: &Snapshots,
    changes: &ChangeSet,
    before: &Scan,
) -> Result<()> {
    let rewritten = || {
        changes
            .paths
            .iter()
            .filter(|change| !change.changes_only_mode())
    };
    let new = rewritten().filter_map(|change| Some((change.path().into(), change.after?)));
    keep_from_folder(snapshots, &before.root, new.collect())?;

    let old = rewritten().filter_map(|change| Some((change.path().into(), change.before?)));
    let lacking = lacking(snapshots, old.collect());
    let wanted: Vec<_> = lacking.iter().map(|(.., id)| *id).collect();
    snapshots.keep(|keep| {
        let read = before.read_stored(&wanted, limits::KEPT_FILE_BYTES, |id, bytes| {
            // `git replace` can put other bytes under an id.
            if ObjectId::of(&bytes, id.is_sha256()) == id {
                keep(id, bytes);
            }
        });
        read.or_log("the old bytes of changed files were not read");
    })
}

fn keep_from_folder(
    snapshots: &Snapshots,
    root: &Path,
    files: Vec<(PathBuf, Version)>,
) -> Result<()> {
    let lacking = lacking(snapshots, files);
    snapshots.keep(|keep| {
        for (path, version, id) in lacking {
            version
                .read_from(&root.join(path))
                .into_iter()
                .for_each(|bytes| keep(id, bytes));
        }
    })
}

fn lacking(
    snapshots: &Snapshots,
    mut files: Vec<(PathBuf, Version)>,
) -> Vec<(PathBuf, Version, ObjectId)> {
    files.sort_unstable_by_key(|(_, version)| version.size);
    let mut total = 0;
    let read = files
        .into_iter()
        .filter_map(|(path, version)| Some((path, version, version.id()?)));
    let within = read.take_while(|(_, version, _)| {
        total += version.size;
        total <= limits::KEPT_BYTES
    });
    let mut room = Some(snapshots.room());
    let fits = |(_, version, _): &(_, Version, _)| {
        room = room.and_then(|room| room.checked_sub(version.size));
        room.is_some()
    };
    within
        .filter(|(.., id)| !snapshots.has(*id))
        .take_while(fits)
        .collect()
}
