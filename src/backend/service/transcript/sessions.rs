//! The list of sessions, and their names.

use std::sync::Arc;

use crate::{
    backend::{
        clock,
        logging::OrLog,
        service::{
            access::Access,
            changes::{Change, Changes},
            projects::Projects,
            random::new_id,
            storage::Storage,
        },
        store::{NameSource, StoredSession},
    },
    model::{
        error::{Code, Result},
        fields,
        ids::{ProjectId, SessionId},
        limits,
        session::Session,
        wording,
    },
};

const UNNAMED: &str = "New session";

pub struct Sessions {
    access: Access,
    storage: Arc<Storage>,
    projects: Arc<Projects>,
    changes: Changes,
}

impl Sessions {
    pub fn new(
        access: Access,
        storage: Arc<Storage>,
        projects: Arc<Projects>,
        changes: Changes,
    ) -> Arc<Self> {
        Arc::new(Self {
            access,
            storage,
            projects,
            changes,
        })
    }

    /// The most recently used first. `search` is text in the name.
    pub fn list(
        &self,
        project_id: Option<&ProjectId>,
        search: Option<&str>,
    ) -> Result<Vec<Session>> {
        let mut sessions = self.recent(project_id, limits::SESSIONS)?;
        if let Some(search) = search.map(str::to_lowercase) {
            sessions.retain(|session| session.name.to_lowercase().contains(search.trim()));
        }
        Ok(sessions)
    }

    /// The sessions of a project that was taken out of the file by hand are kept, and not listed.
    pub fn recent(&self, project_id: Option<&ProjectId>, limit: usize) -> Result<Vec<Session>> {
        let projects = self.projects.all();
        let ids = projects
            .iter()
            .map(|project| &project.id)
            .filter(|&id| project_id.is_none_or(|only| only == id));
        let stored = self
            .storage
            .database
            .sessions(&ids.collect::<Vec<_>>(), limit)?;
        Ok(stored
            .into_iter()
            .map(|stored| self.shown(stored))
            .collect())
    }

    fn shown(
        &self,
        StoredSession {
            session,
            is_named_after_run,
        }: StoredSession,
    ) -> Session {
        if self.access.allows_commands() {
            return session;
        }
        Session {
            name: if is_named_after_run {
                UNNAMED.into()
            } else {
                session.name
            },
            auto_verify: false,
            ..session
        }
    }

    pub fn find(&self, id: &SessionId) -> Result<Option<Session>> {
        Ok(self
            .storage
            .database
            .session(id)?
            .map(|stored| self.shown(stored)))
    }

    pub fn get(&self, id: &SessionId) -> Result<Session> {
        self.find(id)?
            .ok_or_else(|| Code::SessionNotFound.no_such("session", id))
    }

    /// The session used last in this project. One is made if there is none.
    pub fn latest_in(&self, project_id: &ProjectId) -> Result<Session> {
        self.recent(Some(project_id), 1)?
            .pop()
            .map_or_else(|| self.create(project_id, None), Ok)
    }

    /// As `latest_in`, in any project. `None` while there is no project.
    pub fn latest(&self) -> Result<Option<Session>> {
        match self.recent(None, 1)?.pop() {
            Some(latest) => Ok(Some(latest)),
            None => self
                .projects
                .all()
                .first()
                .map(|first| self.create(&first.id, None))
                .transpose(),
        }
    }

    pub fn create(&self, project_id: &ProjectId, name: Option<&str>) -> Result<Session> {
        let session = Session {
            session_id: new_id(),
            project_id: self.projects.get(project_id)?.id,
            name: fields::name(name.unwrap_or(UNNAMED))?,
            created_at: clock::now_rfc3339(),
            auto_verify: false,
        };
        if self.storage.database.session_count()? >= limits::SESSIONS {
            let limit = wording::number(limits::SESSIONS);
            return Err(Code::LimitReached.because(format!(
                "There are already {limit} sessions. Delete some first."
            )));
        }
        let source = if name.is_some() {
            NameSource::Person
        } else {
            NameSource::Nobody
        };
        self.storage.database.add_session(&session, source)?;
        self.changes.announce(Change::Workspace);
        Ok(session)
    }

    pub fn rename(&self, id: &SessionId, name: &str) -> Result<Session> {
        self.storage
            .database
            .name_session(id, &fields::name(name)?, NameSource::Person)?;
        self.changes.announce(Change::Workspace);
        self.get(id)
    }

    pub fn set_auto_verify(&self, id: &SessionId, is_on: bool) -> Result<Session> {
        self.storage.database.set_auto_verify(id, is_on)?;
        self.changes.announce(Change::Workspace);
        self.get(id)
    }

    /// Makes it the most recently used, and names it after `text` unless it has a better name.
    pub fn mark_used(&self, id: &SessionId, text: &str, source: NameSource) {
        let database = &self.storage.database;
        let first_line = text
            .lines()
            .map(str::trim)
            .find(|line| !line.is_empty())
            .unwrap_or_default();
        let name = wording::shorten(first_line, 60);
        let renamed = database
            .name_session(id, &name, source)
            .or_log_for(id, "a session was not named");
        let moved = database
            .touch_session(id)
            .or_log_for(id, "a session was not marked as used");
        if renamed == Some(true) || moved == Some(true) {
            self.changes.announce(Change::Workspace);
        }
    }
}
