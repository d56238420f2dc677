//! How a folder differs from its last commit.

use std::{
    collections::HashMap,
    io,
    path::{Path, PathBuf},
};

use bstr::ByteSlice;

use super::{PathChange, Scan, Version, content::Content, lfs, patch::Readable};
use crate::{backend::git::Status, model::limits};

/// All committed bytes that one look may hold in memory. Files past it get no diff.
const HELD_BYTES: usize = 16_000_000;
const PLAIN_FILE: u32 = 0o100_644;

pub struct Uncommitted<'a> {
    scan: &'a Scan,
    pub status: Status,
}

impl<'a> Uncommitted<'a> {
    /// With the files of its submodules.
    pub fn of(scan: &'a Scan) -> io::Result<Self> {
        let mut status = lfs::status(&scan.root)?;
        for place in scan
            .heads
            .keys()
            .filter(|place| place.file_name().is_some())
        {
            let Status {
                files,
                staged_apart,
                ..
            } = lfs::status(&scan.root.join(place))?;
            status
                .files
                .extend(files.into_iter().map(|(path, id)| (place.join(path), id)));
            status
                .staged_apart
                .extend(staged_apart.iter().map(|path| place.join(path)));
        }
        Ok(Self { scan, status })
    }

    /// Whether only the index has a change to it.
    pub fn is_only_staged(&self, path: &Path) -> bool {
        let held = self.scan.version(path).and_then(|version| version.id());
        self.status.files.get(path) == Some(&held) && self.status.staged_apart.contains(path)
    }

    /// Lends the first of the changes that are `wanted`.
    pub fn read<T>(
        &self,
        wanted: impl Fn(&Path) -> bool,
        read: impl FnOnce(Readable) -> T,
    ) -> io::Result<T> {
        let files: Vec<_> = self
            .status
            .files
            .iter()
            .filter(|(path, _)| wanted(path) && !self.is_only_staged(path))
            .take(limits::CHANGED_FILES)
            .collect();
        let ids: Vec<_> = files.iter().filter_map(|(_, id)| **id).collect();
        let (mut committed, mut held) = (HashMap::new(), 0);
        self.scan
            .read_stored(&ids, limits::DIFFED_FILE_BYTES, |id, bytes| {
                held += bytes.len();
                committed
                    .extend((held < HELD_BYTES && !lfs::is_pointer(&bytes)).then_some((id, bytes)));
            })?;
        let change = |(path, id): &(&PathBuf, &Option<_>)| {
            // A submodule, or a repository that is not tracked.
            let folder = || {
                let content = Content::Unread(self.scan.began);
                self.scan.root.join(path).exists().then_some(Version {
                    content,
                    mode: PLAIN_FILE,
                    size: 0,
                })
            };
            let after = self.scan.version(path).or_else(folder);
            let before = id.map(|id| Version {
                content: Content::Known(id),
                mode: after.map_or(PLAIN_FILE, |after| after.mode),
                size: committed.get(&id).map_or(0, |bytes| bytes.len() as u64),
            });
            before.or(after).map(|_| PathChange {
                path: path.into(),
                before,
                after,
                own_folders: Vec::new(),
                originals: Vec::new(),
            })
        };
        let paths: Vec<_> = files.iter().filter_map(change).collect();
        let bytes = |path: &Path, version: &Version| {
            let bytes = committed
                .get(&version.id()?)
                .cloned()
                .or_else(|| version.read_from(&self.scan.root.join(path)))?;
            // Git may have converted the line ends of the one that it has.
            Some(bytes.replace("\r\n", "\n"))
        };
        Ok(read(Readable {
            paths: &paths,
            bytes: &bytes,
        }))
    }
}
