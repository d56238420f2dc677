//! Starting and reading runs.

use leptos::{prelude::*, server_fn::codec::Json};

use super::tracked::{Barrier, Tracked};
#[cfg(feature = "ssr")]
use super::unlocked;
#[cfg(feature = "ssr")]
use crate::backend::service::{Attempt, Press};
use crate::model::{
    action::{Pressed, Shown},
    error::Error,
    fields::Fields,
    ids::{ActionId, ProjectId, RunId, SessionId},
    live::Entry,
    log::{Diagnostic, LogPage, LogQuery},
    run::{RunFilter, RunPage, Trend},
};

#[server(prefix = "/rpc", endpoint = "start_run", input = Json, client = Tracked)]
pub async fn start_run(
    session_id: SessionId,
    action_id: ActionId,
    inputs: Fields,
    worktree: Option<String>,
    shown: Option<Shown>,
) -> Result<Pressed, Error> {
    let press = Press {
        inputs,
        folder: worktree.map(Into::into),
        shown,
        ..Press::in_session(session_id)
    };
    Ok(match unlocked()?.presses.start_run(&action_id, press)? {
        Attempt::Done(begun) if begun.was_running => Pressed::WasRunning,
        Attempt::Done(_) => Pressed::Done,
        Attempt::Changed(now) => Pressed::Changed(now),
    })
}

#[server(prefix = "/rpc", endpoint = "try_action", input = Json, client = Tracked)]
pub async fn try_action(
    fields: Fields,
    project_id: ProjectId,
    inputs: Fields,
) -> Result<RunId, Error> {
    let press = Press {
        project_id: Some(project_id),
        inputs,
        ..Press::default()
    };
    Ok(unlocked()?.presses.try_action(&fields, press)?.run.run_id)
}

#[server]
pub async fn end_daemons(run_id: RunId) -> Result<(), Error> {
    unlocked()?.runs.end_daemons(&run_id).await
}

#[server(prefix = "/rpc", endpoint = "stop_run", input = Json)]
pub async fn stop_run(run_id: RunId) -> Result<(), Error> {
    unlocked()?.runs.stop(&run_id)
}

#[server(prefix = "/rpc", endpoint = "hold_run", input = Json, client = Barrier)]
pub async fn hold_run(run_id: RunId, held: bool) -> Result<(), Error> {
    unlocked()?.runs.hold(&run_id, held).map(drop)
}

#[server(prefix = "/rpc", endpoint = "fix_run", input = Json, client = Tracked)]
pub async fn fix_run(run_id: RunId) -> Result<(), Error> {
    unlocked()?.follow_ups.fix(&run_id)
}

#[server(prefix = "/rpc", endpoint = "run_entry", input = Json)]
pub async fn run_entry(run_id: RunId) -> Result<Entry, Error> {
    unlocked()?.views.run_entry(&run_id)
}

#[server(prefix = "/rpc", endpoint = "run_digest", input = Json)]
pub async fn run_digest(run_id: RunId) -> Result<String, Error> {
    unlocked()?.briefings.digest(&run_id).await
}

#[server(prefix = "/rpc", endpoint = "run_output", input = Json)]
pub async fn run_output(run_id: RunId) -> Result<String, Error> {
    unlocked()?.runs.output_text(&run_id)
}

#[server(prefix = "/rpc", endpoint = "read_log", input = Json)]
pub async fn read_log(run_id: RunId, query: LogQuery) -> Result<LogPage, Error> {
    unlocked()?.runs.log_page(&run_id, &query)
}

#[server(prefix = "/rpc", endpoint = "list_diagnostics", input = Json)]
pub async fn list_diagnostics(run_id: RunId) -> Result<Vec<Diagnostic>, Error> {
    unlocked()?.runs.diagnostics(&run_id)
}

#[server(prefix = "/rpc", endpoint = "list_runs", input = Json)]
pub async fn list_runs(filter: RunFilter) -> Result<RunPage, Error> {
    unlocked()?.runs.list(&filter)
}

#[server(prefix = "/rpc", endpoint = "list_trends", input = Json)]
pub async fn list_trends(
    project_id: ProjectId,
    action_id: Option<ActionId>,
) -> Result<Vec<Trend>, Error> {
    unlocked()?.runs.trends(&project_id, action_id.as_ref())
}
