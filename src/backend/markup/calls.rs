//! What a tool call was given, changed and gave back.

use std::{fmt::Write, mem::take};

use html_escape::encode_text;

use super::{markdown, syntax};
use crate::{
    backend::output::{self, Chunk, Outlet},
    model::agent::{CallKind, FileDiff, ToolCall},
};

/// How many lines its diffs add and remove.
pub fn changed_lines(call: &ToolCall) -> Option<(usize, usize)> {
    let count = |sign| {
        call.diffs
            .iter()
            .flat_map(|diff| diff.patch.lines())
            .filter(|line| line.starts_with(sign))
            .count()
    };
    (!call.diffs.is_empty()).then(|| (count('+'), count('-')))
}

/// It takes them out of the call, so that a page is not sent them twice.
pub fn take_details(call: &mut ToolCall) -> String {
    let (input, diffs) = (take(&mut call.input), take(&mut call.diffs));
    let printed = output::plain_text([Chunk::new(Outlet::Stdout, 0, take(&mut call.output))]);
    let mut html = String::new();
    for diff in &diffs {
        write_diff(&mut html, diff, !call.title.ends_with(&diff.path));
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
    write_text(&mut html, printed.trim_end());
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

fn write_diff(html: &mut String, diff: &FileDiff, is_named: bool) {
    let lines: Vec<_> = diff.patch.lines().map(sign_and_code).collect();
    let code: String = lines
        .iter()
        .flat_map(|(sign, code)| [if *sign == "@" { "" } else { code }, "\n"])
        .collect();
    let language = diff.path.rsplit(['/', '.']).next().unwrap_or_default();
    *html += r#"<pre class="preview diff" tabindex="0">"#;
    if is_named {
        _ = write!(html, "<strong>{}</strong>", encode_text(&diff.path));
    }
    for ((sign, plain), code) in lines
        .into_iter()
        .zip(syntax::coloured(&code, language).split('\n'))
    {
        _ = match sign {
            "+" => write!(html, r#"<span class="paper-green">+{code}</span>"#),
            "-" => write!(html, r#"<span class="paper-red">-{code}</span>"#),
            "@" => write!(
                html,
                r#"<span class="ink-gray">@{}</span>"#,
                encode_text(plain)
            ),
            _ => write!(html, "<span>{sign}{code}</span>"),
        };
    }
    *html += "</pre>";
}

fn sign_and_code(line: &str) -> (&str, &str) {
    line.split_at(usize::from(line.starts_with(['+', '-', '@', ' '])))
}
