//! How alarming a line is by its words alone, in any tool's format.

use std::sync::LazyLock;

use regex::bytes::Regex;

use super::rules::compile;

/// Each says that something went wrong, and the first are the surest.
const WORDS: [(f32, &str); 3] = [
    (
        0.7,
        r"(?i:(?:error|fatal|exception|panic)[\]!:])|ERROR|FATAL|CRITICAL|[A-Za-z.:]+(?:Error|Exception)|\w*Assert\w*|(?i:assertion|expected\b.+\b(?:but|got|to|actual|received)|got\b.+\b(?:want|expected)|did not (?:match|equal)|timed out|segmentation fault|core dumped|out of memory|command not found|no such file|no space left|undefined (?:reference|method|symbol))",
    ),
    (
        0.55,
        r"(?i:errors?|errored|fail|failed|failures?|fatal|exception|cannot|can't|could ?n[o']t|unable to|not (?:found|available|defined|exist|installed|supported|allowed|permitted|match|a valid|be)|doesn't (?:exist|match)|no such|no rule|denied|refused|unexpected|unrecognized|unresolved|terminated|killed|aborted|aborting|crashed|exceeded|mismatch|disconnected|incompatible|illegal|forbidden|unauthorized)",
    ),
    (
        0.35,
        r"(?i:invalid|missing|undefined|unknown|unsupported|timeout|expected|want|wrong|incorrect|bad|broken|conflicts?|violations?|offenses?|issues|problems?|must|should|corrupt\w*|stopped|full)",
    ),
];
/// For each further kind of word in the line.
const BONUS: f32 = 0.05;

/// Not as part of a path, an option or a package's name.
fn whole(words: &str) -> String {
    format!(r#"(?:^|[\s\[(:{{,'"=*])(?:{words})(?:$|[^\w/@.-]|\.(?:$|[\s.]))"#)
}

static ANY: LazyLock<Regex> =
    LazyLock::new(|| compile(&whole(&WORDS.map(|(_, words)| words).join("|"))));
static EACH: LazyLock<[(f32, Regex); 3]> =
    LazyLock::new(|| WORDS.map(|(weight, words)| (weight, compile(&whole(words)))));
const NONE: &str = r"(?i)\b(?:0|no|without) (?:errors?|fail|issues|problems|offenses)|(?:errors?|failed|failures?)\W{1,3}0\b";
static COUNT_OF_NONE: LazyLock<Regex> = LazyLock::new(|| compile(NONE));
/// That, or a message that says not to mind it.
static DENIAL: LazyLock<Regex> = LazyLock::new(|| {
    compile(&format!(
        r"{NONE}|ignored\)|\b(?:debug|trace|info|notice|note|hint)[\]: ]|\b(?:skipp|ignor|retry)ing\b|will retry|optional|deprecat"
    ))
});

/// How watchers that we do not know say that they begin again, or that all is well.
static BUILD: LazyLock<Regex> = LazyLock::new(|| {
    compile(
        r"(?i)\b(?:re-?(?:start|runn|build|load|compil)ing|changes? (?:detected|in)|file changed|buil[dt] (?:succeeded|successful\w*|in \d\S*)|all checks passed|no issues found)\b",
    )
});

pub fn counts_none(line: &str) -> bool {
    COUNT_OF_NONE.is_match(line.as_bytes())
}

pub fn tells_of_build(line: &str) -> bool {
    BUILD.is_match(line.as_bytes())
}

/// From 0, for a line with no such word, to 0.8.
pub fn alarm(line: &str) -> f32 {
    let line = line.as_bytes();
    if !ANY.is_match(line) {
        return 0.0;
    }
    let found = EACH.iter().filter(|(_, words)| words.is_match(line));
    let alarm = found
        .map(|(weight, _)| *weight)
        .reduce(|first, _| first + BONUS);
    alarm.unwrap_or(0.0) * if DENIAL.is_match(line) { 0.45 } else { 1.0 }
}
