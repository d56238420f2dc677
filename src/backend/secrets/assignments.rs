//! A secret that is printed beside its name, as by `env`, `set -x`, `cat .env` and `docker compose
//! config`.
//!
//! Source code in an error message looks much the same, and must stay as it is. So only
//! `NAME=value`, and a list of variables, are taken at their word. Any other form needs a surer
//! name, and a value that is no expression.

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

/// `at` is where the value would begin.
fn secret_after(text: &str, at: usize) -> Option<Range<usize>> {
    let before = &text[text.ceil_char_boundary(at.saturating_sub(LONGEST_VALUE))..at];
    let with_name = before.trim_end_matches(|c| !is_in_name(c));
    let head = with_name.trim_end_matches(is_in_name);
    let name = &with_name[head.len()..];
    let sign = &before[with_name.len()..];
    let is_variable = !name.contains(char::is_lowercase);
    let sounds_so = is_variable && !["PASS", "KEY"].contains(&name) && sounds_secret(name);
    if !sounds_so && !leaves_no_doubt(name) {
        return None;
    }
    let after = &text[at..text.floor_char_boundary(at + LONGEST_VALUE)];
    let (earlier, prefix) = head.rsplit_once('\n').unwrap_or(("", head));
    let (line, later) = after.split_once('\n').unwrap_or((after, ""));
    let line = line.trim_end();
    let neighbours = [earlier.rsplit('\n').next(), later.lines().next()];
    let is_listed = is_variable
        && sign != " = "
        && neighbours
            .into_iter()
            .flatten()
            .any(|other| lists_another(other, prefix, name, sign));

    let is_tight = sign.ends_with('=');
    let is_named = leaves_no_doubt(name)
        || is_tight
        || is_listed
        // In code, `CACHE_KEY` and its like name no secret.
        || (sign.contains(':') && name != "TOKEN" && !name.trim_end_matches('S').ends_with("KEY"));
    let quote = line
        .chars()
        .next()
        .filter(|&first| first == '"' || first == '\'');
    let value = match quote {
        _ if !is_named => None,
        Some(quote) => line[1..]
            .split(quote)
            .next()
            .filter(|value| quote == '\'' || !value.starts_with('$')),
        // In a list a value has no quotes, whatever it holds.
        None if is_listed => Some(line).filter(|line| !is_reference(line) && !line.contains(" = ")),
        None => unquoted(line, prefix, name, is_tight),
    };
    let value = value.filter(|value| !value.is_empty() && !is_setting(name, value))?;
    let start = at + usize::from(quote.is_some());
    Some(start..start + value.len())
}

fn is_in_name(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_'
}

/// Whether a line gives another variable in the same way, as in the output of `env` or `docker
/// compose config`.
fn lists_another(line: &str, prefix: &str, name: &str, sign: &str) -> bool {
    let is_list = matches!(prefix.trim(), "" | "-" | "export") || prefix.trim_end().ends_with('|');
    line.strip_prefix(prefix)
        .filter(|_| is_list)
        .is_some_and(|rest| {
            let (other, rest) = rest.split_at(rest.find(|c| !is_in_name(c)).unwrap_or(0));
            other.starts_with(char::is_uppercase)
                && !other.contains(char::is_lowercase)
                && other != name
                && rest.starts_with(sign.trim_end())
        })
}

/// The value at the start of `line`, outside a list. `prefix` is what the line has before the name.
fn unquoted<'a>(line: &'a str, prefix: &str, name: &str, is_tight: bool) -> Option<&'a str> {
    let ends = |c: char| c.is_whitespace() || (['"', '\''].contains(&c) && prefix.contains(c));
    let word = line.split(ends).next()?;
    let rest = line[word.len()..].trim_start();
    let is_variable = !name.contains(char::is_lowercase);
    let ends_line = rest.is_empty() || rest.starts_with('#');
    let has_digit = word.contains(|c: char| c.is_ascii_digit());
    let is_literal = match word {
        _ if word.starts_with('=') || is_reference(word) => false,
        _ if is_variable && is_tight => !word.split(['"', '\'']).next()?.ends_with(['(', '[']),
        _ if is_expression(word) || word.contains(['"', '\'']) => false,
        _ if is_tight => ends_line || has_digit,
        // `API_KEY: is not set` is a sentence, and `password: string` is a type.
        _ => ends_line && (is_variable || has_digit),
    };
    // After a variable, make prints the command that gets it. Plain words are a passphrase.
    let is_phrase = prefix.is_empty()
        && is_variable
        && is_tight
        && leaves_no_doubt(name)
        && rest.chars().all(|c| c.is_alphanumeric() || c == ' ');
    is_literal.then_some(if is_phrase { line } else { word })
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
