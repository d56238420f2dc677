//! The files of a folder at one moment.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap},
    ffi::{OsStr, OsString},
    io,
    os::unix::ffi::OsStrExt,
    path::{Path, PathBuf},
    sync::Arc,
    time::Duration,
};

use serde::{Deserialize, Serialize};
use sha1::{Digest, Sha1};

use super::content::{Content, Facts, FileTime, Version};
use crate::backend::git::{self, ObjectId};

#[derive(Default, Serialize, Deserialize)]
pub struct Scan {
    pub root: PathBuf,
    pub began: FileTime,
    pub took: Duration,
    /// Scans share each folder that has not changed.
    pub(super) folders: HashMap<OsString, Arc<Folder>>,
    /// The commit of the repository, under the empty path, and that of each submodule.
    pub heads: BTreeMap<PathBuf, String>,
    pub git_folders: Vec<PathBuf>,
    pub(super) object_stores: Vec<PathBuf>,
}

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Folder {
    pub mode: u32,
    /// Both in the order of their names.
    pub files: Vec<File>,
    pub left_out: Vec<OsString>,
    pub all: u64,
    pub tracked: u64,
}

#[derive(Serialize, Deserialize)]
pub(super) struct File {
    pub name: OsString,
    pub facts: Facts,
    pub content: Content,
    pub is_tracked: bool,
    /// Git has these very bytes.
    pub is_stored: bool,
}

pub struct Difference {
    pub path: PathBuf,
    pub before: Option<Version>,
    pub after: Option<Version>,
    pub is_tracked: bool,
}

impl File {
    pub fn version(&self) -> Version {
        self.facts.with(self.content)
    }

    /// Runs store sums of these, so a change to it makes every result stale.
    fn fingerprint(&self, folder: &Path) -> u64 {
        let mut hash = Sha1::new_with_prefix(folder.join(&self.name).as_os_str().as_bytes());
        hash.update(self.facts.mode.to_le_bytes());
        match self.content {
            Content::Known(id) => hash.update(id.bytes()),
            Content::Unread(written) => {
                hash.update([written.0.to_le_bytes(), self.facts.size.to_le_bytes()].concat())
            }
        }
        hash.finalize()
            .first_chunk()
            .copied()
            .map_or(0, u64::from_le_bytes)
    }
}

impl Folder {
    pub fn new(path: &Path, mode: u32, files: Vec<File>, left_out: Vec<OsString>) -> Self {
        let (mut all, mut tracked) = (0_u64, 0_u64);
        for file in &files {
            let fingerprint = file.fingerprint(path);
            all = all.wrapping_add(fingerprint);
            tracked = tracked.wrapping_add(if file.is_tracked { fingerprint } else { 0 });
        }
        Self {
            mode,
            files,
            left_out,
            all,
            tracked,
        }
    }

    fn left_out_in(&self, path: &OsStr) -> impl Iterator<Item = PathBuf> {
        self.left_out
            .iter()
            .map(move |name| Path::new(path).join(name))
    }

    pub fn file(&self, name: &OsStr) -> Option<&File> {
        let index = self
            .files
            .binary_search_by(|file| file.name.as_os_str().cmp(name));
        self.files.get(index.ok()?)
    }
}

impl Scan {
    /// Equal for the same paths with the same bytes and modes.
    pub fn fingerprint(&self) -> u64 {
        self.folders
            .values()
            .map(|folder| folder.all)
            .fold(0, u64::wrapping_add)
    }

    pub fn fingerprint_of_tracked(&self) -> u64 {
        self.folders
            .values()
            .map(|folder| folder.tracked)
            .fold(0, u64::wrapping_add)
    }

    pub fn folders(&self) -> impl Iterator<Item = &Path> {
        self.folders.keys().map(Path::new)
    }

    pub fn mode_of_folder(&self, path: &Path) -> Option<u32> {
        Some(self.folders.get(path.as_os_str())?.mode)
    }

    fn file(&self, path: &Path) -> Option<&File> {
        self.folders
            .get(path.parent()?.as_os_str())?
            .file(path.file_name()?)
    }

    pub fn version(&self, path: &Path) -> Option<Version> {
        self.file(path).map(File::version)
    }

    pub(super) fn inode(&self, path: &Path) -> Option<u64> {
        self.file(path).map(|file| file.facts.inode)
    }

    pub(super) fn is_stored(&self, path: &Path) -> bool {
        self.file(path).is_some_and(|file| file.is_stored)
    }

    /// Where git keeps the index, HEAD and the rules that no file in the project has.
    pub fn folders_of_git(&self) -> impl Iterator<Item = PathBuf> {
        let rules = self
            .object_stores
            .iter()
            .map(|objects| objects.with_file_name("info"));
        self.git_folders.iter().cloned().chain(rules)
    }

