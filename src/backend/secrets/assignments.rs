//! A secret that is printed beside its name, as by `env`, `set -x`, `cat .env` and `docker compose config`.
//!
//! Source code in an error message looks much the same, and must stay as it is.

use std::{ops::Range, sync::LazyLock};

use regex::bytes::{Captures, Regex};

use super::names::sounds_secret;

/// It begins inside the name, since a search for these few words is much faster than one for any name.
static ASSIGNMENT: LazyLock<Regex> = LazyLock::new(|| {
    let name = r"(?i:pass|pw|secret|token|key|credential|salt|pepper)\w*";
    let value = r#""(?<double>[^"$\r\n][^"\r\n]*)|'(?<single>[^'\r\n]+)|(?<bare>[^\s"'=$][^\s"']*)"#;
    Regex::new(&format!(r#"(?-u)(?<name>{name})"?(?<sign>=| = |: )(?:{value})"#))
        .expect("the pattern is valid")
});

/// In code, `key` and `token` name all sorts of things. Not in upper case, a name must end in one of these.
const SURE_ENDINGS: [&str; 8] =
    ["password", "passwd", "secret", "apikey", "accesskey", "secretkey", "authtoken", "accesstoken"];
const NO_VALUES: [&str; 8] = ["true", "false", "yes", "no", "none", "null", "nil", "undefined"];

pub fn find(text: &str) -> impl Iterator<Item = Range<usize>> {
    ASSIGNMENT.captures_iter(text.as_bytes()).filter_map(|parts| secret_in(text, &parts))
}

fn secret_in(text: &str, parts: &Captures) -> Option<Range<usize>> {
    let name = &text[..parts.name("name")?.end()];
    let name = name.rsplit(|c: char| !c.is_ascii_alphanumeric() && c != '_').next()?;
    let quoted = parts.name("double").or(parts.name("single"));
    let range = quoted.or(parts.name("bare"))?.range();
    let value = &text[range.clone()];

    let is_variable = !name.contains(char::is_lowercase);
    let is_named = if is_variable {
        !["PASS", "KEY"].contains(&name) && sounds_secret(name)
    } else {
        let name = name.to_lowercase().replace('_', "");
        SURE_ENDINGS.iter().any(|ending| name.ends_with(ending))
    };
    let is_tight = &parts["sign"] == b"=";
    let ends_line = text[range.end..].chars().next().is_none_or(|next| next == '\n' || next == '\r');
    let has_digit = value.contains(|c: char| c.is_ascii_digit());
    // `API_KEY: is not set` is a sentence, and `password: string` is a type.
    let is_literal = quoted.is_some()
        || !is_code(value)
            && match (is_variable, is_tight) {
                (true, true) => true,
                (true, false) | (false, true) => ends_line || has_digit,
                (false, false) => ends_line && has_digit,
            };
    (is_named && is_literal && !is_setting(name, value)).then_some(range)
}

fn is_code(value: &str) -> bool {
    let path = value.trim_start_matches(|c: char| c.is_ascii_alphabetic() || c == '_' || c == '.');
    let calls = path.starts_with(['(', '[']) && (path.len() == 1 || path.ends_with([')', ']', ',', ';']));
    calls || (path.len() < value.len() && [")", ",", ";", "),", ");"].contains(&path))
}

fn is_setting(name: &str, value: &str) -> bool {
    // One AWS key in 64 begins with a slash.
    let is_path =
        value.starts_with(['/', '~']) && (value.contains('.') || !value.contains(char::is_uppercase));
    let is_count = value.parse::<u32>().is_ok() && (value.len() < 4 || name.ends_with("TOKENS"));
    is_path || is_count || NO_VALUES.iter().any(|word| word.eq_ignore_ascii_case(value))
}
