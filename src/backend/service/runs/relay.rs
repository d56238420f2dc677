//! A run's output for one reader that needs every byte, as `quick-actions run dump > file` does.
//! A log has a limit. This has none, and makes the command wait for the reader.

use futures::Stream;
use tokio::sync::{mpsc, watch};

use crate::backend::output::Chunk;

/// A command that prints less than this is never held up, as by `| less`.
const BACKLOG_BYTES: usize = 4_000_000;

#[derive(Clone)]
pub struct Relay {
    chunks: mpsc::UnboundedSender<Chunk>,
    backlog: watch::Sender<usize>,
}

impl Relay {
    /// The stream ends when the relay has been dropped.
    pub fn open() -> (Self, impl Stream<Item = Chunk>) {
        let (chunks, mut received) = mpsc::unbounded_channel::<Chunk>();
        let backlog = watch::Sender::new(0);
        let relay = Self {
            chunks,
            backlog: backlog.clone(),
        };
        let stream = futures::stream::poll_fn(move |context| {
            let count = |chunk: &Chunk| backlog.send_modify(|bytes| *bytes -= weight(chunk));
            received
                .poll_recv(context)
                .map(|chunk| chunk.inspect(count))
        });
        (relay, stream)
    }

    pub(super) fn send(&self, chunk: Chunk) {
        self.backlog
            .send_modify(|bytes| *bytes = bytes.saturating_add(weight(&chunk)));
        _ = self.chunks.send(chunk);
    }

    /// Resolves when the reader has caught up, or is gone.
    pub(super) async fn ready(&self) {
        let mut backlog = self.backlog.subscribe();
        tokio::select! {
            _ = backlog.wait_for(|&bytes| bytes < BACKLOG_BYTES) => {}
            () = self.chunks.closed() => {}
        }
    }
}

fn weight(chunk: &Chunk) -> usize {
    chunk.bytes.len() + size_of::<Chunk>()
}
