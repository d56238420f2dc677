//! Stores how a run ended. While the disk is full, the run is served from memory and this is tried again.

use std::{sync::Arc, time::Duration};

use tokio::time::sleep;

use super::{Service, live_run::LiveRun};
use crate::{
    backend::{
        output,
        store::{Attachments, NotedEnding},
    },
    model::run::Run,
};

const PAUSE: Duration = Duration::from_millis(500);
/// How often a log is tried again when the database has room and only the log has none.
const LOG_TRIES: usize = 120;

enum Saved {
    /// The run as it is stored, and the size of its log file.
    Whole(Run, u64),
    WithoutAllOfLog(Run, u64),
    /// The run as it should be stored.
    No(Run),
    /// Its session or its project is gone.
    Deleted,
}

impl Service {
    /// `then` comes after the first try, and before whoever waits for the run is released.
    pub(super) fn record_end(self: &Arc<Self>, live: &Arc<LiveRun>, run: Run, then: impl FnOnce()) {
        let saved = self.save_end(live, &run);
        then();
        tracing::debug!(run = run.run_id, status = run.status.key(), "run ended");
        match &saved {
            Saved::Whole(shown, _) | Saved::WithoutAllOfLog(shown, _) | Saved::No(shown) => {
                live.end(shown.clone())
            }
            Saved::Deleted => live.end(run.clone()),
        }
        self.announce_run(live);
        if matches!(saved, Saved::Whole(..) | Saved::Deleted) {
            return self.release(live, &saved);
        }
        self.storage.needs_a_look.notify_one();
        let _ = self.folder.note_ending(&run.run_id, &ending_of(&run));
        self.tasks.spawn(Arc::clone(self).save_later(Arc::clone(live), run));
    }

    async fn save_later(self: Arc<Self>, live: Arc<LiveRun>, run: Run) {
        let mut log_tries = 0;
        let saved = loop {
            let is_last = self.closing.run_until_cancelled(sleep(PAUSE)).await.is_none();
            match self.save_end(&live, &run) {
                Saved::No(_) if is_last => return,
                Saved::No(_) => {}
                Saved::WithoutAllOfLog(..) if !is_last && log_tries < LOG_TRIES => log_tries += 1,
                saved => break saved,
            }
        };
        self.folder.forget_ending(&run.run_id, &ending_of(&run));
        self.release(&live, &saved);
        self.announce_run(&live);
    }

    fn save_end(&self, live: &LiveRun, run: &Run) -> Saved {
        let (mut run, mut log) = (run.clone(), live.log.lock());
        let failure = log.finish().err();
        let (log_bytes, card) = (log.file_bytes(), output::encode(&log.card()));
        drop(log);
        if let Some(error) = &failure {
            run.notices.push(format!("Part of the log could not be saved: {error}. The gap is marked."));
            run.truncated = true;
        }
        let attachments = Attachments { card: Some(&card), mask: live.mask.get() };
        let updated = self.database.update_run(&live.began.run_id, attachments, |stored| {
            // The agent may have seen a long-running command while it ran, but not how it ended.
            if stored.run.is_running() {
                stored.run.reopen();
            }
            let Run { sharing, url, usual_ms, was_sent, .. } = std::mem::take(&mut stored.run);
            stored.run = Run { sharing, url, usual_ms, was_sent, ..run.clone() };
            stored.log_bytes = log_bytes;
        });
        if card.len() > 4096 {
            self.keep_up_with_writes();
        }
        match updated {
            Ok(Some(stored)) if failure.is_none() => Saved::Whole(stored.run, log_bytes),
            Ok(Some(stored)) => Saved::WithoutAllOfLog(stored.run, log_bytes),
            Ok(None) => Saved::Deleted,
            Err(_) => Saved::No(run),
        }
    }

    /// From here on the run is read from the data folder.
    fn release(&self, live: &LiveRun, saved: &Saved) {
        let id = &live.began.run_id;
        self.live_runs.lock().remove(id);
        match saved {
            Saved::Whole(_, bytes @ 1..) | Saved::WithoutAllOfLog(_, bytes @ 1..) => {
                self.count_log(id, *bytes)
            }
            _ => self.remove_log(id, 0),
        }
    }
}

fn ending_of(run: &Run) -> NotedEnding {
    NotedEnding { status: run.status, exit_code: run.exit_code, duration_ms: run.duration_ms }
}
