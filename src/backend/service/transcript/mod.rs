//! Sessions and their messages. A run's card is a message too, which `runs` writes.

mod images;
mod questions;
mod sessions;
#[cfg(test)]
mod tests;

use std::sync::Arc;

pub use images::Image;
pub use questions::Questions;
pub use sessions::Sessions;

use super::{access::Access, changes::Changes, storage::Storage};
use crate::model::{
    agent::Progress,
    error::{Code, Result},
    ids::SessionId,
    limits,
    message::{Body, Message, MessageId, MessagePage},
};

pub struct Transcript {
    access: Access,
    storage: Arc<Storage>,
    changes: Changes,
}

impl Transcript {
    pub fn new(access: Access, storage: Arc<Storage>, changes: Changes) -> Arc<Self> {
        Arc::new(Self {
            access,
            storage,
            changes,
        })
    }

    /// The latest messages, or those before an earlier page.
    pub fn page(
        &self,
        session_id: &SessionId,
        before: Option<MessageId>,
        limit: Option<u32>,
    ) -> Result<MessagePage> {
        let limit = limits::page_size(limit, 200);
        self.storage
            .database
            .messages(session_id, before, limit, |message| {
                self.access.shows_message(message)
            })
    }

    /// Of its last message, also if that is hidden.
    pub fn last_id(&self, session_id: &SessionId) -> Result<Option<MessageId>> {
        let last = self
            .storage
            .database
            .messages(session_id, None, 1, |_| true)?
            .messages
            .pop();
        Ok(last.map(|message| message.id))
    }

    /// Of all its messages, the hidden ones too, in order.
    pub fn ids(&self, session_id: &SessionId) -> Result<Vec<MessageId>> {
        self.storage.database.message_ids(session_id)
    }

    pub fn find(&self, session_id: &SessionId, id: MessageId) -> Result<Option<Message>> {
        Ok(self
            .storage
            .database
            .message(session_id, id)?
            .filter(|message| self.access.shows_message(message)))
    }

    pub fn get(&self, session_id: &SessionId, id: MessageId) -> Result<Message> {
        self.find(session_id, id)?
            .ok_or_else(|| Code::MessageNotFound.because("That message is no longer there."))
    }

    /// Queued prompts, unfinished calls, open questions and offers to retry, the oldest first.
    pub fn waiting(&self, session_id: &SessionId) -> Result<Vec<Message>> {
        self.storage.database.waiting_messages(session_id)
    }

    /// Marks every unfinished call as stopped, once its agent has ended.
    pub fn stop_calls(&self, session_id: &SessionId) -> Result<()> {
        for Message { id, mut body, .. } in self.waiting(session_id)? {
            if let Body::ToolCall { call } = &mut body {
                call.status = Progress::Stopped;
                self.rewrite(session_id, id, &body)?;
            }
        }
        Ok(())
    }

    pub fn append(&self, session_id: &SessionId, body: &Body) -> Result<MessageId> {
        self.append_in_place_of(None, session_id, body)
    }

    /// The earlier message is removed in the same step.
    pub fn append_in_place_of(
        &self,
        earlier: Option<MessageId>,
        session_id: &SessionId,
        body: &Body,
    ) -> Result<MessageId> {
        let id = self
            .storage
            .database
            .add_message(session_id, body, earlier)?;
        let id = id.ok_or_else(|| {
            Code::MessageNotFound.because("That message or its session is no longer there.")
        })?;
        earlier
            .into_iter()
            .chain([id])
            .for_each(|id| self.changes.announce_message(session_id, id));
        Ok(id)
    }

    pub fn rewrite(&self, session_id: &SessionId, id: MessageId, body: &Body) -> Result<()> {
        self.storage.database.update_message(id, body)?;
        self.changes.announce_message(session_id, id);
        Ok(())
    }

    pub fn remove(&self, session_id: &SessionId, id: MessageId) -> Result<()> {
        self.storage.database.delete_message(id)?;
        self.changes.announce_message(session_id, id);
        Ok(())
    }
}
