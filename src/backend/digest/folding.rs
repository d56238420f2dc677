//! Folds a line that repeats, or a stretch of progress reports, into one line.

use std::sync::LazyLock;

use regex::Regex;

use super::line::{Line, shorten};

/// A few lines that look like progress may be a table, so folding starts after this many.
const UNFOLDED_REPORTS: usize = 3;

/// `42%`, `42.5 %`, or a counter such as `[3/80]`, but not a date or a path.
static PROGRESS: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"[0-9] ?%|(?:^|[ (\[])[0-9]+/[0-9]+(?:$|[ )\]:,])").expect("the pattern is valid")
});

/// Neighbouring lines that one line can stand for.
#[derive(Default)]
pub struct Run {
    first: usize,
    count: usize,
    latest: String,
    is_progress: bool,
    /// How many reports in a row have followed one like them.
    streak: usize,
}

impl Run {
    pub fn restart(&mut self, number: usize, line: &str) {
        self.first = number;
        self.count = 1;
        self.is_progress = false;
        line.clone_into(&mut self.latest);
    }

    pub fn absorb_repeat(&mut self, line: &str) -> bool {
        let repeats = self.count > 0 && self.latest == line;
        self.count += usize::from(repeats);
        repeats
    }

    pub fn absorb_progress(&mut self, line: &str) -> bool {
        let continues = wording(line).eq(wording(&self.latest)) && PROGRESS.is_match(line);
        self.streak = if continues { self.streak + 1 } else { 0 };
        if self.streak <= UNFOLDED_REPORTS {
            return false;
        }
        self.count += 1;
        self.is_progress = true;
        line.clone_into(&mut self.latest);
        true
    }

    pub fn to_line(&self) -> Option<Line> {
        let others = self.count.checked_sub(1)?;
        let mut text = shorten(&self.latest);
        if self.is_progress {
            text = format!("{text} [the last of {} progress lines]", self.count);
        } else if others > 0 {
            let note = format!(" [repeated {} times]", self.count);
            let folding_is_shorter = note.len() < others * (text.len() + 1);
            text = if folding_is_shorter {
                text + &note
            } else {
                vec![text; self.count].join("\n")
            };
        }
        Some(Line {
            first: self.first,
            last: self.first + others,
            text,
        })
    }
}

/// What stays the same from one report to the next: the words, without the figures and the bar.
/// Digits inside a word count, since `part1.c` and `part2.c` are different things.
fn wording(line: &str) -> impl Iterator<Item = &str> {
    line.split(|c: char| !c.is_alphanumeric() && c != '_')
        .filter(|word| word.starts_with(char::is_alphabetic))
}
