//! Starting and reading runs.

use leptos::{prelude::*, server_fn::codec::Json};

#[cfg(feature = "ssr")]
use super::service;
use super::tracked::{Barrier, Tracked};
#[cfg(feature = "ssr")]
use crate::backend::service::Press;
use crate::model::{
    action::{Pressed, Shown},
    error::Error,
    fields::Fields,
    live::Entry,
    log::{Diagnostic, LogPage, LogQuery},
    run::{RunFilter, RunPage, Trend},
};

#[server(prefix = "/rpc", endpoint = "start_run", input = Json, client = Tracked)]
pub async fn start_run(
    session_id: String,
    action_id: String,
    inputs: Fields,
    worktree: Option<String>,
    shown: Option<Shown>,
) -> Result<Pressed, Error> {
    let press = Press { inputs, folder: worktree.map(Into::into), shown, ..Press::in_session(&session_id) };
    match service().start_run(&action_id, press.clone()) {
        Ok(begun) => Ok(if begun.was_running { Pressed::WasRunning } else { Pressed::Done }),
        Err(error) => super::show_if_changed(error, &action_id, &press),
    }
}

#[server(prefix = "/rpc", endpoint = "try_action", input = Json, client = Tracked)]
pub async fn try_action(fields: Fields, project_id: String, inputs: Fields) -> Result<String, Error> {
    let press = Press { project_id: Some(project_id), inputs, ..Press::default() };
    Ok(service().try_action(&fields, press)?.run.run_id)
}

#[server(prefix = "/rpc", endpoint = "end_daemons", input = Json)]
pub async fn end_daemons(run_id: String) -> Result<(), Error> {
    service().end_daemons(&run_id).await
}

#[server(prefix = "/rpc", endpoint = "stop_run", input = Json)]
pub async fn stop_run(run_id: String) -> Result<(), Error> {
    service().stop_run(&run_id)
}

#[server(prefix = "/rpc", endpoint = "hold_run", input = Json, client = Barrier)]
pub async fn hold_run(run_id: String, held: bool) -> Result<(), Error> {
    service().hold_run(&run_id, held).map(drop)
}

#[server(prefix = "/rpc", endpoint = "fix_run", input = Json, client = Tracked)]
pub async fn fix_run(run_id: String) -> Result<(), Error> {
    service().fix_run(&run_id)
}

#[server(prefix = "/rpc", endpoint = "run_entry", input = Json)]
pub async fn run_entry(run_id: String) -> Result<Entry, Error> {
    service().run_entry(&run_id)
}

#[server(prefix = "/rpc", endpoint = "run_digest", input = Json)]
pub async fn run_digest(run_id: String) -> Result<String, Error> {
    service().digest(&run_id).await
}

#[server(prefix = "/rpc", endpoint = "run_output", input = Json)]
pub async fn run_output(run_id: String) -> Result<String, Error> {
    service().output_text(&run_id)
}

#[server(prefix = "/rpc", endpoint = "read_log", input = Json)]
pub async fn read_log(run_id: String, query: LogQuery) -> Result<LogPage, Error> {
    service().log_page(&run_id, &query)
}

#[server(prefix = "/rpc", endpoint = "list_diagnostics", input = Json)]
pub async fn list_diagnostics(run_id: String) -> Result<Vec<Diagnostic>, Error> {
    service().diagnostics(&run_id)
}

#[server(prefix = "/rpc", endpoint = "list_runs", input = Json)]
pub async fn list_runs(filter: RunFilter) -> Result<RunPage, Error> {
    service().runs(&filter)
}

#[server(prefix = "/rpc", endpoint = "list_trends", input = Json)]
pub async fn list_trends(project_id: String, action_id: Option<String>) -> Result<Vec<Trend>, Error> {
    service().trends(&project_id, action_id.as_deref())
}
