//! A diff, with syntax colours.

use std::fmt::Write;

use html_escape::encode_text;

use super::syntax;

/// It shows no line numbers, since most agents give only an excerpt of the file.
pub fn of_excerpts(path: &str, unified: &str, is_named: bool) -> String {
    let mut budget = syntax::MAX_BYTES;
    let mut html = r#"<pre class="preview diff" tabindex="0">"#.to_owned();
    if is_named {
        _ = write!(html, "<strong>{}</strong>", encode_text(path));
    }
    let lines: Vec<_> = unified.lines().map(sign_and_code).collect();
    let hunks = lines
        .split(|(sign, _)| *sign == "@")
        .filter(|hunk| !hunk.is_empty());
    for (index, hunk) in hunks.enumerate() {
        html.extend((index > 0).then_some(GAP));
        budget = budget.saturating_sub(hunk.iter().map(|(_, code)| code.len()).sum());
        // Each side by itself, or a string that both open would seem to close.
        let [old, new] = ["+", "-"].map(|other| {
            let side = hunk.iter().filter(|(sign, _)| *sign != other);
            let code: String = side.flat_map(|(_, code)| [code, "\n"]).collect();
            syntax::excerpt(&code, if budget > 0 { language_of(path) } else { "" })
        });
        let (mut old, mut new) = (old.split('\n'), new.split('\n'));
        for (sign, _) in hunk {
            let before = (*sign != "+").then(|| old.next()).flatten();
            let after = (*sign != "-").then(|| new.next()).flatten();
            write_line(&mut html, sign, after.or(before).unwrap_or_default());
        }
    }
    html + "</pre>"
}

const GAP: &str = r#"<span class="ink-gray">⋯</span>"#;

fn language_of(path: &str) -> &str {
    path.rsplit(['/', '.']).next().unwrap_or_default()
}

fn write_line(html: &mut String, sign: &str, code: &str) {
    _ = match sign {
        "+" => write!(html, r#"<span class="paper-green">+{code}</span>"#),
        "-" => write!(html, r#"<span class="paper-red">-{code}</span>"#),
        _ => write!(html, "<span>{sign}{code}</span>"),
    };
}

fn sign_and_code(line: &str) -> (&str, &str) {
    line.split_at(usize::from(line.starts_with(['+', '-', '@', ' '])))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn code_after_the_end_of_a_string_that_began_above_is_not_coloured_as_one() {
        let html = |hunk| of_excerpts("a.py", hunk, false);
        assert!(!html("@@\n its last words.\n \"\"\"\n-return 1\n+return 2\n").contains("ink-"));
        let both_open = html("@@\n-x = \"\"\"a\n+x = \"\"\"b\n \"\"\"\n return 1\n");
        assert!(
            both_open.contains(r#"<span class="ink-magenta">return"#),
            "{both_open}"
        );
    }
}
