//! Reading a run's output, wherever it is kept, and the limit on all logs together.

use std::{ops::ControlFlow, sync::atomic::Ordering};

use futures::Stream;
use tokio::task::block_in_place;

use super::{Runs, indexes::unreadable};
use crate::{
    backend::{
        logging::{OrLog, remove_file_or_log},
        output::{self, Chunk, Cursor, Reader, Search, Texts},
        store::Erased,
    },
    model::{
        error::{Code, Result},
        ids::RunId,
        limits,
        log::{LineFilter, LinePage, LogPage, LogQuery, NumberedLine},
        run::{Run, RunResult},
    },
};

impl Runs {
    /// From memory while it runs, then from its file, and from its card whatever no file holds.
    pub(in crate::backend::service) fn read_log(
        &self,
        id: &RunId,
        cursor: Cursor,
    ) -> Result<Reader> {
        if let Some(live) = self.live(id) {
            return live.read(cursor);
        }
        let bytes = self.stored(id)?.log_bytes;
        let card = self.stored_card(id)?;
        match (bytes > 0)
            .then(|| self.storage.folder.log(id))
            .filter(|file| file.exists())
        {
            Some(file) => Reader::of_file(&file, bytes, card, cursor).map_err(unreadable),
            None => Ok(Reader::of_chunks(card, cursor)),
        }
    }

    /// Its last lines as HTML, and whether there is more than that.
    pub(in crate::backend::service) fn preview(&self, id: &RunId) -> Result<(String, bool)> {
        output::preview(self.card_output(id)?).map_err(unreadable)
    }

    /// The start and the end of its output.
    pub(in crate::backend::service) fn card_output(&self, id: &RunId) -> Result<Vec<Chunk>> {
        self.live(id)
            .map_or_else(|| self.stored_card(id), |live| Ok(live.log.lock().card()))
    }

    fn stored_card(&self, id: &RunId) -> Result<Vec<Chunk>> {
        Ok(Reader::of_frames(&self.storage.database.card(id)?, Cursor::default()).collect())
    }

    /// The run with its output so far.
    pub fn result(&self, id: &RunId) -> Result<RunResult> {
        let run = self.get(id)?;
        Ok(with_output(run, self.read_log(id, Cursor::default())?))
    }

    /// As `result`, once the run has ended.
    pub async fn finished(&self, id: &RunId) -> Result<RunResult> {
        let Some(live) = self.live(id) else {
            return self.result(id);
        };
        let mut run = live.ended().await;
        self.judge(&mut run);
        // Its file may have gone already, with its session or to make room.
        live.read(Cursor::default())
            .map_or_else(|_| self.result(id), |log| Ok(with_output(run, log)))
    }

    /// Without its output, once it has ended.
    pub async fn ended(&self, id: &RunId) -> Result<Run> {
        let Some(live) = self.live(id) else {
            return self.get(id);
        };
        let mut run = live.ended().await;
        self.judge(&mut run);
        Ok(run)
    }

    /// The whole log as it was printed, piece by piece.
    pub fn download_log(&self, id: &RunId) -> Result<impl Iterator<Item = Vec<u8>> + use<>> {
        if self.get(id)?.log_expired {
            return Err(Code::LogExpired.because(
                "This run's whole log is no longer kept. Its start and end are in the run.",
            ));
        }
        Ok(self
            .read_log(id, Cursor::default())?
            .map(Chunk::into_marked))
    }

    /// The output from offset `at` on, as it comes, until the run has ended.
    pub fn follow_log(&self, id: &RunId, at: u64) -> Result<impl Stream<Item = Chunk> + use<>> {
        let permit = self.changes.admit_client()?;
        let following = self.live(id).map(|live| {
            let mut progress = live.progress.subscribe();
            // It may have ended between the look-up and the subscription.
            progress.mark_changed();
            (live, progress)
        });
        let reader = self.read_log(id, Cursor::at(at))?;
        Ok(futures::stream::unfold(
            (reader, following, permit),
            |(mut reader, mut following, permit)| async {
                loop {
                    if let Some(chunk) = reader.next() {
                        return Some((chunk, (reader, following, permit)));
                    }
                    let (live, mut progress) = following.take()?;
                    progress.changed().await.ok()?;
                    let has_ended = live.has_ended();
                    reader = live
                        .read(reader.cursor)
                        .or_log_for(&live.began.run_id, "a log could not be followed")?;
                    following = (!has_ended).then_some((live, progress));
                }
            },
        ))
    }

