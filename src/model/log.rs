//! Reading a run's output.

use serde::{Deserialize, Serialize};

use super::wording;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "ssr", derive(utoipa::ToSchema))]
#[serde(rename_all = "lowercase")]
pub enum Stream {
    Stdout,
    Stderr,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct LogQuery {
    pub stream: Option<Stream>,
    pub search: String,
    pub window: Window,
    /// What is marked.
    pub target: Option<Target>,
    /// If the target is there, the lines around it take the window's place.
    #[serde(default)]
    pub goes_to_target: bool,
}

/// Which lines to show. Lines count from 1.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum Window {
    #[default]
    End,
    Around(usize),
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Target {
    Line(usize),
    /// Of the search, from 0.
    Match(usize),
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct LogPage {
    /// Each as one element, escaped.
    pub lines: Vec<String>,
    pub first: usize,
    pub line_count: usize,
    pub match_count: usize,
    /// The target's line, if the page is around that.
    pub went_to: Option<usize>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[cfg_attr(feature = "ssr", derive(utoipa::IntoParams), into_params(parameter_in = Query))]
pub struct LineFilter {
    /// The first line to read. Lines count from 1.
    pub from: Option<usize>,
    /// Only lines that hold this text, in any letter case.
    pub search: Option<String>,
    /// Only this stream, whose lines have their own numbers.
    #[cfg_attr(feature = "ssr", param(inline))]
    pub stream: Option<Stream>,
    /// 100 when not set, and at most 500.
    pub limit: Option<u32>,
}

#[derive(Clone, Debug, Default, Serialize)]
#[cfg_attr(feature = "ssr", derive(utoipa::ToSchema))]
#[serde(rename_all = "camelCase")]
pub struct LinePage {
    pub lines: Vec<NumberedLine>,
    /// Of the whole log.
    pub line_count: usize,
    /// Pass it as `from` for later lines. `null` on the last page.
    pub next: Option<usize>,
}

#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "ssr", derive(utoipa::ToSchema))]
pub struct NumberedLine {
    pub line: usize,
    pub text: String,
}

/// The lines of a project's file around a place that a log names.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "ssr", derive(utoipa::ToSchema))]
pub struct Source {
    /// Absolute.
    pub path: String,
    pub line: usize,
    /// 1 if the place has none.
    pub column: usize,
    pub lines: Vec<NumberedLine>,
}

/// A `Source`, as a page shows it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SourceView {
    pub html: String,
    pub path: String,
    /// What stands for `{path}`, `{line}` and `{column}` in a link to an editor.
    pub link_parts: Vec<String>,
}

/// What test runners have said of a run's tests.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "ssr", derive(utoipa::ToSchema))]
#[serde(rename_all = "camelCase")]
pub struct Tally {
    /// Both counts are `null` if the runner printed none.
    pub failed: Option<u32>,
    pub passed: Option<u32>,
    /// The names of the first 20.
    pub failed_tests: Vec<String>,
}

impl Tally {
    /// Such as "3 failed, 248 passed".
    pub fn counts(&self) -> Option<String> {
        let passed = wording::number(self.passed?);
        Some(match self.failed? {
            0 => format!("{passed} passed"),
            failed => format!("{} failed, {passed} passed", wording::number(failed)),
        })
    }
}

/// An error or warning that a tool printed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "ssr", derive(utoipa::ToSchema))]
pub struct Diagnostic {
    /// The line of the log, from 1.
    pub line: usize,
    pub severity: Severity,
    /// `file:line` or `file:line:column`.
    pub location: Option<String>,
    pub message: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "ssr", derive(utoipa::ToSchema))]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    Error,
    Warning,
}
