//! A request that is repeated, or whose bookkeeping fails, takes effect exactly once.

use super::Chat;
use crate::harness::*;

#[test]
fn a_prompt_with_a_key_is_stored_once_also_after_a_restart() {
    let mut chat = Chat::start();
    for key in ["one", "one", "two", "one"] {
        chat.server
            .post(chat.path("prompt"), json!({"text": "say hi", "key": key}))
            .is(202);
        chat.settle();
        chat.server.restart(Signal::KILL);
    }
    assert_eq!(chat.prompts(), ["say hi"; 2]);
}

#[test]
fn a_key_is_known_also_once_its_prompt_has_been_withdrawn() {
    let chat = Chat::start();
    chat.keep_busy("slow");
    let send = || {
        chat.server
            .post(chat.path("prompt"), json!({"text": "say hi", "key": "one"}))
            .is(202)
    };
    send();
    let queued = chat.wait_for_message(json!({"delivery": "queued"}));
    chat.server
        .delete(chat.path(&format!("messages/{}", queued["id"])))
        .is(204);
    send();
    chat.stop();
    chat.settle();
    assert_eq!(chat.prompts(), ["slow"]);
}

#[test]
fn fix_this_adds_nothing_to_a_retry_of_it_that_waits() {
    let chat = Chat::start();
    let run = chat.run("exit 1");
    chat.fix(&run).is(202);
    chat.settle();
    let request = chat.wait_for_message(json!({"aboutRun": run}));
    chat.keep_busy("slow");
    chat.resend(&request["id"]).is(202);
    chat.fix(&run).is(202);
    chat.stop();
    chat.settle();
    assert_eq!(chat.prompts().len(), 3);
}

#[test]
fn a_turn_whose_answer_cannot_be_saved_offers_a_retry_once_there_is_room() {
    let chat = Chat::start();
    chat.keep_busy("slow 500");
    chat.server.limit_files_to(Some(0));
    wait_until("the banner", || {
        chat.server
            .browser()
            .get("/history")
            .body
            .contains("Nothing new can be saved")
    });
    chat.server.limit_files_to(None);
    let notice = chat.wait_for_message(json!({"text": "The agent's answer could not be saved."}));
    chat.resend(&notice["retry"]).is(202);
    chat.settle();
    assert_eq!(chat.prompts(), ["slow 500"; 2]);
}

#[test]
fn retry_twice_sends_once_whether_or_not_the_first_has_been_answered() {
    for (flags, turn, sent) in [("", "error", 2), ("--crash", "say hi", 1)] {
        let chat = Chat::start_in(Scratch::new(), flags);
        chat.send(turn);
        let prompt = chat.settle()["retry"].take();
        chat.attach("");
        chat.resend(&prompt).is(202);
        chat.resend(&prompt).is(202);
        chat.settle();
        chat.resend(&prompt).is(202);
        chat.settle();
        assert_eq!(chat.prompts(), vec![turn; sent]);
    }
}

#[test]
fn fix_this_twice_is_one_request_until_it_has_been_answered() {
    let chat = Chat::start();
    chat.keep_busy("slow");
    let run = chat.run("exit 1");
    chat.fix(&run).is(202);
    chat.fix(&run).is(202);
    chat.stop();
    chat.settle();
    assert_eq!(chat.prompts().len(), 2);
    chat.fix(&run).is(202);
    chat.settle();
    assert_eq!(chat.prompts().len(), 3);
}

#[test]
fn a_run_or_a_prompt_that_has_begun_is_reported_as_begun_though_its_session_cannot_be_updated() {
    let chat = Chat::start();
    let database =
        rusqlite::Connection::open(chat.server.scratch.path("data/quick-actions.db")).unwrap();
    let fail = "CREATE TRIGGER failing BEFORE UPDATE OF name, used_at ON sessions BEGIN SELECT raise(FAIL, 'no'); END";
    database.execute_batch(fail).unwrap();
    chat.server
        .run_in(&chat.id, "true")
        .has(json!({"success": true}));
    assert_eq!(chat.ask("say hi"), "hi");
    assert_contains(
        &chat.server.scratch.read("server.log"),
        "a session was not named",
    );
}
