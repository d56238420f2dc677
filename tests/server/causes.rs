//! Finding why a run failed, in what real tools have printed (`tests/logs`).

use crate::harness::*;

const LOGS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/logs");

/// Prints a log as if its tool had run in the project's folder.
fn replaying(file: &str) -> String {
    format!("gzip -dcf '{LOGS}/{file}' | sed \"s|/project/|$PWD/|g\"")
}

/// Runs the script `next` in a session, each time as the same action.
fn one_action(server: &TestServer) -> impl Fn(&str) -> Value {
    let (action, session) = (server.action("bash next"), server.session());
    move |script| {
        server.scratch.write("project/next", script);
        server.press(&action, json!({"sessionId": session})).ok()
    }
}

fn digest_of(server: &TestServer, run: &Value) -> String {
    server.digest(run["runId"].text())
}

#[test]
fn the_cause_in_each_tools_log_is_in_a_short_digest_and_on_the_card() {
    let server = TestServer::start();
    let folder = server.scratch.expand("{root}/project/");
    let index = std::fs::read(format!("{LOGS}/tuned/index.json")).unwrap();
    for log in serde_json::from_slice::<Vec<Value>>(&index).unwrap() {
        let run = one_action(&server);
        let replay = |field: &str| replaying(&format!("tuned/{}", log[field].text()));
        let alone = run(&(replay("file") + "; exit 1"));
        let passed = run(&replay("passing"));
        let after_pass = run(&(replay("file") + "; exit 1"));
        let expected = log["expected"].as_array().unwrap().iter();
        let expected: Vec<_> = expected
            .map(|line| line.text().replace("/project/", &folder))
            .collect();
        assert!(digest_of(&server, &passed).len() < 4500, "{}", log["file"]);
        for run in [alone, after_pass] {
            let digest = digest_of(&server, &run);
            expected
                .iter()
                .for_each(|line| assert_contains(&digest, line.trim()));
            let first = &run["errors"][0];
            let path = format!("runs/{}/lines?from={}", run["runId"].text(), first["line"]);
            let shown = format!(
                "{} {}",
                server.get(path).ok()["lines"][0]["text"].text(),
                first["message"].text()
            );
            assert!(
                expected.iter().any(|line| shown.contains(line.trim())),
                "{}: {first}",
                log["file"]
            );
            let location = first["location"].as_str().unwrap_or_default();
            assert!(
                !location.starts_with('/') || location.starts_with(&folder),
                "{first}"
            );
            assert_lacks(location, "node_modules");
            // Go prints no counts.
            if log["tool"] != "go test" {
                let counts = |of: &Value| [of["failed"].clone(), of["passed"].clone()];
                assert_eq!(counts(&run["tally"]), counts(&log), "{}", log["file"]);
            }
            let names = run["tally"]["failedTests"].as_array().map(Vec::len);
            assert_eq!(json!(names), log["failed"], "{}", run["tally"]);
        }
    }
}

#[test]
fn what_the_last_passing_run_printed_too_is_not_the_cause() {
    let server = TestServer::start();
    let run = one_action(&server);
    let noise =
        "seq 3000; for name in cache queue mail; do echo \"FATAL Error: $name is down\"; done";
    let failure = format!("echo 'the schema is invalid'; {noise}; exit 1");
    assert_contains(run(&failure)["errors"][0]["message"].text(), "is down");
    run(noise);
    for _ in 0..2 {
        run(&failure).has(json!({"errors": [{"line": 1, "message": "the schema is invalid"}]}));
    }
}

#[test]
fn a_truncated_run_has_its_errors_and_a_large_one_gets_them_after_its_end() {
    let server = TestServer::start();
    let run = one_action(&server);
    let cause =
        json!({"truncated": true, "errors": [{"line": 1, "location": "a.c:3:1", "message": "x"}]});
    run("echo 'a.c:3:1: error: x'; seq 200000; exit 1").has(cause.clone());
    let large = run("echo 'a.c:3:1: error: x'; seq -f %0200g 20000; exit 1");
    wait_until("its errors", || {
        covers(&server.result(large["runId"].text()), &cause)
    });
}

