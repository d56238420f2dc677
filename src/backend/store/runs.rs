//! Runs in the database.

use rusqlite::{Connection, Row, ToSql, params};

use super::{
    columns::{from_json, from_record, to_json, to_record},
    database::{Database, Queries},
};
use crate::{
    backend::{runner::tree::Origin, secrets::Mask},
    model::{
        error::Result,
        ids::{ActionId, ProjectId, RunId, SessionId},
        message::MessageId,
        outcome::Status,
        project::Project,
        run::{Run, RunFilter, Sharing},
    },
};

/// A run, with what the server keeps about it for itself.
#[derive(Clone)]
pub struct StoredRun {
    pub run: Run,
    pub message_id: Option<MessageId>,
    /// The size of its log file, or 0 when it has none.
    pub log_bytes: u64,
    /// How much of its output the agent has been told of.
    pub seen_bytes: u64,
    /// The fingerprint of its shell.
    pub process: Option<String>,
    pub origin: Option<Origin>,
    /// What the agent was last sent.
    pub digest: Option<String>,
}

/// What is stored beside a run, and read only when it is needed. `None` leaves a part as it is.
#[derive(Clone, Copy, Default)]
pub struct Attachments<'a> {
    /// The start and the end of its output, as log frames.
    pub card: Option<&'a [u8]>,
    pub mask: Option<&'a Mask>,
}

macro_rules! select_runs {
    ($rest:literal) => {
        concat!(
            "SELECT record, message_id, log_bytes, seen_bytes, process, digest, coalesce(origin, 'null') FROM runs ",
            $rest
        )
    };
}

fn stored(row: &Row) -> rusqlite::Result<StoredRun> {
    Ok(StoredRun {
        run: from_record(row, 0)?,
        message_id: row.get(1)?,
        log_bytes: row.get(2)?,
        seen_bytes: row.get(3)?,
        process: row.get(4)?,
        digest: row.get(5)?,
        origin: from_json(row, 6)?,
    })
}

/// The value of the column `unseen`.
fn unseen(run: &Run) -> bool {
    run.session_id.is_some() && run.sharing == Sharing::Pending
}

fn mask_id(connection: &Connection, mask: &str) -> Result<i64> {
    if let Some(id) = connection.one("SELECT id FROM masks WHERE mask = ?", [mask], |row| {
        row.get(0)
    })? {
        return Ok(id);
    }
    connection.run("INSERT INTO masks (mask) VALUES (?)", [mask])?;
    Ok(connection.last_insert_rowid())
}

impl Database {
    /// Stores a run and its card. Gives the run's number, which counts up, and the card's id.
    pub fn add_run(&self, run: &Run) -> Result<(i64, Option<MessageId>)> {
        let action_id = run.action_id.as_ref().map_or("", ActionId::as_str);
        let mut connection = self.lock();
        let transaction = connection.transaction()?;
        let sql = "INSERT INTO runs (id, project_id, session_id, action_id, status, unseen, record)
                   VALUES (?, ?, ?, ?, ?, ?, ?)";
        transaction.run(
            sql,
            params![
                run.run_id,
                run.project_id,
                run.session_id,
                action_id,
                run.status(),
                unseen(run),
                to_record(run)
            ],
        )?;
        let number = transaction.last_insert_rowid();
        let mut card = None;
        if let Some(session_id) = &run.session_id {
            let sql = "INSERT INTO messages (session_id, timestamp, run) VALUES (?, ?, ?)";
            transaction.run(sql, params![session_id, run.started_at, number])?;
            card = Some(transaction.last_insert_rowid());
            transaction.run(
                "UPDATE runs SET message_id = ? WHERE number = ?",
                params![card, number],
            )?;
        }
        transaction.commit()?;
        Ok((number, card))
    }

    pub fn run(&self, id: &RunId) -> Result<Option<StoredRun>> {
        self.read().one(select_runs!("WHERE id = ?"), [id], stored)
    }

