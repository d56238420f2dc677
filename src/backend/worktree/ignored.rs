//! Knows an ignored file again after a turn has moved and rewritten it. The new file is then its
//! only copy, and must not pass for one that can be deleted.

use std::{
    collections::{HashSet, VecDeque},
    fs,
    hash::{BuildHasher, BuildHasherDefault, DefaultHasher},
    path::{Path, PathBuf},
};

use super::{Scan, content};

/// What a person writes by hand is small, and in small folders. The rest is a tool's output.
const FILE_BYTES: u64 = 64_000;
const FOLDER_ENTRIES: usize = 30;
const PATHS: usize = 200;

/// The hashes of the words in each file. They stay in memory, since such files hold secrets.
#[derive(Default)]
pub struct Ignored(Vec<(PathBuf, HashSet<u64>)>);

impl Ignored {
    /// Those nearest to the project's top.
    pub fn read(scan: &Scan) -> Self {
        let mut left_out: Vec<_> = scan.left_out().collect();
        left_out.sort_by_cached_key(|path| (path.iter().count(), path.clone()));
        let mut next: VecDeque<_> = left_out.iter().map(|path| scan.root.join(path)).collect();
        let mut files = Vec::new();
        for _ in 0..PATHS {
            let Some(path) = next.pop_front() else { break };
            match path.symlink_metadata() {
                Ok(file) if file.is_dir() => next.extend(small_folder(&path)),
                Ok(file) if file.is_file() && file.len() <= FILE_BYTES => {
                    files.extend(words(&path).map(|words| (path, words)));
                }
                _ => {}
            }
        }
        Self(files)
    }

    pub(super) fn gone(mut self) -> Self {
        self.0.retain(|(path, _)| path.symlink_metadata().is_err());
        self
    }

    /// Whether that file has half of the words of one of these.
    pub(super) fn lives_on_in(&self, path: &Path) -> bool {
        let has_half = |new: HashSet<u64>| {
            let mut olds = self.0.iter();
            olds.any(|(_, old)| old.intersection(&new).count() * 2 >= old.len())
        };
        !self.0.is_empty() && words(path).is_some_and(has_half)
    }
}

fn small_folder(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let paths = entries.take(FOLDER_ENTRIES + 1).map(|entry| entry.path());
    Some(paths.collect::<Vec<_>>())
        .filter(|paths| paths.len() <= FOLDER_ENTRIES)
        .unwrap_or_default()
}

/// Of a text file that has some.
fn words(path: &Path) -> Option<HashSet<u64>> {
    let text = String::from_utf8(content::read_file(path).ok()?).ok()?;
    let hasher = BuildHasherDefault::<DefaultHasher>::new();
    let words = text.split(|char: char| !char.is_alphanumeric());
    let hashes = words
        .filter(|word| !word.is_empty())
        .map(|word| hasher.hash_one(word));
    Some(hashes.collect::<HashSet<_>>()).filter(|hashes| !hashes.is_empty())
}
