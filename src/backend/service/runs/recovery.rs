//! Ends the runs that a server which was killed left behind.

use std::sync::Arc;

use futures::future::join_all;

use super::{LiveRun, Runs};
use crate::{
    backend::{
        clock,
        logging::OrLog,
        output::Log,
        runner::{process, tree},
        service::actor::Actor,
        store::{NotedEnding, StoredRun},
    },
    model::{
        error::Result,
        outcome::{Cutoff, Outcome},
        run::Run,
    },
};

impl Runs {
    pub(in crate::backend::service) async fn recover(self: &Arc<Self>) -> Result<()> {
        let mut endings = self.storage.folder.noted_endings();
        let runs = self.storage.database.unfinished_runs()?.into_iter();
        join_all(runs.map(|stored| self.recover_run(endings.remove(&stored.run.run_id), stored)))
            .await;
        endings
            .iter()
            .for_each(|(run_id, ending)| self.storage.folder.forget_ending(run_id, ending));
        Ok(())
    }

    async fn recover_run(self: &Arc<Self>, ending: Option<NotedEnding>, stored: StoredRun) {
        let StoredRun {
            run: began,
            message_id,
            process,
            origin,
            ..
        } = stored;
        let id = began.run_id.clone();
        let path = self.storage.folder.log(&id);
        let card = self
            .storage
            .database
            .card(&id)
            .or_log_for(&id, "a run's card was not read");
        let log = Log::recover(path.clone(), &card.unwrap_or_default());
        let mut run = Run {
            truncated: log.is_truncated(),
            ..began.clone()
        };
        if let Some(ending) = &ending {
            run.outcome = ending.outcome;
            run.duration_ms = ending.duration_ms;
            run.truncated = true;
            run.notices
                .push("The disk was full when it ended, so its last output is omitted.".into());
            self.storage.folder.forget_ending(&id, ending);
        } else {
            // Processes first: once a record is closed, no later start looks for them.
            let leader = process.as_deref().and_then(process::recognise);
            run.daemons = tree::end(&(&id).into(), leader, origin.unwrap_or_default()).await;
            run.outcome = Outcome::CutShort {
                by: Cutoff::ServerStop,
                exit_code: None,
            };
            run.notices.push(
                "The server was killed. Output that it had not saved by then is omitted.".into(),
            );
            // It is known to have run until its log was last written.
            let last_seen = path.metadata().and_then(|file| file.modified()).ok();
            let last_seen =
                last_seen.and_then(|time| time.duration_since(std::time::UNIX_EPOCH).ok());
            run.duration_ms = last_seen
                .map_or(0, clock::millis)
                .saturating_sub(run.started_at);
        }
        let live = Arc::new(LiveRun::new(began, message_id, Actor::Person, log));
        self.live.lock().insert(id, Arc::clone(&live));
        self.record_end(&live, run, Vec::new());
    }
}
