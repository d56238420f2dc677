//! Starting and reading runs.

use leptos::{prelude::*, server_fn::codec::Json};

use super::tracked::{Barrier, Tracked};
#[cfg(feature = "ssr")]
use super::unlocked;
#[cfg(feature = "ssr")]
use crate::backend::service::{Answerer, Attempt, Press};
use crate::model::{
    action::{Action, Pressed, Shown},
    error::Error,
    fields::Fields,
    ids::{ActionId, ProjectId, RunId, SessionId},
    live::Entry,
    log::{Diagnostic, LogPage, LogQuery, SourceView},
    run::{Run, RunFilter, RunPage, Trend},
};

#[server(prefix = "/rpc", endpoint = "start_run", input = Json, client = Tracked)]
pub async fn start_run(
    session_id: SessionId,
    action_id: ActionId,
    inputs: Fields,
    worktree: Option<String>,
    shown: Option<Shown>,
    #[server(default)] with_input: bool,
) -> Result<Pressed, Error> {
    let press = Press {
        inputs,
        folder: worktree.map(Into::into),
        shown,
        with_input,
        ..Press::by_person(session_id)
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
        answerer: Answerer::Person,
        ..Press::default()
    };
    Ok(unlocked()?.presses.try_action(&fields, press)?.run.run_id)
}

#[server(prefix = "/rpc", endpoint = "run_one_off", input = Json, client = Tracked)]
pub async fn run_one_off(
    session_id: SessionId,
    command: String,
    from: Option<RunId>,
    #[server(default)] without_setup: bool,
) -> Result<Pressed, Error> {
    let begun = unlocked()?
        .one_offs
        .run(session_id, &command, from.as_ref(), without_setup)?;
    Ok(if begun.was_running {
        Pressed::WasRunning
    } else {
        Pressed::Done
    })
}

#[server(prefix = "/rpc", endpoint = "recent_one_offs", input = Json)]
pub async fn recent_one_offs(project_id: ProjectId) -> Result<Vec<Run>, Error> {
    unlocked()?.one_offs.recent(&project_id)
}

#[server(prefix = "/rpc", endpoint = "save_as_chip", input = Json, client = Tracked)]
pub async fn save_as_chip(run_id: RunId, name: String) -> Result<Action, Error> {
    unlocked()?.one_offs.save(&run_id, &name)
}

#[server(prefix = "/rpc", endpoint = "send_keys", input = Json)]
pub async fn send_keys(run_id: RunId, text: String) -> Result<(), Error> {
    let runs = &unlocked()?.runs;
    let sent = runs.send_input(&run_id, text.as_bytes()).await;
    // The card shows that it has ended, and a last key is no mistake.
    if runs.get(&run_id)?.is_running() {
        sent
    } else {
        Ok(())
    }
}

#[server(prefix = "/rpc", endpoint = "end_daemons", input = Json)]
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
pub async fn fix_run(run_id: RunId, server_in: Option<SessionId>) -> Result<(), Error> {
    let follow_ups = &unlocked()?.follow_ups;
    match server_in {
        Some(session_id) => follow_ups.fix_server(&run_id, &session_id),
        None => follow_ups.fix(&run_id, None),
    }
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

#[server(prefix = "/rpc", endpoint = "read_source", input = Json)]
pub async fn read_source(run_id: RunId, location: String) -> Result<SourceView, Error> {
    unlocked()?.sources.view(&run_id, &location).await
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
