//! The agent's tool calls and questions, and the work that it begins by itself.

use super::{Chat, words};
use crate::harness::*;

fn begin_command(chat: &Chat) {
    chat.send("command");
    chat.wait_for_message(
        json!({"call": {"title": "Run make", "status": "in_progress", "output": "one\ntwo\n"}}),
    );
}

fn statuses(chat: &Chat) -> Vec<Value> {
    let calls = chat.messages().each("call").into_iter();
    calls
        .filter_map(|call| call.get("status").cloned())
        .collect()
}

#[test]
fn a_call_is_marked_as_stopped_however_its_agent_ends() {
    let mut chat = Chat::start();
    begin_command(&chat);
    chat.stop();
    assert_eq!(words(&chat.settle()), "Stopped.");
    // Its command may be running still.
    chat.server.wait_until_alone();

    begin_command(&chat);
    signal(
        chat.starts()[1]["pid"].to_string().parse().unwrap(),
        Signal::KILL,
    );
    chat.settle();
    begin_command(&chat);
    chat.server.restart(Signal::KILL);
    assert_eq!(statuses(&chat), ["stopped"; 3]);
}

#[test]
fn stop_spares_the_command_of_an_earlier_turn_and_restart_says_that_it_ends_it() {
    let chat = Chat::start();
    chat.ask("background");
    chat.keep_busy("slow");
    chat.stop();
    chat.ask("Hello");
    assert_eq!(
        (statuses(&chat), chat.starts().len()),
        (vec![json!("in_progress")], 1)
    );
    chat.server
        .post(chat.path("agent/restart"), json!({}))
        .is(204);
    wait_until("its end", || statuses(&chat) == ["stopped"]);
    assert_contains(
        words(&chat.settle()),
        "what it had running in the background",
    );
}

#[test]
fn a_stop_that_must_end_the_agent_says_that_its_earlier_command_ends_too() {
    let chat = Chat::start();
    chat.ask("background");
    begin_command(&chat);
    chat.stop();
    wait_until("both to end", || statuses(&chat) == ["stopped"; 2]);
    assert_contains(
        words(&chat.settle()),
        "what it had running in the background",
    );
}

#[test]
fn a_new_message_id_is_a_new_message() {
    let chat = Chat::start();
    chat.ask("two");
    assert_eq!(chat.texts(), ["two", "I looked at it.", "## Result"]);
}

#[test]
fn a_question_takes_only_answers_that_fit_and_gives_them_their_types() {
    let chat = Chat::start();
    let ask = || {
        chat.send("form");
        let question = chat.wait_for_message(json!({"role": "permission", "answer": null}));
        chat.path(&format!("messages/{}/answer", question["id"]))
    };
    let path = ask();
    let answer = |values| {
        chat.server
            .post(&path, json!({"optionId": "accept", "values": values}))
    };
    for (values, cause) in [
        (json!({}), "\"Colour\" needs an answer"),
        (json!({"colour": "green"}), "one of its choices"),
        (json!({"colour": "red", "count": 1.5}), "a whole number"),
    ] {
        assert_contains(&answer(values).refused(400, "invalid_input"), cause);
    }
    answer(json!({"colour": "blue", "sizes": ["S", "M"], "count": "3", "other": 1})).is(204);
    assert_eq!(
        words(&chat.settle()),
        r#"{"action":"accept","content":{"colour":"blue","sizes":["S","M"],"count":3}}"#
    );
    chat.wait_for_message(json!({"answer": "Blue; S, M; 3"}));

    chat.server
        .post(ask(), json!({"optionId": "decline"}))
        .is(204);
    assert_eq!(words(&chat.settle()), r#"{"action":"decline"}"#);
}

#[test]
fn work_outside_a_turn_is_work_until_stop_or_a_lull() {
    let chat = Chat::start();
    for (file, stops) in [("first", true), ("second", false)] {
        assert_eq!(chat.ask(&format!("later {file}")), "Later.");
        chat.server.scratch.write(&format!("project/{file}"), "");
        wait_until("work", || {
            chat.server.get(chat.path("agent")).ok()["phase"] == "working"
        });
        if stops {
            chat.stop();
        }
        assert_eq!(
            words(&chat.settle()),
            if stops { "Stopped." } else { "Working…" }
        );
    }
    assert_eq!(
        (chat.calls("session/cancel").len(), chat.starts().len()),
        (1, 1)
    );
}

#[test]
fn a_skills_name_in_output_asks_for_nothing_and_other_names_stay() {
    let chat = Chat::start();
    chat.ask("Hello");
    chat.run("printf '$%s ' deploy deployer");
    assert_contains(&chat.next_briefing(), "$\u{2060}deploy $deployer");
}
