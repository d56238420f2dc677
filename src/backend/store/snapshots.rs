//! The copies of files that one session's diffs and reverts need, in a database of their own. So
//! they leave with one file, and never slow the main database.

use std::{
    fs,
    path::{Path, PathBuf},
    time::{Duration, SystemTime},
};

use rusqlite::{Connection, params};

use super::{
    DataFolder, RESERVE_BYTES,
    columns::{from_json, to_json},
    database::Queries,
    folder::open_private,
};
use crate::{
    backend::{
        git::ObjectId,
        logging::remove_file_or_log,
        worktree::{ChangeSet, PathChange, Scan, Version},
    },
    model::{
        error::{Code, Result},
        ids::SessionId,
        limits,
    },
};

const SCHEMA: &str = "
    PRAGMA synchronous = OFF; PRAGMA auto_vacuum = FULL; PRAGMA journal_mode = WAL;
    BEGIN IMMEDIATE;
    CREATE TABLE IF NOT EXISTS copies (id BLOB PRIMARY KEY, bytes BLOB NOT NULL) STRICT;
    CREATE TABLE IF NOT EXISTS snapshots (name TEXT NOT NULL UNIQUE, changes TEXT NOT NULL) STRICT;
    CREATE TABLE IF NOT EXISTS uses (snapshot TEXT, copy BLOB, PRIMARY KEY (snapshot, copy)) STRICT, WITHOUT ROWID;
    CREATE TABLE IF NOT EXISTS turn (scan BLOB NOT NULL) STRICT;
    PRAGMA user_version = 1;
    COMMIT";
/// Stands for the snapshot in the uses of the latest turn. The next turn will need most of those.
const LATEST_TURN: &str = "";

/// Of the free space. A write takes its room twice, until it has left the write-ahead log.
const DISK_SHARE: u64 = 4;

pub struct Snapshots {
    connection: Connection,
    folder: DataFolder,
}

impl Snapshots {
    pub fn open(folder: &DataFolder, session_id: &SessionId) -> Result<Self> {
        let path = folder.snapshot_file(session_id);
        open_private(&path).map_err(|error| {
            Code::StorageFailed.because(format!("Copies of the files cannot be kept: {error}."))
        })?;
        let connection = Connection::open(path)?;
        connection.busy_timeout(Duration::from_secs(5))?;
        if connection.pragma_query_value(None, "user_version", |row| row.get::<_, u32>(0))? == 0 {
            connection.execute_batch(SCHEMA)?;
        }
        connection.pragma_update(None, "synchronous", "NORMAL")?;
        Ok(Self {
            connection,
            folder: folder.clone(),
        })
    }

    /// How many bytes may be added now, so that the disk never fills with copies.
    pub fn room(&self) -> u64 {
        self.folder
            .free_bytes()
            .saturating_sub(RESERVE_BYTES as u64)
            / DISK_SHARE
    }

    pub fn has(&self, id: ObjectId) -> bool {
        matches!(
            self.connection.one(
                "SELECT 1 FROM copies WHERE id = ?",
                [id.bytes()],
                |_| Ok(())
            ),
            Ok(Some(()))
        )
    }

    pub fn copy(&self, version: &Version) -> Option<Vec<u8>> {
        self.connection
            .one(
                "SELECT bytes FROM copies WHERE id = ?",
                [version.id()?.bytes()],
                |row| row.get(0),
            )
            .ok()?
    }

    /// Stores what `give` hands over, in one step.
    pub fn keep(&self, give: impl FnOnce(&mut dyn FnMut(ObjectId, Vec<u8>))) -> Result<()> {
        let transaction = self.connection.unchecked_transaction()?;
        let mut outcome = Ok(0);
        give(&mut |id, bytes| {
            if outcome.is_ok() {
                outcome = transaction.run(
                    "INSERT OR IGNORE INTO copies VALUES (?, ?)",
                    params![id.bytes(), bytes],
                );
            }
        });
        outcome?;
        Ok(transaction.commit()?)
    }

    /// Lets the next start of the server end a turn that this one could not.
    pub fn note_turn(&self, before: &Scan) -> Result<()> {
        let scan =
            postcard::to_vec(before).map_err(|error| Code::Internal.because(error.to_string()))?;
        let transaction = self.connection.unchecked_transaction()?;
        transaction.run("DELETE FROM turn", [])?;
        if (scan.len() as u64) < self.room() {
            transaction.run("INSERT INTO turn VALUES (?)", [scan])?;
        }
        self.set_uses(
            LATEST_TURN,
            before.unstored().iter().map(|(_, version)| version),
        )?;
        Ok(transaction.commit()?)
    }

    pub fn noted_turn(&self) -> Result<Option<Scan>> {
        let scan: Option<Vec<u8>> = self
            .connection
            .one("SELECT scan FROM turn", [], |row| row.get(0))?;
        Ok(scan.and_then(|scan| postcard::from_bytes(&scan).ok()))
    }

