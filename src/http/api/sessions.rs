//! `/sessions` and their messages.

use axum::{Json, body::Body, http::StatusCode, response::IntoResponse};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};
use utoipa_axum::{router::OpenApiRouter, routes};

use super::{App, State, attachment};
use crate::{
    backend::service::NewPrompt,
    http::extract::{JsonBody, Path, Query, Unlocked},
    model::{
        agent::Answer,
        error::Result,
        ids::{ProjectId, SessionId},
        message::{MessageId, MessagePage},
        session::Session,
    },
};

pub fn routes() -> OpenApiRouter<App> {
    OpenApiRouter::new()
        .routes(routes!(list_sessions, create_session))
        .routes(routes!(get_session, update_session, delete_session))
        .routes(routes!(send_prompt))
        .routes(routes!(list_messages))
        .routes(routes!(withdraw_prompt))
        .routes(routes!(resend_prompt))
        .routes(routes!(answer_question))
        .routes(routes!(end_agents_daemons))
        .routes(routes!(abort_turn))
        .routes(routes!(export_session))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
#[serde(rename_all = "camelCase")]
struct SessionFilter {
    project_id: Option<ProjectId>,
    /// Text in the session's name.
    search: Option<String>,
}

#[derive(Serialize, ToSchema)]
struct SessionList {
    sessions: Vec<Session>,
}

/// List the sessions
#[utoipa::path(get, path = "/sessions", tag = "Sessions", params(SessionFilter),
    responses((status = 200, description = "The most recently used first", body = SessionList)))]
async fn list_sessions(
    service: State,
    Query(filter): Query<SessionFilter>,
) -> Result<Json<SessionList>> {
    Ok(Json(SessionList {
        sessions: service.sessions(filter.project_id.as_ref(), filter.search.as_deref())?,
    }))
}

#[derive(Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
struct NewSession {
    project_id: ProjectId,
    /// Without one, the session takes its name from its first prompt or run.
    name: Option<String>,
}

/// Start a session
#[utoipa::path(post, path = "/sessions", tag = "Sessions", request_body = NewSession,
    responses((status = 201, description = "Saved", body = Session)))]
async fn create_session(
    service: State,
    JsonBody(new): JsonBody<NewSession>,
) -> Result<(StatusCode, Json<Session>)> {
    Ok((
        StatusCode::CREATED,
        Json(service.create_session(&new.project_id, new.name.as_deref())?),
    ))
}

/// Get a session
#[utoipa::path(get, path = "/sessions/{id}", tag = "Sessions", params(("id" = String, Path)),
    responses((status = 200, description = "The session", body = Session)))]
async fn get_session(service: State, Path(id): Path<SessionId>) -> Result<Json<Session>> {
    service.session(&id).map(Json)
}

#[derive(Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
struct SessionPatch {
    #[schema(min_length = 1, max_length = 200)]
    name: Option<String>,
    /// Verify after each turn that changes files, and start a fix loop if that fails.
    auto_verify: Option<bool>,
}

/// Rename a session, or set whether Verify follows its turns
#[utoipa::path(patch, path = "/sessions/{id}", tag = "Sessions", params(("id" = String, Path)), request_body = SessionPatch,
    responses((status = 200, description = "Saved", body = Session)))]
async fn update_session(
    service: State,
    Path(id): Path<SessionId>,
    JsonBody(patch): JsonBody<SessionPatch>,
) -> Result<Json<Session>> {
    service
        .update_session(&id, patch.name.as_deref(), patch.auto_verify)
        .map(Json)
}

/// Delete a session, with its messages and runs
#[utoipa::path(delete, path = "/sessions/{id}", tag = "Sessions", params(("id" = String, Path)),
    responses((status = 204, description = "Deleted")))]
async fn delete_session(service: State, Path(id): Path<SessionId>) -> Result<StatusCode> {
    service.delete_session(&id).map(|()| StatusCode::NO_CONTENT)
}

#[derive(Deserialize, ToSchema)]
#[schema(as = NewPrompt)]
struct PromptBody {
    text: String,
    /// Any text. A prompt whose key this session already has is not stored again, so a request can
    /// be repeated.
    key: Option<String>,
}

#[derive(Serialize, ToSchema)]
struct Accepted {
    accepted: bool,
}

