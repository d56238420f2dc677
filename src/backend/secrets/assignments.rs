//! A secret that is printed beside its name, as by `env`, `set -x`, `cat .env` and `docker compose
//! config`.
//!
//! Source code in an error message looks much the same, and must stay as it is. So only
//! `NAME=value`, and a list of variables, are taken at their word. Any other form needs a surer
//! name, and a value that is no expression.

use std::{ops::Range, sync::LazyLock};

use regex::bytes::Regex;

use super::names::{is_among, sounds_secret};

/// It begins inside the name, since a search for these few words is much faster than one for any
/// name.
static NAME_AND_SIGN: LazyLock<Regex> = LazyLock::new(|| {
    let words =
        "pass|pw|secret|token|key|credential|salt|pepper|auth|bearer|cookie|creds|dsn|jwt|pat";
    Regex::new(&format!(r#"(?-u)(?i:{words})\w*["']?(?:=| = |: +)"#)).expect("the pattern is valid")
});

/// What stands between quotes, with the escapes of shells, JSON and YAML.
static QUOTED: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"^(?:"((?:[^"\\]|\\.)*)|\$?'((?:'\\''|\\'|''|[^'])*))"#)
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
const NO_VALUES: &str = "true false yes no none null nil undefined str string";
/// With these, what follows a colon speaks about the secret.
const COMPLAINTS: &str = "is not must missing required unset invalid expired failed";
const LOG_LEVELS: &str = "error fatal warn warning info note";
const LINE_ENDS: [char; 2] = ['\n', '\0'];
const LONGEST_VALUE: usize = 4096;

pub fn find(text: &str) -> Vec<Range<usize>> {
    let mut found = Vec::new();
    let mut from = 0;
    while let Some(lead) = NAME_AND_SIGN.find_at(text.as_bytes(), from) {
        let secret = secret_after(text, lead.end());
        from = secret.as_ref().map_or(lead.end(), |secret| secret.end);
        match secret {
            Some(mark) if ["|", "|-", ">", ">-"].contains(&&text[mark.clone()]) => {
                found.extend(block_after(text, mark.end));
            }
            secret => found.extend(secret),
        }
    }
    found
}

/// The lines of a YAML block, whose mark ends at `at`.
fn block_after(text: &str, at: usize) -> impl Iterator<Item = Range<usize>> {
    let block = &text[at..text.floor_char_boundary(at + LONGEST_VALUE)];
    let indent_of = |line: &str| line.len() - line.trim_start_matches(' ').len();
    let indent = block.lines().nth(1).map_or(0, indent_of).max(1);
    let mut end = at;
    block
        .split_inclusive('\n')
        .map(move |line| {
            end += line.len();
            (end - line.len(), line.trim_end())
        })
        .skip(1)
        .take_while(move |(_, line)| indent_of(line) >= indent)
        .map(move |(start, line)| start + indent..start + line.len())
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
    let (earlier, prefix) = head.rsplit_once(LINE_ENDS).unwrap_or(("", head));
    let (line, later) = after.split_once(LINE_ENDS).unwrap_or((after, ""));
    let line = line.trim_end();
    let neighbours = [
        earlier.rsplit(LINE_ENDS).next(),
        later.split(LINE_ENDS).next(),
    ];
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
    let quoted = QUOTED
        .captures(line.as_bytes())
        .and_then(|found| found.get(1).or(found.get(2)))
        .map(|inside| inside.range());
    let start = at + quoted.as_ref().map_or(0, |inside| inside.start);
    let value = match quoted {
        _ if !is_named || line.starts_with("\"$") => None,
        Some(inside) => Some(&line[inside]),
        None if is_reference(line) || (!is_tight && is_prose_or_code(line)) => None,
        // In a list a value has no quotes, whatever it holds.
        None if is_listed => Some(line),
        None => unquoted(line, prefix, name, is_tight),
    };
    let value = value.filter(|value| !value.is_empty() && !is_setting(name, value))?;
    Some(start..start + value.len())
}

fn is_prose_or_code(line: &str) -> bool {
    let value = line.split(" #").next().unwrap_or(line);
    value.starts_with('[')
        || value.ends_with([',', ';'])
        || value.contains(" = ")
        || value.split(' ').any(|word| is_among(COMPLAINTS, word))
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
            // With more words it may be a command after its variable, or a line of a log.
            let has_one_word = |value: &str| !value.trim().contains(' ');
            (sign == "=" || !other.contains(char::is_lowercase))
                && !["", name].contains(&other)
                && !is_among(LOG_LEVELS, other)
                && rest.strip_prefix(sign.trim_end()).is_some_and(has_one_word)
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
        _ if word.starts_with('=') => false,
        _ if is_variable && is_tight => !word.split(['"', '\'']).next()?.ends_with(['(', '[']),
        _ if is_expression(word) || word.contains(['"', '\'']) => false,
        _ if is_tight => ends_line || has_digit,
        // `API_KEY: is not set` is a sentence, and `password: string` is a type.
        _ => ends_line && (is_variable || has_digit),
    };
    // After a variable, make prints the command that gets it. With no flag or path, it may be a
    // passphrase.
    let is_phrase = prefix.is_empty()
        && is_variable
        && is_tight
        && leaves_no_doubt(name)
        && !rest
            .split(' ')
            .any(|word| word.starts_with(['-', '#']) || word.contains(['/', '.']));
    is_literal.then_some(if is_phrase { line } else { word })
}

fn leaves_no_doubt(name: &str) -> bool {
    let plain = name.to_lowercase().replace('_', "");
    SURE_ENDINGS.iter().any(|ending| plain.ends_with(ending))
        || SURE_VARIABLE_ENDINGS
            .iter()
            .any(|ending| name.ends_with(ending))
}

/// As `$PASSWORD`, `$password`, `${1}` and `$(cat key)` are. A password such as `$Nc4Hy` or
/// `$ecret1` mixes small letters with others.
fn is_reference(value: &str) -> bool {
    value.strip_prefix('$').is_some_and(|rest| {
        let name = rest.split(|c| !is_in_name(c)).next().unwrap_or(rest);
        let is_mixed = name.contains(char::is_lowercase)
            && name.contains(|c: char| c.is_uppercase() || c.is_numeric());
        rest.starts_with(['{', '(']) || !(name.is_empty() || is_mixed)
    })
}

/// As `settings.PASSWORD`, `read(` and `u32,` are.
fn is_expression(value: &str) -> bool {
    let rest = value.trim_start_matches(|c: char| c.is_ascii_alphabetic() || c == '_' || c == '.');
    (rest.is_empty() && value.contains('.')) || value.ends_with(['(', '[', '{', ')', ']', ',', ';'])
}

fn is_setting(name: &str, value: &str) -> bool {
    // One AWS key in 64 begins with a slash.
    let is_path = value.trim_start_matches('~').starts_with('/')
        && (value.contains('.') || !value.contains(char::is_uppercase));
    let word = value.trim_end_matches([')', ',', ';']);
    let is_count = word.parse::<u32>().is_ok() && (word.len() < 4 || name.ends_with("TOKENS"));
    is_path || is_count || is_among(NO_VALUES, word)
}
