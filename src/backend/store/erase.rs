//! Deleting from the database, so that nothing of it can be read there afterwards.

use rusqlite::params;

use super::database::{Database, Queries};
use crate::model::{
    error::Result,
    ids::{ProjectId, RunId, SessionId},
};

/// The setting that says that the file holds text which was deleted.
const HAS_REMNANTS: &str = "has_remnants";

/// What is deleted, with its messages and runs.
#[derive(Clone, Copy)]
pub enum Erased<'a> {
    Session(&'a SessionId),
    /// Its runs stay in the project's history.
    SessionButNotRuns(&'a SessionId),
    Project(&'a ProjectId),
}

impl Database {
    /// The runs that `erase` would delete and that have a log file, with its size.
    pub fn logs_of(&self, erased: Erased) -> Result<Vec<(RunId, u64)>> {
        let (sql, id) = match erased {
            Erased::Session(id) => (
                "SELECT id, log_bytes FROM runs WHERE session_id = ? AND log_bytes > 0",
                id.as_str(),
            ),
            Erased::Project(id) => (
                "SELECT id, log_bytes FROM runs WHERE project_id = ? AND log_bytes > 0",
                id.as_str(),
            ),
            Erased::SessionButNotRuns(_) => return Ok(Vec::new()),
        };
        self.read()
            .all(sql, [id], |row| Ok((row.get(0)?, row.get(1)?)))
    }

    /// Needs little room. The text stays in the file until `scrub`.
    pub fn erase(&self, erased: Erased) -> Result<()> {
        let session = "DELETE FROM sessions WHERE id = ?";
        let (statements, id): (&[_], _) = match erased {
            Erased::Session(id) => (&[session], id.as_str()),
            Erased::SessionButNotRuns(id) => {
                let detach = "UPDATE runs SET session_id = NULL, message_id = NULL, unseen = 0,
                              record = json_set(record, '$.sessionId', NULL) WHERE session_id = ?";
                (&[detach, session], id.as_str())
            }
            Erased::Project(id) => (
                &[
                    "DELETE FROM sessions WHERE project_id = ?",
                    "DELETE FROM runs WHERE project_id = ?",
                ],
                id.as_str(),
            ),
        };
        let mut connection = self.lock();
        let transaction = connection.transaction()?;
        let holds_text = "SELECT EXISTS (SELECT 1 FROM messages WHERE session_id = ?1)
                          OR EXISTS (SELECT 1 FROM images WHERE session_id = ?1)
                          OR EXISTS (SELECT 1 FROM sessions WHERE id = ?1 AND named_by > 0)";
        // An empty session is not worth writing the file anew for.
        if matches!(erased, Erased::Project(_))
            || transaction.one(holds_text, [id], |row| row.get(0))? == Some(true)
        {
            transaction.run(
                "REPLACE INTO settings VALUES (?, '')",
                params![HAS_REMNANTS],
            )?;
        }
        for sql in statements {
            transaction.run(sql, [id])?;
        }
        Ok(transaction.commit()?)
    }

    pub fn has_remnants(&self) -> Result<bool> {
        Ok(self.setting(HAS_REMNANTS)?.is_some())
    }

    pub fn bytes_in_use(&self) -> Result<u64> {
        let sql = "SELECT (page_count - freelist_count) * page_size
                   FROM pragma_page_count, pragma_freelist_count, pragma_page_size";
        Ok(self
            .read()
            .one(sql, [], |row| row.get(0))?
            .unwrap_or_default())
    }

    /// Writes the file anew, which takes as much room again. SQLite's `secure_delete` would not do:
    /// it leaves the copies of a row that moved within the file.
    pub fn scrub(&self) -> Result<()> {
        let connection = self.lock();
        connection.execute_batch(
            "DELETE FROM masks WHERE id NOT IN (SELECT mask FROM runs WHERE mask NOT NULL); VACUUM",
        )?;
        let is_busy = connection.one("PRAGMA wal_checkpoint(TRUNCATE)", [], |row| row.get(0))?;
        if is_busy == Some(false) {
            connection.run("DELETE FROM settings WHERE key = ?", [HAS_REMNANTS])?;
        }
        Ok(())
    }
}
