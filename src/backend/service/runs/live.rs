//! What is known in memory of a run that is under way.

use std::{sync::OnceLock, time::Instant};

use parking_lot::Mutex;
use tokio::sync::watch;
use tokio_util::sync::CancellationToken;

use crate::{
    backend::{
        clock,
        output::{Cursor, Log, Reader},
        secrets::Mask,
        service::actor::Actor,
    },
    model::{
        error::{Code, Result},
        ids::{ActionId, SessionId},
        log::Stream,
        message::MessageId,
        run::Run,
    },
};

pub struct LiveRun {
    /// The run as it began.
    pub began: Run,
    pub card: Option<MessageId>,
    pub pressed_by: Actor,
    /// Set when the command starts, before it can print.
    pub mask: OnceLock<Mask>,
    pub stop: CancellationToken,
    pub log: Mutex<Log>,
    /// Changes with each piece of output, and at the end.
    pub progress: watch::Sender<()>,
    /// Set to the size of its output when the agent is sent all of it, and cleared when there is
    /// more.
    pub seen_up_to: Mutex<Option<u64>>,
    /// When the command itself started, which may be after a wait for the profile.
    pub started: OnceLock<Instant>,
    ended: OnceLock<Run>,
    over: CancellationToken,
}

impl LiveRun {
    pub fn new(began: Run, card: Option<MessageId>, pressed_by: Actor, log: Log) -> Self {
        Self {
            began,
            card,
            pressed_by,
            mask: OnceLock::new(),
            stop: CancellationToken::new(),
            log: Mutex::new(log),
            progress: watch::Sender::new(()),
            seen_up_to: Mutex::default(),
            started: OnceLock::new(),
            ended: OnceLock::new(),
            over: CancellationToken::new(),
        }
    }

    pub fn is_in(&self, session_id: &SessionId) -> bool {
        self.began.session_id.as_ref() == Some(session_id)
    }

    pub fn is_run_of(&self, action_id: &ActionId, folder: &str) -> bool {
        self.began.action_id.as_ref() == Some(action_id)
            && self.began.folder.as_deref() == Some(folder)
    }

    /// Releases whoever waits for it.
    pub fn end(&self, run: Run) {
        self.ended.get_or_init(|| run);
        self.over.cancel();
        self.progress.send_replace(());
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
            // Sharing can still change after the end, so the stored value stays.
            *run = Run {
                sharing: run.sharing,
                was_sent: run.was_sent,
                ..ended.clone()
            };
            return;
        }
        run.duration_ms = self
            .started
            .get()
            .map_or(0, |started| clock::millis(started.elapsed()));
        run.truncated = self.log.lock().is_truncated();
    }

    pub fn read(&self, cursor: Cursor) -> Result<Reader> {
        self.log
            .lock()
            .read(cursor)
            .map_err(|error| Code::LogExpired.because(format!("The log cannot be read: {error}.")))
    }

    pub fn print(&self, stream: Stream, text: &str) {
        self.log.lock().push(stream, text);
        self.progress.send_replace(());
    }
}
