//! A run that is under way, and the task that sees it to its end.

use std::{
    path::PathBuf,
    sync::{
        Arc, LazyLock, OnceLock,
        atomic::{AtomicBool, Ordering},
    },
    time::{Duration, Instant},
};

use parking_lot::Mutex;
use regex::Regex;
use tokio::{sync::watch, time::sleep};
use tokio_util::sync::CancellationToken;

use super::Service;
use crate::{
    backend::{
        clock,
        output::{self, Cursor, Log, Reader},
        runner::{Ending, Job, Running, tree},
    },
    model::{
        action::{Command, Mode},
        error::{Code, Result},
        input::Input,
        log::Stream,
        message::MessageId,
        run::{Run, Starter, Status},
    },
};

/// Pages hear of new output at once, and then no more often than this.
const FRAME: Duration = Duration::from_millis(16);
/// A run that is over sooner is spared the bookkeeping that only a longer one needs.
const SETTLE: Duration = Duration::from_millis(100);

pub(super) struct LiveRun {
    /// The run as it began.
    pub began: Run,
    pub card: Option<MessageId>,
    pub stop: CancellationToken,
    pub log: Mutex<Log>,
    /// Changes with each piece of output, and at the end.
    pub progress: watch::Sender<()>,
    /// The agent has been told of the output so far, so the next is news.
    pub told: AtomicBool,
    /// When the command itself started, which may be after a wait for the profile.
    started: OnceLock<Instant>,
    ended: OnceLock<Run>,
    over: CancellationToken,
}

impl LiveRun {
    pub fn new(began: Run, card: Option<MessageId>, log: PathBuf) -> Self {
        Self {
            began,
            card,
            stop: CancellationToken::new(),
            log: Mutex::new(Log::new(log)),
            progress: watch::Sender::new(()),
            told: AtomicBool::new(false),
            started: OnceLock::new(),
            ended: OnceLock::new(),
            over: CancellationToken::new(),
        }
    }

    pub fn has_ended(&self) -> bool {
        self.ended.get().is_some()
    }

    pub async fn ended(&self) -> Run {
        self.over.cancelled().await;
        self.ended.get().unwrap_or(&self.began).clone()
    }

    /// Adds to a stored run what only memory knows.
    pub fn describe(&self, run: &mut Run) {
        if let Some(ended) = self.ended.get() {
            return run.clone_from(ended);
        }
        run.duration_ms = self.started.get().map_or(0, |started| clock::millis(started.elapsed()));
        run.truncated = self.log.lock().is_truncated();
    }

    pub fn read(&self, cursor: Cursor) -> Result<Reader> {
        self.log
            .lock()
            .read(cursor)
            .map_err(|error| Code::LogExpired.because(format!("The log cannot be read: {error}.")))
    }

    fn print(&self, stream: Stream, text: &str) {
        self.log.lock().push(stream, text);
        self.progress.send_replace(());
    }
}

