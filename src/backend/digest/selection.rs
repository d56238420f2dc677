//! Gives each line of a log a worth, from the findings around it, and takes the worthiest.
//!
//! The results hardly depend on the exact weights. Check a change with `scripts/judge-logs`.

use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::{
    Lines,
    condensed::{Condensed, MAX_BUDGET},
    line::Line,
    ranking::{Finding, Kind, Ranking, fading},
    shapes::Shapes,
};

/// A log of this size costs little, so it comes whole.
const SMALL_BYTES: usize = 4000;
/// What is told of a passing run's routine output.
const PASSED_BYTES: usize = 2500;
/// So many findings lend worth to the lines around them, this far.
const SEEDS: usize = 80;
const REACH: usize = 80;
const HEAD_LINES: usize = 40;
const TAIL_LINES: usize = 400;
/// What a rare line at the end is worth, when a sure cause is worth about 1.
const RARE_WORTH: f32 = 0.3;
/// Of a sure cause's worth: a line with less is left out, though it would fit.
const LEAST_SHARE: f32 = 0.15;
/// What is left of a frame's worth if a stack above has it too.
const REPEATED_FRAME: f32 = 0.4;
/// The lines in hand are cut down to the best whenever they are this large.
const HELD_BYTES: usize = 8 * MAX_BUDGET;

pub fn select(lines: Lines, ranking: &Ranking, shapes: &Shapes, has_passed: bool) -> Condensed {
    let worths = Worths::of(ranking);
    let mut picker = Picker::default();
    let (mut number, mut bytes) = (0, 0);
    let mut run = Run::default();
    let mut frames = FxHashSet::default();
    let mut close = |run: &Run| {
        bytes += run.size();
        let mut worth = worths.of_lines(run, shapes);
        let text = run.text.trim_start();
        if worth > 0.0 && text.starts_with("at ") && !frames.insert(FxBuildHasher.hash_one(text)) {
            worth *= REPEATED_FRAME;
        }
        // While all would fit, a line of no worth is kept too.
        if run.count > 0 && (worth > 0.0 || bytes <= MAX_BUDGET) {
            picker.add(worth, Line::new(run.first, run.last(), &run.text));
        }
    };
    lines(&mut |line| {
        number += 1;
        if run.count == 0 || run.text != line {
            close(&run);
            (run.first, run.count) = (number, 0);
            line.clone_into(&mut run.text);
        }
        run.count += 1;
    });
    close(&run);

    // As `git diff` or a query prints it: what was asked for, and no record of work.
    let is_an_answer = bytes <= MAX_BUDGET && ranking.informative * 2 > number;
    let is_unclear = bytes <= MAX_BUDGET && !has_passed && ranking.best_score() < 0.5;
    let (least, budget) = if bytes <= SMALL_BYTES || has_passed && is_an_answer || is_unclear {
        (0.0, MAX_BUDGET)
    } else if has_passed {
        (f32::MIN_POSITIVE, PASSED_BYTES)
    } else {
        (worths.least, MAX_BUDGET)
    };
    let lines = picker.best(budget).filter(|(worth, _)| *worth >= least);
    Condensed::new(
        number,
        ranking.has_errors(),
        lines.map(|(_, line)| line).collect(),
    )
}

/// Equal lines in a row.
#[derive(Default)]
struct Run {
    first: usize,
    count: usize,
    text: String,
}

impl Run {
    fn last(&self) -> usize {
        (self.first + self.count).saturating_sub(1)
    }

    /// About that of its line.
    fn size(&self) -> usize {
        (self.text.len().min(600) + 1) * self.count.min(2)
    }
}

struct Worths {
    /// What a line has from its place, and whether it keeps that however common it is.
    by_place: FxHashMap<usize, (f32, f32)>,
    /// With a clear cause, what is worth less than this only takes up the agent's attention.
    least: f32,
}

impl Worths {
    fn of(ranking: &Ranking) -> Self {
        let best = ranking.best_score().max(RARE_WORTH);
        let mut worths = Self {
            by_place: FxHashMap::default(),
            least: LEAST_SHARE * best * best.min(1.0),
        };
        for (rank, finding) in ranking.findings.iter().take(SEEDS).enumerate() {
            worths.spread(finding, finding.score * fading(rank, 40.0));
        }
        // The very end and the start say how it ended and what ran.
        let end = ranking.line_count;
        for back in 0..TAIL_LINES.min(end) {
            let whole = 0.6 * best * fading(back * back, 100.0);
            worths.raise(end - back, whole, RARE_WORTH * fading(back, 40.0));
        }
        for line in 1..=HEAD_LINES {
            worths.raise(line, 0.4 * best * fading(line * line, 4.0), 0.0);
        }
        for (rank, &line) in ranking.distinct.iter().enumerate() {
            worths.raise(line, 0.0, 0.2 * fading(rank, 30.0));
        }
        worths
    }

    fn raise(&mut self, line: usize, whole: f32, if_rare: f32) {
        let worth = self.by_place.entry(line).or_default();
        *worth = (worth.0.max(whole), worth.1.max(if_rare));
    }

    /// A finding's block is kept whole, and the lines around it are worth less with each step.
    fn spread(&mut self, finding: &Finding, score: f32) {
        for line in finding.first..=finding.last {
            let far = fading(line.abs_diff(finding.line), 60.0);
            self.raise(
                line,
                score * if line == finding.line { 1.0 } else { 0.8 * far },
                0.0,
            );
        }
        let own_frame = finding.place.as_ref().map(|place| place.seen_at);
        finding
            .heading
            .into_iter()
            .chain(own_frame)
            .for_each(|line| self.raise(line, 0.9 * score, 0.0));
        // How many lines away half of the worth is gone.
        let (before, after) = match finding.kind {
            Kind::Warning => return,
            Kind::Verdict | Kind::Guess => (30.0, 3.0),
            _ => (5.0, 10.0),
        };
        for step in 1..=REACH {
            let near = |half| 0.7 * score * fading(step, half);
            let whole = |half| near(half) * fading(step, 3.0);
            self.raise(
                finding.first.saturating_sub(step),
                whole(before),
                near(before),
            );
            self.raise(finding.last + step, whole(after), near(after));
        }
    }

    fn of_lines(&self, run: &Run, shapes: &Shapes) -> f32 {
        let ends = [run.first, run.last()].map(|line| self.by_place.get(&line));
        let worth = |&(whole, if_rare): &(f32, f32)| {
            let is_blank = run.text.trim().is_empty();
            whole.max(
                if_rare
                    * if is_blank {
                        0.7
                    } else {
                        shapes.rarity(&run.text).powf(0.7)
                    },
            )
        };
        ends.into_iter().flatten().map(worth).fold(0.0, f32::max)
    }
}

#[derive(Default)]
struct Picker {
    lines: Vec<(f32, Line)>,
    bytes: usize,
}

impl Picker {
    fn add(&mut self, worth: f32, line: Line) {
        self.bytes += line.size();
        self.lines.push((worth, line));
        if self.bytes > HELD_BYTES {
            self.lines = std::mem::take(self).best(MAX_BUDGET).collect();
            self.bytes = self.lines.iter().map(|(_, line)| line.size()).sum();
        }
    }

    /// The worthiest first, until they are just over the budget.
    fn best(mut self, budget: usize) -> impl Iterator<Item = (f32, Line)> {
        self.lines.sort_by(|one, other| other.0.total_cmp(&one.0));
        let mut bytes = 0;
        self.lines.into_iter().take_while(move |(_, line)| {
            let fits = bytes <= budget;
            bytes += line.size();
            fits
        })
    }
}
