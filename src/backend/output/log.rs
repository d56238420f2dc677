//! The output of a run that is under way.

use std::{
    collections::VecDeque,
    fs::File,
    io::{self, Write},
    os::unix::fs::OpenOptionsExt,
    path::PathBuf,
};

use super::{
    excerpt::{self, Excerpt},
    frames::{self, Cursor, Reader},
};
use crate::model::{
    limits,
    log::{Chunk, Stream},
};

/// The end of each stream that a card keeps for good. Output that fits needs no file.
const CARD_BYTES: usize = 32_768;
/// The rest of the limit is for the start and the end of what comes after.
const UNCUT_BYTES: u64 = limits::LOG_BYTES - 2 * limits::STREAM_BYTES as u64 - 100_000;

pub struct Log {
    path: PathBuf,
    file: Option<File>,
    file_bytes: u64,
    unsaved: VecDeque<Chunk>,
    unsaved_bytes: usize,
    /// Takes over from the file once that is full or cannot be written.
    overflow: Option<Excerpt>,
    card: Excerpt,
    printed: [u64; 2],
    failure: Option<io::Error>,
}

impl Log {
    pub fn new(path: PathBuf) -> Self {
        Self {
            path,
            file: None,
            file_bytes: 0,
            unsaved: VecDeque::new(),
            unsaved_bytes: 0,
            overflow: None,
            card: Self::card_excerpt(),
            printed: [0; 2],
            failure: None,
        }
    }

    pub fn card_excerpt() -> Excerpt {
        Excerpt::new(2048, CARD_BYTES)
    }

    pub fn printed(&self) -> u64 {
        self.printed.iter().sum()
    }

    pub fn is_truncated(&self) -> bool {
        self.printed.iter().any(|&bytes| bytes > limits::STREAM_BYTES as u64)
    }

    pub fn card(&self) -> Vec<Chunk> {
        self.card.chunks()
    }

    pub fn push(&mut self, stream: Stream, text: &str) {
        let at = self.printed();
        self.printed[stream as usize] += text.len() as u64;
        self.card.push(stream, at, text);
        if self.overflow.is_none() && self.file_bytes + (self.unsaved_bytes + text.len()) as u64 > UNCUT_BYTES
        {
            self.save();
            self.overflow = Some(Excerpt::for_result());
        }
        if let Some(overflow) = &mut self.overflow {
            return overflow.push(stream, at, text);
        }
        excerpt::append(&mut self.unsaved, stream, at, text, &mut 0);
        self.unsaved_bytes += text.len();
        if self.unsaved_bytes > CARD_BYTES {
            self.save();
        }
    }

    /// Moves what is in memory to the file, where it outlives a crash.
    pub fn save(&mut self) {
        if self.unsaved.is_empty() || self.failure.is_some() {
            return;
        }
        match self.write(&frames::encode(&self.unsaved)) {
            Ok(()) => (self.unsaved, self.unsaved_bytes) = (VecDeque::new(), 0),
            Err(error) => {
                self.failure = Some(error);
                self.overflow.get_or_insert_with(Excerpt::for_result);
            }
        }
    }

    fn write(&mut self, frames: &[u8]) -> io::Result<()> {
        let file = match &mut self.file {
            Some(file) => file,
            none => none.insert(File::options().append(true).create(true).mode(0o600).open(&self.path)?),
        };
        file.write_all(frames)?;
        self.file_bytes += frames.len() as u64;
        Ok(())
    }

    /// Completes the file and gives its size, which is 0 when the card holds everything.
    pub fn finish(&mut self) -> io::Result<u64> {
        if self.printed() <= CARD_BYTES as u64 {
            if self.file.take().is_some() {
                (self.unsaved, self.overflow, self.file_bytes) = (self.card().into(), None, 0);
                std::fs::remove_file(&self.path)?;
            }
            return Ok(0);
        }
        self.unsaved.extend(self.overflow.take().iter().flat_map(Excerpt::chunks));
        self.save();
        self.failure.take().map_or(Ok(self.file_bytes), Err)
    }

    pub fn read(&self, cursor: Cursor) -> io::Result<Reader> {
        let later =
            self.unsaved.iter().cloned().chain(self.overflow.iter().flat_map(Excerpt::chunks)).collect();
        match self.file_bytes {
            0 => Ok(Reader::of_chunks(later, cursor)),
            length => Reader::of_file(&self.path, length, later, cursor),
        }
    }
}
