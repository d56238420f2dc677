//! Picks what a coding agent should read of a long log: its start, its end, and its errors with
//! their context. The log streams through, so memory does not grow with it.

mod condensed;
mod detector;
pub mod diagnostics;
mod excerpts;
mod folding;
mod line;
mod rules;
#[cfg(test)]
mod tests;

use std::collections::VecDeque;

pub use condensed::Condensed;
use condensed::MAX_BUDGET;
use detector::{Clue, Detector};
use excerpts::Excerpts;
use folding::Run;
use line::Line;

/// Takes a log one plain line at a time, and keeps the parts that a digest may need.
#[derive(Default)]
pub struct Condenser {
    line_count: usize,
    detector: Detector,
    /// The latest line, held until it is known whether the next one folds into it.
    run: Run,
    clue: Option<Clue>,
    head: Vec<Line>,
    head_bytes: usize,
    tail: VecDeque<Line>,
    tail_bytes: usize,
    excerpts: Excerpts,
}

impl Condenser {
    pub fn push(&mut self, line: &str) {
        self.line_count += 1;
        if self.run.absorb_repeat(line) {
            return;
        }
        let clue = self.detector.read(line);
        if clue.is_none() && self.clue.is_none() && self.run.absorb_progress(line) {
            return;
        }
        self.close_run();
        self.run.restart(self.line_count, line);
        self.clue = clue;
    }

    pub fn finish(mut self) -> Condensed {
        self.close_run();
        let (errors, warnings) = self.excerpts.finish();
        let tail = self.tail.into_iter().rev().collect();
        // Errors get most of any budget, and tools sum up at the end.
        Condensed::weave(
            self.line_count,
            !errors.is_empty(),
            [(errors, 12), (tail, 4), (self.head, 2), (warnings, 1)],
        )
    }

    fn close_run(&mut self) {
        let Some(line) = self.run.to_line() else {
            return;
        };
        self.excerpts.push(&line, self.clue.take(), &self.tail);
        if self.head_bytes < MAX_BUDGET {
            self.head_bytes += line.size();
            self.head.push(line.clone());
        }
        self.tail_bytes += line.size();
        self.tail.push_back(line);
        while let Some(oldest) = self
            .tail
            .pop_front_if(|oldest| self.tail_bytes - oldest.size() >= MAX_BUDGET)
        {
            self.tail_bytes -= oldest.size();
        }
    }
}
