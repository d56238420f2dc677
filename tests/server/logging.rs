//! What the server's own log says.

use crate::harness::*;

#[test]
fn a_run_is_logged_by_its_ids_and_never_by_its_command() {
    let server = TestServer::start();
    let session = server.session();
    let run = server.run_in(
        &session,
        json!({"name": "hush", "command": "echo hush; exit 3"}),
    );
    let log = server.scratch.read("server.log");
    let lines: Vec<_> = log
        .lines()
        .filter(|line| line.contains(run["runId"].text()))
        .collect();
    assert!(
        matches!(lines[..], [start, end] if start.contains("run started") && start.contains(&session) && end.contains("exit_code=3")),
        "{log}"
    );
    assert_lacks(&log, "hush");
}

#[test]
fn a_log_that_nobody_reads_holds_up_no_run() {
    let mut scratch = Scratch::new();
    scratch.before_start("mkfifo ../unread; exec 2<>../unread");
    let server = scratch.start();
    let action = server.action("true");
    // Their lines are several times what a pipe holds.
    for _ in 0..600 {
        server.press(&action, json!({})).ok();
    }
}
