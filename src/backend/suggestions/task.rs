//! A command found in a project, and what its name and script say about how to run it.

use std::sync::LazyLock;

use regex::Regex;

use crate::model::{limits, suggestion::Suggestion};

const MAX_NAME_CHARS: usize = 100;

const MAX_DETAIL_CHARS: usize = 120;

/// Scripts that run until they are stopped.
static NEVER_ENDS: LazyLock<Regex> = LazyLock::new(|| {
    pattern(&[
        r"--watch(?:All)?(?:=true)?(?:\s|$)",
        r"\b(?:tsc|rollup|webpack|babel|mocha|sass)\s(?:.*\s)?-c?w(?:\s|$)",
        r"(?:^|[\s/])(?:nodemon|watchexec|http-server|live-server|webpack-dev-server|uvicorn|runserver|http\.server)(?:\s|$)",
        r"\b(?:next|nuxt|astro|vite|vitest|vitepress|webpack|ng|cargo|leptos|trunk|tsx|mkdocs|storybook) (?:dev|serve|watch|preview)(?:\s|$)",
        r"(?:^|&& )vite(?:$| -)",
    ])
});

/// Tools that only gain colour on a terminal. Others may start to watch, page or ask.
static ONLY_GAINS_COLOUR: LazyLock<Regex> = LazyLock::new(|| {
    pattern(&[
        r"^cargo (?:test|build|check|clippy|fmt)\b",
        r"^(?:(?:uv|poetry|pdm) run |\S*python3? -m )?(?:pytest|ruff|mypy|black)(?:\s|$)",
        r"^(?:tsc|eslint|prettier|biome|mocha|jest|vitest run|vite build)(?:\s|$)",
    ])
});

fn pattern(alternatives: &[&str]) -> Regex {
    Regex::new(&alternatives.join("|")).expect("the pattern is valid")
}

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
}

impl Task {
    pub fn new(name: &str, command: impl Into<String>) -> Self {
        Self { name: name.trim().to_owned(), command: command.into(), script: None, background: false }
    }

    /// The task that `runner` knows as `name`, unless it would take that for an option.
    pub fn run_by(runner: &str, name: &str) -> Option<Self> {
        let quoted = shlex::try_quote(name).ok().filter(|_| !name.starts_with('-'))?;
        Some(Self::new(name, format!("{runner} {quoted}")))
    }

    pub fn with_script(self, script: &str) -> Self {
        Self { script: Some(script.trim().to_owned()).filter(|script| !script.is_empty()), ..self }
    }

    pub fn in_background(self, background: bool) -> Self {
        Self { background, ..self }
    }

    /// Whether it makes a valid action, whose command reads as what it does.
    pub fn is_usable(&self) -> bool {
        let hides_text =
            |c: char| c.is_control() || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
        (1..=MAX_NAME_CHARS).contains(&self.name.chars().count())
            && (1..=limits::COMMAND_BYTES).contains(&self.command.len())
            && !self.name.contains(hides_text)
            && !self.command.contains(hides_text)
    }

    /// Lower is more useful. Every plain `test` and `build` comes before variants like `test:unit`.
    pub fn rank(&self) -> impl Ord + use<> {
        let words = self.words();
        let purpose = words.iter().find_map(|word| Purpose::of(word));
        (purpose.is_none() || words.len() > 1, purpose.unwrap_or(Purpose::Other))
    }

    pub fn into_suggestion(self, source: &str) -> Suggestion {
        let long_running = self.is_long_running();
        let terminal = !long_running && self.steps().all(|step| ONLY_GAINS_COLOUR.is_match(step));
        Suggestion {
            detail: self.script.as_deref().map(summary),
            name: self.name,
            command: self.command,
            source: source.to_owned(),
            // How long a project's script takes is unknown, and a short timeout only makes it fail.
            timeout_ms: (!long_running).then_some(limits::TIMEOUT_MS),
            long_running,
            terminal,
        }
    }

    fn words(&self) -> Vec<String> {
        self.name.split(|c: char| !c.is_alphanumeric()).map(str::to_lowercase).collect()
    }

    fn steps(&self) -> impl Iterator<Item = &str> {
        let script = self.script.as_deref().unwrap_or(&self.command);
        script.split(['\n', '&', '|', ';']).map(str::trim).filter(|step| !step.is_empty())
    }

    fn is_long_running(&self) -> bool {
        let words = self.words();
        let words: Vec<_> = words.iter().map(String::as_str).collect();
        // `docs:dev` serves, but `build:dev`, `install-dev` and `run-tests` end.
        let named_so = match words[..] {
            ["run" | "dev" | "start" | "serve" | "server" | "preview"] | ["docs", "dev" | "preview"] => true,
            ["dev" | "start", next, ..] if !["setup", "install", "deps", "build", "test"].contains(&next) => {
                true
            }
            _ => words.iter().any(|word| ["watch", "serve"].contains(word)),
        };
        self.background || named_so || self.steps().any(|step| NEVER_ENDS.is_match(step))
    }
}

/// A script on one short line.
fn summary(script: &str) -> String {
    let line = script.replace('\n', "; ").split_whitespace().collect::<Vec<_>>().join(" ");
    match line.char_indices().nth(MAX_DETAIL_CHARS) {
        Some((end, _)) => format!("{}…", &line[..end]),
        None => line,
    }
}
