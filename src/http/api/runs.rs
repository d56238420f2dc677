//! `/runs`, and running an action.

use std::convert::Infallible;

use axum::{
    Json,
    body::Body,
    http::{HeaderMap, StatusCode},
    response::{
        IntoResponse, Response,
        sse::{Event, KeepAlive, Sse},
    },
};
use futures::{StreamExt, stream};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};
use utoipa_axum::{router::OpenApiRouter, routes};

use super::{App, actions::ActionBody, attachment, large_json};
use crate::{
    backend::service::{Begun, Parts, Press},
    http::extract::{JsonBody, Path, Query, Unlocked, header_text},
    model::{
        action::Shown,
        error::{Code, Result},
        fields::Fields,
        ids::{ActionId, RunId},
        log::Diagnostic,
        run::{Run, RunFilter, RunPage, RunResult},
    },
};

pub fn routes() -> OpenApiRouter<App> {
    OpenApiRouter::new()
        .routes(routes!(run_action))
        .routes(routes!(list_runs, try_command))
        .routes(routes!(get_run, hold_run))
        .routes(routes!(cancel_run))
        .routes(routes!(download_log))
        .routes(routes!(stream_run))
        .routes(routes!(list_diagnostics))
        .routes(routes!(get_digest))
        .routes(routes!(fix_run))
        .routes(routes!(end_daemons))
}

/// Each may be in the query or in the body.
#[derive(Deserialize, IntoParams, ToSchema)]
#[into_params(parameter_in = Query)]
#[serde(rename_all = "camelCase")]
struct RunOptions {
    /// Needed, unless there is a session or a folder.
    project_id: Option<String>,
    /// A folder in the project. If it is in a git worktree of the project, the command runs in that
    /// worktree.
    folder: Option<String>,
    /// Puts the run's card in this transcript.
    session_id: Option<String>,
    /// With false, the reply is 202 at once. A long-running action always answers so.
    wait: Option<bool>,
}

#[derive(Deserialize, ToSchema)]
struct RunBody {
    #[serde(flatten)]
    options: RunOptions,
    /// A value for each of the action's inputs, by name.
    #[serde(default)]
    #[schema(value_type = Option<Object>)]
    inputs: serde_json::Value,
    /// What a person agreed to. If the action asks first and is no longer that, the reply is 409
    /// `action_changed`.
    shown: Option<Shown>,
}

#[derive(Deserialize, ToSchema)]
struct TryBody {
    #[schema(value_type = ActionBody)]
    action: Fields,
    #[serde(flatten)]
    run: RunBody,
}

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
struct Started {
    run_id: RunId,
    /// It is long-running, and this is the run that its folder already had.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    #[schema(required = false)]
    was_running: bool,
}

async fn start(
    parts: &Parts,
    query: RunOptions,
    body: RunBody,
    start: impl FnOnce(Press) -> Result<Begun>,
) -> Result<Response> {
    let inputs: Option<Fields> = serde_json::from_value(body.inputs).map_err(|_| {
        Code::InvalidInput.because("\"inputs\" must be an object of values by name.")
    })?;
    let Begun { run, was_running } = start(Press {
        project_id: query
            .project_id
            .or(body.options.project_id)
            .filter(|id| !id.is_empty())
            .map(Into::into),
        session_id: query
            .session_id
            .or(body.options.session_id)
            .filter(|id| !id.is_empty())
            .map(Into::into),
        inputs: inputs.unwrap_or_default(),
        folder: query
            .folder
            .or(body.options.folder)
            .filter(|folder| !folder.is_empty())
            .map(Into::into),
        shown: body.shown,
        ..Press::default()
    })?;
    if run.long_running || query.wait.or(body.options.wait) == Some(false) {
        return Ok((
            StatusCode::ACCEPTED,
            Json(Started {
                run_id: run.run_id,
                was_running,
            }),
        )
            .into_response());
    }
    reply_with(&parts.runs.finished(&run.run_id).await?)
}

fn reply_with(result: &RunResult) -> Result<Response> {
    large_json((result.stdout.len() + result.stderr.len()) * 5 / 4, result)
}

/// Run a command action
#[utoipa::path(post, path = "/quick-actions/{id}/run", tag = "Runs", params(("id" = String, Path), RunOptions), request_body = Option<RunBody>,
    responses((status = 200, description = "It has ended", body = RunResult), (status = 202, description = "It has started", body = Started)))]
async fn run_action(
    Unlocked(parts): Unlocked,
    Path(id): Path<ActionId>,
    Query(query): Query<RunOptions>,
    JsonBody(body): JsonBody<RunBody>,
) -> Result<Response> {
    start(&parts, query, body, |press| {
        parts.presses.start_run(&id, press)?.or_refuse()
    })
    .await
}

/// Try a command without saving it
#[utoipa::path(post, path = "/runs", tag = "Runs", params(RunOptions), request_body = TryBody,
    responses((status = 200, description = "It has ended", body = RunResult), (status = 202, description = "It has started", body = Started)))]
async fn try_command(
    Unlocked(parts): Unlocked,
    Query(query): Query<RunOptions>,
    JsonBody(body): JsonBody<TryBody>,
) -> Result<Response> {
    start(&parts, query, body.run, |press| {
        parts.presses.try_action(&body.action, press)
    })
    .await
}

/// List runs
#[utoipa::path(get, path = "/runs", tag = "Runs", params(RunFilter), responses((status = 200, description = "Without output", body = RunPage)))]
async fn list_runs(
    Unlocked(parts): Unlocked,
    Query(filter): Query<RunFilter>,
) -> Result<Json<RunPage>> {
    parts.runs.list(&filter).map(Json)
}

