//! A secret that is printed beside its name, as by `env`, `set -x`, `cat .env` and `docker compose
//! config`.
//!
//! Source code in an error message looks much the same, and must stay as it is. So only
//! `NAME=value` is taken at its word. Any other form needs a surer name, and a value that is no
//! expression.

use std::{ops::Range, sync::LazyLock};

use regex::bytes::Regex;

use super::names::sounds_secret;

/// It begins inside the name, since a search for these few words is much faster than one for any
/// name.
static NAME_AND_SIGN: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"(?-u)(?i:pass|pw|secret|token|key|credential|salt|pepper)\w*["']?(?:=| = |: +)"#)
        .expect("the pattern is valid")
});

const SURE_ENDINGS: [&str; 11] = [
    "password",
    "passwd",
    "secret",
    "apikey",
    "accesskey",
    "secretkey",
    "privatekey",
    "encryptionkey",
    "signingkey",
    "authtoken",
    "accesstoken",
];
const SURE_VARIABLE_ENDINGS: [&str; 5] = ["_TOKEN", "_PASS", "_PW", "_MASTER_KEY", "APP_KEY"];
const NO_VALUES: [&str; 8] = [
    "true",
    "false",
    "yes",
    "no",
    "none",
    "null",
    "nil",
    "undefined",
];
const LONGEST_VALUE: usize = 4096;

pub fn find(text: &str) -> Vec<Range<usize>> {
    let mut found = Vec::new();
    let mut from = 0;
    while let Some(lead) = NAME_AND_SIGN.find_at(text.as_bytes(), from) {
        let secret = secret_after(text, lead.end());
        from = secret.as_ref().map_or(lead.end(), |secret| secret.end);
        found.extend(secret);
    }
    found
}

fn secret_after(text: &str, at: usize) -> Option<Range<usize>> {
    let is_in_name = |c: char| c.is_ascii_alphanumeric() || c == '_';
    let (before, after) = text.split_at(at);
    let name = before
        .trim_end_matches(|c| !is_in_name(c))
        .rsplit(|c| !is_in_name(c))
        .next()?;
    let is_variable = !name.contains(char::is_lowercase);
    let is_tight = before.ends_with('=');
    let sounds_so = is_variable && !["PASS", "KEY"].contains(&name) && sounds_secret(name);
    let is_named = match before.trim_end().chars().next_back() {
        _ if is_variable && is_tight => sounds_so,
        // In code, `CACHE_KEY` and its like name no secret.
        Some(':') if sounds_so && !name.ends_with("KEY") && !name.ends_with("KEYS") => true,
        _ => leaves_no_doubt(name),
    };
    let after = Some(&after[..after.floor_char_boundary(LONGEST_VALUE)]).filter(|_| is_named)?;
    let quote = after
        .chars()
        .next()
        .filter(|&first| first == '"' || first == '\'');
    let start = usize::from(quote.is_some());
    let ends = |c: char| {
        quote.map_or(c.is_whitespace() || c == '"' || c == '\'', |quote| {
            [quote, '\r', '\n'].contains(&c)
        })
    };
    let word = after[start..]
        .split(ends)
        .next()
        .filter(|word| !word.is_empty())?;
    let starts_line = before
        .strip_suffix('=')
        .and_then(|head| head.strip_suffix(name))
        .is_some_and(|head| head.is_empty() || head.ends_with('\n'));
    let is_whole_line = is_variable && starts_line && quote.is_none();
    // As `env` prints it, a value has no quotes, whatever it holds.
    let value = if is_whole_line {
        after.split(['\r', '\n']).next()?.trim_end()
    } else {
        word
    };

    let rest = after[start + value.len()..].trim_start_matches(' ');
    let ends_line = rest.is_empty() || rest.starts_with(['\r', '\n', '#']);
    let has_digit = value.contains(|c: char| c.is_ascii_digit());
    let is_literal = match quote {
        Some(quote) => quote == '\'' || !value.starts_with('$'),
        None if word.starts_with('=') || is_reference(word) => false,
        None if is_variable && is_tight => !word.ends_with(['(', '[']),
        None if is_expression(value) => false,
        None if is_tight => ends_line || has_digit,
        // `API_KEY: is not set` is a sentence, and `password: string` is a type.
        None => ends_line && (is_variable || has_digit),
    };
    (is_literal && !is_setting(name, word)).then_some(at + start..at + start + value.len())
}

fn leaves_no_doubt(name: &str) -> bool {
    let plain = name.to_lowercase().replace('_', "");
    SURE_ENDINGS.iter().any(|ending| plain.ends_with(ending))
        || SURE_VARIABLE_ENDINGS
            .iter()
            .any(|ending| name.ends_with(ending))
}

/// As `$PASSWORD`, `$password`, `${1}` and `$(cat key)` are. A password such as `$Nc4Hy` mixes
/// cases.
fn is_reference(value: &str) -> bool {
    let mixes_cases =
        |name: &str| name.contains(char::is_lowercase) && name.contains(char::is_uppercase);
    value
        .strip_prefix('$')
        .is_some_and(|rest| rest.starts_with(['{', '(']) || !mixes_cases(rest))
}

/// As `settings.PASSWORD`, `read(` and `u32,` are.
fn is_expression(value: &str) -> bool {
    let rest = value.trim_start_matches(|c: char| c.is_ascii_alphabetic() || c == '_' || c == '.');
    (rest.is_empty() && value.contains('.')) || value.ends_with(['(', '[', '{', ')', ']', ',', ';'])
}

fn is_setting(name: &str, value: &str) -> bool {
    // One AWS key in 64 begins with a slash.
    let is_path = value.starts_with(['/', '~'])
        && (value.contains('.') || !value.contains(char::is_uppercase));
    let word = value.trim_end_matches([')', ',', ';']);
    let is_count = word.parse::<u32>().is_ok() && (word.len() < 4 || name.ends_with("TOKENS"));
    is_path || is_count || NO_VALUES.iter().any(|none| none.eq_ignore_ascii_case(word))
}
