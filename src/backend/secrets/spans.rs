//! Finds the secrets in a log as it was printed, and gives the log without them.

use std::{ops::Range, sync::LazyLock};

use bstr::ByteSlice;
use regex::Regex;

use super::mask::{self, Mask};
use crate::{
    backend::output::{Chunk, floor_boundary},
    model::log::Stream,
};

/// A log is searched in blocks that overlap by this much. A reader that starts late goes back as
/// far.
const LONGEST_SECRET: usize = 65_536;
const BLOCK_BYTES: usize = 1_000_000;
/// A word that a cut has ended early may be the start of a secret. A shorter one gives little away.
const CUT_WORD_BYTES: Range<usize> = 8..4096;

/// What a terminal does not show: escape sequences and most control characters.
static UNSEEN: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*|[ -/]*[0-~])|[\x00-\x08\x0b\x0c\x0e-\x1f\x7f]")
        .expect("the pattern is valid")
});

/// A part of the log to leave out, by offset, and what it was. The later pieces of a secret have no
/// label.
type Span<'a> = (Range<u64>, Option<&'a str>);

pub struct Spans<'a> {
    hidden: Vec<Span<'a>>,
    /// Where the search ended. What a run has printed since is not given.
    pub end: u64,
    /// Where to read on from. It is before the end if a word was left out as unfinished.
    pub resume: u64,
}

impl<'a> Spans<'a> {
    /// Each stream is searched alone, and both as they arrived, since a secret may be whole in
    /// either way.
    pub fn find(mask: &'a Mask, log: impl Iterator<Item = Chunk>, is_running: bool) -> Self {
        let mut spans = Vec::new();
        let mut end = 0;
        let [mut stdout, mut stderr, mut both] =
            [Block::default(), Block::default(), Block::default()];
        for chunk in log {
            let own = if chunk.stream() == Stream::Stdout {
                &mut stdout
            } else {
                &mut stderr
            };
            if chunk.omitted > 0 {
                spans.extend(own.cut_word());
                spans.extend(std::mem::take(own).search(mask));
                let word = chunk
                    .bytes
                    .iter()
                    .take_while(|byte| !byte.is_ascii_whitespace());
                let word = floor_boundary(&chunk.bytes, word.take(CUT_WORD_BYTES.end).count());
                spans.push((chunk.at..chunk.at + word as u64, None));
            }
            own.push(&chunk);
            if own.text.len() > BLOCK_BYTES {
                spans.extend(own.search(mask));
                own.keep_end();
            }
            both.push(&chunk);
            if both.text.len() > BLOCK_BYTES {
                spans.extend(both.search_if_mixed(mask));
                both.keep_end();
            }
            end = chunk.end();
        }
        let mut resume = end;
        for own in [stdout, stderr] {
            spans.extend(own.search(mask));
            let unfinished = if is_running {
                own.cut_word()
            } else {
                Vec::new()
            };
            resume = unfinished
                .first()
                .map_or(resume, |(word, _)| word.start.min(resume));
            spans.extend(unfinished);
        }
        spans.extend(both.search_if_mixed(mask));
        mask::join(&mut spans);
        Self {
            hidden: spans,
            end,
            resume,
        }
    }

    pub fn is_empty(&self) -> bool {
        self.hidden.is_empty()
    }

    /// Takes the same log again, or a later part of it.
    pub fn hide(&self, log: impl Iterator<Item = Chunk>) -> impl Iterator<Item = Chunk> {
        log.take_while(|chunk| chunk.at < self.end)
            .map(|mut chunk| {
                let end = chunk.end().min(self.end);
                let place = |offset: u64| {
                    usize::try_from(offset.clamp(chunk.at, end) - chunk.at).unwrap_or(0)
                };
                let first = self
                    .hidden
                    .partition_point(|(range, _)| range.end <= chunk.at);
                let mut bytes = Vec::new();
                let mut copied = 0;
                for (range, label) in self.hidden[first..]
                    .iter()
                    .take_while(|(range, _)| range.start < end)
                {
                    bytes.extend_from_slice(&chunk.bytes[copied..place(range.start)]);
                    let label = label.filter(|_| range.start >= chunk.at);
                    bytes.extend(label.map_or_default(mask::stand_in).bytes());
                    copied = place(range.end);
                }
                bytes.extend_from_slice(&chunk.bytes[copied..place(end)]);
                chunk.bytes = bytes;
                chunk
            })
    }
}

