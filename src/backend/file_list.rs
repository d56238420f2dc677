//! A project's files, to complete a name from.

use std::{cmp::Reverse, path::Path};

use nucleo_matcher::{
    Config, Matcher, Utf32Str,
    pattern::{Atom, AtomKind, CaseMatching, Normalization},
};

use crate::model::limits;

const SHOWN: usize = 30;

/// Relative paths, each ended by a line break. One text takes half the memory of a list.
#[derive(Default)]
pub struct FileList(String);

impl FileList {
    /// Leaves out what git ignores, and follows no link.
    pub fn of(folder: &Path) -> Self {
        let mut walk = ignore::WalkBuilder::new(folder);
        walk.hidden(false)
            .ignore(false)
            .filter_entry(|entry| entry.file_name() != ".git");
        let entries = walk.build().flatten().take(limits::PROJECT_FILES);
        let mut list = String::new();
        for entry in entries.filter(|entry| entry.file_type().is_some_and(|kind| !kind.is_dir())) {
            let path = entry
                .path()
                .strip_prefix(folder)
                .ok()
                .and_then(Path::to_str);
            if let Some(path) = path.filter(|path| !path.contains(char::is_control)) {
                list.extend([path, "\n"]);
            }
        }
        Self(list)
    }

    /// Those whose last parts are this relative path, whatever dots it begins with.
    pub fn ending_in(&self, path: &str) -> Vec<&str> {
        let end = Path::new(path.trim_start_matches("./").trim_start_matches("../"));
        let files = self.0.lines();
        files
            .filter(|file| Path::new(file).ends_with(end))
            .collect()
    }

    /// Those with the typed letters in order: the best fit first, and then the shortest.
    pub fn matching(&self, typed: &str) -> Vec<String> {
        let atom = Atom::new(
            typed.trim_start_matches("./"),
            CaseMatching::Ignore,
            Normalization::Smart,
            AtomKind::Fuzzy,
            false,
        );
        let mut matcher = Matcher::new(Config::DEFAULT.match_paths());
        let mut letters = Vec::new();
        let scored = self.0.lines().filter_map(|path| {
            let score = atom.score(Utf32Str::new(path, &mut letters), &mut matcher)?;
            Some((Reverse(score), path.len(), path))
        });
        let mut found: Vec<_> = scored.collect();
        if found.len() > SHOWN {
            found.select_nth_unstable(SHOWN);
            found.truncate(SHOWN);
        }
        found.sort_unstable();
        found
            .into_iter()
            .map(|(.., path)| path.to_owned())
            .collect()
    }
}
