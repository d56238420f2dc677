//! What a tool call was given, changed and gave back.

use std::{fmt::Write, mem::take};

use html_escape::encode_text;

use super::{diff, markdown};
use crate::{
    backend::output::{self, Chunk, Outlet},
    model::{
        agent::{CallKind, FileDiff, ToolCall},
        wording,
    },
};

/// Of what a read or a search gave. A page holds many of those.
const LOOKUP_BYTES: usize = 1200;

/// How many lines its diffs add and remove.
pub fn changed_lines(call: &ToolCall) -> Option<(usize, usize)> {
    let counts = call.diffs.iter().map(|diff| {
        diff.lines
            .unwrap_or_else(|| FileDiff::count_lines(&diff.patch))
    });
    counts.reduce(|sum, more| (sum.0 + more.0, sum.1 + more.1))
}

/// It takes them out of the call, so that a page is not sent them twice.
pub fn take_details(call: &mut ToolCall) -> String {
    let (input, diffs) = (take(&mut call.input), take(&mut call.diffs));
    let printed = output::plain_text([Chunk::new(Outlet::Stdout, 0, take(&mut call.output))]);
    let mut html = String::new();
    let files: Vec<_> = diffs.chunk_by(|one, next| one.path == next.path).collect();
    for parts in &files {
        let hunks: String = parts.iter().map(|part| part.patch.as_str()).collect();
        let path = &parts[0].path;
        let is_named = files.len() > 1 || !call.title.ends_with(path);
        html += &diff::of_excerpts(path, &hunks, is_named);
    }
    if call.kind == CallKind::Plan {
        _ = write!(
            html,
            r#"<div class="markdown">{}</div>"#,
            markdown(&input, false)
        );
    } else {
        write_text(&mut html, &input);
    }
    let limit = if call.is_lookup() {
        LOOKUP_BYTES
    } else {
        usize::MAX
    };
    write_text(&mut html, &wording::shorten(printed.trim_end(), limit));
    html
}

fn write_text(html: &mut String, text: &str) {
    if !text.trim().is_empty() {
        _ = write!(
            html,
            r#"<pre class="preview" tabindex="0">{}</pre>"#,
            encode_text(text)
        );
    }
}
