//! What a Verify and a fix loop come to. Messages store these, so add fields with defaults and
//! never rename one.

use std::ops::Not;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{
    changed::Changed,
    ids::{ActionId, RunId},
    outcome::Status,
    wording,
};

/// Of a reply that has each state of a Verify on a line.
pub const STATES_TYPE: &str = "application/x-ndjson";

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Verification {
    /// Every one has succeeded.
    pub success: bool,
    /// One for each `verify` action, in order.
    pub runs: Vec<Checked>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Checked {
    pub action_id: ActionId,
    pub name: String,
    /// `null` if it has not run.
    pub run_id: Option<RunId>,
    pub status: Option<Status>,
    pub duration_ms: u64,
    /// Why it could not start.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
    /// A tracked file changed between its start and the end of the Verify.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub stale: bool,
}

impl Checked {
    pub fn has_failed(&self) -> bool {
        self.status.is_some_and(Status::is_failure)
    }

    /// Such as "Failed, 2.4 s".
    pub fn summary(&self) -> String {
        let stale = if self.stale {
            ", but files have changed meanwhile"
        } else {
            ""
        };
        match (self.status, &self.error) {
            (Some(status), _) => format!(
                "{}, {}{stale}",
                status.label(),
                wording::duration(self.duration_ms)
            ),
            (None, Some(error)) => format!("Not run. {error}"),
            (None, None) => "Not run".into(),
        }
    }
}

impl Verification {
    pub fn summary(&self) -> String {
        let passed = self
            .runs
            .iter()
            .filter(|run| run.status == Some(Status::Succeeded));
        format!("Verify: {} of {} passed", passed.count(), self.runs.len())
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Verdict {
    pub outcome: FixOutcome,
    /// The turns that the agent was given.
    pub attempts: u32,
    /// One sentence, with the cause if it did not pass.
    pub summary: String,
    /// The tests, and the files that configure them, that were edited or deleted on the way.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub tests_changed: Vec<String>,
    /// Not all changes on the way are known, or files changed while it passed.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub in_doubt: bool,
    #[serde(flatten)]
    pub changed: Changed,
}

impl Verdict {
    pub fn is_proven(&self) -> bool {
        self.outcome == FixOutcome::Passed && self.tests_changed.is_empty() && !self.in_doubt
    }

    /// For a notification.
    pub fn headline(&self) -> String {
        match self.outcome {
            _ if self.is_proven() => format!("✓ {}", self.summary),
            FixOutcome::Passed if self.tests_changed.is_empty() => format!("! {}", self.summary),
            FixOutcome::Passed => format!("! {} Tests were changed.", self.summary),
            FixOutcome::GaveUp | FixOutcome::Stopped => format!("✗ {}", self.summary),
        }
    }

    pub fn warning(&self) -> Option<String> {
        let names = wording::some_of(&self.tests_changed, 10);
        (!names.is_empty())
            .then(|| format!("Tests or their configuration were edited or deleted: {names}"))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum FixOutcome {
    Passed,
    GaveUp,
    Stopped,
}
