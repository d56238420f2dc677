//! The start and the end of each stream, in bounded memory.

use std::collections::VecDeque;

use super::per_stream::PerStream;
use crate::model::{
    limits,
    log::{Chunk, Stream},
};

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

    pub fn push(&mut self, stream: Stream, at: u64, text: &str) {
        let ends = &mut self.streams[stream];
        let room = self.head_limit.saturating_sub(ends.head_used);
        let (head, rest) = text.split_at(text.floor_char_boundary(room));
        ends.head_used = ends.head_used.saturating_add(text.len());
        append(&mut ends.head, stream, at, head, &mut ends.omitted);

        // What does not fit in the head goes to the tail, so output that fits in both is kept
        // whole.
        let keep = self.tail_limit + char::MAX_LEN_UTF8;
        let (skipped, tail) =
            rest.split_at(rest.floor_char_boundary(rest.len().saturating_sub(keep)));
        ends.omitted += skipped.len() as u64;
        append(
            &mut ends.tail,
            stream,
            at + (text.len() - tail.len()) as u64,
            tail,
            &mut ends.omitted,
        );
        ends.tail_bytes += tail.len();
        while let Some(old) = ends
            .tail
            .pop_front_if(|old| ends.tail_bytes - old.text.len() >= keep)
        {
            ends.tail_bytes -= old.text.len();
            ends.tail[0].omitted += old.omitted + old.text.len() as u64;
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
                .map(|chunk| chunk.text.len())
                .sum::<usize>()
                + ends.tail_bytes;
            let mut excess = kept.saturating_sub(self.head_limit + self.tail_limit);
            let mut omitted = 0;
            for chunk in &ends.tail {
                let cut = chunk.text.ceil_char_boundary(excess);
                excess = excess.saturating_sub(cut);
                omitted += chunk.omitted + cut as u64;
                if cut < chunk.text.len() {
                    let at = chunk.at + cut as u64;
                    let text = chunk.text[cut..].to_owned();
                    chunks.push(Chunk {
                        stream: chunk.stream,
                        at,
                        omitted: std::mem::take(&mut omitted),
                        text,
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
            self.streams[chunk.stream].omitted += chunk.omitted;
            self.push(chunk.stream, chunk.at, &chunk.text);
        }
    }
}

pub(super) fn append(
    chunks: &mut VecDeque<Chunk>,
    stream: Stream,
    at: u64,
    text: &str,
    omitted: &mut u64,
) {
    match chunks.back_mut() {
        _ if text.is_empty() => {}
        Some(last)
            if last.stream == stream
                && last.end() == at
                && last.text.len() + text.len() <= JOIN_BYTES =>
        {
            last.text.push_str(text);
        }
        _ => chunks.push_back(Chunk {
            stream,
            at,
            omitted: std::mem::take(omitted),
            text: text.to_owned(),
        }),
    }
}

/// The text of stdout and of stderr as a run's result holds them.
pub fn streams(log: impl Iterator<Item = Chunk>) -> PerStream<String> {
    let mut log = log.peekable();
    let mut texts = PerStream::<String>::default();
    // Most output fits, and is copied only once.
    while let Some(chunk) = log.next_if(|next| {
        texts[next.stream].len() + next.text.len() <= limits::STREAM_BYTES && next.omitted == 0
    }) {
        texts[chunk.stream].push_str(&chunk.text);
    }
    if log.peek().is_none() {
        return texts;
    }
    let mut excerpt = Excerpt::for_result();
    for stream in [Stream::Stdout, Stream::Stderr] {
        excerpt.push(stream, 0, &std::mem::take(&mut texts[stream]));
    }
    excerpt.extend(log);
    for chunk in excerpt.chunks() {
        texts[chunk.stream].push_str(&chunk.into_marked_text());
    }
    texts
}
