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

/// A piece of one stream, in the order that it arrived.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Chunk {
    pub stream: Stream,
    /// How many bytes the run printed, on both streams, before this text.
    pub at: u64,
    /// How many bytes of this stream were left out just before this text.
    pub omitted: u64,
    pub text: String,
}

impl Chunk {
    pub fn end(&self) -> u64 {
        self.at + self.text.len() as u64
    }

    pub fn gap_notice(&self) -> Option<String> {
        (self.omitted > 0).then(|| format!("[… {} bytes omitted …]", wording::number(self.omitted)))
    }

    /// The text, after a line that says what was left out before it.
    pub fn into_marked_text(self) -> String {
        match self.gap_notice() {
            Some(notice) => format!("\n{notice}\n{}", self.text),
            None => self.text,
        }
    }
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
