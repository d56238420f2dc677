//! Editing the toolbox.

use leptos::{prelude::*, server_fn::codec::Json};

use super::tracked::Tracked;
#[cfg(feature = "ssr")]
use super::unlocked;
use crate::model::{
    action::Action,
    error::Error,
    fields::Fields,
    ids::{ActionId, ProjectId},
    suggestion::Suggestions,
    toolbox::{Deleted, Imported},
};

#[server(prefix = "/rpc", endpoint = "create_action", input = Json, client = Tracked)]
pub async fn create_action(fields: Fields) -> Result<Action, Error> {
    unlocked()?.toolbox.create(&fields)
}

#[server(prefix = "/rpc", endpoint = "update_action", input = Json, client = Tracked)]
pub async fn update_action(
    id: ActionId,
    patch: Fields,
    base: Option<Action>,
) -> Result<Action, Error> {
    unlocked()?.toolbox.update(&id, &patch, base.as_ref())
}

#[server(prefix = "/rpc", endpoint = "delete_action", input = Json, client = Tracked)]
pub async fn delete_action(id: ActionId) -> Result<Deleted, Error> {
    unlocked()?.toolbox.delete(&id)
}

#[server(prefix = "/rpc", endpoint = "restore_action", input = Json, client = Tracked)]
pub async fn restore_action(deleted: Deleted) -> Result<(), Error> {
    unlocked()?.toolbox.restore(&deleted)
}

#[server(prefix = "/rpc", endpoint = "reorder_actions", input = Json, client = Tracked)]
pub async fn reorder_actions(ids: Vec<ActionId>) -> Result<(), Error> {
    unlocked()?.toolbox.reorder(&ids)
}

#[server(prefix = "/rpc", endpoint = "import_actions", input = Json, client = Tracked)]
pub async fn import_actions(
    file: String,
    replace: bool,
    shown: Vec<Imported>,
) -> Result<usize, Error> {
    let done = unlocked()?
        .toolbox
        .import(file.as_bytes(), replace, Some(&shown))?;
    Ok(done.iter().filter(|item| item.outcome.is_saved()).count())
}

#[server(prefix = "/rpc", endpoint = "preview_import", input = Json)]
pub async fn preview_import(file: String) -> Result<Vec<Imported>, Error> {
    unlocked()?.toolbox.preview_import(file.as_bytes(), false)
}

/// A download that the server refuses would not say why.
#[server(prefix = "/rpc", endpoint = "check_export", input = Json)]
pub async fn check_export() -> Result<(), Error> {
    unlocked()?.toolbox.export().map(drop)
}

#[server(prefix = "/rpc", endpoint = "list_suggestions", input = Json)]
pub async fn list_suggestions(project_id: ProjectId) -> Result<Suggestions, Error> {
    unlocked()?.projects.suggestions(&project_id)
}
