//! The SQLite database. Its queries are in `sessions`, `messages`, `images`, `runs` and `erase`.
//!
//! Calls take microseconds, so they are made in place. Writes take turns on one connection, and a
//! read that finds it busy takes a second. With WAL and `synchronous = NORMAL` a commit survives a
//! crash of the server; a power cut may lose the latest ones.

use std::{path::Path, time::Duration};

use anyhow::{Context, ensure};
use parking_lot::{Mutex, MutexGuard};
use rusqlite::{Connection, ErrorCode, OptionalExtension, Params, Row, config::DbConfig};
use rusqlite_migration::{M, Migrations};

use super::folder;
use crate::{
    backend::{locks::Acquire, logging::OrLog},
    model::error::{Code, Error, Result},
};

/// Never edit one that has been released. Add the next.
const MIGRATIONS: &[M] = &[
    M::up(include_str!("migrations/001-initial.sql")),
    M::up(include_str!("migrations/002-masks-and-keys.sql")),
    M::up(include_str!("migrations/003-one-offs.sql")),
    M::up(include_str!("migrations/004-images-and-calls.sql")),
    M::up(include_str!("migrations/005-verify.sql")),
];

pub struct Database {
    connection: Mutex<Connection>,
    reader: Option<Mutex<Connection>>,
    /// Syncs the write-ahead log, so that no request waits for the disk.
    syncer: Option<Mutex<Connection>>,
}

impl Database {
    pub fn open(path: &Path) -> anyhow::Result<Self> {
        let open = || match Self::connect(path, "NORMAL") {
            Ok(connection) => Ok(Self {
                connection: connection.into(),
                reader: Some(beside(path)?),
                syncer: Some(beside(path)?),
            }),
            // Several connections need the -shm file, which takes room. An exclusive one does
            // without it.
            Err(error) if error.downcast_ref().is_some_and(is_disk_fault) => Ok(Self {
                connection: Self::connect(path, "EXCLUSIVE")?.into(),
                reader: None,
                syncer: None,
            }),
            Err(error) => Err(error),
        };
        open().with_context(|| {
            format!(
                "The database {} cannot be used, and was left as it is",
                path.display()
            )
        })
    }

    fn connect(path: &Path, locking_mode: &str) -> anyhow::Result<Connection> {
        // SQLite gives its other files the mode of this one.
        folder::open_private(path)?;
        let mut connection = Connection::open(path)?;
        connection.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true)?;
        connection.busy_handler(Some(waits_for_other_program))?;
        connection.pragma_update(None, "locking_mode", locking_mode)?;
        let explained = |error| {
            let cause = if is_disk_fault(&error) {
                "the disk failed or is full"
            } else {
                "it is damaged"
            };
            anyhow::Error::new(error).context(cause)
        };
        let version: usize = connection
            .pragma_query_value(None, "user_version", |row| row.get(0))
            .map_err(explained)?;
        ensure!(
            version <= MIGRATIONS.len(),
            "it is from a newer version of Quick Actions; upgrade to open it"
        );
        let verdict: String = connection
            .query_row("PRAGMA quick_check(1)", [], |row| row.get(0))
            .map_err(explained)?;
        ensure!(
            verdict == "ok",
            "it is damaged: {}",
            verdict.replace('\n', " ")
        );
        connection.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, false)?;

        connection.execute_batch(
            "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; PRAGMA foreign_keys = ON",
        )?;
        // `sync` does the checkpoints. This limit is for writes so dense that it never gets to
        // reset the log.
        connection.pragma_update(None, "wal_autocheckpoint", 8000)?;
        Migrations::from_slice(MIGRATIONS)
            .to_latest(&mut connection)
            .map_err(|error| match error {
                rusqlite_migration::Error::RusqliteError { err, .. } => {
                    explained(err).context("it could not be upgraded, which takes 1 MB of room")
                }
                other => other.into(),
            })?;
        connection.set_prepared_statement_cache_capacity(64);
        Ok(connection)
    }

    pub(super) fn lock(&self) -> MutexGuard<'_, Connection> {
        self.connection.acquire()
    }

    /// For a query that changes nothing.
    pub(super) fn read(&self) -> MutexGuard<'_, Connection> {
        self.connection
            .try_lock()
            .unwrap_or_else(|| self.reader.as_ref().unwrap_or(&self.connection).acquire())
    }

    /// For a query that may read many rows. It holds up neither a write nor one of the runtime's
    /// workers.
    pub(super) fn read_long<T>(&self, query: impl FnOnce(&Connection) -> T) -> T {
        tokio::task::block_in_place(|| {
            query(&self.reader.as_ref().unwrap_or(&self.connection).lock())
        })
    }

    /// Counts up with each write.
    pub fn changes(&self) -> u64 {
        self.lock().total_changes()
    }

    /// How much the main file will grow at the next checkpoint.
    pub fn unsynced_growth(&self) -> u64 {
        let connection = self.lock();
        let stored = connection
            .path()
            .and_then(|path| Path::new(path).metadata().ok());
        let sql = "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size";
        let size = connection
            .one(sql, [], |row| row.get(0))
            .or_log("the database's size was not read")
            .flatten()
            .unwrap_or(0_u64);
        size.saturating_sub(stored.map_or(size, |file| file.len()))
    }

    /// Makes what has been written survive a power cut. It blocks, but holds up no other call.
    pub fn sync(&self) -> Result<()> {
        Ok(self
            .syncer
            .as_ref()
            .unwrap_or(&self.connection)
            .lock()
            .execute_batch("PRAGMA wal_checkpoint(PASSIVE)")?)
    }

    /// Moves everything into the main file, so that a copy of it is complete.
    pub fn checkpoint(&self) -> Result<()> {
        Ok(self
            .lock()
            .execute_batch("PRAGMA wal_checkpoint(TRUNCATE)")?)
    }

    pub fn setting(&self, key: &str) -> Result<Option<String>> {
        self.read()
            .one("SELECT value FROM settings WHERE key = ?", [key], |row| {
                row.get(0)
            })
    }

    pub fn set_setting(&self, key: &str, value: Option<&str>) -> Result<()> {
        match value {
            Some(value) => self
                .lock()
                .run("REPLACE INTO settings VALUES (?, ?)", [key, value]),
            None => self.lock().run("DELETE FROM settings WHERE key = ?", [key]),
        }
        .map(drop)
    }
}

