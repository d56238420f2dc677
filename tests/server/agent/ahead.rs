//! An agent is started before it is needed, where that is safe.

use std::time::Duration;

use super::Chat;
use crate::harness::*;

impl Chat {
    fn type_a_key(&self) {
        self.server
            .post("/rpc/expect_prompt", json!({"session_id": self.id}))
            .ok();
    }

    #[track_caller]
    fn wait_for_sessions(&self, count: usize) {
        wait_until("the agent to open a session", || {
            self.calls("session/new").len() == count
        });
    }

    #[track_caller]
    fn assert_stays_at_starts(&self, count: usize) {
        std::thread::sleep(Duration::from_millis(700));
        assert_eq!(self.starts().len(), count);
    }
}

#[test]
fn a_failure_or_a_key_starts_it_only_in_a_project_that_has_had_a_prompt() {
    let mut chat = Chat::start();
    chat.run("false");
    chat.type_a_key();
    chat.assert_stays_at_starts(0);
    chat.ask("Hello");

    chat.new_session();
    chat.run("true");
    chat.assert_stays_at_starts(1);
    let run = chat.run("echo the cause; false");
    chat.wait_for_sessions(2);
    chat.server
        .get(chat.path("agent"))
        .ok()
        .has(json!({"phase": "idle"}));
    chat.fix(&run).is(202);
    chat.settle();
    assert_contains(&chat.briefing(), "the cause");

    chat.new_session();
    chat.type_a_key();
    chat.wait_for_sessions(3);
    assert_eq!(chat.starts().len(), 3);
}

#[test]
fn it_displaces_only_another_that_was_started_ahead_and_is_the_first_to_make_room() {
    let mut chat = Chat::start();
    let is_alive =
        |start: &Value| std::path::Path::new(&format!("/proc/{}", start["pid"])).exists();
    let alive = |chat: &Chat| chat.starts().iter().map(is_alive).collect::<Vec<_>>();
    for _ in 0..3 {
        chat.ask("Hello");
        chat.new_session();
    }
    for count in [4, 5] {
        chat.type_a_key();
        chat.wait_for_sessions(count);
        chat.assert_stays_at_starts(count);
        chat.new_session();
    }
    chat.ask("Hello");
    assert_eq!(alive(&chat), [true, true, true, false, false, true]);
    chat.new_session();
    chat.type_a_key();
    chat.assert_stays_at_starts(6);
}

#[test]
fn it_runs_no_set_up_reports_no_failure_and_forgets_no_conversation() {
    let mut chat = Chat::start();
    chat.ask("Hello");
    chat.server.set_up("touch ran");
    let first = chat.new_session();
    chat.type_a_key();
    chat.assert_stays_at_starts(1);
    assert!(!chat.server.scratch.path("project/ran").exists());

    chat.server.set_up("");
    chat.id = first;
    for (count, flags) in [(2, "--crash"), (3, "--memory lost")] {
        chat.attach(flags);
        chat.type_a_key();
        chat.assert_stays_at_starts(count);
        assert_eq!(chat.messages().each("role"), ["user", "assistant"]);
    }
    chat.attach("");
    chat.ask("Again");
    assert_eq!(
        chat.calls("session/prompt")[0]["sessionId"],
        chat.calls("session/prompt")[1]["sessionId"]
    );
}

#[test]
fn a_new_session_shows_the_last_models_and_modes_and_takes_over_only_the_model() {
    let mut chat = Chat::start();
    chat.ask("Hello");
    chat.pick("model", "large");
    chat.pick("mode", "auto");
    chat.new_session();
    chat.server.restart(Signal::TERM);
    assert_eq!(
        chat.server.get(chat.path("agent")).ok()["pickers"].each("current"),
        ["large", "ask"]
    );
    assert_eq!(chat.ask("settings"), "Model large, mode ask.");
    chat.new_session();
    chat.pick("mode", "auto");
    assert_eq!(chat.ask("settings"), "Model large, mode auto.");
}

#[test]
fn one_whose_variables_have_changed_since_is_replaced() {
    let mut chat = Chat::start_in(Scratch::new().file("home/.profile", "export A=old"), "");
    chat.server.set_up("export B=$A");
    chat.ask("Hello");
    chat.new_session();
    chat.type_a_key();
    chat.wait_for_sessions(2);
    chat.server.scratch.write("home/.profile", "export A=newer");
    chat.ask("Hello");
    assert_eq!(chat.starts().len(), 3);
    chat.starts()[2]["env"].has(json!({"B": "newer"}));
}

#[test]
fn a_prompt_that_comes_while_the_profile_is_read_shows_as_starting() {
    let mut chat = Chat::start();
    chat.ask("Hello");
    chat.new_session();
    chat.server.scratch.write(
        "home/.profile",
        "touch ~/reading; until [ -e ~/go ]; do sleep .02; done",
    );
    chat.type_a_key();
    wait_until("the profile", || {
        chat.server.scratch.path("home/reading").exists()
    });
    chat.send("say here");
    wait_until("the phase", || {
        chat.server.get(chat.path("agent")).ok()["phase"] == "starting"
    });
    chat.server.scratch.write("home/go", "");
    assert_eq!(super::words(&chat.settle()), "here");
}

#[test]
fn one_that_has_missed_instructions_or_a_pick_in_another_session_is_replaced() {
    let mut chat = Chat::start();
    chat.ask("Hello");
    let first = chat.new_session();
    chat.type_a_key();
    chat.wait_for_sessions(2);
    chat.server.scratch.write("project/CLAUDE.md", "Be brief.");
    chat.ask("Hello");
    assert_eq!(chat.starts().len(), 3);

    chat.new_session();
    chat.type_a_key();
    chat.wait_for_sessions(4);
    let waiting = std::mem::replace(&mut chat.id, first);
    chat.pick("model", "large");
    chat.id = waiting;
    assert_eq!(
        chat.server.get(chat.path("agent")).ok()["pickers"][0]["current"],
        "large"
    );
    assert_eq!(chat.ask("settings"), "Model large, mode ask.");
}

#[test]
fn one_is_kept_though_each_shell_has_its_own_notes_of_mise_and_direnv() {
    let profile = "export __MISE_SESSION=$$ DIRENV_DIFF=$$";
    let mut chat = Chat::start_in(Scratch::new().file("home/.profile", profile), "");
    chat.ask("Hello");
    chat.new_session();
    chat.type_a_key();
    chat.wait_for_sessions(2);
    chat.server
        .scratch
        .write("home/.profile", format!("{profile} # again"));
    chat.ask("Hello");
    assert_eq!(chat.starts().len(), 2);
}
