//! What the person says. A prompt is stored before anything else happens to it, and exactly once.

use std::sync::Arc;

use super::{
    agents::{Agents, Queue},
    random::new_id,
    storage::Storage,
    transcript::{Sessions, Transcript},
    turns::{Interruption, Turns},
};
use crate::{
    backend::{logging::OrLog, store::NameSource},
    model::{
        action_fields::within,
        error::{Code, Result},
        ids::{RunId, SessionId},
        image::ImageNumber,
        limits,
        message::{Body, Content, Delivery, Message, MessageId, UserMessage},
        run::Run,
    },
};

pub struct Prompts {
    pub(super) agents: Arc<Agents>,
    pub(super) queue: Arc<Queue>,
    pub(super) turns: Arc<Turns>,
    pub(super) transcript: Arc<Transcript>,
    pub(super) sessions: Arc<Sessions>,
    pub(super) storage: Arc<Storage>,
}

pub struct NewPrompt {
    pub text: String,
    /// A caller that cannot tell whether its prompt arrived sends it again with the same key.
    pub key: Option<String>,
    pub about_run: Option<RunId>,
}

impl NewPrompt {
    pub fn of(text: String) -> Self {
        Self {
            text,
            key: None,
            about_run: None,
        }
    }
}

/// `failed` has at least one run, and all are of one folder.
pub(super) fn request_to_fix(failed: &[Run], is_repeat: bool) -> String {
    let names: Vec<_> = failed
        .iter()
        .map(|run| format!("\"{}\"", run.name))
        .collect();
    let verb = match failed[0].is_running() {
        true => "is running, and its latest build has failed",
        false if is_repeat => "failed again",
        false => "failed",
    };
    let place = failed[0]
        .worktree()
        .map_or_default(|folder| format!(" in {folder}"));
    let whose = if failed.len() > 1 { "their" } else { "its" };
    format!(
        "{} {verb}{place}. Find the cause in {whose} output, and fix it.",
        names.join(", ")
    )
}

impl Prompts {
    pub fn send(&self, session_id: &SessionId, prompt: NewPrompt) -> Result<()> {
        self.sessions.get(session_id)?;
        if prompt.text.trim().is_empty() {
            return Err(Code::InvalidBody
                .because("The message is empty.")
                .at("text"));
        }
        within(
            "message",
            &prompt.text,
            limits::MESSAGE_BYTES,
            Code::PromptTooLarge,
        )?;
        within(
            "key",
            prompt.key.as_deref().unwrap_or_default(),
            limits::KEY_BYTES,
            Code::InvalidBody,
        )?;
        if self.transcript.images_in(session_id, &prompt.text)?.len() > limits::IMAGES_IN_PROMPT {
            let limit = limits::IMAGES_IN_PROMPT;
            return Err(Code::PromptTooLarge
                .because(format!("The message has more than {limit} images."))
                .at("text"));
        }
        let _undisturbed = self.queue.lock();
        if !prompt.key.as_ref().map_or(Ok(false), |key| {
            self.storage.database.has_had_key(session_id, key)
        })? {
            let text = prompt.text.clone();
            self.turns.interrupt(session_id, Interruption::Prompt);
            self.enqueue(session_id, prompt, None)?;
            self.sessions
                .mark_used(session_id, &text, NameSource::FirstPrompt);
        }
        Ok(())
    }

    /// Stores an image for a prompt to name.
    pub fn add_image(&self, session_id: &SessionId, bytes: &[u8]) -> Result<ImageNumber> {
        if self.agents.state(session_id)?.offer.text_only {
            return Err(Code::InvalidBody.because("This agent takes no images."));
        }
        self.transcript.add_image(session_id, bytes)
    }

