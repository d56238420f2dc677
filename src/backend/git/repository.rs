//! One repository, as seen from a folder in it. Paths are from that folder.

use std::{
    collections::{HashMap, HashSet},
    ffi::{OsStr, OsString},
    fmt,
    io::{self, Read},
    os::unix::ffi::OsStrExt,
    path::{Path, PathBuf},
    sync::OnceLock,
};

use bstr::ByteSlice;
use serde::{Deserialize, Serialize};
use sha1::{Digest, Sha1};
use sha2::Sha256;

use super::program::{Git, path, records};

const SUBMODULE: &[u8] = b"160000";
/// The files that no attribute makes git store as other bytes of the same length.
const UNCONVERTED: &str = ":(attr:!filter !ident !working-tree-encoding)";

static IS_RECENT: OnceLock<()> = OnceLock::new();

pub struct Repository {
    pub(super) git: Git,
    /// Holds its index and its HEAD.
    pub git_folder: PathBuf,
    pub objects: PathBuf,
    /// The folder's path in the repository.
    pub(super) prefix: PathBuf,
    /// Empty before the first commit.
    pub head: String,
    pub uses_sha256: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum ObjectId {
    Sha1([u8; 20]),
    Sha256([u8; 32]),
}

/// What each folder that holds a tracked file, at any depth, has directly in it.
#[derive(Default)]
pub struct Index(HashMap<OsString, HashMap<OsString, Tracked>>);

#[derive(Clone, Copy, PartialEq)]
pub enum Tracked {
    File(ObjectId),
    Submodule,
}

impl Index {
    pub fn folder(&self, path: &Path) -> Option<&HashMap<OsString, Tracked>> {
        self.0.get(path.as_os_str())
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

impl ObjectId {
    /// As git would name these very bytes.
    pub fn of(bytes: &[u8], is_sha256: bool) -> Self {
        let header = format!("blob {}\0", bytes.len());
        if is_sha256 {
            Self::Sha256(
                Sha256::new_with_prefix(header)
                    .chain_update(bytes)
                    .finalize()
                    .into(),
            )
        } else {
            Self::Sha1(
                Sha1::new_with_prefix(header)
                    .chain_update(bytes)
                    .finalize()
                    .into(),
            )
        }
    }

    pub fn is_sha256(self) -> bool {
        matches!(self, Self::Sha256(_))
    }

    pub(super) fn parse(digits: &[u8]) -> Option<Self> {
        let bytes = hex::decode(digits).ok()?;
        let short = bytes[..].try_into().map(Self::Sha1);
        short
            .or_else(|_| bytes[..].try_into().map(Self::Sha256))
            .ok()
    }

    pub fn bytes(&self) -> &[u8] {
        match self {
            Self::Sha1(bytes) => bytes,
            Self::Sha256(bytes) => bytes,
        }
    }
}

impl fmt::Display for ObjectId {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&hex::encode(self.bytes()))
    }
}

impl Repository {
    pub fn open(folder: &Path) -> io::Result<Self> {
        let git = Git::in_folder(folder)?;
        if IS_RECENT.get().is_none() {
            git.require_settings()?;
            IS_RECENT.get_or_init(|| ());
        }
        let facts = [
            "rev-parse",
            "--absolute-git-dir",
            "--git-path",
            "objects",
            "--show-prefix",
            "--show-object-format",
            "--verify",
            "-q",
            "HEAD",
        ];
        let facts = git.output(&facts, &[])?;
        let mut facts = facts.lines();
        let mut next = || facts.next().unwrap_or_default();
        let (git_folder, objects) = (path(next()), folder.join(path(next())));
        // To expand a sparse index, git writes trees.
        let is_sparse = git_folder.join("info/sparse-checkout").exists();
        Ok(Self {
            git: if is_sparse {
                git.also_reading(std::slice::from_ref(&objects))
                    .writing_elsewhere()?
            } else {
                git
            },
            git_folder: git_folder.into(),
            objects,
            prefix: path(next()).into(),
            uses_sha256: next() == b"sha256",
            head: next().to_str_lossy().into(),
        })
    }

    pub fn index(&self) -> io::Result<Index> {
        let listing = self.git.output(&["ls-files", "-z", "--stage"], &[])?;
        let mut folders = HashMap::<OsString, HashMap<_, _>>::new();
        for (facts, file) in records(&listing).filter_map(|record| record.split_once_str("\t")) {
            let tracked = match facts.split_str(" ").collect::<Vec<_>>()[..] {
                [SUBMODULE, ..] => Some(Tracked::Submodule),
                [_, id, ..] => ObjectId::parse(id).map(Tracked::File),
                _ => None,
            };
            let (folder, name) = file.rsplit_once_str("/").unwrap_or((b"", file));
            if !folders.contains_key(OsStr::from_bytes(folder)) {
                path(folder)
                    .ancestors()
                    .for_each(|folder| _ = folders.entry(folder.into()).or_default());
            }
            if let Some((files, tracked)) = folders.get_mut(OsStr::from_bytes(folder)).zip(tracked)
            {
                files.insert(OsStr::from_bytes(name).into(), tracked);
            }
        }
        Ok(Index(folders))
    }

