//! What one line means in the formats that we know, taken by itself.

use std::sync::{Arc, LazyLock, OnceLock};

use regex::bytes::{Regex, RegexBuilder, RegexSet, RegexSetBuilder};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// A test that passed or a step of a build, whatever its name says.
    Routine,
    /// Source code or a diff, which may say anything.
    Quote,
    /// The lines below were logged by a test, which may have passed.
    Logged,
    /// Go names each test as it starts. What follows is that test's output.
    TestStart,
    /// A failed test's name, ahead of its report.
    Failure,
    /// The same, once the failures are being listed. Before that it is only a name.
    Numbered,
    /// A failed test's name, whose report is elsewhere.
    FailedName,
    /// The reports of failures follow.
    Listing,
    /// How many tests failed and passed.
    Counts,
    /// Says what went wrong.
    Cause,
    /// As a compiler or a linter says it, of one place.
    Complaint,
    /// A line from a Go test, which is an error if the test fails.
    TestLog,
    /// Anything that is said of a place.
    Remark,
    /// The next line says what went wrong.
    Announcement,
    /// A value that a test expected or got.
    Value,
    /// Says that something failed, but not why.
    Verdict,
    Warning,
    /// A verdict on a watcher's build, or on the program that it runs.
    Broken,
    /// Where the problem above is.
    Frame,
    /// Where the problem below is. The last one is the innermost.
    FrameAhead,
    /// Node gives the place of an uncaught error first, with its source below.
    PlaceAhead,
    /// The file that the problems below are in.
    Heading,
    /// A watcher begins another build, or says that the last was clean.
    Rebuild,
    /// A watcher's build is over, and the next will begin without a word.
    BuildEnd,
}

use Role::{
    Announcement, Broken, BuildEnd, Cause, Complaint, Counts, FailedName, Failure, Frame,
    FrameAhead, Heading, Listing, Logged, Numbered, PlaceAhead, Quote, Rebuild, Remark, Routine,
    TestLog, TestStart, Value, Verdict, Warning,
};

