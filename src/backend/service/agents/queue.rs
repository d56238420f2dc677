//! The prompts that wait for an agent. They are messages of the transcript, so a restart loses
//! none.

use std::sync::Arc;

use parking_lot::{Mutex, MutexGuard};

use crate::{
    backend::{locks::Acquire, service::transcript::Transcript},
    model::{
        error::Result,
        ids::SessionId,
        message::{Body, Delivery, MessageId, UserMessage},
    },
};

pub struct Queue {
    changing: Mutex<()>,
    transcript: Arc<Transcript>,
}

pub(super) struct Queued {
    pub id: MessageId,
    pub prompt: UserMessage,
}

impl Queue {
    pub fn new(transcript: Arc<Transcript>) -> Arc<Self> {
        Arc::new(Self {
            changing: Mutex::default(),
            transcript,
        })
    }

    /// Held while a prompt enters or leaves, so that it is delivered or withdrawn but never both.
    pub fn lock(&self) -> MutexGuard<'_, ()> {
        self.changing.acquire()
    }

    pub(super) fn first(&self, session_id: &SessionId) -> Result<Option<Queued>> {
        let waiting = self.transcript.waiting(session_id)?;
        Ok(waiting.iter().find_map(|message| {
            Some(Queued {
                id: message.id,
                prompt: message.queued_prompt()?.clone(),
            })
        }))
    }

    /// Marks the first prompt as sent, moves it to the end of the transcript, and gives its id
    /// there. `None` if it is no longer `id`. The caller holds `lock`.
    pub(super) fn take(&self, session_id: &SessionId, id: MessageId) -> Result<Option<MessageId>> {
        let Some(first) = self.first(session_id)?.filter(|first| first.id == id) else {
            return Ok(None);
        };
        let sent = Body::User(UserMessage {
            delivery: Delivery::Sent,
            ..first.prompt
        });
        if self.transcript.last_id(session_id)? == Some(id) {
            self.transcript
                .rewrite(session_id, id, &sent)
                .map(|()| Some(id))
        } else {
            self.transcript
                .append_in_place_of(Some(id), session_id, &sent)
                .map(Some)
        }
    }

    /// Keeps the prompts that could not be delivered, for the person to send again. It takes all of
    /// them, so that none goes without those before it. The caller holds `lock`.
    pub(super) fn set_aside(&self, session_id: &SessionId, cause: Option<&str>) -> Result<()> {
        let mut first = None;
        while let Some(Queued { id, prompt }) = self.first(session_id)? {
            let unsent = UserMessage {
                delivery: Delivery::Unsent,
                ..prompt
            };
            self.transcript
                .rewrite(session_id, id, &Body::User(unsent))?;
            first.get_or_insert(id);
        }
        if let Some(cause) = cause.filter(|_| first.is_some()) {
            self.transcript
                .append(session_id, &Body::notice(cause, first))?;
        }
        Ok(())
    }
}
