//! Starting a run, and giving it input.

use axum::{
    Json,
    body::Body,
    extract::{FromRequest, Request},
    http::{HeaderMap, StatusCode},
    response::{IntoResponse, Response},
};
use futures::{Stream, StreamExt, stream};
use serde::{Deserialize, Serialize};
use std::sync::Arc;
use utoipa::{IntoParams, ToSchema};
use utoipa_axum::{router::OpenApiRouter, routes};

use super::{App, actions::ActionBody, runs::reply_with};
use crate::{
    backend::{
        output::{self, Chunk, END_OF_FRAMES, FRAMES_TYPE},
        service::{Answerer, Begun, Parts, Press, Relay},
    },
    http::extract::{JsonBody, Path, Query, Unlocked, header_text, read_body},
    model::{
        action::Shown,
        error::{Code, Error, Result},
        fields::Fields,
        ids::{ActionId, RunId},
        run::RunResult,
    },
};

pub fn routes() -> OpenApiRouter<App> {
    OpenApiRouter::new()
        .routes(routes!(run_action))
        .routes(routes!(try_command))
        .routes(routes!(send_input, end_input))
}

/// Each may be in the query or in the body.
#[derive(Deserialize, IntoParams, ToSchema)]
#[into_params(parameter_in = Query)]
#[serde(rename_all = "camelCase")]
pub(super) struct RunOptions {
    /// Needed, unless there is a session or a folder.
    project_id: Option<String>,
    /// A folder in the project. If it is in a git worktree of the project, the command runs in that
    /// worktree.
    folder: Option<String>,
    /// Puts the run's card in this transcript.
    session_id: Option<String>,
    /// With false, the reply is 202 at once. A long-running action always answers so.
    pub wait: Option<bool>,
}

impl RunOptions {
    /// A press in the place that these name, or else those of the body.
    pub fn place_or(self, body: Self) -> Press {
        let either = |query: Option<String>, body| query.or(body).filter(|text| !text.is_empty());
        Press {
            project_id: either(self.project_id, body.project_id).map(Into::into),
            session_id: either(self.session_id, body.session_id).map(Into::into),
            folder: either(self.folder, body.folder).map(Into::into),
            ..Press::default()
        }
    }
}

#[derive(Deserialize, ToSchema)]
struct RunBody {
    #[serde(flatten)]
    options: RunOptions,
    /// A value for each of the action's inputs, by name.
    #[serde(default)]
    #[schema(value_type = Option<Object>)]
    inputs: serde_json::Value,
    /// What the command gets as `"$@"`. If it is one simple command that does not use them, they
    /// are appended.
    #[serde(default)]
    arguments: Vec<String>,
    /// By default `keys` with `wait=false`, and otherwise `none`.
    input: Option<InputKind>,
    /// What a person agreed to. If the action asks first and is no longer that, the reply is 409
    /// `action_changed`.
    shown: Option<Shown>,
}

/// What will be sent to `/runs/{id}/input`.
#[derive(Clone, Copy, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
enum InputKind {
    /// Nothing, so a read ends at once.
    None,
    /// A person's keys, if the action is interactive.
    Keys,
    /// Data for a pipe, to any action.
    Piped,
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
    parts: &Arc<Parts>,
    headers: &HeaderMap,
    query: RunOptions,
    body: RunBody,
    start: impl FnOnce(Press) -> Result<Begun>,
) -> Result<Response> {
    let inputs: Option<Fields> = serde_json::from_value(body.inputs).map_err(|_| {
        Code::InvalidInput.because("\"inputs\" must be an object of values by name.")
    })?;
    let wants_frames = header_text(headers, "accept") == Some(FRAMES_TYPE);
    let waits = !wants_frames && query.wait.or(body.options.wait) != Some(false);
    let answerer = match body.input {
        Some(InputKind::Piped) if waits => {
            return Err(
                Code::InvalidBody.because("Piped input needs wait=false, to learn the run's id.")
            );
        }
        Some(InputKind::Piped) => Answerer::Program,
        Some(InputKind::Keys) | None if !waits => Answerer::Person,
        _ => Answerer::Nobody,
    };
    let (relay, output) = wants_frames.then(Relay::open).unzip();
    let Begun { run, was_running } = start(Press {
        inputs: inputs.unwrap_or_default(),
        shown: body.shown,
        arguments: body.arguments,
        answerer,
        relay,
        ..query.place_or(body.options)
    })?;
    let started = Started {
        run_id: run.run_id,
        was_running,
    };
    match output {
        Some(_) if was_running => Ok(frames(
            parts,
            &started,
            parts.runs.follow_log(&started.run_id, 0)?,
        )),
        Some(output) => Ok(frames(parts, &started, output)),
        None if waits && !run.long_running => {
            reply_with(&parts.runs.finished(&started.run_id).await?)
        }
        None => Ok((StatusCode::ACCEPTED, Json(started)).into_response()),
    }
}

