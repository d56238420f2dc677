//! Which variables hold secrets.

use super::{
    names::{may_name_setting, sounds_secret},
    shapes,
};

/// Values that local set-ups give as passwords. Masking such a word would garble the log and hide
/// nothing.
const EVERYDAY_WORDS: [&str; 16] = [
    "admin",
    "changeme",
    "default",
    "example",
    "false",
    "local",
    "localhost",
    "mysql",
    "none",
    "null",
    "password",
    "postgres",
    "root",
    "secret",
    "test",
    "true",
];

/// One line of a value, and the variable that it is from.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Secret {
    pub name: String,
    pub value: String,
}

impl Secret {
    /// With fewer bytes, a value turns up in any log by chance.
    pub const SHORTEST: usize = 4;

    /// For a variable that the operator has named as one to take care of.
    pub fn declared(name: &str, value: &str) -> Vec<Self> {
        // Masking `CI=1` or `NODE_ENV=test` would garble the log and hide nothing.
        let shortest = if sounds_secret(name) {
            Self::SHORTEST
        } else {
            8
        };
        Self::lines(name, value, shortest)
            .chain(Self::parts(name, value))
            .collect()
    }

    /// For any other variable: all of it if its name or form says so, and else the secrets inside
    /// it.
    pub fn found_in(name: &str, value: &str) -> Vec<Self> {
        let is_webhook =
            value.starts_with("http") && format!("{name}{value}").to_lowercase().contains("hook");
        let is_path = value.starts_with('/') && std::path::Path::new(value).exists();
        let is_word = value.len() < 24
            && value
                .chars()
                .all(|c| c.is_ascii_alphabetic() || "/_-:".contains(c));
        let is_setting = is_path
            || is_word && may_name_setting(name)
            || value.len() < 6 && value.parse::<u32>().is_ok();
        let whole = Self::lines(name, value, Self::SHORTEST)
            .filter(|_| is_webhook || sounds_secret(name) && !is_setting && !is_everyday(value));
        whole.chain(Self::parts(name, value)).collect()
    }

    fn parts(name: &str, value: &str) -> impl Iterator<Item = Self> {
        let parts = shapes::find(value)
            .into_iter()
            .map(|(range, _)| &value[range]);
        parts
            .filter(|part| !is_everyday(part))
            .flat_map(|part| Self::lines(name, part, Self::SHORTEST))
    }

    fn lines(name: &str, value: &str, shortest: usize) -> impl Iterator<Item = Self> {
        let lines = value
            .lines()
            .map(str::trim)
            .filter(move |line| line.len() >= shortest);
        lines.map(|line| Self {
            name: name.to_owned(),
            value: line.to_owned(),
        })
    }
}

fn is_everyday(value: &str) -> bool {
    EVERYDAY_WORDS
        .iter()
        .any(|word| word.eq_ignore_ascii_case(value))
}
