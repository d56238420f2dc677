//! Fix this, and `onFailure`.

use super::Chat;
use crate::harness::*;

const FAILS: &str = "echo aet on | rev; exit 1";

#[test]
fn fix_this_sends_the_digest_with_a_request_even_if_it_was_seen_or_held() {
    let chat = Chat::start();
    let seen = chat.run(json!({"name": "Brew", "command": FAILS}));
    chat.next_briefing();
    let held = chat.run(json!({"name": "Brew", "command": FAILS, "shareWithAgent": false}));
    for run in [seen, held] {
        chat.server.post(format!("runs/{run}/fix"), json!({})).is(202);
        chat.settle();
        assert_contains(chat.prompts().pop().unwrap().text(), "fix");
        assert_eq!(chat.briefing().matches("no tea").count(), 1);
    }
}

#[test]
fn fix_this_sends_its_own_run_however_many_came_after() {
    let chat = Chat::start();
    let (run, passes) = (chat.run(FAILS), chat.server.action("true"));
    (0..35).for_each(|_| _ = chat.server.press(&passes, json!({"sessionId": chat.id})).ok());
    chat.server.post(format!("runs/{run}/fix"), json!({})).is(202);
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
    chat.server.cancel(&chat.server.begin(Some(&chat.id), json!({"command": GATE, "onFailure": prompt})));
    chat.server.action(json!({"name": "Brew", "command": FAILS, "onFailure": prompt, "agentCanRun": true}));
    assert_contains(&chat.ask("mcp brew"), "no tea");
    chat.ask("say end");
    assert_eq!(chat.prompts(), ["mcp brew", "say end"]);
}

#[test]
fn an_insert_prompt_is_left_on_the_card_for_the_composer() {
    let chat = Chat::start();
    let prompt = chat.server.action(json!({"text": "Look into it", "mode": "insert"}));
    chat.run(json!({"command": FAILS, "onFailure": prompt}));
    chat.messages().has(json!([{"followUp": "Look into it"}]));
}

#[test]
fn on_failure_must_name_a_prompt_and_the_card_says_when_that_is_gone() {
    let chat = Chat::start();
    for named in ["missing".into(), chat.server.action("true")] {
        let action = json!({"name": "A", "command": FAILS, "onFailure": named});
        chat.server.post("quick-actions", action).refused(400, "invalid_action");
    }
    let prompt = chat.server.action(json!({"text": "say on it"}));
    let action = chat.server.action(json!({"command": FAILS, "onFailure": prompt}));
    chat.server.delete(format!("quick-actions/{prompt}")).is(204);
    chat.server.put(format!("quick-actions/{action}"), json!({"name": "Still editable"})).ok();
    assert_contains(
        chat.server.press(&action, json!({"sessionId": chat.id})).ok()["notices"][0].text(),
        "deleted",
    );
}
