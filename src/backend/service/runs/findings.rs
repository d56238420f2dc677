//! What is found in a run's log: its errors and its tests' counts. For a large log that is done
//! after the run has ended, ahead of anyone who asks.

use std::{cell::Cell, io, ops::ControlFlow, path::Path, sync::Arc};

use tokio::task::spawn_blocking;

use super::{Runs, indexes::Indexed};
use crate::{
    backend::{
        digest::{Lines, Setting, Shapes, Study},
        logging::OrLog,
        output::Index,
    },
    model::{
        error::Result,
        ids::RunId,
        log::{Diagnostic, Tally},
        outcome::Status,
        run::Run,
    },
};

pub(super) const ERRORS_ON_CARD: usize = 3;
/// So much is studied with no wait that a person feels: before a failure is told, or on request.
const UNFELT_BYTES: u64 = 2_000_000;
/// Any other run's end waits for less.
const AT_ONCE_BYTES: u64 = 32_768;

impl Runs {
    /// The errors and warnings in the log, the likeliest cause first.
    pub fn diagnostics(&self, id: &RunId) -> Result<Vec<Diagnostic>> {
        let log = self.indexed(id, None)?;
        Ok(self.study(&self.get(id)?, &log)?.diagnostics.clone())
    }

    pub(super) fn study(&self, run: &Run, log: &Indexed) -> Result<Arc<Study>> {
        let study = || {
            let passing = self.last_pass(run).and_then(|(id, _)| {
                let log = self.indexed(&id, None);
                let shapes = log.and_then(|log| log.read(|index| with_lines(index, Shapes::of)));
                shapes.or_log_for(&id, "a passing run's log was not read")
            });
            let setting = Setting {
                passing: passing.as_ref(),
                ..setting_of(run)
            };
            log.read(|index| with_lines(index, |lines| Study::of(lines, setting).into()))
        };
        log.extent.work(|| log.study.get_or_init(study).clone())
    }

    /// The run to compare one with that has not passed, and the size of its log.
    fn last_pass(&self, run: &Run) -> Option<(RunId, u64)> {
        let pass =
            (run.status() != Status::Succeeded).then(|| self.storage.database.last_pass(run))?;
        pass.or_log_for(&run.run_id, "a passing run was not looked for")?
    }

    /// For a run whose end has not been told yet. Says whether the log was small enough.
    pub(super) fn note_findings_at_once(&self, run: &mut Run, printed: u64) -> bool {
        let is_small = if run.status().is_failure() {
            printed + self.last_pass(run).map_or(0, |(_, bytes)| bytes) <= UNFELT_BYTES
        } else {
            printed <= AT_ONCE_BYTES
        };
        if is_small && printed > 0 && is_worth_noting(run) {
            let study = self
                .indexed(&run.run_id, None)
                .and_then(|log| self.study(run, &log));
            if let Some(study) = study.or_log_for(&run.run_id, "a run's errors were not listed") {
                note(run, &study);
            }
        }
        is_small
    }

    /// One log at a time, as the person sees it and as an agent does, side by side.
    pub(super) async fn study_later(self: Arc<Self>, run: Run) {
        let _turn = self.studying.lock().await;
        let id = run.run_id.clone();
        let kept = self.extent(&id).map(|extent| self.bytes_to_keep(extent));
        let is_large = kept
            .ok()
            .flatten()
            .is_some_and(|bytes| bytes > UNFELT_BYTES);
        if !is_large && !is_worth_noting(&run) {
            return;
        }
        let mask = self.mask_of(&run).await.ok().flatten().filter(|_| is_large);
        let (runs, for_agent) = (Arc::clone(&self), run.clone());
        let masked = spawn_blocking(move || {
            let masked = runs.masked(&for_agent, &mask?, 0).ok()?;
            runs.condensed(&for_agent, &masked, |line| line.into()).ok()
        });
        let runs = Arc::clone(&self);
        let shown = spawn_blocking(move || runs.note_findings(&run));
        if let (Ok(noted), _) = (shown.await, masked.await) {
            // It may have been deleted meanwhile.
            let noted = noted.or_else(|error| self.get(&id).map_or(Ok(()), |_| Err(error)));
            noted.or_log_for(&id, "a run's errors were not listed");
        }
    }

    fn note_findings(&self, run: &Run) -> Result<()> {
        let study = self.study(run, &*self.indexed(&run.run_id, None)?)?;
        let mut noted = run.clone();
        note(&mut noted, &study);
        if noted != *run && is_worth_noting(run) {
            self.update(&run.run_id, |stored| note(&mut stored.run, &study))?;
        }
        Ok(())
    }
}

/// A program that runs a command without a session gets no counts of a pass, and no wait for them.
fn is_worth_noting(run: &Run) -> bool {
    run.status().is_failure() || run.status() == Status::Succeeded && run.session_id.is_some()
}

fn note(run: &mut Run, study: &Study) {
    if run.status().is_failure() {
        run.errors = study.causes.iter().take(ERRORS_ON_CARD).cloned().collect();
    }
    // Counts would mislead if a failed test was retried, or if something else than a test failed.
    let agrees = |tally: &&Tally| run.status().is_failure() != (tally.failed == Some(0));
    run.tally = study.tally.as_ref().filter(agrees).cloned();
}

pub(super) fn setting_of(run: &Run) -> Setting<'_> {
    Setting {
        folder: Path::new(run.folder.as_deref().unwrap_or("/")),
        passing: None,
        has_passed: run.status() == Status::Succeeded,
        may_rebuild: run.long_running || run.is_one_off() && run.is_running(),
    }
}

pub(super) fn with_lines<R>(index: &Index, read: impl FnOnce(Lines) -> R) -> io::Result<R> {
    let failure = Cell::new(None);
    let result = read(&|sink| {
        let read = index.read(1, None, |_, line| {
            sink(line);
            ControlFlow::Continue(())
        });
        failure.set(failure.take().or(read.err()));
    });
    failure.take().map_or(Ok(result), Err)
}
