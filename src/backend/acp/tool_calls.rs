//! Merges the updates to each tool call into one picture of it, of a bounded size.

use std::collections::VecDeque;
use std::path::Path;

use agent_client_protocol::v1::schema::{ToolCallContent, ToolCallStatus, ToolCallUpdate};
use serde_json::Value;

use super::CallNumber;
use super::call_wording::{self, Said};
use super::diffs::{self, MAX_DIFFS, relative};
use super::wording::{clip, excerpt, text_of};
use crate::model::agent::{Progress, ToolCall};

const REMEMBERED_CALLS: usize = 128;
const MAX_TEXT_BYTES: usize = 32 << 10;
/// A permission request has a higher limit than other calls, since the person must see what they
/// allow.
const MAX_ASKED_BYTES: usize = 256 << 10;
/// Where pi and Codex stream a command's output, piece by piece.
const OUTPUT_PIECES: [&str; 2] = ["terminal_output", "terminal_output_delta"];

#[derive(Default)]
pub struct ToolCalls {
    /// The project's, with a slash at its end.
    folder: String,
    /// The calls that were updated last, oldest first.
    known: VecDeque<Known>,
    count: CallNumber,
    /// The number of the turn's first call.
    first_of_turn: CallNumber,
}

#[derive(Default)]
struct Known {
    number: CallNumber,
    id: String,
    status: Progress,
    said: Said,
    answer: Option<String>,
}

impl ToolCalls {
    pub fn in_folder(folder: &Path) -> Self {
        Self {
            folder: format!("{}/", folder.display()),
            ..Self::default()
        }
    }

    /// A command may outlast its turn.
    pub fn begin_turn(&mut self) {
        self.known.retain(|known| known.status.is_unfinished());
        self.first_of_turn = self.count;
    }

    pub fn announce(&mut self, update: ToolCallUpdate) -> (CallNumber, ToolCall) {
        self.forget_earlier(&update);
        self.merge(update)
    }

    pub fn merge(&mut self, update: ToolCallUpdate) -> (CallNumber, ToolCall) {
        let known = self.take(update);
        self.keep(known)
    }

    pub fn ask(&mut self, update: ToolCallUpdate) -> (CallNumber, ToolCall) {
        self.forget_earlier(&update);
        let mut known = self.take(update);
        known.said.was_asked = true;
        self.keep(known)
    }

    pub fn answered(&mut self, number: CallNumber, answer: String) -> Option<ToolCall> {
        let known = self.known.iter_mut().find(|known| known.number == number)?;
        known.answer = Some(answer);
        Some(known.picture(&self.folder))
    }

    /// A form has come. Gives the call that it stands for, if that is known yet.
    pub fn note_form(&mut self) -> Option<(CallNumber, ToolCall)> {
        let open = self
            .known
            .iter_mut()
            .filter(|known| known.status.is_unfinished());
        open.for_each(|known| known.said.had_form = true);
        let known = self.known.iter().rfind(|known| known.said.is_question())?;
        Some((known.number, known.picture(&self.folder)))
    }

    pub fn has_left_task(&self, number: CallNumber) -> bool {
        self.known.iter().any(|known| {
            known.number == number
                && known.status == Progress::Completed
                && known.said.is_in_background()
        })
    }

    /// Some models number their calls afresh in each turn.
    fn forget_earlier(&mut self, update: &ToolCallUpdate) {
        let id = excerpt(&update.tool_call_id.0);
        self.known
            .retain(|known| known.id != id || known.number >= self.first_of_turn);
    }

    fn take(&mut self, update: ToolCallUpdate) -> Known {
        let id = excerpt(&update.tool_call_id.0);
        let index = self.known.iter().position(|known| known.id == id);
        let mut known = index
            .and_then(|index| self.known.remove(index))
            .unwrap_or_else(|| {
                self.count += 1;
                Known {
                    number: self.count - 1,
                    id,
                    ..Known::default()
                }
            });
        known.apply(update, &self.folder);
        known
    }

    fn keep(&mut self, known: Known) -> (CallNumber, ToolCall) {
        if self.known.len() == REMEMBERED_CALLS {
            self.known.pop_front();
        }
        let known = self.known.push_back_mut(known);
        (known.number, known.picture(&self.folder))
    }
}