impl Service {
    pub(super) async fn drive(self: Arc<Self>, live: Arc<LiveRun>, command: Command, folder: PathBuf) {
        let job = Job {
            id: live.began.run_id.clone(),
            command: command.command.clone(),
            folder,
            variables: live
                .began
                .inputs
                .iter()
                .map(|(name, value)| (Input::variable(name), value.clone()))
                .collect(),
            time_limit: command.time_limit_ms().map(|ms| Duration::from_millis(ms.into())),
            terminal: command.terminal,
        };
        let mut ending = self.execute(&live, job).await;

        let wants_follow_up =
            ending.status.is_failure() && live.began.started_by == Starter::Person && live.card.is_some();
        let follow_up =
            command.on_failure.filter(|_| wants_follow_up).map(|id| self.follow_up(&live.began, &id));
        let (to_send, to_insert) = match follow_up {
            Some(Ok((text, Mode::Send))) => (Some(text), None),
            Some(Ok((text, Mode::Insert))) => (None, Some(text)),
            Some(Err(notice)) => {
                ending.notices.push(notice);
                (None, None)
            }
            None => (None, None),
        };
        self.record_end(&live, ending, to_insert).await;
        if let Some((session_id, text)) = live.began.session_id.as_ref().zip(to_send) {
            let _ = self.send_prompt(session_id, &text);
        }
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
            never = self.report_output(live) => never,
            never = self.keep_books(live, pid) => never,
            ending = running.finish(stop(), |stream, text| live.print(stream, text)) => ending,
        }
    }

    async fn report_output(&self, live: &LiveRun) -> Ending {
        let mut progress = live.progress.subscribe();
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
        let mut wants_url = run.long_running;
        loop {
            let _ = progress.changed().await;
            live.log.lock().save();
            if wants_url && let Some(url) = local_url(live) {
                wants_url = self.update_run(&run.run_id, |stored| stored.run.url = Some(url)).is_err();
            }
            if live.told.swap(false, Ordering::Relaxed) {
                let _ = self.update_run(&run.run_id, |stored| stored.run.reopen());
            }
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

    async fn record_end(&self, live: &LiveRun, mut ending: Ending, follow_up: Option<String>) {
        let id = &live.began.run_id;
        let mut ended = live.began.clone();
        live.describe(&mut ended);
        let (saved, card) = {
            let mut log = live.log.lock();
            (log.finish(), output::encode(&log.card()))
        };
        ending
            .notices
            .extend(saved.as_ref().err().map(|error| format!("The whole log could not be saved: {error}.")));
        let (log_bytes, duration_ms, truncated) =
            (*saved.as_ref().unwrap_or(&0), ended.duration_ms, ended.truncated);
        let finish = |run: &mut Run| {
            run.end(ending.status, ending.exit_code);
            (run.duration_ms, run.truncated, run.log_expired) = (duration_ms, truncated, saved.is_err());
            (run.notices, run.follow_up) = (ending.notices.clone(), follow_up.clone());
            // The agent may have seen a long-running command while it ran, but not how it ended.
            run.reopen();
        };
        let save = || {
            self.database.update_run(id, Some(&card), |stored| {
                finish(&mut stored.run);
                stored.log_bytes = log_bytes;
            })
        };
        let mut stored = save();
        match &stored {
            Ok(Some(stored)) => ended.clone_from(&stored.run),
            _ => finish(&mut ended),
        }
        tracing::debug!(run = id, status = ended.status.key(), "run ended");
        live.ended.get_or_init(|| ended);
        live.over.cancel();
        live.progress.send_replace(());
        self.announce_run(live);

        // While the disk is full, the run is served from memory.
        while stored.is_err()
            && self.closing.run_until_cancelled(sleep(Duration::from_secs(2))).await.is_some()
        {
            stored = save();
        }
        self.live_runs.lock().remove(id);
        match stored {
            Ok(Some(_)) if saved.is_ok() => self.count_log(log_bytes),
            _ => self.remove_log(id, 0),
        }
    }
}

/// The first address on this machine in what the card holds.
fn local_url(live: &LiveRun) -> Option<String> {
    static URL: LazyLock<Regex> = LazyLock::new(|| {
        let host = r"(localhost|127(\.[0-9]+){3}|0\.0\.0\.0|\[::1?\])";
        Regex::new(&format!(
            r"(https?://{host}(:[0-9]+)?(/[A-Za-z0-9/?=&%#._~-]*)?)($|[^A-Za-z0-9@.:-]|[.:]($|[ \t]))"
        ))
        .expect("a valid pattern")
    });
    let (card, mut url) = (live.log.lock().card(), None);
    output::plain_lines(card.into_iter(), |line| {
        url = url.take().or_else(|| Some(URL.captures(line)?[1].trim_end_matches('.').to_owned()));
    });
    url.map(|url| url.replacen("//0.0.0.0", "//localhost", 1).replacen("//[::]", "//localhost", 1))
}
