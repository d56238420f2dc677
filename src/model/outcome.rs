//! How a run has ended, or that it has not.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(from = "OutcomeFields", into = "OutcomeFields")]
pub enum Outcome {
    Running,
    Exited(i32),
    /// A signal that the app did not send ended its shell.
    Signalled,
    /// Its shell could not be started.
    NotStarted,
    /// The app ended it. A shell that handles TERM still gives a code.
    CutShort {
        by: Cutoff,
        exit_code: Option<i32>,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cutoff {
    Timeout,
    Stop,
    ServerStop,
}

/// The kind of an outcome, to filter by and to show.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "ssr", derive(utoipa::ToSchema))]
#[serde(rename_all = "snake_case")]
pub enum Status {
    Running,
    Succeeded,
    Failed,
    TimedOut,
    Cancelled,
    Interrupted,
}

/// An outcome as it is served.
#[derive(Serialize, Deserialize)]
#[cfg_attr(feature = "ssr", derive(utoipa::ToSchema))]
#[serde(rename_all = "camelCase")]
pub struct OutcomeFields {
    status: Status,
    /// Exit code 0, with no timeout or Stop.
    success: bool,
    /// `null` while it runs and after a signal. -1 when the shell could not be started.
    exit_code: Option<i32>,
    timed_out: bool,
}

const NOT_STARTED: i32 = -1;

impl Outcome {
    /// The inverse of `status` and `exit_code`.
    pub fn new(status: Status, exit_code: Option<i32>) -> Self {
        match (status, exit_code) {
            (Status::Running, _) => Self::Running,
            (Status::Succeeded, _) => Self::Exited(0),
            (Status::Failed, Some(NOT_STARTED)) => Self::NotStarted,
            (Status::Failed, Some(code)) => Self::Exited(code),
            (Status::Failed, None) => Self::Signalled,
            (Status::TimedOut, _) => Self::CutShort {
                by: Cutoff::Timeout,
                exit_code,
            },
            (Status::Cancelled, _) => Self::CutShort {
                by: Cutoff::Stop,
                exit_code,
            },
            (Status::Interrupted, _) => Self::CutShort {
                by: Cutoff::ServerStop,
                exit_code,
            },
        }
    }

    pub fn status(self) -> Status {
        match self {
            Self::Running => Status::Running,
            Self::Exited(0) => Status::Succeeded,
            Self::Exited(_) | Self::Signalled | Self::NotStarted => Status::Failed,
            Self::CutShort {
                by: Cutoff::Timeout,
                ..
            } => Status::TimedOut,
            Self::CutShort {
                by: Cutoff::Stop, ..
            } => Status::Cancelled,
            Self::CutShort {
                by: Cutoff::ServerStop,
                ..
            } => Status::Interrupted,
        }
    }

    pub fn exit_code(self) -> Option<i32> {
        match self {
            Self::Running | Self::Signalled => None,
            Self::Exited(code) => Some(code),
            Self::NotStarted => Some(NOT_STARTED),
            Self::CutShort { exit_code, .. } => exit_code,
        }
    }
}

impl From<OutcomeFields> for Outcome {
    fn from(fields: OutcomeFields) -> Self {
        Self::new(fields.status, fields.exit_code)
    }
}

impl From<Outcome> for OutcomeFields {
    fn from(outcome: Outcome) -> Self {
        let status = outcome.status();
        Self {
            status,
            success: status == Status::Succeeded,
            exit_code: outcome.exit_code(),
            timed_out: status == Status::TimedOut,
        }
    }
}

impl Status {
    pub const ALL: [Self; 6] = [
        Self::Running,
        Self::Succeeded,
        Self::Failed,
        Self::TimedOut,
        Self::Cancelled,
        Self::Interrupted,
    ];

    pub fn with_key(key: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|status| status.key() == key)
    }

    /// As it is served and stored.
    pub fn key(self) -> &'static str {
        match self {
            Self::Running => "running",
            Self::Succeeded => "succeeded",
            Self::Failed => "failed",
            Self::TimedOut => "timed_out",
            Self::Cancelled => "cancelled",
            Self::Interrupted => "interrupted",
        }
    }

    pub fn label(self) -> &'static str {
        match self {
            Self::Running => "Running",
            Self::Succeeded => "Succeeded",
            Self::Failed => "Failed",
            Self::TimedOut => "Timed out",
            Self::Cancelled => "Stopped",
            Self::Interrupted => "Interrupted",
        }
    }

    /// The command went wrong by itself, rather than being ended by someone.
    pub fn is_failure(self) -> bool {
        matches!(self, Self::Failed | Self::TimedOut)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn every_outcome_comes_back_from_its_served_form() {
        let cut_short = [Cutoff::Timeout, Cutoff::Stop, Cutoff::ServerStop]
            .into_iter()
            .flat_map(|by| {
                [None, Some(0), Some(143)].map(|exit_code| Outcome::CutShort { by, exit_code })
            });
        let others = [
            Outcome::Running,
            Outcome::Exited(0),
            Outcome::Exited(2),
            Outcome::Signalled,
            Outcome::NotStarted,
        ];
        for outcome in cut_short.chain(others) {
            let served = json!(outcome);
            assert_eq!(served["status"], outcome.status().key());
            assert_eq!(served["success"], outcome == Outcome::Exited(0));
            assert_eq!(serde_json::from_value::<Outcome>(served).unwrap(), outcome);
        }
    }
}
