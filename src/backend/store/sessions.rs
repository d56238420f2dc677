//! Sessions in the database.

use std::collections::BTreeMap;

use rusqlite::{Connection, Row, params};
use serde::{Deserialize, Serialize};

use super::{
    columns::{from_json, to_json},
    database::{Database, Queries},
};
use crate::{
    backend::{clock, runner::tree::Origin},
    model::{
        agent::Offer,
        error::Result,
        ids::{JobId, ProjectId, RunId, SessionId},
        message::MessageId,
        session::Session,
    },
};

/// As many sessions as are read in well under a millisecond.
const SHORT_LIST: usize = 200;

/// Where a session's name came from. A later one here replaces an earlier one. The numbers are
/// stored.
#[derive(Clone, Copy, PartialEq)]
pub enum NameSource {
    Nobody = 0,
    FirstRun = 1,
    FirstPrompt = 2,
    Person = 3,
}

/// What is remembered of a session's agent while it is not running.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct AgentMemory {
    /// The agent that the rest is about.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub command: Option<String>,
    /// The agent's own id for the conversation, from its first prompt on.
    pub conversation: Option<String>,
    pub offer: Offer,
    /// What the person picked, or the agent switched to since, by picker.
    pub picks: BTreeMap<String, String>,
    /// Its model is the one that was last picked in any session, until a pick or a prompt here.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub follows_last_picks: bool,
    /// The mark on its processes, while it runs.
    pub job: Option<JobId>,
    pub origin: Origin,
    /// The prompt that it is answering.
    pub turn: Option<MessageId>,
    /// The runs that were sent with that prompt, until the agent begins to answer. Each has its
    /// `seen_bytes` from before, to go back to.
    pub unconfirmed: Vec<(RunId, u64)>,
    /// The servers of other sessions that it knows of, each with how much of its output has been
    /// looked at. For one whose end it has been told of, that is `u64::MAX`.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub servers: BTreeMap<RunId, u64>,
    /// What `servers` becomes when the agent begins to answer.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unconfirmed_servers: Option<BTreeMap<RunId, u64>>,
    /// The person has been told that it does not use the tools.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub lacks_tools: bool,
    /// A sentence for each revert that it has not been told of.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub reverts: Vec<String>,
    /// How many of those were sent with the prompt, until it begins to answer.
    pub unconfirmed_reverts: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fix: Option<FixProgress>,
}

/// All that a fix loop's verdict needs, beside the transcript.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct FixProgress {
    /// What is to pass, as a verdict names it.
    pub subject: String,
    pub commands: Vec<String>,
    /// The failed run of each attempt.
    pub runs: Vec<RunId>,
    /// In some turn, the changes were not known.
    pub is_blind: bool,
}

pub struct StoredSession {
    pub session: Session,
    pub is_named_after_run: bool,
}

fn session(row: &Row) -> rusqlite::Result<StoredSession> {
    let session = Session {
        session_id: row.get(0)?,
        project_id: row.get(1)?,
        name: row.get(2)?,
        created_at: row.get(3)?,
        auto_verify: row.get(5)?,
    };
    Ok(StoredSession {
        session,
        is_named_after_run: row.get::<_, u8>(4)? == NameSource::FirstRun as u8,
    })
}

impl Database {
    pub fn add_session(&self, session: &Session, source: NameSource) -> Result<()> {
        let sql = "INSERT INTO sessions (id, project_id, name, named_by, created_at, used_at) VALUES (?, ?, ?, ?, ?, ?)";
        let Session {
            session_id,
            project_id,
            name,
            created_at,
            ..
        } = session;
        self.lock()
            .run(
                sql,
                params![
                    session_id,
                    project_id,
                    name,
                    source as u8,
                    created_at,
                    clock::now_ms()
                ],
            )
            .map(drop)
    }

    pub fn session(&self, id: &SessionId) -> Result<Option<StoredSession>> {
        self.read().one(
            "SELECT id, project_id, name, created_at, named_by, auto_verify FROM sessions WHERE id = ?",
            [id],
            session,
        )
    }

