//! A line of output as HTML. All text is escaped, and only class names of our own are written.

use std::fmt::Write;

use super::{
    line::Line,
    style::{STDERR, Style},
};

pub fn write_line(html: &mut String, line: &Line, number: Option<usize>) {
    let from_stderr = line
        .cells
        .first()
        .is_some_and(|cell| cell.style.has(STDERR));
    html.push_str(if from_stderr {
        r#"<div class="from-stderr""#
    } else {
        "<div"
    });
    if let Some(number) = number {
        let _ = write!(html, r#" data-line="{number}""#);
    }
    html.push('>');
    for span in line.cells.chunk_by(|a, b| a.style == b.style) {
        let text: String = span.iter().map(|cell| cell.char).collect();
        let text = html_escape::encode_text(&text);
        if span[0].style == Style::default() {
            html.push_str(&text);
        } else {
            let _ = write!(
                html,
                r#"<span class="{}">{text}</span>"#,
                span[0].style.classes()
            );
        }
    }
    // The line break keeps a blank line open, and separates lines for whoever reads the text.
    html.push_str("\n</div>");
}
