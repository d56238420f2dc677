//! The task that sees one run from its start to its record.

use std::{sync::Arc, time::Duration};

use tokio::time::sleep;

use super::{LiveRun, Runs, freshness::judging};
use crate::{
    backend::{
        logging::OrLog,
        output::{self, Outlet},
        runner::{Ending, Job, Running, Sink, process, tree::Origin},
        store::Attachments,
    },
    model::{
        action::Command,
        outcome::{Cutoff, Outcome, Status},
        run::Run,
    },
};

/// A run that is over sooner is drawn once, as finished.
const FIRST_FRAME: Duration = Duration::from_millis(6);
/// Pages hear of new output at once, and then no more often than this.
const FRAME: Duration = Duration::from_millis(16);
/// How often progress is saved. A run that is over sooner is saved only at its end.
const SAVE_EVERY: Duration = Duration::from_millis(100);

impl Runs {
    /// `stopping` are earlier runs that it takes over from, and waits for.
    pub(super) async fn drive(
        self: Arc<Self>,
        live: Arc<LiveRun>,
        job: Job,
        command: Command,
        stopping: Vec<Arc<LiveRun>>,
    ) {
        let mut run = live.began.clone();
        tracing::info!(
            run = run.run_id.as_str(),
            action = run.action_id.as_ref().map(AsRef::<str>::as_ref),
            project = run.project_id.as_str(),
            session = run.session_id.as_ref().map(AsRef::<str>::as_ref),
            "run started"
        );
        if run.may_never_end() {
            tokio::spawn(Arc::clone(&self).follow_builds(Arc::clone(&live)));
        }
        let judged = run
            .folder
            .as_ref()
            .filter(|_| run.verify)
            .map(|folder| self.worktrees.get(folder));
        let work = async {
            let ending = self.execute(&live, job, stopping).await;
            live.mask.get_or_init(|| self.masks.at_start(&run, None));
            live.keyboard.connect(None);
            live.describe(&mut run);
            ending
        };
        let (ending, basis) = tokio::select! {
            biased;
            never = self.announce_progress(&live) => never,
            ended = judging(judged, work) => ended,
        };
        run.basis = basis;
        run.outcome = ending.outcome;
        run.notices = ending.notices;
        run.daemons = ending.daemons;
        run.signal = ending.signal;
        run.setup_failed = ending.setup_failed;
        run.errors.clear();
        let printed = live.log.lock().printed();
        let is_studied = self.note_findings_at_once(&mut run, printed);
        run.truncated |= ending.was_cut;

        let listeners = self.listeners.all();
        let after_record = listeners
            .iter()
            .filter_map(|listener| listener.run_ended(&mut run, &command))
            .collect();
        let unstudied = (!is_studied).then(|| run.clone());
        self.record_end(&live, run, after_record);
        if let Some(run) = unstudied {
            let closing = self.tasks.closing.clone();
            tokio::spawn(closing.run_until_cancelled_owned(self.study_later(run)));
        }
    }

    async fn execute(&self, live: &LiveRun, job: Job, stopping: Vec<Arc<LiveRun>>) -> Ending {
        let stop = || async {
            tokio::select! {
                () = live.stop.cancelled() => Cutoff::Stop,
                () = self.tasks.closing.cancelled() => Cutoff::ServerStop,
            }
        };
        let start = async {
            for earlier in stopping {
                earlier.ended().await;
            }
            Running::start(job, &self.shells).await
        };
        let started = tokio::select! {
            biased;
            by = stop() => return Ending::before_start(Outcome::CutShort { by, exit_code: None }),
            started = start => started,
        };
        let mut running = match started {
            Ok(running) => running,
            Err(refusal) => {
                live.print(Outlet::Stderr, refusal.message.as_bytes());
                return Ending::before_start(refusal.outcome);
            }
        };
        live.keyboard.connect(running.input.take());
        live.started.get_or_init(|| running.started);
        live.mask
            .get_or_init(|| self.masks.at_start(&live.began, Some(running.shell())));
        let save_progress = self.save_progress(live, running.pid(), running.origin.clone());
        tokio::select! {
            biased;
            never = save_progress => never,
            never = self.keep_links(live) => never,
            never = self.announce_questions(live) => never,
            ending = running.finish(stop(), live) => ending,
        }
    }

    async fn announce_progress(&self, live: &LiveRun) -> ! {
        sleep(FIRST_FRAME).await;
        let mut progress = live.progress.subscribe();
        self.announce_run(live);
        loop {
            _ = progress.changed().await;
            self.announce_card(live);
            sleep(FRAME).await;
        }
    }

    /// Stores what a crash would otherwise lose, and what helps someone who is waiting.
    async fn save_progress(&self, live: &LiveRun, pid: Option<u32>, origin: Origin) -> ! {
        let id = &live.began.run_id;
        let mut progress = live.progress.subscribe();
        sleep(SAVE_EVERY).await;
        let process = pid.and_then(process::fingerprint);
        let usual_ms = self.usual_ms(&live.began);
        let attachments = Attachments {
            mask: live.mask.get(),
            card: None,
        };
        let noted = self.update_with(id, attachments, |stored| {
            stored.process = process;
            stored.origin = Some(origin);
            stored.run.usual_ms = usual_ms;
        });
        noted.or_log_for(id, "a run's process was not noted");

        loop {
            _ = progress.changed().await;
            // A failure is tried again, and storage logs its cause once.
            let is_overflowing = self
                .save_output(live)
                .inspect_err(|_| progress.mark_changed())
                .unwrap_or(true);
            self.mark_unseen_if_printed(live);
            sleep(if is_overflowing {
                5 * SAVE_EVERY
            } else {
                SAVE_EVERY
            })
            .await;
        }
    }

    /// Says whether the file is full. The card is then stored too, so that a crash still leaves the
    /// end.
    fn save_output(&self, live: &LiveRun) -> std::io::Result<bool> {
        let id = &live.began.run_id;
        let mut log = live.log.lock();
        log.save().inspect_err(|_| self.storage.check_soon())?;
        let Some(card) = log.is_overflowing().then(|| output::encode(&log.card())) else {
            return Ok(false);
        };
        drop(log);
        let attachments = Attachments {
            card: Some(&card),
            mask: None,
        };
        self.storage
            .database
            .update_run(id, attachments, |_| {})
            .or_log_for(id, "a run's latest output was not saved");
        Ok(true)
    }

    /// The median of the action's latest successful runs.
    fn usual_ms(&self, run: &Run) -> Option<u64> {
        let action_id = run.action_id.as_ref().filter(|_| !run.long_running)?;
        let outcomes = self
            .storage
            .database
            .outcomes(action_id, &run.project_id, 10);
        let outcomes = outcomes.or_log_for(&run.run_id, "a run's usual time was not read")?;
        let successes = outcomes
            .into_iter()
            .filter(|(status, _)| *status == Status::Succeeded);
        let mut times: Vec<_> = successes.map(|(_, ms)| ms).collect();
        times.sort_unstable();
        times.get(times.len() / 2).copied()
    }
}
