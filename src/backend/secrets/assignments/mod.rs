//! A secret that is printed beside its name, as by `env`, `set -x`, `cat .env`, `docker inspect`
//! and `kubectl get`.
//!
//! Source code and complaints in an error message look much the same, and must stay as they are.
//! Where it could be either, the value is masked.

mod lookalikes;
mod place;

use std::{ops::Range, sync::LazyLock};

use lookalikes::{
    is_code, is_complaint, is_expression, is_generated, is_reference, is_rest_of_command,
    is_setting, is_status,
};
use place::{LINE_ENDS, Place};
use regex::bytes::Regex;

use super::names::{
    self, is_among, is_password, leaves_no_doubt, names_lookup_key, names_operation, sounds_secret,
};

/// It begins inside the name, since a search for a few words is much faster than one for any name.
static NAME_AND_SIGN: LazyLock<Regex> = LazyLock::new(|| {
    let stems = names::stems().join("|");
    let quote = r#"(?:\\?["'])"#;
    let field = format!(
        r"{quote}?(?:, ?|,?\r?\n(?:[^\n]{{0,60}}?[ \t])??[ \t]*){quote}?[Vv]alue{quote}?: *"
    );
    pattern(&format!(
        r"(?-u)(?i:{stems})\w*(?:-data|-base)?(?:{field}|{quote} ?=> ?|{quote}: *|{quote}?(?:=| [:?]?= |:[ \t]+))"
    ))
});

/// What stands between quotes, with the escapes of shells, JSON and YAML, and the closing quote.
static QUOTED: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r#"^(?:"((?:[^"\\\n\x00]|\\.)*)("?)|\$?'((?:'\\''|\\'|''|[^'\n\x00])*)('?)|\\"(.*?)(\\"))"#,
    )
});
static BLOCK_MARK: LazyLock<Regex> = LazyLock::new(|| pattern(r"^[|>][-+\d]{0,2}$"));

/// A value is judged by this much of its start, so a line with many names takes no longer than many
/// lines.
const GLIMPSE_BYTES: usize = 160;
const LONGEST_NAME: usize = 100;

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("the pattern is valid")
}

fn is_in_name(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_'
}

pub fn find(text: &str) -> Vec<Range<usize>> {
    let mut found: Vec<Range<usize>> = Vec::new();
    let mut from = 0;
    while let Some(lead) = NAME_AND_SIGN.find_at(text.as_bytes(), from) {
        let secrets = Assignment::at(text, lead.range()).and_then(|found| found.secrets());
        found.extend(
            secrets
                .into_iter()
                .flatten()
                .filter(|part| !part.is_empty()),
        );
        from = found.last().map_or(0, |last| last.end).max(lead.end());
    }
    found
}

#[derive(Clone, Copy, PartialEq)]
enum Sign {
    /// `NAME=value`
    Equals,
    /// `NAME: value`
    Colon,
    /// `name = value` and `'name' => value`, which are code unless `make` lists them.
    Spaced,
    /// `name: NAME`, and then `value: value`.
    Field,
}

struct Assignment<'a> {
    text: &'a str,
    name: &'a str,
    sign: Sign,
    /// Where the value begins.
    at: usize,
    /// The quote around name and value together, as in `"NAME=value"`.
    enclosure: Option<char>,
    place: Option<Place<'a>>,
}

impl<'a> Assignment<'a> {
    /// `lead` runs from inside the name to the value. It is `None` if the name is no secret's.
    fn at(text: &'a str, lead: Range<usize>) -> Option<Self> {
        let from = text.ceil_char_boundary(lead.start.saturating_sub(LONGEST_NAME));
        let is_in_long_name = |c| is_in_name(c) || c == '-';
        let start = text[from..lead.start]
            .trim_end_matches(is_in_long_name)
            .len();
        let name_at = lead.start - text[from + start..lead.start].trim_start_matches('-').len();
        let before = &text[from..name_at];
        let between = text[lead.clone()].trim_start_matches(is_in_long_name);
        let name = &text[name_at..lead.end - between.len()];
        if is_among("pass key", name) || !(sounds_secret(name) || leaves_no_doubt(name)) {
            return None;
        }
        let (sign, key_at) = match between.rfind("alue") {
            Some(field) => (Sign::Field, lead.end - between.len() + field - 1),
            None if between.ends_with('=') => (Sign::Equals, name_at),
            None if between.contains('=') => (Sign::Spaced, name_at),
            None => (Sign::Colon, name_at),
        };
        let quote = before
            .chars()
            .next_back()
            .filter(|c| ['"', '\''].contains(c));
        Some(Self {
            text,
            name,
            sign,
            at: lead.end,
            enclosure: quote.filter(|_| between == "="),
            place: Place::of(text, key_at),
        })
    }

