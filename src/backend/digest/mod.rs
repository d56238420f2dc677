//! Finds why a run failed, in the log of any tool, and picks what a coding agent should read of it.
//!
//! The log streams through three times, so memory does not grow with it: to count the shapes of its
//! lines, to find and weigh its errors, and to take the lines that are worth their bytes.

mod condensed;
mod detector;
mod line;
mod places;
mod prefix;
mod ranking;
mod rules;
mod selection;
mod shapes;
mod tally;
#[cfg(test)]
mod tests;
mod words;

use std::path::Path;

pub use condensed::Condensed;
use detector::Detector;
pub use ranking::MAX_DIAGNOSTICS;
use ranking::Ranking;
use rules::Rules;
pub use shapes::Shapes;

use crate::model::log::{Diagnostic, Tally};

/// Hands over each line of a log as plain text, and can do so again.
pub type Lines<'a> = &'a dyn Fn(&mut dyn FnMut(&str));

/// What is known of a run, beside its log.
#[derive(Clone, Copy)]
pub struct Setting<'a> {
    /// Tells the project's own files from those of libraries.
    pub folder: &'a Path,
    /// Of the last passing run of the same action. What that also printed is noise.
    pub passing: Option<&'a Shapes>,
    pub has_passed: bool,
    /// It may build again and again, and then only the latest build counts.
    pub may_rebuild: bool,
}

/// What has been found in a log.
pub struct Study {
    /// The likeliest cause first, and warnings last.
    pub diagnostics: Vec<Diagnostic>,
    /// The errors that are likely to be why the run failed, in that order.
    pub causes: Vec<Diagnostic>,
    pub tally: Option<Tally>,
    pub condensed: Condensed,
}

impl Study {
    pub fn of(lines: Lines, setting: Setting) -> Self {
        let (ranking, tally, shapes) = detect(lines, setting);
        Self {
            diagnostics: ranking.diagnostics(!setting.has_passed && !setting.may_rebuild),
            causes: ranking.causes(),
            tally,
            condensed: selection::select(lines, &ranking, &shapes, setting.has_passed),
        }
    }
}

/// The errors of a watcher's latest build, or `None` if these lines tell of no build.
pub fn latest_build(lines: Lines, setting: Setting) -> Option<Vec<Diagnostic>> {
    let (ranking, ..) = detect(lines, setting);
    Some(ranking.build_errors()).filter(|errors| !errors.is_empty() || ranking.has_rebuilt)
}

fn detect(lines: Lines, setting: Setting) -> (Ranking, Option<Tally>, Shapes) {
    let mut shapes = Shapes::default();
    let mut detector = Detector::new(setting);
    let mut line_count = 0;
    lines(&mut |line| {
        line_count += 1;
        shapes.count(line);
        detector.preview(line);
    });
    let rules = Rules::for_log(line_count);
    lines(&mut |line| detector.read(line, shapes.meet(line, setting.passing), &rules));
    let (ranking, tally) = detector.finish();
    (ranking, tally, shapes)
}
