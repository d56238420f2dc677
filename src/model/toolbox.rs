//! All the actions together, with what is wrong in their file.

use serde::{Deserialize, Serialize};

use super::{action::Action, fields::Fields};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Toolbox {
    pub actions: Vec<Action>,
    /// Entries of the file that cannot be used.
    pub problems: Vec<Problem>,
    /// Entries that work, but perhaps not as their author expects.
    pub remarks: Vec<Problem>,
    /// Why the file as a whole cannot be read. The actions are then the last good ones.
    pub broken: Option<Problem>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "ssr", derive(utoipa::ToSchema))]
pub struct Problem {
    pub line: usize,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub column: Option<usize>,
    /// The entry's id, if it has one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub id: Option<String>,
    pub message: String,
}

impl std::fmt::Display for Problem {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self.column {
            Some(column) => write!(f, "Line {}, column {column}: {}", self.line, self.message),
            None => write!(f, "Line {}: {}", self.line, self.message),
        }
    }
}

/// What it takes to undo a delete.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Deleted {
    pub position: usize,
    pub entry: Fields,
}

/// What an import does, or would do, with one entry.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "ssr", derive(utoipa::ToSchema))]
pub struct Imported {
    pub outcome: Outcome,
    /// Missing when the entry is invalid.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub action: Option<Action>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub message: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "ssr", derive(utoipa::ToSchema))]
#[serde(rename_all = "lowercase")]
pub enum Outcome {
    Added,
    /// The same action is already there.
    Unchanged,
    /// Another action has this id, and was kept.
    Conflict,
    Replaced,
    Invalid,
}