    /// Its value, line by line.
    fn secrets(&self) -> Option<Vec<Range<usize>>> {
        let glimpse = &self.text[self.at..self.text.floor_char_boundary(self.at + GLIMPSE_BYTES)];
        let glimpse = self.line_of(glimpse);
        if is_reference(glimpse) {
            return None;
        }
        if !self.is_believed() {
            return self.generated(glimpse).map(|value| vec![value]);
        }
        if self.sign != Sign::Equals && BLOCK_MARK.is_match(glimpse.as_bytes()) {
            return Some(self.place?.block_below());
        }
        let (first, later) = self.quoted().or_else(|| self.unquoted(glimpse))?;
        let value = &self.text[first.clone()];
        // A test's diff and a JSON body have a validator's words between quotes.
        let is_message =
            || !is_variable(self.name) && self.sign != Sign::Equals && is_status(value);
        let is_plain =
            first.len() < GLIMPSE_BYTES && (is_setting(self.name, value) || is_message());
        (!is_plain).then(|| [vec![first], later].concat())
    }

    /// Beside a name that leaves doubt, only a value that looks generated is a secret.
    fn generated(&self, glimpse: &str) -> Option<Range<usize>> {
        let ends = |c: char| c.is_whitespace() || "\"'\\,;&)}\0".contains(c);
        let value = glimpse.trim_start_matches(['\\', '"', '\'']);
        let start = self.at + glimpse.len() - value.len();
        let value = value.split(ends).next().filter(|value| {
            is_generated(value) && !names_lookup_key(self.name) && !is_setting(self.name, value)
        })?;
        let length = self.text[start + value.len()..].split(ends).next()?.len();
        Some(start..start + value.len() + length)
    }

    /// In code, `token`, `CACHE_KEY` and their like name no secret.
    fn is_believed(&self) -> bool {
        let is_vague = self.name == "TOKEN" || self.name.trim_end_matches('S').ends_with("KEY");
        leaves_no_doubt(self.name)
            || is_variable(self.name)
                && match self.sign {
                    Sign::Equals | Sign::Field => true,
                    Sign::Colon => !is_vague || self.is_listed(),
                    Sign::Spaced => false,
                }
    }

    fn is_listed(&self) -> bool {
        let sign = match self.sign {
            Sign::Equals => '=',
            Sign::Colon => ':',
            Sign::Spaced | Sign::Field => return false,
        };
        is_variable(self.name)
            && self
                .place
                .is_some_and(|place| place.is_in_list(self.name, sign))
    }

