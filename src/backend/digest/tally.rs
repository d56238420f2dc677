//! The counts and the names of failed tests that a test runner printed.

use std::sync::LazyLock;

use regex::bytes::Regex;

use super::rules::compile;
use crate::model::{log::Tally, wording};

const NAMES: usize = 20;
const NAME_BYTES: usize = 200;

static NUMBER_FIRST: LazyLock<Regex> = LazyLock::new(|| compile(r"(?<count>\d+) (?<word>[a-z]+)"));
static WORD_FIRST: LazyLock<Regex> = LazyLock::new(|| {
    compile(r"(?<word>(?:expected )?[A-Za-z]+)(?:: |=| )(?<count>\d+)(?:$|[,.)])")
});

/// Sums all the summaries in a log, since one command may run several suites.
#[derive(Default)]
pub struct Tallier {
    failed: u32,
    passed: u32,
    /// From tools that count all tests, and not those that passed.
    all: u32,
    skipped: u32,
    names: Vec<String>,
}

impl Tallier {
    /// Says whether the line counts a failure.
    pub fn count(&mut self, summary: &str) -> bool {
        let summary = summary.as_bytes();
        let form = if WORD_FIRST.is_match(summary) && !NUMBER_FIRST.is_match(summary) {
            &WORD_FIRST
        } else {
            &NUMBER_FIRST
        };
        let before = self.failed;
        for pair in form.captures_iter(summary) {
            let sum = match &pair["word"].to_ascii_lowercase()[..] {
                b"failed" | b"failing" | b"fail" | b"failure" | b"failures" | b"error"
                | b"errors" => &mut self.failed,
                b"passed" | b"passing" | b"pass" => &mut self.passed,
                b"test" | b"tests" | b"run" | b"runs" | b"example" | b"examples" => &mut self.all,
                b"skipped" | b"skips" | b"pending" | b"expected failures" => &mut self.skipped,
                _ => continue,
            };
            let count = str::from_utf8(&pair["count"])
                .ok()
                .and_then(|count| count.parse().ok());
            *sum = sum.saturating_add(count.unwrap_or(0));
        }
        self.failed > before
    }

    /// A runner names a test in several ways, and Go also names the test around it.
    pub fn name(&mut self, name: &str) {
        let name = wording::shorten(name, NAME_BYTES);
        let leaf = |name: &str| name.rsplit(['.', ':']).next().map(str::to_owned);
        self.names
            .retain(|old| !name.starts_with(&format!("{old}/")));
        let is_known = |old: &String| {
            *old == name || name.contains("::") && old.contains('.') && leaf(old) == leaf(&name)
        };
        if !name.is_empty() && self.names.len() < NAMES && !self.names.iter().any(is_known) {
            self.names.push(name);
        }
    }

    pub fn finish(self) -> Option<Tally> {
        let rest = self
            .all
            .saturating_sub(self.failed.saturating_add(self.skipped));
        let passed = if self.passed > 0 { self.passed } else { rest };
        let is_counted = self.failed > 0 || passed > 0;
        (is_counted || !self.names.is_empty()).then(|| Tally {
            failed: is_counted.then_some(self.failed),
            passed: is_counted.then_some(passed),
            failed_tests: self.names,
        })
    }
}