impl Known {
    fn picture(&self, folder: &str) -> ToolCall {
        let said = &self.said;
        let (kind, title) = said.kind_and_title(folder);
        let limit = if said.was_asked {
            MAX_ASKED_BYTES
        } else {
            MAX_TEXT_BYTES
        };
        ToolCall {
            id: self.id.clone(),
            input: clip(said.input(&title, folder), limit),
            title,
            kind,
            status: self.status,
            output: said.output().into(),
            diffs: said
                .changes
                .iter()
                .map(|change| change.diff.clone())
                .collect(),
            answer: self.answer.clone(),
        }
    }

    fn apply(&mut self, update: ToolCallUpdate, folder: &str) {
        let ToolCallUpdate { fields, meta, .. } = update;
        let said = &mut self.said;
        self.status = fields.status.map_or(self.status, progress);
        said.kind = fields.kind.unwrap_or(said.kind);
        if let Some(title) = fields.title {
            said.title = clip(title, MAX_ASKED_BYTES);
        }
        if let Some(places) = fields.locations {
            let places = places.iter().take(MAX_DIFFS);
            said.paths = places
                .map(|place| relative(&place.path.to_string_lossy(), folder))
                .collect();
        }
        if let Some(mut input) = fields
            .raw_input
            .filter(|input| !call_wording::is_empty(input))
        {
            // Claude Code leaves the plan out of a later update.
            if let Some((plan, arguments)) = said.plan().zip(input.as_object_mut()) {
                arguments.entry("plan").or_insert(plan.into());
            }
            said.arguments = if input.to_string().len() > MAX_ASKED_BYTES {
                clip(call_wording::readable_input(input), MAX_ASKED_BYTES).into()
            } else {
                input
            };
        }
        if let Some(content) = fields.content {
            apply_content(said, content, folder);
        }
        let pieces = OUTPUT_PIECES
            .iter()
            .filter_map(|key| meta.as_ref()?.get(*key)?["data"].as_str());
        said.output.extend(pieces);
        if said.output.is_empty() && said.changes.is_empty() {
            said.output = call_wording::readable(fields.raw_output.unwrap_or(Value::Null));
        }
        said.output = clip(std::mem::take(&mut said.output), MAX_TEXT_BYTES);
    }
}

