//! The indexes of logs. That of a small log is made each time, and the latest large ones are kept.

use std::{
    io,
    sync::{Arc, OnceLock},
};

use parking_lot::Mutex;
use tokio::task::block_in_place;

use super::Runs;
use crate::{
    backend::{
        digest::Study,
        output::{Chunk, Cursor, Index, Indexer},
        secrets::Mask,
    },
    model::{
        error::{Code, Error, Result},
        ids::RunId,
        limits,
        log::Stream,
    },
};

/// A log of this size is rendered in a few milliseconds.
const SMALL_BYTES: u64 = 200_000;
const INDEXES_KEPT: usize = 8;
const BYTES_KEPT: u64 = 400_000_000;

#[derive(Clone, PartialEq)]
pub(super) enum View {
    Shown(Option<Stream>),
    Masked(Mask),
}

/// How far a log has come.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Extent {
    pub bytes: u64,
    pub is_growing: bool,
}

impl Extent {
    /// Does work that takes time in proportion to the log, without holding up other requests.
    pub fn work<R>(self, work: impl FnOnce() -> R) -> R {
        if self.bytes > SMALL_BYTES {
            block_in_place(work)
        } else {
            work()
        }
    }
}

pub(super) struct Indexed {
    index: Index,
    pub(super) extent: Extent,
    pub(super) study: OnceLock<Result<Arc<Study>>>,
}

impl Indexed {
    pub(super) fn new(index: Index, extent: Extent) -> Arc<Self> {
        Arc::new(Self {
            index,
            extent,
            study: OnceLock::new(),
        })
    }

    pub(super) fn line_count(&self) -> usize {
        self.index.line_count()
    }

    pub(super) fn read<R>(&self, read: impl FnOnce(&Index) -> io::Result<R>) -> Result<R> {
        self.extent.work(|| read(&self.index)).map_err(unreadable)
    }
}

pub(super) fn unreadable(error: io::Error) -> Error {
    Code::LogExpired.because(format!("The log cannot be read: {error}."))
}

/// What is kept of one view of a log. Whoever makes its index holds the lock, and others wait.
#[derive(Default)]
pub(super) struct Slot {
    latest: Option<Arc<Indexed>>,
    growing: Option<(Indexer, Cursor)>,
    pub masked: Option<super::Masked>,
}

struct Entry {
    run_id: RunId,
    view: View,
    bytes: u64,
    slot: Arc<Mutex<Slot>>,
}

/// The most recently used first.
#[derive(Default)]
pub(super) struct Indexes(Mutex<Vec<Entry>>);

impl Indexes {
    fn slot(&self, run_id: &RunId, view: View, bytes: u64) -> Arc<Mutex<Slot>> {
        let mut entries = self.0.lock();
        let is_it = |entry: &Entry| entry.run_id == *run_id && entry.view == view;
        let known = entries.iter().position(is_it);
        let slot = known.map_or_default(|at| entries.remove(at).slot);
        let entry = Entry {
            run_id: run_id.clone(),
            view,
            bytes,
            slot: Arc::clone(&slot),
        };
        entries.insert(0, entry);
        entries.truncate(INDEXES_KEPT);
        let mut total = 0;
        entries.retain(|entry| {
            total += entry.bytes;
            total <= BYTES_KEPT
        });
        slot
    }

    pub fn forget(&self, run_id: &RunId) {
        self.0.lock().retain(|entry| entry.run_id != *run_id);
    }
}

impl Runs {
    pub(super) fn extent(&self, id: &RunId) -> Result<Extent> {
        let Some(live) = self.live(id) else {
            return Ok(Extent {
                bytes: self.stored(id)?.log_bytes,
                is_growing: false,
            });
        };
        let is_growing = !live.has_ended();
        let log = live.log.lock();
        Ok(Extent {
            bytes: if is_growing {
                log.printed()
            } else {
                log.file_bytes()
            },
            is_growing,
        })
    }

    /// Hands `make` what is kept of this view. Nothing is kept of a small log, or on a disk that is
    /// nearly full.
    pub(super) fn with_slot<R>(
        &self,
        id: &RunId,
        view: View,
        extent: Extent,
        make: impl FnOnce(&mut Slot) -> R,
    ) -> R {
        extent.work(|| match self.bytes_to_keep(extent) {
            Some(bytes) => make(&mut self.indexes.slot(id, view, bytes).lock()),
            None => make(&mut Slot::default()),
        })
    }

    pub(super) fn bytes_to_keep(&self, extent: Extent) -> Option<u64> {
        let bytes = extent.bytes.min(limits::LOG_BYTES);
        (bytes > SMALL_BYTES && self.storage.folder.can_spare(bytes)).then_some(bytes)
    }

    pub(super) fn indexer(&self, extent: Extent) -> Indexer {
        let file = self.bytes_to_keep(extent);
        Indexer::new(file.and_then(|_| self.storage.folder.nameless_file()))
    }

    /// The log as the person sees it. While it grows, only what is new is rendered.
    pub(super) fn indexed(&self, id: &RunId, stream: Option<Stream>) -> Result<Arc<Indexed>> {
        let extent = self.extent(id)?;
        let is_shown = |chunk: &Chunk| stream.is_none_or(|stream| stream == chunk.stream());
        self.with_slot(id, View::Shown(stream), extent, |slot| {
            if let Some(latest) = slot
                .latest
                .as_ref()
                .filter(|latest| latest.extent == extent)
            {
                return Ok(Arc::clone(latest));
            }
            let growing = slot.growing.take();
            let (mut indexer, cursor) =
                growing.unwrap_or_else(|| (self.indexer(extent), Cursor::default()));
            let index = if let Some(live) = self.live(id).filter(|_| extent.is_growing) {
                let (mut log, overflow) = live.log.lock().read_apart(cursor).map_err(unreadable)?;
                indexer.read(log.by_ref().filter(is_shown));
                let index = indexer.fork().finish(overflow.into_iter().filter(is_shown));
                slot.growing = Some((indexer, log.cursor));
                index
            } else {
                indexer.finish(self.read_log(id, cursor)?.filter(is_shown))
            };
            Ok(Arc::clone(slot.latest.insert(Indexed::new(index, extent))))
        })
    }
}
