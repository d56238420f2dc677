//! Editing the toolbox.

use leptos::{prelude::*, server_fn::codec::Json};

#[cfg(feature = "ssr")]
use super::service;
use super::tracked::Tracked;
use crate::model::{
    action::Action,
    error::Error,
    fields::Fields,
    suggestion::Suggestions,
    toolbox::{Deleted, Imported},
};

#[server(prefix = "/rpc", endpoint = "create_action", input = Json, client = Tracked)]
pub async fn create_action(fields: Fields) -> Result<Action, Error> {
    service().create_action(&fields)
}

#[server(prefix = "/rpc", endpoint = "update_action", input = Json, client = Tracked)]
pub async fn update_action(id: String, patch: Fields, base: Option<Action>) -> Result<Action, Error> {
    service().update_action(&id, &patch, base.as_ref())
}

#[server(prefix = "/rpc", endpoint = "delete_action", input = Json, client = Tracked)]
pub async fn delete_action(id: String) -> Result<Deleted, Error> {
    service().delete_action(&id)
}

#[server(prefix = "/rpc", endpoint = "restore_action", input = Json, client = Tracked)]
pub async fn restore_action(deleted: Deleted) -> Result<(), Error> {
    service().restore_action(&deleted)
}

#[server(prefix = "/rpc", endpoint = "reorder_actions", input = Json, client = Tracked)]
pub async fn reorder_actions(ids: Vec<String>) -> Result<(), Error> {
    service().reorder_actions(&ids)
}

#[server(prefix = "/rpc", endpoint = "import_actions", input = Json, client = Tracked)]
pub async fn import_actions(file: String, replace: bool, shown: Vec<Imported>) -> Result<usize, Error> {
    let done = service().import_actions(file.as_bytes(), replace, false, Some(&shown))?;
    Ok(done.iter().filter(|item| item.outcome.is_saved()).count())
}

#[server(prefix = "/rpc", endpoint = "preview_import", input = Json)]
pub async fn preview_import(file: String) -> Result<Vec<Imported>, Error> {
    service().import_actions(file.as_bytes(), false, true, None)
}

/// A download that the server refuses would not say why.
#[server(prefix = "/rpc", endpoint = "check_export", input = Json)]
pub async fn check_export() -> Result<(), Error> {
    service().export_actions().map(drop)
}

#[server(prefix = "/rpc", endpoint = "list_suggestions", input = Json)]
pub async fn list_suggestions(project_id: String) -> Result<Suggestions, Error> {
    service().suggestions(&project_id)
}
