//! What happened to a folder's files between two scans. Snapshots store this, so add fields with
//! defaults and never rename one.

use std::{
    collections::{BTreeMap, HashSet},
    ffi::OsString,
    fs::Metadata,
    io::ErrorKind,
    path::{Path, PathBuf},
};

use serde::{Deserialize, Serialize};

use super::{
    content::{Content, Facts, FileTime, Version},
    ignored::Original,
    scan::{Difference, Scan},
};
use crate::backend::git::ObjectId;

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
    /// The modes of the folders around it that came or went with it, from the innermost.
    pub own_folders: Vec<u32>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub originals: Vec<Original>,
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
        let changed: HashSet<_> = differences
            .iter()
            .filter_map(|difference| before.inode(&difference.path))
            .collect();
        let change = |difference: &Difference| {
            let path = &difference.path;
            let (old, new) =
                sides(difference, before, after, &changed).filter(|(old, new)| old != new)?;
            let (having, lacking) = if old.is_none() {
                (after, before)
            } else {
                (before, after)
            };
            let folders = path.ancestors().skip(1);
            let own = folders.take_while(|folder| lacking.mode_of_folder(folder).is_none());
            Some(PathChange {
                path: path.into(),
                before: old,
                after: new,
                own_folders: own
                    .map_while(|folder| having.mode_of_folder(folder))
                    .collect(),
                originals: Vec::new(),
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
            first
                .originals
                .retain(|old| next.originals.iter().all(|new| new.path != old.path));
            first.originals.extend(next.originals);
            if first.own_folders.is_empty() {
                first.own_folders = next.own_folders;
            }
        }
        let paths = paths
            .into_values()
            .filter(|change| change.before != change.after)
            .collect();
        (Self { paths, ..self }, interrupted)
    }
}

/// What a path held before and after, where a scan may have passed over it. `changed` has the
/// inodes that the changed files had before. `None` if there is nothing to tell.
fn sides(
    difference: &Difference,
    before: &Scan,
    after: &Scan,
    changed: &HashSet<u64>,
) -> Option<(Option<Version>, Option<Version>)> {
    let path = &difference.path;
    let full = after.root.join(path);
    let if_touched =
        |file: Metadata| Some(file).filter(|file| FileTime::changed(file) >= before.began);
    let is_in_new_submodule = || {
        path.ancestors()
            .any(|folder| after.heads.contains_key(folder) && !before.heads.contains_key(folder))
    };
    let is_older = || {
        full.symlink_metadata()
            .and_then(|file| file.created())
            .is_ok_and(|born| FileTime::from(born) < before.began)
    };
    let unknown = |like| {
        Some(Version {
            content: Content::Unread(FileTime::default()),
            size: 0,
            ..like
        })
    };
    Some(match (difference.before, difference.after) {
        // It is ignored now, which does not say that it is deleted, or that it is as it was.
        (Some(old), None) if after.leaves_out(path) => match full.symlink_metadata() {
            Ok(file) if !file.is_dir() => {
                let is_sha256 = old.id().is_some_and(ObjectId::is_sha256);
                (
                    Some(old),
                    Some(Version::of(
                        &full,
                        &Facts::of(&if_touched(file)?),
                        is_sha256,
                    )),
                )
            }
            Err(error) if error.kind() == ErrorKind::PermissionDenied => return None,
            _ => (Some(old), None),
        },
        // Checking a submodule out is no edit.
        (None, Some(_)) if is_in_new_submodule() && after.is_stored(path) => return None,
        // It may have been there all along, ignored. Then what it held is not known.
        (None, Some(new)) if before.leaves_out(path) => {
            if_touched(full.symlink_metadata().ok()?)?;
            (unknown(new), Some(new))
        }
        // It has been moved here from where nothing looked, so it may be the only copy.
        (None, Some(new))
            if is_older()
                && !after
                    .inode(path)
                    .is_some_and(|inode| changed.contains(&inode)) =>
        {
            (unknown(new), Some(new))
        }
        sides => sides,
    })
}
