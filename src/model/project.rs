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
    /// Bash whose effect every command here gets, such as `. .venv/bin/activate`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub setup: Option<String>,
}

/// What a project's commands get.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "ssr", derive(utoipa::ToSchema))]
#[serde(rename_all = "camelCase")]
pub struct Environment {
    /// The folders of `PATH`.
    pub path: Vec<String>,
    /// The names of the secrets that commands do not get.
    pub withheld: Vec<String>,
    /// The tools that the user's shell is hooked to: direnv, mise.
    pub hooks: Vec<String>,
    /// The set-up or a hooked tool has not run yet, so what it adds is missing here.
    pub awaits_setup: bool,
    pub notices: Vec<String>,
    pub offers: Vec<SetupOffer>,
}

/// A set-up that one of the project's files calls for.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "ssr", derive(utoipa::ToSchema))]
pub struct SetupOffer {
    pub file: String,
    pub line: String,
}

impl SetupOffer {
    /// The set-up with this added.
    pub fn after(&self, setup: Option<&str>) -> String {
        match setup.map(str::trim).filter(|setup| !setup.is_empty()) {
            Some(setup) => format!("{setup}\n{}", self.line),
            None => self.line.clone(),
        }
    }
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
