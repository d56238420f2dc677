//! What is known in memory of a run that is under way.

use std::{sync::OnceLock, time::Instant};

use bstr::ByteSlice;
use parking_lot::Mutex;
use tokio::sync::watch;
use tokio_util::sync::CancellationToken;

use super::{
    Relay,
    indexes::unreadable,
    input::{Keyboard, WHERE_IS_CURSOR},
};
use crate::{
    backend::{
        clock,
        output::{self, Chunk, Cursor, Log, Outlet, Reader},
        runner::Sink,
        secrets::Mask,
        service::actor::Actor,
    },
    model::{error::Result, ids::SessionId, log::Diagnostic, message::MessageId, run::Run},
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
    /// Of its latest build, if it is a watcher.
    pub errors: Mutex<Vec<Diagnostic>>,
    pub(super) relay: Mutex<Option<Relay>>,
    pub(super) keyboard: Keyboard,
    /// A program gives it its input.
    pub(super) is_fed: bool,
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
            errors: Mutex::default(),
            relay: Mutex::default(),
            keyboard: Keyboard::default(),
            is_fed: false,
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

    /// Releases whoever waits for it.
    pub fn end(&self, run: Run) {
        self.ended.get_or_init(|| run);
        self.relay.lock().take();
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
        run.errors.clone_from(&self.errors.lock());
        run.waiting_for = *self.keyboard.awaited.lock();
    }

    pub fn read(&self, cursor: Cursor) -> Result<Reader> {
        self.log.lock().read(cursor).map_err(unreadable)
    }

    fn keep(&self, outlet: Outlet, bytes: &[u8]) {
        let mut log = self.log.lock();
        if let Some(relay) = &*self.relay.lock() {
            relay.send(Chunk::new(outlet, log.printed(), bytes));
        }
        log.push(outlet, bytes);
    }
}

/// A program that asks more often than this in one read is no menu.
const QUESTIONS_ANSWERED: usize = 4;

impl Sink for LiveRun {
    fn print(&self, outlet: Outlet, bytes: &[u8]) {
        let bytes = self.keyboard.without_secrets(bytes);
        let mut rest = &bytes[..];
        // Behind a relay, the person's real terminal answers.
        if self.began.takes_input && self.relay.lock().is_none() {
            for _ in 0..QUESTIONS_ANSWERED {
                let end = rest
                    .find(WHERE_IS_CURSOR)
                    .map_or(rest.len(), |at| at + WHERE_IS_CURSOR.len());
                let part;
                (part, rest) = rest.split_at(end);
                self.keep(outlet, part);
                self.keyboard
                    .answer_as_terminal(part, || output::cursor_after(&self.log.lock().card()));
            }
        }
        self.keep(outlet, rest);
        self.progress.send_replace(());
    }

    async fn ready(&self) {
        let relay = self.relay.lock().clone();
        if let Some(relay) = relay.filter(|_| !self.stop.is_cancelled()) {
            relay.ready().await;
        }
    }
}