/// The first rule that matches wins. Groups: `file`, `line`, `column`, and `message`, which is
/// the whole line when a rule has none. `PLACE` stands for `file:line` or `file:line:column`.
#[rustfmt::skip]
const RULES: &[(Role, &str)] = &[
    // Watchers
    (Rebuild, r"File change detected|Starting compilation|Found 0 errors|^ RERUN |\[nodemon\] (?:re)?starting|^Restarting '|^\[Running[ :]|^(?:\[watch\] )?build started"),
    (Rebuild, r"\[vite\] (?:\(\w+\) )?(?:hmr update|page reload|server restarted)|[Cc]ompiled (?:successfully|with \d+ warning)|^ *✓ Compiled |^ *Compiling\.\.\.|Detected change in|changed, reloading|detected changes in"),
    (Broken, r"\[nodemon\] app crashed|^Failed running '|^Node\.js v[\d.]+$|[Cc]ompiled with [1-9]\d* errors?|^\s*(?:✗ )?Build failed (?:with \d+ errors?:|in \d\S*)$"),
    (BuildEnd, r"^Ran all test suites"),
    (Complaint, r"\[vite\] (?:\(\w+\) )?(?:Internal server|Pre-transform) error: (?<message>.+)"),
    (Frame, r"^  File: PLACE$"),
    // Test runners
    (Counts, r"^\s*Tests:? +\d+ (?:failed|passed|skipped)|^test result: |^=* ?\d+ (?:failed|passed|errors?)\b.* in \d|^\s+\d+ (?:passing|failing|failed|passed)(?: \(.*\))?$|^(?:#|ℹ) (?:pass|fail) \d+$"),
    (Counts, r"^Ran \d+ tests? in |^FAILED \(\w+=\d|^(?:\[\w+\] )?Tests run: \d+, Failures: \d+, Errors: \d+, Skipped: \d+$|^\d+ (?:examples?|runs|tests?), .*\d+ failures?|^Tests: \d+, Assertions: "),
    (Routine, r"^test .* \.\.\. (?:ok$|ignored)|\.\.\. (?:ok|OK)$|^\s*(?:✓|✔|√|ok\s|PASS\b|--- (?:PASS|SKIP)|# Subtest: )|::.* (?:PASSED|SKIPPED|XFAIL)\b|^(?:PASSED|SKIPPED|XFAIL) |^\s*\[\d+/\d+\] .* › "),
    (Routine, r"^\s*(?:Compiling|Checking|Download(?:ing|ed)|Installing|Fetching|Collecting|Unpacking) [^:]*$|^warning: .* generated \d+ warning"),
    (TestStart, r"^=== (?:RUN|CONT|NAME) +(?<message>\S+)"),
    (Logged, r"^\s+(?:● Console$|console\.\w+(?: \S+)?$)|^std(?:out|err) \| |^-+ (?:Captured|live log) |^=+ (?:warnings summary|PASSES) ="),
    (Listing, r"^There (?:was|were) \d+ (?:failure|error)s?:|^(?:\[\w+\] )?(?:[Ff]ailures|Errors|Failed tests|Tests in error): *$|^=+ (?:FAILURES|ERRORS) =|^✖ failing tests:"),
    (Verdict, r"^✖ \d+ problems?|^ FAIL  Tests failed"),
    (Failure, r"^\s+\d+\) (?:\[.*\] › )?(?<file>\S+):(?<line>\d+):(?<column>\d+) › (?<message>.+?)(?: (?:─)+)?\s*$"),
    (Failure, r"^\s*(?:● |✖ |✗ |--- FAIL: |not ok \d+ (?:- )?)(?<message>.+?)(?: \([\d.]+m?s\))?$"),
    (Failure, r"^ FAIL  (?<message>.* [>\[] .+)"),
    (Failure, r"^_{3,} (?:ERROR at \w+ of )?(?<message>.+) _{3,}$"),
    (Failure, r"^---- (?<message>\S+) stdout ----$"),
    (Failure, r"^(?:FAIL|ERROR): (?<message>\w+) \([\w.]+\)"),
    (Failure, r"^\s*(?:\[\w+\] )?(?<message>\S.*?)(?: \[FAIL\]|\s+(?:-- )?Time elapsed.*<<< (?:FAILURE|ERROR)!| > .* FAILED)$"),
    (Numbered, r"^\s*\d+\)(?: (?<message>.*?):?)?$"),
    (FailedName, r"^test (?<message>\S+) \.\.\. FAILED"),
    (FailedName, r"^(?:FAILED|ERROR) \S+?::(?<message>[^\s\[]+(?:\[.*?\])?)(?: |$)"),
    (Complaint, r"^✘ \[ERROR\] (?<message>.+)"),
    (Verdict, r"^\s*(?:✘|✕|×) |\.\.\. (?:FAIL|ERROR)$|::\S+ (?:FAILED|ERROR)\b|^\s*FAIL(?:ED)?(?:$|\s)"),
    (Announcement, r"^\s*(?:Failure|Error|error):(?: \|-)? *$|^\* What went wrong:|^CMake Error.*:$"),
    (Announcement, r"thread '.*' (?:\(\d+\) )?panicked at PLACE:$"),
    (Cause, r"^E {3,}(?<message>\S.*)"),
    (Cause, r"^\s*(?:expect\(.*\)\.[\w.]+\(.*\)(?: // .*)?$|Test timeout of \d+ms exceeded|Failure/Error: |Failed asserting )"),
    (Value, r"^\s+(?:Expected|Received)(?: [a-z]+)?: +\S"),
    (Frame, r"^\s+Error Trace:\s+PLACE$"),
    (TestLog, r"^\s+(?<file>[\w.-]+\.go):(?<line>\d+): (?<message>.+)"),
    // What only passes a failure on
    (Verdict, r"^error: (?:could not compile|aborting due to|(?:doc)?test failed|\d+ targets? failed)|g?make(?:\[\d+\])?: (?:\*\*\* (?:\[|Waiting)|Target )|^collect2: error|^ninja: build stopped|^rake aborted"),
    (Verdict, r"^npm (?:error|ERR!)(?: *$| (?:code |errno |path |command |argv |node |npm |workspace |location |Exit status|Failed at|This is |A complete log|Lifecycle |Test failed|\S+@\S+ \S+: `|  ))|ELIFECYCLE|ERR_PNPM_RECURSIVE"),
    (Verdict, r"(?i:(?:exit(?:ed)?|return(?:ed)?) (?:with )?(?:non-zero )?(?:exit )?(?:code|status|value)?:? ?\(?[1-9]\d*\b|non-zero (?:exit|code|status)|\b(?:build|run|tests?|job|command) failed(?:$|[.:!]| in | with exit)|BUILD FAILURE|there are test failures)"),
    (Verdict, r"^(?:Found )?[1-9]\d* errors?(?:$|\.| in | generated)|Found [1-9]\d* errors?\. Watching|^\s*Test (?:Suites|Files):? +\d+ failed|^Failed(?:$|: +\S+$)"),
    // Compilers and linters
    (Quote, r"^\s*>?\s*\d*\s*(?:\||│|╵)(?: |$)|^(?:\+\+\+|---|@@|diff --git) |^\+ |^E *$"),
    (Complaint, r"^error\[[\w-]+\]: "),
    (Cause, r"^error: (?<message>.+)"),
    (Warning, r"^warning(?:\[[\w-]+\])?: (?<message>.+)"),
    (Frame, r"^\s*(?:--> |╭─\[ ?)PLACE(?: ?\])?$"),
    (Frame, r"^    (?<file>[^\s:][^:]*\.\w+):(?<line>\d+):(?<column>\d+):$"),
    (Complaint, r"^\s*\[(?:[A-Z_]+_ERROR|(?:UNRESOLVED|MISSING)_[A-Z]+)\] (?<message>.+)"),
    (Announcement, r"^ERROR(?:\[\w+\])? in (?<file>\S+) (?<line>\d+):(?<column>\d+)(?:-[\d:]+)?$"),
    (Complaint, r"^(?<file>\S.*?)\((?<line>\d+),(?<column>\d+)\): error:? (?<message>.+)"),
    (Warning, r"^(?<file>\S.*?)\((?<line>\d+),(?<column>\d+)\): warning:? (?<message>.+)"),
    (Complaint, r"^\s*PLACE - error:? (?<message>.+)"),
    (Complaint, r"^error (?<message>TS\d+: .+)"),
    (Complaint, r"^(?:\[ERROR\]|e:) (?<file>\S.*?):\[?(?<line>\d+)[,:](?<column>\d+)\]? (?<message>.+)"),
    (Complaint, r"^PLACE: (?:fatal )?error(?:\[\w+\])?: (?<message>.+)"),
    (Warning, r"^\s*PLACE: (?:warning: (?<message>.+)|\w*Warning: )"),
    (Quote, r"^PLACE: note: "),
    (Complaint, r"^(?<file>[^\s:]+\.\w+):(?<line>\d+):(?<column>\d+): (?<message>.+)"),
    (Complaint, r"^(?:[A-Z]{1,5}\d{3,4} (?:\[\*\] )?[A-Z`]|invalid-syntax: )"),
    (Heading, r"^(?<file>/[^:]+\.(?:[cm]?[jt]sx?|vue|svelte|astro))$"),
    (Complaint, r"^\s+(?<line>\d+):(?<column>\d+)\s+error\s+(?<message>.+)"),
    (Warning, r"^\s+(?<line>\d+):(?<column>\d+)\s+warning\s+(?<message>.+)"),
    (Cause, r": (?:undefined reference to|multiple definition of|Assertion .* failed)|make(?:\[\d+\])?: \*\*\* \w|(?:sh|: line \d+): .*: (?:command )?not found$"),
    // Stacks
    (PlaceAhead, r"^(?<file>(?:file://)?/[^:]+\.[cm]?[jt]sx?):(?<line>\d+)$"),
    (FrameAhead, r#"^\s+File "(?<file>.+)", line (?<line>\d+)"#),
    (FrameAhead, r"^(?<file>\S.*\.py):(?<line>\d+): in \S+$"),
    (Frame, r"^(?<file>\S.*\.py):(?<line>\d+): \w*$"),
    (Frame, r"^\s+at \S+\((?<file>[\w$.]+):(?<line>\d+)\)"),
    (Frame, r"^\s+(?:at )?\S.*? \((?<file>.+):(?<line>\d+):(?<column>\d+)\)(?: \{)?$"),
    (Frame, r"^\s+(?:at (?:async )?|❯ (?:[\w$.<>]+ )?)(?<file>.+):(?<line>\d+):(?<column>\d+)(?: \{)?$"),
    (Frame, r"^\s+at .* in (?<file>.+):line (?<line>\d+)$"),
    (Frame, r"^\s*(?:from |# )?(?<file>[^\s:][^:]*\.(?:rb|go|php)):(?<line>\d+)(?:$|:in | \+0x)"),
    (Frame, r"^\s+at [\w<]\S*(?: \S+)*\)$"),
    (Cause, r"^(?:panic|fatal|fatal error): |^\s*(?:Uncaught |Caused by: |Exception (?:in thread .*|during run:) )?[\w.:\\]*(?:Error|Exception)(?: \[\w+\])?: \S"),
    (Warning, r"\bWARN(?:ING)?\b|^npm warn|(?:^|[:\])] |\[)\w*[Ww]arning[:\]]"),
    (Remark, r"^(?<file>[\w./-]+\.[a-z]{1,6}):(?<line>\d+):? (?<message>[A-Za-z'`].+)"),
];

const PLACE: &str = r"(?<file>(?:file:)?[^\s:][^:]*):(?<line>\d+)(?::(?<column>\d+))?";

/// Over bytes and without Unicode classes, a pattern is small and quick.
pub fn compile(pattern: &str) -> Regex {
    RegexBuilder::new(pattern)
        .unicode(false)
        .build()
        .expect("the pattern is valid")
}

fn expanded(pattern: &str) -> String {
    pattern.replace("PLACE", PLACE)
}

/// All the rules, for one search of a line.
#[derive(Clone)]
pub struct Rules(Arc<RegexSet>);

static SHARED: LazyLock<Rules> = LazyLock::new(|| Rules::with_cache(1 << 20));
/// Each is compiled when a line first needs its groups.
static EACH_RULE: [OnceLock<Regex>; RULES.len()] = [const { OnceLock::new() }; RULES.len()];

pub struct Match<'a> {
    pub role: Role,
    pub file: Option<&'a str>,
    /// `line` or `line:column`.
    pub position: Option<String>,
    pub message: &'a str,
}

