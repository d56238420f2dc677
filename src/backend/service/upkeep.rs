//! What the service does by itself: at its start, and in the background from then on.

use std::{sync::Arc, time::Duration};

use futures::future::try_join;
use tokio::task::block_in_place;

use super::parts::Parts;
use crate::{backend::logging::OrLog, model::error::Result};

const FILE_POLL: Duration = Duration::from_millis(400);
const SHELLS_WARMED: usize = 4;

pub(super) async fn start(parts: &Arc<Parts>) -> Result<()> {
    parts
        .runs
        .hold_private_runs()
        .or_log("runs of a private action were not held back yet");
    try_join(parts.runs.recover(), parts.agents.recover()).await?;
    parts.fix_loops.recover()?;
    parts.agents.wake_all();
    parts.projects.adopt_current_folder();
    for project in parts.projects.all().iter().take(SHELLS_WARMED) {
        parts.views.prepare_for_runs(&project.id);
    }
    spawn(parts, watch_files);
    spawn(parts, tend_storage);
    spawn(parts, async |parts| parts.storage.keep_synced().await);
    Ok(())
}

fn spawn<Work: Future<Output = ()> + Send + 'static>(
    parts: &Arc<Parts>,
    work: impl FnOnce(Arc<Parts>) -> Work,
) {
    tokio::spawn(
        parts
            .tasks
            .closing
            .clone()
            .run_until_cancelled_owned(work(Arc::clone(parts))),
    );
}

/// Finds edits by hand. Polling sees through symlinks, renames and network disks alike.
async fn watch_files(parts: Arc<Parts>) {
    loop {
        tokio::time::sleep(FILE_POLL).await;
        parts.toolbox.notice_edits();
        parts.projects.notice_edits();
    }
}

async fn tend_storage(parts: Arc<Parts>) {
    block_in_place(|| {
        parts.runs.remove_stray_logs();
        parts.storage.remove_stray_snapshots();
    });
    parts.storage.tend(|| parts.agents.wake_all()).await;
}
