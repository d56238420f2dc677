//! A run that is held back leaves only by Share, and Seen means that this conversation has it.

use super::Chat;
use crate::{actions_file::FILE, harness::*};

const PRIVATE: &str = "echo hsuh | rev; exit 1";

fn assert_nothing_leaked(chat: &Chat) {
    chat.ask("say ok");
    assert_lacks(&chat.server.scratch.read("agent.log"), "hush");
}

#[test]
fn a_held_run_cannot_be_fixed_until_it_is_shared() {
    let chat = Chat::start();
    let run = chat.run(json!({"command": PRIVATE, "shareWithAgent": false}));
    chat.fix(&run).refused(409, "run_held");
    assert_nothing_leaked(&chat);
    let preview = chat.server.digest(&run);
    chat.hold(&run, false);
    chat.fix(&run).is(202);
    chat.settle();
    assert_eq!(chat.briefing(), preview);
    assert_contains(&preview, "hush");
}

#[test]
fn a_run_held_after_fix_this_stays_back_whether_the_request_goes_or_is_withdrawn() {
    for is_withdrawn in [false, true] {
        let chat = Chat::start();
        chat.keep_busy("slow");
        let run = chat.run(PRIVATE);
        chat.fix(&run).is(202);
        chat.hold(&run, true);
        let request = chat.wait_for_message(json!({"delivery": "queued"}));
        if is_withdrawn {
            chat.server
                .delete(chat.path(&format!("messages/{}", request["id"])))
                .is(204);
        }
        chat.stop();
        chat.settle();
        assert_eq!(chat.briefing().contains("held back"), !is_withdrawn);
        assert_nothing_leaked(&chat);
    }
}

#[test]
fn on_failure_tells_the_agent_and_the_person_that_the_run_is_held() {
    let chat = Chat::start();
    let prompt = chat.server.action(json!({"text": "say on it"}));
    let run = chat.run(json!({"command": PRIVATE, "shareWithAgent": false, "onFailure": prompt}));
    chat.wait_for_message(json!({"role": "assistant"}));
    assert_contains(&chat.briefing(), "held back");
    assert_contains(chat.server.result(&run)["notices"][0].text(), "held back");
    assert_nothing_leaked(&chat);
}

#[test]
fn turning_off_sharing_holds_the_actions_runs_however_it_is_turned_off() {
    for way in ["rest", "by hand", "while down"] {
        let mut chat = Chat::start();
        let serve = chat
            .server
            .action(json!({"command": "echo hsuh | rev; sleep 300", "longRunning": true}));
        let run = chat
            .server
            .press(&serve, json!({"sessionId": chat.id}))
            .is(202)["runId"]
            .text()
            .to_owned();
        chat.server.wait_for_output(&run, "hush");
        let private = chat
            .server
            .scratch
            .read(FILE)
            .replace("\"name\"", "\"shareWithAgent\": false, \"name\"");
        match way {
            "rest" => {
                _ = chat
                    .server
                    .put(
                        format!("quick-actions/{serve}"),
                        json!({"shareWithAgent": false}),
                    )
                    .ok()
            }
            "by hand" => chat.server.scratch.write(FILE, private),
            _ => {
                chat.server.stop(Signal::TERM);
                chat.server.scratch.write(FILE, private);
                chat.server.restart(Signal::TERM);
            }
        }
        assert_lacks(
            &chat.ask(&format!("mcp read_run_log {}", json!({"runId": run}))),
            "hush",
        );
        assert_nothing_leaked(&chat);
        chat.server.result(&run).has(json!({"sharing": "held"}));

        chat.hold(&run, false);
        chat.server.restart(Signal::TERM);
        assert_contains(&chat.next_briefing(), "hush");
    }
}

#[test]
fn a_new_conversation_is_told_of_each_actions_latest_run_and_the_others_no_longer_say_seen() {
    let mut chat = Chat::start_in(Scratch::new(), "--memory none");
    let action = chat.server.action("true");
    let [old, latest] = [(); 2].map(|()| {
        chat.server
            .press(&action, json!({"sessionId": chat.id}))
            .ok()["runId"]
            .take()
    });
    chat.next_briefing();
    chat.server.restart(Signal::TERM);
    let briefing = chat.next_briefing();
    assert!(
        briefing.contains(latest.text()) && !briefing.contains(old.text()),
        "{briefing}"
    );
    assert_eq!(
        chat.server.get("runs").ok()["runs"].each("sharing"),
        ["seen", "forgotten"]
    );
    chat.hold(old.text(), false);
    assert_contains(&chat.next_briefing(), old.text());
}
