//! A request that is repeated, or whose bookkeeping fails, takes effect exactly once.

use super::Chat;
use crate::harness::*;

#[test]
fn a_prompt_with_a_key_is_stored_once_also_after_a_restart() {
    let mut chat = Chat::start();
    for key in ["one", "one", "two", "one"] {
        chat.server.post(chat.path("prompt"), json!({"text": "say hi", "key": key})).is(202);
        chat.settle();
        chat.server.restart(Signal::KILL);
    }
    assert_eq!(chat.prompts(), ["say hi"; 2]);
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
    let database = rusqlite::Connection::open(chat.server.scratch.path("data/quick-actions.db")).unwrap();
    let fail = "CREATE TRIGGER failing BEFORE UPDATE OF name, used_at ON sessions BEGIN SELECT raise(FAIL, 'no'); END";
    database.execute_batch(fail).unwrap();
    chat.server.run_in(&chat.id, "true").has(json!({"success": true}));
    assert_eq!(chat.ask("say hi"), "hi");
    assert_contains(&chat.server.scratch.read("server.log"), "a session was not named");
}
