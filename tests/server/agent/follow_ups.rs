//! Fix this, and `onFailure`.

use super::Chat;
use crate::harness::*;

const FAILS: &str = "echo aet on | rev; exit 1";

#[test]
fn fix_this_sends_the_digest_with_a_request_even_if_it_was_seen() {
    let chat = Chat::start();
    let run = chat.run(json!({"name": "Brew", "command": FAILS}));
    chat.next_briefing();
    chat.fix(&run).is(202);
    chat.settle();
    assert_contains(chat.prompts().pop().unwrap().text(), "fix");
    assert_eq!(chat.briefing().matches("no tea").count(), 1);
}

#[test]
fn a_fix_request_behind_a_queued_prompt_has_its_own_digest() {
    let chat = Chat::start();
    chat.keep_busy("slow");
    let run = chat.run(FAILS);
    chat.send("say first");
    chat.fix(&run).is(202);
    chat.stop();
    chat.settle();
    assert_contains(chat.prompts().pop().unwrap().text(), "fix");
    assert_contains(&chat.briefing(), "no tea");
}

/// The prompt of an `onFailure` is a request for a fix whose words choose what the agent does.
#[test]
fn a_request_that_is_retried_has_its_digest_again_and_seen_means_taken_in() {
    for (turn, sharing) in [
        ("nothing", "pending"),
        ("error", "pending"),
        ("mute", "pending"),
        ("crash", "seen"),
    ] {
        let mut chat = Chat::start_in(Scratch::new(), "--memory none");
        let run = chat
            .run(json!({"command": FAILS, "onFailure": chat.server.action(json!({"text": turn}))}));
        wait_until("the request", || chat.prompts().len() == 1);
        if turn == "mute" {
            chat.server.restart(Signal::KILL);
        }
        let notice = chat.settle();
        chat.server.result(&run).has(json!({"sharing": sharing}));
        chat.resend(&notice["retry"]).is(202);
        wait_until("the retry", || chat.prompts().len() == 2);
        assert_contains(&chat.briefing(), "no tea");
    }
}

#[test]
fn a_retry_while_the_agent_is_silent_has_its_digest() {
    let chat = Chat::start();
    chat.run(json!({"command": FAILS, "onFailure": chat.server.action(json!({"text": "mute"}))}));
    let request = chat.wait_for_message(json!({"delivery": "sent"}));
    chat.resend(&request["id"]).is(202);
    wait_until("the retry", || chat.prompts().len() == 2);
    assert_contains(&chat.briefing(), "no tea");
}

#[test]
fn fix_this_sends_its_own_run_however_many_came_after() {
    let chat = Chat::start();
    let run = chat.run(FAILS);
    let passes = chat.server.action("true");
    (0..35).for_each(|_| {
        _ = chat
            .server
            .press(&passes, json!({"sessionId": chat.id}))
            .ok()
    });
    chat.server
        .post(format!("runs/{run}/fix"), json!({}))
        .is(202);
    chat.settle();
    assert_contains(&chat.briefing(), "no tea");
}

#[test]
fn a_failure_or_a_timeout_sends_its_prompt_with_the_digest() {
    let chat = Chat::start();
    let prompt = chat.server.action(json!({"text": "say on it"}));
    chat.run(json!({"command": FAILS, "onFailure": prompt}));
    chat.wait_for_message(json!({"role": "assistant"}));
    assert_contains(&chat.briefing(), "no tea");
    chat.run(json!({"command": "sleep 300", "timeoutMs": 50, "onFailure": prompt}));
    wait_until("the second prompt", || chat.prompts().len() == 2);
    assert_contains(&chat.briefing(), "Timed out");
}

#[test]
fn success_stop_and_the_agents_own_run_send_nothing() {
    let chat = Chat::start();
    let prompt = chat.server.action(json!({"text": "say on it"}));
    chat.run(json!({"command": "true", "onFailure": prompt}));
    chat.server.cancel(&chat.server.begin(
        Some(&chat.id),
        json!({"command": GATE, "onFailure": prompt}),
    ));
    chat.server.action(
        json!({"name": "Brew", "command": FAILS, "onFailure": prompt, "agentCanRun": true}),
    );
    assert_contains(&chat.ask("mcp brew"), "no tea");
    chat.ask("say end");
    assert_eq!(chat.prompts(), ["mcp brew", "say end"]);
}

#[test]
fn an_insert_prompt_is_left_on_the_card_for_the_composer() {
    let chat = Chat::start();
    let prompt = chat
        .server
        .action(json!({"text": "Look into it", "mode": "insert"}));
    chat.run(json!({"command": FAILS, "onFailure": prompt}));
    chat.messages().has(json!([{"followUp": "Look into it"}]));
}

#[test]
fn on_failure_must_name_a_prompt_and_the_card_says_when_that_is_gone() {
    let chat = Chat::start();
    for named in ["missing".into(), chat.server.action("true")] {
        let action = json!({"name": "A", "command": FAILS, "onFailure": named});
        chat.server
            .post("quick-actions", action)
            .refused(400, "invalid_action");
    }
    let prompt = chat.server.action(json!({"text": "say on it"}));
    let action = chat
        .server
        .action(json!({"command": FAILS, "onFailure": prompt}));
    chat.server
        .delete(format!("quick-actions/{prompt}"))
        .is(204);
    chat.server
        .put(
            format!("quick-actions/{action}"),
            json!({"name": "Still editable"}),
        )
        .ok();
    assert_contains(
        chat.server
            .press(&action, json!({"sessionId": chat.id}))
            .ok()["notices"][0]
            .text(),
        "deleted",
    );
}