#[test]
fn a_watchers_errors_are_those_of_its_latest_build() {
    let server = TestServer::start();
    for (tool, place) in [
        ("tsc-watch", "src/total.ts:2:3"),
        ("vite-dev", "src/greet.ts:1:35"),
    ] {
        let step = |name| {
            format!(
                "{}; until [ -e {tool}{name} ]; do sleep .02; done",
                replaying(&format!("watchers/{tool}{name}.log"))
            )
        };
        let command = ["-1-clean", "-2-broken", "-3-mended"].map(step).join("; ");
        let id = server.begin(
            Some(&server.session()),
            json!({"command": command, "longRunning": true}),
        );
        let go_on = |name| server.scratch.write(&format!("project/{tool}{name}"), "");
        let fix = || server.post(format!("runs/{id}/fix"), json!({}));
        let listed = || server.get(format!("runs/{id}/diagnostics")).ok()["diagnostics"].clone();
        fix().refused(409, "run_not_failed");

        go_on("-1-clean");
        let error = wait_for("an error", || server.result(&id)["errors"].get(0).cloned());
        assert!(error["location"].text().ends_with(place), "{error}");
        assert!(listed().as_array().unwrap().contains(&error));
        fix().is(202);

        go_on("-2-broken");
        wait_until("it to clear", || server.result(&id)["errors"].is_null());
        assert_eq!(listed(), json!([]));
        fix().refused(409, "run_not_failed");
    }
}

#[test]
fn a_count_of_none_in_the_passing_run_excuses_no_other_count() {
    let server = TestServer::start();
    let run = one_action(&server);
    let script = |count| {
        format!("echo 'ERROR: no cache'; echo 'upload finished: {count} errors'; exit {count}")
    };
    run(&script(0));
    run(&script(7)).has(json!({"errors": [{"line": 2}]}));
}

#[test]
fn a_place_gives_its_lines_only_from_inside_the_project() {
    let scratch = Scratch::new()
        .file("project/src/a b.c", &"line\r\n".repeat(20))
        .file("project/pkg/sum_test.go", "one\ntwo\n")
        .file("project/web/index.ts", "")
        .file("project/api/index.ts", "")
        .file("project/web/src/a b.c", "other\n")
        .file("project-other/secret", "hush\n");
    scratch.in_project("ln -s ../project-other/secret link; mkfifo pipe");
    let server = scratch.start();
    let run = server.run("true");
    let at = |location: &str| {
        let location = server.scratch.expand(location).replace(' ', "%20");
        server.get(format!(
            "runs/{}/source?location={location}",
            run["runId"].text()
        ))
    };
    let path = server.scratch.expand("{root}/project/src/a b.c");
    let lines: Vec<_> = (6..=14)
        .map(|line| json!({"line": line, "text": "line"}))
        .collect();
    for location in [
        "src/a b.c:10:3",
        "./src/a b.c:10:3",
        "{root}/project/src/a b.c:10:3",
    ] {
        at(location)
            .ok()
            .has(json!({"path": path, "line": 10, "column": 3, "lines": lines}));
    }
    at("sum_test.go:2")
        .ok()
        .has(json!({"column": 1, "lines": [{"text": "one"}, {"text": "two"}]}));
    assert_contains(&at("index.ts:1").refused(404, "not_found"), "may be any of");
    assert_contains(
        &at("sum_test.go:9").refused(404, "not_found"),
        "only 2 lines",
    );
    for location in ["gone.c:1", "pipe:1", "src:1"] {
        at(location).refused(404, "not_found");
    }
    for location in [
        "../project-other/secret:1",
        "link:1",
        "{root}/project-other/secret:1",
        "/gone:1",
    ] {
        at(location).refused(403, "path_not_allowed");
    }
    at("src/a b.c").refused(400, "invalid_query");

    let run = server.run("cd ./web && true");
    server
        .get(format!(
            "runs/{}/source?location=src/a%20b.c:1",
            run["runId"].text()
        ))
        .ok()
        .has(json!({"lines": [{"text": "other"}]}));
}
