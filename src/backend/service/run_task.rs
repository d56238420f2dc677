//! The task that sees one run from its start to its record.

use std::{sync::Arc, time::Duration};

use tokio::time::sleep;

use super::{NewPrompt, Service, live_run::LiveRun, logs::scan, noting};
use crate::{
    backend::{
        output::{self, UrlFinder},
        runner::{Ending, Job, Running, process, tree::Origin},
        store::Attachments,
    },
    model::{
        action::{Command, Mode},
        input::Input,
        log::{Severity, Stream},
        run::{Run, Sharing, Starter, Status},
    },
};

/// A run that is over sooner is drawn once, as finished.
const FIRST_FRAME: Duration = Duration::from_millis(6);
/// Pages hear of new output at once, and then no more often than this.
const FRAME: Duration = Duration::from_millis(16);
/// A run that is over sooner is spared the bookkeeping that only a longer one needs.
const SETTLE: Duration = Duration::from_millis(100);

impl Service {
    /// `stopping` are earlier runs that it takes over from, and waits for.
    pub(super) async fn drive(
        self: Arc<Self>,
        live: Arc<LiveRun>,
        command: Command,
        stopping: Vec<Arc<LiveRun>>,
    ) {
        let mut run = live.began.clone();
        let job = Job {
            id: run.run_id.clone(),
            command: run.command.clone(),
            folder: run.folder.clone().unwrap_or_default().into(),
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
            ending = self.execute(&live, job, stopping) => ending,
        };
        live.mask.get_or_init(|| self.mask_at_start(&run, None));
        live.describe(&mut run);
        run.end(ending.status, ending.exit_code);
        run.notices = ending.notices;
        run.daemons = ending.daemons;

        // A larger log would hold up the result. Its errors are found when someone asks.
        if run.status.is_failure() && live.card.is_some() && !run.truncated {
            let found = self.diagnostics(&run.run_id).unwrap_or_default().into_iter();
            run.errors = found
                .filter(|found| found.severity == Severity::Error && found.location.is_some())
                .take(3)
                .collect();
        }

        run.truncated |= ending.was_cut;

        let mut to_send = None;
        let wants_follow_up =
            run.status.is_failure() && run.started_by == Starter::Person && live.card.is_some();
        let follow_up = command.on_failure.filter(|_| wants_follow_up).map(|id| self.follow_up(&run, &id));
        if matches!(follow_up, Some(Ok(_)))
            && self.run(&run.run_id).is_ok_and(|now| now.sharing == Sharing::Held)
        {
            run.notices
                .push("This run is held back, so the prompt that follows it goes without its output.".into());
        }
        match follow_up {
            Some(Ok((text, Mode::Send))) => to_send = Some(text),
            Some(Ok((text, Mode::Insert))) => run.follow_up = Some(text),
            Some(Err(notice)) => run.notices.push(notice),
            None => {}
        }
        // The prompt is stored after the run, whose digest goes with it, and before anyone hears of the end.
        self.record_end(&live, run, || {
            if let Some((session_id, text)) = live.began.session_id.as_ref().zip(to_send) {
                let prompt = NewPrompt { about_run: Some(live.began.run_id.clone()), ..NewPrompt::of(text) };
                noting(
                    "the prompt that follows a failure was not sent",
                    self.send_prompt(session_id, prompt),
                );
            }
        });
    }

    async fn execute(&self, live: &LiveRun, job: Job, stopping: Vec<Arc<LiveRun>>) -> Ending {
        let stop = || async {
            tokio::select! {
                () = live.stop.cancelled() => Status::Cancelled,
                () = self.closing.cancelled() => Status::Interrupted,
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
            status = stop() => return Ending { status, ..Ending::default() },
            started = start => started,
        };
        let running = match started {
            Ok(running) => running,
            Err(cause) => {
                live.print(Stream::Stderr, &cause);
                return Ending { status: Status::Failed, exit_code: Some(-1), ..Ending::default() };
            }
        };
        live.started.get_or_init(|| running.started);
        live.mask.get_or_init(|| self.mask_at_start(&live.began, Some(running.shell())));
        let (pid, origin) = (running.pid(), running.origin.clone());
        tokio::select! {
            biased;
            never = self.keep_books(live, pid, origin) => never,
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
    async fn keep_books(&self, live: &LiveRun, pid: Option<u32>, origin: Origin) -> Ending {
        let (run, mut progress) = (&live.began, live.progress.subscribe());
        sleep(SETTLE).await;
        let (process, usual_ms) = (pid.and_then(process::fingerprint), self.usual_ms(run));
        let attachments = Attachments { mask: live.mask.get(), card: None };
        let _ = self.update_run_with(&run.run_id, attachments, |stored| {
            stored.process = process;
            stored.origin = Some(origin);
            stored.run.usual_ms = usual_ms;
        });
        let mut url_finder = run.long_running.then(UrlFinder::default);
        loop {
            let _ = progress.changed().await;
            let is_overflowing =
                self.save_output(live).inspect_err(|_| progress.mark_changed()).unwrap_or(true);
            if let Some(finder) = url_finder.as_mut().filter(|finder| !finder.is_done)
                && let Some(url) =
                    live.read(finder.cursor).ok().and_then(|log| scan(log, |log| finder.read(log)))
            {
                let _ = self.update_run(&run.run_id, |stored| stored.run.url = Some(url));
                self.announce_run(live);
            }
            self.note_news(live);
            sleep(if is_overflowing { 5 * SETTLE } else { SETTLE }).await;
        }
    }

    /// Once the file is full, the card is stored in its place, so that a crash still leaves the end. Says if so.
    fn save_output(&self, live: &LiveRun) -> std::io::Result<bool> {
        let mut log = live.log.lock();
        log.save().inspect_err(|_| self.storage.needs_a_look.notify_one())?;
        let Some(card) = log.is_overflowing().then(|| output::encode(&log.card())) else { return Ok(false) };
        drop(log);
        let attachments = Attachments { card: Some(&card), mask: None };
        noting(
            "a run's latest output was not saved",
            self.database.update_run(&live.began.run_id, attachments, |_| {}),
        );
        Ok(true)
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
}
