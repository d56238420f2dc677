//! Knows the text of an ignored file again when a turn has put it into another. Once the ignored
//! file has lost that text, the other is its only copy, and must not be reverted.

use std::{
    collections::{HashSet, VecDeque},
    ffi::OsString,
    fs,
    hash::{BuildHasher, BuildHasherDefault, DefaultHasher},
    path::{Path, PathBuf},
};

use serde::{Deserialize, Serialize};

use super::{Scan, content};

/// What a person writes by hand is small, and in small folders. The rest is a tool's output.
const FILE_BYTES: u64 = 64_000;
const FOLDER_ENTRIES: usize = 30;
const PATHS: usize = 200;
const OUTPUT_FOLDERS: [&str; 8] = [
    "build",
    "coverage",
    "dist",
    "node_modules",
    "out",
    "target",
    ".next",
    "__pycache__",
];
const SHORTEST_WORD: usize = 3;

/// The hashes of the words in each file. They stay in memory, since such files hold secrets.
#[derive(Default)]
pub struct Ignored(Vec<(PathBuf, Words)>);

type Words = HashSet<u64>;

/// An ignored file that a changed one has taken text from. Snapshots store it.
#[derive(Clone, Serialize, Deserialize)]
pub struct Original {
    pub path: OsString,
    /// How many words they had in common.
    shared: usize,
}

impl Ignored {
    /// Those nearest to the project's top.
    pub fn read(scan: &Scan) -> Self {
        let mut left_out: Vec<_> = scan.left_out().collect();
        left_out.sort_by_cached_key(|path| (path.iter().count(), path.clone()));
        let mut next = VecDeque::from(left_out);
        let mut files = Vec::new();
        for _ in 0..PATHS {
            let Some(path) = next.pop_front() else { break };
            let full = scan.root.join(&path);
            match full.symlink_metadata() {
                Ok(file) if file.is_dir() => {
                    next.extend(written_by_hand(&full).iter().map(|name| path.join(name)))
                }
                Ok(file) if file.is_file() && file.len() <= FILE_BYTES => {
                    files.push((path, words_in(&full)))
                }
                _ => {}
            }
        }
        Self(files)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Those of which a file has gained half of the words that it lacked.
    pub fn originals_of(&self, before: &[u8], after: &[u8]) -> Vec<Original> {
        let (before, after) = (words(before), words(after));
        let original = |(path, own): &(PathBuf, Words)| {
            let lacked = own.difference(&before);
            let gained = lacked.clone().filter(|word| after.contains(word)).count();
            (gained > 0 && gained * 2 >= lacked.count()).then(|| Original {
                path: path.into(),
                shared: own.intersection(&after).count(),
            })
        };
        self.0.iter().filter_map(original).collect()
    }
}

impl Original {
    /// Whether it no longer has all the words that `copy` took from it.
    pub fn is_lost(&self, root: &Path, copy: &[u8]) -> bool {
        let now = words_in(&root.join(&self.path));
        now.intersection(&words(copy)).count() < self.shared
    }
}

/// The names in a folder, unless it is a tool's.
fn written_by_hand(folder: &Path) -> Vec<OsString> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let names: Vec<_> = entries
        .take(FOLDER_ENTRIES + 1)
        .map(|entry| entry.file_name())
        .collect();
    let is_a_tools = names.len() > FOLDER_ENTRIES
        || names.iter().any(|name| name == "CACHEDIR.TAG")
        || OUTPUT_FOLDERS.iter().any(|name| folder.ends_with(name));
    if is_a_tools { Vec::new() } else { names }
}

/// None for a file that is gone, or has become a link.
fn words_in(path: &Path) -> Words {
    words(&content::read_file(path).unwrap_or_default())
}

fn words(bytes: &[u8]) -> Words {
    let state = BuildHasherDefault::<DefaultHasher>::new();
    let words = bytes.split(|byte| byte.is_ascii() && !byte.is_ascii_alphanumeric());
    let long = words.filter(|word| word.len() >= SHORTEST_WORD);
    long.map(|word| state.hash_one(word)).collect()
}
