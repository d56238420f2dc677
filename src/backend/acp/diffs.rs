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
    Move,
    Edit,
    Write,
}

pub struct Change {
    pub verb: Verb,
    pub diff: FileDiff,
}

pub fn changes(diffs: Vec<Diff>, folder: &str) -> Vec<Change> {
    let count = diffs.len();
    let change = |diff: Diff| {
        let is_deleted = diff
            .meta
            .as_ref()
            .and_then(|meta| meta.get("kind"))
            .is_some_and(|kind| kind == "delete");
        // Agents give no old text for a file that they write whole. Until they have, the file has
        // it.
        let lost = || {
            let is_there = diff.path.is_absolute() && diff.path.is_file();
            let held = is_there.then(|| text::read(&diff.path, MAX_FILE_BYTES).unwrap_or_default());
            held.filter(|held| *held != diff.new_text)
        };
        let (verb, old) = match diff.old_text {
            Some(old) if is_deleted => (Verb::Delete, old),
            Some(old) if !old.is_empty() || diff.new_text.is_empty() => (Verb::Edit, old),
            None => block_in_place(lost)
                .map_or((Verb::Write, String::new()), |old| (Verb::Overwrite, old)),
            Some(_) => (Verb::Write, String::new()),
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
    // Codex names a moved file's old path ahead of its new one, and gives the diff under the new.
    let moved_from = |to: &String| {
        let has_diff = |path: &String| changes.iter().any(|change| change.diff.path == *path);
        paths
            .array_windows()
            .find_map(|[from, next]| (next == to && !has_diff(from)).then_some(from))
    };
    let file = |Change { verb, diff }: &Change| match moved_from(&diff.path) {
        Some(from) if *verb == Verb::Edit => (Verb::Move, format!("{from} to {}", diff.path)),
        _ => (*verb, diff.path.clone()),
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
    excerpt(
        path.strip_prefix(folder)
            .unwrap_or(path)
            .trim_start_matches("./"),
    )
}
