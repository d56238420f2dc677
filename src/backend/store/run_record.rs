//! A run as the `record` column holds it. Add fields with defaults, and never rename one.

use std::ops::Not;

use serde::{Deserialize, Serialize};

use crate::model::{
    ids::{ActionId, ProjectId, RunId, SessionId, empty_when_none},
    input::Values,
    link::Link,
    log::{Diagnostic, Tally},
    outcome::{Outcome, Status},
    run::{Basis, Daemon, Run, Sharing, Starter},
};

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[expect(clippy::struct_excessive_bools, reason = "the stored format")]
pub(super) struct RunRecord {
    run_id: RunId,
    #[serde(with = "empty_when_none")]
    action_id: Option<ActionId>,
    project_id: ProjectId,
    session_id: Option<SessionId>,
    name: String,
    command: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    folder: Option<String>,
    #[serde(default, skip_serializing_if = "Not::not")]
    in_worktree: bool,
    inputs: Values,
    started_by: Starter,
    started_at: u64,
    long_running: bool,
    status: Status,
    success: bool,
    exit_code: Option<i32>,
    duration_ms: u64,
    timed_out: bool,
    truncated: bool,
    log_expired: bool,
    sharing: Sharing,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    notices: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    errors: Vec<Diagnostic>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    tally: Option<Tally>,
    #[serde(skip_serializing_if = "Option::is_none")]
    url: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    usual_ms: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    follow_up: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    daemons: Vec<Daemon>,
    #[serde(default, skip_serializing_if = "Not::not")]
    was_sent: bool,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    arguments: Vec<String>,
    #[serde(default, skip_serializing_if = "Not::not")]
    takes_input: bool,
    #[serde(default, skip_serializing_if = "Not::not")]
    confirm: bool,
    #[serde(default, skip_serializing_if = "Not::not")]
    setup_failed: bool,
    #[serde(default, skip_serializing_if = "Not::not")]
    began_private: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    signal: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    links: Vec<Link>,
    #[serde(default, skip_serializing_if = "Not::not")]
    verify: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    basis: Option<Basis>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    rerun_of: Option<RunId>,
}

impl From<Run> for RunRecord {
    fn from(run: Run) -> Self {
        let status = run.status();
        Self {
            run_id: run.run_id,
            action_id: run.action_id,
            project_id: run.project_id,
            session_id: run.session_id,
            name: run.name,
            command: run.command,
            folder: run.folder,
            in_worktree: run.in_worktree,
            inputs: run.inputs,
            started_by: run.started_by,
            started_at: run.started_at,
            long_running: run.long_running,
            status,
            success: status == Status::Succeeded,
            exit_code: run.outcome.exit_code(),
            duration_ms: run.duration_ms,
            timed_out: status == Status::TimedOut,
            truncated: run.truncated,
            log_expired: run.log_expired,
            sharing: run.sharing,
            notices: run.notices,
            errors: run.errors,
            tally: run.tally,
            url: run.url,
            usual_ms: run.usual_ms,
            follow_up: run.follow_up,
            daemons: run.daemons,
            was_sent: run.was_sent,
            arguments: run.arguments,
            takes_input: run.takes_input,
            confirm: run.confirm,
            setup_failed: run.setup_failed,
            began_private: run.began_private,
            signal: run.signal,
            links: run.links,
            verify: run.verify,
            basis: run.basis,
            rerun_of: run.rerun_of,
        }
    }
}

impl From<RunRecord> for Run {
    fn from(record: RunRecord) -> Self {
        Self {
            run_id: record.run_id,
            action_id: record.action_id,
            project_id: record.project_id,
            session_id: record.session_id,
            name: record.name,
            command: record.command,
            folder: record.folder,
            in_worktree: record.in_worktree,
            inputs: record.inputs,
            started_by: record.started_by,
            started_at: record.started_at,
            long_running: record.long_running,
            outcome: Outcome::new(record.status, record.exit_code),
            duration_ms: record.duration_ms,
            truncated: record.truncated,
            log_expired: record.log_expired,
            sharing: record.sharing,
            notices: record.notices,
            errors: record.errors,
            tally: record.tally,
            url: record.url,
            usual_ms: record.usual_ms,
            follow_up: record.follow_up,
            daemons: record.daemons,
            was_sent: record.was_sent,
            arguments: record.arguments,
            takes_input: record.takes_input,
            confirm: record.confirm,
            setup_failed: record.setup_failed,
            began_private: record.began_private,
            waiting_for: None,
            signal: record.signal,
            links: record.links,
            verify: record.verify,
            basis: record.basis,
            rerun_of: record.rerun_of,
            stale: None,
            stale_because: None,
        }
    }
}
