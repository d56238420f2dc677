//! The agent's process: its environment, its number, and its end.

use quick_actions::model::limits::AGENTS_AT_ONCE;

use super::{Chat, agent_command, words};
use crate::harness::*;

#[test]
fn the_agent_gets_provider_keys_but_not_the_apps_own_secrets() {
    let scratch = Scratch::new()
        .env("API_KEY", "hush-key")
        .env("UI_PASSWORD", "hush-password");
    let scratch = scratch
        .file("data/api-key", "hush-key")
        .env("ANTHROPIC_API_KEY", "for-the-agent");
    let chat = Chat::start_in(scratch, "");
    chat.ask("Hello");
    chat.log()[0].has(json!({"env": {"ANTHROPIC_API_KEY": "for-the-agent"}}));
    assert_lacks(&chat.server.scratch.read("agent.log"), "hush");
}

#[test]
fn the_conversation_continues_after_a_restart_in_whatever_way_the_agent_offers() {
    for (memory, method) in [("resume", "session/resume"), ("load", "session/load")] {
        let mut chat = Chat::start_in(Scratch::new(), &format!("--memory {memory}"));
        chat.ask("say one");
        chat.server.restart(Signal::TERM);
        chat.ask("say two");
        assert_eq!(chat.texts(), ["say one", "one", "say two", "two"]);
        assert_eq!(
            chat.calls(method)[0]["sessionId"],
            chat.calls("session/prompt")[0]["sessionId"]
        );
    }
}

#[test]
fn the_person_is_told_when_the_agent_has_forgotten_the_conversation() {
    for memory in ["none", "lost"] {
        let mut chat = Chat::start_in(Scratch::new(), &format!("--memory {memory}"));
        chat.ask("say one");
        chat.server.restart(Signal::TERM);
        assert_eq!(chat.ask("say two"), "two");
        assert_contains(
            words(&chat.wait_for_message(json!({"role": "notice"}))),
            "earlier conversation",
        );
    }
}

#[test]
fn a_prompt_waits_until_the_agent_has_taken_the_chosen_model_and_mode() {
    let mut chat = Chat::start_in(Scratch::new(), "--pick-delay 150");
    chat.ask("Hello");
    for (picker, value) in [("model", "large"), ("mode", "auto")] {
        chat.server
            .patch(
                chat.path("agent"),
                json!({"pickerId": picker, "value": value}),
            )
            .is(204);
    }
    assert_eq!(chat.ask("settings"), "Model large, mode auto.");
    chat.server.restart(Signal::TERM);
    assert_eq!(chat.ask("settings"), "Model large, mode auto.");
}

#[test]
fn a_daemon_that_the_agent_started_outlives_it_and_is_named_and_can_be_ended() {
    for with in [Signal::TERM, Signal::KILL] {
        let mut chat = Chat::start();
        chat.ask("shell tmux -S ../tmux new-session -d sleep 301");
        chat.ask("child");
        chat.server.restart(with);
        chat.server.scratch.shell("tmux -S tmux has-session");
        assert!(!chat.server.others().contains(&"sleep 600 ".into()));
        let notice = chat.wait_for_message(json!({"role": "notice"}));
        assert_contains(words(&notice), "tmux");
        chat.server
            .delete(chat.path(&format!("messages/{}/daemons", notice["id"])))
            .is(204);
        chat.server.wait_until_alone();
    }
}

#[test]
fn a_daemon_also_outlives_an_idle_agent_that_is_stopped_to_make_room() {
    let chat = Chat::start();
    chat.ask("shell tmux -S ../tmux new-session -d sleep 301");
    chat.ask("child");
    (0..AGENTS_AT_ONCE).for_each(|_| chat.server.prompt(&chat.server.session(), "slow"));
    assert_contains(
        words(&chat.wait_for_message(json!({"role": "notice"}))),
        "tmux",
    );
    chat.server.scratch.shell("tmux -S tmux has-session");
    assert!(!chat.server.others().contains(&"sleep 600 ".into()));
}

