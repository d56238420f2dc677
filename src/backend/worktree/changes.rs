//! What happened to a folder's files between two scans. Snapshots store this, so add fields with
//! defaults and never rename one.

use std::{
    collections::BTreeMap,
    ffi::OsString,
    path::{Path, PathBuf},
};

use serde::{Deserialize, Serialize};

use super::{
    content::{Content, FileTime, Version},
    scan::{Difference, Scan},
};

#[derive(Clone, Serialize, Deserialize)]
pub struct ChangeSet {
    /// As they were before.
    pub heads: BTreeMap<PathBuf, String>,
    /// A rename is a deletion and an addition here.
    pub paths: Vec<PathChange>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct PathChange {
    pub path: OsString,
    pub before: Option<Version>,
    pub after: Option<Version>,
    /// How many of the folders around it came or went with it.
    pub own_folders: usize,
}

impl PathChange {
    pub fn path(&self) -> &Path {
        self.path.as_ref()
    }

    pub fn reversed(self) -> Self {
        Self {
            before: self.after,
            after: self.before,
            ..self
        }
    }

    pub fn versions(&self) -> impl Iterator<Item = &Version> {
        self.before.iter().chain(&self.after)
    }

    pub fn changes_only_mode(&self) -> bool {
        self.before.zip(self.after).is_some_and(|(before, after)| {
            before.content == after.content && before.is_symlink() == after.is_symlink()
        })
    }
}

impl ChangeSet {
    pub fn between(before: &Scan, after: &Scan) -> Self {
        let differences = before.differences(after);
        let has_vanished = |version: &Version| {
            let mut gone = differences.iter().filter(|other| other.after.is_none());
            gone.any(|other| {
                other
                    .before
                    .is_some_and(|old| old.content == version.content)
            })
        };
        let change = |difference: &Difference| {
            let path = &difference.path;
            let on_disk = || after.root.join(path).symlink_metadata().ok();
            let old = match (difference.before, difference.after) {
                // It is ignored now, and not deleted.
                (Some(_), None) if after.leaves_out(path) && on_disk().is_some() => return None,
                // It may have been there all along, ignored. Then what it held is not known.
                (None, Some(new)) if before.leaves_out(path) => {
                    on_disk().filter(|file| FileTime::changed(file) >= before.began)?;
                    Some(unknown(new))
                }
                // It has been moved here from where nothing looked, so it may be the only copy.
                (None, Some(new)) if is_older(on_disk(), before.began) && !has_vanished(&new) => {
                    Some(unknown(new))
                }
                (old, _) => old,
            };
            let lacking = if old.is_none() { before } else { after };
            let folders = path.ancestors().skip(1);
            Some(PathChange {
                path: path.into(),
                before: old,
                after: difference.after,
                own_folders: folders
                    .take_while(|folder| !lacking.has_folder(folder))
                    .count(),
            })
        };
        Self {
            heads: before.heads.clone(),
            paths: differences.iter().filter_map(change).collect(),
        }
    }

    /// This and a later one as one. Also gives the paths that someone changed between the two.
    pub fn followed_by(self, later: Self) -> (Self, Vec<String>) {
        let mut paths: BTreeMap<_, _> = self
            .paths
            .into_iter()
            .map(|change| (change.path.clone(), change))
            .collect();
        let mut interrupted = Vec::new();
        for next in later.paths {
            let Some(first) = paths.get_mut(&next.path) else {
                paths.insert(next.path.clone(), next);
                continue;
            };
            interrupted
                .extend((first.after != next.before).then(|| next.path.to_string_lossy().into()));
            first.after = next.after;
            first.own_folders = first.own_folders.max(next.own_folders);
        }
        let paths = paths
            .into_values()
            .filter(|change| change.before != change.after)
            .collect();
        (Self { paths, ..self }, interrupted)
    }
}

fn unknown(like: Version) -> Version {
    Version {
        content: Content::Unread(FileTime::default()),
        size: 0,
        ..like
    }
}

fn is_older(file: Option<std::fs::Metadata>, moment: FileTime) -> bool {
    file.and_then(|file| file.created().ok())
        .is_some_and(|born| FileTime::from(born) < moment)
}
