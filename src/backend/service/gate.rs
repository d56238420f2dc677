//! The service as doors see it, and the one place where `MINIMAL_UI` locks operations.
//!
//! Every operation of every part is behind `unlocked`, a new one too. To leave one open under
//! `MINIMAL_UI`, give it a method in the second block below.

use std::{path::Path, sync::Arc};

use super::{
    access::Access,
    export,
    feed::Feed,
    parts::Parts,
    presses::{Attempt, Press},
    projects::Place,
    prompts::NewPrompt,
    toolbox,
    tools::Caller,
    transcript::Image,
    upkeep,
};
use crate::{
    backend::{
        config::{Config, OWN_SECRETS},
        logging::OrLog,
        store::{Contact, DataFolder},
    },
    model::{
        action::Action,
        agent::Answer,
        error::{Code, Result},
        ids::{ActionId, ProjectId, SessionId},
        image::ImageNumber,
        live::{EntryPage, Snapshot},
        message::{MessageId, MessagePage},
        project::{Folder, Project},
        session::{AgentState, Session},
        toolbox::Problem,
    },
};

pub struct Service {
    access: Access,
    parts: Arc<Parts>,
}

impl Service {
    pub fn open(config: &Config) -> anyhow::Result<Arc<Self>> {
        let access = if config.minimal_ui {
            Access::ChatOnly
        } else {
            Access::Full
        };
        let parts = Arc::new(Parts::open(config, access)?);
        for (name, value) in OWN_SECRETS
            .into_iter()
            .zip([&config.api_key, &config.ui_password])
        {
            value
                .iter()
                .for_each(|value| parts.masks.add_own_secret(name, value));
        }
        Ok(Arc::new(Self { access, parts }))
    }

    /// Begins work, once the server knows its address. `key` is what lets people in.
    pub async fn start(&self, contact: &Contact, key: Option<&str>) -> Result<()> {
        key.into_iter()
            .chain([&*contact.token])
            .for_each(|key| self.parts.masks.add_own_secret("API_KEY", key));
        self.parts.storage.set_contact(contact.clone());
        upkeep::start(&self.parts).await
    }

    /// Ends every run and agent, and waits until that is recorded.
    pub async fn close(&self) {
        self.parts.tasks.close().await;
        self.parts
            .storage
            .database
            .checkpoint()
            .or_log("the write-ahead log was not emptied");
    }

    pub fn folder(&self) -> &DataFolder {
        &self.parts.storage.folder
    }

    pub fn unlocked(&self) -> Result<Arc<Parts>> {
        self.access.require_full().map(|()| Arc::clone(&self.parts))
    }
}

/// What works under `MINIMAL_UI` too. None of it may start, define or show a command there.
impl Service {
    pub fn snapshot(&self, session_id: Option<&SessionId>) -> Result<Snapshot> {
        self.parts.views.snapshot(session_id)
    }

    pub fn feed(&self) -> Result<Feed> {
        Feed::new(Arc::clone(&self.parts.views), &self.parts.changes)
    }

    /// Lends the list, and the file's problems.
    pub fn with_actions<R>(
        &self,
        read: impl FnOnce(Vec<&Action>, Option<Vec<&Problem>>) -> R,
    ) -> R {
        let listing = self.parts.toolbox.listing();
        let problems = self
            .access
            .shows_problems()
            .then(|| listing.broken.iter().chain(&listing.problems).collect());
        read(
            listing
                .items
                .iter()
                .filter(|action| self.access.shows_action(action))
                .collect(),
            problems,
        )
    }

    pub fn action(&self, id: &ActionId) -> Result<Action> {
        self.parts
            .toolbox
            .find(id)
            .filter(|action| self.access.shows_action(action))
            .ok_or_else(|| toolbox::not_found(id))
    }

    /// Under `MINIMAL_UI`, anything but a prompt is locked rather than missing.
    pub fn send_action(&self, id: &ActionId, press: &Press) -> Result<Attempt<()>> {
        let action = self
            .action(id)
            .or_else(|missing| self.access.require_full().and(Err(missing)))?;
        self.parts.presses.send(action, press)
    }

    pub fn projects(&self) -> Vec<Project> {
        self.parts.views.projects()
    }

    pub fn project_problems(&self) -> Vec<String> {
        self.parts.views.project_problems()
    }

    pub fn place_holding(&self, folder: &Path) -> Result<Place> {
        let place = self.parts.projects.place_holding(folder, None)?;
        Ok(Place {
            project: self.access.project_as_shown(place.project),
            ..place
        })
    }

    pub fn create_project(&self, name: Option<&str>, path: &str) -> Result<Project> {
        self.parts
            .projects
            .create(name, path)
            .inspect(|project| self.parts.views.prepare_for_runs(&project.id))
    }