    /// Reads, changes and writes a run in one step.
    pub fn update_run(
        &self,
        id: &RunId,
        Attachments { card, mask }: Attachments,
        change: impl FnOnce(&mut StoredRun),
    ) -> Result<Option<StoredRun>> {
        let connection = self.lock();
        let Some(mut stored) = connection.one(select_runs!("WHERE id = ?"), [id], stored)? else {
            return Ok(None);
        };
        change(&mut stored);
        let mask_id = mask
            .map(|mask| mask_id(&connection, &to_json(mask)))
            .transpose()?;
        let StoredRun {
            run,
            log_bytes,
            seen_bytes,
            process,
            origin,
            digest,
            ..
        } = &stored;
        let sql = "UPDATE runs SET status = ?, duration_ms = ?, unseen = ?, record = ?,
                       log_bytes = ?, seen_bytes = ?, process = ?, origin = ?, digest = ?,
                       card = coalesce(?, card), mask = coalesce(?, mask)
                   WHERE id = ?";
        connection.run(
            sql,
            params![
                run.status(),
                run.duration_ms,
                unseen(run),
                to_record(run),
                log_bytes,
                seen_bytes,
                process,
                origin.as_ref().map(to_json),
                digest,
                card,
                mask_id,
                id
            ],
        )?;
        Ok(Some(stored))
    }

    /// The start and the end of a finished run's output, as log frames.
    pub fn card(&self, id: &RunId) -> Result<Vec<u8>> {
        Ok(self
            .read()
            .one("SELECT card FROM runs WHERE id = ?", [id], |row| row.get(0))?
            .unwrap_or_default())
    }

    pub fn mask(&self, id: &RunId) -> Result<Option<Mask>> {
        let sql =
            "SELECT masks.mask FROM runs JOIN masks ON masks.id = runs.mask WHERE runs.id = ?";
        self.read().one(sql, [id], |row| from_json(row, 0))
    }

    pub fn last_mask(&self, project_id: &ProjectId) -> Result<Option<Mask>> {
        let sql = "SELECT mask FROM masks WHERE id =
                   (SELECT mask FROM runs WHERE project_id = ? AND mask NOT NULL ORDER BY number DESC)";
        self.read().one(sql, [project_id], |row| from_json(row, 0))
    }

    /// The newest first, each with its number.
    pub fn runs(&self, filter: &RunFilter, limit: u32) -> Result<Vec<(i64, Run)>> {
        let before = filter.before.unwrap_or(i64::MAX);
        let tests: [(_, &dyn ToSql, _); 4] = [
            (
                "session_id",
                &filter.session_id,
                filter.session_id.is_some(),
            ),
            ("action_id", &filter.action_id, filter.action_id.is_some()),
            (
                "project_id",
                &filter.project_id,
                filter.project_id.is_some(),
            ),
            ("status", &filter.status, filter.status.is_some()),
        ];
        let mut sql = "SELECT number FROM runs WHERE number < ?".to_owned();
        let mut values: Vec<&dyn ToSql> = vec![&before];
        for (column, value, _) in tests.into_iter().filter(|(.., is_set)| *is_set) {
            sql.extend([" AND ", column, " = ?"]);
            values.push(value);
        }
        values.push(&limit);
        // Numbers first, so that a filter whose index is in another order sorts no records.
        let sql = format!(
            "SELECT number, record FROM runs WHERE number IN ({sql} ORDER BY number DESC LIMIT ?) ORDER BY number DESC"
        );
        self.read_long(|connection| {
            connection.all(&sql, &*values, |row| {
                Ok((row.get(0)?, from_record(row, 1)?))
            })
        })
    }

    /// The status and duration of an action's latest finished runs in a project's own folder, the
    /// newest first. One with arguments did something else, such as a single test.
    pub fn outcomes(
        &self,
        action_id: &ActionId,
        project_id: &ProjectId,
        limit: u32,
    ) -> Result<Vec<(Status, u64)>> {
        let sql = "SELECT status, duration_ms FROM runs INDEXED BY runs_by_action
                   WHERE action_id = ? AND project_id = ? AND status <> 'running'
                   AND record ->> 'inWorktree' IS NULL AND record ->> 'arguments' IS NULL
                   ORDER BY number DESC LIMIT ?";
        self.read()
            .all(sql, params![action_id, project_id, limit], |row| {
                Ok((row.get(0)?, row.get(1)?))
            })
    }

    /// The one that colours the action's chip.
    pub fn last_run(&self, action_id: &ActionId, project: &Project) -> Result<Option<Run>> {
        let sql = "SELECT record FROM runs INDEXED BY runs_by_action
                   WHERE action_id = ?1 AND project_id = ?2 AND status <> 'running'
                   AND coalesce(record ->> 'folder', ?3) = ?3 AND record ->> 'arguments' IS NULL
                   ORDER BY number DESC LIMIT 1";
        self.read()
            .one(sql, params![action_id, project.id, project.path], |row| {
                from_record(row, 0)
            })
    }

