//! `tests/server/causes.rs` has the logs of real tools.

use std::path::Path;

use proptest::{prelude::*, test_runner::RngSeed};

use super::{Condensed, Setting, Study, latest_build};
use crate::model::log::Severity;

fn failed() -> Setting<'static> {
    Setting {
        folder: Path::new("/app"),
        passing: None,
        has_passed: false,
        may_rebuild: false,
    }
}

fn study(log: &str) -> Study {
    Study::of(&|sink| log.lines().for_each(sink), failed())
}

fn condense(log: &str) -> Condensed {
    study(log).condensed
}

/// Each diagnostic as `LINE SEVERITY LOCATION MESSAGE`.
fn scan(log: &str) -> Vec<String> {
    let described = study(log).diagnostics.into_iter().map(|found| {
        let severity = if found.severity == Severity::Error {
            "E"
        } else {
            "W"
        };
        let location = found.location.as_deref().unwrap_or("-");
        format!("{} {severity} {location} {}", found.line, found.message)
    });
    described.collect()
}

/// The template `count` times, with `#` as the number.
fn numbered(template: &str, count: usize) -> String {
    (1..=count)
        .map(|number| template.replace('#', &number.to_string()) + "\n")
        .collect()
}

#[test]
fn a_small_log_comes_whole() {
    for log in [
        "",
        "one\n\n\n}\n}\nerror: two",
        numbered("#", 900).trim_end(),
    ] {
        assert_eq!(condense(log).text(log.len().max(100)), log);
    }
}

#[test]
fn only_equal_lines_are_folded() {
    let disks = [91, 92, 93, 94, 100, 95, 96, 97, 98, 99].iter().zip(1..);
    let disks: String = disks
        .map(|(full, node)| format!("node {node}: disk {full}% full\n"))
        .collect::<Vec<_>>()
        .concat();
    let text = condense(&(numbered("waiting", 50) + &disks)).text(1000);
    assert_eq!(
        text,
        format!("waiting [repeated 50 times]\n{}", disks.trim_end())
    );
}

#[test]
fn one_clear_failure_takes_little_of_the_budget() {
    let passes = numbered("test adds_# ... ok", 3000);
    let text = condense(&format!("{passes}a.c:3:1: error: no such member\n{passes}")).text(16_000);
    assert!(
        text.contains("no such member") && text.len() < 2000,
        "{text}"
    );
}

#[test]
fn a_wrappers_prefix_hides_no_format() {
    for prefix in [
        "[web] ",
        "web-1  | ",
        "@shop/web:test: ",
        "apps/web test: ",
        "2026-03-04T10:11:12.123Z ",
        "[10:11:12] [web] ",
    ] {
        let log = format!("{prefix}error[E0308]: mismatched types\n{prefix} --> src/b.rs:20:9");
        assert_eq!(
            scan(&log),
            ["1 E src/b.rs:20:9 error[E0308]: mismatched types"],
            "{prefix}"
        );
    }
}

/// The first error's place in each build that is broken, and whether the last one is clean.
fn builds(log: &str) -> (Vec<String>, bool) {
    let setting = Setting {
        may_rebuild: true,
        ..failed()
    };
    let up_to = |count| latest_build(&|sink| log.lines().take(count).for_each(sink), setting);
    let states: Vec<_> = (0..=log.lines().count()).filter_map(up_to).collect();
    let builds = states.chunk_by(|one, next| one.is_empty() == next.is_empty());
    let places = builds
        .filter_map(|build| Some(build.last()?.first()?.location.clone().unwrap_or_default()));
    (places.collect(), states.last().is_some_and(Vec::is_empty))
}

