//! The output of a run that is under way.

use std::{
    collections::VecDeque,
    fs::File,
    io,
    os::unix::fs::{FileExt, OpenOptionsExt},
    path::PathBuf,
};

use super::{
    chunk::{Chunk, Outlet},
    excerpt::{self, Excerpt},
    frames::{self, Cursor, Reader},
    per_stream::PerStream,
};
use crate::backend::logging::OrLog;
use crate::model::limits;

/// The end of each stream that a card keeps for good. Output that fits needs no file.
const CARD_BYTES: usize = 32_768;
/// The most that the start and the end of both streams come to.
const OVERFLOW_BYTES: u64 = 2 * limits::STREAM_BYTES as u64 + 100_000;
/// The rest of the limit is for the start and the end of what comes after.
const UNCUT_BYTES: u64 = limits::LOG_BYTES - OVERFLOW_BYTES;
const LOST_IN_CRASH: &str = "\n[… any later output is omitted: the server was killed …]\n";

pub struct Log {
    path: PathBuf,
    file: Option<File>,
    file_bytes: u64,
    unsaved: VecDeque<Chunk>,
    unsaved_bytes: usize,
    /// Takes over from the file once that is full, or while it cannot be written.
    overflow: Option<Excerpt>,
    card: Excerpt,
    printed: PerStream<u64>,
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
            card: Excerpt::new(2048, CARD_BYTES),
            printed: PerStream::default(),
        }
    }

    /// The log of a run that outlived its server: the file, and then what only its stored card has.
    pub fn recover(path: PathBuf, card: &[u8]) -> Self {
        let mut log = Self::new(path);
        let mut cursor = Cursor::default();
        if let Ok(mut file) = Reader::of_file(&log.path, u64::MAX, Vec::new(), cursor) {
            file.by_ref().for_each(|chunk| log.count(chunk));
            cursor = file.cursor;
            log.file_bytes = file.cursor.file_position;
        }
        let mut later = Reader::of_frames(card, cursor);
        log.unsaved.extend(later.by_ref());
        if !log.has_room() {
            log.unsaved
                .push_back(Chunk::new(Outlet::Stderr, later.cursor.at, LOST_IN_CRASH));
        }
        log.unsaved
            .clone()
            .into_iter()
            .for_each(|chunk| log.count(chunk));
        log
    }

    fn count(&mut self, chunk: Chunk) {
        self.printed[chunk.stream()] += chunk.omitted + chunk.bytes.len() as u64;
        self.card.extend([chunk]);
    }

    fn has_room(&self) -> bool {
        self.file_bytes + OVERFLOW_BYTES < UNCUT_BYTES
    }

    /// Whether its latest output cannot go to the file.
    pub fn is_overflowing(&self) -> bool {
        self.overflow.is_some()
    }

    pub fn file_bytes(&self) -> u64 {
        self.file_bytes
    }

    pub fn printed(&self) -> u64 {
        self.printed.stdout + self.printed.stderr
    }

    pub fn is_truncated(&self) -> bool {
        self.printed.stdout.max(self.printed.stderr) > limits::STREAM_BYTES as u64
    }

    pub fn card(&self) -> Vec<Chunk> {
        self.card.chunks()
    }

    pub fn push(&mut self, outlet: Outlet, bytes: &[u8]) {
        let at = self.printed();
        self.printed[outlet.stream()] += bytes.len() as u64;
        self.card.push(outlet, at, bytes);
        if self.overflow.is_none()
            && self.file_bytes + (self.unsaved_bytes + bytes.len()) as u64 > UNCUT_BYTES
        {
            self.save().or_log("a log was not saved");
            self.overflow = Some(Excerpt::for_result());
        }
        if let Some(overflow) = &mut self.overflow {
            return overflow.push(outlet, at, bytes);
        }
        excerpt::append(&mut self.unsaved, outlet, at, bytes, &mut 0);
        self.unsaved_bytes += bytes.len();
        if self.unsaved_bytes > CARD_BYTES && self.save().is_err() {
            self.overflow = Some(Excerpt::for_result());
        }
    }

    /// Moves what is in memory to the file, where it outlives a crash. After a failure it can be
    /// tried again.
    pub fn save(&mut self) -> io::Result<()> {
        self.write_unsaved()?;
        if let Some(overflow) = self.overflow.as_ref().filter(|_| self.has_room()) {
            self.write(&frames::encode(&overflow.chunks()))?;
            self.overflow = None;
        }
        Ok(())
    }

    fn write_unsaved(&mut self) -> io::Result<()> {
        if !self.unsaved.is_empty() {
            self.write(&frames::encode(&self.unsaved))?;
            self.unsaved = VecDeque::new();
            self.unsaved_bytes = 0;
        }
        Ok(())
    }

    fn write(&mut self, frames: &[u8]) -> io::Result<()> {
        let file = match &mut self.file {
            Some(file) => file,
            none => none.insert(
                File::options()
                    .write(true)
                    .create(true)
                    .truncate(false)
                    .mode(0o600)
                    .open(&self.path)?,
            ),
        };
        // What a failed write got into the file is taken out, so that no frame is left in part.
        file.write_all_at(frames, self.file_bytes)
            .inspect_err(|_| {
                _ = file
                    .set_len(self.file_bytes)
                    .or_log("a log ends in part of a frame")
            })?;
        self.file_bytes += frames.len() as u64;
        Ok(())
    }

    /// Completes the file, or does without it when the card holds everything. It can be tried
    /// again.
    pub fn finish(&mut self) -> io::Result<()> {
        if self.printed() <= CARD_BYTES as u64 {
            if self.file.take().is_some() || self.file_bytes > 0 {
                self.unsaved = self.card().into();
                self.overflow = None;
                self.file_bytes = 0;
            }
            return Ok(());
        }
        self.unsaved
            .extend(self.overflow.take().iter().flat_map(Excerpt::chunks));
        self.write_unsaved()
    }

    pub fn read(&self, cursor: Cursor) -> io::Result<Reader> {
        self.read_then(cursor, self.overflow())
    }

    /// What will stay in the log, and then what later output may push out of it.
    pub fn read_apart(&self, cursor: Cursor) -> io::Result<(Reader, Vec<Chunk>)> {
        Ok((self.read_then(cursor, Vec::new())?, self.overflow()))
    }

    fn overflow(&self) -> Vec<Chunk> {
        self.overflow.iter().flat_map(Excerpt::chunks).collect()
    }

    fn read_then(&self, cursor: Cursor, last: Vec<Chunk>) -> io::Result<Reader> {
        let later = self.unsaved.iter().cloned().chain(last).collect();
        match self.file_bytes {
            0 => Ok(Reader::of_chunks(later, cursor)),
            length => Reader::of_file(&self.path, length, later, cursor),
        }
    }
}
