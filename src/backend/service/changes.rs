//! Tells open pages what to look at again.

use std::sync::Arc;

use tokio::sync::{OwnedSemaphorePermit, Semaphore, broadcast};

use crate::model::{
    error::{Code, Result},
    ids::SessionId,
    limits,
    message::MessageId,
};

/// It names a thing, and carries no state.
#[derive(Clone, Debug, PartialEq)]
pub enum Change {
    Workspace,
    Toolbox,
    Runs,
    Message(SessionId, MessageId),
    Agent(SessionId),
    /// The model that a session without a conversation would get.
    Models,
    /// The files in it, or what git says of them.
    Folder(String),
    Verdict(SessionId, MessageId),
}

#[derive(Clone)]
pub struct Changes {
    sender: broadcast::Sender<Change>,
    clients: Arc<Semaphore>,
}

impl Changes {
    pub fn new() -> Self {
        Self {
            sender: broadcast::Sender::new(1024),
            clients: Arc::new(Semaphore::new(limits::LIVE_CLIENTS)),
        }
    }

    pub fn announce(&self, change: Change) {
        // It fails only when no page is open.
        _ = self.sender.send(change);
    }

    pub fn announce_message(&self, session_id: &SessionId, id: MessageId) {
        self.announce(Change::Message(session_id.clone(), id));
    }

    pub fn subscribe(&self) -> broadcast::Receiver<Change> {
        self.sender.subscribe()
    }

    /// Counts a page or a stream against the limit, for as long as the permit is kept.
    pub fn admit_client(&self) -> Result<OwnedSemaphorePermit> {
        Arc::clone(&self.clients).try_acquire_owned().map_err(|_| {
            Code::TooManyClients.because(format!(
                "{} pages and streams are already open.",
                limits::LIVE_CLIENTS
            ))
        })
    }
}
