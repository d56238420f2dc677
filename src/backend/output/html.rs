//! A line of output as HTML. All text is escaped, and only class names of our own are written.

use std::{fmt::Write, ops::Range};

use html_escape::encode_text;

use super::{
    search::{Search, parts_to_show},
    style::{STDERR, Style},
    styled::Styled,
};
use crate::model::wording;

/// A longer line loses its middle, but for what is around matches.
const SHOWN_BYTES: usize = 16_000;

/// What sets a line apart.
#[derive(Clone, Copy, Default)]
pub struct Marks<'a> {
    pub number: Option<usize>,
    pub search: Option<&'a Search>,
    /// The person has gone to this line.
    pub is_target: bool,
    /// The offset of the match that they have gone to.
    pub current: Option<usize>,
}

pub fn line(line: &Styled, marks: Marks) -> String {
    let text = &line.text;
    let first_span = line.spans(0..text.len()).next();
    let is_stderr = first_span.is_some_and(|(_, style)| style.has(STDERR));
    let mut html = String::from(match (marks.is_target, is_stderr) {
        (true, _) => r#"<div class="target""#,
        (_, true) => r#"<div class="from-stderr""#,
        _ => "<div",
    });
    if let Some(number) = marks.number {
        _ = write!(html, r#" data-line="{number}""#);
    }
    html.push('>');

    let matches = || {
        marks
            .search
            .iter()
            .flat_map(|search| search.find(text.as_bytes()))
    };
    let near_current =
        matches().skip_while(|found| found.end + SHOWN_BYTES / 4 < marks.current.unwrap_or(0));
    let mut matches = matches().peekable();
    let mut at = 0;
    for part in parts_to_show(text, near_current, SHOWN_BYTES) {
        if at < part.start {
            let omitted = wording::number(text[at..part.start].chars().count());
            write_span(
                &mut html,
                &format!("[… {omitted} characters omitted …]"),
                "gap",
            );
            at = part.start;
        }
        while let Some(found) = matches.next_if(|found| found.end <= part.end) {
            if found.start >= at {
                write_styled(&mut html, line, at..found.start);
                at = found.end;
                let is_current = marks.current == Some(found.start);
                let class = if is_current { "found current" } else { "found" };
                write_span(&mut html, &text[found], class);
            }
        }
        write_styled(&mut html, line, at..part.end);
        at = part.end;
    }
    // The line break keeps a blank line open, and separates lines for whoever reads the text.
    html + "\n</div>"
}

fn write_styled(html: &mut String, line: &Styled, range: Range<usize>) {
    for (text, style) in line.spans(range) {
        if style == Style::default() {
            html.push_str(&encode_text(text));
        } else {
            write_span(html, text, &style.classes());
        }
    }
}

fn write_span(html: &mut String, text: &str, classes: &str) {
    html.extend([
        r#"<span class=""#,
        classes,
        r#"">"#,
        &encode_text(text),
        "</span>",
    ]);
}
