//! What a tool call does to files.

use std::time::Duration;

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
    Edit,
    Write,
}

pub struct Change {
    pub verb: Verb,
    pub diff: FileDiff,
}

/// With `is_asked` nothing has been written yet, so the file can show what would be lost.
pub fn changes(diffs: Vec<Diff>, folder: &str, is_asked: bool) -> Vec<Change> {
    let count = diffs.len();
    let change = |diff: Diff| {
        let is_deleted = diff
            .meta
            .as_ref()
            .and_then(|meta| meta.get("kind"))
            .is_some_and(|kind| kind == "delete");
        let lost = || {
            diff.path
                .is_file()
                .then(|| text::read(&diff.path, MAX_FILE_BYTES).unwrap_or_default())
        };
        let (verb, old) = match diff.old_text {
            Some(old) if is_deleted => (Verb::Delete, old),
            Some(old) if !old.is_empty() || diff.new_text.is_empty() => (Verb::Edit, old),
            None if is_asked && diff.path.is_absolute() => block_in_place(lost)
                .map_or((Verb::Write, String::new()), |old| (Verb::Overwrite, old)),
            _ => (Verb::Write, String::new()),
        };
        let patch = TextDiff::configure()
            .timeout(Duration::from_millis((MAX_DIFF_MILLIS / count) as u64))
            .diff_lines(&old, &diff.new_text)
            .unified_diff()
            .missing_newline_hint(false)
            .to_string();
        let diff = FileDiff {
            path: relative(&diff.path.to_string_lossy(), folder),
            lines: Some(FileDiff::count_lines(&patch)),
            patch: clip(patch, MAX_DIFF_BYTES / count),
        };
        Change { verb, diff }
    };
    diffs.into_iter().map(change).collect()
}

/// Such as "Delete a.rs, edit b.rs and 2 more". `paths` are all that the call names.
pub fn title(changes: &[Change], paths: &[String]) -> Option<String> {
    let mut files: Vec<_> = changes
        .iter()
        .map(|change| (change.verb, &change.diff.path))
        .collect();
    files.sort_unstable();
    files.dedup();
    // Codex gives a moved file's diff under its new name.
    if let ([(Verb::Edit, to)], [from]) = (&files[..], paths)
        && from != *to
        && !from.ends_with(&format!("/{to}"))
    {
        return Some(format!("Move {from} to {to}"));
    }
    let phrases = files.chunk_by(|one, next| one.0 == next.0).map(|files| {
        let (verb, path) = files[0];
        let verb = match verb {
            Verb::Delete => "delete",
            Verb::Overwrite => "overwrite",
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
    excerpt(path.strip_prefix(folder).unwrap_or(path))
}
