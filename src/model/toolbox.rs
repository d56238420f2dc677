//! All the actions together, with what is wrong in their file.

use serde::{Deserialize, Serialize};

use super::{
    action::Action,
    ids::{ActionId, ProjectId},
    merge::Difference,
};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Toolbox {
    pub actions: Vec<Action>,
    /// Entries of the file that cannot be used.
    pub problems: Vec<Problem>,
    /// Entries that work, but perhaps not as their author expects.
    pub remarks: Vec<Problem>,
    /// Why the file as a whole cannot be read. The actions are then the last good ones, if there
    /// were any.
    pub broken: Option<Problem>,
}

impl Toolbox {
    pub fn action(&self, id: &ActionId) -> Option<&Action> {
        self.actions.iter().find(|action| action.id == *id)
    }

    pub fn offered_in(&self, project_id: &ProjectId) -> impl Iterator<Item = &Action> {
        self.actions
            .iter()
            .filter(|action| action.is_offered_in(project_id))
    }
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
    pub id: ActionId,
    /// The ids in the file at the time, this one among them.
    pub order: Vec<ActionId>,
    pub cutting: Cutting,
}

/// An entry that was taken out of a file, as it was typed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Cutting {
    /// The line that was above it.
    pub above: String,
    /// From the start of its line to its closing brace.
    pub entry: String,
    /// The comment at the end of its last line.
    pub beside: String,
    /// The line that was below it.
    pub below: String,
}

/// What an import does, or would do, with one entry.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "ssr", derive(utoipa::ToSchema))]
pub struct Imported {
    pub outcome: ImportOutcome,
    /// Missing when the entry is invalid.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub action: Option<Action>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub message: Option<String>,
    /// How it differs from the action that has its id.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub differences: Vec<Difference>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "ssr", derive(utoipa::ToSchema))]
#[serde(rename_all = "lowercase")]
pub enum ImportOutcome {
    Added,
    /// The same action is already there.
    Unchanged,
    /// Another action has this id, and was kept.
    Conflict,
    Replaced,
    Invalid,
}

impl ImportOutcome {
    pub fn is_saved(self) -> bool {
        matches!(self, Self::Added | Self::Replaced)
    }
}
