//! Changed files, and Verify.

use leptos::{prelude::*, server_fn::codec::Json};

use super::tracked::Tracked;
#[cfg(feature = "ssr")]
use super::{service, unlocked};
#[cfg(feature = "ssr")]
use crate::backend::service::{Direction, Press};
use crate::model::{error::Error, ids::SessionId, message::MessageId};

/// As HTML: the diff of a file in a message, or with no message that of an uncommitted file. With
/// no paths either, it is the list of those.
#[server(prefix = "/rpc", endpoint = "read_changes", input = Json)]
pub async fn read_changes(
    session_id: SessionId,
    message_id: Option<MessageId>,
    paths: Vec<String>,
) -> Result<String, Error> {
    let parts = unlocked()?;
    let project_id = parts.sessions.get(&session_id)?.project_id;
    match message_id {
        Some(id) => parts.turns.diffs_as_html(&session_id, id, &paths),
        None if paths.is_empty() => Ok(parts.uncommitted.as_html(&project_id).await),
        None => parts.uncommitted.diffs_as_html(&project_id, &paths).await,
    }
}

/// No paths means all.
#[server(prefix = "/rpc", endpoint = "revert_changes", input = Json, client = Tracked)]
pub async fn revert_changes(
    session_id: SessionId,
    message_id: MessageId,
    paths: Vec<String>,
    undo: bool,
) -> Result<(), Error> {
    let direction = if undo {
        Direction::Undo
    } else {
        Direction::Revert
    };
    let paths = Some(&paths[..]).filter(|paths| !paths.is_empty());
    unlocked()?
        .turns
        .revert(&session_id, message_id, paths, direction)
        .await
        .map(drop)
}

#[server(prefix = "/rpc", endpoint = "start_verify", input = Json, client = Tracked)]
pub async fn start_verify(session_id: SessionId) -> Result<(), Error> {
    unlocked()?
        .verifier
        .start(&Press::in_session(session_id))
        .map(drop)
}

#[server(prefix = "/rpc", endpoint = "set_auto_verify", input = Json, client = Tracked)]
pub async fn set_auto_verify(session_id: SessionId, is_on: bool) -> Result<(), Error> {
    service()
        .update_session(&session_id, None, Some(is_on))
        .map(drop)
}
