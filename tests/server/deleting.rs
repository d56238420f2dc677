//! What is deleted cannot be read in the data folder afterwards.

use crate::harness::*;

/// Prints the word backwards, so that only a run's output has it.
fn printing(word: &str) -> String {
    format!(
        "for n in $(seq $((RANDOM % 4 ? 3 : 9000))); do echo {}; done | rev",
        word.chars().rev().collect::<String>()
    )
}

#[test]
fn a_deleted_session_is_gone_from_every_file_and_its_neighbour_is_whole() {
    let server = TestServer::start();
    let [doomed, kept] = [server.session(), server.session()];
    let [secret, plain] = ["hush-hush", "harmless"].map(|word| server.action(printing(word)));
    for _ in 0..60 {
        server.press(&secret, json!({"sessionId": doomed})).ok();
        server.prompt(&doomed, "The word is hush-hush");
        server.press(&plain, json!({"sessionId": kept})).ok();
    }
    assert_ne!(server.scratch.files_holding("hush-hush"), "");
    server.delete(format!("sessions/{doomed}")).is(204);
    assert_eq!(server.scratch.files_holding("hush-hush"), "");
    for run in server.messages(&kept).each("runId") {
        assert_contains(server.result(run.text())["stdout"].text(), "harmless");
    }
}

#[test]
fn a_removed_project_takes_its_runs_without_a_card_along() {
    let server = TestServer::start();
    let action = server.action("echo hsuh-hsuh | rev; seq $INPUT_LINES");
    server
        .put(
            format!("quick-actions/{action}"),
            json!({"inputs": [{"name": "lines"}]}),
        )
        .ok();
    let runs = ["1", "100000"].map(|lines| {
        server
            .press(&action, json!({"inputs": {"lines": lines}}))
            .ok()
    });
    let running = server.begin(None, "echo hsuh-hsuh | rev; seq 100000; sleep 300");
    server.wait_for_output(&running, "100000");
    server
        .delete(format!("projects/{}", server.project()))
        .is(204);
    for run in [runs[0]["runId"].text(), runs[1]["runId"].text(), &running] {
        server
            .get(format!("runs/{run}"))
            .refused(404, "run_not_found");
    }
    server.wait_until_alone();
    wait_until("the running one's log to go", || {
        server.scratch.files_holding("hush-hush").is_empty()
    });
}

#[test]
fn a_folder_that_is_added_again_has_its_chips_back() {
    let mut server = TestServer::start();
    let project = server.add_project("app");
    let action = server.action(json!({"command": "true", "projects": [project]}));
    server.delete(format!("projects/{project}")).is(204);
    server.restart(Signal::KILL);
    assert_ne!(server.add_project("other"), project);
    let again = server.add_project("app");
    server
        .post(
            format!("quick-actions/{action}/run"),
            json!({"projectId": again}),
        )
        .ok();
}

#[test]
fn a_log_whose_run_is_gone_is_removed_at_the_next_start() {
    let mut server = TestServer::start();
    let run = server.run("seq 100000");
    server.scratch.write("data/logs/of-a-deleted-run", "output");
    server.restart(Signal::KILL);
    wait_until("the log to go", || {
        !server.scratch.path("data/logs/of-a-deleted-run").exists()
    });
    assert_eq!(server.log_of(&run).body.lines().count(), 100_000);
}

/// As a long rewrite of the file does, this keeps the server's writes waiting, until it is dropped.
fn block_writes(server: &TestServer) -> rusqlite::Connection {
    let other = rusqlite::Connection::open(server.scratch.path("data/quick-actions.db")).unwrap();
    other.execute_batch("BEGIN IMMEDIATE").unwrap();
    other
}

#[test]
fn a_run_that_was_waiting_to_start_does_not_outlive_its_session() {
    let server = TestServer::start();
    let session = server.session();
    let action = server.action(json!({"command": "sleep 300", "longRunning": true}));
    let blocker = block_writes(&server);
    std::thread::scope(|scope| {
        let pause = || std::thread::sleep(std::time::Duration::from_millis(300));
        scope.spawn(|| server.press(&action, json!({"sessionId": session})));
        pause();
        scope.spawn(|| server.delete(format!("sessions/{session}")).is(204));
        pause();
        drop(blocker);
    });
    wait_until("the folder to be free for another", || {
        server.press(&action, json!({})).is(202)["wasRunning"] != true
    });
}

#[test]
fn pages_and_history_are_served_while_a_write_waits() {
    let server = TestServer::start();
    let session = server.session();
    let run = server.run_in(&session, "echo kept");
    let action = server.action("true");
    server.action(json!({"name": "ask", "command": "true", "confirm": true, "agentCanRun": true}));
    let blocker = block_writes(&server);
    std::thread::scope(|scope| {
        let start_run = || server.press(&action, json!({})).ok();
        let send_prompt = || server.prompt(&session, "Hello");
        scope.spawn(|| {
            server.post(
                format!("tools/call?projectId={}", server.project()),
                json!({"name": "ask"}),
            )
        });
        let writes = [(); 4].map(|()| (scope.spawn(start_run), scope.spawn(send_prompt)));
        for _ in 0..10 {
            server.browser().get(format!("/sessions/{session}")).ok();
            server
                .result(run["runId"].text())
                .has(json!({"stdout": "kept\n"}));
            std::thread::sleep(std::time::Duration::from_millis(20));
        }
        assert!(
            writes
                .iter()
                .all(|(run, prompt)| !run.is_finished() && !prompt.is_finished())
        );
        drop(blocker);
        let question = wait_for("the question", || {
            let messages = server.messages(&session);
            Some(
                messages
                    .as_array()?
                    .iter()
                    .find(|message| message["role"] == "permission")?["id"]
                    .clone(),
            )
        });
        server
            .post(
                format!("sessions/{session}/messages/{question}/answer"),
                json!({"optionId": "deny"}),
            )
            .is(204);
    });
}
