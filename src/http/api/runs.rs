//! `/runs`: those that have been started.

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

use super::{App, attachment, large_json};
use crate::{
    http::extract::{JsonBody, Path, Query, Unlocked, header_text},
    model::{
        error::Result,
        ids::RunId,
        log::{Diagnostic, LineFilter, LinePage, Source},
        run::{Run, RunFilter, RunPage, RunResult},
    },
};

pub fn routes() -> OpenApiRouter<App> {
    OpenApiRouter::new()
        .routes(routes!(list_runs))
        .routes(routes!(get_run, hold_run))
        .routes(routes!(cancel_run))
        .routes(routes!(download_log))
        .routes(routes!(stream_run))
        .routes(routes!(read_lines))
        .routes(routes!(list_diagnostics))
        .routes(routes!(read_source))
        .routes(routes!(get_digest))
        .routes(routes!(fix_run))
        .routes(routes!(end_daemons))
}

pub(super) fn reply_with(result: &RunResult) -> Result<Response> {
    large_json((result.stdout.len() + result.stderr.len()) * 5 / 4, result)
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
    responses((status = 200, description = "Both streams, byte for byte, in the order that they arrived", body = String, content_type = "text/plain")))]
async fn download_log(
    Unlocked(parts): Unlocked,
    Path(id): Path<RunId>,
) -> Result<impl IntoResponse> {
    let body = Body::from_stream(stream::iter(parts.runs.download_log(&id)?.map(Ok::<_, !>)));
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
        let data = serde_json::json!({
            "stream": chunk.stream(),
            "at": chunk.at,
            "omitted": chunk.omitted,
            "text": String::from_utf8_lossy(&chunk.bytes),
        });
        let event = Event::default().event("output");
        event.id(chunk.end().to_string()).json_data(data)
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

/// Read or search a run's log
///
/// Its lines are plain text, as a terminal would have left them.
#[utoipa::path(get, path = "/runs/{id}/lines", tag = "Runs", params(("id" = String, Path), LineFilter),
    responses((status = 200, description = "A page of lines", body = LinePage)))]
async fn read_lines(
    Unlocked(parts): Unlocked,
    Path(id): Path<RunId>,
    Query(filter): Query<LineFilter>,
) -> Result<Json<LinePage>> {
    parts.runs.lines(&id, &filter).map(Json)
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct Place {
    /// `file:line` or `file:line:column`, as a diagnostic gives it.
    location: String,
}

/// Read the lines that an error points to
///
/// They are from the file as it is now. One outside the project gives 403 `path_not_allowed`.
#[utoipa::path(get, path = "/runs/{id}/source", tag = "Runs", params(("id" = String, Path), Place),
    responses((status = 200, description = "The line, and four on each side", body = Source)))]
async fn read_source(
    Unlocked(parts): Unlocked,
    Path(id): Path<RunId>,
    Query(place): Query<Place>,
) -> Result<Json<Source>> {
    parts.sources.at(&id, &place.location).await.map(Json)
}

#[derive(Serialize, ToSchema)]
struct DiagnosticList {
    diagnostics: Vec<Diagnostic>,
}

/// List the errors and warnings in a run's log
#[utoipa::path(get, path = "/runs/{id}/diagnostics", tag = "Runs", params(("id" = String, Path)),
    responses((status = 200, description = "At most 200: the likeliest cause first, and warnings last", body = DiagnosticList)))]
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

#[derive(Deserialize, ToSchema)]
struct Fix {
    /// The most turns for a `verify` action: 3 when not set. Any other action ignores it.
    #[schema(minimum = 1, maximum = 10)]
    attempts: Option<i64>,
}

/// Ask the agent to fix a failed run, or a watcher that has `errors`
///
/// For a `verify` action this starts a fix loop, which ends with a message of role `verdict`. A
/// folder that has one gives 409 `already_running`. A run that is held back gives 409 `run_held`.
/// While a request for the run waits or is being answered, another adds nothing.
#[utoipa::path(post, path = "/runs/{id}/fix", tag = "Runs", params(("id" = String, Path)), request_body = Option<Fix>,
    responses((status = 202, description = "The request is stored as a prompt")))]
async fn fix_run(
    Unlocked(parts): Unlocked,
    Path(id): Path<RunId>,
    JsonBody(fix): JsonBody<Fix>,
) -> Result<StatusCode> {
    parts
        .follow_ups
        .fix(&id, fix.attempts)
        .map(|()| StatusCode::ACCEPTED)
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
