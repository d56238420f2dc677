//! A `verify` run is stale once the files are no longer those that it judged.

use std::time::Duration;

use crate::harness::*;

fn start() -> TestServer {
    Scratch::new()
        .repository("mkdir -p src empty/inner build; echo x >src/a; echo build >.gitignore; commit")
        .start()
}

fn verify(server: &TestServer, command: &str) -> String {
    server.run(json!({"command": command, "verify": true}))["runId"]
        .text()
        .into()
}

#[track_caller]
fn wait_for_stale(server: &TestServer, run: &str, stale: bool) -> Value {
    wait_for("it to be judged anew", || {
        Some(server.result(run)).filter(|run| run["stale"] == stale)
    })
}

#[track_caller]
fn assert_stays_fresh(server: &TestServer, run: &str) {
    std::thread::sleep(Duration::from_secs(1));
    server.result(run).has(json!({"stale": false}));
}

#[test]
fn each_kind_of_change_makes_it_stale_and_taking_that_back_makes_it_fresh() {
    let server = start();
    let run = verify(&server, "true");
    for (change, back, named) in [
        ("echo y >src/a", "echo x >src/a", "src/a"),
        ("chmod +x src/a", "chmod -x src/a", "src/a"),
        ("rm -r src", "git checkout -q src", "src/a"),
        ("echo z >src/a", "echo x >src/a", "src/a"),
        (
            "touch empty/inner/new",
            "rm empty/inner/new",
            "empty/inner/new",
        ),
        ("mkdir -p a/b; sleep .5; touch a/b/c", "rm -r a", "a/b/c"),
    ] {
        server.scratch.in_project(change);
        assert_eq!(
            wait_for_stale(&server, &run, true)["staleBecause"],
            format!("{named} has changed since it ran.")
        );
        server.scratch.in_project(back);
        wait_for_stale(&server, &run, false);
    }
    assert_eq!(server.run("true")["stale"], Value::Null);
}

#[test]
fn ignored_files_a_commit_and_its_own_untracked_output_do_not() {
    let server = start();
    verify(&server, "true");
    let run = verify(
        &server,
        "date +%N >report; echo x >src/a; sleep .1; date +%N >>report",
    );
    server.scratch.in_project("touch build/out src/a; commit");
    assert_stays_fresh(&server, &run);
}

#[test]
fn a_run_that_takes_back_an_edit_made_just_before_it_is_stale() {
    let server = start();
    assert_stays_fresh(&server, &verify(&server, "true"));
    server.scratch.in_project("echo good >src/a; sleep .05");
    let run = verify(&server, "echo x >src/a");
    server.result(&run).has(json!({"stale": true}));
}

#[test]
fn a_tracked_file_that_changes_while_it_runs_does() {
    let server = start();
    for command in [
        "echo y >src/a",
        "sleep .1; echo z >src/a",
        "echo a >src/a; sleep 1.5; echo z >src/a",
        "rm src/a",
    ] {
        server
            .result(&verify(&server, command))
            .has(json!({"stale": true, "staleBecause": "src/a changed while it ran."}));
    }
    assert_stays_fresh(&server, &verify(&server, "true"));
}

#[test]
fn a_change_while_the_server_is_down_counts() {
    let mut server = start();
    let run = verify(&server, "true");
    server.restart(Signal::KILL);
    wait_for_stale(&server, &run, false);
    server.stop(Signal::TERM);
    server.scratch.write("project/src/a", "y\n");
    server.restart(Signal::TERM);
    assert_stays(&server, &run, "Files have changed since it ran.");
}

fn assert_stays(server: &TestServer, run: &str, because: &str) {
    wait_until(because, || {
        let run = server.result(run);
        run.has(json!({"stale": true}))["staleBecause"] == because
    });
}

#[test]
fn a_run_in_a_worktree_is_judged_by_that_worktree() {
    let server = start();
    server.scratch.in_project("git worktree add -q ../other");
    let action = server.action(json!({"command": "true", "verify": true}));
    let run = server
        .press(&action, json!({"folder": server.scratch.path("other")}))
        .ok();
    server.scratch.write("project/src/a", "y");
    assert_stays_fresh(&server, run["runId"].text());
    server.scratch.write("other/src/a", "y");
    wait_for_stale(&server, run["runId"].text(), true);
}

#[test]
fn it_watches_no_ignored_folder() {
    let server = start();
    server.scratch.in_project("mkdir -p $(seq -f build/%g 200)");
    assert_stays_fresh(&server, &verify(&server, "true"));
    let watches = server.scratch.shell(&format!(
        "cat /proc/{}/fdinfo/* 2>/dev/null | grep -c ^inotify",
        server.pid()
    ));
    // The project, src, empty, empty/inner, .git and .git/info.
    assert_eq!(watches, "6\n");
}

#[test]
fn it_goes_on_when_the_system_has_no_more_watches() {
    let mut scratch = Scratch::new().repository("mkdir a b c; echo x | tee a/x b/x c/x; commit");
    // The limit is that of a user namespace of its own.
    scratch.before_start(r#"set -- unshare -Ur sh -c 'echo 2 >/proc/sys/user/max_inotify_watches && exec "$@"' sh "$@""#);
    let server = scratch.start();
    let run = verify(&server, "true");
    wait_until("it to run out", || {
        server
            .scratch
            .read("server.log")
            .contains("cannot be watched")
    });
    assert_stays_fresh(&server, &run);
    server.scratch.write("project/c/x", "y");
    wait_for_stale(&server, &run, true);
}

#[test]
fn an_ignored_file_that_comes_and_goes_hides_no_change_and_a_rule_that_goes_is_one() {
    let server = start();
    server.scratch.in_project(
        "echo '*-journal' >.git/info/exclude; touch kept-journal forced-journal; git add -f forced-journal; rm forced-journal
         mkdir out; echo '*' >out/.gitignore; touch out/a",
    );
    for change in [
        "echo y >src/a",
        "touch forced-journal",
        "rm out/.gitignore",
        ": >.git/info/exclude",
    ] {
        let run = verify(&server, "true");
        server
            .scratch
            .in_project("for n in 1 2 3 4 5; do touch db-journal; rm db-journal; sleep .2; done");
        server.result(&run).has(json!({"stale": false}));
        server.scratch.in_project(change);
        at_once(|| wait_for_stale(&server, &run, true));
    }
}
