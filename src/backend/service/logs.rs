//! Reading a run's output, wherever it is kept, and the limit on all logs together.

use std::sync::{Arc, atomic::Ordering};

use futures::Stream;

use super::Service;
use crate::{
    backend::{
        digest::diagnostics::Scanner,
        output::{self, Cursor, Reader},
    },
    model::{
        error::{Code, Result},
        limits,
        log::{Chunk, Diagnostic, LogPage, LogQuery},
    },
};

/// Reads a log to its end, without holding up other requests if that takes long.
pub(super) fn scan<R>(log: Reader, read: impl FnOnce(Reader) -> R) -> R {
    if log.is_large() { tokio::task::block_in_place(|| read(log)) } else { read(log) }
}

impl Service {
    /// From memory while it runs, then from its file, and from its card whatever no file holds.
    pub(super) fn read_log(&self, id: &str, cursor: Cursor) -> Result<Reader> {
        self.unlocked()?;
        if let Some(live) = self.live_run(id) {
            return live.read(cursor);
        }
        let bytes = self.stored_run(id)?.log_bytes;
        let card = Reader::of_frames(&self.database.card(id)?, Cursor::default()).collect();
        let file = (bytes > 0).then(|| self.folder.log(id)).filter(|file| file.exists());
        match file {
            Some(file) => Reader::of_file(&file, bytes, card, cursor)
                .map_err(|error| Code::LogExpired.because(format!("The log cannot be read: {error}."))),
            None => Ok(Reader::of_chunks(card, cursor)),
        }
    }

    pub(super) fn scan_log<R>(&self, id: &str, read: impl FnOnce(Reader) -> R) -> Result<R> {
        Ok(scan(self.read_log(id, Cursor::default())?, read))
    }

    /// The whole log as text, piece by piece.
    pub fn download_log(&self, id: &str) -> Result<impl Iterator<Item = String> + use<>> {
        if self.run(id)?.log_expired {
            return Err(Code::LogExpired
                .because("This run's whole log is no longer kept. Its start and end are in the run."));
        }
        Ok(self.read_log(id, Cursor::default())?.map(Chunk::into_marked_text))
    }

    /// The output from offset `at` on, as it comes, until the run has ended.
    pub fn follow_log(self: &Arc<Self>, id: &str, at: u64) -> Result<impl Stream<Item = Chunk> + use<>> {
        let (seat, live) = (self.live_client()?, self.live_run(id));
        let progress = live.as_ref().map(|live| live.progress.subscribe());
        let reader = self.read_log(id, Cursor::at(at))?;
        let following = live.zip(progress).map(|(live, mut progress)| {
            // It may have ended between the look-up and the subscription.
            progress.mark_changed();
            (live, progress)
        });
        Ok(futures::stream::unfold((reader, following, seat), |(mut reader, mut following, seat)| async {
            loop {
                if let Some(chunk) = reader.next() {
                    return Some((chunk, (reader, following, seat)));
                }
                let (live, mut progress) = following.take()?;
                progress.changed().await.ok()?;
                let has_ended = live.has_ended();
                reader = live.read(reader.cursor).ok()?;
                following = (!has_ended).then_some((live, progress));
            }
        }))
    }

    pub fn log_page(&self, id: &str, query: &LogQuery) -> Result<LogPage> {
        self.scan_log(id, |log| output::page(log, query))
    }

    /// The errors and warnings in the log, found as the digest finds them.
    pub fn diagnostics(&self, id: &str) -> Result<Vec<Diagnostic>> {
        let mut scanner = Scanner::default();
        self.scan_log(id, |log| output::plain_lines(log, |line| scanner.push(line)))?;
        Ok(scanner.finish())
    }

    /// As plain text, as a terminal would have left it.
    pub fn output_text(&self, id: &str) -> Result<String> {
        let (mut kept, mut text) = (output::Excerpt::for_result(), String::new());
        self.scan_log(id, |log| kept.extend(log))?;
        output::plain_lines(kept.chunks().into_iter(), |line| text.extend([line, "\n"]));
        Ok(text)
    }

    /// Adds a finished log to the total. The oldest logs make room for it; their cards stay.
    pub(super) fn count_log(&self, id: &str, bytes: u64) {
        self.log_bytes.fetch_add(bytes, Ordering::Relaxed);
        while self.log_bytes.load(Ordering::Relaxed) > limits::ALL_LOGS_BYTES
            && let Ok(Some(oldest)) = self.database.oldest_log(id)
        {
            let mut freed = 0;
            let expired = self.update_run(&oldest, |stored| {
                freed = std::mem::take(&mut stored.log_bytes);
                (stored.run.log_expired, stored.run.truncated) = (true, true);
            });
            if expired.is_err() {
                return;
            }
            self.remove_log(&oldest, freed);
        }
    }

    pub(super) fn remove_log(&self, id: &str, bytes: u64) {
        let _ = std::fs::remove_file(self.folder.log(id));
        let _ = self
            .log_bytes
            .fetch_update(Ordering::Relaxed, Ordering::Relaxed, |total| Some(total.saturating_sub(bytes)));
    }
}
