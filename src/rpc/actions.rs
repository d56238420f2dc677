//! Editing the toolbox.

use leptos::{prelude::*, server_fn::codec::Json};

#[cfg(feature = "ssr")]
use super::service;
use crate::model::{
    action::Action,
    error::Error,
    fields::Fields,
    suggestion::Suggestions,
    toolbox::{Deleted, Imported},
};

#[server(prefix = "/rpc", endpoint = "create_action", input = Json)]
pub async fn create_action(fields: Fields) -> Result<Action, Error> {
    service().create_action(&fields)
}

#[server(prefix = "/rpc", endpoint = "update_action", input = Json)]
pub async fn update_action(id: String, patch: Fields, base: Option<Action>) -> Result<Action, Error> {
    service().update_action(&id, &patch, base.as_ref())
}

#[server(prefix = "/rpc", endpoint = "delete_action", input = Json)]
pub async fn delete_action(id: String) -> Result<Deleted, Error> {
    service().delete_action(&id)
}

#[server(prefix = "/rpc", endpoint = "restore_action", input = Json)]
pub async fn restore_action(deleted: Deleted) -> Result<(), Error> {
    service().restore_action(&deleted)
}

#[server(prefix = "/rpc", endpoint = "reorder_actions", input = Json)]
pub async fn reorder_actions(ids: Vec<String>) -> Result<(), Error> {
    service().reorder_actions(&ids)
}

#[server(prefix = "/rpc", endpoint = "import_actions", input = Json)]
pub async fn import_actions(file: String, replace: bool, preview: bool) -> Result<Vec<Imported>, Error> {
    service().import_actions(file.as_bytes(), replace, preview)
}

#[server(prefix = "/rpc", endpoint = "list_suggestions", input = Json)]
pub async fn list_suggestions(project_id: String) -> Result<Suggestions, Error> {
    service().suggestions(&project_id)
}