    pub fn session_count(&self) -> Result<usize> {
        Ok(self
            .read()
            .one("SELECT count(*) FROM sessions", [], |row| row.get(0))?
            .unwrap_or(0))
    }

    /// The most recently used first.
    pub fn sessions(&self, project_ids: &[&ProjectId], limit: usize) -> Result<Vec<StoredSession>> {
        let sql = "SELECT id, project_id, name, created_at, named_by, auto_verify FROM sessions
                   WHERE project_id IN (SELECT value FROM json_each(?)) ORDER BY used_at DESC, rowid DESC LIMIT ?";
        let query = |connection: &Connection| {
            connection.all(sql, params![to_json(&project_ids), limit], session)
        };
        if limit > SHORT_LIST {
            self.read_long(query)
        } else {
            query(&self.read())
        }
    }

    /// Says whether the name was taken.
    pub fn name_session(&self, id: &SessionId, name: &str, source: NameSource) -> Result<bool> {
        let sql =
            "UPDATE sessions SET name = ?2, named_by = ?3 WHERE id = ?1 AND (named_by < ?3 OR ?4)";
        Ok(self.lock().run(
            sql,
            params![id, name, source as u8, source == NameSource::Person],
        )? > 0)
    }

    pub fn set_auto_verify(&self, id: &SessionId, is_on: bool) -> Result<()> {
        self.lock()
            .run(
                "UPDATE sessions SET auto_verify = ? WHERE id = ?",
                params![is_on, id],
            )
            .map(drop)
    }

    /// Makes it the most recently used, and says whether another was.
    pub fn touch_session(&self, id: &SessionId) -> Result<bool> {
        let sql = "UPDATE sessions SET used_at = max(?2, 1 + (SELECT max(used_at) FROM sessions))
                   WHERE id = ?1 AND id <> (SELECT id FROM sessions ORDER BY used_at DESC, rowid DESC LIMIT 1)";
        Ok(self.lock().run(sql, params![id, clock::now_ms()])? > 0)
    }

    pub fn agent_memory(&self, id: &SessionId) -> Result<AgentMemory> {
        Ok(self
            .read()
            .one("SELECT agent FROM sessions WHERE id = ?", [id], |row| {
                from_json(row, 0)
            })?
            .unwrap_or_default())
    }

    /// Gives what `change` gives, or `None` if the session is gone.
    pub fn update_agent_memory<R>(
        &self,
        id: &SessionId,
        change: impl FnOnce(&mut AgentMemory) -> R,
    ) -> Result<Option<R>> {
        let connection = self.lock();
        let Some(mut memory) =
            connection.one("SELECT agent FROM sessions WHERE id = ?", [id], |row| {
                from_json(row, 0)
            })?
        else {
            return Ok(None);
        };
        let outcome = change(&mut memory);
        connection.run(
            "UPDATE sessions SET agent = ? WHERE id = ?",
            params![to_json(&memory), id],
        )?;
        Ok(Some(outcome))
    }

    /// Whether an agent has been sent a prompt in one of the project's sessions.
    pub fn has_conversation(&self, project_id: &ProjectId) -> Result<bool> {
        let sql = "SELECT 1 FROM sessions WHERE project_id = ? AND agent ->> 'conversation' NOT NULL LIMIT 1";
        Ok(self.read().one(sql, [project_id], |_| Ok(()))?.is_some())
    }

    /// The sessions where an agent or a fix loop was running, or a message is waiting.
    pub fn unsettled_sessions(&self) -> Result<Vec<SessionId>> {
        let sql = "SELECT id FROM sessions WHERE agent ->> 'job' NOT NULL OR agent ->> 'fix' NOT NULL
                   UNION SELECT session_id FROM messages WHERE waiting AND body ->> 'role' <> 'notice'";
        self.read().all(sql, [], |row| row.get(0))
    }
}
