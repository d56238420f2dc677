//! What a running command is given to read. None of it is stored.

use std::{
    borrow::Cow,
    sync::{Arc, LazyLock},
    time::Duration,
};

use bstr::ByteSlice;
use parking_lot::Mutex;
use regex::Regex;
use tokio::time::{sleep, timeout};
use tokio_util::sync::CancellationToken;

use super::{LiveRun, Runs};
use crate::{
    backend::{
        output::{Chunk, plain_text},
        runner::Input,
        secrets::Secret,
    },
    model::{
        error::{Code, Error, Result},
        ids::RunId,
        run::Awaited,
    },
};

const HIDDEN: &str = "[hidden input]";
/// A terminal takes no longer line.
const LINE_BYTES: usize = 4096;
const SECRETS_KEPT: usize = 100;
/// A question comes soon after output. The terminal is looked at less often as it stays quiet.
const SHORTEST_LOOK: Duration = Duration::from_millis(10);
const LONGEST_LOOK: Duration = Duration::from_millis(500);

/// Who can answer a command that reads.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Answerer {
    #[default]
    Nobody,
    /// With keys, if the action is interactive.
    Person,
    /// With data, as through a pipe.
    Program,
}

#[derive(Default)]
pub struct Keyboard {
    input: Mutex<Option<Arc<Input>>>,
    /// The command has started, or never will.
    is_settled: CancellationToken,
    /// Held during a write, so that two do not mix.
    turn: tokio::sync::Mutex<()>,
    /// The lines that were typed without echo. The last is still being typed.
    secrets: Mutex<Vec<Vec<u8>>>,
    pub(super) awaited: Mutex<Option<Awaited>>,
}

impl Keyboard {
    /// With `None`, the command's input ends.
    pub(super) fn connect(&self, input: Option<Input>) {
        *self.input.lock() = input.map(Arc::new);
        *self.awaited.lock() = None;
        self.is_settled.cancel();
    }

    async fn write(&self, bytes: &[u8]) -> Option<()> {
        self.is_settled.cancelled().await;
        let _turn = self.turn.lock().await;
        let input = self.input.lock().clone()?;
        if input.awaited() == Some(Awaited::Secret) {
            self.note_secret(bytes);
        }
        input.write(bytes).await.ok()
    }

    fn note_secret(&self, keys: &[u8]) {
        let mut lines = self.secrets.lock();
        let mut line = lines.pop().unwrap_or_default();
        for &key in keys {
            match key {
                b'\r' | b'\n' if lines.len() < SECRETS_KEPT => {
                    lines.push(std::mem::take(&mut line))
                }
                // Backspace, and then Ctrl+C and Ctrl+U.
                0x7f => line.truncate(
                    line.char_indices()
                        .next_back()
                        .map_or(0, |(start, ..)| start),
                ),
                0x03 | 0x15 => line.clear(),
                _ if line.len() < LINE_BYTES => line.push(key),
                _ => {}
            }
        }
        lines.push(line);
    }

    /// The command may print what it was told, as under `set -x`.
    pub(super) fn without_secrets<'a>(&self, printed: &'a [u8]) -> Cow<'a, [u8]> {
        let secrets = self.secrets.lock();
        let secrets = secrets
            .iter()
            .filter(|secret| secret.len() >= Secret::SHORTEST);
        secrets.fold(printed.into(), |printed, secret| {
            printed.replace(secret, HIDDEN).into()
        })
    }

    /// A menu asks its terminal where the cursor is, or what kind it is, and waits for the answer.
    pub(super) fn answer_as_terminal(&self, printed: &[u8], cursor: impl Fn() -> (usize, usize)) {
        let Some(input) = self.input.lock().clone() else {
            return;
        };
        if printed.ends_with(WHERE_IS_CURSOR) {
            let (row, column) = cursor();
            input.write_if_room(format!("\x1b[{};{}R", row + 1, column + 1).as_bytes());
        } else if printed.contains_str("\x1b[c") {
            input.write_if_room(b"\x1b[?1;2c");
        }
    }
}

pub(super) const WHERE_IS_CURSOR: &[u8] = b"\x1b[6n";

impl Runs {
    /// Tells pages when the command begins or ceases to wait for keys.
    pub(super) async fn announce_questions(&self, live: &LiveRun) -> ! {
        if !live.began.takes_input {
            std::future::pending::<!>().await;
        }
        let keyboard = &live.keyboard;
        let mut progress = live.progress.subscribe();
        let mut pause = SHORTEST_LOOK;
        let mut prompted = None;
        progress.mark_changed();
        loop {
            let has_printed = timeout(pause, progress.changed()).await.is_ok();
            pause = if has_printed {
                SHORTEST_LOOK
            } else {
                LONGEST_LOOK.min(2 * pause)
            };
            sleep(SHORTEST_LOOK).await;
            let awaited = keyboard
                .input
                .lock()
                .as_ref()
                .and_then(|input| input.awaited());
            if has_printed || progress.has_changed().unwrap_or(false) {
                prompted = prompt_in(live.log.lock().card());
            }
            let awaited = awaited.max(prompted);
            if std::mem::replace(&mut *keyboard.awaited.lock(), awaited) != awaited {
                self.announce_card(live);
            }
        }
    }

    /// Returns when the command has room for all of it.
    pub async fn send_input(&self, id: &RunId, bytes: &[u8]) -> Result<()> {
        let live = self.listening(id)?;
        tokio::select! {
            biased;
            written = live.keyboard.write(bytes) => written.ok_or_else(no_longer_reads),
            _ = live.ended() => Err(no_longer_reads()),
        }
    }

    /// Ends the data that a program has been giving it. A long-running command is not told.
    pub async fn end_input(&self, id: &RunId) -> Result<()> {
        let live = self.listening(id)?;
        if live.is_fed && !live.began.long_running {
            live.keyboard.is_settled.cancelled().await;
            live.keyboard.connect(None);
        }
        Ok(())
    }

    fn listening(&self, id: &RunId) -> Result<Arc<LiveRun>> {
        let Some(live) = self.live(id).filter(|live| !live.has_ended()) else {
            return self.get(id).and(Err(no_longer_reads()));
        };
        if live.began.takes_input || live.is_fed {
            Ok(live)
        } else {
            Err(Code::NoInput.because("That run takes no input. Make its action interactive, and do not wait for its end."))
        }
    }
}

/// What the unfinished last line asks for. The terminal does not tell of a program that waits with
/// a time limit, or that draws a password's asterisks itself.
fn prompt_in(mut card: Vec<Chunk>) -> Option<Awaited> {
    static SECRET: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?i)\b(?:password|passphrase|token|secret)\b[^=(]{0,40}[:?›»] *[*•]* *$")
            .expect("a valid pattern")
    });
    let mut last = card.pop()?;
    last.bytes
        .drain(..last.bytes.rfind_byte(b'\n').map_or(0, |end| end + 1));
    let line = plain_text([last]);
    let line = line.trim_end_matches('\n');
    if SECRET.is_match(line) {
        return Some(Awaited::Secret);
    }
    ["? ", "] ", ": "]
        .iter()
        .any(|end| line.ends_with(end))
        .then_some(Awaited::Answer)
}

fn no_longer_reads() -> Error {
    Code::NoInput.because("That run has ended, or no longer reads its input.")
}