#[test]
fn a_watcher_is_broken_only_until_its_next_good_build() {
    for (log, places) in [
        (
            include_str!("../../../tests/logs/watchers/esbuild.log"),
            &["src/index.js:1:10", "src/index.js:1:7"][..],
        ),
        (
            include_str!("../../../tests/logs/watchers/webpack.log"),
            &["./src/index.js:1:10", "./src/index.js:1:0"],
        ),
        (
            include_str!("../../../tests/logs/watchers/vite-build.log"),
            &["src/index.js:1:11", "src/index.js:1:8"],
        ),
        (
            include_str!("../../../tests/logs/watchers/nodemon.log"),
            &["/app/s.js:2", "/app/s.js:2", "/app/s.js:2:1"],
        ),
        (
            include_str!("../../../tests/logs/watchers/mocha.log"),
            &["a.js:1:31"],
        ),
        (
            include_str!("../../../tests/logs/watchers/tsx.log"),
            &["/app/a.ts:1:10"],
        ),
    ] {
        let (broken, ends_clear) = builds(log);
        assert_eq!(broken, places);
        assert!(ends_clear, "{log}");
    }
}

#[test]
fn a_long_line_loses_its_middle() {
    let log = ["é".repeat(400), "x".repeat(5000), "ü".repeat(200)].concat();
    assert_eq!(
        condense(&log).text(16_000),
        format!("{} […] {}", "é".repeat(400), "ü".repeat(200))
    );
}

#[test]
fn an_error_survives_among_decoys() {
    let decoys = numbered(
        "test error_# ... ok\na.c:#:1: warning: unused 'v#'\nERROR retry #\nError: port # closed",
        2000,
    );
    let log = format!("first\n{decoys}before\nb.c:7:2: error: no such member\nafter\n{decoys}last");
    let text = condense(&log).text(3000);
    assert!(
        text.starts_with("first\n") && text.ends_with("\nlast"),
        "{text}"
    );
    assert!(
        text.contains("before\nb.c:7:2: error: no such member\nafter"),
        "{text}"
    );
}

#[test]
fn a_long_diff_comes_before_repeated_errors() {
    let decoys = numbered(
        "Error: socket # closed\n    at one\n    at two\n    at three, in a library",
        200,
    );
    let log = format!(
        "{decoys}Error: not equal\n{}+ tax: 19\n{decoys}",
        numbered("  field #", 12)
    );
    assert!(condense(&log).text(4000).contains("+ tax: 19"));
}

#[test]
fn the_smallest_budget_goes_to_the_error() {
    let log = numbered("step #", 500) + "error: disk full\n" + &numbered("step #", 500);
    assert!(condense(&log).text(100).contains("\nerror: disk full\n"));
}

#[test]
fn an_eslint_error_comes_with_its_file() {
    let warnings = numbered("  #:1  warning  Unexpected console  no-console", 900);
    let log = format!(
        "/app/a.js\n{warnings}/app/b.js\n{warnings}  901:5  error  Bad  no-undef\n{warnings}"
    );
    assert!(condense(&log).text(1000).contains("/app/b.js"));
    let found = scan(&log);
    assert_eq!(found.len(), 200);
    assert_eq!(found[0], "1803 E /app/b.js:901:5 Bad  no-undef");
    assert_eq!(found[1], "2 W /app/a.js:1:1 Unexpected console  no-console");
}

