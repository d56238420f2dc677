//! The stored form of a log: each chunk as a header and then its text.
//!
//! The header is the stream (0 or 1) in one byte, then `at`, `omitted` and the text's length as
//! little-endian integers of 8, 8 and 4 bytes. A last frame that a crash cut short is ignored.

use std::{
    fs::File,
    io::{self, BufReader, Read, Seek, SeekFrom},
    path::Path,
};

use crate::model::log::{Chunk, Stream};

const HEADER_BYTES: usize = 21;
/// No frame is written longer, so a longer one means a damaged file.
const MOST_TEXT_BYTES: usize = 4_000_000;

pub fn encode<'a>(chunks: impl IntoIterator<Item = &'a Chunk>) -> Vec<u8> {
    let mut frames = Vec::new();
    for chunk in chunks {
        frames.reserve(HEADER_BYTES + chunk.text.len());
        frames.push(chunk.stream as u8);
        frames.extend(chunk.at.to_le_bytes());
        frames.extend(chunk.omitted.to_le_bytes());
        frames.extend(
            u32::try_from(chunk.text.len())
                .expect("a chunk is one read")
                .to_le_bytes(),
        );
        frames.extend(chunk.text.as_bytes());
    }
    frames
}

/// Reads one frame, and says how long it was.
fn decode(frames: &mut impl Read) -> Option<(Chunk, u64)> {
    fn bytes<const N: usize>(from: &mut impl Read) -> Option<[u8; N]> {
        let mut bytes = [0; N];
        from.read_exact(&mut bytes).ok().map(|()| bytes)
    }
    let stream = *[Stream::Stdout, Stream::Stderr].get(usize::from(bytes::<1>(frames)?[0]))?;
    let at = u64::from_le_bytes(bytes(frames)?);
    let omitted = u64::from_le_bytes(bytes(frames)?);
    let length = Some(u32::from_le_bytes(bytes(frames)?) as usize)
        .filter(|&length| length <= MOST_TEXT_BYTES)?;
    let mut text = vec![0; length];
    frames.read_exact(&mut text).ok()?;
    Some((
        Chunk {
            stream,
            at,
            omitted,
            text: String::from_utf8(text).ok()?,
        },
        (HEADER_BYTES + length) as u64,
    ))
}

/// A place in a log to go on reading from.
#[derive(Clone, Copy, Default)]
pub struct Cursor {
    /// Output before this offset has been read.
    pub at: u64,
    /// No frame before this position in the file is still needed.
    pub(super) file_position: u64,
}

impl Cursor {
    pub fn at(at: u64) -> Self {
        Self {
            at,
            file_position: 0,
        }
    }
}

/// A log's chunks from a cursor on: first those in its file, then those in memory.
pub struct Reader {
    file: Option<BufReader<io::Take<File>>>,
    memory: std::vec::IntoIter<Chunk>,
    pub cursor: Cursor,
}

impl Reader {
    pub fn of_chunks(chunks: Vec<Chunk>, cursor: Cursor) -> Self {
        Self {
            file: None,
            memory: chunks.into_iter(),
            cursor,
        }
    }

    pub fn of_frames(mut frames: &[u8], cursor: Cursor) -> Self {
        Self::of_chunks(
            std::iter::from_fn(|| Some(decode(&mut frames)?.0)).collect(),
            cursor,
        )
    }

    /// The first `length` bytes of the file, and then `later`.
    pub fn of_file(
        path: &Path,
        length: u64,
        later: Vec<Chunk>,
        cursor: Cursor,
    ) -> io::Result<Self> {
        let mut file = File::open(path)?;
        file.seek(SeekFrom::Start(cursor.file_position))?;
        let file = BufReader::new(file.take(length.saturating_sub(cursor.file_position)));
        Ok(Self {
            file: Some(file),
            ..Self::of_chunks(later, cursor)
        })
    }

    /// Hands itself to `read`, which may then take long without holding up other requests.
    pub fn scan_with<R>(self, read: impl FnOnce(Self) -> R) -> R {
        let is_large = self
            .file
            .as_ref()
            .is_some_and(|file| file.get_ref().limit() > 2_000_000);
        if is_large {
            tokio::task::block_in_place(|| read(self))
        } else {
            read(self)
        }
    }
}

impl Iterator for Reader {
    type Item = Chunk;

    fn next(&mut self) -> Option<Chunk> {
        loop {
            let mut chunk = if let Some((chunk, length)) = self.file.as_mut().and_then(decode) {
                self.cursor.file_position += length;
                chunk
            } else {
                self.file = None;
                self.memory.next()?
            };
            if chunk.end() <= self.cursor.at {
                continue;
            }
            if chunk.at < self.cursor.at {
                let seen = chunk
                    .text
                    .ceil_char_boundary(usize::try_from(self.cursor.at - chunk.at).ok()?);
                chunk = Chunk {
                    at: chunk.at + seen as u64,
                    omitted: 0,
                    text: chunk.text.split_off(seen),
                    ..chunk
                };
            }
            // A reader that follows a live run has already had part of what is now left out.
            chunk.omitted = chunk.omitted.min(chunk.at - self.cursor.at);
            self.cursor.at = chunk.end();
            return Some(chunk);
        }
    }
}
