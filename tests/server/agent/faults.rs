//! Whatever goes wrong with the agent, the person is told why, keeps the prompt, and can retry.

use super::{Chat, words};
use crate::harness::*;

#[test]
fn an_agent_that_cannot_start_gives_the_cause_and_retry_delivers_the_prompt() {
    for (flags, cause) in [
        (None, "no-such-agent"),
        (Some("--crash"), "out of cheese"),
        (Some("--garbage"), "not a protocol"),
        (Some("--signed-out"), "scripted-agent login"),
        (Some("--protocol 99"), "99"),
    ] {
        let chat = Chat::start_in(Scratch::new(), flags.unwrap_or_default());
        if flags.is_none() {
            chat.server
                .put("agent", json!({"command": "no-such-agent acp"}))
                .ok();
        }
        chat.run("echo still works");
        chat.send("say kept");
        let notice = chat.wait_for_message(json!({"role": "notice"}));
        assert_contains(words(&notice), cause);
        chat.messages()[1].has(json!({"id": notice["retry"], "content": [{"text": "say kept"}]}));
        chat.server.wait_until_alone();

        chat.attach("");
        chat.resend(&notice["retry"]).is(202);
        assert_eq!(words(&chat.settle()), "kept");
        assert_eq!(chat.prompts(), ["say kept"]);
        assert_contains(&chat.briefing(), "still works");
    }
}

#[test]
fn a_turn_that_goes_wrong_gives_the_cause_and_a_retry_and_the_next_turn_works() {
    let chat = Chat::start();
    for (prompt, cause) in [
        ("crash", "out of cheese"),
        ("garbage", "not a protocol"),
        ("error", "overloaded"),
        ("expired", "not signed in"),
        ("nothing", "without a reply"),
    ] {
        chat.send(prompt);
        let notice = chat.settle();
        assert_contains(words(&notice), cause);
        chat.resend(&notice["retry"]).is(202);
        assert_contains(words(&chat.settle()), cause);
        assert_eq!(
            chat.prompts().iter().filter(|sent| *sent == prompt).count(),
            2
        );
        assert_eq!(chat.ask("say fine"), "fine");
    }
    assert_contains(&chat.ask("limit"), "limit");
    assert_eq!(chat.ask("unknown"), "Error code -32601.");
}

#[test]
fn prompts_queued_behind_a_crash_are_still_delivered() {
    let chat = Chat::start_in(Scratch::new(), "--delay 200");
    chat.send("crash");
    assert_eq!(chat.ask("say after"), "after");
    assert_eq!(chat.prompts(), ["crash", "say after"]);
}

#[test]
fn an_agent_that_dies_while_idle_is_started_again() {
    let chat = Chat::start();
    chat.ask("Hello");
    signal(
        chat.log()[0]["pid"].as_u64().unwrap().try_into().unwrap(),
        Signal::KILL,
    );
    chat.server.wait_until_alone();
    chat.send("say back");
    // The prompt may come before the server has noticed.
    if let Some(prompt) = chat.settle().get("retry") {
        chat.resend(prompt).is(202);
    }
    assert_eq!(words(&chat.settle()), "back");
}

/// Both silences in one test, since each takes the app's whole patience.
#[test]
fn an_agent_that_is_silent_from_the_start_or_in_a_turn_is_reported_with_a_retry() {
    let at_start = Chat::start_in(Scratch::new(), "--silent");
    let in_turn = Chat::start();
    at_start.send("say kept");
    in_turn.ask("Hello");
    signal(
        in_turn.log()[0]["pid"]
            .as_u64()
            .unwrap()
            .try_into()
            .unwrap(),
        Signal::STOP,
    );
    in_turn.send("say kept");
    for chat in [in_turn, at_start] {
        let last = || {
            chat.messages()
                .items()
                .last()
                .filter(|last| last["role"] == "notice")
                .cloned()
        };
        let notice = wait_within(PATIENCE * 3, "a notice", last);
        chat.run("true");
        chat.attach("");
        chat.resend(&notice["retry"]).is(202);
        chat.wait_for_message(json!({"role": "assistant", "content": [{"text": "kept"}]}));
    }
}

#[test]
fn stop_works_on_an_agent_that_has_not_answered_yet_and_keeps_the_prompt() {
    let chat = Chat::start_in(Scratch::new(), "--silent");
    chat.send("Hello");
    wait_until("the handshake", || !chat.calls("initialize").is_empty());
    chat.stop();
    at_once(|| chat.settle()).has(json!({"role": "user", "delivery": "unsent"}));
    chat.server.wait_until_alone();
}

#[test]
fn stop_ends_an_agent_that_ignores_it() {
    let chat = Chat::start();
    chat.keep_busy("stubborn");
    chat.stop();
    assert_eq!(chat.ask("say next"), "next");
    assert_eq!(chat.server.others().len(), 1);
}

#[test]
fn a_project_folder_that_is_gone_is_named() {
    let chat = Chat::start();
    std::fs::remove_dir(chat.server.scratch.path("project")).unwrap();
    assert_contains(
        &chat.ask("Hello"),
        &chat.server.scratch.expand("{root}/project"),
    );
}

#[test]
fn a_digest_whose_turn_failed_before_any_reply_is_sent_again() {
    let chat = Chat::start();
    chat.run("echo the cause");
    chat.ask("error");
    assert_eq!(chat.ask("say back"), "back");
    assert_contains(&chat.briefing(), "the cause");
}

#[test]
fn withdrawing_a_prompt_that_failed_takes_its_retry_along() {
    let chat = Chat::start_in(Scratch::new(), "--crash");
    chat.send("hello");
    let notice = chat.wait_for_message(json!({"role": "notice"}));
    chat.server
        .delete(chat.path(&format!("messages/{}", notice["retry"])))
        .is(204);
    chat.messages()[0].has(json!({"id": notice["id"], "retry": null}));
}