    /// Whether it is, or is in, something that was passed over.
    pub fn leaves_out(&self, path: &Path) -> bool {
        let is_listed = |path: &Path| {
            let folder = self.folders.get(path.parent()?.as_os_str())?;
            folder
                .left_out
                .binary_search(&path.file_name()?.into())
                .ok()
        };
        path.ancestors().any(|path| is_listed(path).is_some())
    }

    pub(super) fn left_out(&self) -> impl Iterator<Item = PathBuf> {
        self.folders
            .iter()
            .flat_map(|(path, folder)| folder.left_out_in(path))
    }

    fn files_where(
        &self,
        which: impl Fn(&File) -> bool + Copy,
    ) -> impl Iterator<Item = (PathBuf, Version)> {
        self.folders.iter().flat_map(move |(path, folder)| {
            let files = folder.files.iter().filter(move |file| which(file));
            files.map(move |file| (Path::new(path).join(&file.name), file.version()))
        })
    }

    /// The files whose bytes are nowhere else.
    pub fn unstored(&self) -> Vec<(PathBuf, Version)> {
        self.files_where(|file| !file.is_stored).collect()
    }

    /// A tracked file that has changed between that moment and this scan. `earlier` is a scan from
    /// before the moment: it shows a deletion, and clears a file that was written as it was, unless
    /// that is among those `touched` in between.
    pub fn tracked_change_since(
        &self,
        moment: FileTime,
        earlier: Option<&Self>,
        touched: &[PathBuf],
    ) -> Option<PathBuf> {
        let written = self
            .files_where(|file| file.is_tracked && file.facts.changed >= moment)
            .find(|(path, version)| {
                earlier.and_then(|earlier| earlier.version(path)) != Some(*version)
                    || touched.contains(&self.root.join(path))
            });
        let is_recent = |path: &Path| {
            let folder = path
                .ancestors()
                .find_map(|folder| self.root.join(folder).metadata().ok());
            folder.is_some_and(|folder| FileTime::changed(&folder) >= moment)
        };
        let deleted = || {
            let mut differences = earlier?.differences(self).into_iter();
            differences
                .find(|file| file.is_tracked && file.after.is_none() && is_recent(&file.path))
        };
        written
            .map(|(path, _)| path)
            .or_else(|| Some(deleted()?.path))
    }

    /// In the order of their paths.
    pub fn differences(&self, later: &Self) -> Vec<Difference> {
        let none = Arc::default();
        let new_folders = later
            .folders
            .keys()
            .filter(|path| !self.folders.contains_key(*path));
        let mut differences = Vec::new();
        for path in self.folders.keys().chain(new_folders) {
            let [old, new] = [self, later].map(|scan| scan.folders.get(path).unwrap_or(&none));
            if Arc::ptr_eq(old, new) {
                continue;
            }
            let names: BTreeSet<_> = old
                .files
                .iter()
                .chain(&new.files)
                .map(|file| &file.name)
                .collect();
            for name in names {
                let files = [old.file(name), new.file(name)];
                let [before, after] = files.map(|file| file.map(File::version));
                if before != after {
                    let is_tracked = files.into_iter().flatten().any(|file| file.is_tracked);
                    differences.push(Difference {
                        path: Path::new(path).join(name),
                        before,
                        after,
                        is_tracked,
                    });
                }
            }
        }
        differences.sort_by(|one, other| one.path.cmp(&other.path));
        differences
    }

    /// Hands `take` those of these objects that its repository or a submodule has, up to a size.
    pub fn read_stored(
        &self,
        ids: &[ObjectId],
        limit_bytes: u64,
        take: impl FnMut(ObjectId, Vec<u8>),
    ) -> io::Result<()> {
        if ids.is_empty() {
            return Ok(());
        }
        git::read_objects(&self.root, &self.object_stores, ids, limit_bytes, take)
    }

    /// What was passed over, and has gone since.
    pub fn vanished(&self, later: &Self) -> Vec<String> {
        let is_shared = |path: &OsString, folder| {
            later
                .folders
                .get(path)
                .is_some_and(|later| Arc::ptr_eq(folder, later))
        };
        let folders = self
            .folders
            .iter()
            .filter(|(path, folder)| !is_shared(path, folder));
        let paths = folders.flat_map(|(path, folder)| folder.left_out_in(path));
        let gone = paths.filter(|path| self.root.join(path).symlink_metadata().is_err());
        let gone: BTreeSet<String> = gone.map(|path| path.to_string_lossy().into()).collect();
        gone.into_iter().collect()
    }
}