    /// The start of `text`, up to the end of the line or of the enclosure.
    fn line_of(&self, text: &'a str) -> &'a str {
        let mut is_escaped = false;
        let ends = |c: char| {
            let was_escaped = std::mem::replace(&mut is_escaped, c == '\\');
            LINE_ENDS.contains(&c) || (self.enclosure == Some(c) && !was_escaped)
        };
        text[..text.find(ends).unwrap_or(text.len())].trim_end()
    }

    /// The value's first line and its later ones, if all of it is between quotes.
    fn quoted(&self) -> Option<(Range<usize>, Vec<Range<usize>>)> {
        let rest = &self.text[self.at..];
        let groups = QUOTED
            .captures(rest.as_bytes())
            .filter(|_| self.enclosure.is_none())?;
        let mut groups = groups.iter().skip(1).flatten();
        let (inside, closing) = (groups.next()?, groups.next()?);
        // In a shell, `"ab"cd` is one word.
        let goes_on = |c: char| !c.is_whitespace() && !",;)]}>\0".contains(c);
        if self.sign == Sign::Equals
            && !closing.is_empty()
            && rest[closing.end()..].starts_with(goes_on)
        {
            return None;
        }
        let quote = rest[..inside.start()].chars().next_back()?;
        let open = self.place.filter(|_| closing.is_empty());
        let later = open.map(|place| place.quoted_below(quote));
        Some((
            self.at + inside.start()..self.at + inside.end(),
            later.unwrap_or_default(),
        ))
    }

    fn unquoted(&self, glimpse: &str) -> Option<(Range<usize>, Vec<Range<usize>>)> {
        let is_listed = self.is_listed();
        let reach = match self.sign {
            Sign::Field => Reach::Line,
            Sign::Equals if is_listed => Reach::Line,
            Sign::Equals => self.reach_after_equals(glimpse)?,
            Sign::Colon => self.reach_after_colon(glimpse, is_listed)?,
            Sign::Spaced if self.is_of_make(glimpse) => Reach::Line,
            Sign::Spaced => self.reach_in_code(glimpse)?,
        };
        let rest = &self.text[self.at..];
        let value = match reach {
            Reach::Word => self.first_word(rest),
            Reach::Line => self.line_of(rest),
        };
        let listing = self
            .place
            .filter(|_| self.sign == Sign::Equals && is_variable(self.name));
        let later = listing
            .filter(|_| reach == Reach::Line)
            .map(Place::listed_below);
        Some((self.at..self.at + value.len(), later.unwrap_or_default()))
    }

    fn first_word(&self, text: &'a str) -> &'a str {
        let margin = &self.text[self
            .text
            .ceil_char_boundary(self.at.saturating_sub(GLIMPSE_BYTES))
            ..self.at];
        let margin = margin.rsplit(LINE_ENDS).next().unwrap_or(margin);
        // A quote that is open before the name closes after the value.
        let closes = |c: char| ['"', '\''].contains(&c) && margin.matches(c).count() % 2 == 1;
        let ends = |c: char| c.is_whitespace() || c == '\0' || closes(c);
        text.split(ends).next().unwrap_or(text)
    }

    fn has_own_line(&self) -> bool {
        self.enclosure.is_some() || self.place.is_some_and(Place::begins_line)
    }

    /// As `MAIL_PASSWORD = a b c` is. An expression would have other signs.
    fn is_of_make(&self, glimpse: &str) -> bool {
        is_variable(self.name)
            && self.has_own_line()
            && glimpse
                .split(' ')
                .all(|word| word.chars().all(char::is_alphanumeric))
    }

    fn reach_after_equals(&self, glimpse: &'a str) -> Option<Reach> {
        let word = self.first_word(glimpse);
        let tail = glimpse[word.len()..].trim_start();
        let is_call = word.split(['"', '\'']).next()?.ends_with(['(', '[']);
        let is_literal = if is_variable(self.name) {
            !is_call
        } else {
            !is_expression(word)
        };
        if word.starts_with('=') || !is_literal {
            None
        } else if self.has_own_line() && !is_rest_of_command(tail) && !is_complaint(tail) {
            Some(Reach::Line)
        } else {
            (is_variable(self.name) || ends_line(tail) || has_digit(word)).then_some(Reach::Word)
        }
    }

    fn reach_after_colon(&self, glimpse: &'a str, is_listed: bool) -> Option<Reach> {
        let value = glimpse.split(" #").next().unwrap_or(glimpse).trim_end();
        let is_in_yaml = is_listed && self.place.is_some_and(Place::is_indented);
        if is_code(value) || is_status(value) || (is_complaint(value) && !is_in_yaml) {
            return None;
        }
        let is_one_word = !value.contains(' ');
        let is_operation = !is_variable(self.name) && names_operation(self.name);
        let is_chosen = self.has_own_line() && is_password(self.name) && !is_operation;
        if is_listed || (is_chosen && !(is_one_word && is_expression(value))) {
            return Some(if is_one_word {
                Reach::Word
            } else {
                Reach::Line
            });
        }
        // A parser says `UNEXPECTED_TOKEN: RBRACE`.
        let is_constant =
            value.chars().all(|c| c.is_ascii_uppercase() || c == '_') && value.len() < 16;
        self.reach_in_code(glimpse).filter(|_| !is_constant)
    }

    /// Where the name may be that of a variable in a program, only a lone literal is a secret.
    fn reach_in_code(&self, glimpse: &'a str) -> Option<Reach> {
        let word = self.first_word(glimpse);
        let is_no_name = || {
            self.sign == Sign::Spaced
                && word
                    .trim_start_matches(['-', '!', '@'])
                    .contains(['-', '!', '@'])
                && !word.contains("->")
        };
        let is_secret = !is_expression(word)
            && ends_line(glimpse[word.len()..].trim_start())
            && (is_variable(self.name) || has_digit(word) || is_no_name());
        is_secret.then_some(Reach::Word)
    }
}

/// How far a value without quotes goes.
#[derive(Clone, Copy, PartialEq)]
enum Reach {
    Word,
    Line,
}

fn is_variable(name: &str) -> bool {
    !name.contains(char::is_lowercase)
}

fn has_digit(word: &str) -> bool {
    word.contains(|c: char| c.is_ascii_digit())
}

fn ends_line(tail: &str) -> bool {
    tail.is_empty() || tail.starts_with('#')
}
