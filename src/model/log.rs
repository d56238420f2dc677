//! Reading a run's output.

use serde::{Deserialize, Serialize};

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
}

/// Which lines to show. Lines count from 1.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum Window {
    #[default]
    End,
    From(usize),
    UpTo(usize),
    Around(usize),
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct LogPage {
    /// One element a line, escaped.
    pub html: String,
    pub first: usize,
    pub last: usize,
    /// More than `last` when there are later lines.
    pub lines_read: usize,
    /// The first lines that hold the search text.
    pub matches: Vec<usize>,
    pub match_count: usize,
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
