//! The files that a turn has changed, and those that are uncommitted.

use axum::{Json, http::header, response::IntoResponse};
use serde::Deserialize;
use utoipa::{IntoParams, ToSchema};
use utoipa_axum::{router::OpenApiRouter, routes};

use super::App;
use crate::{
    backend::service::Direction,
    http::extract::{JsonBody, Path, Query, Unlocked},
    model::{
        changed::{Changed, Uncommitted},
        error::Result,
        ids::{ProjectId, SessionId},
        message::MessageId,
    },
};

const PATCH: [(header::HeaderName, &str); 1] =
    [(header::CONTENT_TYPE, "text/plain; charset=utf-8")];

pub fn routes() -> OpenApiRouter<App> {
    OpenApiRouter::new()
        .routes(routes!(get_diff))
        .routes(routes!(revert, undo_revert))
        .routes(routes!(list_uncommitted))
        .routes(routes!(get_uncommitted_diff))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct OneFile {
    /// All files when not set.
    path: Option<String>,
}

impl OneFile {
    fn paths(&self) -> Option<&[String]> {
        self.path.as_ref().map(std::slice::from_ref)
    }
}

/// Get the diff of a `changes` or a `verdict` message
#[utoipa::path(get, path = "/sessions/{id}/messages/{messageId}/diff", tag = "Changes",
    params(("id" = String, Path), ("messageId" = i64, Path), OneFile),
    responses((status = 200, description = "In the unified format", body = String, content_type = "text/plain")))]
async fn get_diff(
    Unlocked(parts): Unlocked,
    Path((id, message)): Path<(SessionId, MessageId)>,
    Query(file): Query<OneFile>,
) -> Result<impl IntoResponse> {
    Ok((PATCH, parts.turns.patch(&id, message, file.paths())?))
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct SomeFiles {
    /// All files when not set.
    paths: Option<Vec<String>>,
}

/// Revert the changes of a `changes` or a `verdict` message
///
/// It restores all of these files or none. A refusal is 409 `changed_since`, `turn_running`,
/// `head_moved` or `not_kept`.
#[utoipa::path(post, path = "/sessions/{id}/messages/{messageId}/revert", tag = "Changes", request_body = Option<SomeFiles>,
    params(("id" = String, Path), ("messageId" = i64, Path)), responses((status = 200, description = "The changes, with `reverted` set", body = Changed)))]
async fn revert(
    Unlocked(parts): Unlocked,
    Path((id, message)): Path<(SessionId, MessageId)>,
    JsonBody(files): JsonBody<SomeFiles>,
) -> Result<Json<Changed>> {
    parts
        .turns
        .revert(&id, message, files.paths.as_deref(), Direction::Revert)
        .await
        .map(Json)
}

/// Undo a revert
///
/// It is refused as a revert is.
#[utoipa::path(delete, path = "/sessions/{id}/messages/{messageId}/revert", tag = "Changes", request_body = Option<SomeFiles>,
    params(("id" = String, Path), ("messageId" = i64, Path)), responses((status = 200, description = "The changes", body = Changed)))]
async fn undo_revert(
    Unlocked(parts): Unlocked,
    Path((id, message)): Path<(SessionId, MessageId)>,
    JsonBody(files): JsonBody<SomeFiles>,
) -> Result<Json<Changed>> {
    parts
        .turns
        .revert(&id, message, files.paths.as_deref(), Direction::Undo)
        .await
        .map(Json)
}

/// List a project's uncommitted files
///
/// A folder without git, or past a limit, gives 409 `changes_unknown`.
#[utoipa::path(get, path = "/projects/{id}/changes", tag = "Changes", params(("id" = String, Path)),
    responses((status = 200, description = "With the branch", body = Uncommitted)))]
async fn list_uncommitted(
    Unlocked(parts): Unlocked,
    Path(id): Path<ProjectId>,
) -> Result<Json<Uncommitted>> {
    parts.uncommitted.list(&id).await.map(Json)
}

/// Get the diff of a project's uncommitted files
#[utoipa::path(get, path = "/projects/{id}/diff", tag = "Changes", params(("id" = String, Path), OneFile),
    responses((status = 200, description = "In the unified format", body = String, content_type = "text/plain")))]
async fn get_uncommitted_diff(
    Unlocked(parts): Unlocked,
    Path(id): Path<ProjectId>,
    Query(file): Query<OneFile>,
) -> Result<impl IntoResponse> {
    Ok((PATCH, parts.uncommitted.patch(&id, file.paths()).await?))
}
