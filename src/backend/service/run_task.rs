//! The task that sees one run from its start to its record.

use std::{path::PathBuf, sync::Arc, time::Duration};

use tokio::time::sleep;

use super::{Service, live_run::LiveRun, logs::scan};
use crate::{
    backend::{
        output::{self, UrlFinder},
        runner::{Ending, Job, Running, tree},
    },
    model::{
        action::{Command, Mode},
        input::Input,
        log::{Severity, Stream},
        run::{Run, Starter, Status},
    },
};

/// A run that is over sooner is drawn once, as finished.
const FIRST_FRAME: Duration = Duration::from_millis(6);
/// Pages hear of new output at once, and then no more often than this.
const FRAME: Duration = Duration::from_millis(16);
/// A run that is over sooner is spared the bookkeeping that only a longer one needs.
const SETTLE: Duration = Duration::from_millis(100);

impl Service {
    pub(super) async fn drive(self: Arc<Self>, live: Arc<LiveRun>, command: Command, folder: PathBuf) {
        let mut run = live.began.clone();
        let job = Job {
            id: run.run_id.clone(),
            command: run.command.clone(),
            folder,
            variables: run
                .inputs
                .iter()
                .map(|(name, value)| (Input::variable(name), value.clone()))
                .collect(),
            time_limit: command.time_limit_ms().map(|ms| Duration::from_millis(ms.into())),
            terminal: command.terminal,
        };
        let ending = tokio::select! {
        biased;
        never = self.report(&live) => never,
        ending = self.execute(&live, job) => ending,
        };
        live.describe(&mut run);
        run.end(ending.status, ending.exit_code);
        run.notices = ending.notices;

        // A larger log would hold up the result. Its errors are found when someone asks.
        if run.status.is_failure() && live.card.is_some() && !run.truncated {
            let found = self.diagnostics(&run.run_id).unwrap_or_default().into_iter();
            run.errors = found
                .filter(|found| found.severity == Severity::Error && found.location.is_some())
                .take(3)
                .collect();
        }

        let mut to_send = None;
        let wants_follow_up =
            run.status.is_failure() && run.started_by == Starter::Person && live.card.is_some();
        match command.on_failure.filter(|_| wants_follow_up).map(|id| self.follow_up(&run, &id)) {
            Some(Ok((text, Mode::Send))) => to_send = Some(text),
            Some(Ok((text, Mode::Insert))) => run.follow_up = Some(text),
            Some(Err(notice)) => run.notices.push(notice),
            None => {}
        }
        self.record_end(&live, run, to_send).await;
    }

    async fn execute(&self, live: &LiveRun, job: Job) -> Ending {
        let stop = || async {
            tokio::select! {
                () = live.stop.cancelled() => Status::Cancelled,
                () = self.closing.cancelled() => Status::Interrupted,
            }
        };
        let started = tokio::select! {
            biased;
            status = stop() => return Ending { status, exit_code: None, notices: Vec::new() },
            started = Running::start(job, &self.shells) => started,
        };
        let running = match started {
            Ok(running) => running,
            Err(cause) => {
                live.print(Stream::Stderr, &cause);
                return Ending { status: Status::Failed, exit_code: Some(-1), notices: Vec::new() };
            }
        };
        live.started.get_or_init(|| running.started);
        let pid = running.pid();
        tokio::select! {
            biased;

            never = self.keep_books(live, pid) => never,
            ending = running.finish(stop(), |stream, text| live.print(stream, text)) => ending,
        }
    }

    async fn report(&self, live: &LiveRun) -> Ending {
        sleep(FIRST_FRAME).await;
        let mut progress = live.progress.subscribe();
        self.announce_run(live);
        loop {
            let _ = progress.changed().await;
            self.announce_card(live);
            sleep(FRAME).await;
        }
    }

    /// Stores what a crash would otherwise lose, and what helps someone who is waiting.
    async fn keep_books(&self, live: &LiveRun, pid: Option<u32>) -> Ending {
        let (run, mut progress) = (&live.began, live.progress.subscribe());
        sleep(SETTLE).await;
        let (process, usual_ms) = (pid.and_then(tree::fingerprint), self.usual_ms(run));
        let _ = self
            .update_run(&run.run_id, |stored| (stored.process, stored.run.usual_ms) = (process, usual_ms));
        let mut url_finder = run.long_running.then(UrlFinder::default);
        loop {
            let _ = progress.changed().await;
            live.log.lock().save();
            if let Some(finder) = url_finder.as_mut().filter(|finder| !finder.is_done)
                && let Some(url) =
                    live.read(finder.cursor).ok().and_then(|log| scan(log, |log| finder.read(log)))
            {
                let _ = self.update_run(&run.run_id, |stored| stored.run.url = Some(url));
                self.announce_run(live);
            }
            self.note_news(live);
            sleep(SETTLE).await;
        }
    }

    fn usual_ms(&self, run: &Run) -> Option<u64> {
        let outcomes = self.database.outcomes(&run.action_id, &run.project_id, 10).ok()?;
        let mut times: Vec<_> = outcomes
            .into_iter()
            .filter(|(status, _)| *status == Status::Succeeded)
            .map(|(_, ms)| ms)
            .collect();
        times.sort_unstable();
        times.get(times.len() / 2).copied().filter(|_| !run.long_running && !run.action_id.is_empty())
    }

    /// The prompt that follows is stored after the run, so that the run's digest goes ahead of it.
    async fn record_end(self: &Arc<Self>, live: &LiveRun, mut run: Run, prompt: Option<String>) {
        let finished = live.log.lock().finish();
        let log_bytes = finished.unwrap_or_else(|error| {
            run.notices.push(format!("The whole log could not be saved: {error}."));
            (run.log_expired, run.truncated) = (true, true);
            0
        });
        let (id, card) = (&live.began.run_id, output::encode(&live.log.lock().card()));
        let save = || {
            self.database.update_run(id, Some(&card), |stored| {
                // The agent may have seen a long-running command while it ran, but not how it ended.
                stored.run.reopen();
                let Run { sharing, url, usual_ms, .. } = std::mem::take(&mut stored.run);
                (stored.run, stored.log_bytes) = (Run { sharing, url, usual_ms, ..run.clone() }, log_bytes);
            })
        };
        let mut stored = save();
        if let Some((session_id, text)) = run.session_id.as_ref().zip(prompt) {
            let _ = self.send_prompt(session_id, &text);
        }
        tracing::debug!(run = id, status = run.status.key(), "run ended");
        live.end(stored.iter().flatten().next().map_or(&run, |stored| &stored.run).clone());
        self.announce_run(live);

        // While the disk is full, the run is served from memory.
        while stored.is_err() && !self.closing.is_cancelled() {
            self.closing.run_until_cancelled(sleep(Duration::from_secs(2))).await;
            stored = save();
        }
        self.live_runs.lock().remove(id);
        match stored {
            Ok(Some(_)) if !run.log_expired => self.count_log(id, log_bytes),
            _ => self.remove_log(id, 0),
        }
    }
}
