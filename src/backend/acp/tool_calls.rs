//! Merges the updates to each tool call into one picture of it, of a bounded size.

use std::collections::VecDeque;
use std::time::Duration;

use agent_client_protocol::v1::schema::{Diff, ToolCallContent, ToolCallStatus, ToolCallUpdate};
use serde_json::Value;
use similar::TextDiff;

use super::wording::{clip, excerpt, text_of};
use crate::model::agent::{FileDiff, Progress, ToolCall};

const REMEMBERED_CALLS: usize = 128;
const MAX_TEXT_BYTES: usize = 32 << 10;
/// A permission request has a higher limit than other calls, since the person must see what they
/// allow.
const MAX_ASKED_BYTES: usize = 256 << 10;
const MAX_DIFFS: usize = 64;
/// Shared by the diffs of one call, as is the time to work them out. Out of time, a diff is only
/// coarser.
const MAX_DIFF_BYTES: usize = 128 << 10;
const MAX_DIFF_MILLIS: usize = 200;

/// The calls that were updated last, oldest first.
#[derive(Default)]
pub struct ToolCalls(VecDeque<Known>);

struct Known {
    call: ToolCall,
    /// The title in full, and the files that the call names.
    title: String,
    paths: Vec<String>,
}

impl ToolCalls {
    pub fn merge(&mut self, update: ToolCallUpdate) -> ToolCall {
        let Known { call, title, .. } = self.update(update);
        // The title may be the only place that holds a command.
        let input = if call.input.is_empty() && call.title != *title {
            title
        } else {
            &call.input
        };
        ToolCall {
            input: clip(input.clone(), MAX_TEXT_BYTES),
            ..call.clone()
        }
    }

    /// With all that the agent has said of the call, since the person must see all that they allow.
    pub fn merge_to_ask(&mut self, update: ToolCallUpdate) -> ToolCall {
        let Known { call, title, paths } = self.update(update);
        let title =
            Some(title).filter(|title| **title != call.title && !call.input.contains(*title));
        let is_shown = |path: &&String| {
            call.input.contains(*path) || call.diffs.iter().any(|diff| diff.path == **path)
        };
        let paths = paths
            .iter()
            .filter(|path| !is_shown(path))
            .map(|path| format!("path: {path}"));
        let lines = title
            .into_iter()
            .chain([&call.input])
            .filter(|text| !text.is_empty())
            .cloned()
            .chain(paths);
        ToolCall {
            input: clip(lines.collect::<Vec<_>>().join("\n"), MAX_ASKED_BYTES),
            ..call.clone()
        }
    }

    fn update(&mut self, mut update: ToolCallUpdate) -> &Known {
        let id = excerpt(&update.tool_call_id.0);
        let known = self
            .0
            .iter()
            .position(|known| known.call.id == id)
            .and_then(|index| self.0.remove(index));
        let unknown = || Known {
            call: ToolCall {
                id,
                ..ToolCall::default()
            },
            title: String::new(),
            paths: Vec::new(),
        };
        let mut known = known.unwrap_or_else(unknown);
        if let Some(title) = update.fields.title.take() {
            known.call.title = excerpt(&title);
            known.title = clip(title, MAX_ASKED_BYTES);
        }
        if let Some(locations) = update.fields.locations.take() {
            let paths = locations
                .iter()
                .take(MAX_DIFFS)
                .map(|place| excerpt(&place.path.to_string_lossy()));
            known.paths = paths.collect();
        }
        apply(&mut known.call, update);
        if self.0.len() == REMEMBERED_CALLS {
            self.0.pop_front();
        }
        self.0.push_back_mut(known)
    }
}

fn apply(call: &mut ToolCall, update: ToolCallUpdate) {
    let ToolCallUpdate { fields, meta, .. } = update;
    if let Some(status) = fields.status {
        call.status = progress(status);
    }
    if let Some(input) = fields.raw_input.and_then(readable_input) {
        call.input = clip(input, MAX_ASKED_BYTES);
    }
    if let Some(content) = fields.content {
        apply_content(call, content);
    }
    // pi-acp streams a command's output here, piece by piece.
    if let Some(piece) = meta
        .as_ref()
        .and_then(|meta| meta.get("terminal_output")?["data"].as_str())
    {
        call.output.push_str(piece);
    }
    if call.output.is_empty() && call.diffs.is_empty() {
        call.output = fields.raw_output.and_then(readable).unwrap_or_default();
    }
    call.output = clip(std::mem::take(&mut call.output), MAX_TEXT_BYTES);
}

