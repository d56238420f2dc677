//! Walks the folders of one repository, and stays out of those that it ignores.

use std::{
    collections::HashMap,
    ffi::OsString,
    fs, io,
    mem::take,
    os::unix::fs::MetadataExt,
    path::{Path, PathBuf},
};

use rayon::prelude::*;

use super::content::Facts;
use crate::{
    backend::git::{Index, ObjectId, Repository, Tracked},
    model::{limits, wording},
};

/// Its paths are from the folder that was walked.
#[derive(Default)]
pub struct Listing {
    pub folders: HashMap<PathBuf, ListedFolder>,
    pub submodules: Vec<PathBuf>,
}

#[derive(Default)]
pub struct ListedFolder {
    pub mode: u32,
    pub files: Vec<Listed>,
    /// What git ignores, what cannot be read, and other repositories.
    pub left_out: Vec<OsString>,
}

pub struct Listed {
    pub name: OsString,
    pub facts: Facts,
    /// What the index has for it.
    pub staged: Option<ObjectId>,
}

/// One folder's entries, by what the index says of them.
#[derive(Default)]
struct Entries {
    known: ListedFolder,
    tracked_folders: Vec<PathBuf>,
    submodules: Vec<PathBuf>,
    /// A folder has no facts.
    untracked: Vec<(OsString, Option<Facts>)>,
}

impl Listing {
    /// `own` is the app's data folder, which a project may hold.
    pub fn of(root: &Path, repository: &Repository, index: &Index, own: &Path) -> io::Result<Self> {
        let mut listing = Self::default();
        let mut count = 0;
        let mut next = vec![PathBuf::new()];
        let mut untracked = Vec::new();
        while !next.is_empty() {
            let read = take(&mut next)
                .into_par_iter()
                .map(|folder| (Entries::of(root, &folder, index, own), folder));
            for (entries, folder) in read.collect::<Vec<_>>() {
                let entries = match entries {
                    Ok(entries) => entries,
                    Err(error) if error.kind() == io::ErrorKind::NotFound => continue,
                    Err(error)
                        if error.kind() == io::ErrorKind::PermissionDenied
                            && folder.file_name().is_some() =>
                    {
                        listing.leave_out(&folder);
                        continue;
                    }
                    Err(error) => return Err(error),
                };
                count += entries.known.files.len();
                next.extend(entries.tracked_folders);
                listing.submodules.extend(entries.submodules);
                untracked.extend(
                    entries
                        .untracked
                        .into_iter()
                        .map(|(name, facts)| (folder.join(name), facts)),
                );
                listing.folders.insert(folder, entries.known);
            }
            // Git is asked as seldom as can be: once, and again for each level of untracked folders.
            if next.is_empty() {
                let ignored = repository
                    .ignored_of_untracked(untracked.iter().map(|(path, _)| path.clone()))?;
                for (path, facts) in take(&mut untracked) {
                    let is_left_out = ignored.contains(&path)
                        || facts.is_none() && is_repository(&root.join(&path));
                    count += usize::from(!is_left_out);
                    match facts {
                        _ if is_left_out => listing.leave_out(&path),
                        Some(facts) => listing.add(&path, facts),
                        None => next.push(path),
                    }
                }
            }
            if count > limits::FOLLOWED_FILES {
                let limit = wording::number(limits::FOLLOWED_FILES);
                return Err(io::Error::other(format!(
                    "it has more than {limit} files that git does not ignore"
                )));
            }
        }
        Ok(listing)
    }

    fn place_of(&mut self, path: &Path) -> Option<(&mut ListedFolder, OsString)> {
        Some((
            self.folders.get_mut(path.parent()?)?,
            path.file_name()?.into(),
        ))
    }

    fn leave_out(&mut self, path: &Path) {
        if let Some((folder, name)) = self.place_of(path) {
            folder.left_out.push(name);
        }
    }

    fn add(&mut self, path: &Path, facts: Facts) {
        if let Some((folder, name)) = self.place_of(path) {
            folder.files.push(Listed {
                name,
                facts,
                staged: None,
            });
        }
    }
}

impl Entries {
    fn of(root: &Path, folder: &Path, index: &Index, own: &Path) -> io::Result<Self> {
        let tracked = index.folder(folder);
        let mut entries = Self::default();
        let full = root.join(folder);
        entries.known.mode = full.metadata()?.mode();
        for entry in fs::read_dir(full)? {
            let entry = entry?;
            let name = entry.file_name();
            // It may be gone by now.
            let Some(kind) = entry.file_type().ok().filter(|_| name != ".git") else {
                continue;
            };
            let tracked = tracked.and_then(|tracked| tracked.get(&name)).copied();
            if kind.is_dir() {
                let path = folder.join(&name);
                match tracked {
                    Some(Tracked::Submodule) if is_repository(&entry.path()) => {
                        entries.submodules.push(path)
                    }
                    Some(Tracked::Submodule) => entries.known.left_out.push(name),
                    _ if index.folder(&path).is_some() => entries.tracked_folders.push(path),
                    _ if entry.path() == own => entries.known.left_out.push(name),
                    _ => entries.untracked.push((name, None)),
                }
            } else if let Some(file) = entry
                .metadata()
                .ok()
                .filter(|_| kind.is_file() || kind.is_symlink())
            {
                let facts = Facts::of(&file);
                match tracked {
                    Some(Tracked::File(id)) => entries.known.files.push(Listed {
                        name,
                        facts,
                        staged: Some(id),
                    }),
                    _ => entries.untracked.push((name, Some(facts))),
                }
            }
        }
        Ok(entries)
    }
}

fn is_repository(folder: &Path) -> bool {
    folder.join(".git").exists()
}