    /// Those of these paths that it ignores, and does not track.
    pub fn ignored(&self, paths: impl Iterator<Item = PathBuf>) -> io::Result<HashSet<PathBuf>> {
        self.check_ignore(&[], paths)
    }

    /// As `ignored`, and sooner, for paths that are known not to be tracked.
    pub fn ignored_of_untracked(
        &self,
        paths: impl Iterator<Item = PathBuf>,
    ) -> io::Result<HashSet<PathBuf>> {
        self.check_ignore(&["--no-index"], paths)
    }

    fn check_ignore(
        &self,
        flags: &[&str],
        paths: impl Iterator<Item = PathBuf>,
    ) -> io::Result<HashSet<PathBuf>> {
        // A leading colon would be read as an option of the path.
        let input: Vec<u8> = paths
            .flat_map(|path| [b"./", path.as_os_str().as_bytes(), b"\0"].concat())
            .collect();
        if input.is_empty() {
            return Ok(HashSet::new());
        }
        let found = self.git.output(
            &[&["check-ignore", "-z", "--stdin"], flags].concat(),
            &input,
        )?;
        Ok(records(&found)
            .filter_map(|found| Some(path(found.strip_prefix(b"./")?).into()))
            .collect())
    }

    pub fn ignores_its_folder(&self) -> io::Result<bool> {
        Ok(self.prefix.file_name().is_some()
            && !self
                .git
                .output(&["check-ignore", "--no-index", "."], &[])?
                .is_empty())
    }

    /// The tracked files that git knows, without reading them, to be as they were when it stored
    /// them. It may have changed their line ends then, which `sizes` tells.
    pub fn untouched(&self) -> io::Result<HashSet<OsString>> {
        let tagged = self
            .git
            .output(&["ls-files", "-z", "-v", "--", UNCONVERTED], &[])?;
        // Any other tag is of a file that git has been told not to look at.
        let looked_at = records(&tagged).filter_map(|record| record.strip_prefix(b"H "));
        let mut untouched: HashSet<OsString> = looked_at.map(|file| path(file).into()).collect();
        let strictly = ["-c", "core.trustctime=true", "-c", "core.checkStat=default"];
        let touched = [
            "diff-files",
            "-z",
            "--name-only",
            "--relative",
            "--ignore-submodules",
        ];
        let touched = self
            .git
            .without_filters()?
            .output(&[&strictly[..], &touched].concat(), &[])?;
        records(&touched).for_each(|file| _ = untouched.remove(OsStr::from_bytes(file)));
        Ok(untouched)
    }

    /// In the same order. `None` for an object that it lacks.
    pub fn sizes(&self, ids: &[ObjectId]) -> io::Result<Vec<Option<u64>>> {
        let sizes = self.git.output(
            &["cat-file", "--batch-check=%(objectsize)", "--buffer"],
            &lines_of(ids),
        )?;
        Ok(sizes
            .lines()
            .map(|size| size.to_str().ok()?.parse().ok())
            .collect())
    }
}

/// Hands `take` each of these objects that one of the `stores` has, and that is within
/// `limit_bytes`. `folder` is in a repository.
pub fn read_objects(
    folder: &Path,
    stores: &[PathBuf],
    ids: &[ObjectId],
    limit_bytes: u64,
    mut take: impl FnMut(ObjectId, Vec<u8>),
) -> io::Result<()> {
    Git::in_folder(folder)?.also_reading(stores).read(
        &["cat-file", "--batch=%(objectsize)", "--buffer"],
        &lines_of(ids),
        |from| {
            for id in ids {
                let mut header = String::new();
                from.read_line(&mut header)?;
                let Ok(size) = header.trim().parse::<u64>() else {
                    continue;
                };
                let mut object = from.take(size + 1);
                if size > limit_bytes {
                    io::copy(&mut object, &mut io::sink())?;
                    continue;
                }
                let mut bytes = Vec::new();
                object.read_to_end(&mut bytes)?;
                bytes.pop();
                take(*id, bytes);
            }
            Ok(())
        },
    )
}

fn lines_of(ids: &[ObjectId]) -> Vec<u8> {
    ids.iter()
        .flat_map(|id| format!("{id}\n").into_bytes())
        .collect()
}
