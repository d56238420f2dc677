//! Lists the errors and warnings in a log.

use super::detector::{Clue, Detector, Kind};
use crate::model::log::{Diagnostic, Severity};

pub const MAX_DIAGNOSTICS: usize = 200;
/// A diff and a code frame can stand between a message and its location.
const MAX_LINES_TO_PLACE: usize = 100;

#[derive(Default)]
pub struct Scanner {
    line_count: usize,
    detector: Detector,
    /// The latest diagnostic, whose location may still be to come.
    open: Option<(Kind, Diagnostic)>,
    causes: Vec<Diagnostic>,
    verdicts: Vec<Diagnostic>,
    mentions: Vec<Diagnostic>,
    warnings: Vec<Diagnostic>,
}

impl Scanner {
    pub fn push(&mut self, line: &str) {
        self.line_count += 1;
        let clue = self.detector.read(line);
        match (clue, &mut self.open) {
            (Some(Clue::Place(place)), Some((_, open)))
                if self.line_count - open.line <= MAX_LINES_TO_PLACE =>
            {
                open.location.get_or_insert(place);
            }
            (Some(Clue::Finding(finding)), _) => {
                self.close();
                let severity = if finding.kind == Kind::Warning {
                    Severity::Warning
                } else {
                    Severity::Error
                };
                let location = finding.location;
                let message = finding.message;
                self.open = Some((
                    finding.kind,
                    Diagnostic {
                        line: self.line_count,
                        severity,
                        location,
                        message,
                    },
                ));
            }
            _ => {}
        }
    }

    /// In the log's order. When there are too many, warnings are the first to go.
    pub fn finish(mut self) -> Vec<Diagnostic> {
        self.close();
        // "1 failed" only repeats the causes, where there are any.
        let errors = if self.causes.is_empty() {
            self.verdicts
        } else {
            self.causes
        };
        let mut all: Vec<_> = [errors, self.mentions, self.warnings]
            .into_iter()
            .flatten()
            .take(MAX_DIAGNOSTICS)
            .collect();
        all.sort_by_key(|diagnostic| diagnostic.line);
        all
    }

    fn close(&mut self) {
        let Some((kind, new)) = self.open.take() else {
            return;
        };
        let list = match kind {
            Kind::Cause => &mut self.causes,
            Kind::Verdict => &mut self.verdicts,
            Kind::Mention => &mut self.mentions,
            Kind::Warning => &mut self.warnings,
        };
        let is_same = |old: &Diagnostic| old.location == new.location && old.message == new.message;
        if list.len() < MAX_DIAGNOSTICS && !list.iter().rev().any(is_same) {
            list.push(new);
        }
    }
}
