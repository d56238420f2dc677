//! `/projects`.

use axum::{Json, http::StatusCode};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};
use utoipa_axum::{router::OpenApiRouter, routes};

use super::{App, State};
use crate::{
    http::extract::{JsonBody, Path, Query, Unlocked},
    model::{
        error::Result,
        fields::Fields,
        ids::ProjectId,
        project::{Environment, Folder, Project},
        suggestion::Suggestions,
    },
};

pub fn routes() -> OpenApiRouter<App> {
    OpenApiRouter::new()
        .routes(routes!(list_projects, create_project))
        .routes(routes!(update_project, delete_project))
        .routes(routes!(get_environment, reload_environment))
        .routes(routes!(list_suggestions))
        .routes(routes!(complete_file))
        .routes(routes!(browse_folders))
}

#[derive(Serialize, ToSchema)]
struct ProjectList {
    projects: Vec<Project>,
    /// What in the file cannot be used.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    problems: Vec<String>,
    /// With `folder`: where a command that is asked for from there runs.
    #[serde(rename = "runsIn", skip_serializing_if = "Option::is_none")]
    runs_in: Option<String>,
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct ProjectFilter {
    /// Only the innermost project that holds this folder, or whose git worktree does. 404 if none
    /// does.
    folder: Option<String>,
}

/// List the projects
#[utoipa::path(get, path = "/projects", tag = "Projects", params(ProjectFilter),
    responses((status = 200, description = "In order", body = ProjectList)))]
async fn list_projects(
    service: State,
    Query(filter): Query<ProjectFilter>,
) -> Result<Json<ProjectList>> {
    let place = filter
        .folder
        .map(|folder| service.place_holding(folder.as_ref()))
        .transpose()?;
    let runs_in = place.as_ref().map(|place| place.folder().to_owned());
    let projects = place.map_or_else(|| service.projects(), |place| vec![place.project]);
    Ok(Json(ProjectList {
        projects,
        problems: service.project_problems(),
        runs_in,
    }))
}

#[derive(Deserialize, ToSchema)]
struct NewProject {
    /// The folder's name, when left out.
    name: Option<String>,
    path: String,
}

/// Add a project
#[utoipa::path(post, path = "/projects", tag = "Projects", request_body = NewProject,
    responses((status = 201, description = "Saved", body = Project)))]
async fn create_project(
    service: State,
    JsonBody(new): JsonBody<NewProject>,
) -> Result<(StatusCode, Json<Project>)> {
    Ok((
        StatusCode::CREATED,
        Json(service.create_project(new.name.as_deref(), &new.path)?),
    ))
}

#[derive(ToSchema)]
#[expect(
    dead_code,
    reason = "it describes the body, which the one validator reads"
)]
struct ProjectPatch {
    name: Option<String>,
    /// Bash, at most 8,192 bytes. `null` clears it.
    setup: Option<String>,
}

/// Change a project's name or set-up
#[utoipa::path(patch, path = "/projects/{id}", tag = "Projects", params(("id" = String, Path)), request_body = ProjectPatch,
    responses((status = 200, description = "Saved", body = Project)))]
async fn update_project(
    Unlocked(parts): Unlocked,
    Path(id): Path<ProjectId>,
    JsonBody(patch): JsonBody<Fields>,
) -> Result<Json<Project>> {
    parts.projects.update(&id, &patch).map(Json)
}

/// See what a project's commands get
///
/// It runs none of the project's files.
#[utoipa::path(get, path = "/projects/{id}/environment", tag = "Projects", params(("id" = String, Path)),
    responses((status = 200, description = "Names, and no values but PATH", body = Environment)))]
async fn get_environment(
    Unlocked(parts): Unlocked,
    Path(id): Path<ProjectId>,
) -> Result<Json<Environment>> {
    parts.environments.describe(&id).await.map(Json)
}

/// Read the profile again, and run the project's set-up
#[utoipa::path(post, path = "/projects/{id}/environment", tag = "Projects", params(("id" = String, Path)),
    responses((status = 200, description = "A failure is among the notices", body = Environment)))]
async fn reload_environment(
    Unlocked(parts): Unlocked,
    Path(id): Path<ProjectId>,
) -> Result<Json<Environment>> {
    parts.environments.reload(&id).await.map(Json)
}

/// Remove a project, with its sessions and runs
///
/// The project's own files are never touched.
#[utoipa::path(delete, path = "/projects/{id}", tag = "Projects", params(("id" = String, Path)),
    responses((status = 204, description = "Removed")))]
async fn delete_project(
    Unlocked(parts): Unlocked,
    Path(id): Path<ProjectId>,
) -> Result<StatusCode> {
    parts
        .deletion
        .delete_project(&id)
        .map(|()| StatusCode::NO_CONTENT)
}

/// Suggest commands from a project's own files
#[utoipa::path(get, path = "/projects/{id}/suggestions", tag = "Projects", params(("id" = String, Path)),
    responses((status = 200, description = "The most useful first", body = Suggestions)))]
async fn list_suggestions(
    Unlocked(parts): Unlocked,
    Path(id): Path<ProjectId>,
) -> Result<Json<Suggestions>> {
    parts.projects.suggestions(&id).map(Json)
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct FileSearch {
    /// Letters of the path, in order.
    #[serde(default)]
    search: String,
}

#[derive(Serialize, ToSchema)]
struct FileList {
    files: Vec<String>,
}

/// Find a project's files by name
#[utoipa::path(get, path = "/projects/{id}/files", tag = "Projects", params(("id" = String, Path), FileSearch),
    responses((status = 200, description = "The best 30, without what git ignores", body = FileList)))]
async fn complete_file(
    Unlocked(parts): Unlocked,
    Path(id): Path<ProjectId>,
    Query(query): Query<FileSearch>,
) -> Result<Json<FileList>> {
    Ok(Json(FileList {
        files: parts.files.complete(&id, &query.search).await?,
    }))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct Browse {
    /// The workspace or the home folder, when left out.
    path: Option<String>,
}

/// List the folders in a folder
#[utoipa::path(get, path = "/folders", tag = "Projects", params(Browse), responses((status = 200, description = "At most 2,000", body = Folder)))]
async fn browse_folders(service: State, Query(browse): Query<Browse>) -> Result<Json<Folder>> {
    service.browse(browse.path.as_deref()).map(Json)
}
