//! The files and folders that a captured state may depend on: those that were read, and those that
//! their text names.

use std::{
    collections::{BTreeMap, VecDeque},
    ffi::OsStr,
    path::{Path, PathBuf},
    sync::LazyLock,
};

use regex::{Captures, Regex};

use crate::backend::{runner::environment::Variables, stamp::Stamp, text};

/// Each costs every run a system call.
const MOST_NAMED: usize = 200;
/// A larger file is a tool's own, and names much that it does not read.
const SCANNED_BYTES: u64 = 32_000;
/// From a start-up file to one that it reads, and on to what that names.
const DEPTH: usize = 2;
/// What has one of these in its path changes all day, and no shell's state depends on it.
const RESTLESS: [&str; 4] = ["hist", "cache", "zcompdump", ".log"];

static VARIABLE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"\$(?:(\w+)|\{(\w+)(?::?[-=]([^{}]*))?\})").expect("the pattern is valid")
});
/// Comments, and the files that output goes to.
static NOT_READ: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?m)(?:^|\s)#.*|>\s*[^\s;&|)]+").expect("the pattern is valid"));

#[derive(Clone, Default)]
pub struct Sources(BTreeMap<PathBuf, Stamp>);

/// What is needed to tell which path a word means.
pub struct Context<'a> {
    pub variables: &'a Variables,
    pub home: &'a Path,
    /// Where a project's set-up ran. A profile's relative paths are not followed.
    pub project: Option<&'a Path>,
}

impl Sources {
    pub fn are_unchanged(&self) -> bool {
        self.0.iter().all(|(path, stamp)| Stamp::of(path) == *stamp)
    }

    /// One that is known keeps its stamp.
    pub fn watch(&mut self, paths: impl IntoIterator<Item = PathBuf>) {
        for path in paths {
            self.0
                .entry(path)
                .or_insert_with_key(|path| Stamp::of(path));
        }
    }

    /// Adds what `script`, and the files that are known so far, name.
    pub fn follow(&mut self, script: &str, context: &Context) {
        let known = self.0.keys().filter(|path| context.owns(path));
        let mut queue: VecDeque<_> = known.map(|path| (path.clone(), 0)).collect();
        queue.extend(context.named_in(script).into_iter().map(|path| (path, 0)));
        let most = self.0.len() + MOST_NAMED;
        while let Some((path, depth)) = queue.pop_front().filter(|_| self.0.len() < most) {
            let is_new = !self.0.contains_key(&path);
            self.watch([path.clone()]);
            if depth == 0 || (is_new && depth < DEPTH) {
                let script = text::read(&path, SCANNED_BYTES).unwrap_or_default();
                queue.extend(
                    context
                        .named_in(&script)
                        .into_iter()
                        .map(|named| (named, depth + 1)),
                );
            }
        }
    }
}

impl Context<'_> {
    /// Others may be on a mount that hangs. Home and the project themselves change all day.
    fn owns(&self, path: &Path) -> bool {
        let roots = || self.project.into_iter().chain([self.home]);
        let is_restless = |inside: &Path| {
            let inside = inside.to_string_lossy();
            RESTLESS.iter().any(|part| inside.contains(part))
        };
        let inside = roots().find_map(|root| path.strip_prefix(root).ok());
        inside.is_some_and(|inside| !is_restless(inside)) && roots().all(|root| root != path)
    }

    fn expand(&self, script: &str) -> String {
        let value = |found: &Captures| {
            let name = found
                .get(1)
                .or(found.get(2))
                .map_or("", |name| name.as_str());
            // It names many folders, and is looked through anew by each command.
            let value = self
                .variables
                .get(OsStr::new(name))
                .filter(|_| name != "PATH");
            let default = found.get(3).map_or("$", |default| default.as_str());
            value.map_or(default.into(), |value| value.to_string_lossy().into_owned())
        };
        VARIABLE.replace_all(script, value).into_owned()
    }

    pub fn named_in(&self, script: &str) -> Vec<PathBuf> {
        let script = NOT_READ.replace_all(script, " ").replace(['"', '\''], "");
        // Twice, for a default that has a variable in it.
        let script = self.expand(&self.expand(&script));
        let words = script.split(|c: char| c.is_whitespace() || ";&|()<=:`".contains(c));
        let paths = words.filter(|word| !word.contains('$')).filter_map(|word| {
            match word.strip_prefix("~/") {
                Some(inside) => Some(self.home.join(inside)),
                None if word.starts_with('/') => Some(word.into()),
                None => Some(self.project?.join(word))
                    .filter(|path| word.starts_with('.') || path.is_file()),
            }
        });
        paths.flat_map(|path| self.with_matches(&path)).collect()
    }

    /// A pattern stands for its folder and all that is in it.
    fn with_matches(&self, path: &Path) -> Vec<PathBuf> {
        let is_literal = |part: &&OsStr| !part.to_string_lossy().contains(['*', '?', '[', '{']);
        let literal: PathBuf = path.iter().take_while(is_literal).collect();
        if !self.owns(&literal) {
            return Vec::new();
        }
        let entries = (literal != path).then(|| literal.read_dir().ok()).flatten();
        let entries = entries
            .into_iter()
            .flatten()
            .flatten()
            .map(|entry| entry.path());
        std::iter::once(literal)
            .chain(entries.take(MOST_NAMED))
            .collect()
    }
}
