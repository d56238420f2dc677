//! What agents are told of a project's running servers.

use super::Chat;
use crate::harness::*;

/// It runs what is written to the file `next`.
fn start_server(chat: &Chat) -> String {
    let command = "seq 5; while sleep .02; do if [ -s next ]; then . ./next; rm next; fi; done";
    let run = chat.server.begin(
        Some(&chat.id),
        json!({"name": "Dev", "command": command, "longRunning": true}),
    );
    chat.server.wait_for_output(&run, "5\n");
    run
}

fn print(chat: &Chat, run: &str, script: &str, last_words: &str) {
    chat.server
        .scratch
        .write("project/next", format!("{script}; echo {last_words}"));
    chat.server.wait_for_output(run, last_words);
    wait_until("the file to go", || {
        !chat.server.scratch.path("project/next").exists()
    });
}

#[test]
fn a_later_digest_has_the_line_numbers_that_the_log_has() {
    let chat = Chat::start();
    let run = start_server(&chat);
    let agent = chat.as_agent();
    print(&chat, &run, "seq -f 'request %gx' 9000", "served");
    let briefing = chat.next_briefing();
    assert_contains(&briefing, "from line 6:\nrequest 1x");
    let (above, gap) = briefing.split_once("\n[lines ").unwrap();
    let first_left_out: usize = gap.split('-').next().unwrap().parse().unwrap();
    let arguments = json!({"runId": run, "fromLine": first_left_out - 1});
    let page = agent
        .post(
            "tools/call",
            json!({"name": "read_run_log", "arguments": arguments}),
        )
        .ok();
    assert_contains(
        page["text"].text(),
        &format!(
            ">\n{}: {}\n",
            first_left_out - 1,
            above.lines().last().unwrap()
        ),
    );
}

#[test]
fn another_session_hears_of_it_once_then_of_its_errors_and_then_of_its_end() {
    let mut chat = Chat::start();
    let run = start_server(&chat);
    chat.new_session();
    chat.ask("nothing");
    assert_contains(
        &chat.next_briefing(),
        "Started outside this session.\nOutput:\n1\n",
    );
    chat.server
        .result(&run)
        .has(json!({"sharing": "pending", "wasSent": true}));
    print(&chat, &run, ":", "served");
    assert_eq!(chat.next_briefing(), "");

    print(&chat, &run, "echo 'a.c:3:1: error: the cause'", "rebuilt");
    chat.hold(&run, true);
    assert_eq!(chat.next_briefing(), "");
    chat.hold(&run, false);
    assert_contains(
        &chat.next_briefing(),
        "from line 7:\na.c:3:1: error: the cause",
    );
    chat.server.cancel(&run);
    assert_contains(&chat.next_briefing(), "Status: Stopped");
    assert_contains(
        &chat.ask(&format!(r#"mcp read_run_log {{"runId": "{run}"}}"#)),
        "7: a.c:3:1",
    );
    assert_eq!(chat.next_briefing(), "");
}

#[test]
fn a_session_of_another_project_does_not() {
    let mut chat = Chat::start();
    start_server(&chat);
    let project = chat.server.add_project("other");
    chat.id = chat
        .server
        .post("sessions", json!({"projectId": project}))
        .is(201)["sessionId"]
        .text()
        .into();
    assert_eq!(chat.next_briefing(), "");
}

#[test]
fn a_session_that_first_asks_after_a_crash_hears_of_it_once_unless_it_is_up_again() {
    let mut chat = Chat::start();
    let run = start_server(&chat);
    chat.server
        .scratch
        .write("project/next", "rm next; echo out of memory; exit 1");
    let action = chat.server.wait_for_end(&run)["actionId"].take();
    chat.new_session();
    assert_contains(&chat.next_briefing(), "5\nout of memory");
    assert_eq!(chat.next_briefing(), "");

    chat.server.press(action.text(), json!({})).is(202);
    chat.new_session();
    assert_lacks(&chat.next_briefing(), "out of memory");
}
