//! A diff, with syntax colours.

use std::{fmt::Write, sync::Arc};

use html_escape::encode_text;

use super::syntax;
use crate::backend::worktree::patch;

const START: &str = r#"<pre class="preview diff" tabindex="0">"#;
const GAP: &str = r#"<span class="ink-gray">⋯</span>"#;
const CONTEXT_LINES: usize = 3;
/// A browser takes long enough to feel over more.
const MOST_LINES: usize = 3000;

/// Each line with its sign.
type Hunk<'a> = [(&'a str, &'a str)];

/// It shows no line numbers, since most agents give only an excerpt of the file.
pub fn of_excerpts(path: &str, unified: &str, is_named: bool) -> String {
    let mut html = START.to_owned();
    if is_named {
        _ = write!(html, "<strong>{}</strong>", encode_text(path));
    }
    let mut colours = Colours::of(path);
    let lines: Vec<_> = unified
        .lines()
        .map(|line| line.split_at(usize::from(line.starts_with(['+', '-', '@', ' ']))))
        .collect();
    let hunks = lines
        .split(|(sign, _)| *sign == "@")
        .filter(|hunk| !hunk.is_empty());
    for (index, hunk) in hunks.enumerate() {
        html.extend((index > 0).then_some(GAP));
        let [old, new] = colours.excerpts(hunk);
        write_hunk(&mut html, hunk, [old.split('\n'), new.split('\n')], None);
    }
    html + "</pre>"
}

pub fn of_files(path: &str, [old, new]: &[String; 2]) -> String {
    let diff = patch::diff(old, new);
    let mut colours = Colours::of(path);
    // The whole file says what is in a string or a comment.
    let is_small = old.len().max(new.len()) <= syntax::MAX_BYTES;
    let whole = is_small.then(|| [old, new].map(|text| syntax::coloured(text, colours.language)));
    let mut html = START.to_owned();
    let mut room = MOST_LINES;
    for (index, group) in diff.grouped_ops(CONTEXT_LINES).iter().enumerate() {
        html.extend((index > 0).then_some(GAP));
        let lines = group.iter().flat_map(|op| diff.iter_changes(op));
        let line = |line: similar::Change<_>| {
            let sign = match line.tag() {
                similar::ChangeTag::Delete => "-",
                similar::ChangeTag::Insert => "+",
                similar::ChangeTag::Equal => " ",
            };
            (sign, str::trim_end_matches(line.value(), ['\r', '\n']))
        };
        let hunk: Vec<_> = lines.take(room).map(line).collect();
        let starts = [group[0].old_range().start, group[0].new_range().start];
        let (sides, skipped) = whole.clone().map_or_else(
            || (colours.excerpts(&hunk), [0, 0]),
            |whole| (whole, starts),
        );
        let sides = [0, 1].map(|side| sides[side].split('\n').skip(skipped[side]));
        write_hunk(&mut html, &hunk, sides, Some(starts));
        room -= hunk.len();
        if room == 0 {
            html += r#"<span class="ink-gray">The rest is in the export.</span>"#;
            break;
        }
    }
    html + "</pre>"
}

struct Colours<'a> {
    language: &'a str,
    budget: usize,
}

impl<'a> Colours<'a> {
    fn of(path: &'a str) -> Self {
        Self {
            language: path.rsplit(['/', '.']).next().unwrap_or_default(),
            budget: syntax::MAX_BYTES,
        }
    }

    /// Each side by itself, or a string that both open would seem to close.
    fn excerpts(&mut self, hunk: &Hunk) -> [Arc<str>; 2] {
        self.budget = self
            .budget
            .saturating_sub(hunk.iter().map(|(_, code)| code.len()).sum());
        ["+", "-"].map(|other| {
            let side = hunk.iter().filter(|(sign, _)| *sign != other);
            let code: String = side.flat_map(|(_, code)| [code, "\n"]).collect();
            syntax::excerpt(&code, if self.budget > 0 { self.language } else { "" })
        })
    }
}

/// `starts` counts the lines above it, before and after.
fn write_hunk<'a>(
    html: &mut String,
    hunk: &Hunk,
    sides: [impl Iterator<Item = &'a str>; 2],
    starts: Option<[usize; 2]>,
) {
    let [old, new] = sides;
    let [above_old, above_new] = starts.unwrap_or_default();
    let (mut old, mut new) = (old.zip(above_old + 1..), new.zip(above_new + 1..));
    for (sign, _) in hunk {
        let before = (*sign != "+").then(|| old.next()).flatten();
        let after = (*sign != "-").then(|| new.next()).flatten();
        let (code, number) = after.or(before).unwrap_or_default();
        let paper = match *sign {
            "+" => r#" class="paper-green""#,
            "-" => r#" class="paper-red""#,
            _ => "",
        };
        let number = starts.map_or_default(|_| format!(r#" data-line="{number}""#));
        _ = write!(
            html,
            "<span{paper}{number}>{sign}{}</span>",
            code.replace('\r', "")
        );
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const KEYWORD: &str = r#"<span class="ink-magenta">return"#;

    #[test]
    fn code_after_the_end_of_a_string_that_began_above_is_not_coloured_as_one() {
        let html = |hunk| of_excerpts("a.py", hunk, false);
        assert!(!html("@@\n its last words.\n \"\"\"\n-return 1\n+return 2\n").contains("ink-"));
        assert!(html("@@\n-x = \"\"\"a\n+x = \"\"\"b\n \"\"\"\n return 1\n").contains(KEYWORD));
        assert!(html("@@\n+return 1\n def next():\n     \"\"\"It begins.\n").contains(KEYWORD));
        assert!(of_excerpts("a.ts", "@@\n+return 1\n /**\n", false).contains(KEYWORD));
    }

    #[test]
    fn whole_files_give_line_numbers_and_know_where_a_string_began() {
        let file = |value| format!("\"\"\"\n{}\"\"\"\nreturn {value}\n", "words\n".repeat(9));
        let html = of_files("a.py", &[file(1), file(2)]);
        assert!(
            html.contains(r#"<span data-line="9"> <span class="ink-gray">words"#),
            "{html}"
        );
        assert!(
            html.contains(&format!(
                r#"<span class="paper-green" data-line="12">+{KEYWORD}"#
            )),
            "{html}"
        );
    }
}
