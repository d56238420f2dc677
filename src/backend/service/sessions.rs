//! Sessions and their transcripts.

use super::{Change, Service, new_id, noting, page_size};
use crate::{
    backend::{
        clock,
        store::{Erased, Namer, StoredSession},
    },
    model::{
        error::{Code, Result},
        fields, limits,
        message::{Body, Message, MessageId, MessagePage},
        session::Session,
        wording,
    },
};

const UNNAMED: &str = "New session";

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
        let stored = self.database.sessions(&ids.collect::<Vec<_>>(), limit)?;
        Ok(stored.into_iter().map(|stored| self.shown_session(stored)).collect())
    }

    fn shown_session(&self, StoredSession { session, is_named_after_run }: StoredSession) -> Session {
        if self.minimal_ui && is_named_after_run {
            Session { name: UNNAMED.into(), ..session }
        } else {
            session
        }
    }

    pub(super) fn find_session(&self, id: &str) -> Result<Option<Session>> {
        Ok(self.database.session(id)?.map(|stored| self.shown_session(stored)))
    }

    pub fn session(&self, id: &str) -> Result<Session> {
        self.find_session(id)?.ok_or_else(|| {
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
            name: fields::name(name.unwrap_or(UNNAMED))?,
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
    pub(super) fn use_session(&self, id: &str, text: &str, namer: Namer) {
        let name = wording::shorten(
            text.lines().map(str::trim).find(|line| !line.is_empty()).unwrap_or_default(),
            60,
        );
        let renamed = noting("a session was not named", self.database.name_session(id, &name, namer));
        let moved = noting("a session was not marked as used", self.database.touch_session(id));
        if renamed == Some(true) || moved == Some(true) {
            self.announce(Change::Workspace);
        }
    }

    /// Under `MINIMAL_UI` its runs stay: they are not the person's to see, nor to delete.
    pub fn delete_session(&self, id: &str) -> Result<()> {
        self.session(id)?;
        self.vacate_session(id);
        self.erase(if self.minimal_ui { Erased::SessionButNotRuns(id) } else { Erased::Session(id) })
    }

    /// Ends all that goes on in a session that is about to be deleted.
    pub(super) fn vacate_session(&self, id: &str) {
        self.stop_runs(|live| live.began.session_id.as_deref() == Some(id));
        self.dismiss_agent(id);
        self.drop_questions(id);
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
