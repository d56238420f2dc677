//! What a new process of the agent gets right that the old one could not.

use super::{Chat, words};
use crate::harness::*;

#[test]
fn retry_after_signing_in_starts_the_agent_anew_even_one_that_cannot_resume() {
    let chat = Chat::start_in(Scratch::new(), "--memory none --login {root}/login");
    chat.send("say in");
    let notice = chat.settle();
    assert_contains(words(&notice), "not signed in");
    chat.server
        .post("/rpc/expect_prompt", json!({"session_id": chat.id}))
        .ok();
    chat.server.wait_until_alone();
    chat.server.scratch.write("login", "");
    chat.resend(&notice["retry"]).is(202);
    assert_eq!(words(&chat.settle()), "in");
}

#[test]
fn restart_ends_the_turn_and_keeps_the_queue_and_the_mode_that_the_agent_took() {
    let chat = Chat::start();
    chat.ask("switch auto");
    chat.keep_busy("slow");
    chat.send("settings");
    chat.server
        .post(chat.path("agent/restart"), json!({}))
        .is(204);
    assert_eq!(words(&chat.settle()), "Model small, mode auto.");
    chat.wait_for_message(json!({"text": "The agent was restarted while it was answering."}));
    assert_eq!(chat.calls("session/resume").len(), 1);
}

#[test]
fn stop_while_it_starts_holds_every_prompt() {
    let chat = Chat::start_in(Scratch::new(), "--delay 1000");
    chat.send("say one");
    chat.send("say two");
    chat.stop();
    assert_eq!(chat.ask("say three"), "three");
    assert_eq!(chat.prompts(), ["say three"]);
    assert_eq!(chat.messages().each("delivery")[..2], ["unsent", "unsent"]);
}

#[test]
fn an_agent_that_offers_to_sign_in_by_key_is_told_to() {
    assert_eq!(
        Chat::start_in(Scratch::new(), "--needs-key open").ask("say in"),
        "in"
    );
}

#[test]
fn one_that_needs_its_key_only_to_resume_is_told_to_only_then_and_keeps_the_conversation() {
    let mut chat = Chat::start_in(Scratch::new(), "--needs-key resume");
    chat.ask("Hello");
    assert_eq!(chat.calls("authenticate"), [] as [Value; 0]);
    chat.server.restart(Signal::TERM);
    chat.ask("Again");
    let prompts = chat.calls("session/prompt");
    assert_eq!(prompts[0]["sessionId"], prompts[1]["sessionId"]);
}
