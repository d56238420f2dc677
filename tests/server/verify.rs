//! Verify, over REST and on the command line.

use crate::harness::*;

fn start(commands: &[(&str, &str)]) -> TestServer {
    let server = Scratch::new().repository("echo x >a; commit").start();
    server.action("touch ../other");
    for (name, command) in commands {
        server.action(json!({"name": name, "command": command, "verify": true}));
    }
    server
}

#[test]
fn it_cannot_be_combined_with_what_needs_a_person() {
    let server = TestServer::start();
    for field in ["confirm", "interactive", "longRunning"] {
        let action = json!({"name": "Tests", "command": "true", "verify": true, field: true});
        assert_contains(
            &server
                .post("quick-actions", action)
                .refused(400, "invalid_action"),
            field,
        );
    }
    server
        .post("verify", json!({"projectId": server.project()}))
        .refused(409, "nothing_to_verify");
}

#[test]
fn it_runs_all_in_order_and_their_output_makes_none_of_them_stale() {
    let server = start(&[
        ("Tests", "echo 1 >>order; false"),
        ("Build", "echo 2 >>order; touch out; sleep 1"),
    ]);
    let session = server.session();
    let summary = server.post("verify", json!({"sessionId": session})).ok();
    summary.has(json!({"success": false, "runs": [{"name": "Tests", "status": "failed", "stale": null}, {"status": "succeeded"}]}));
    assert_eq!(server.scratch.read("project/order"), "1\n2\n");
    assert!(!server.scratch.path("other").exists());
    server.messages(&session).has(
        json!([{"stale": false}, {"stale": false}, {"role": "verification", "success": false}]),
    );
    server.scratch.write("project/out", "mine");
    wait_until("both to be stale", || {
        server.messages(&session).each("stale")[..2] == [true, true]
    });
}

#[test]
fn a_tracked_file_that_a_later_run_changes_makes_the_earlier_stale() {
    let server = start(&[("Tests", "true"), ("Format", "echo y >a")]);
    let summary = server
        .post("verify", json!({"projectId": server.project()}))
        .ok();
    assert_eq!(summary["runs"].each("stale"), [true, true]);
}

#[test]
fn a_session_has_one_at_a_time_and_stopping_a_run_ends_it() {
    let server = start(&[("Tests", "sleep 300"), ("Build", "true")]);
    let session = server.session();
    let press = || server.post("verify", json!({"sessionId": session, "wait": false}));
    press().is(202);
    press().refused(409, "already_running");
    let card = wait_for("the card", || {
        server.messages(&session).items().first().cloned()
    });
    server.cancel(card["runId"].text());
    let summary = wait_for("the summary", || {
        server.messages(&session).items().get(1).cloned()
    });
    summary.has(json!({"success": false, "runs": [{"status": "cancelled"}, {"runId": null}]}));
}

#[test]
fn the_command_fails_if_any_does_and_prints_only_what_an_agent_may_see() {
    let server = start(&[
        ("Lint", "echo quiet"),
        (
            "Tests",
            "test -e ok || { echo API_TOKEN=hunter2hunter2 broke; false; }",
        ),
    ]);
    server.action(json!({"name": "Private", "command": "test -e ok || { echo hush; false; }", "verify": true, "shareWithAgent": false}));
    let failed = server.scratch.cli_in("project/deep", &["verify"]);
    assert_eq!(failed.code, Some(1));
    for part in [
        "✓ Lint",
        "✗ Tests: Failed",
        "] broke",
        "held back",
        "Verify: 1 of 3 passed",
    ] {
        assert_contains(&failed.stdout, part);
    }
    ["quiet", "hunter2", "hush"]
        .iter()
        .for_each(|part| assert_lacks(&failed.stdout, part));

    assert_contains(&server.scratch.cli(&["verify", "--raw"]).stdout, "hush");
    assert_eq!(server.scratch.cli_in("home", &["verify"]).code, Some(3));

    server.scratch.write("project/ok", "");
    let passed = server.scratch.cli(&["verify", "--json"]);
    assert_eq!(passed.code, Some(0));
    serde_json::from_str::<Value>(&passed.stdout)
        .unwrap()
        .has(json!({"success": true}));
}

#[test]
fn the_command_serves_as_a_git_hook_and_its_end_stops_the_run() {
    let server = start(&[("Tests", "test -e slow && sleep 300; grep -q good a")]);
    let scratch = &server.scratch;
    let program = scratch.command(&[]).get_program().display().to_string();
    scratch.in_project(&format!("printf '#!/bin/sh\\nexec {program} verify' >.git/hooks/pre-commit; chmod +x .git/hooks/pre-commit"));
    let commits = scratch.in_project("echo bad >a; commit 2>/dev/null || true; echo good >a; commit 2>/dev/null; git rev-list --count HEAD");
    assert_eq!(commits, "2\n");

    scratch.write("project/slow", "");
    let child = scratch.command(&["verify"]).spawn().unwrap();
    wait_until("the run", || server.others().contains(&"sleep 300 ".into()));
    signal(child.id(), Signal::INT);
    finish(child);
    server.wait_until_alone();
}