    pub fn browse(&self, path: Option<&str>) -> Result<Folder> {
        self.parts.projects.folders.browse(path)
    }

    pub fn complete_folder(&self, typed: Option<&str>) -> Result<Folder> {
        self.parts.projects.folders.complete(typed)
    }

    pub fn sessions(
        &self,
        project_id: Option<&ProjectId>,
        search: Option<&str>,
    ) -> Result<Vec<Session>> {
        self.parts.sessions.list(project_id, search)
    }

    pub fn session(&self, id: &SessionId) -> Result<Session> {
        self.parts.sessions.get(id)
    }

    pub fn latest_session(&self, project_id: Option<&ProjectId>) -> Result<Option<Session>> {
        project_id.map_or_else(
            || self.parts.sessions.latest(),
            |id| self.parts.sessions.latest_in(id).map(Some),
        )
    }

    pub fn create_session(&self, project_id: &ProjectId, name: Option<&str>) -> Result<Session> {
        self.parts.sessions.create(project_id, name)
    }

    /// Under `MINIMAL_UI`, only the name can be set.
    pub fn update_session(
        &self,
        id: &SessionId,
        name: Option<&str>,
        auto_verify: Option<bool>,
    ) -> Result<Session> {
        let sessions = &self.parts.sessions;
        auto_verify.map_or(Ok(()), |_| self.access.require_full())?;
        let renamed = name.map(|name| sessions.rename(id, name)).transpose()?;
        let switched = auto_verify
            .map(|is_on| sessions.set_auto_verify(id, is_on))
            .transpose()?;
        switched
            .or(renamed)
            .ok_or_else(|| Code::InvalidBody.because("Give a \"name\" or \"autoVerify\"."))
    }

    /// Runs that the person cannot see are not theirs to delete.
    pub fn delete_session(&self, id: &SessionId) -> Result<()> {
        self.parts
            .deletion
            .delete_session(id, self.access.allows_commands())
    }

    pub fn export_session(
        &self,
        id: &SessionId,
    ) -> Result<impl Iterator<Item = Result<String>> + use<>> {
        export::markdown(Arc::clone(&self.parts.views), id)
    }

    pub fn messages(
        &self,
        id: &SessionId,
        before: Option<MessageId>,
        limit: Option<u32>,
    ) -> Result<MessagePage> {
        self.parts.views.messages(id, before, limit)
    }

    pub fn earlier_entries(&self, id: &SessionId, before: MessageId) -> Result<EntryPage> {
        self.parts.views.entry_page(id, Some(before), None)
    }

    pub fn send_prompt(&self, id: &SessionId, prompt: NewPrompt) -> Result<()> {
        self.parts.prompts.send(id, prompt)
    }

    pub fn resend_prompt(&self, id: &SessionId, prompt: MessageId) -> Result<()> {
        self.parts.prompts.resend(id, prompt)
    }

    pub fn withdraw_prompt(&self, id: &SessionId, prompt: MessageId) -> Result<()> {
        self.parts.prompts.withdraw(id, prompt)
    }

    pub fn answer(&self, id: &SessionId, question: MessageId, answer: Answer) -> Result<()> {
        self.parts.questions.answer(id, question, answer)
    }

    pub fn abort(&self, id: &SessionId) -> Result<()> {
        self.parts.agents.abort(id)
    }

    pub fn restart_agent(&self, id: &SessionId) -> Result<()> {
        self.parts.agents.restart(id)
    }

    /// The person is typing a message.
    pub fn expect_prompt(&self, id: &SessionId) -> Result<()> {
        self.parts.views.prepare_for_prompt(id)
    }

    pub fn add_image(&self, id: &SessionId, bytes: &[u8]) -> Result<ImageNumber> {
        self.parts.prompts.add_image(id, bytes)
    }

    pub fn image(&self, id: &SessionId, number: ImageNumber) -> Result<Image> {
        self.parts.prompts.transcript.image(id, number)
    }

    pub fn agent_state(&self, id: &SessionId) -> Result<AgentState> {
        self.parts.views.agent_state(id)
    }

    pub fn pick(&self, id: &SessionId, picker_id: &str, value: &str) -> Result<()> {
        self.parts.agents.pick(id, picker_id, value)
    }

    /// The attached agent that this token was given to.
    pub fn caller_with(&self, token: &str) -> Option<Caller> {
        let session = self
            .parts
            .sessions
            .get(&self.parts.agents.session_with_token(token)?)
            .ok()?;
        Some(Caller {
            session_id: Some(session.session_id),
            ..Caller::in_project(session.project_id)
        })
    }
}
