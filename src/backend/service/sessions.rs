//! Sessions and their transcripts.

use super::{Change, Service, new_id, page_size};
use crate::{
    backend::{clock, store::Namer},
    model::{
        error::{Code, Result},
        fields, limits,
        message::{Body, Message, MessageId, MessagePage},
        session::Session,
        wording,
    },
};

impl Service {
    /// The most recently used first. Sessions of a project that has left the file wait for it to come back.
    pub fn sessions(&self, project_id: Option<&str>, search: Option<&str>) -> Result<Vec<Session>> {
        let mut sessions = self.recent_sessions(project_id, limits::SESSIONS)?;
        if let Some(search) = search.map(str::to_lowercase) {
            sessions.retain(|session| session.name.to_lowercase().contains(search.trim()));
        }
        Ok(sessions)
    }

    pub(super) fn recent_sessions(&self, project_id: Option<&str>, limit: usize) -> Result<Vec<Session>> {
        let projects = self.projects();
        let ids = projects
            .iter()
            .map(|project| &*project.id)
            .filter(|&id| project_id.is_none_or(|only| only == id));
        self.database.sessions(&ids.collect::<Vec<_>>(), limit)
    }

    pub fn session(&self, id: &str) -> Result<Session> {
        self.database.session(id)?.ok_or_else(|| {
            Code::SessionNotFound
                .because(format!("There is no session with the id \"{}\".", wording::shorten(id, 80)))
        })
    }

    /// The session used last, in this project or in any. One is made if there is none.
    pub fn latest_session(&self, project_id: Option<&str>) -> Result<Option<Session>> {
        if let Some(latest) = self.recent_sessions(project_id, 1)?.pop() {
            return Ok(Some(latest));
        }
        let first = self.projects().into_iter().next().map(|project| project.id);
        project_id.or(first.as_deref()).map(|project_id| self.create_session(project_id, None)).transpose()
    }

    pub fn create_session(&self, project_id: &str, name: Option<&str>) -> Result<Session> {
        let session = Session {
            session_id: new_id(),
            project_id: self.project(project_id)?.id,
            name: fields::name(name.unwrap_or("New session"))?,
            created_at: clock::now_rfc3339(),
        };
        if self.database.session_count()? >= limits::SESSIONS {
            let limit = wording::number(limits::SESSIONS);
            return Err(
                Code::LimitReached.because(format!("There are already {limit} sessions. Delete some first."))
            );
        }
        self.database.add_session(&session, if name.is_some() { Namer::Person } else { Namer::Nobody })?;
        self.announce(Change::Workspace);
        Ok(session)
    }

    pub fn rename_session(&self, id: &str, name: &str) -> Result<Session> {
        self.database.name_session(id, &fields::name(name)?, Namer::Person)?;
        self.announce(Change::Workspace);
        self.session(id)
    }

    /// Notes that a session is in use, and names it after `text` unless it has a better name.
    pub(super) fn use_session(&self, id: &str, text: &str, namer: Namer) -> Result<()> {
        let name = wording::shorten(
            text.lines().map(str::trim).find(|line| !line.is_empty()).unwrap_or_default(),
            60,
        );
        if self.database.name_session(id, &name, namer)? | self.database.touch_session(id)? {
            self.announce(Change::Workspace);
        }
        Ok(())
    }

    pub fn delete_session(&self, id: &str) -> Result<()> {
        self.erase_session(&self.session(id)?.session_id)
    }

    pub(super) fn erase_session(&self, id: &str) -> Result<()> {
        self.stop_runs(|run| run.session_id.as_deref() == Some(id));
        self.dismiss_agent(id);
        self.withdraw_questions(id)?;
        let logs = self.database.logs_of_session(id)?;
        tokio::task::block_in_place(|| self.database.delete_session(id))?;
        logs.iter().for_each(|(run_id, bytes)| self.remove_log(run_id, *bytes));
        self.announce(Change::Workspace);
        Ok(())
    }

    /// The latest messages, or those before an earlier page. Under `MINIMAL_UI` there are no cards.
    pub fn messages(
        &self,
        session_id: &str,
        before: Option<MessageId>,
        limit: Option<u32>,
    ) -> Result<MessagePage> {
        self.session(session_id)?;
        let page = self
            .database
            .messages(session_id, before, page_size(limit, 200), |message| self.shows_message(message))?;
        Ok(MessagePage {
            messages: page.messages.into_iter().map(|message| self.current(message)).collect(),
            ..page
        })
    }

    pub(super) fn message(&self, session_id: &str, id: MessageId) -> Result<Message> {
        let message = self.database.message(session_id, id)?.filter(|message| self.shows_message(message));
        message
            .map(|message| self.current(message))
            .ok_or_else(|| Code::MessageNotFound.because("That message is no longer there."))
    }

    fn shows_message(&self, message: &Message) -> bool {
        !self.minimal_ui || !message.shows_command()
    }

    fn current(&self, mut message: Message) -> Message {
        if let Body::QuickActionRun(run) = &mut message.body {
            self.bring_up_to_date(run);
        }
        message
    }

    /// Appends to the transcript, in place of an earlier message if one is named.
    pub(super) fn append(
        &self,
        session_id: &str,
        body: &Body,
        replaces: Option<MessageId>,
    ) -> Result<MessageId> {
        let id = self.database.add_message(session_id, body, replaces)?;
        let id = id.ok_or_else(|| {
            Code::MessageNotFound.because("That message or its session is no longer there.")
        })?;
        replaces.into_iter().chain([id]).for_each(|id| self.announce_message(session_id, id));
        Ok(id)
    }

    pub(super) fn rewrite(&self, session_id: &str, id: MessageId, body: &Body) -> Result<()> {
        self.database.update_message(id, body)?;
        self.announce_message(session_id, id);
        Ok(())
    }

    pub(super) fn remove_message(&self, session_id: &str, id: MessageId) -> Result<()> {
        self.database.delete_message(id)?;
        self.announce_message(session_id, id);
        Ok(())
    }
}
