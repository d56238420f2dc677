//! What one line of a tool's output means, taken by itself.

use std::sync::LazyLock;

use regex::bytes::{RegexBuilder, RegexSet, RegexSetBuilder};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// Only looks like trouble: a passing test with "error" in its name, or quoted source code.
    Harmless,
    /// Says what went wrong.
    Cause,
    /// Says what went wrong, over as many lines as have this role.
    Explanation,
    /// Says that something failed, but not why.
    Verdict,
    /// Speaks of an error in no known format. Passing tests log these too.
    Mention,
    Warning,
    /// Where the problem above is.
    PlaceOfPrevious,
    /// Where the problem below is.
    PlaceOfNext,
    /// Where a Rust panic is, whose message is the next line.
    Panic,
    /// A frame of a Python traceback, whose first unindented line is the exception.
    Frame,
    /// The file that the problems below are in.
    Heading,
}

/// The first rule that matches wins. Groups: `file`, `line`, `column`, and `message`, which is
/// the whole line when a rule has none.
const RULES: &[(Role, &str)] = {
    use Role::{
        Cause, Explanation, Frame, Harmless, Heading, Mention, Panic, PlaceOfNext, PlaceOfPrevious,
        Verdict, Warning,
    };
    &[
        (
            Harmless,
            r"^test .* \.\.\. (?:ok$|ignored)|^test result: ok|^\s*(?:✓|✔|√|ok |PASS\b|--- PASS|=== RUN)",
        ),
        (
            Harmless,
            r"::.* (?:PASSED|SKIPPED|XFAIL)\b|^(?:PASSED|SKIPPED|XFAIL) |^\s*\[\d+/\d+\] .* › ",
        ),
        (
            Harmless,
            r"^\s*>?\s*\d*\s+\|(?: |$)|^\d+ +\||^warning: .* generated \d+ warning",
        ),
        // rustc and cargo test
        (
            Verdict,
            r"^error: (?:could not compile|aborting due to|(?:doc)?test failed|\d+ targets? failed)",
        ),
        (Cause, r"^error: (?<message>.+)"),
        (Cause, r"^error\[\w+\]: "),
        (Warning, r"^warning(?:\[\w+\])?: (?<message>.+)"),
        (
            PlaceOfPrevious,
            r"^\s*--> (?<file>.+?):(?<line>\d+):(?<column>\d+)$",
        ),
        (
            Panic,
            r"thread '.*' (?:\(\d+\) )?panicked at (?<file>.+?):(?<line>\d+):(?<column>\d+):$",
        ),
        // tsc, plain and pretty
        (
            Cause,
            r"^(?<file>\S.*?)\((?<line>\d+),(?<column>\d+)\): error:? (?<message>.+)",
        ),
        (
            Warning,
            r"^(?<file>\S.*?)\((?<line>\d+),(?<column>\d+)\): warning:? (?<message>.+)",
        ),
        (
            Cause,
            r"^(?<file>\S.*?):(?<line>\d+):(?<column>\d+) - error (?<message>.+)",
        ),
        (Cause, r"^error (?<message>TS\d+: .+)"),
        // gcc, and the many tools that copy it
        (Verdict, r"^g?make(?:\[\d+\])?: \*\*\* \[|^collect2: error"),
        (
            Cause,
            r"^(?<file>[^\s:][^:]*):(?<line>\d+)(?::(?<column>\d+))?: (?:fatal )?error(?:\[\w+\])?: (?<message>.+)",
        ),
        (
            Warning,
            r"^(?<file>[^\s:][^:]*):(?<line>\d+)(?::(?<column>\d+))?: warning: (?<message>.+)",
        ),
        (
            Cause,
            r": (?:undefined reference to|multiple definition of|\*\*\* \w)|: Assertion .* failed",
        ),
        // pytest and Python
        (Explanation, r"^E {3,}(?<message>.*)"),
        (
            Warning,
            r"^\s*(?<file>\S+\.py):(?<line>\d+): (?<message>\w*Warning: .+)",
        ),
        (PlaceOfNext, r"^(?<file>\S+\.py):(?<line>\d+): in \S+$"),
        (PlaceOfPrevious, r"^(?<file>\S+\.py):(?<line>\d+): \w+$"),
        (Frame, r#"^  File "(?<file>.+)", line (?<line>\d+)"#),
        // eslint
        (
            Heading,
            r"^(?<file>/[^:]+\.(?:[cm]?[jt]sx?|vue|svelte|astro))$",
        ),
        (
            Cause,
            r"^\s+(?<line>\d+):(?<column>\d+)\s+error\s+(?<message>.+)",
        ),
        (
            Warning,
            r"^\s+(?<line>\d+):(?<column>\d+)\s+warning\s+(?<message>.+)",
        ),
        // Go, and linters that give a place but no severity
        (
            Cause,
            r"^(?<file>\S+\.(?:go|py)):(?<line>\d+):(?<column>\d+): (?<message>.+)",
        ),
        (Cause, r"^(?:panic|fatal|fatal error): "),
        // Exceptions, Playwright and Jest
        (
            Cause,
            r"^\s*(?:Uncaught |Caused by: )?[\w.]*(?:Error|Exception)(?: \[\w+\])?: \S",
        ),
        (
            Cause,
            r"^\s*(?:expect\(.*\)\.[\w.]+\(\w*\)(?: // .*)?$|Test timeout of \d+ms exceeded)",
        ),
        (Harmless, r"^\s+(?:at|❯) .*(?:node_modules/|node:|/rustc/)"),
        (
            PlaceOfPrevious,
            r"^\s+(?:at|❯) (?:.*[ (])?(?:file://)?(?<file>[^\s()]+):(?<line>\d+):(?<column>\d+)\)?$",
        ),
        (
            Verdict,
            r"^\s+\d+\) (?:\[.*\] › )?(?<file>\S+):(?<line>\d+):(?<column>\d+) › (?<message>.+?)(?: (?:─)+)?\s*$",
        ),
        // Any tool
        (
            Verdict,
            r"\bFAIL(?:ED|URE)?\b|^\s*(?:✘|✗|✕|×|●|not ok) |\b[1-9]\d* (?:failed|failing)(?:$|[,;]| in )",
        ),
        (
            Cause,
            r": (?:command )?not found$|Segmentation fault|\(core dumped\)|out of memory",
        ),
        (
            Mention,
            r"\b(?:ERROR|FATAL|CRITICAL)\b|^npm (?:error|ERR!)|(?:^|[:\]] |\[|level=)(?i:error|fatal)[:\] ]",
        ),
        (
            Mention,
            r"No such file or directory|Permission denied|Connection refused|\b(?i:failed to|unable to) ",
        ),
        (
            Warning,
            r"\bWARN(?:ING)?\b|^npm warn|(?:^|[:\])] |\[)\w*[Ww]arning[:\]]",
        ),
    ]
};

// Over bytes and without Unicode classes, the whole set is one fast pass over an ordinary line.
static ANY_RULE: LazyLock<RegexSet> = LazyLock::new(|| {
    let patterns = RULES.iter().map(|(_, pattern)| pattern);
    RegexSetBuilder::new(patterns)
        .unicode(false)
        .build()
        .expect("the rules are valid")
});

static EACH_RULE: LazyLock<Vec<regex::bytes::Regex>> = LazyLock::new(|| {
    let compile = |pattern| {
        RegexBuilder::new(pattern)
            .unicode(false)
            .build()
            .expect("the rule is valid")
    };
    RULES.iter().map(|(_, pattern)| compile(pattern)).collect()
});

pub struct Match<'a> {
    pub role: Role,
    pub file: Option<&'a str>,
    /// `line` or `line:column`.
    pub position: Option<String>,
    pub message: &'a str,
}

pub fn apply(text: &str) -> Option<Match<'_>> {
    if !ANY_RULE.is_match(text.as_bytes()) {
        return None;
    }
    let index = ANY_RULE.matches(text.as_bytes()).into_iter().next()?;
    let (role, _) = RULES[index];
    if role == Role::Harmless {
        return None;
    }
    let groups = EACH_RULE[index].captures(text.as_bytes())?;
    let group = |name| text.get(groups.name(name)?.range());
    let position = group("line").map(|line| match group("column") {
        Some(column) => [line, column].join(":"),
        None => line.to_owned(),
    });
    Some(Match {
        role,
        file: group("file"),
        position,
        message: group("message").unwrap_or(text).trim(),
    })
}
