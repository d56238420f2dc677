//! What a tool call does to files.

use std::{path::Path, time::Duration};

use agent_client_protocol::v1::schema::Diff;
use similar::TextDiff;
use tokio::task::block_in_place;

use super::wording::{clip, excerpt};
use crate::{backend::text, model::agent::FileDiff};

pub const MAX_DIFFS: usize = 64;
/// Shared by the diffs of one call, as is the time to work them out. Out of time, a diff is only
/// coarser.
const MAX_DIFF_BYTES: usize = 128 << 10;
const MAX_DIFF_MILLIS: usize = 200;
const MAX_FILE_BYTES: u64 = 4 << 20;

/// In the order in which a title names them.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Verb {
    Delete,
    Overwrite,
    Move,
    Edit,
    Write,
}

pub struct Change {
    pub verb: Verb,
    pub moved_from: Option<String>,
    pub diff: FileDiff,
}

/// `paths` are all that the call names.
pub fn changes(diffs: Vec<Diff>, paths: &[String], folder: &str) -> Vec<Change> {
    let count = diffs.len();
    let path_of = |diff: &Diff| relative(&diff.path.to_string_lossy(), folder);
    // Codex names a moved file's old path ahead of its new one, and gives the diff under the new.
    let origin = |to: &String| {
        let has_diff = |path: &String| diffs.iter().any(|diff| path_of(diff) == *path);
        paths
            .array_windows()
            .find_map(|[from, next]| (next == to && !has_diff(from)).then(|| from.clone()))
    };
    let mut changes = Vec::new();
    for diff in &diffs {
        let path = path_of(diff);
        let is_first_hunk = changes
            .last()
            .is_none_or(|last: &Change| last.diff.path != path);
        let mut add = |verb, old: &str, new: &str| {
            let hunks = TextDiff::configure()
                .timeout(Duration::from_millis((MAX_DIFF_MILLIS / count) as u64))
                .diff_lines(old, new)
                .unified_diff()
                .missing_newline_hint(false)
                .to_string();
            changes.push(Change {
                verb,
                moved_from: origin(&path).filter(|_| verb == Verb::Move),
                diff: FileDiff {
                    path: path.clone(),
                    lines: Some(FileDiff::count_lines(&hunks)),
                    patch: clip(hunks, MAX_DIFF_BYTES / count),
                },
            });
        };
        let kind = diff.meta.as_ref().and_then(|meta| meta.get("kind"));
        let new = &diff.new_text;
        match &diff.old_text {
            Some(old) if kind.is_some_and(|kind| kind == "delete") => add(Verb::Delete, old, new),
            Some(old) if old.is_empty() && !new.is_empty() => add(Verb::Write, "", new),
            Some(old) if let Some(from) = origin(&path) => {
                // If the move has begun, what is there is the moved file.
                let is_lost = |held: &String| {
                    is_first_hunk
                        && (new.is_empty() || !held.contains(new))
                        && Path::new(folder).join(&from).exists()
                };
                lost_by(diff)
                    .filter(is_lost)
                    .iter()
                    .for_each(|lost| add(Verb::Overwrite, lost, ""));
                add(Verb::Move, old, new);
            }
            Some(old) => add(Verb::Edit, old, new),
            None => match lost_by(diff) {
                Some(lost) => add(Verb::Overwrite, &lost, new),
                None => add(Verb::Write, "", new),
            },
        }
    }
    changes
}

/// Agents give no old text for a file that they write whole. Until they have, the file has it.
fn lost_by(diff: &Diff) -> Option<String> {
    block_in_place(|| {
        let is_there = diff.path.is_absolute() && diff.path.is_file();
        let held = is_there.then(|| text::read(&diff.path, MAX_FILE_BYTES).unwrap_or_default());
        held.filter(|held| *held != diff.new_text)
    })
}

/// Such as "Delete a.rs, edit b.rs and 2 more".
pub fn title(changes: &[Change]) -> Option<String> {
    let file = |change: &Change| match &change.moved_from {
        Some(from) => (change.verb, format!("{from} to {}", change.diff.path)),
        None => (change.verb, change.diff.path.clone()),
    };
    let mut files: Vec<_> = changes.iter().map(file).collect();
    files.sort_unstable();
    files.dedup();
    let phrases = files.chunk_by(|one, next| one.0 == next.0).map(|files| {
        let (verb, path) = &files[0];
        let verb = match verb {
            Verb::Delete => "delete",
            Verb::Overwrite => "overwrite",
            Verb::Move => "move",
            Verb::Edit => "edit",
            Verb::Write => "write",
        };
        format!("{verb} {}", and_more(path, files.len()))
    });
    let title = phrases.collect::<Vec<_>>().join(", ");
    Some(title.get(..1)?.to_uppercase() + &title[1..])
}

pub fn and_more(first: &str, count: usize) -> String {
    if count > 1 {
        format!("{first} and {} more", count - 1)
    } else {
        first.into()
    }
}

pub fn relative(path: &str, folder: &str) -> String {
    excerpt(in_folder(path, folder))
}

pub fn in_folder<'a>(path: &'a str, folder: &str) -> &'a str {
    path.strip_prefix(folder)
        .unwrap_or(path)
        .trim_start_matches("./")
}
