//! What a tool call was given, changed and gave back.

use std::{fmt::Write, mem::take};

use html_escape::encode_text;

use super::{markdown, syntax};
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
        write_diff(
            &mut html,
            path,
            &hunks,
            files.len() > 1 || !call.title.ends_with(path),
        );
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

/// It shows no line numbers, since most agents give only an excerpt of the file.
fn write_diff(html: &mut String, path: &str, unified: &str, is_named: bool) {
    let language = path.rsplit(['/', '.']).next().unwrap_or_default();
    let mut budget = syntax::MAX_BYTES;
    *html += r#"<pre class="preview diff" tabindex="0">"#;
    if is_named {
        _ = write!(html, "<strong>{}</strong>", encode_text(path));
    }
    let lines: Vec<_> = unified.lines().map(sign_and_code).collect();
    let hunks = lines
        .split(|(sign, _)| *sign == "@")
        .filter(|hunk| !hunk.is_empty());
    for (index, hunk) in hunks.enumerate() {
        html.extend((index > 0).then_some(r#"<span class="ink-gray">⋯</span>"#));
        let code: String = hunk.iter().flat_map(|(_, code)| [code, "\n"]).collect();
        budget = budget.saturating_sub(code.len());
        let coloured = syntax::coloured(&code, if budget > 0 { language } else { "" });
        for ((sign, _), code) in hunk.iter().zip(coloured.split('\n')) {
            _ = match *sign {
                "+" => write!(html, r#"<span class="paper-green">+{code}</span>"#),
                "-" => write!(html, r#"<span class="paper-red">-{code}</span>"#),
                _ => write!(html, "<span>{sign}{code}</span>"),
            };
        }
    }
    *html += "</pre>";
}

fn sign_and_code(line: &str) -> (&str, &str) {
    line.split_at(usize::from(line.starts_with(['+', '-', '@', ' '])))
}
