//! Carries messages between the agent's pipes and the protocol crate, one a line.
//!
//! The crate's own transports limit neither a line's length nor how many lines wait, so we bring
//! our own.

use std::sync::Arc;

use agent_client_protocol::{Channel, RawJsonRpcMessage, TransportFrame};
use futures::StreamExt;
use futures::channel::mpsc::{UnboundedReceiver, UnboundedSender};
use tokio::io::AsyncWriteExt;
use tokio::process::{ChildStdin, ChildStdout};
use tokio::sync::{Semaphore, mpsc};
use tokio_util::codec::{AnyDelimiterCodec, AnyDelimiterCodecError, FramedRead};
use tokio_util::task::AbortOnDropHandle;

use super::{Event, Fault, wording};

const MAX_LINE_MB: usize = 32;
/// A banner or a log line is forgiven. More than this many in a row is not a program that speaks
/// ACP.
const MAX_STRAY_LINES: usize = 200;
const MAX_UNANSWERED_REQUESTS: usize = 256;

pub struct Wire {
    lines: FramedRead<ChildStdout, AnyDelimiterCodec>,
    incoming: UnboundedSender<TransportFrame>,
    /// The start of each line that was not a message, since the last one that was.
    strays: Vec<String>,
    /// Taken for each of the agent's requests, and returned once the answer is written.
    request_slots: Arc<Semaphore>,
    _writer: AbortOnDropHandle<()>,
}

impl Wire {
    pub fn new(stdin: ChildStdin, stdout: ChildStdout, channel: Channel) -> Self {
        let (outgoing, incoming) = channel.into_parts();
        let codec =
            AnyDelimiterCodec::new_with_max_length(vec![b'\n'], Vec::new(), MAX_LINE_MB << 20);
        let request_slots = Arc::new(Semaphore::new(MAX_UNANSWERED_REQUESTS));
        let writer = tokio::spawn(write(stdin, outgoing, request_slots.clone()));
        Self {
            lines: FramedRead::new(stdout, codec),
            incoming,
            strays: Vec::new(),
            request_slots,
            _writer: AbortOnDropHandle::new(writer),
        }
    }

    /// Passes messages on, no faster than `events` is emptied, until the output ends or makes no
    /// sense.
    pub async fn read(&mut self, events: &mpsc::Sender<Event>) -> Fault {
        loop {
            let line = match self.lines.next().await {
                Some(Ok(line)) => line,
                Some(Err(AnyDelimiterCodecError::MaxChunkLengthExceeded)) => {
                    return Fault::Explained(format!(
                        "The agent printed a line of over {MAX_LINE_MB} MB."
                    ));
                }
                Some(Err(_)) | None => return Fault::Gone,
            };
            if let Err(fault) = self.pass_on(String::from_utf8_lossy(&line).trim()).await {
                return fault;
            }
            // The connection runs in this task: let it turn the message into an event.
            tokio::task::yield_now().await;
            _ = events.reserve().await;
        }
    }

    /// Reads and drops all further output, so that a leaving agent is not stuck on it. Never
    /// returns.
    pub async fn discard(&mut self) {
        _ = tokio::io::copy(self.lines.get_mut(), &mut tokio::io::sink()).await;
        std::future::pending::<()>().await;
    }

    pub fn stray_text(&self) -> String {
        self.strays.join("\n")
    }

    async fn pass_on(&mut self, line: &str) -> Result<(), Fault> {
        if line.is_empty() {
            return Ok(());
        }
        let TransportFrame::Single(message) = TransportFrame::parse_json(line) else {
            return self.forgive(line);
        };
        self.strays.clear();
        if matches!(message, RawJsonRpcMessage::Request(_))
            && let Ok(slot) = self.request_slots.acquire().await
        {
            slot.forget();
        }
        self.incoming
            .unbounded_send(TransportFrame::Single(message))
            .map_err(|_| Fault::Gone)
    }

    fn forgive(&mut self, line: &str) -> Result<(), Fault> {
        let quote = wording::excerpt(line);
        // A mangled message may be the answer that we would then wait on for ever.
        if line.starts_with("{\"jsonrpc\"") || self.strays.len() == MAX_STRAY_LINES {
            return Err(Fault::Explained(format!(
                "The agent printed something that is not ACP: {quote}"
            )));
        }
        self.strays.push(quote);
        Ok(())
    }
}

/// Closes the agent's input when the connection ends.
async fn write(
    mut stdin: ChildStdin,
    mut frames: UnboundedReceiver<TransportFrame>,
    request_slots: Arc<Semaphore>,
) {
    while let Some(frame) = frames.next().await {
        if let Ok(line) = frame.to_json() {
            // This fails when the agent has gone, which its exit explains better.
            _ = stdin.write_all((line + "\n").as_bytes()).await;
        }
        if matches!(
            frame,
            TransportFrame::Single(RawJsonRpcMessage::Response(_))
        ) {
            request_slots.add_permits(1);
        }
    }
}
