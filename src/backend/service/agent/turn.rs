//! One prompt, from the queue to the end of the agent's answer.

use std::time::Duration;

use tokio::time::Instant;

use super::{
    attendant::{Attendant, Step},
    scribe::Scribe,
};
use crate::{
    backend::{
        acp::{Agent, Ending},
        service::{digests::Briefing, noting},
    },
    model::{
        error::{Code, Result},
        message::{Body, Delivery, MessageId, UserMessage},
        session::Phase,
    },
};

/// After this long without a word, the person is told and offered a retry. The turn goes on.
const QUIET: Duration = Duration::from_secs(30);
/// How long an agent has to end its turn after Stop.
const STOP_GRACE: Duration = Duration::from_secs(4);

impl Attendant<'_> {
    /// Delivers one prompt, and says whether the agent is fit for another.
    pub(super) async fn turn(
        &mut self,
        agent: &mut Agent,
        queued: MessageId,
        prompt: UserMessage,
    ) -> Result<bool> {
        let (service, session_id) = (self.service, self.session_id);
        let words = prompt.content.text().to_owned();
        // Text ahead of a slash command would turn it into prose.
        let is_command = service.database.agent_memory(session_id)?.offer.has_command(&words);
        let briefing = if is_command {
            Briefing::default()
        } else {
            service.briefing(session_id, prompt.about_run.as_deref()).await?
        };
        self.scribe.flush()?;
        let Some(id) = self.take_from_queue(queued, prompt)? else { return Ok(true) };
        service.mark_briefed(session_id, &briefing);
        self.scribe = Scribe::new(service, session_id);
        agent.prompt([briefing.text, words].into_iter().filter(|text| !text.is_empty()).collect());

        let (outcome, was_stopped) = self.await_reply(agent, id).await;
        let has_replied = self.scribe.has_written;
        self.scribe.end_passage()?;
        service.withdraw_questions(session_id)?;
        service.take_back_briefing(session_id)?;
        self.remember(|memory| memory.turn = None)?;
        let is_fit = outcome.is_ok();
        match outcome.unwrap_or_else(|error| Err(error.message)) {
            _ if was_stopped => self.notice("Stopped.".into(), None)?,
            Ok(Ending::Finished) if has_replied || is_command => return Ok(is_fit),
            Ok(Ending::Finished | Ending::Cancelled) => {
                self.notice("The agent ended its turn without a reply.".into(), Some(id))?
            }
            Ok(Ending::Stopped(reason)) => self.notice(reason, None)?,
            Err(cause) => self.notice(cause, Some(id))?,
        };
        Ok(is_fit)
    }

    /// The outer error means that the agent is of no more use. Also says whether the person pressed Stop.
    async fn await_reply(
        &mut self,
        agent: &mut Agent,
        id: MessageId,
    ) -> (Result<Result<Ending, String>>, bool) {
        let (mut deadline, mut was_stopped, mut warning) = (Some(Instant::now() + QUIET), false, None);
        loop {
            let step = self.step(agent, deadline).await;
            if let Some(warning) = warning.take_if(|_| !matches!(step, Ok(Step::Wake | Step::Picked))) {
                let _ = self.service.remove_message(self.session_id, warning);
            }
            match step {
                Ok(Step::TurnEnded(ending)) => return (Ok(ending), was_stopped),
                Err(error) => return (Err(error), was_stopped),
                Ok(Step::Deadline) if was_stopped => {
                    return (Err(Code::InvalidAgent.because("The agent did not stop.")), true);
                }
                Ok(Step::Deadline) => {
                    let text = format!(
                        "The agent has said nothing for {} s. Its model may be slow or unreachable.",
                        QUIET.as_secs()
                    );
                    (deadline, warning) = (None, self.notice(text, Some(id)).ok());
                }
                Ok(Step::FirstWord) => {
                    noting("a briefing may go again", self.service.confirm_briefing(self.session_id));
                    deadline = deadline.filter(|_| was_stopped);
                }
                Ok(Step::Abort) if !was_stopped => {
                    (deadline, was_stopped) = (Some(Instant::now() + STOP_GRACE), true);
                    self.set_phase(Phase::Stopping);
                    agent.cancel();
                    let _ = self.service.withdraw_questions(self.session_id);
                }
                Ok(_) => {}
            }
        }
    }

    pub(super) fn queued(&self) -> Result<Option<(MessageId, UserMessage)>> {
        let waiting = self.service.database.waiting_messages(self.session_id)?;
        Ok(waiting.iter().find_map(|message| Some((message.id, message.queued_prompt()?.clone()))))
    }

    /// Makes the prompt the one being answered, at the end of the transcript, unless it has been withdrawn.
    fn take_from_queue(&self, id: MessageId, prompt: UserMessage) -> Result<Option<MessageId>> {
        let (service, body) = (self.service, Body::User(UserMessage { delivery: Delivery::Sent, ..prompt }));
        let _undisturbed = service.agents.delivering.lock();
        let newest = service.database.messages(self.session_id, None, 1, |_| true)?.messages.pop();
        let sent = match self.queued()? {
            Some((first, _)) if first == id && newest.is_some_and(|newest| newest.id == id) => {
                service.rewrite(self.session_id, id, &body).map(|()| id)?
            }
            Some((first, _)) if first == id => service.append(self.session_id, &body, Some(id))?,
            _ => return Ok(None),
        };
        // It is marked as sent, so it must go.
        noting("a turn was not noted", self.remember(|memory| memory.turn = Some(sent)));
        Ok(Some(sent))
    }

    /// Keeps a prompt that could not be delivered, for the person to send again.
    pub(super) fn set_aside(&self, id: MessageId, cause: Option<String>) -> Result<()> {
        let Some((_, prompt)) = self.queued()?.filter(|(first, _)| *first == id) else { return Ok(()) };
        let unsent = UserMessage { delivery: Delivery::Unsent, ..prompt };
        self.service.rewrite(self.session_id, id, &Body::User(unsent))?;
        cause.map(|cause| self.notice(cause, Some(id))).transpose().map(drop)
    }
}
