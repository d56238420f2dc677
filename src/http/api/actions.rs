//! `/quick-actions` and `/toolbox`.

use axum::{
    Json,
    body::Body,
    http::StatusCode,
    response::{IntoResponse, Response},
};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, OpenApi, ToSchema};
use utoipa_axum::{router::OpenApiRouter, routes};

use super::{App, State, attachment, large_json};
use crate::{
    http::extract::{JsonBody, Path, Query, Unlocked, read_body},
    model::{
        action::{Action, Mode},
        error::{Code, Result},
        fields::Fields,
        ids::ActionId,
        input::Input,
        toolbox::{Imported, Problem},
    },
};

/// `order` is also a valid id, so that route is only described here, and `update_action` hands on
/// to it.
#[derive(OpenApi)]
#[openapi(paths(reorder_actions))]
struct Reordering;

pub fn routes() -> OpenApiRouter<App> {
    OpenApiRouter::with_openapi(Reordering::openapi())
        .routes(routes!(list_actions, create_action))
        .routes(routes!(get_action, update_action, delete_action))
        .routes(routes!(export_toolbox, import_toolbox))
}

/// An action as it is written. Exactly one of `command` and `text` is set; see `Action` for the
/// rest.
#[derive(ToSchema)]
#[schema(rename_all = "camelCase", example = json!({"name": "Test", "command": "npm test", "timeoutMs": 120_000}))]
#[expect(
    dead_code,
    reason = "it describes the body, which the one validator reads"
)]
pub struct ActionBody {
    /// Needed to create one.
    #[schema(min_length = 1, max_length = 200)]
    name: Option<String>,
    enabled: Option<bool>,
    /// At most 8,192 bytes.
    command: Option<String>,
    /// More than 300,000 is lowered to that.
    #[schema(minimum = 1)]
    timeout_ms: Option<u64>,
    no_timeout: Option<bool>,
    long_running: Option<bool>,
    terminal: Option<bool>,
    interactive: Option<bool>,
    share_with_agent: Option<bool>,
    agent_can_run: Option<bool>,
    /// Not with `confirm`, `interactive` or `longRunning`.
    verify: Option<bool>,
    on_failure: Option<String>,
    /// At most 32,768 bytes.
    text: Option<String>,
    mode: Option<Mode>,
    inputs: Option<Vec<Input>>,
    confirm: Option<bool>,
    /// Such as `Alt+T`.
    shortcut: Option<String>,
    projects: Option<Vec<String>>,
}

#[derive(Serialize, ToSchema)]
struct ActionList<'a> {
    actions: Vec<&'a Action>,
    /// What in the file cannot be used. Left out under `MINIMAL_UI`.
    #[serde(skip_serializing_if = "Option::is_none")]
    problems: Option<Vec<&'a Problem>>,
}

fn action_list(service: &State) -> Result<Response> {
    service.with_actions(|actions, problems| {
        large_json(actions.len() * 200, &ActionList { actions, problems })
    })
}

/// List the actions
#[utoipa::path(get, path = "/quick-actions", tag = "Actions", responses((status = 200, description = "In order", body = ActionList)))]
async fn list_actions(service: State) -> Result<Response> {
    action_list(&service)
}

/// Create an action
#[utoipa::path(post, path = "/quick-actions", tag = "Actions", request_body = ActionBody,
    responses((status = 201, description = "Saved", body = Action)))]
async fn create_action(
    Unlocked(parts): Unlocked,
    JsonBody(fields): JsonBody<Fields>,
) -> Result<(StatusCode, Json<Action>)> {
    Ok((StatusCode::CREATED, Json(parts.toolbox.create(&fields)?)))
}

/// Get an action
#[utoipa::path(get, path = "/quick-actions/{id}", tag = "Actions", params(("id" = String, Path)),
    responses((status = 200, description = "The action", body = Action)))]
async fn get_action(service: State, Path(id): Path<ActionId>) -> Result<Json<Action>> {
    service.action(&id).map(Json)
}

/// Change an action
///
/// A field left out keeps its value, and `null` clears it. A change of kind drops the other kind's
/// fields.
#[utoipa::path(put, path = "/quick-actions/{id}", tag = "Actions", params(("id" = String, Path)), request_body = ActionBody,
    responses((status = 200, description = "Saved", body = Action)))]
async fn update_action(
    service: State,
    Unlocked(parts): Unlocked,
    Path(id): Path<ActionId>,
    JsonBody(patch): JsonBody<Fields>,
) -> Result<Response> {
    if id.as_str() == "order" && (patch.contains_key("ids") || service.action(&id).is_err()) {
        return reorder_actions(&service, patch);
    }
    Ok(Json(parts.toolbox.update(&id, &patch, None)?).into_response())
}

/// Delete an action
#[utoipa::path(delete, path = "/quick-actions/{id}", tag = "Actions", params(("id" = String, Path)),
    responses((status = 204, description = "Deleted")))]
async fn delete_action(Unlocked(parts): Unlocked, Path(id): Path<ActionId>) -> Result<StatusCode> {
    parts.toolbox.delete(&id).map(|_| StatusCode::NO_CONTENT)
}

#[derive(Deserialize, ToSchema)]
struct Order {
    /// Actions that are not named follow, in their present order.
    ids: Vec<ActionId>,
}

/// Reorder the actions
#[utoipa::path(put, path = "/quick-actions/order", tag = "Actions", request_body = Order,
    responses((status = 200, description = "In their new order", body = ActionList)))]
fn reorder_actions(service: &State, body: Fields) -> Result<Response> {
    let order: Order = serde_json::from_value(body.into())
        .map_err(|_| Code::InvalidBody.because("Give \"ids\", a list of action ids."))?;
    service.unlocked()?.toolbox.reorder(&order.ids)?;
    action_list(service)
}

/// Export the actions
///
/// Every entry and field of the file, those that cannot be used too. 409 while the file cannot be
/// read.
#[utoipa::path(get, path = "/toolbox", tag = "Actions",
    responses((status = 200, description = "In the format of quick-actions.json", body = Vec<Action>)))]
async fn export_toolbox(Unlocked(parts): Unlocked) -> Result<impl IntoResponse> {
    let json = serde_json::to_string_pretty(&parts.toolbox.export()?)
        .map_err(|error| Code::Internal.because(error.to_string()))?;
    Ok((
        attachment("quick-actions", "json", "application/json"),
        json + "\n",
    ))
}

#[derive(Default, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
#[serde(default)]
struct ImportOptions {
    /// Replace an action that has the same id. Otherwise it is kept, and reported as a conflict.
    replace: bool,
    /// Say what would happen, and save nothing.
    preview: bool,
}

#[derive(Serialize, ToSchema)]
struct ImportReport {
    entries: Vec<Imported>,
}

/// Import actions
#[utoipa::path(post, path = "/toolbox", tag = "Actions", params(ImportOptions), request_body = Vec<Action>,
    responses((status = 200, description = "What became of each entry", body = ImportReport)))]
async fn import_toolbox(
    Unlocked(parts): Unlocked,
    Query(options): Query<ImportOptions>,
    body: Body,
) -> Result<Json<ImportReport>> {
    let file = read_body(body).await?;
    let entries = if options.preview {
        parts.toolbox.preview_import(&file, options.replace)?
    } else {
        parts.toolbox.import(&file, options.replace, None)?
    };
    Ok(Json(ImportReport { entries }))
}
