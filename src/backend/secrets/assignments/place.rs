//! Where a name stands in its line, and what the lines around it add.

use std::ops::Range;

use super::{is_in_name, is_variable, lookalikes::is_complaint};
use crate::backend::secrets::names::is_among;

pub const LINE_ENDS: [char; 2] = ['\n', '\0'];
/// A name that comes later in its line is not looked at together with other lines.
const LONGEST_MARGIN: usize = 200;
/// What a script prints after a command, and no environment has.
const VERDICTS: &str = "exit exit_code exitcode rc ret code status result";
const LOG_LEVELS: &str = "error fatal warn warning info note debug";

/// A name near the start of a line.
#[derive(Clone, Copy)]
pub struct Place<'a> {
    text: &'a str,
    line_start: usize,
    /// What the line has before the name, such as an indent, a timestamp or `export `.
    margin: &'a str,
}

impl<'a> Place<'a> {
    pub fn of(text: &'a str, name_at: usize) -> Option<Self> {
        let from = text.ceil_char_boundary(name_at.saturating_sub(LONGEST_MARGIN));
        let line_start = match text[from..name_at].rfind(LINE_ENDS) {
            Some(end) => from + end + 1,
            None if from == 0 => 0,
            None => return None,
        };
        Some(Self {
            text,
            line_start,
            margin: &text[line_start..name_at],
        })
    }

    pub fn is_indented(self) -> bool {
        self.margin.starts_with(' ') || self.margin.ends_with("  ")
    }

    /// Whether the line is there to give this value, and is no sentence or call that has it.
    pub fn begins_line(self) -> bool {
        let (before, joined) = self
            .margin
            .rsplit_once([' ', '\t'])
            .unwrap_or(("", self.margin));
        let word = before.split_whitespace().next_back().unwrap_or_default();
        let is_prose = word.starts_with(char::is_alphabetic)
            && word
                .trim_end_matches([':', ','])
                .chars()
                .all(char::is_alphabetic)
            && !is_among("export env arg set", word);
        // As a shell's `line 1:` is, and a test's `file::name`.
        let is_message = before.trim() != word
            && word
                .strip_suffix(':')
                .is_some_and(|number| number.parse::<u32>().is_ok())
            || joined.contains("::");
        !is_prose
            && !is_message
            && !word.contains('=')
            && !joined.contains(['(', '{', ',', ';', '=', '?', '&'])
    }

    /// Whether the line above or below gives another variable in the same way, as in the output of
    /// `env` or `docker compose config`.
    pub fn is_in_list(self, name: &str, sign: char) -> bool {
        let below = self.lines_below().next().map(|line| &self.text[line]);
        let lists_another = |line: &str| {
            self.variable_in(line, sign).is_some_and(|(other, value)| {
                // With more words it may be a command after its variable, or a line of a log.
                let is_plain = !value.trim().contains(' ') && !is_complaint(value);
                other != name && is_plain
            })
        };
        [self.line_above(), below]
            .into_iter()
            .flatten()
            .any(lists_another)
    }

    /// The lines of a YAML block, without their indent.
    pub fn block_below(self) -> Vec<Range<usize>> {
        let lines = self.lines_below().filter(|line| !line.is_empty());
        lines
            .map_while(|line| {
                let rest = self
                    .past_margin(&self.text[line.clone()])?
                    .strip_prefix(' ')?;
                Some(line.end - rest.trim_start().len()..line.end)
            })
            .collect()
    }

    /// The later lines of a value whose `quote` is still open at the end of this one.
    pub fn quoted_below(self, quote: char) -> Vec<Range<usize>> {
        let (mut lines, _) = self.until_next_variable();
        let closing = lines
            .iter()
            .position(|line| self.text[line.clone()].ends_with(quote));
        lines.truncate(closing.map_or(0, |last| last + 1));
        if let Some(last) = lines.last_mut() {
            last.end -= 1;
        }
        lines
    }

    /// The later lines of a value, which `env` prints as they are, between two other variables.
    pub fn listed_below(self) -> Vec<Range<usize>> {
        let (lines, next) = self.until_next_variable();
        // A script's own variables most often have small letters.
        let is_followed = next.is_some_and(|name| is_variable(name) && !is_among(VERDICTS, name));
        let is_preceded = self
            .line_above()
            .is_none_or(|line| self.variable_in(line, '=').is_some());
        let is_apart = |line: &Range<usize>| {
            let line = &self.text[line.clone()];
            line.is_empty()
                || line.starts_with(['#', '[', '+', '$'])
                || line.contains(": ")
                || is_complaint(line)
        };
        let is_trace = self.margin.starts_with('+');
        if is_preceded && is_followed && !is_trace && !lines.iter().any(is_apart) {
            lines
        } else {
            Vec::new()
        }
    }

    /// The lines below, and the name of the variable that ended them.
    fn until_next_variable(self) -> (Vec<Range<usize>>, Option<&'a str>) {
        const MOST_LINES: usize = 100;
        let mut lines = Vec::new();
        for line in self.lines_below().take(MOST_LINES) {
            let whole = &self.text[line.clone()];
            if let Some((name, _)) = self.variable_in(whole, '=') {
                return (lines, Some(name));
            }
            lines.push(line.end - self.past_margin(whole).unwrap_or(whole).len()..line.end);
        }
        (lines, None)
    }

    fn variable_in(self, line: &'a str, sign: char) -> Option<(&'a str, &'a str)> {
        let rest = self.past_margin(line)?;
        let (name, rest) = rest.split_at(rest.find(|c| !is_in_name(c))?);
        let value = rest.strip_prefix(sign)?;
        let is_small = name.contains(char::is_lowercase);
        // Base64 ends in `=` too.
        let is_padding = is_small && value.trim_matches('=').is_empty();
        let is_variable = !name.is_empty()
            && !is_padding
            && (sign == '=' || !is_small)
            && !is_among(LOG_LEVELS, name);
        is_variable.then_some((name, value))
    }

    /// The rest of a line that begins as this one does, but for the time of day and a list's dash.
    fn past_margin(self, line: &'a str) -> Option<&'a str> {
        let (margin, rest) = line.split_at_checked(self.margin.len())?;
        let is_alike = |(own, other): (u8, u8)| {
            own == other
                || (own.is_ascii_digit() && other.is_ascii_digit())
                || (own, other) == (b'-', b' ')
        };
        self.margin
            .bytes()
            .zip(margin.bytes())
            .all(is_alike)
            .then_some(rest)
    }

    fn line_above(self) -> Option<&'a str> {
        let above = &self.text[..self.line_start.checked_sub(1)?];
        above.rsplit(LINE_ENDS).next().map(str::trim_end)
    }

    /// Each without the spaces at its end.
    fn lines_below(self) -> impl Iterator<Item = Range<usize>> {
        let mut next = self.line_start;
        let lines = self.text[self.line_start..]
            .split(LINE_ENDS)
            .map(move |line| {
                let start = next;
                next += line.len() + 1;
                start..start + line.trim_end().len()
            });
        lines.skip(1)
    }
}
