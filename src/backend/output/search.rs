//! Finding a text in lines, and which parts of a long line to show of it.

use std::ops::Range;

use regex::bytes::{Regex, RegexBuilder};

use crate::model::{
    action_fields::within,
    error::{Code, Result},
    limits,
};

/// How much of a long line is shown on each side of a match.
const CONTEXT_BYTES: usize = 120;

/// A text as it is typed, in any letter case.
pub struct Search(Regex);

impl Search {
    /// `None` for no text.
    pub fn of(text: &str) -> Result<Option<Self>> {
        within("search", text, limits::SEARCH_BYTES, Code::InvalidQuery)?;
        if text.contains('\n') {
            return Err(Code::InvalidQuery.because("A search is for text within one line."));
        }
        let mut pattern = RegexBuilder::new(&regex::escape(text));
        let regex = (!text.is_empty()).then(|| pattern.case_insensitive(true).build());
        let regex = regex.transpose();
        let regex = regex.map_err(|error| Code::InvalidQuery.because(error.to_string()))?;
        Ok(regex.map(Self))
    }

    pub(super) fn pattern(&self) -> &str {
        self.0.as_str()
    }

    pub fn is_in(&self, text: &[u8]) -> bool {
        self.0.is_match(text)
    }

    pub fn find<'a>(&'a self, text: &'a [u8]) -> impl Iterator<Item = Range<usize>> + 'a {
        self.0.find_iter(text).map(|found| found.range())
    }
}

/// About `bytes` of a line, in order: its start, its end, and what is around each match.
pub fn parts_to_show(
    line: &str,
    matches: impl Iterator<Item = Range<usize>>,
    bytes: usize,
) -> Vec<Range<usize>> {
    let mut matches = matches.peekable();
    let (start, end) = match matches.peek() {
        _ if line.len() <= bytes => (bytes, 0),
        Some(_) => (CONTEXT_BYTES, CONTEXT_BYTES),
        None => (bytes / 2, bytes / 4),
    };
    let mut parts = Vec::<Range<usize>>::new();
    let mut add = |part: Range<usize>| {
        let part = line.floor_char_boundary(part.start)..line.floor_char_boundary(part.end);
        // A note of what is left out would be as long as a small gap.
        let before = parts.pop_if(|last| part.start <= last.end + CONTEXT_BYTES / 2);
        let joined = before.as_ref().map_or(part.clone(), |before| {
            before.start..before.end.max(part.end)
        });
        let added = joined.len() - before.map_or(0, |before| before.len());
        parts.push(joined);
        added
    };
    let mut used = add(0..start);
    while let Some(found) = matches.next_if(|_| used < bytes.min(line.len())) {
        used += add(found.start.saturating_sub(CONTEXT_BYTES)..found.end + CONTEXT_BYTES);
    }
    add(line.len() - end..line.len());
    parts
}
