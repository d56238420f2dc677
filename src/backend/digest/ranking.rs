//! Weighs each finding by how likely it is to be why the run failed, and keeps the best.

use std::collections::{HashSet, VecDeque};

use super::{
    places::{Owner, Place},
    shapes::Novelty,
};
use crate::model::log::{Diagnostic, Severity};

pub const MAX_DIAGNOSTICS: usize = 200;
/// So many of the best findings are kept, and of the latest.
const KEPT: usize = 300;
/// Findings this close together are one stretch, of which the first is the likeliest cause.
const STRETCH_LINES: usize = 150;
/// So many lines from the end, or ahead of a verdict, half of what that adds is gone.
const NEAR_END: f32 = 150.0;
const NEAR_VERDICT: f32 = 20.0;
/// Of the best score. Below the first, an error is no likely cause. Below the second it is noise.
const LIKELY: f32 = 0.4;
const WORTH_LISTING: f32 = 0.15;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// A failed test's report.
    Failure,
    /// A compiler's or a linter's error.
    Complaint,
    Cause,
    /// Has alarming words, in no known format.
    Mention,
    /// Only its place speaks for it.
    Guess,
    Verdict,
    Warning,
}

#[derive(Clone)]
pub struct Finding {
    pub kind: Kind,
    /// How surely its message tells of something wrong, from 0 to 1.
    pub sureness: f32,
    /// Its block is the lines `first..=last`, and its message is on `line`.
    pub first: usize,
    pub line: usize,
    pub last: usize,
    /// The line above that names its file.
    pub heading: Option<usize>,
    pub message: String,
    pub place: Option<Place>,
    pub novelty: Novelty,
    pub score: f32,
}

impl Finding {
    pub fn new(kind: Kind, sureness: f32, line: usize, message: &str, novelty: Novelty) -> Self {
        Self {
            kind,
            sureness,
            first: line,
            line,
            last: line,
            heading: None,
            message: message.into(),
            place: None,
            novelty,
            score: 0.0,
        }
    }

    pub fn reword(&mut self, line: usize, message: &str, sureness: f32, novelty: Novelty) {
        message.clone_into(&mut self.message);
        (self.line, self.last) = (line, line);
        (self.sureness, self.novelty) = (sureness, novelty);
    }

    /// Whether a line below it that is this alarming is only one of its details.
    pub fn is_sure(&self, alarm: f32) -> bool {
        self.kind != Kind::Verdict && self.sureness >= alarm
    }

    fn is_in_known_format(&self) -> bool {
        matches!(self.kind, Kind::Failure | Kind::Complaint)
    }

    fn is_plainly_an_error(&self) -> bool {
        self.is_in_known_format() || self.kind != Kind::Warning && self.sureness >= 0.5
    }

    /// Its score by itself, wherever in the log it is.
    fn weight(&self) -> f32 {
        let Novelty { earlier, .. } = self.novelty;
        let (rarity, surprise) = (self.novelty.rarity(), self.novelty.surprise());
        let firstness = (1.0 + f32::from(earlier)).powf(-0.12);
        // Many tests may fail in one way, and many lines may have one mistake.
        let known = rarity.powf(0.15) * firstness;
        match self.kind {
            Kind::Failure => (0.6 + 0.7 * self.sureness) * known * surprise.max(0.5),
            Kind::Complaint => 1.1 * self.sureness * known * surprise,
            Kind::Warning => 0.12 * rarity * firstness * surprise,
            _ => self.sureness * rarity.powf(0.8) * firstness * surprise,
        }
    }

    fn diagnostic(&self) -> Diagnostic {
        // A compiler is right about its place, even in a library's header.
        let is_shown =
            |place: &&Place| place.owner > Owner::Library || self.kind == Kind::Complaint;
        Diagnostic {
            line: self.line,
            severity: match self.kind {
                Kind::Warning => Severity::Warning,
                _ => Severity::Error,
            },
            location: self
                .place
                .as_ref()
                .filter(is_shown)
                .map(|place| place.location.clone()),
            message: self.message.clone(),
        }
    }
}

#[derive(Default)]
pub struct Ranking {
    /// After `finish`, the best first.
    pub findings: Vec<Finding>,
    latest: VecDeque<Finding>,
    /// The latest lines that are unlike most others, the last first.
    pub distinct: VecDeque<usize>,
    /// How many lines are neither routine nor like others.
    pub informative: usize,
    pub line_count: usize,
    /// The log is a watcher's, and these are the findings since it last began a build.
    pub has_rebuilt: bool,
    /// A tool has said that its build, its tests or its program have failed.
    pub is_broken: bool,
}

impl Ranking {
    /// For each line that is not blank.
    pub fn note(&mut self, line: usize, novelty: Novelty, is_routine: bool) {
        if !is_routine && novelty.alike <= 3 && novelty.when_passing == 0 {
            self.informative += 1;
            self.distinct.push_front(line);
            self.distinct.truncate(KEPT);
        }
    }

