//! Permission requests and other questions, which wait in the transcript for the person's answer.

use std::{collections::HashMap, sync::Arc};

use parking_lot::Mutex;
use tokio::sync::oneshot;

use super::Transcript;
use crate::{
    backend::{
        locks::Acquire,
        service::{
            actor::Actor,
            changes::{Change, Changes},
        },
    },
    model::{
        agent::{Answer, Permission},
        error::{Code, Result},
        form::{self, Field},
        ids::SessionId,
        message::{Body, MessageId},
    },
};

pub struct Questions {
    open: Mutex<HashMap<MessageId, Question>>,
    /// Held across the write to the transcript, which pages that only read `open` must not wait
    /// for.
    changing: Mutex<()>,
    transcript: Arc<Transcript>,
    changes: Changes,
}

struct Question {
    session_id: SessionId,
    asker: Actor,
    /// Dropping it tells the asker that no answer will come.
    reply: oneshot::Sender<Answer>,
}

impl Questions {
    pub fn new(transcript: Arc<Transcript>, changes: Changes) -> Arc<Self> {
        Arc::new(Self {
            open: Mutex::default(),
            changing: Mutex::default(),
            transcript,
            changes,
        })
    }

    pub fn ask(
        &self,
        session_id: &SessionId,
        asker: Actor,
        request: Permission,
        reply: oneshot::Sender<Answer>,
    ) -> Result<MessageId> {
        let _undisturbed = self.changing.acquire();
        let id = self.transcript.append(
            session_id,
            &Body::Permission {
                request,
                answer: None,
            },
        )?;
        self.open.lock().insert(
            id,
            Question {
                session_id: session_id.clone(),
                asker,
                reply,
            },
        );
        self.changes.announce(Change::Workspace);
        Ok(id)
    }

    pub fn asking_sessions(&self) -> Vec<SessionId> {
        self.open
            .lock()
            .values()
            .map(|question| question.session_id.clone())
            .collect()
    }

    pub fn answer(&self, session_id: &SessionId, id: MessageId, mut given: Answer) -> Result<()> {
        let _undisturbed = self.changing.acquire();
        let Body::Permission {
            mut request,
            answer: None,
        } = self.transcript.get(session_id, id)?.body
        else {
            return Err(Code::MessageNotFound.because("That question is no longer open."));
        };
        let option = request
            .options
            .iter()
            .find(|option| option.id == given.option_id);
        let option =
            option.ok_or_else(|| Code::InvalidBody.because("That is not one of the options."))?;
        if option.allows {
            given.values = form::fill_in(&mut request.fields, &given.values)?;
        } else {
            form::clear(&mut request.fields);
        }
        let words: Vec<_> = request.fields.iter().filter_map(Field::in_words).collect();
        let answer = Some(if words.is_empty() {
            option.name.clone()
        } else {
            words.join("; ")
        });
        self.transcript
            .rewrite(session_id, id, &Body::Permission { request, answer })?;
        self.open
            .lock()
            .remove(&id)
            .map(|question| question.reply.send(given));
        self.changes.announce(Change::Workspace);
        Ok(())
    }

    pub fn withdraw(&self, session_id: &SessionId, id: MessageId) -> Result<()> {
        let _undisturbed = self.changing.acquire();
        if self.open.lock().remove(&id).is_some() {
            self.changes.announce(Change::Workspace);
        }
        let body = self
            .transcript
            .find(session_id, id)?
            .map(|message| message.body);
        let Some(Body::Permission {
            mut request,
            answer: None,
        }) = body
        else {
            return Ok(());
        };
        form::clear(&mut request.fields);
        self.transcript.rewrite(
            session_id,
            id,
            &Body::Permission {
                request,
                answer: Some("Not answered".into()),
            },
        )
    }

    /// Withdraws what the session's own agent asked. An outside agent's questions are no part of
    /// its turns.
    pub fn withdraw_of_turn(&self, session_id: &SessionId) -> Result<()> {
        let is_outsiders = |id| {
            // A question that is being asked is in the transcript before it is in `open`.
            let _undisturbed = self.changing.acquire();
            self.open
                .lock()
                .get(&id)
                .is_some_and(|open| open.asker == Actor::OutsideAgent)
        };
        let waiting = self.transcript.waiting(session_id)?;
        let questions = waiting
            .iter()
            .filter(|message| matches!(message.body, Body::Permission { .. }));
        let mut own = questions.filter(|question| !is_outsiders(question.id));
        own.try_for_each(|question| self.withdraw(session_id, question.id))
    }

    /// Tells everyone who asks in a session that no answer will come.
    pub fn abandon(&self, session_id: &SessionId) {
        let _undisturbed = self.changing.acquire();
        self.open
            .lock()
            .retain(|_, question| question.session_id != *session_id);
    }
}
