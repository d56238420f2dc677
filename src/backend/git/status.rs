//! What `git status` says.

use std::{
    collections::{BTreeMap, BTreeSet},
    io,
    path::PathBuf,
};

use bstr::ByteSlice;

use super::{
    ObjectId, Repository,
    program::{path, records},
};

#[derive(Default)]
pub struct Status {
    /// Or the start of the commit's id, on no branch.
    pub branch: String,
    /// Each with what the last commit has there.
    pub files: BTreeMap<PathBuf, Option<ObjectId>>,
    /// Those whose staged version is neither the committed one nor that in the folder.
    pub staged_apart: BTreeSet<PathBuf>,
    /// Those that differ only by their bytes in the folder.
    pub only_edited: BTreeSet<PathBuf>,
}

impl Repository {
    /// It does not look into submodules: git would run their filters.
    pub fn status(&self) -> io::Result<Status> {
        let arguments = [
            "status",
            "--porcelain=v2",
            "-z",
            "--branch",
            "--no-ahead-behind",
            "--no-renames",
            "--untracked-files=all",
            "--ignore-submodules=dirty",
            "--",
            ".",
        ];
        let output = self.git.without_filters()?.output(&arguments, &[])?;
        let mut status = Status::default();
        for record in records(&output) {
            let fields = |count| record.splitn_str(count, " ").collect::<Vec<_>>();
            let (file, committed) = match record[0] {
                b'#' => {
                    match record.strip_prefix(b"# branch.head ") {
                        Some(b"(detached)") => status.branch = self.head.chars().take(7).collect(),
                        Some(branch) => status.branch = branch.to_str_lossy().into(),
                        None => {}
                    }
                    continue;
                }
                b'1' => (fields(9).pop(), fields(9).get(6).copied()),
                // In a conflict, the second of three sides is ours.
                b'u' => (fields(11).pop(), fields(11).get(8).copied()),
                _ => (fields(2).pop(), None),
            };
            let committed = committed.filter(|id| id.iter().any(|digit| *digit != b'0'));
            if let Some(file) = file.and_then(|file| path(file).strip_prefix(&self.prefix).ok()) {
                if matches!(record, [b'1', b' ', staged, unstaged, ..] if *staged != b'.' && *unstaged != b'.')
                {
                    status.staged_apart.insert(file.into());
                }
                if matches!(fields(9)[..], [b"1", b".M", _, committed, _, mode, ..] if committed == mode)
                {
                    status.only_edited.insert(file.into());
                }
                status
                    .files
                    .entry(file.into())
                    .or_insert(committed.and_then(ObjectId::parse));
            }
        }
        Ok(status)
    }
}
