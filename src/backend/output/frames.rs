//! The stored form of a log: each chunk as a header and then its bytes.
//!
//! The header is the outlet in one byte, then `at`, `omitted` and the length as
//! little-endian integers of 8, 8 and 4 bytes. A last frame that a crash cut short is ignored.

use std::{
    fs::File,
    io::{self, BufReader, Read, Seek, SeekFrom},
    path::Path,
};

use super::chunk::{Chunk, Outlet, ceil_boundary};

/// Frames that are sent to the command line end with this byte, and then the run as JSON.
pub const END_OF_FRAMES: u8 = 0xff;
pub const FRAMES_TYPE: &str = "application/vnd.quick-actions.frames";

const HEADER_BYTES: usize = 21;
/// No frame is written longer, so a longer one means a damaged file.
const MOST_BYTES: usize = 4_000_000;

pub fn encode<'a>(chunks: impl IntoIterator<Item = &'a Chunk>) -> Vec<u8> {
    let mut frames = Vec::new();
    for chunk in chunks {
        frames.reserve(HEADER_BYTES + chunk.bytes.len());
        frames.push(chunk.outlet as u8);
        frames.extend(chunk.at.to_le_bytes());
        frames.extend(chunk.omitted.to_le_bytes());
        frames.extend(
            u32::try_from(chunk.bytes.len())
                .expect("a chunk is one read")
                .to_le_bytes(),
        );
        frames.extend_from_slice(&chunk.bytes);
    }
    frames
}

/// Reads one frame, and says how long it was.
pub fn decode(frames: &mut impl Read) -> Option<(Chunk, u64)> {
    fn bytes<const N: usize>(from: &mut impl Read) -> Option<[u8; N]> {
        let mut bytes = [0; N];
        from.read_exact(&mut bytes).ok().map(|()| bytes)
    }
    let [number] = bytes(frames)?;
    let outlet = Outlet::ALL
        .into_iter()
        .find(|&outlet| outlet as u8 == number)?;
    let at = u64::from_le_bytes(bytes(frames)?);
    let omitted = u64::from_le_bytes(bytes(frames)?);
    let length =
        Some(u32::from_le_bytes(bytes(frames)?) as usize).filter(|&length| length <= MOST_BYTES)?;
    let mut bytes = vec![0; length];
    frames.read_exact(&mut bytes).ok()?;
    Some((
        Chunk {
            outlet,
            at,
            omitted,
            bytes,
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
                let seen = ceil_boundary(
                    &chunk.bytes,
                    usize::try_from(self.cursor.at - chunk.at).ok()?,
                );
                chunk = Chunk {
                    at: chunk.at + seen as u64,
                    omitted: 0,
                    bytes: chunk.bytes.split_off(seen),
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