/// Send a prompt
#[utoipa::path(post, path = "/sessions/{id}/prompt", tag = "Sessions", params(("id" = String, Path)), request_body = PromptBody,
    responses((status = 202, description = "Stored as a user message", body = Accepted)))]
async fn send_prompt(
    service: State,
    Path(id): Path<SessionId>,
    JsonBody(prompt): JsonBody<PromptBody>,
) -> Result<impl IntoResponse> {
    service.send_prompt(
        &id,
        NewPrompt {
            key: prompt.key,
            ..NewPrompt::of(prompt.text)
        },
    )?;
    Ok((StatusCode::ACCEPTED, Json(Accepted { accepted: true })))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct Paging {
    /// The `next` of the page before.
    before: Option<i64>,
    /// 200 when not set, and at most 500.
    limit: Option<u32>,
}

/// List the latest messages
#[utoipa::path(get, path = "/sessions/{id}/messages", tag = "Sessions", params(("id" = String, Path), Paging),
    responses((status = 200, description = "In order", body = MessagePage)))]
async fn list_messages(
    service: State,
    Path(id): Path<SessionId>,
    Query(paging): Query<Paging>,
) -> Result<Json<MessagePage>> {
    service.messages(&id, paging.before, paging.limit).map(Json)
}

/// Withdraw a prompt that no agent has yet
#[utoipa::path(delete, path = "/sessions/{id}/messages/{messageId}", tag = "Sessions",
    params(("id" = String, Path), ("messageId" = i64, Path)), responses((status = 204, description = "Withdrawn")))]
async fn withdraw_prompt(
    service: State,
    Path((id, message)): Path<(SessionId, MessageId)>,
) -> Result<StatusCode> {
    service
        .withdraw_prompt(&id, message)
        .map(|()| StatusCode::NO_CONTENT)
}

/// Send a stored prompt again
///
/// Each is repeated once. The repeat is a message of its own, which can be sent again in turn.
#[utoipa::path(post, path = "/sessions/{id}/messages/{messageId}/send", tag = "Sessions",
    params(("id" = String, Path), ("messageId" = i64, Path)), responses((status = 202, description = "Queued")))]
async fn resend_prompt(
    service: State,
    Path((id, message)): Path<(SessionId, MessageId)>,
) -> Result<StatusCode> {
    service
        .resend_prompt(&id, message)
        .map(|()| StatusCode::ACCEPTED)
}

/// Answer a permission request or a question
#[utoipa::path(post, path = "/sessions/{id}/messages/{messageId}/answer", tag = "Sessions", request_body = Answer,
    params(("id" = String, Path), ("messageId" = i64, Path)), responses((status = 204, description = "Answered")))]
async fn answer_question(
    service: State,
    Path((id, message)): Path<(SessionId, MessageId)>,
    JsonBody(answer): JsonBody<Answer>,
) -> Result<StatusCode> {
    service
        .answer(&id, message, answer)
        .map(|()| StatusCode::NO_CONTENT)
}

/// End the daemons that a notice says the agent left running
#[utoipa::path(delete, path = "/sessions/{id}/messages/{messageId}/daemons", tag = "Sessions",
    params(("id" = String, Path), ("messageId" = i64, Path)), responses((status = 204, description = "They are gone")))]
async fn end_agents_daemons(
    Unlocked(parts): Unlocked,
    Path((id, message)): Path<(SessionId, MessageId)>,
) -> Result<StatusCode> {
    parts
        .agents
        .end_daemons(&id, message)
        .await
        .map(|()| StatusCode::NO_CONTENT)
}

/// End the agent's turn
#[utoipa::path(post, path = "/sessions/{id}/abort", tag = "Sessions", params(("id" = String, Path)),
    responses((status = 204, description = "The agent has been told to stop")))]
async fn abort_turn(service: State, Path(id): Path<SessionId>) -> Result<StatusCode> {
    service.abort(&id).map(|()| StatusCode::NO_CONTENT)
}

/// Export a session as Markdown
#[utoipa::path(get, path = "/sessions/{id}/export", tag = "Sessions", params(("id" = String, Path)),
    responses((status = 200, description = "The transcript", body = String, content_type = "text/markdown")))]
async fn export_session(service: State, Path(id): Path<SessionId>) -> Result<impl IntoResponse> {
    let body = Body::from_stream(futures::stream::iter(service.export_session(&id)?));
    Ok((
        attachment(&service.session(&id)?.name, "md", "text/markdown"),
        body,
    ))
}
