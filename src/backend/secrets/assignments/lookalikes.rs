//! What stands after a secret's name and is no secret: the agent needs it to see what went wrong.

use std::sync::LazyLock;

use regex::Regex;

use super::is_in_name;
use crate::backend::secrets::names::{is_among, is_password};

const NO_VALUES: &str = "true false yes no none null nil undefined";
/// A line with one of these speaks about a secret.
const COMPLAINTS: &str = "must missing required unset invalid expired failed failure error \
                          denied incorrect cannot can't should expected unbound exceeded \
                          traceback refused";
/// These do so only as the first word. Later on, a passphrase is as likely to have them.
const OPENINGS: &str = "is not no was has needs set empty ok valid please sorry too parameter bad";
/// What a validator says, and a passphrase does not.
const DEMANDS: [&str; 4] = ["must be ", "must contain ", "should be ", "is required"];
/// Those that are often given a secret for one command.
const PROGRAMS: &str = "ansible aws bash bun bundle cargo createdb curl deno docker dotnet dropdb \
                        env exec gh git go gradle helm java just kubectl make mix mvn mysql \
                        mysqldump node npm npx pg_dump pg_restore php pnpm poetry psql pytest \
                        python python3 rails rake ruby sh sshpass sudo terraform uv yarn";

static TYPE: LazyLock<Regex> = LazyLock::new(|| {
    let one = r"&?(?:str|string|bytes|any|text|(?:[A-Z][a-z]+)*(?:Str|String|Key|Token|Type|Error|Exception))";
    let generic = r"[A-Za-z_.:]+[\[<][A-Za-z_.:,&'| \[\]<>]+[\]>]";
    Regex::new(&format!(r"^(?:{one}|{generic})(?: \| \w+)*$")).expect("the pattern is valid")
});

/// As `$PASSWORD`, `"$password"`, `${1}` and `$(cat key)` are. A password such as `$Nc4Hy` or
/// `$ecret1` mixes small letters with others.
pub fn is_reference(value: &str) -> bool {
    let value = value.strip_prefix('"').unwrap_or(value);
    value.strip_prefix('$').is_some_and(|rest| {
        let name = rest.split(|c| !is_in_name(c)).next().unwrap_or(rest);
        let is_mixed = name.contains(char::is_lowercase)
            && name.contains(|c: char| c.is_uppercase() || c.is_numeric());
        rest.starts_with(['{', '(']) || !(name.is_empty() || is_mixed)
    })
}

pub fn is_setting(name: &str, value: &str) -> bool {
    // One AWS key in 64 begins with a slash.
    let is_path = !is_password(name)
        && value.trim_start_matches('~').starts_with('/')
        && (value.contains('.') || !value.contains(char::is_uppercase));
    let word = value.trim_end_matches([')', ',', ';']);
    let is_count = word.parse::<u32>().is_ok() && (word.len() < 4 || name.ends_with("TOKENS"));
    is_path || is_count || is_among(NO_VALUES, word)
}

/// Whether a value looks made by a program.
pub fn is_generated(value: &str) -> bool {
    // A name, a version or a path has words between its signs, with at most one number in each.
    let is_jumble = |word: &str| {
        let numbers = word
            .split(|c: char| !c.is_ascii_digit())
            .filter(|number| !number.is_empty())
            .count();
        (word.len() >= 8 && numbers >= 2) || (word.len() >= 24 && numbers == 1)
    };
    value.split(['.', '_', '-', '/']).any(is_jumble)
        && value
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || "_+/=.~-".contains(c))
}

/// As `settings.PASSWORD`, `read(` and `u32,` are.
pub fn is_expression(word: &str) -> bool {
    let rest = word.trim_start_matches(|c: char| c.is_ascii_alphabetic() || c == '_' || c == '.');
    (rest.is_empty() && word.contains('.'))
        || word.ends_with(['(', '[', '{', ')', ']', ',', ';'])
        || word.contains(['"', '\''])
}

/// What follows a colon in a declaration or a literal.
pub fn is_code(line: &str) -> bool {
    line.starts_with(['[', '{'])
        || line.ends_with([',', ';', '{', '('])
        || line.contains(" = ")
        || TYPE.is_match(line)
}

fn words(line: &str) -> impl Iterator<Item = &str> {
    line.split_whitespace()
        .map(|word| word.trim_matches(|c: char| c.is_ascii_punctuation()))
}

pub fn is_complaint(line: &str) -> bool {
    words(line).take(1).any(|word| is_among(OPENINGS, word))
        || words(line).any(|word| is_among(COMPLAINTS, word))
        || line.contains("not found")
}

/// As `missing`, `is not set` and `must be 32 long` are, wherever they stand.
pub fn is_status(line: &str) -> bool {
    words(line).all(|word| is_among(OPENINGS, word) || is_among(COMPLAINTS, word))
        || DEMANDS.iter().any(|demand| line.contains(demand))
}

/// Whether this, after `NAME=word`, is a comment, another variable, or the command that gets them.
pub fn is_rest_of_command(tail: &str) -> bool {
    let first = tail.split(' ').next().unwrap_or(tail);
    let is_variable = first
        .split_once('=')
        .is_some_and(|(name, _)| !name.is_empty() && name.chars().all(is_in_name));
    let is_flag = |word: &str| word.starts_with('-') && word.contains(char::is_alphabetic);
    is_variable
        || is_among(PROGRAMS, first)
        || is_among("# \\ && ;", first)
        || first.contains('/')
        || tail.split(' ').any(is_flag)
}
