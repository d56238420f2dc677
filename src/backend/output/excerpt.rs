//! The start and the end of each stream, in bounded memory.

use std::collections::VecDeque;

use bstr::ByteVec;

use super::{
    chunk::{Chunk, Outlet, ceil_boundary, floor_boundary},
    per_stream::PerStream,
};
use crate::model::limits;

/// Small chunks are joined up to this size, so that a line at a time costs no more than a block.
const JOIN_BYTES: usize = 8192;

pub struct Excerpt {
    head_limit: usize,
    tail_limit: usize,
    streams: PerStream<Ends>,
}

#[derive(Default)]
struct Ends {
    head: VecDeque<Chunk>,
    /// Counts a character that did not fit, so that nothing later takes its place.
    head_used: usize,
    /// Holds at least the limit, and is cut to it exactly when read.
    tail: VecDeque<Chunk>,
    tail_bytes: usize,
    /// Left out since the last chunk that was kept.
    omitted: u64,
}

impl Excerpt {
    pub fn new(head_limit: usize, tail_limit: usize) -> Self {
        Self {
            head_limit,
            tail_limit,
            streams: PerStream::default(),
        }
    }

    /// As much as a run's result holds.
    pub fn for_result() -> Self {
        Self::new(limits::STREAM_BYTES / 2, limits::STREAM_BYTES / 2)
    }

    pub fn push(&mut self, outlet: Outlet, at: u64, bytes: &[u8]) {
        let ends = &mut self.streams[outlet.stream()];
        let room = self.head_limit.saturating_sub(ends.head_used);
        let (head, rest) = bytes.split_at(floor_boundary(bytes, room));
        ends.head_used = ends.head_used.saturating_add(bytes.len());
        append(&mut ends.head, outlet, at, head, &mut ends.omitted);

        // What does not fit in the head goes to the tail, so output that fits in both is kept
        // whole.
        let keep = self.tail_limit + char::MAX_LEN_UTF8;
        let (skipped, tail) = rest.split_at(floor_boundary(rest, rest.len().saturating_sub(keep)));
        ends.omitted += skipped.len() as u64;
        append(
            &mut ends.tail,
            outlet,
            at + (bytes.len() - tail.len()) as u64,
            tail,
            &mut ends.omitted,
        );
        ends.tail_bytes += tail.len();
        while let Some(old) = ends
            .tail
            .pop_front_if(|old| ends.tail_bytes - old.bytes.len() >= keep)
        {
            ends.tail_bytes -= old.bytes.len();
            ends.tail[0].omitted += old.omitted + old.bytes.len() as u64;
        }
    }

    /// Both streams, in the order that they arrived.
    pub fn chunks(&self) -> Vec<Chunk> {
        let mut chunks = Vec::new();
        for ends in self.streams.both() {
            chunks.extend(ends.head.iter().cloned());
            let kept = ends
                .head
                .iter()
                .map(|chunk| chunk.bytes.len())
                .sum::<usize>()
                + ends.tail_bytes;
            let mut excess = kept.saturating_sub(self.head_limit + self.tail_limit);
            let mut omitted = 0;
            for chunk in &ends.tail {
                let cut = ceil_boundary(&chunk.bytes, excess);
                excess = excess.saturating_sub(cut);
                omitted += chunk.omitted + cut as u64;
                if cut < chunk.bytes.len() {
                    let at = chunk.at + cut as u64;
                    let bytes = chunk.bytes[cut..].to_owned();
                    chunks.push(Chunk {
                        outlet: chunk.outlet,
                        at,
                        omitted: std::mem::take(&mut omitted),
                        bytes,
                    });
                }
            }
        }
        chunks.sort_by_key(|chunk| chunk.at);
        chunks
    }
}

impl Extend<Chunk> for Excerpt {
    fn extend<T: IntoIterator<Item = Chunk>>(&mut self, chunks: T) {
        for chunk in chunks {
            self.streams[chunk.stream()].omitted += chunk.omitted;
            self.push(chunk.outlet, chunk.at, &chunk.bytes);
        }
    }
}

pub(super) fn append(
    chunks: &mut VecDeque<Chunk>,
    outlet: Outlet,
    at: u64,
    bytes: &[u8],
    omitted: &mut u64,
) {
    match chunks.back_mut() {
        _ if bytes.is_empty() => {}
        Some(last)
            if last.outlet == outlet
                && last.end() == at
                && last.bytes.len() + bytes.len() <= JOIN_BYTES =>
        {
            last.bytes.extend_from_slice(bytes);
        }
        _ => chunks.push_back(Chunk {
            outlet,
            at,
            omitted: std::mem::take(omitted),
            bytes: bytes.to_owned(),
        }),
    }
}

/// Both streams as a run's result holds them.
pub struct Texts {
    pub stdout: String,
    pub stderr: String,
    /// Bytes that are not text grow when they are replaced, so this can be so for a short log too.
    pub are_cut: bool,
}

pub fn texts(log: impl Iterator<Item = Chunk>) -> Texts {
    let log = log.map(|chunk| Chunk {
        bytes: chunk.bytes.into_string_lossy().into_bytes(),
        ..chunk
    });
    let mut log = log.peekable();
    let mut kept = PerStream::<Vec<u8>>::default();
    // Most output fits, and is copied only once.
    while let Some(chunk) = log.next_if(|next| {
        kept[next.stream()].len() + next.bytes.len() <= limits::STREAM_BYTES && next.omitted == 0
    }) {
        kept[chunk.stream()].extend_from_slice(&chunk.bytes);
    }
    let are_cut = log.peek().is_some();
    if are_cut {
        let so_far = [Outlet::Stdout, Outlet::Stderr]
            .map(|outlet| Chunk::new(outlet, 0, std::mem::take(&mut kept[outlet.stream()])));
        let mut excerpt = Excerpt::for_result();
        let mut end = 0;
        excerpt.extend(so_far.into_iter().chain(log).map(|mut chunk| {
            chunk.at = end;
            end = chunk.end();
            chunk
        }));
        for chunk in excerpt.chunks() {
            kept[chunk.stream()].append(&mut chunk.into_marked());
        }
    }
    Texts {
        stdout: kept.stdout.into_string_lossy(),
        stderr: kept.stderr.into_string_lossy(),
        are_cut,
    }
}
