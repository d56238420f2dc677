//! A run's log as an agent may read it.

use std::{borrow::Cow, sync::Arc};

use super::{
    Runs,
    indexes::{Extent, Indexed, View},
};
use crate::{
    backend::{
        digest::Condensed,
        output::{self, Chunk, Cursor, Indexer, Outlet},
        secrets::{Mask, Spans},
    },
    model::{error::Result, ids::RunId, run::Run},
};

/// Its variables were not captured, so there is no mask for what it printed.
const SETUP_FAILED: &str = "The command did not run, since the project's set-up failed. What that printed may hold secrets, so only the person can see it.";

#[derive(Clone)]
pub struct Masked {
    pub lines: Arc<Indexed>,
    /// The offset where its lines end.
    pub up_to: u64,
    /// Where the next read should begin, which is earlier if the log ends in what may be the start
    /// of a secret.
    pub resume: u64,
    /// How many lines the log has up to there, if some were passed over.
    all_lines: usize,
    /// It is all of a log that has ended.
    is_whole: bool,
}

impl Runs {
    /// From the offset `from` on.
    pub(in crate::backend::service) fn masked(
        &self,
        run: &Run,
        mask: &Mask,
        from: u64,
    ) -> Result<Masked> {
        let id = &run.run_id;
        let extent = self.extent(id)?;
        let instead = |text: &str| Masked {
            lines: Indexed::new(
                Indexer::default().finish([Chunk::new(Outlet::Stdout, 0, text)]),
                Extent { bytes: 0, ..extent },
            ),
            up_to: from + u64::from(!text.is_empty()),
            resume: from,
            all_lines: 0,
            is_whole: false,
        };
        // In this order, since a set-up may fail at any moment until the command has started.
        let live = self.live(id);
        if live.is_some_and(|live| live.started.get().is_none() && !live.has_ended()) {
            return Ok(instead(""));
        }
        if self
            .get(id)
            .map_or(run.setup_failed, |now| now.setup_failed)
        {
            return Ok(instead(SETUP_FAILED));
        }
        if from > 0 {
            return extent.work(|| self.mask(id, mask, from, extent));
        }
        self.with_slot(id, View::Masked(mask.clone()), extent, |slot| {
            match slot
                .masked
                .as_ref()
                .filter(|kept| kept.lines.extent == extent)
            {
                Some(kept) => Ok(kept.clone()),
                None => Ok(slot.masked.insert(self.mask(id, mask, 0, extent)?).clone()),
            }
        })
    }

    /// `escape` is applied to each line.
    pub(in crate::backend::service) fn condensed(
        &self,
        run: &Run,
        masked: &Masked,
        escape: fn(&str) -> Cow<'_, str>,
    ) -> Result<Condensed> {
        // A mask seldom changes what the lines are, and then the log is studied only once. Only
        // the numbers of lines are taken from there.
        let shown = masked
            .is_whole
            .then(|| self.indexed(&run.run_id, None))
            .transpose()?;
        let alike = shown.filter(|shown| shown.line_count() == masked.lines.line_count());
        let study = self.study(run, alike.as_ref().unwrap_or(&masked.lines))?;
        let condensed = masked.lines.read(|index| {
            let mut line = index.styled_lines();
            study
                .condensed
                .retold(|number| Ok(escape(&line(number)?.text).into()))
        })?;
        Ok(condensed.ending_at(masked.all_lines))
    }

    fn mask(&self, id: &RunId, mask: &Mask, from: u64, extent: Extent) -> Result<Masked> {
        let read_from = |offset| self.read_log(id, Cursor::at(offset));
        let spans = Spans::find(mask, read_from(0)?, extent.is_growing);
        let is_whole = from == 0 && !extent.is_growing;
        // A log that still grows may by now hold more than was searched.
        let lines = if is_whole && spans.is_empty() {
            self.indexed(id, None)?
        } else {
            let log = spans.hide(read_from(from)?);
            Indexed::new(self.indexer(extent).finish(log), extent)
        };
        // Redraws and masks both change what counts as a line, so only the whole log can tell.
        let mut all_lines = 0;
        if from > 0 {
            output::plain_lines(spans.hide(read_from(0)?), |_| all_lines += 1);
        }
        Ok(Masked {
            lines,
            up_to: spans.end.max(from),
            resume: spans.resume.max(from),
            all_lines,
            is_whole,
        })
    }
}