#[test]
fn finds_rust_problems() {
    let log = "\
warning: unused import
 --> src/a.rs:1:5
error[E0308]: mismatched types
  --> src/b.rs:20:9
   |
20 |     log(\"ERROR\")
warning: `shop` (lib) generated 1 warning
error: could not compile `shop`
test adds ... FAILED
thread 'adds' (77) panicked at src/c.rs:3:5:
assertion `left == right` failed";
    assert_eq!(
        scan(log),
        [
            "3 E src/b.rs:20:9 error[E0308]: mismatched types",
            "11 E src/c.rs:3:5 assertion `left == right` failed",
            "1 W src/a.rs:1:5 unused import",
        ]
    );
}

#[test]
fn finds_problems_on_one_line() {
    for (line, expected) in [
        (
            "src/a.ts(3,7): error TS2322: Wrong type.",
            "1 E src/a.ts:3:7 TS2322: Wrong type.",
        ),
        (
            "src/a.ts:3:7 - error TS2322: Wrong type.",
            "1 E src/a.ts:3:7 TS2322: Wrong type.",
        ),
        (
            "my dir/a.c:1:10: fatal error: b.h: No such file",
            "1 E my dir/a.c:1:10 b.h: No such file",
        ),
        ("a.py:4: error: Missing return", "1 E a.py:4 Missing return"),
        (
            "./main.go:5:2: undefined: x",
            "1 E ./main.go:5:2 undefined: x",
        ),
        (
            "bash: line 1: crago: command not found",
            "1 E - bash: line 1: crago: command not found",
        ),
        (
            "src/a.js:639 Insert `;` (semi)",
            "1 E src/a.js:639 Insert `;` (semi)",
        ),
        (
            "--- FAIL: TestAdd (0.00s)",
            "1 E - --- FAIL: TestAdd (0.00s)",
        ),
    ] {
        assert_eq!(scan(line), [expected]);
    }
}

#[test]
fn finds_python_problems() {
    let long = ">       assert f() == 2\nE       assert 1 == 2\nE        +  where 1 = f()\n\nt.py:9: AssertionError";
    assert_eq!(scan(long), ["2 E t.py:9 assert 1 == 2"]);
    let short = "t.py:9: in test_f\n    f()\nlib.py:2: in f\n    d['k']\nE   KeyError: 'k'";
    assert_eq!(scan(short), ["5 E lib.py:2 KeyError: 'k'"]);
    let traceback = "Traceback (most recent call last):\n  File \"a.py\", line 3, in f\n    log(ERROR)\nshop.Empty: cart";
    assert_eq!(scan(traceback), ["4 E a.py:3 shop.Empty: cart"]);
}

#[test]
fn places_a_javascript_error_in_the_projects_own_code() {
    let log = "\
  1) a.spec.js:3:1 › adds ────
    TypeError: x is not a function
    > 4 | throw new Error('failed to add');
        at run (/app/node_modules/lib/index.js:1:1)
        at add (/app/a.spec.js:4:9)
        at /app/a.spec.js:8:1";
    assert_eq!(
        scan(log),
        ["2 E /app/a.spec.js:4:9 TypeError: x is not a function"]
    );
}

#[test]
fn success_has_no_diagnostics() {
    let log = "\
   Compiling thiserror v2.0.0
test error::failed_to_parse ... ok
test result: ok. 3 passed; 0 failed; 0 ignored
t.py::test_level[ERROR] PASSED [ 50%]
  ✓  1 a.spec.js:3:1 › shows Error: FAILED (2ms)
gcc -Werror -c error.c
Found 0 errors.";
    assert_eq!(scan(log), [""; 0]);
}

fn any_log() -> impl Strategy<Value = Vec<String>> {
    let line = prop_oneof![
        "[a-c é😀]{0,30}",
        "(error: |warning: |E   |FAILED |  File \"a\", line 1)[a-z😀]{0,9}",
        "get [0-9]{2}%",
        (0..900_usize).prop_map(|length| "😀".repeat(length)),
    ];
    let runs = prop::collection::vec((line, 1..4_usize), 0..200);
    runs.prop_map(|runs| {
        runs.into_iter()
            .flat_map(|(line, count)| vec![line; count])
            .collect()
    })
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 128,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn the_budget_always_holds(log in any_log(), small in 100..400_usize, large in 400..=16_000_usize) {
        let condensed = condense(&(log.join("\n") + "\nend"));
        for budget in [small, large] {
            let text = condensed.text(budget);
            prop_assert!((1..=budget).contains(&text.len()));
        }
    }

    #[test]
    fn every_line_is_shown_or_said_to_be_left_out(count in 1..6000_usize, budget in 100..=16_000_usize) {
        let mut next = 1;
        for line in condense(&numbered("#", count)).text(budget).lines() {
            let numbers: Vec<usize> = line.split([' ', '-']).filter_map(|word| word.parse().ok()).collect();
            prop_assert_eq!(numbers[0], next);
            next = numbers[numbers.len() - 1] + 1;
        }
        prop_assert_eq!(next, count + 1);
    }
}
