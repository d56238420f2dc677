//! A folder that commands run in.

use serde::{Deserialize, Serialize};

use super::ids::ProjectId;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "ssr", derive(utoipa::ToSchema))]
#[serde(rename_all = "camelCase")]
pub struct Project {
    pub id: ProjectId,
    pub name: String,
    pub path: String,
    /// RFC 3339. Missing from a project that was typed into the file without one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub created_at: Option<String>,
}

/// One step of the folder picker.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "ssr", derive(utoipa::ToSchema))]
pub struct Folder {
    pub path: String,
    /// `null` at the top of what may be browsed.
    pub parent: Option<String>,
    /// The names of the folders inside, without hidden ones.
    pub folders: Vec<String>,
}