/// New text replaces only text, and new diffs only diffs, so an edit's final "done" leaves its diff
/// in place.
fn apply_content(said: &mut Said, content: Vec<ToolCallContent>, folder: &str) {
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
        let texts: Vec<_> = texts
            .iter()
            .map(|text| call_wording::unfenced(text))
            .collect();
        said.output = texts.join("\n");
    }
    if !diffs.is_empty() {
        said.changes = diffs::changes(diffs, &said.paths, folder);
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
    use crate::model::agent::CallKind;

    fn merged(updates: &[Value]) -> ToolCall {
        let mut calls = ToolCalls::in_folder("/app".as_ref());
        let merge = |update: &Value| {
            let mut update = update.clone();
            update["toolCallId"] = json!("call");
            calls
                .merge(serde_json::from_value(update).expect("a valid update"))
                .1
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

    #[test]
    fn an_edit_has_a_verb_and_a_path_in_the_project() {
        let edit = |path: &str| {
            let diff = json!({ "type": "diff", "path": path, "oldText": "x", "newText": "y" });
            let input = json!({ "path": path, "oldString": "x", "newString": "y" });
            merged(&[
                json!({ "title": "edit", "kind": "edit", "rawInput": input, "content": [diff] }),
            ])
        };
        let inside = edit("/app/src/a.rs");
        assert_eq!([inside.title, inside.input], ["Edit src/a.rs", ""]);
        assert_eq!(edit("/app2/a.rs").title, "Edit /app2/a.rs");
    }

    #[test]
    fn a_title_names_what_is_lost_first_and_a_long_diff_counts_all_its_lines() {
        let diff = |path, old: Value, new: &str, kind| json!({ "type": "diff", "path": path, "oldText": old, "newText": new, "_meta": { "kind": kind } });
        let long = "a line that is long enough to be cut\n".repeat(5000);
        let content = [
            diff("/app/a", Value::Null, &long, "add"),
            diff("/app/b", "x".into(), "y", "update"),
            diff("/app/c", "x".into(), "", "delete"),
        ];
        let call = merged(&[json!({ "kind": "edit", "content": content })]);
        assert_eq!(call.title, "Delete c, edit b, write a");
        assert_eq!(call.diffs[0].lines, Some((5000, 0)));
        let moved = merged(&[
            json!({ "kind": "edit", "content": [content[1]], "locations": [{ "path": "/app/old" }, { "path": "/app/b" }] }),
        ]);
        assert_eq!(moved.title, "Move old to b");
        let aliased = merged(&[
            json!({ "kind": "edit", "content": [content[1]], "locations": [{ "path": "~/b" }] }),
        ]);
        assert_eq!(aliased.title, "Edit b");
    }

    #[test]
    fn a_request_to_write_over_a_file_shows_what_it_holds() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("keep");
        std::fs::write(&path, "kept\n").unwrap();
        let content = json!([{ "type": "diff", "path": path, "newText": "gone\n" }]);
        let request = json!({ "toolCallId": "call", "kind": "edit", "content": content });
        let (_, call) =
            ToolCalls::in_folder(folder.path()).ask(serde_json::from_value(request).unwrap());
        assert_eq!(
            [&call.title, &call.diffs[0].patch],
            ["Overwrite keep", "@@ -1 +1 @@\n-kept\n+gone\n"]
        );
    }

    #[test]
    fn a_move_onto_a_file_shows_what_that_holds() {
        let folder = tempfile::tempdir().unwrap();
        let [from, to] = ["old", "keep"].map(|name| folder.path().join(name));
        for file in [&from, &to] {
            std::fs::write(file, "kept\n").unwrap();
        }
        let hunk = json!({ "type": "diff", "path": to, "oldText": "a\n", "newText": "b\n" });
        let content = [&hunk, &hunk];
        let request = json!({ "toolCallId": "call", "kind": "edit", "content": content, "locations": [{ "path": from }, { "path": to }] });
        let asked = || {
            ToolCalls::in_folder(folder.path())
                .ask(serde_json::from_value(request.clone()).unwrap())
                .1
        };
        let call = asked();
        assert_eq!(
            [&call.title, &call.diffs[0].patch, &call.input],
            [
                "Overwrite keep, move old to keep",
                "@@ -1 +0,0 @@\n-kept\n",
                ""
            ]
        );
        assert_eq!(call.diffs.len(), 3);
        std::fs::remove_file(&from).unwrap();
        assert_eq!(asked().title, "Move old to keep");
    }

    #[test]
    fn a_plan_comes_with_its_other_arguments() {
        let call = merged(&[
            json!({ "kind": "switch_mode", "rawInput": { "plan": "# Steps" } }),
            json!({ "rawInput": { "planFilePath": "/a.md", "allowedPrompts": "run rm" } }),
        ]);
        assert_eq!(
            call.input,
            "# Steps\n\n```\nallowedPrompts: \"run rm\"\n```"
        );
    }

    #[test]
    fn a_call_is_a_question_only_if_a_form_says_all_of_it() {
        let update = || {
            serde_json::from_value(json!({ "toolCallId": "call", "rawInput": { "questions": [] } }))
                .unwrap()
        };
        let mut calls = ToolCalls::default();
        assert_eq!(calls.announce(update()).1.kind, CallKind::Other);
        assert_eq!(calls.note_form().unwrap().1.kind, CallKind::Question);
        assert_eq!(calls.ask(update()).1.kind, CallKind::Other);
    }

    #[test]
    fn only_a_fence_around_all_of_the_output_is_taken_off() {
        let output = |text: &str| {
            let content =
                json!([{ "type": "content", "content": { "type": "text", "text": text } }]);
            merged(&[json!({ "content": content })]).output
        };
        assert_eq!(output("````console\n```\nok\n````"), "```\nok");
        let two_blocks = "```\na\n```\nand\n```\nb\n```";
        assert_eq!(output(two_blocks), two_blocks);
    }

    #[test]
    fn a_chip_is_known_under_each_agents_name_for_it() {
        for call in [
            json!({ "title": "mcp__quick_actions__unit_tests" }),
            json!({ "title": "quick_actions: unit_tests" }),
            json!({ "title": "mcp.quick_actions.unit_tests", "kind": "execute" }),
            json!({ "title": "unit_tests (quick_actions MCP Server)" }),
            json!({ "title": "execute", "rawInput": { "code": "return await tools.quick_actions.unit_tests({})" } }),
        ] {
            assert_eq!(merged(&[call]).title, "Quick Actions: unit_tests");
        }
        let search = json!({ "title": "grep quick_actions.rs src", "kind": "execute" });
        assert_eq!(merged(&[search]).title, "grep quick_actions.rs src");
    }
}
