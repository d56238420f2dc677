//! Puts a tool call in the same few words, whichever agent made it.

use std::sync::LazyLock;

use agent_client_protocol::v1::schema::ToolKind;
use regex::Regex;
use serde_json::Value;

use super::diffs::{self, Change, and_more, in_folder, relative};
use super::wording::excerpt;
use crate::{backend::markup, model::agent::CallKind};

const PATH_ARGUMENTS: [&str; 3] = ["file_path", "filePath", "path"];
/// What a diff says better.
const EDIT_ARGUMENTS: [&str; 6] = [
    "old_string",
    "new_string",
    "oldString",
    "newString",
    "content",
    "edits",
];

/// Our tool's name: in a title, in Gemini CLI's title, or in the code by which OpenCode calls it.
static CHIP: LazyLock<Regex> = LazyLock::new(|| {
    let name = "([a-z0-9_]+)";
    let pattern = format!(
        r"^(?:mcp[._]+)?quick_actions[._/: ]+{name}$|^{name} \(quick_actions MCP|tools\.quick_actions\.{name}\("
    );
    Regex::new(&pattern).expect("the pattern is valid")
});

/// All that the agent has said of a call. Paths inside the project are relative.
#[derive(Default)]
pub struct Said {
    pub kind: ToolKind,
    pub title: String,
    pub paths: Vec<String>,
    pub arguments: Value,
    pub output: String,
    pub changes: Vec<Change>,
    pub was_asked: bool,
    /// A form was put to the person while it was under way.
    pub had_form: bool,
}

impl Said {
    pub fn kind_and_title(&self, folder: &str) -> (CallKind, String) {
        if let Some(chip) = self.chip() {
            return (CallKind::Chip, format!("Quick Actions: {}", excerpt(chip)));
        }
        if let Some(title) = diffs::title(&self.changes).filter(|_| self.kind != ToolKind::Execute)
        {
            return (CallKind::Edit, title);
        }
        // A command is shown as it will run.
        let own = match self.kind {
            ToolKind::Execute | ToolKind::Other => excerpt(&self.title),
            _ => excerpt(&self.title.replace(folder, "")),
        };
        // Some agents give only the tool's name.
        let says_little = !own.contains(' ');
        let on_files = |verb| Some((verb, self.files(folder)?));
        let (kind, words) = match self.kind {
            ToolKind::Read => (CallKind::Read, on_files("Read")),
            ToolKind::Edit => (
                CallKind::Edit,
                on_files(if self.argument("content").is_some() {
                    "Write"
                } else {
                    "Edit"
                }),
            ),
            ToolKind::Delete => (CallKind::Edit, on_files("Delete")),
            ToolKind::Search => {
                let pattern = self
                    .argument("pattern")
                    .map(|pattern| ("Search for", excerpt(pattern)));
                let has_verb = !says_little && own.starts_with(char::is_alphabetic);
                (
                    CallKind::Search,
                    (!has_verb).then(|| pattern.unwrap_or(("Search", own.clone()))),
                )
            }
            ToolKind::Execute => {
                let command = self
                    .argument("command")
                    .filter(|command| says_little || self.title.contains(command));
                (
                    CallKind::Execute,
                    command.map(|command| ("Run", excerpt(command))),
                )
            }
            _ if self.plan().is_some() => (CallKind::Plan, None),
            _ if self.is_question() => (CallKind::Question, None),
            _ => (CallKind::Other, None),
        };
        (
            kind,
            words.map_or(own, |(verb, object)| format!("{verb} {object}")),
        )
    }