impl Rules {
    /// A long log is read twice as fast with a large cache, which should not outlive it.
    pub fn for_log(line_count: usize) -> Self {
        if line_count > 10_000 {
            Self::with_cache(8 << 20)
        } else {
            SHARED.clone()
        }
    }

    fn with_cache(bytes: usize) -> Self {
        let mut set = RegexSetBuilder::new(RULES.iter().map(|(_, pattern)| expanded(pattern)));
        let set = set.unicode(false).dfa_size_limit(bytes).build();
        Self(set.expect("the rules are valid").into())
    }

    pub fn find(&self, text: &str) -> Option<Rule> {
        let matched = self.0.matches(text.as_bytes());
        matched
            .matched_any()
            .then(|| matched.iter().next().map(Rule))?
    }
}

#[derive(Clone, Copy)]
pub struct Rule(usize);

impl Rule {
    pub fn role(self) -> Role {
        RULES[self.0].0
    }

    /// For a text that it was found for. This takes longer than finding it.
    pub fn apply(self, text: &str) -> Match<'_> {
        let Self(index) = self;
        let (role, pattern) = RULES[index];
        let has_groups = role != Quote && (pattern.contains("(?<") || pattern.contains("PLACE"));
        let regex =
            has_groups.then(|| EACH_RULE[index].get_or_init(|| compile(&expanded(pattern))));
        let groups = regex.and_then(|regex| regex.captures(text.as_bytes()));
        let group = |name| text.get(groups.as_ref()?.name(name)?.range());
        let position = group("line").map(|line| match group("column") {
            Some(column) => [line, column].join(":"),
            None => line.to_owned(),
        });
        Match {
            role,
            file: group("file"),
            position,
            message: group("message").unwrap_or(text).trim(),
        }
    }
}