/// New text replaces only text, and new diffs only diffs, so an edit's final "done" leaves its diff
/// in place.
fn apply_content(call: &mut ToolCall, content: Vec<ToolCallContent>) {
    let mut texts = Vec::new();
    let mut diffs = Vec::new();
    for item in content {
        match item {
            ToolCallContent::Content(item) => texts.extend(text_of(item.content)),
            ToolCallContent::Diff(diff) if diffs.len() < MAX_DIFFS => diffs.push(diff),
            _ => {}
        }
    }
    if !texts.is_empty() {
        call.output = texts.join("\n");
    }
    if !diffs.is_empty() {
        call.diffs = diffs
            .iter()
            .map(|diff| file_diff(diff, diffs.len()))
            .collect();
    }
}

fn file_diff(diff: &Diff, one_of: usize) -> FileDiff {
    let patch = TextDiff::configure()
        .timeout(Duration::from_millis((MAX_DIFF_MILLIS / one_of) as u64))
        .diff_lines(
            diff.old_text.as_deref().unwrap_or_default(),
            diff.new_text.as_str(),
        )
        .unified_diff()
        .missing_newline_hint(false)
        .to_string();
    FileDiff {
        path: excerpt(&diff.path.to_string_lossy()),
        patch: clip(patch, MAX_DIFF_BYTES / one_of),
    }
}

/// A command as it would be typed, and then each other argument on a line of its own.
fn readable_input(input: Value) -> Option<String> {
    let mut rest = match input {
        Value::Object(fields) if fields.get("command").is_some_and(Value::is_string) => fields,
        other => return readable(other),
    };
    let mut line = rest.shift_remove("command")?.as_str()?.to_owned();
    let words = rest.get("args").and_then(|args| {
        args.as_array()?
            .iter()
            .map(Value::as_str)
            .collect::<Option<Vec<_>>>()
    });
    if let Some(args) = words.and_then(|words| shlex::try_join(words).ok()) {
        line.extend([" ", &args]);
        rest.shift_remove("args");
    }
    let others = rest.iter().map(|(name, value)| format!("{name}: {value}"));
    Some(
        std::iter::once(line)
            .chain(others)
            .collect::<Vec<_>>()
            .join("\n"),
    )
}

fn readable(value: Value) -> Option<String> {
    match value {
        Value::Null => None,
        Value::Object(fields) if fields.is_empty() => None,
        Value::String(text) => Some(text),
        other => Some(format!("{other:#}")),
    }
}

fn progress(status: ToolCallStatus) -> Progress {
    match status {
        ToolCallStatus::InProgress => Progress::InProgress,
        ToolCallStatus::Completed => Progress::Completed,
        ToolCallStatus::Failed => Progress::Failed,
        _ => Progress::Pending,
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn merged(updates: &[Value]) -> ToolCall {
        let mut calls = ToolCalls::default();
        let merge = |update: &Value| {
            let mut update = update.clone();
            update["toolCallId"] = json!("call");
            calls.merge(serde_json::from_value(update).expect("a valid update"))
        };
        updates
            .iter()
            .map(merge)
            .collect::<Vec<_>>()
            .pop()
            .expect("an update")
    }

    #[test]
    fn terminal_output_adds_up() {
        let piece = |data| json!({ "_meta": { "terminal_output": { "data": data } } });
        assert_eq!(merged(&[piece("one "), piece("two")]).output, "one two");
    }

    #[test]
    fn a_diff_outlasts_later_text() {
        let call = merged(&[
            json!({ "content": [{ "type": "diff", "path": "a", "oldText": "x\n", "newText": "y\n" }] }),
            json!({ "content": [{ "type": "content", "content": { "type": "text", "text": "done" } }] }),
        ]);
        assert_eq!(call.diffs[0].patch, "@@ -1 +1 @@\n-x\n+y\n");
        assert_eq!(call.output, "done");
    }

    #[test]
    fn a_command_too_long_for_the_title_is_kept_as_input() {
        let command = "echo long; ".repeat(100);
        assert_eq!(merged(&[json!({ "title": command })]).input, command);
    }
}