/// Another connection. Its first read opens its files, so that none is needed later.
fn beside(path: &Path) -> rusqlite::Result<Mutex<Connection>> {
    let connection = Connection::open(path)?;
    connection.execute_batch("SELECT 1 FROM settings LIMIT 0")?;
    Ok(connection.into())
}

/// For 5 s, as SQLite's own wait is. That one would keep a worker, and with it requests that only
/// read.
fn waits_for_other_program(earlier_waits: i32) -> bool {
    tokio::task::block_in_place(|| std::thread::sleep(Duration::from_millis(10)));
    earlier_waits < 500
}

fn is_disk_fault(error: &rusqlite::Error) -> bool {
    matches!(
        error.sqlite_error_code(),
        Some(ErrorCode::DiskFull | ErrorCode::SystemIoFailure)
    )
}

/// Cached statements, with this app's error.
pub(super) trait Queries {
    fn run(&self, sql: &str, params: impl Params) -> Result<usize>;
    fn one<T>(
        &self,
        sql: &str,
        params: impl Params,
        read: impl FnOnce(&Row) -> rusqlite::Result<T>,
    ) -> Result<Option<T>>;
    fn all<T>(
        &self,
        sql: &str,
        params: impl Params,
        read: impl FnMut(&Row) -> rusqlite::Result<T>,
    ) -> Result<Vec<T>>;
}

impl Queries for Connection {
    fn run(&self, sql: &str, params: impl Params) -> Result<usize> {
        Ok(self.prepare_cached(sql)?.execute(params)?)
    }

    fn one<T>(
        &self,
        sql: &str,
        params: impl Params,
        read: impl FnOnce(&Row) -> rusqlite::Result<T>,
    ) -> Result<Option<T>> {
        Ok(self
            .prepare_cached(sql)?
            .query_row(params, read)
            .optional()?)
    }

    fn all<T>(
        &self,
        sql: &str,
        params: impl Params,
        read: impl FnMut(&Row) -> rusqlite::Result<T>,
    ) -> Result<Vec<T>> {
        Ok(self
            .prepare_cached(sql)?
            .query_map(params, read)?
            .collect::<rusqlite::Result<_>>()?)
    }
}

impl From<rusqlite::Error> for Error {
    fn from(error: rusqlite::Error) -> Self {
        tracing::error!(%error, "database failed");
        Code::StorageFailed.because(format!("The database failed: {error}."))
    }
}