#[test]
fn a_restart_in_a_turn_offers_a_retry_closes_the_question_and_delivers_the_queue() {
    for with in [Signal::TERM, Signal::KILL] {
        let mut chat = Chat::start();
        chat.send("ask");
        let question = chat.wait_for_message(json!({"role": "permission"}));
        chat.send("say queued");
        chat.server.restart(with);
        assert_eq!(words(&chat.settle()), "queued");
        assert_eq!(chat.prompts(), ["ask", "say queued"]);
        chat.wait_for_message(json!({"role": "notice", "retry": chat.messages()[0]["id"]}));
        chat.answer(&question, "allow")
            .refused(404, "message_not_found");
    }
}

#[test]
fn neither_the_agent_nor_its_child_outlives_the_server() {
    let mut chat = Chat::start();
    chat.ask("child");
    chat.keep_busy("stubborn");
    assert_eq!(chat.server.others().len(), 2);
    assert!(at_once(|| chat.server.stop(Signal::TERM)).success());
    assert_eq!(chat.server.others(), [""; 0]);
}

#[test]
fn the_agent_dies_with_a_killed_server_and_its_child_at_the_next_start() {
    let mut chat = Chat::start();
    chat.ask("child");
    chat.keep_busy("stubborn");
    chat.server.stop(Signal::KILL);
    wait_until("only the child to be left", || {
        chat.server.others() == ["sleep 600 "]
    });
    chat.server.restart(Signal::KILL);
    chat.server.wait_until_alone();
}

#[test]
fn deleting_the_session_or_detaching_the_agent_ends_it() {
    let deleted = Chat::start();
    let detached = Chat::start();
    for chat in [&deleted, &detached] {
        chat.ask("child");
        chat.keep_busy("slow");
        chat.send("say queued");
    }
    deleted
        .server
        .delete(format!("sessions/{}", deleted.id))
        .is(204);
    detached.server.put("agent", json!({"command": null})).ok();
    deleted.server.wait_until_alone();
    detached.server.wait_until_alone();
    detached.wait_for_message(json!({"delivery": "unsent", "content": [{"text": "say queued"}]}));
}

#[test]
fn past_the_most_agents_a_session_waits_until_one_is_idle() {
    let scratch = Scratch::new();
    let command = agent_command(&scratch, "");
    let server = scratch.env("AGENT_COMMAND", &command).start();
    let busy = [(); AGENTS_AT_ONCE].map(|()| server.session());
    busy.iter()
        .for_each(|session| server.prompt(session, "slow"));
    let chat = Chat {
        id: server.session(),
        server,
    };
    wait_until("all to be busy", || chat.prompts().len() == AGENTS_AT_ONCE);
    chat.send("say my turn");
    wait_until("it to wait", || {
        chat.server.get(chat.path("agent")).ok()["phase"] == "waiting_for_slot"
    });
    assert_eq!(chat.server.others().len(), AGENTS_AT_ONCE);
    chat.server
        .post(format!("sessions/{}/abort", busy[0]), json!({}))
        .is(204);
    assert_eq!(words(&chat.settle()), "my turn");
    assert_eq!(chat.server.others().len(), AGENTS_AT_ONCE);
    chat.server.assert_peak_memory_below(100);
}

/// A save moves the runtime's work to new threads, and the old ones end after ten idle seconds.
#[test]
fn an_agent_outlives_the_threads_that_the_server_retires() {
    let chat = Chat::start();
    chat.ask("say one");
    for _ in 0..20 {
        chat.server.action("true");
    }
    std::thread::sleep(std::time::Duration::from_secs(12));
    assert_eq!(chat.ask("say two"), "two");
    assert_eq!(chat.calls("initialize").len(), 1);
}

#[test]
fn the_start_and_the_end_of_an_agent_are_logged_without_its_words() {
    let mut chat = Chat::start();
    assert_eq!(chat.ask("say hush"), "hush");
    chat.server.stop(Signal::TERM);
    let log = chat.server.scratch.read("server.log");
    for event in ["agent started", "agent ended", "server_stop"] {
        assert!(
            log.lines()
                .any(|line| line.contains(event) && line.contains(&chat.id)),
            "{log}"
        );
    }
    assert_lacks(&log, "hush");
}