    /// What `title` and the diffs leave unsaid. The person must see all that they allow.
    pub fn input(&self, title: &str, folder: &str) -> String {
        let is_shown = |path: &str| {
            let names = |change: &Change| {
                change.diff.path == path || change.moved_from.as_deref() == Some(path)
            };
            self.changes.iter().any(names) || title.ends_with(&format!(" {path}"))
        };
        let mut arguments = self.arguments.clone();
        if let Some(arguments) = arguments.as_object_mut() {
            arguments.retain(|name, value| match value.as_str() {
                Some(path) if PATH_ARGUMENTS.contains(&name.as_str()) => {
                    let path = in_folder(path, folder).to_owned();
                    let is_news = !is_shown(&path);
                    *value = path.into();
                    is_news
                }
                Some(_) if name == "plan" || name == "planFilePath" => self.plan().is_none(),
                _ => {
                    self.changes.is_empty()
                        || !(EDIT_ARGUMENTS.contains(&name.as_str()) || *value == false)
                }
            });
        }
        let input = readable_input(arguments);
        // The title may be the only place that holds a command.
        let was_cut =
            excerpt(&self.title) != self.title.trim() && !input.contains(self.title.trim());
        let title = (was_cut && (self.was_asked || input.is_empty())).then(|| self.title.clone());
        let paths = self
            .paths
            .iter()
            .filter(|path| self.was_asked && !is_shown(path) && !input.contains(*path));
        let paths: Vec<_> = paths.map(|path| format!("path: {path}")).collect();
        let lines = title
            .into_iter()
            .chain([input])
            .chain(paths)
            .filter(|text| !text.is_empty());
        let lines = lines.collect::<Vec<_>>().join("\n");
        match self.plan() {
            Some(plan) => format!("{plan}\n\n{}", markup::fenced("", &lines))
                .trim_end()
                .into(),
            None => lines,
        }
    }

    /// Until a call has output, Claude Code repeats its description or its plan there.
    pub fn output(&self) -> &str {
        let mut arguments = ["description", "plan"]
            .into_iter()
            .filter_map(|name| self.argument(name));
        if arguments.any(|argument| argument.trim() == self.output.trim()) {
            ""
        } else {
            &self.output
        }
    }

    /// As OpenCode and Gemini CLI begin one. Claude Code reports its own.
    pub fn is_in_background(&self) -> bool {
        self.arguments["background"] == true
            || self.output.starts_with("Command moved to background")
    }

    /// The form says all that there is to say of it.
    pub fn is_question(&self) -> bool {
        self.had_form && !self.was_asked && self.arguments["questions"].is_array()
    }

    fn argument(&self, name: &str) -> Option<&str> {
        self.arguments[name].as_str()
    }

    pub fn plan(&self) -> Option<&str> {
        self.argument("plan")
            .filter(|_| self.kind == ToolKind::SwitchMode)
    }

    fn chip(&self) -> Option<&str> {
        let code = self.argument("code").filter(|_| self.title == "execute");
        let found = CHIP
            .captures(code.unwrap_or(&self.title))
            .filter(|_| self.argument("command").is_none())?;
        Some(found.iter().skip(1).flatten().next()?.as_str())
    }

    fn files(&self, folder: &str) -> Option<String> {
        let named = || {
            PATH_ARGUMENTS
                .iter()
                .find_map(|name| Some(relative(self.argument(name)?, folder)))
        };
        self.paths
            .first()
            .map(|first| and_more(first, self.paths.len()))
            .or_else(named)
    }
}

/// The text inside a Markdown fence that holds all of it.
pub fn unfenced(text: &str) -> &str {
    let fence = &text[..text.len() - text.trim_start_matches('`').len()];
    let inside = || {
        text.split_once('\n')?
            .1
            .trim_end()
            .strip_suffix(fence)?
            .strip_suffix('\n')
    };
    let is_one_block =
        |inside: &&str| fence.len() >= 3 && inside.lines().all(|line| !line.starts_with(fence));
    inside().filter(is_one_block).unwrap_or(text)
}

/// A command as it would be typed, and then each other argument on a line of its own.
pub fn readable_input(input: Value) -> String {
    let Value::Object(mut rest) = input else {
        return readable(input);
    };
    let mut lines = Vec::new();
    if let Some(mut line) = rest
        .get("command")
        .and_then(Value::as_str)
        .map(String::from)
    {
        rest.shift_remove("command");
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
        lines.push(line);
    }
    lines.extend(
        rest.iter()
            .map(|(name, value)| format!("{name}: {value:#}")),
    );
    lines.join("\n")
}

pub fn readable(value: Value) -> String {
    // Codex passes on an MCP tool's result as it came.
    if let Some(text) = value["result"]["content"][0]["text"].as_str() {
        return text.into();
    }
    match value {
        Value::String(text) => text,
        other if is_empty(&other) => String::new(),
        other => format!("{other:#}"),
    }
}

pub fn is_empty(value: &Value) -> bool {
    value.is_null() || value.as_object().is_some_and(serde_json::Map::is_empty)
}
