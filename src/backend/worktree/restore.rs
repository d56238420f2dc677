//! Takes changes back: all of them, or none.

use std::{
    collections::HashSet,
    ffi::OsStr,
    fs::{self, Permissions},
    io::{self, Write},
    os::unix::{
        ffi::OsStrExt,
        fs::{MetadataExt, PermissionsExt, lchown, symlink},
    },
    path::{Path, PathBuf},
};

use super::{PathChange, Version, content::Facts};
use crate::backend::{git::ObjectId, logging::OrLog};

pub enum Refusal {
    ChangedSince(Vec<String>),
    Failed(String, io::Error),
}

/// Puts each path back to its `before`. One that is there already is left alone.
pub fn restore(
    root: &Path,
    changes: &[PathChange],
    bytes: &dyn Fn(&Version) -> Option<Vec<u8>>,
) -> Result<(), Refusal> {
    let going = changes
        .iter()
        .filter(|change| change.before.is_none())
        .map(PathChange::path);
    let folder = Folder {
        root,
        going: going.collect(),
        bytes,
    };
    let mut due: Vec<_> = changes
        .iter()
        .filter(|change| !folder.has(change.path(), change.before))
        .collect();
    let moved_on = due.iter().filter(|change| {
        !folder.has(change.path(), change.after) || folder.is_blocked(change.path())
    });
    let moved_on: Vec<_> = moved_on
        .map(|change| change.path.to_string_lossy().into())
        .collect();
    if !moved_on.is_empty() {
        return Err(Refusal::ChangedSince(moved_on));
    }
    // Deletions first: a file may go where a folder is now.
    due.sort_by_key(|change| change.before.is_some());
    let mut made = Vec::new();
    for (index, change) in due.iter().enumerate() {
        match folder.put(change) {
            Ok(folders) => made.extend(folders),
            Err(error) => {
                for done in due[..index].iter().rev() {
                    folder
                        .put(&(*done).clone().reversed())
                        .or_log("a revert that failed was not taken back whole");
                }
                return Err(Refusal::Failed(change.path.to_string_lossy().into(), error));
            }
        }
    }
    // Last, since a mode may forbid writing there.
    for (folder, mode) in made {
        fs::set_permissions(folder, permissions(mode)).or_log("a folder did not get its mode back");
    }
    Ok(())
}

struct Folder<'a> {
    root: &'a Path,
    /// The files that will be deleted.
    going: HashSet<&'a Path>,
    bytes: &'a dyn Fn(&Version) -> Option<Vec<u8>>,
}

impl Folder<'_> {
    /// What stands in the place of one of the folders around it: a file, or a link, which is never
    /// followed.
    fn obstacle<'p>(&self, path: &'p Path) -> Option<&'p Path> {
        let folders = path
            .ancestors()
            .skip(1)
            .filter(|folder| folder.file_name().is_some());
        folders
            .filter(|folder| {
                self.root
                    .join(folder)
                    .symlink_metadata()
                    .is_ok_and(|it| !it.is_dir())
            })
            .last()
    }

    fn has(&self, path: &Path, version: Option<Version>) -> bool {
        let full = self.root.join(path);
        let file = full
            .symlink_metadata()
            .ok()
            .filter(|file| !file.is_dir() && self.obstacle(path).is_none());
        let is_sha256 = version
            .and_then(|version| version.id())
            .is_some_and(ObjectId::is_sha256);
        file.map(|file| Version::of(&full, &Facts::of(&file), is_sha256)) == version
    }

    /// Whether something that stays is in the way of a file there.
    fn is_blocked(&self, path: &Path) -> bool {
        match self.obstacle(path) {
            Some(obstacle) => !self.going.contains(obstacle),
            None => self.is_folder(path) && !self.will_be_emptied(path),
        }
    }

    fn is_folder(&self, path: &Path) -> bool {
        self.root
            .join(path)
            .symlink_metadata()
            .is_ok_and(|it| it.is_dir())
    }

    fn will_be_emptied(&self, folder: &Path) -> bool {
        let goes = |entry: io::Result<fs::DirEntry>| {
            let path = entry.map(|entry| folder.join(entry.file_name()));
            path.is_ok_and(|path| {
                self.going.contains(&*path) || self.is_folder(&path) && self.will_be_emptied(&path)
            })
        };
        fs::read_dir(self.root.join(folder)).is_ok_and(|mut entries| entries.all(goes))
    }

    /// Gives the folders that it has made, with the modes that they should have.
    fn put(&self, change: &PathChange) -> io::Result<Vec<(PathBuf, u32)>> {
        let path = self.root.join(change.path());
        let Some(version) = change.before else {
            fs::remove_file(&path)?;
            // Those that hold something else stay.
            path.ancestors()
                .skip(1)
                .take(change.own_folders.len())
                .for_each(|folder| _ = fs::remove_dir(folder));
            return Ok(Vec::new());
        };
        let mode = permissions(version.mode);
        if change.changes_only_mode() {
            return fs::set_permissions(path, mode).map(|()| Vec::new());
        }
        let bytes =
            (self.bytes)(&version).ok_or_else(|| io::Error::other("its copy cannot be read"))?;
        let folder = path.with_file_name("");
        let owner = path
            .ancestors()
            .find_map(|path| path.symlink_metadata().ok());
        // Only root can give a file away, and only root needs to.
        let hand_over = |path: &Path| {
            _ = owner
                .as_ref()
                .map(|owner| lchown(path, Some(owner.uid()), Some(owner.gid())))
        };
        let missing: Vec<_> = path
            .ancestors()
            .skip(1)
            .take_while(|folder| !folder.exists())
            .collect();
        fs::create_dir_all(&folder)?;
        missing.iter().for_each(|folder| hand_over(folder));
        if self.is_folder(change.path()) {
            // It holds only empty folders by now.
            fs::remove_dir_all(&path)?;
        }
        let staged = if version.is_symlink() {
            let link = |at: &Path| symlink(OsStr::from_bytes(&bytes), at);
            tempfile::Builder::new()
                .make_in(folder, link)?
                .into_temp_path()
        } else {
            let mut file = tempfile::NamedTempFile::new_in(folder)?;
            file.write_all(&bytes)?;

            file.into_temp_path()
        };
        hand_over(&staged);
        // After that, which clears the set-id bits.
        if !version.is_symlink() {
            fs::set_permissions(&staged, mode)?;
        }
        staged.persist(&path)?;
        Ok(missing
            .into_iter()
            .map(Path::to_owned)
            .zip(change.own_folders.clone())
            .collect())
    }
}

fn permissions(mode: u32) -> Permissions {
    Permissions::from_mode(mode & 0o7777)
}
