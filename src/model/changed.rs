//! Files that have changed: in a turn, in a fix loop, or since the last commit. Messages store
//! these, so add fields with defaults and never rename one.

use std::ops::Not;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Changed {
    pub files: Vec<ChangedFile>,
    /// Names the copies that its diffs and Revert need.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub snapshot: Option<String>,
    /// What the person should know, such as that someone else may have made some of the changes.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct ChangedFile {
    /// From the project's folder.
    pub path: String,
    pub status: FileStatus,
    /// Lines. Both are 0 for a file that has no diff.
    pub added: usize,
    pub removed: usize,
    /// The path that a renamed file had.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub from: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub no_diff: Option<NoDiff>,
    /// There is no copy of its old or its new bytes, so it cannot be reverted.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub not_kept: bool,
    #[serde(default, skip_serializing_if = "Not::not")]
    pub reverted: bool,
}

impl ChangedFile {
    /// Its path, and the one that it had.
    pub fn paths(&self) -> impl Iterator<Item = &String> {
        std::iter::once(&self.path).chain(&self.from)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum FileStatus {
    Added,
    Modified,
    Deleted,
    Renamed,
}

impl FileStatus {
    pub fn label(self) -> &'static str {
        match self {
            Self::Added => "Added",
            Self::Modified => "Modified",
            Self::Deleted => "Deleted",
            Self::Renamed => "Renamed",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum NoDiff {
    Binary,
    Large,
    /// Only its permissions have changed.
    Mode,
    /// What it held is not known.
    Unknown,
}

impl NoDiff {
    pub fn label(self) -> &'static str {
        match self {
            Self::Binary => "binary",
            Self::Large => "too large to show",
            Self::Mode => "permissions only",
            Self::Unknown => "no diff",
        }
    }
}

/// What `git status` would list in a project's folder.
#[derive(Debug, Serialize, ToSchema)]
pub struct Uncommitted {
    /// Or the start of the commit's id, on no branch.
    pub branch: String,
    #[serde(flatten)]
    pub changed: Changed,
}