    /// The action's last run before this one that passed in the same folder, and the size of its
    /// log. One with arguments did something else, and one that is held back says nothing.
    pub fn last_pass(&self, run: &Run) -> Result<Option<(RunId, u64)>> {
        let Some(action_id) = &run.action_id else {
            return Ok(None);
        };
        let sql = "SELECT id, log_bytes FROM runs WHERE number IN
                       (SELECT number FROM runs INDEXED BY runs_by_action WHERE action_id = ?1 AND project_id = ?2
                        AND number < (SELECT number FROM runs WHERE id = ?3) ORDER BY number DESC LIMIT 100)
                   AND +status = 'succeeded' AND record ->> 'folder' IS ?4
                   AND record ->> 'arguments' IS NULL AND record ->> 'sharing' <> 'held'
                   ORDER BY number DESC LIMIT 1";
        let values = params![action_id, run.project_id, run.run_id, run.folder];
        self.read()
            .one(sql, values, |row| Ok((row.get(0)?, row.get(1)?)))
    }

    /// The newest first.
    pub fn one_offs(&self, project_id: &ProjectId, limit: u32) -> Result<Vec<Run>> {
        let sql = "SELECT record FROM runs INDEXED BY one_offs
                   WHERE project_id = ? AND action_id = '' AND session_id NOT NULL ORDER BY number DESC LIMIT ?";
        self.read()
            .all(sql, params![project_id, limit], |row| from_record(row, 0))
    }

    pub fn unfinished_runs(&self) -> Result<Vec<StoredRun>> {
        self.read()
            .all(select_runs!("WHERE status = 'running'"), [], stored)
    }

    /// The newest first.
    pub fn unseen_runs(&self, session_id: &SessionId, limit: usize) -> Result<Vec<StoredRun>> {
        let sql = select_runs!("WHERE session_id = ? AND unseen ORDER BY number DESC LIMIT ?");
        self.read().all(sql, params![session_id, limit], stored)
    }

    /// The runs of a session that an agent has been told of, by id.
    pub fn told_runs(&self, session_id: &SessionId) -> Result<Vec<RunId>> {
        self.read().all(
            "SELECT id FROM runs WHERE session_id = ? AND digest NOT NULL",
            [session_id],
            |row| row.get(0),
        )
    }

    /// The latest run of each action in a session, by id.
    pub fn latest_runs(&self, session_id: &SessionId) -> Result<Vec<RunId>> {
        let sql = "SELECT id, max(number) FROM runs WHERE session_id = ? GROUP BY action_id";
        self.read().all(sql, [session_id], |row| row.get(0))
    }

    /// Holds back every run of an action. Gives the session and the card of each that has one.
    pub fn hold_runs_of(&self, action_id: &ActionId) -> Result<Vec<(SessionId, MessageId)>> {
        let sql = "UPDATE runs SET unseen = 0, record = json_set(record, '$.sharing', 'held')
                   WHERE action_id = ? AND record ->> 'sharing' <> 'held' RETURNING session_id, message_id";
        let cards = self.lock().all(sql, [action_id], |row| {
            Ok(Option::zip(row.get(0)?, row.get(1)?))
        })?;
        Ok(cards.into_iter().flatten().collect())
    }

    pub fn total_log_bytes(&self) -> Result<u64> {
        let sql = "SELECT coalesce(sum(log_bytes), 0) FROM runs WHERE log_bytes > 0";
        Ok(self.read().one(sql, [], |row| row.get(0))?.unwrap_or(0))
    }

    pub fn oldest_log(&self, except: &RunId) -> Result<Option<RunId>> {
        self.read().one(
            "SELECT id FROM runs WHERE log_bytes > 0 AND id <> ? ORDER BY number LIMIT 1",
            [except],
            |row| row.get(0),
        )
    }

    /// Deletes the finished runs up to this number that have no card, and gives their logs.
    pub fn prune_runs(&self, up_to: i64) -> Result<Vec<(RunId, u64)>> {
        let sql = "DELETE FROM runs WHERE session_id IS NULL AND number <= ? AND status <> 'running' RETURNING id, log_bytes";
        self.lock()
            .all(sql, [up_to], |row| Ok((row.get(0)?, row.get(1)?)))
    }
}