    pub fn save(&self, name: &str, changes: &ChangeSet) -> Result<()> {
        let transaction = self.connection.unchecked_transaction()?;
        transaction.run(
            "INSERT INTO snapshots VALUES (?, ?)",
            [name, &to_json(changes)],
        )?;
        self.set_uses(name, changes.paths.iter().flat_map(PathChange::versions))?;
        Ok(transaction.commit()?)
    }

    pub fn get(&self, name: &str) -> Result<Option<ChangeSet>> {
        self.connection.one(
            "SELECT changes FROM snapshots WHERE name = ?",
            [name],
            |row| from_json(row, 0),
        )
    }

    fn set_uses<'a>(&self, name: &str, versions: impl Iterator<Item = &'a Version>) -> Result<()> {
        self.connection
            .run("DELETE FROM uses WHERE snapshot = ?", [name])?;
        for id in versions.filter_map(Version::id) {
            self.connection.run(
                "INSERT OR IGNORE INTO uses VALUES (?, ?)",
                params![name, id.bytes()],
            )?;
        }
        Ok(())
    }

    /// Drops what nothing needs, and the oldest snapshots past the limit.
    pub fn end_turn(&self) -> Result<()> {
        let size = "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size";
        let drop_oldest = "DELETE FROM snapshots WHERE rowid = (SELECT min(rowid) FROM snapshots)
                           AND rowid < (SELECT max(rowid) FROM snapshots) RETURNING name";
        self.connection.run("DELETE FROM turn", [])?;
        loop {
            self.connection.run(
                "DELETE FROM copies WHERE id NOT IN (SELECT copy FROM uses)",
                [],
            )?;
            if self.connection.one(size, [], |row| row.get::<_, u64>(0))?
                <= Some(limits::SESSION_SNAPSHOT_BYTES)
            {
                return Ok(());
            }
            let Some(oldest) = self
                .connection
                .all(drop_oldest, [], |row| row.get::<_, String>(0))?
                .pop()
            else {
                return Ok(());
            };
            self.set_uses(&oldest, std::iter::empty())?;
        }
    }

    /// Makes the copies survive a power cut, before the files that they are of are written over.
    pub fn sync(&self) -> Result<()> {
        Ok(self
            .connection
            .execute_batch("PRAGMA wal_checkpoint(FULL)")?)
    }
}

impl DataFolder {
    fn snapshot_file(&self, session_id: &SessionId) -> PathBuf {
        self.snapshots().join(session_id.as_str())
    }

    pub fn has_snapshots(&self, session_id: &SessionId) -> bool {
        self.snapshot_file(session_id).exists()
    }

    /// The sessions that have some, with their size. The most recently used come first.
    pub fn sessions_with_snapshots(&self) -> Vec<(SessionId, u64)> {
        let found = |entry: fs::DirEntry| {
            let name = entry.file_name().into_string().ok()?;
            let file = entry
                .metadata()
                .ok()
                .filter(|_| !name.ends_with("-wal") && !name.ends_with("-shm"))?;
            Some((
                file.modified().unwrap_or(SystemTime::UNIX_EPOCH),
                name.into(),
                file.len(),
            ))
        };
        let mut all: Vec<_> = self
            .snapshots()
            .read_dir()
            .into_iter()
            .flatten()
            .flatten()
            .filter_map(found)
            .collect();
        all.sort_unstable();
        all.into_iter()
            .rev()
            .map(|(_, id, bytes)| (id, bytes))
            .collect()
    }

    pub fn remove_snapshots(&self, session_id: &SessionId) {
        for ending in ["-wal", "-shm", ""] {
            let mut file = self.snapshot_file(session_id).into_os_string();
            file.push(ending);
            remove_file_or_log(Path::new(&file));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn past_a_sessions_limit_the_oldest_snapshots_go_with_their_copies() {
        let scratch = tempfile::tempdir().expect("a folder");
        let folder = DataFolder(scratch.path().into());
        fs::create_dir(folder.snapshots()).expect("a folder");
        let snapshots = Snapshots::open(&folder, &String::from("s").into()).expect("a database");
        let names = ["first", "second", "third"];
        let ids = names.map(|name| ObjectId::of(name.as_bytes(), false));
        for (name, id) in names.into_iter().zip(ids) {
            let size = limits::SESSION_SNAPSHOT_BYTES * 2 / 5;
            let after =
                serde_json::json!({"content": {"Known": id}, "mode": 0o100_644, "size": size});
            let changes = serde_json::json!({"heads": {}, "paths": [
                {"path": {"Unix": b"a"}, "before": null, "after": after, "own_folders": []}
            ]});
            let bytes = vec![0; size.try_into().expect("a size")];
            snapshots.keep(|keep| keep(id, bytes)).expect("a copy");
            let changes = serde_json::from_value(changes).expect("changes");
            snapshots.save(name, &changes).expect("a snapshot");
            snapshots.end_turn().expect("a tidy database");
        }
        let is_kept = |name| snapshots.get(name).expect("a read").is_some();
        assert_eq!(names.map(is_kept), [false, true, true]);
        assert_eq!(ids.map(|id| snapshots.has(id)), [false, true, true]);
    }
}
