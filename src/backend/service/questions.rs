//! Permission requests, which wait in the transcript for the person's answer.

use std::collections::HashMap;

use parking_lot::Mutex;
use tokio::sync::oneshot;

use super::{Change, Presser, Service};
use crate::model::{
    agent::Permission,
    error::{Code, Result},
    message::{Body, MessageId},
};

/// Where each open question's answer goes. Dropping a sender tells the asker that none will come.
#[derive(Default)]
pub(super) struct Questions(Mutex<HashMap<MessageId, Question>>);

struct Question {
    session_id: String,
    asker: Presser,
    reply: oneshot::Sender<String>,
}

impl Service {
    pub(super) fn ask(
        &self,
        session_id: &str,
        asker: Presser,
        request: Permission,
        reply: oneshot::Sender<String>,
    ) -> Result<MessageId> {
        let mut open = self.questions.0.lock();
        let id = self.append(session_id, &Body::Permission { request, answer: None }, None)?;
        open.insert(id, Question { session_id: session_id.to_owned(), asker, reply });
        self.announce(Change::Workspace);
        Ok(id)
    }

    pub(super) fn asking_sessions(&self) -> Vec<String> {
        self.questions.0.lock().values().map(|question| question.session_id.clone()).collect()
    }

    pub fn answer(&self, session_id: &str, id: MessageId, option_id: &str) -> Result<()> {
        let mut open = self.questions.0.lock();
        let Body::Permission { request, answer: None } = self.message(session_id, id)?.body else {
            return Err(Code::MessageNotFound.because("That question is no longer open."));
        };
        let option = request.options.iter().find(|option| option.id == option_id);
        let answer = Some(
            option.ok_or_else(|| Code::InvalidBody.because("That is not one of the options."))?.name.clone(),
        );
        self.rewrite(session_id, id, &Body::Permission { request, answer })?;
        open.remove(&id).map(|question| question.reply.send(option_id.to_owned()));
        self.announce(Change::Workspace);
        Ok(())
    }

    pub(super) fn withdraw_question(&self, session_id: &str, id: MessageId) -> Result<()> {
        let mut open = self.questions.0.lock();
        if open.remove(&id).is_some() {
            self.announce(Change::Workspace);
        }
        match self.message(session_id, id)?.body {
            Body::Permission { request, answer: None } => self.rewrite(
                session_id,
                id,
                &Body::Permission { request, answer: Some("Not answered".into()) },
            ),
            _ => Ok(()),
        }
    }

    /// All but those that an agent outside the app is waiting on, which are no part of the session's turns.
    pub(super) fn withdraw_questions(&self, session_id: &str) -> Result<()> {
        let is_outsiders =
            |id| self.questions.0.lock().get(&id).is_some_and(|open| open.asker == Presser::OutsideAgent);
        let waiting = self.database.waiting_messages(session_id)?;
        let questions = waiting.iter().filter(|message| matches!(message.body, Body::Permission { .. }));
        let mut own = questions.filter(|question| !is_outsiders(question.id));
        own.try_for_each(|question| self.withdraw_question(session_id, question.id))
    }

    /// Tells everyone who asks in a session that no answer will come.
    pub(super) fn drop_questions(&self, session_id: &str) {
        self.questions.0.lock().retain(|_, question| question.session_id != session_id);
    }
}
