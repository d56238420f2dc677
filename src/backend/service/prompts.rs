//! What the person says. A prompt is stored before anything else happens to it, and exactly once.

use std::sync::Arc;

use super::{Press, Service, new_id, noting};
use crate::{
    backend::store::Namer,
    model::{
        action::Mode,
        action_fields::within,
        error::{Code, Result},
        fields::Fields,
        limits,
        message::{Body, Content, Delivery, Message, MessageId, UserMessage},
        run::{Run, Sharing},
    },
};

pub struct NewPrompt {
    pub text: String,
    /// A caller that cannot tell whether its prompt arrived sends it again with the same key.
    pub key: Option<String>,
    pub about_run: Option<String>,
}

impl NewPrompt {
    pub fn of(text: String) -> Self {
        Self { text, key: None, about_run: None }
    }
}

impl Service {
    pub fn send_prompt(self: &Arc<Self>, session_id: &str, prompt: NewPrompt) -> Result<()> {
        self.session(session_id)?;
        if prompt.text.trim().is_empty() {
            return Err(Code::InvalidBody.because("The message is empty.").at("text"));
        }
        within("message", &prompt.text, limits::MESSAGE_BYTES, Code::PromptTooLarge)?;
        within("key", prompt.key.as_deref().unwrap_or_default(), limits::KEY_BYTES, Code::InvalidBody)?;
        let _undisturbed = self.agents.delivering.lock();
        if !prompt.key.as_ref().map_or(Ok(false), |key| self.database.has_had_key(session_id, key))? {
            let text = prompt.text.clone();
            self.enqueue(session_id, prompt, None)?;
            self.use_session(session_id, &text, Namer::FirstPrompt);
        }
        Ok(())
    }

    fn enqueue(
        self: &Arc<Self>,
        session_id: &str,
        prompt: NewPrompt,
        replaces: Option<MessageId>,
    ) -> Result<()> {
        let delivery = if self.agent_command().is_some() { Delivery::Queued } else { Delivery::Unsent };
        let NewPrompt { text, key, about_run } = prompt;
        let message = UserMessage {
            content: Content::new(text),
            delivery,
            key: key.or_else(|| Some(new_id())),
            about_run,
        };
        self.append(session_id, &Body::User(message), replaces)?;
        if delivery == Delivery::Queued {
            self.wake_agent(session_id);
        }
        Ok(())
    }

    /// Sends a prompt that no agent has, or repeats one that went wrong. Each is repeated once: the
    /// repeat is a message of its own, which can be repeated in turn.
    pub fn resend_prompt(self: &Arc<Self>, session_id: &str, id: MessageId) -> Result<()> {
        let _undisturbed = self.agents.delivering.lock();
        let key = format!("again:{id}");
        if !self.database.has_had_key(session_id, &key)? {
            let Body::User(UserMessage { content, delivery, about_run, .. }) =
                self.message(session_id, id)?.body
            else {
                return Err(Code::MessageNotFound.because("That message is not a prompt."));
            };
            if self.agent_command().is_none() {
                return Err(Code::NoAgent.because("No agent is attached."));
            }
            if self.database.agent_memory(session_id)?.turn == Some(id) {
                self.abort(session_id)?;
            }
            let again = NewPrompt { text: content.text().to_owned(), key: Some(key), about_run };
            self.enqueue(session_id, again, (delivery != Delivery::Sent).then_some(id))?;
        }
        self.end_retry_offers(session_id, id);
        Ok(())
    }

    fn end_retry_offers(&self, session_id: &str, id: MessageId) {
        let end = |message: Message| match message.body {
            Body::Notice { text, retry, .. } if retry == Some(id) => {
                self.rewrite(session_id, message.id, &Body::notice(text, None))
            }
            _ => Ok(()),
        };
        let waiting = self.database.waiting_messages(session_id);
        noting("an offer to retry stays", waiting.and_then(|waiting| waiting.into_iter().try_for_each(end)));
    }

    /// Takes back a prompt that no agent has yet.
    pub fn withdraw_prompt(&self, session_id: &str, id: MessageId) -> Result<()> {
        let _undisturbed = self.agents.delivering.lock();
        if self.message(session_id, id)?.prompt().is_none_or(|prompt| prompt.delivery == Delivery::Sent) {
            return Err(Code::MessageNotFound.because("The agent already has that message."));
        }
        self.remove_message(session_id, id)?;
        self.end_retry_offers(session_id, id);
        Ok(())
    }

    /// Asks the agent to fix a failed run, whose digest goes with the request. While such a request waits
    /// or is being answered, another adds nothing.
    pub fn fix_run(self: &Arc<Self>, run_id: &str) -> Result<()> {
        let run = self.run_for_agent(run_id)?.run;
        if !run.status.is_failure() {
            return Err(Code::RunNotFailed.because("That run has not failed."));
        }
        if run.sharing == Sharing::Held {
            return Err(Code::RunHeld.because("That run is held back from the agent. Share it first."));
        }
        let session_id = run
            .session_id
            .as_deref()
            .ok_or_else(|| Code::SessionNotFound.because("That run has no session."))?;
        let _undisturbed = self.agents.delivering.lock();
        let earlier = self.database.prompt_about(session_id, run_id)?;
        let earlier = earlier.as_ref().and_then(|message| Some((message.id, message.prompt()?.delivery)));
        let replaces = match earlier {
            Some((_, Delivery::Queued)) => return Ok(()),
            Some((id, Delivery::Sent)) if self.database.agent_memory(session_id)?.turn == Some(id) => {
                return Ok(());
            }
            Some((id, Delivery::Unsent)) => Some(id),
            _ => None,
        };
        let place = run.worktree().map(|folder| format!(" in {folder}"));
        let text = format!(
            "\"{}\" failed{}. Find the cause in its output, and fix it.",
            run.name,
            place.unwrap_or_default()
        );
        self.enqueue(
            session_id,
            NewPrompt { text, key: None, about_run: Some(run_id.to_owned()) },
            replaces,
        )?;
        replaces.into_iter().for_each(|id| self.end_retry_offers(session_id, id));
        Ok(())
    }

    /// The text and mode of the prompt that follows this failed run, or why there is none.
    pub(super) fn follow_up(&self, run: &Run, prompt_id: &str) -> Result<(String, Mode), String> {
        let press = Press { project_id: Some(run.project_id.clone()), ..Press::default() };
        let action = self.action(prompt_id).ok().filter(|action| self.accept(action, &press).is_ok());
        let Some((action, prompt)) = action.as_ref().and_then(|action| Some((action, action.prompt()?)))
        else {
            return Err("The prompt that should follow a failure is deleted, disabled or for another project. Choose another in Settings.".into());
        };
        let text = action.filled(&Fields::new()).map_err(|error| {
            format!("The prompt \"{}\" could not follow this failure. {error}", action.name)
        })?;
        // A prompt that asks first is put in the composer, where the person decides.
        Ok((text, if action.confirm { Mode::Insert } else { prompt.mode }))
    }
}