/// Get a run with its output so far
#[utoipa::path(get, path = "/runs/{id}", tag = "Runs", params(("id" = String, Path)),
    responses((status = 200, description = "The run", body = RunResult)))]
async fn get_run(Unlocked(parts): Unlocked, Path(id): Path<RunId>) -> Result<Response> {
    reply_with(&parts.runs.result(&id)?)
}

#[derive(Deserialize, ToSchema)]
struct Hold {
    held: bool,
}

/// Hold a run back from the agent, or let it through
#[utoipa::path(patch, path = "/runs/{id}", tag = "Runs", params(("id" = String, Path)), request_body = Hold,
    responses((status = 200, description = "The run", body = Run)))]
async fn hold_run(
    Unlocked(parts): Unlocked,
    Path(id): Path<RunId>,
    JsonBody(hold): JsonBody<Hold>,
) -> Result<Json<Run>> {
    parts.runs.hold(&id, hold.held).map(Json)
}

/// Stop a run
///
/// Answers when its processes are gone. A run that has already ended is left as it is.
#[utoipa::path(post, path = "/runs/{id}/cancel", tag = "Runs", params(("id" = String, Path)),
    responses((status = 200, description = "It has ended", body = RunResult)))]
async fn cancel_run(Unlocked(parts): Unlocked, Path(id): Path<RunId>) -> Result<Response> {
    parts.runs.stop(&id)?;
    reply_with(&parts.runs.finished(&id).await?)
}

/// Download the whole log
#[utoipa::path(get, path = "/runs/{id}/log", tag = "Runs", params(("id" = String, Path)),
    responses((status = 200, description = "Both streams, in the order that they arrived", body = String, content_type = "text/plain")))]
async fn download_log(
    Unlocked(parts): Unlocked,
    Path(id): Path<RunId>,
) -> Result<impl IntoResponse> {
    let body = Body::from_stream(stream::iter(
        parts.runs.download_log(&id)?.map(Ok::<_, Infallible>),
    ));
    Ok((
        attachment(&parts.runs.get(&id)?.name, "log", "text/plain"),
        body,
    ))
}

/// Follow a run's output
///
/// Each `output` event is `{stream, text, at, omitted}`. The last event is `end`, with the run.
/// To resume, send the last event's id as `Last-Event-ID`.
#[utoipa::path(get, path = "/runs/{id}/stream", tag = "Runs", params(("id" = String, Path), ("Last-Event-ID" = Option<u64>, Header)),
    responses((status = 200, description = "Server-sent events", content_type = "text/event-stream")))]
async fn stream_run(
    Unlocked(parts): Unlocked,
    Path(id): Path<RunId>,
    headers: HeaderMap,
) -> Result<impl IntoResponse> {
    let at = header_text(&headers, "last-event-id")
        .and_then(|at| at.parse().ok())
        .unwrap_or(0);
    let output = parts.runs.follow_log(&id, at)?;
    let output = output.map(|chunk| {
        Event::default()
            .event("output")
            .id(chunk.end().to_string())
            .json_data(chunk)
    });
    let end = stream::once(async move {
        Event::default()
            .event("end")
            .json_data(parts.runs.get(&id).map_err(axum::Error::new)?)
    });
    // The header tells nginx not to gather the events.
    Ok((
        [("x-accel-buffering", "no")],
        Sse::new(output.chain(end)).keep_alive(KeepAlive::default()),
    ))
}

#[derive(Serialize, ToSchema)]
struct DiagnosticList {
    diagnostics: Vec<Diagnostic>,
}

/// List the errors and warnings in a run's log
#[utoipa::path(get, path = "/runs/{id}/diagnostics", tag = "Runs", params(("id" = String, Path)),
    responses((status = 200, description = "At most 200", body = DiagnosticList)))]
async fn list_diagnostics(
    Unlocked(parts): Unlocked,
    Path(id): Path<RunId>,
) -> Result<Json<DiagnosticList>> {
    Ok(Json(DiagnosticList {
        diagnostics: parts.runs.diagnostics(&id)?,
    }))
}

#[derive(Serialize, ToSchema)]
struct Digest {
    digest: String,
}

/// Get what the agent was sent of a run, or would be
#[utoipa::path(get, path = "/runs/{id}/digest", tag = "Runs", params(("id" = String, Path)),
    responses((status = 200, description = "The digest", body = Digest)))]
async fn get_digest(Unlocked(parts): Unlocked, Path(id): Path<RunId>) -> Result<Json<Digest>> {
    Ok(Json(Digest {
        digest: parts.briefings.digest(&id).await?,
    }))
}

/// Ask the agent to fix a failed run
///
/// A run that is held back gives 409 `run_held`. While a request for it waits or is being answered,
/// another adds nothing.
#[utoipa::path(post, path = "/runs/{id}/fix", tag = "Runs", params(("id" = String, Path)),
    responses((status = 202, description = "The request is stored as a prompt")))]
async fn fix_run(Unlocked(parts): Unlocked, Path(id): Path<RunId>) -> Result<StatusCode> {
    parts.follow_ups.fix(&id).map(|()| StatusCode::ACCEPTED)
}

/// End the daemons that a stopped run left running
#[utoipa::path(delete, path = "/runs/{id}/daemons", tag = "Runs", params(("id" = String, Path)),
    responses((status = 204, description = "They are gone")))]
async fn end_daemons(Unlocked(parts): Unlocked, Path(id): Path<RunId>) -> Result<StatusCode> {
    parts
        .runs
        .end_daemons(&id)
        .await
        .map(|()| StatusCode::NO_CONTENT)
}
