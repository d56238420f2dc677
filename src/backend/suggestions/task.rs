//! A command found in a project, and what its name and script say about how to run it.

use std::collections::HashMap;

use super::signs::{
    DRASTIC_WORDS, IS_DRASTIC, IS_HARMLESS, MAY_WAIT, NEVER_ENDS, ONLY_CHECKS, ONLY_GAINS_COLOUR,
    REWRITES, RUNS_ONCE, UNSAFE_WORDS,
};
use crate::model::{limits, suggestion::Suggestion};

const MAX_NAME_CHARS: usize = 100;

const MAX_DETAIL_CHARS: usize = 120;

const QUOTES: [char; 2] = ['"', '\''];

/// From the most useful to the least.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Purpose {
    Test,
    Build,
    Check,
    Serve,
    Format,
    Other,
}

impl Purpose {
    fn of(word: &str) -> Option<Self> {
        Some(match word {
            "test" | "tests" | "pytest" => Self::Test,
            "build" | "compile" | "all" => Self::Build,
            "lint" | "check" | "typecheck" | "clippy" | "vet" | "mypy" => Self::Check,
            "dev" | "start" | "serve" | "server" | "watch" | "preview" | "run" => Self::Serve,
            "format" | "fmt" => Self::Format,
            _ => return None,
        })
    }
}

pub struct Task {
    name: String,
    command: String,
    /// What the command runs in turn, one step a line.
    script: Option<String>,
    background: bool,
    /// The tasks that it has run first.
    needs: Vec<String>,
    /// What else its runner runs with it.
    hooks: String,
    is_drastic: bool,
    /// It rewrites sources, or never ends.
    is_unsafe: bool,
}

impl Task {
    pub fn new(name: &str, command: impl Into<String>) -> Self {
        Self {
            name: name.trim().to_owned(),
            command: command.into(),
            script: None,
            background: false,
            needs: Vec::new(),
            hooks: String::new(),
            is_drastic: false,
            is_unsafe: false,
        }
    }

    /// The task that `runner` knows as `name`, unless it would take that for an option.
    pub fn run_by(runner: &str, name: &str) -> Option<Self> {
        let quoted = shlex::try_quote(name)
            .ok()
            .filter(|_| !name.starts_with('-'))?;
        Some(Self::new(name, format!("{runner} {quoted}")))
    }

    pub fn with_script(self, script: &str) -> Self {
        Self {
            script: Some(script.trim().to_owned()).filter(|script| !script.is_empty()),
            ..self
        }
    }