/// For the command line: the output byte for byte as it comes, and then how the run ended.
fn frames(
    parts: &Arc<Parts>,
    started: &Started,
    output: impl Stream<Item = Chunk> + Send + 'static,
) -> Response {
    let parts = Arc::clone(parts);
    let id = started.run_id.clone();
    let end = stream::once(async move {
        let run = serde_json::json!(parts.runs.ended(&id).await?).to_string();
        Ok::<_, Error>([&[END_OF_FRAMES], run.as_bytes()].concat())
    });
    let body = output.map(|chunk| Ok(output::encode([&chunk]))).chain(end);
    let headers = [
        ("content-type", FRAMES_TYPE.to_owned()),
        ("run-started", serde_json::json!(started).to_string()),
    ];
    (headers, Body::from_stream(body)).into_response()
}

/// Run a command action
#[utoipa::path(post, path = "/quick-actions/{id}/run", tag = "Runs", params(("id" = String, Path), RunOptions), request_body = Option<RunBody>,
    responses((status = 200, description = "It has ended", body = RunResult), (status = 202, description = "It has started", body = Started)))]
async fn run_action(
    Unlocked(parts): Unlocked,
    Path(id): Path<ActionId>,
    Query(query): Query<RunOptions>,
    headers: HeaderMap,
    JsonBody(body): JsonBody<RunBody>,
) -> Result<Response> {
    start(&parts, &headers, query, body, |press| {
        parts.presses.start_run(&id, press)?.or_refuse()
    })
    .await
}

/// Run a command without saving it
#[utoipa::path(post, path = "/runs", tag = "Runs", params(RunOptions), request_body = TryBody,
    responses((status = 200, description = "It has ended", body = RunResult), (status = 202, description = "It has started", body = Started)))]
async fn try_command(
    Unlocked(parts): Unlocked,
    Query(query): Query<RunOptions>,
    headers: HeaderMap,
    JsonBody(body): JsonBody<TryBody>,
) -> Result<Response> {
    start(&parts, &headers, query, body.run, |press| {
        parts.presses.try_action(&body.action, press)
    })
    .await
}

#[derive(Deserialize, ToSchema)]
struct Typed {
    /// As typed: `\n` is Enter, and `\u0003` is Ctrl+C.
    text: String,
}

/// Give a running command input
///
/// Answers when the command has room for it. A run that takes none gives 409 `no_input`.
#[utoipa::path(post, path = "/runs/{id}/input", tag = "Runs", params(("id" = String, Path)),
    request_body(content((Typed = "application/json"), (String = "application/octet-stream"))),
    responses((status = 204, description = "It can read it")))]
async fn send_input(
    Unlocked(parts): Unlocked,
    Path(id): Path<RunId>,
    request: Request,
) -> Result<StatusCode> {
    let bytes =
        if header_text(request.headers(), "content-type") == Some("application/octet-stream") {
            read_body(request.into_body()).await?
        } else {
            let JsonBody(Typed { text }) = JsonBody::from_request(request, &()).await?;
            text.into()
        };
    parts
        .runs
        .send_input(&id, &bytes)
        .await
        .map(|()| StatusCode::NO_CONTENT)
}

/// End a command's piped input
#[utoipa::path(delete, path = "/runs/{id}/input", tag = "Runs", params(("id" = String, Path)),
    responses((status = 204, description = "Its next read ends, unless it is long-running")))]
async fn end_input(Unlocked(parts): Unlocked, Path(id): Path<RunId>) -> Result<StatusCode> {
    parts
        .runs
        .end_input(&id)
        .await
        .map(|()| StatusCode::NO_CONTENT)
}
