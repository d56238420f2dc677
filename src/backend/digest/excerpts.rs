//! Keeps the most telling findings of a log, each with the lines around it.

use std::collections::{HashMap, VecDeque};
use std::hash::{DefaultHasher, Hash, Hasher};

use super::detector::{Clue, Finding, Kind};
use super::line::Line;

const MAX_EXCERPTS: usize = 160;
const MAX_SHAPES: usize = 4096;
/// A repeated error gives way to a new one of a lesser kind, but never to a warning.
const MAX_REPEAT_PENALTY: usize = 8;
/// Context is added in rings of this many lines, so that a message comes with its values.
const RING: usize = 3;

struct Excerpt {
    kind: Kind,
    /// Lower is more important.
    penalty: usize,
    /// Each with its distance from the finding, in rings: 1 is the finding and its nearest lines.
    lines: Vec<(usize, Line)>,
    lines_after: usize,
}

#[derive(Default)]
pub struct Excerpts {
    /// The most important first, and among equals the earliest.
    best: Vec<Excerpt>,
    /// Whether any of them still waits for the lines that follow it.
    collecting: bool,
    sightings: HashMap<u64, usize>,
    heading: Option<Line>,
}

impl Excerpts {
    pub fn push(&mut self, line: &Line, clue: Option<Clue>, earlier: &VecDeque<Line>) {
        if self.collecting {
            self.collect(line);
        }
        match clue {
            Some(Clue::Finding(finding)) => self.consider(&finding, line, earlier),
            Some(Clue::Heading) => self.heading = Some(line.clone()),
            Some(Clue::Place(_)) | None => {}
        }
    }

    /// The lines about errors and those about warnings, each with the most important first.
    pub fn finish(self) -> (Vec<Line>, Vec<Line>) {
        let (warnings, errors) = self
            .best
            .into_iter()
            .partition(|excerpt| excerpt.kind == Kind::Warning);
        (by_importance(errors), by_importance(warnings))
    }

    fn collect(&mut self, line: &Line) {
        self.collecting = false;
        for excerpt in self
            .best
            .iter_mut()
            .filter(|excerpt| excerpt.lines_after < context(excerpt.kind).1)
        {
            excerpt.lines_after += 1;
            excerpt
                .lines
                .push((excerpt.lines_after.div_ceil(RING), line.clone()));
            self.collecting = true;
        }
    }

    fn consider(&mut self, finding: &Finding, line: &Line, earlier: &VecDeque<Line>) {
        let penalty = self.penalty(finding);
        let rank = self
            .best
            .partition_point(|excerpt| excerpt.penalty <= penalty);
        if rank == MAX_EXCERPTS {
            return;
        }
        let heading = self.heading.iter().filter(|_| finding.under_heading);
        let core = [line]
            .into_iter()
            .chain(heading)
            .map(|line| (1, line.clone()));
        let before = earlier
            .iter()
            .rev()
            .take(context(finding.kind).0)
            .enumerate();
        let lines = core
            .chain(before.map(|(distance, line)| (1 + distance.div_ceil(RING), line.clone())))
            .collect();
        self.best.insert(
            rank,
            Excerpt {
                kind: finding.kind,
                penalty,
                lines,
                lines_after: 0,
            },
        );
        self.best.truncate(MAX_EXCERPTS);
        self.collecting = true;
    }

    /// An error that appears once ranks above the repeats of another.
    fn penalty(&mut self, finding: &Finding) -> usize {
        let shape = shape(finding);
        let repeats = self.sightings.get(&shape).copied().unwrap_or(0);
        if repeats < MAX_REPEAT_PENALTY && (repeats > 0 || self.sightings.len() < MAX_SHAPES) {
            self.sightings.insert(shape, repeats + 1);
        }
        repeats
            + match finding.kind {
                Kind::Cause => 0,
                Kind::Verdict => 2,
                Kind::Mention => 4,
                Kind::Warning => 5 + MAX_REPEAT_PENALTY,
            }
    }
}

/// How many lines to keep before and after a finding.
fn context(kind: Kind) -> (usize, usize) {
    match kind {
        Kind::Cause => (12, 30),
        Kind::Verdict | Kind::Mention => (3, 9),
        Kind::Warning => (0, 3),
    }
}

/// The same for messages that differ only in their numbers and quoted names.
fn shape(finding: &Finding) -> u64 {
    let unquoted = finding.message.split(['\'', '"', '`', '‘', '’']).step_by(2);
    let letters: Vec<u8> = unquoted
        .flat_map(str::bytes)
        .filter(|byte| !byte.is_ascii_digit())
        .collect();
    let mut hasher = DefaultHasher::new();
    (finding.kind, letters).hash(&mut hasher);
    hasher.finish()
}

/// Ranks the distant context of an important finding above a finding of little importance.
fn by_importance(excerpts: Vec<Excerpt>) -> Vec<Line> {
    let mut lines = Vec::new();
    for (rank, excerpt) in (1..).zip(excerpts) {
        let weight = rank * (1 + excerpt.penalty);
        lines.extend(
            excerpt
                .lines
                .into_iter()
                .map(|(ring, line)| (weight * ring * ring, line)),
        );
    }
    lines.sort_by_key(|(weight, _)| *weight);
    lines.into_iter().map(|(_, line)| line).collect()
}