    pub fn needing<'a>(self, names: impl Iterator<Item = &'a str>) -> Self {
        Self {
            needs: names.map(String::from).collect(),
            ..self
        }
    }

    pub fn with_hooks(self, hooks: String) -> Self {
        Self { hooks, ..self }
    }

    /// Marks what each task does, by itself or through another of its file.
    pub fn mark_effects(tasks: &mut [Self]) {
        Self::mark(tasks, Self::is_drastic_itself, |task| {
            task.is_drastic = true
        });
        Self::mark(tasks, Self::is_unsafe_itself, |task| task.is_unsafe = true);
    }

    fn mark(tasks: &mut [Self], does_itself: fn(&Self) -> bool, mark: fn(&mut Self)) {
        let mut callers = HashMap::<_, Vec<_>>::new();
        for (index, task) in tasks.iter().enumerate() {
            task.calls()
                .for_each(|name| callers.entry(name.to_owned()).or_default().push(index));
        }
        let mut found: Vec<_> = (0..tasks.len())
            .filter(|&index| does_itself(&tasks[index]))
            .collect();
        while let Some(index) = found.pop() {
            mark(&mut tasks[index]);
            // `run-s pub:*` calls each task whose name begins so.
            let name = &tasks[index].name;
            let patterns = name
                .match_indices(':')
                .map(|(at, _)| format!("{}*", &name[..=at]));
            for called in patterns.chain([name.clone()]) {
                found.extend(callers.remove(&called).unwrap_or_default());
            }
        }
    }

    fn is_drastic_itself(&self) -> bool {
        let words = self.words();
        // `build-release` and `test-upload` only build and test.
        let is_routine = match words.iter().find_map(|word| Purpose::of(word)) {
            Some(Purpose::Build) => !words
                .iter()
                .any(|word| word == "deploy" || word == "publish"),
            purpose => purpose.is_some_and(|purpose| purpose < Purpose::Serve),
        };
        let mut steps = self
            .steps()
            .chain(steps_of(&self.hooks))
            .filter(|step| !IS_HARMLESS.is_match(step));
        (!is_routine
            && words
                .iter()
                .any(|word| DRASTIC_WORDS.contains(&word.as_str())))
            || steps.any(|step| IS_DRASTIC.is_match(&step.replace(QUOTES, " ")))
    }

    fn is_unsafe_itself(&self) -> bool {
        let is_unsafe = |step: &str| {
            // As `$(RUFF) format` is `ruff format`.
            let step = step.replace(['$', '(', ')', '{', '}'], "").to_lowercase();
            REWRITES.is_match(&step) && !ONLY_CHECKS.is_match(&step)
                || MAY_WAIT.is_match(&step) && !RUNS_ONCE.is_match(&step)
        };
        self.is_long_running() || self.steps().chain(steps_of(&self.hooks)).any(is_unsafe)
    }

    fn calls(&self) -> impl Iterator<Item = &str> {
        const RUNNERS: [&str; 11] = [
            "concurrently",
            "npm",
            "pnpm",
            "yarn",
            "bun",
            "run-s",
            "run-p",
            "npm-run-all",
            "make",
            "$(MAKE)",
            "just",
        ];
        let words_of = |step| str::split(step, [' ', '\t', '"', '\'']);
        let calls = self
            .steps()
            .map(words_of)
            .filter(|words| words.clone().any(|word| RUNNERS.contains(&word)));
        calls
            .flatten()
            .map(|word| word.trim_start_matches("npm:"))
            .chain(self.needs.iter().map(String::as_str))
    }

    pub fn in_background(self, background: bool) -> Self {
        Self { background, ..self }
    }

    /// Whether it makes a valid action, whose command reads as what it does.
    pub fn is_usable(&self) -> bool {
        let hides_text = |c: char| {
            c.is_control() || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
        };
        (1..=MAX_NAME_CHARS).contains(&self.name.chars().count())
            && (1..=limits::COMMAND_BYTES).contains(&self.command.len())
            && !self.name.contains(hides_text)
            && !self.command.contains(hides_text)
    }

    /// Lower is more useful. Every plain `test` and `build` comes before variants like `test:unit`.
    pub fn rank(&self) -> impl Ord + use<> {
        let words = self.words();
        let purpose = words.iter().find_map(|word| Purpose::of(word));
        (
            purpose.is_none() || words.len() > 1,
            purpose.unwrap_or(Purpose::Other),
        )
    }

    pub fn into_suggestion(self, source: &str) -> Suggestion {
        let long_running = self.is_long_running();
        let terminal = !long_running && self.steps().all(|step| ONLY_GAINS_COLOUR.is_match(step));
        let purpose = self.words().iter().find_map(|word| Purpose::of(word));
        let no_timeout = !long_running && purpose.is_some_and(|purpose| purpose < Purpose::Serve);
        let is_named_unsafe = self
            .words()
            .iter()
            .any(|word| UNSAFE_WORDS.contains(&word.as_str()));
        Suggestion {
            verify: no_timeout && !(self.is_drastic || self.is_unsafe || is_named_unsafe),
            detail: self.script.as_deref().map(summary),
            name: self.name,
            command: self.command,
            source: source.to_owned(),
            // How long a project's script takes is unknown, and a short timeout only makes it fail.
            timeout_ms: (!long_running && !no_timeout).then_some(limits::TIMEOUT_MS),
            no_timeout,
            // Many watch only when they have a terminal to read.
            interactive: long_running,
            long_running,
            terminal,
            confirm: self.is_drastic,
        }
    }

    fn words(&self) -> Vec<String> {
        self.name
            .split(|c: char| !c.is_alphanumeric())
            .map(str::to_lowercase)
            .collect()
    }

    fn steps(&self) -> impl Iterator<Item = &str> {
        steps_of(self.script.as_deref().unwrap_or(&self.command))
    }

    fn is_long_running(&self) -> bool {
        let words = self.words();
        let words: Vec<_> = words.iter().map(String::as_str).collect();
        // `docs:dev` serves, but `build:dev`, `install-dev` and `run-tests` end.
        let named_so = match words[..] {
            ["run" | "dev" | "start" | "serve" | "server" | "preview"]
            | ["docs", "dev" | "preview"] => true,
            ["dev" | "start", next, ..]
                if !["setup", "install", "deps", "build", "test"].contains(&next) =>
            {
                true
            }
            _ => words.iter().any(|word| ["watch", "serve"].contains(word)),
        };
        self.background || named_so || self.steps().any(|step| NEVER_ENDS.is_match(step))
    }
}

fn steps_of(script: &str) -> impl Iterator<Item = &str> {
    script
        .split(['\n', '&', '|', ';'])
        .map(str::trim)
        .filter(|step| !step.is_empty())
}

/// A script on one short line.
fn summary(script: &str) -> String {
    let line = script
        .replace('\n', "; ")
        .split_whitespace()
        .collect::<Vec<_>>()
        .join(" ");
    match line.char_indices().nth(MAX_DETAIL_CHARS) {
        Some((end, _)) => format!("{}…", &line[..end]),
        None => line,
    }
}
