//! What the person says. A prompt is stored before anything else happens to it.

use std::sync::Arc;

use super::{RunRequest, Service};
use crate::{
    backend::store::Namer,
    model::{
        action::{Action, Mode},
        action_fields::within,
        error::{Code, Result},
        fields::Fields,
        input, limits,
        message::{Body, Content, Delivery, MessageId},
        run::{Run, Sharing},
    },
};

impl Service {
    pub fn send_prompt(self: &Arc<Self>, session_id: &str, text: &str) -> Result<()> {
        self.session(session_id)?;
        if text.trim().is_empty() {
            return Err(Code::InvalidBody.because("The message is empty.").at("text"));
        }
        within("message", text, limits::MESSAGE_BYTES, Code::PromptTooLarge)?;
        self.enqueue(session_id, Content::new(text.to_owned()), None)?;
        self.use_session(session_id, text, Namer::FirstPrompt)
    }

    fn enqueue(
        self: &Arc<Self>,
        session_id: &str,
        content: Content,
        replaces: Option<MessageId>,
    ) -> Result<()> {
        let delivery = if self.agent_command().is_some() { Delivery::Queued } else { Delivery::Unsent };
        self.append(session_id, &Body::User { content, delivery }, replaces)?;
        if delivery == Delivery::Queued {
            self.wake_agent(session_id);
        }
        Ok(())
    }

    /// Sends a prompt that no agent has, or repeats one that went wrong.
    pub fn resend_prompt(self: &Arc<Self>, session_id: &str, id: MessageId) -> Result<()> {
        let _undisturbed = self.agents.delivering.lock();
        let Body::User { content, delivery } = self.message(session_id, id)?.body else {
            return Err(Code::MessageNotFound.because("That message is not a prompt."));
        };
        if self.agent_command().is_none() {
            return Err(Code::NoAgent.because("No agent is attached."));
        }
        self.end_retry_offers(session_id, id)?;
        if self.database.agent_memory(session_id)?.turn == Some(id) {
            self.abort(session_id)?;
        }
        self.enqueue(session_id, content, (delivery != Delivery::Sent).then_some(id))
    }

    fn end_retry_offers(&self, session_id: &str, id: MessageId) -> Result<()> {
        for message in self.database.waiting_messages(session_id)? {
            if let Body::Notice { text, retry } = message.body
                && retry == Some(id)
            {
                self.rewrite(session_id, message.id, &Body::Notice { text, retry: None })?;
            }
        }
        Ok(())
    }

    /// Takes back a prompt that no agent has yet, and gives its text.
    pub fn withdraw_prompt(&self, session_id: &str, id: MessageId) -> Result<String> {
        let _undisturbed = self.agents.delivering.lock();
        match self.message(session_id, id)?.body {
            Body::User { content, delivery: Delivery::Queued | Delivery::Unsent } => {
                self.remove_message(session_id, id)?;
                self.end_retry_offers(session_id, id)?;
                Ok(content.text().to_owned())
            }
            _ => Err(Code::MessageNotFound.because("The agent already has that message.")),
        }
    }

    /// A click on a plain chip, from a page that cannot show a dialog or insert text yet.
    pub fn press(self: &Arc<Self>, session_id: &str, action_id: &str) -> Result<()> {
        self.unlocked()?;
        let action = self.action(action_id)?;
        if !action.is_plain() {
            return Err(
                Code::InvalidInput.because(format!("\"{}\" needs the page to have loaded.", action.name))
            );
        }
        match action.prompt() {
            None => self.start_run(action_id, RunRequest::in_session(session_id, Fields::new())).map(drop),
            Some(prompt) if action.is_offered_in(&self.session(session_id)?.project_id) => {
                self.send_prompt(session_id, &prompt.text)
            }
            Some(_) => Err(Code::ActionDisabled.because(format!("\"{}\" is not offered here.", action.name))),
        }
    }

    /// Asks the agent to fix a failed run, whose digest goes ahead of the request.
    pub fn fix_run(self: &Arc<Self>, run_id: &str) -> Result<()> {
        let run = self.run(run_id)?;
        if !run.status.is_failure() {
            return Err(Code::RunNotFailed.because("That run has not failed."));
        }
        let session_id =
            run.session_id.ok_or_else(|| Code::SessionNotFound.because("That run has no session."))?;
        self.update_run(run_id, |stored| {
            (stored.run.sharing, stored.seen_bytes, stored.is_urgent) = (Sharing::Pending, 0, true)
        })?;
        let request = format!("\"{}\" failed. Find the cause in its output, and fix it.", run.name);
        self.enqueue(&session_id, Content::new(request), None)
    }

    /// The text and mode of the prompt that follows this failed run, or why there is none.
    pub(super) fn follow_up(&self, run: &Run, prompt_id: &str) -> Result<(String, Mode), String> {
        let action = self.action(prompt_id).ok().filter(|action| action.is_offered_in(&run.project_id));
        let Some((action, prompt)) = action.as_ref().zip(action.as_ref().and_then(Action::prompt)) else {
            return Err("The prompt that should follow a failure is deleted, disabled or for another project. Choose another in Settings.".into());
        };
        let values = input::resolve(&action.inputs, &Fields::new()).map_err(|error| {
            format!("The prompt \"{}\" could not follow this failure. {error}", action.name)
        })?;
        // A prompt that asks first is put in the composer, where the person decides.
        Ok((input::fill(&prompt.text, &values), if action.confirm { Mode::Insert } else { prompt.mode }))
    }
}
