//! Looks after the data folder: syncs it, notices when it is full, and deletes from it for good.

use std::{os::unix::fs::FileExt, sync::Arc, time::Duration};

use parking_lot::Mutex;
use tokio::{sync::Notify, time::sleep};

use super::{Change, Service, noting};
use crate::{
    backend::store::{Erased, RESERVE_BYTES},
    model::error::{Code, Result},
};

/// On a full disk, nothing can be deleted until the write-ahead log is in the main file. It must fit in the reserve.
const MOST_UNSYNCED: u64 = RESERVE_BYTES as u64 / 2;

#[derive(Default)]
pub(super) struct Storage {
    fault: Mutex<Option<String>>,
    /// A write has failed, or something is left to do.
    pub needs_a_look: Notify,
}

impl Service {
    pub(super) fn storage_fault(&self) -> Option<String> {
        self.storage.fault.lock().clone()
    }

    /// Says whether there is room. It also writes how to reach the server, which a full disk may have prevented.
    pub(super) fn check_storage(&self) -> bool {
        let contact = serde_json::to_vec(&self.contact.get()).unwrap_or_default();
        let write = || self.lock.write_all_at(&contact, 0).and_then(|()| self.folder.check_room());
        let written = write().or_else(|_| {
            // The write-ahead log may be what takes the room.
            let _ = self.database.checkpoint();
            write()
        });
        let fault = written.err().map(|error| {
            format!(
                "Nothing new can be saved in {}: {error}. Delete a session, or make room on its disk.",
                self.folder.0.display()
            )
        });
        if std::mem::replace(&mut *self.storage.fault.lock(), fault.clone()) != fault {
            fault.iter().for_each(|fault| tracing::error!("{fault}"));
            self.announce(Change::Workspace);
        }
        fault.is_none()
    }

    pub(super) async fn tend_storage(self: Arc<Self>) {
        let service = Arc::clone(&self);
        let _ = tokio::task::spawn_blocking(move || service.remove_stray_logs()).await;
        loop {
            let service = Arc::clone(&self);
            let tend = move || {
                if service.storage_fault().is_some() {
                    if !service.check_storage() {
                        return Duration::from_secs(1);
                    }
                    let waiting = service.database.unsettled_sessions().unwrap_or_default();
                    waiting.iter().for_each(|session_id| service.wake_agent(session_id));
                }
                service.folder.keep_reserve();
                if service.scrub() { Duration::MAX } else { Duration::from_secs(10) }
            };
            let Ok(pause) = tokio::task::spawn_blocking(tend).await else { return };
            if tokio::time::timeout(pause, self.storage.needs_a_look.notified()).await.is_ok() {
                tokio::task::block_in_place(|| self.check_storage());
            }
        }
    }

    /// A crash leaves the log of a run that was deleted while it was still stopping.
    fn remove_stray_logs(&self) {
        let files = self.folder.logs().read_dir().into_iter().flatten().flatten();
        let ids = files.filter_map(|file| file.file_name().into_string().ok());
        ids.filter(|id| matches!(self.database.run(id), Ok(None))).for_each(|id| self.remove_log(&id, 0));
    }

    pub(super) async fn sync_database(self: Arc<Self>) {
        let mut synced = 0;
        while self.closing.run_until_cancelled(sleep(Duration::from_millis(200))).await.is_some() {
            // Not after every write: the write that follows a sync waits for the disk once.
            if self.database.changes() >= synced + 300 || self.database.unsynced_growth() > MOST_UNSYNCED / 2
            {
                synced = self.database.changes();
                let service = Arc::clone(&self);
                let _ = tokio::task::spawn_blocking(move || service.sync()).await;
            }
        }
    }

    /// For after a large write, of which a burst could outrun `sync_database`.
    pub(super) fn keep_up_with_writes(&self) {
        if self.database.unsynced_growth() > MOST_UNSYNCED {
            tokio::task::block_in_place(|| self.sync());
        }
    }

    fn sync(&self) {
        if self.database.sync().is_err() {
            self.check_storage();
            self.storage.needs_a_look.notify_one();
        }
    }

    pub(super) fn has_room(&self) -> Result<()> {
        let fault = self.storage_fault().filter(|_| !self.check_storage());
        fault.map_or(Ok(()), |fault| Err(Code::StorageFailed.because(fault)))
    }

    /// For a write that deletes. On a full disk it gets the room that was set aside for that.
    pub(super) fn making_room<T>(&self, delete: impl Fn() -> Result<T>) -> Result<T> {
        let outcome = delete();
        let has_failed = outcome.as_ref().is_err_and(|error| error.code == Code::StorageFailed);
        if !has_failed && self.folder.check_room().is_ok() {
            return outcome;
        }
        // Also when it went through: the file gets no smaller until there is room to write it anew.
        self.folder.release_reserve();
        let _ = self.database.checkpoint();
        let outcome = if has_failed { delete() } else { outcome };
        let _ = self.database.checkpoint();
        self.storage.needs_a_look.notify_one();
        outcome
    }

    /// Afterwards none of it can be read in the data folder, or as soon as there is room to see to that.
    pub(super) fn erase(&self, erased: Erased) -> Result<()> {
        tokio::task::block_in_place(|| {
            // The logs go first: that makes room, and a crash leaves no file without its run.
            self.database.logs_of(erased)?.iter().for_each(|(run_id, bytes)| self.remove_log(run_id, *bytes));
            self.making_room(|| self.database.erase(erased))?;
            self.announce(Change::Workspace);
            self.announce(Change::Runs);
            if !self.scrub() {
                self.storage.needs_a_look.notify_one();
            }
            Ok(())
        })
    }

    /// Says whether the database is now free of what was deleted.
    fn scrub(&self) -> bool {
        let has_remnants = || self.database.has_remnants().unwrap_or(true);
        if has_remnants()
            && self.database.bytes_in_use().is_ok_and(|bytes| self.folder.has_room_to_scrub(bytes))
        {
            noting("what was deleted is still in the database file", self.database.scrub());
        }
        !has_remnants()
    }
}
