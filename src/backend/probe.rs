//! Looks at a folder that may be on a mount which hangs.

use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
    sync::mpsc,
    time::Duration,
};

use parking_lot::Mutex;
use tokio::task::{block_in_place, spawn_blocking};

const PATIENCE: Duration = Duration::from_secs(2);

/// Each has a thread stuck on it, and gets no more until that one is back.
static HANGING: Mutex<BTreeSet<PathBuf>> = Mutex::new(BTreeSet::new());

/// What `look` says of the folder, or `None` if it does not answer. For work that can go on without
/// it.
pub fn probe<T: Send + 'static>(
    folder: &Path,
    look: impl FnOnce(&Path) -> T + Send + 'static,
) -> Option<T> {
    if HANGING.lock().contains(folder) {
        return None;
    }
    let (reply, answer) = mpsc::channel();
    let own = folder.to_owned();
    spawn_blocking(move || {
        _ = reply.send(look(&own));
        HANGING.lock().remove(&own);
    });
    block_in_place(|| answer.recv_timeout(PATIENCE))
        .ok()
        .or_else(|| {
            // Under the lock, so that an answer which comes just now is either seen here or clears
            // the mark.
            let mut hanging = HANGING.lock();
            let late = answer.try_recv().ok();
            if late.is_none() && hanging.insert(folder.to_owned()) {
                tracing::warn!(?folder, "a folder does not answer");
            }
            late
        })
}
