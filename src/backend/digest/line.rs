//! A line as a digest shows it.

use std::borrow::Cow;

const START_CHARS: usize = 400;
const END_CHARS: usize = 200;
const CUT: &str = " […] ";

/// Stands for the log's lines `first..=last`: more than one when they were folded.
#[derive(Clone, Debug)]
pub struct Line {
    pub first: usize,
    pub last: usize,
    pub text: String,
}

impl Line {
    /// Each of those lines is this text.
    pub fn new(first: usize, last: usize, text: &str) -> Self {
        let (text, count) = (shorten(text), last + 1 - first);
        let note = format!(" [repeated {count} times]");
        let folding_is_shorter = note.len() < (count - 1) * (text.len() + 1);
        Self {
            first,
            last,
            text: if folding_is_shorter {
                text + &note
            } else {
                vec![text; count].join("\n")
            },
        }
    }

    /// In bytes, with its line break.
    pub fn size(&self) -> usize {
        self.text.len() + 1
    }

    /// The text in at most `bytes`, for a budget that one line would otherwise use up.
    pub fn within(&self, bytes: usize) -> Cow<'_, str> {
        let text = &self.text;
        if text.len() <= bytes {
            return text.into();
        }
        let room = bytes.saturating_sub(CUT.len());
        let start = &text[..text.floor_char_boundary(room - room / 3)];
        let end = &text[text.ceil_char_boundary(text.len() - room / 3)..];
        [start, CUT, end].concat().into()
    }
}

/// As much of a line's start as is ever shown.
pub fn start_of(text: &str) -> &str {
    if text.len() <= START_CHARS {
        return text;
    }
    text.char_indices()
        .nth(START_CHARS)
        .map_or(text, |(index, _)| &text[..index])
}

/// The line without its middle, if it is long.
fn shorten(text: &str) -> String {
    let start = start_of(text);
    let rest = &text[start.len()..];
    match rest.char_indices().nth_back(END_CHARS - 1) {
        Some((index, _)) if index > 0 => [start, CUT, &rest[index..]].concat(),
        _ => text.to_owned(),
    }
}
