//! Stores how a run ended. While the disk is full, the run is served from memory and this is tried
//! again.

use std::{sync::Arc, time::Duration};

use tokio::time::sleep;

use super::{AfterRecord, LiveRun, Runs};
use crate::{
    backend::{
        logging::OrLog,
        output,
        store::{Attachments, NotedEnding},
    },
    model::run::Run,
};

const PAUSE: Duration = Duration::from_millis(500);
/// How often a log is tried again when the database has room and only the log has none.
const LOG_TRIES: usize = 120;
const LARGE_CARD_BYTES: usize = 4096;

/// What came of one try.
enum Saved {
    Whole {
        run: Run,
        log_bytes: u64,
    },
    WithoutAllOfLog {
        run: Run,
        log_bytes: u64,
    },
    /// With the run as it should have been stored.
    Failed {
        run: Run,
    },
    /// Its session or its project is gone.
    Deleted,
}

impl Runs {
    pub(super) fn record_end(
        self: &Arc<Self>,
        live: &Arc<LiveRun>,
        run: Run,
        after_record: Vec<AfterRecord>,
    ) {
        let saved = self.save_end(live, &run);
        after_record.into_iter().for_each(|step| step());
        tracing::info!(
            run = run.run_id.as_str(),
            status = run.status().key(),
            exit_code = run.outcome.exit_code(),
            duration_ms = run.duration_ms,
            "run ended"
        );
        live.end(match &saved {
            Saved::Whole { run, .. }
            | Saved::WithoutAllOfLog { run, .. }
            | Saved::Failed { run } => run.clone(),
            Saved::Deleted => run.clone(),
        });
        self.announce_run(live);
        if matches!(saved, Saved::Whole { .. } | Saved::Deleted) {
            return self.release(live, &saved);
        }
        tracing::warn!(
            run = run.run_id.as_str(),
            "a run's end was not saved whole, and is tried again"
        );
        self.storage.check_soon();
        let noted = self
            .storage
            .folder
            .note_ending(&run.run_id, &ending_of(&run));
        noted.or_log_for(&run.run_id, "a run's end was not noted");
        self.tasks
            .spawn(Arc::clone(self).save_later(Arc::clone(live), run));
    }

    async fn save_later(self: Arc<Self>, live: Arc<LiveRun>, run: Run) {
        let mut log_tries = 0;
        let saved = loop {
            let is_last = self
                .tasks
                .closing
                .run_until_cancelled(sleep(PAUSE))
                .await
                .is_none();
            match self.save_end(&live, &run) {
                Saved::Failed { .. } if is_last => return,
                Saved::Failed { .. } => {}
                Saved::WithoutAllOfLog { .. } if !is_last && log_tries < LOG_TRIES => {
                    log_tries += 1
                }
                saved => break saved,
            }
        };
        self.storage
            .folder
            .forget_ending(&run.run_id, &ending_of(&run));
        self.release(&live, &saved);
        self.announce_run(&live);
    }

    fn save_end(&self, live: &LiveRun, run: &Run) -> Saved {
        let mut log = live.log.lock();
        let failure = log.finish().err();
        let log_bytes = log.file_bytes();
        let card = output::encode(&log.card());
        drop(log);

        let mut run = run.clone();
        if let Some(error) = &failure {
            run.notices.push(format!(
                "Part of the log could not be saved: {error}. The gap is marked."
            ));
            run.truncated = true;
        }
        let attachments = Attachments {
            card: Some(&card),
            mask: live.mask.get(),
        };
        let updated = self
            .storage
            .database
            .update_run(&run.run_id, attachments, |stored| {
                // The agent may have seen a long-running command while it ran, but not how it
                // ended.
                if stored.run.is_running() {
                    stored.run.mark_unseen();
                }
                let Run {
                    sharing,
                    usual_ms,
                    was_sent,
                    ..
                } = stored.run;
                stored.run = Run {
                    sharing,
                    url: stored.run.url.take(),
                    links: std::mem::take(&mut stored.run.links),
                    usual_ms,
                    was_sent,
                    ..run.clone()
                };
                stored.log_bytes = log_bytes;
            });
        if card.len() > LARGE_CARD_BYTES {
            self.storage.sync_if_behind();
        }
        match updated {
            Ok(Some(stored)) if failure.is_none() => Saved::Whole {
                run: stored.run,
                log_bytes,
            },
            Ok(Some(stored)) => Saved::WithoutAllOfLog {
                run: stored.run,
                log_bytes,
            },
            Ok(None) => Saved::Deleted,
            Err(_) => Saved::Failed { run },
        }
    }

    /// From here on the run is read from the data folder.
    fn release(&self, live: &LiveRun, saved: &Saved) {
        let id = &live.began.run_id;
        self.live.lock().remove(id);
        match *saved {
            Saved::Whole { log_bytes, .. } | Saved::WithoutAllOfLog { log_bytes, .. }
                if log_bytes > 0 =>
            {
                self.count_log(id, log_bytes);
            }
            _ => self.remove_log(id, 0),
        }
    }
}

fn ending_of(run: &Run) -> NotedEnding {
    NotedEnding {
        outcome: run.outcome,
        duration_ms: run.duration_ms,
    }
}
