//! A run's log as an agent may read it.

use std::{borrow::Cow, ops::ControlFlow, sync::Arc};

use super::{
    Runs,
    indexes::{Extent, Indexed, View},
};
use crate::{
    backend::{
        digest::Condensed,
        output::{self, Chunk, Cursor, Indexer, Outlet, Search},
        secrets::{Mask, Spans},
    },
    model::{error::Result, ids::RunId, log::Diagnostic, run::Run},
};

/// Its variables were not captured, so there is no mask for what it printed.
const SETUP_FAILED: &str = "The command did not run, since the project's set-up failed. What that printed may hold secrets, so only the person can see it.";

/// Lines are masked together, which is quicker.
const BATCH_BYTES: usize = 8192;

#[derive(Clone)]
pub struct Masked {
    /// Masked as the log was printed. Whatever leaves here is masked again, as it was rendered.
    lines: Arc<Indexed>,
    mask: Mask,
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

impl Masked {
    pub fn line_count(&self) -> usize {
        self.lines.line_count()
    }

    /// As `Index::read`. A match within a secret is none, or that could be guessed letter by letter.
    pub fn read(
        &self,
        from: usize,
        search: Option<&Search>,
        mut sink: impl FnMut(usize, &str) -> ControlFlow<()>,
    ) -> Result<()> {
        let (mut numbers, mut batch) = (Vec::new(), String::new());
        let mut pass_on = |numbers: &mut Vec<usize>, batch: &mut String| {
            let masked = self.mask.apply_to_rendered(&std::mem::take(batch));
            let lines = numbers.drain(..).zip(masked.split('\n'));
            let mut found =
                lines.filter(|(_, line)| search.is_none_or(|search| search.is_in(line.as_bytes())));
            found.try_for_each(|(number, line)| sink(number, line))
        };
        self.lines.read(|index| {
            index.read(from, search, |number, line| {
                numbers.push(number);
                batch.extend([line, "\n"]);
                if batch.len() < BATCH_BYTES {
                    return ControlFlow::Continue(());
                }
                pass_on(&mut numbers, &mut batch)
            })
        })?;
        _ = pass_on(&mut numbers, &mut batch);
        Ok(())
    }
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
            mask: mask.clone(),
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

    pub(in crate::backend::service) fn masked_diagnostics(
        &self,
        run: &Run,
        mask: &Mask,
    ) -> Result<Vec<Diagnostic>> {
        let study = self.study(run, &self.masked(run, mask, 0)?.lines)?;
        let mut diagnostics = study.diagnostics.clone();
        for found in &mut diagnostics {
            for text in found.location.iter_mut().chain([&mut found.message]) {
                *text = mask.apply_to_rendered(text);
            }
        }
        Ok(diagnostics)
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
            study.condensed.retold(|number| {
                Ok(escape(&masked.mask.apply_to_rendered(&line(number)?.text)).into())
            })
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
            mask: mask.clone(),
            up_to: spans.end.max(from),
            resume: spans.resume.max(from),
            all_lines,
            is_whole,
        })
    }
}