    pub fn add(&mut self, mut finding: Finding) {
        finding.score = finding.weight();
        self.latest.push_back(finding);
        if self.latest.len() > KEPT {
            self.findings.extend(self.latest.pop_front());
        }
        if self.findings.len() >= 2 * KEPT {
            self.sort();
            self.findings.truncate(KEPT);
        }
    }

    fn sort(&mut self) {
        (self.findings).sort_by(|one, other| {
            other
                .score
                .total_cmp(&one.score)
                .then(one.line.cmp(&other.line))
        });
    }

    /// A cause is near the end of the log, or shortly before a tool gives up.
    pub fn finish(&mut self, line_count: usize) {
        self.line_count = line_count;
        self.findings.extend(std::mem::take(&mut self.latest));
        self.findings.sort_by_key(|finding| finding.line);
        let (mut next_verdict, mut stretch_end, mut below) = (usize::MAX, 0, usize::MAX);
        for finding in self.findings.iter_mut().rev() {
            let is_known = finding.is_in_known_format();
            if is_known {
                if below.saturating_sub(finding.last) > STRETCH_LINES {
                    stretch_end = finding.last;
                }
                below = finding.first;
            }
            let from = if is_known { stretch_end } else { finding.last };
            let near = |line: usize, half: f32| fading(line.saturating_sub(from), half);
            let nearness =
                f32::midpoint(near(line_count, NEAR_END), near(next_verdict, NEAR_VERDICT));
            // What is left of its score when it is near neither.
            let floor = if is_known { 0.6 } else { 0.3 };
            finding.score *= floor + (1.0 - floor) * nearness;
            if finding.kind == Kind::Verdict {
                next_verdict = finding.line;
            }
        }
        self.sort();
        let mut seen = HashSet::new();
        self.findings.retain(|finding| {
            let location = finding.place.as_ref().map(|place| place.location.clone());
            // Its lines are still worth reading.
            seen.insert((location, finding.message.clone())) || finding.kind == Kind::Failure
        });
    }

    pub fn best_score(&self) -> f32 {
        self.findings.first().map_or(0.0, |best| best.score)
    }

    /// Those with at least this share of the best score, but for those that others make needless.
    fn errors(&self, share: f32) -> Vec<&Finding> {
        let least = share * self.best_score();
        let is_error = |finding: &&Finding| finding.kind != Kind::Warning && finding.score >= least;
        let mut errors: Vec<_> = self.findings.iter().filter(is_error).collect();
        if errors.first().is_some_and(|best| best.is_in_known_format()) {
            errors.retain(|finding| finding.kind != Kind::Guess);
        }
        // Go names a test once more after its report, and also the test around it.
        let is_report =
            |finding: &&Finding| finding.kind == Kind::Failure && finding.sureness > 0.0;
        if errors.iter().any(is_report) {
            errors.retain(|finding| finding.kind != Kind::Failure || is_report(finding));
        }
        // "1 failed" only repeats any other, and what a passing run prints too is no cause.
        let tells_why = |finding: &Finding| finding.kind != Kind::Verdict;
        let is_new =
            |finding: &Finding| finding.kind == Kind::Failure || !finding.novelty.is_known();
        for is_better in [tells_why, is_new] {
            if errors.iter().any(|finding| is_better(finding)) {
                errors.retain(|finding| is_better(finding));
            }
        }
        errors
    }

    pub fn causes(&self) -> Vec<Diagnostic> {
        listed(self.errors(LIKELY).into_iter())
    }

    /// An error that a server only logs does not break it.
    pub fn build_errors(&self) -> Vec<Diagnostic> {
        let errors = self.errors(LIKELY).into_iter();
        let mut errors =
            listed(errors.filter(|finding| self.is_broken || finding.is_in_known_format()));
        errors.sort_by_key(|error| error.location.is_none());
        errors
    }

    pub fn has_errors(&self) -> bool {
        self.findings.iter().any(Finding::is_plainly_an_error)
    }

    /// A mere hint at an error is listed only as a likely cause, of a run that `has_failed`.
    pub fn diagnostics(&self, has_failed: bool) -> Vec<Diagnostic> {
        let mut errors = self.errors(WORTH_LISTING);
        errors.retain(|finding| {
            finding.is_plainly_an_error()
                || has_failed && finding.score >= LIKELY * self.best_score()
        });
        let warnings = self
            .findings
            .iter()
            .filter(|finding| finding.kind == Kind::Warning);
        let mut warnings: Vec<_> = warnings.collect();
        warnings.sort_by_key(|warning| warning.line);
        listed(errors.into_iter().chain(warnings))
    }
}

fn listed<'a>(findings: impl Iterator<Item = &'a Finding>) -> Vec<Diagnostic> {
    let mut seen = HashSet::new();
    let diagnostics = findings.map(Finding::diagnostic);
    let distinct =
        diagnostics.filter(|found| seen.insert((found.location.clone(), found.message.clone())));
    distinct.take(MAX_DIAGNOSTICS).collect()
}

/// 1 at no distance, and a half at `half` lines.
#[allow(clippy::cast_precision_loss, reason = "a distance need not be exact")]
pub fn fading(lines: usize, half: f32) -> f32 {
    1.0 / (1.0 + lines as f32 / half)
}