    /// Sends a prompt that no agent has, or repeats one that went wrong. Each is repeated once: the
    /// repeat is a message of its own, which can be repeated in turn.
    pub fn resend(&self, session_id: &SessionId, id: MessageId) -> Result<()> {
        let _undisturbed = self.queue.lock();
        let key = format!("again:{id}");
        if !self.storage.database.has_had_key(session_id, &key)? {
            let Body::User(UserMessage {
                content,
                delivery,
                about_run,
                ..
            }) = self.transcript.get(session_id, id)?.body
            else {
                return Err(Code::MessageNotFound.because("That message is not a prompt."));
            };
            if !self.agents.is_attached() {
                return Err(Code::NoAgent.because("No agent is attached."));
            }
            if self.agents.is_answering(session_id, id)? {
                self.agents.stop_work(session_id);
            }
            self.turns.interrupt(session_id, Interruption::Prompt);
            let again = NewPrompt {
                text: content.text().to_owned(),
                key: Some(key),
                about_run,
            };
            self.enqueue(
                session_id,
                again,
                (delivery != Delivery::Sent).then_some(id),
            )?;
        }
        self.end_retry_offers(session_id, id);
        Ok(())
    }

    /// Takes back a prompt that no agent has yet.
    pub fn withdraw(&self, session_id: &SessionId, id: MessageId) -> Result<()> {
        let _undisturbed = self.queue.lock();
        if self
            .transcript
            .get(session_id, id)?
            .prompt()
            .is_none_or(|prompt| prompt.delivery == Delivery::Sent)
        {
            return Err(Code::MessageNotFound.because("The agent already has that message."));
        }
        self.transcript.remove(session_id, id)?;
        self.end_retry_offers(session_id, id);
        Ok(())
    }

    /// Takes back the prompt about a run, if no agent has it yet.
    pub(super) fn withdraw_about(&self, session_id: &SessionId, run_id: &RunId) -> Result<()> {
        let prompt = self.storage.database.prompt_about(session_id, run_id)?;
        match prompt.map(|prompt| self.withdraw(session_id, prompt.id)) {
            Some(Err(error)) if error.code != Code::MessageNotFound => Err(error),
            _ => Ok(()),
        }
    }

    pub(super) fn has_queued(&self, session_id: &SessionId) -> bool {
        let waiting = self.transcript.waiting(session_id).unwrap_or_default();
        waiting
            .iter()
            .any(|message| message.queued_prompt().is_some())
    }

    /// While a prompt about this run waits or is being answered, another adds nothing.
    pub(super) fn ask_once_about(
        &self,
        session_id: &SessionId,
        run_id: &RunId,
        text: String,
    ) -> Result<()> {
        let _undisturbed = self.queue.lock();
        let earlier = self.storage.database.prompt_about(session_id, run_id)?;
        let replaces = match earlier
            .as_ref()
            .and_then(|message| Some((message.id, message.prompt()?.delivery)))
        {
            Some((_, Delivery::Queued)) => return Ok(()),
            Some((id, Delivery::Sent)) if self.agents.is_answering(session_id, id)? => {
                return Ok(());
            }
            Some((id, Delivery::Unsent)) => Some(id),
            _ => None,
        };
        self.enqueue(
            session_id,
            NewPrompt {
                about_run: Some(run_id.clone()),
                ..NewPrompt::of(text)
            },
            replaces,
        )?;
        if let Some(id) = replaces {
            self.end_retry_offers(session_id, id);
        }
        Ok(())
    }

    fn enqueue(
        &self,
        session_id: &SessionId,
        prompt: NewPrompt,
        replaces: Option<MessageId>,
    ) -> Result<()> {
        let delivery = if self.agents.is_attached() {
            Delivery::Queued
        } else {
            Delivery::Unsent
        };
        let message = UserMessage {
            content: Content::new(prompt.text),
            delivery,
            key: Some(prompt.key.unwrap_or_else(new_id)),
            about_run: prompt.about_run,
        };
        self.transcript
            .append_in_place_of(replaces, session_id, &Body::User(message))?;
        if delivery == Delivery::Queued {
            self.agents.wake(session_id);
        }
        Ok(())
    }

    fn end_retry_offers(&self, session_id: &SessionId, prompt: MessageId) {
        let end = |message: Message| match message.body {
            Body::Notice { text, retry, .. } if retry == Some(prompt) => {
                self.transcript
                    .rewrite(session_id, message.id, &Body::notice(text, None))
            }
            _ => Ok(()),
        };
        let ended = self
            .transcript
            .waiting(session_id)
            .and_then(|waiting| waiting.into_iter().try_for_each(end));
        ended.or_log_for(session_id, "an offer to retry stays");
    }
}