/// Chunks joined into one text, which knows where in the log each part of it is from.
#[derive(Default)]
struct Block {
    text: String,
    pieces: Vec<Piece>,
}

struct Piece {
    within: Range<usize>,
    at: u64,
    stream: Stream,
}

impl Block {
    fn push(&mut self, chunk: &Chunk) {
        let start = self.text.len();
        for part in ByteSlice::utf8_chunks(&chunk.bytes[..]) {
            self.text.push_str(part.valid());
            // One for each byte, so that the offsets stay those of the log.
            self.text.extend(part.invalid().iter().map(|_| '?'));
        }
        self.pieces.push(Piece {
            within: start..self.text.len(),
            at: chunk.at,
            stream: chunk.stream(),
        });
    }

    /// Keeps enough for a secret that the next chunk completes.
    fn keep_end(&mut self) {
        let from = self
            .text
            .floor_char_boundary(self.text.len().saturating_sub(LONGEST_SECRET));
        self.text.drain(..from);
        self.pieces.retain(|piece| piece.within.end > from);
        for piece in &mut self.pieces {
            piece.at += from.saturating_sub(piece.within.start) as u64;
            piece.within = piece.within.start.saturating_sub(from)..piece.within.end - from;
        }
    }

    fn search_if_mixed<'a>(&self, mask: &'a Mask) -> Vec<Span<'a>> {
        let is_mixed = self
            .pieces
            .windows(2)
            .any(|pair| pair[0].stream != pair[1].stream);
        if is_mixed {
            self.search(mask)
        } else {
            Vec::new()
        }
    }

    fn search<'a>(&self, mask: &'a Mask) -> Vec<Span<'a>> {
        // Each stretch of visible text: where it begins in `seen`, and where in the block.
        let mut seen = String::new();
        let mut stretches = vec![(0, 0)];
        let mut copied = 0;
        for unseen in UNSEEN.find_iter(&self.text) {
            seen.push_str(&self.text[copied..unseen.start()]);
            copied = unseen.end();
            stretches.push((seen.len(), copied));
        }
        seen.push_str(&self.text[copied..]);
        let in_block = |place: usize| {
            let (in_seen, in_block) =
                stretches[stretches.partition_point(|(start, _)| *start <= place) - 1];
            in_block + place - in_seen
        };
        let found = mask.find(&seen).into_iter();
        found
            .flat_map(|(range, label)| {
                self.in_log(in_block(range.start)..in_block(range.end - 1) + 1, label)
            })
            .collect()
    }

    fn cut_word(&self) -> Vec<Span<'static>> {
        let word = self
            .text
            .rsplit(char::is_whitespace)
            .next()
            .unwrap_or_default();
        if word.len() < CUT_WORD_BYTES.start {
            return Vec::new();
        }
        let start = self
            .text
            .floor_char_boundary(self.text.len() - word.len().min(CUT_WORD_BYTES.end));
        self.in_log(start..self.text.len(), "unfinished word")
            .collect()
    }

    fn in_log<'a>(&self, range: Range<usize>, label: &'a str) -> impl Iterator<Item = Span<'a>> {
        let first = self
            .pieces
            .partition_point(|piece| piece.within.end <= range.start);
        let pieces = self.pieces[first..]
            .iter()
            .take_while(move |piece| piece.within.start < range.end);
        pieces.map(move |Piece { within, at, .. }| {
            let offset =
                |place: usize| at + (place.clamp(within.start, within.end) - within.start) as u64;
            (
                offset(range.start)..offset(range.end),
                (within.start <= range.start).then_some(label),
            )
        })
    }
}