    pub fn log_page(&self, id: &RunId, query: &LogQuery) -> Result<LogPage> {
        let search = Search::of(&query.search)?;
        let log = self.indexed(id, query.stream)?;
        log.read(|index| output::page(index, query, search.as_ref()))
    }

    /// As plain text, under the numbers that errors and digests give.
    pub fn lines(&self, id: &RunId, filter: &LineFilter) -> Result<LinePage> {
        let search = Search::of(filter.search.as_deref().unwrap_or_default())?;
        let limit = limits::page_size(filter.limit, 100) as usize;
        let (mut page, mut bytes) = (LinePage::default(), 0);
        self.indexed(id, filter.stream)?.read(|index| {
            page.line_count = index.line_count();
            index.read(filter.from.unwrap_or(1), search.as_ref(), |line, text| {
                bytes += text.len();
                if page.lines.len() == limit || bytes > limits::BODY_BYTES {
                    page.next = Some(line);
                    return ControlFlow::Break(());
                }
                page.lines.push(NumberedLine {
                    line,
                    text: text.into(),
                });
                ControlFlow::Continue(())
            })
        })?;
        Ok(page)
    }

    /// As plain text, as a terminal would have left it.
    pub fn output_text(&self, id: &RunId) -> Result<String> {
        let mut kept = output::Excerpt::for_result();
        self.read_log(id, Cursor::default())?
            .scan_with(|log| kept.extend(log));
        Ok(output::plain_text(kept.chunks()))
    }

    /// Adds a finished log to the total. The oldest logs make room for it; their cards stay.
    pub(super) fn count_log(&self, id: &RunId, bytes: u64) {
        self.log_bytes.fetch_add(bytes, Ordering::Relaxed);
        while self.log_bytes.load(Ordering::Relaxed) > limits::ALL_LOGS_BYTES {
            let expired = block_in_place(|| self.expire_oldest_log(id));
            if expired.or_log("an old log was not removed") != Some(true) {
                break;
            }
        }
    }

    /// Says whether there was one.
    fn expire_oldest_log(&self, except: &RunId) -> Result<bool> {
        let Some(oldest) = self.storage.database.oldest_log(except)? else {
            return Ok(false);
        };
        let mut freed = 0;
        self.update(&oldest, |stored| {
            freed = std::mem::take(&mut stored.log_bytes);
            stored.run.log_expired = true;
            stored.run.truncated = true;
        })?;
        self.remove_log(&oldest, freed);
        Ok(true)
    }

    pub(super) fn remove_log(&self, id: &RunId, bytes: u64) {
        remove_file_or_log(&self.storage.folder.log(id));
        self.indexes.forget(id);
        _ = self
            .log_bytes
            .try_update(Ordering::Relaxed, Ordering::Relaxed, |total| {
                Some(total.saturating_sub(bytes))
            });
    }

    pub(in crate::backend::service) fn remove_logs_of(&self, erased: Erased) -> Result<()> {
        self.storage
            .database
            .logs_of(erased)?
            .iter()
            .for_each(|(id, bytes)| self.remove_log(id, *bytes));
        Ok(())
    }

    /// A crash leaves the log of a run that was deleted while it was still stopping.
    pub(in crate::backend::service) fn remove_stray_logs(&self) {
        let files = self
            .storage
            .folder
            .logs()
            .read_dir()
            .or_log("the logs were not listed");
        let ids = files
            .into_iter()
            .flatten()
            .flatten()
            .filter_map(|file| Some(file.file_name().to_str()?.into()));
        ids.filter(|id| matches!(self.storage.database.run(id), Ok(None)))
            .for_each(|id| self.remove_log(&id, 0));
    }
}

fn with_output(mut run: Run, log: Reader) -> RunResult {
    let Texts {
        stdout,
        stderr,
        are_cut,
    } = log.scan_with(output::texts);
    run.truncated |= are_cut;
    RunResult {
        run,
        stdout,
        stderr,
    }
}
