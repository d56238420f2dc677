//! Looks after the data folder: syncs it, notices when it is full, and deletes from it for good.

use std::{
    fs::File,
    os::unix::fs::FileExt,
    sync::{Arc, OnceLock},
    time::Duration,
};

use parking_lot::Mutex;
use tokio::{
    sync::Notify,
    task::block_in_place,
    time::{sleep, timeout},
};

use super::changes::{Change, Changes};
use crate::{
    backend::{
        logging::OrLog,
        store::{Contact, DataFolder, Database, Erased, RESERVE_BYTES},
    },
    model::{
        error::{Code, Result},
        ids::SessionId,
    },
};

/// On a full disk, nothing can be deleted until the write-ahead log is in the main file. It must
/// fit in the reserve.
const MOST_UNSYNCED: u64 = RESERVE_BYTES as u64 / 2;

pub struct Storage {
    pub folder: DataFolder,
    pub database: Database,
    lock: File,
    contact: OnceLock<Contact>,
    fault: Mutex<Option<String>>,
    needs_check: Notify,
    changes: Changes,
}

impl Storage {
    pub fn open(folder: DataFolder, changes: Changes) -> anyhow::Result<Arc<Self>> {
        Ok(Arc::new(Self {
            lock: folder.claim()?,
            database: Database::open(&folder.database())?,
            folder,
            contact: OnceLock::new(),
            fault: Mutex::default(),
            needs_check: Notify::new(),
            changes,
        }))
    }

    /// Writes down how to reach the server.
    pub fn set_contact(&self, contact: Contact) {
        self.contact.get_or_init(|| contact);
        self.check();
    }

    pub fn contact(&self) -> Option<&Contact> {
        self.contact.get()
    }

    /// Why nothing can be saved.
    pub fn fault(&self) -> Option<String> {
        self.fault.lock().clone()
    }

    pub fn require_room(&self) -> Result<()> {
        let fault = self.fault().filter(|_| !self.check());
        fault.map_or(Ok(()), |fault| Err(Code::StorageFailed.because(fault)))
    }

    /// For when a write has failed, or something is left for `tend` to do.
    pub fn check_soon(&self) {
        self.needs_check.notify_one();
    }

    /// Says whether there is room. It writes the contact each time, since a full disk may have
    /// prevented that.
    fn check(&self) -> bool {
        let contact = serde_json::to_vec(&self.contact()).unwrap_or_default();
        let write = || {
            self.lock
                .write_all_at(&contact, 0)
                .and_then(|()| self.folder.check_room())
        };
        let written = block_in_place(|| {
            write().or_else(|_| {
                // The write-ahead log may be what takes the room. The database logs its own
                // failures.
                _ = self.database.checkpoint();
                write()
            })
        });
        let fault = written.err().map(|error| {
            format!(
                "Nothing new can be saved in {}: {error}. Delete a session, or make room on its disk.",
                self.folder.0.display()
            )
        });
        if std::mem::replace(&mut *self.fault.lock(), fault.clone()) != fault {
            fault.iter().for_each(|fault| tracing::error!("{fault}"));
            self.changes.announce(Change::Workspace);
        }
        fault.is_none()
    }

    /// Keeps the reserve and finishes deletes, for ever. It calls `has_room_again` when a full disk
    /// is no longer so.
    pub async fn tend(&self, has_room_again: impl Fn()) {
        loop {
            let pause = block_in_place(|| {
                if self.fault().is_some() {
                    if !self.check() {
                        return Duration::from_secs(1);
                    }
                    has_room_again();
                }
                self.folder.keep_reserve();
                if self.scrub() {
                    Duration::MAX
                } else {
                    Duration::from_secs(10)
                }
            });
            if timeout(pause, self.needs_check.notified()).await.is_ok() {
                self.check();
            }
        }
    }

    /// For ever. Not after every write: the write that follows a sync waits for the disk once.
    pub async fn keep_synced(&self) {
        let mut synced = 0;
        loop {
            sleep(Duration::from_millis(200)).await;
            if self.database.changes() >= synced + 300
                || self.database.unsynced_growth() > MOST_UNSYNCED / 2
            {
                synced = self.database.changes();
                self.sync();
            }
        }
    }

    /// For after a large write. A burst of those could outrun `keep_synced`.
    pub fn sync_if_behind(&self) {
        if self.database.unsynced_growth() > MOST_UNSYNCED {
            self.sync();
        }
    }

    fn sync(&self) {
        if block_in_place(|| self.database.sync()).is_err() {
            self.check();
            self.check_soon();
        }
    }

    /// Runs a write that deletes. On a full disk it gets the room that was set aside for that.
    pub fn using_reserve<T>(&self, delete: impl Fn() -> Result<T>) -> Result<T> {
        let outcome = delete();
        // Also after a delete that went through, the file gets no smaller until there is room to
        // write it anew.
        if outcome.is_ok() && self.folder.check_room().is_ok() {
            return outcome;
        }
        self.folder.release_reserve();
        self.database
            .checkpoint()
            .or_log("the write-ahead log was not emptied");
        let outcome = outcome.or_else(|_| delete());
        self.database
            .checkpoint()
            .or_log("the write-ahead log was not emptied");
        self.check_soon();
        outcome
    }

    /// What it deletes stays readable in the file until `scrub_now_or_later`.
    pub fn erase(&self, erased: Erased) -> Result<()> {
        self.using_reserve(|| self.database.erase(erased))?;
        self.changes.announce(Change::Workspace);
        self.changes.announce(Change::Runs);
        Ok(())
    }

    /// Those of sessions that are gone.
    pub fn remove_stray_snapshots(&self) {
        for (id, _) in self.folder.sessions_with_snapshots() {
            self.remove_snapshots_if_stray(&id);
        }
    }

    pub fn remove_snapshots_if_stray(&self, id: &SessionId) {
        if self
            .database
            .session(id)
            .is_ok_and(|session| session.is_none())
        {
            self.folder.remove_snapshots(id);
        }
    }

    /// Later, if there is no room for it now.
    pub fn scrub_now_or_later(&self) {
        if !self.scrub() {
            self.check_soon();
        }
    }

    /// Says whether the database is now free of what was deleted.
    fn scrub(&self) -> bool {
        let has_remnants = || self.database.has_remnants().unwrap_or(true);
        if has_remnants()
            && self
                .database
                .bytes_in_use()
                .is_ok_and(|bytes| self.folder.has_room_to_scrub(bytes))
        {
            self.database
                .scrub()
                .or_log("what was deleted is still in the database file");
        }
        !has_remnants()
    }
}
