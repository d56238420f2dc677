//! Fix this on a `verify` chip, and Verify after each turn.

use super::{Chat, changes::listed, words};
use crate::harness::*;

/// Each line of `code` is an error.
const CHECK: &str = "! sed 's/^/code.c:1:1: error: /' code | grep .";

impl Chat {
    /// The agent will answer each request for a fix with the next of these turns.
    fn with_fixes(turns: &[&str]) -> Self {
        let chat = Self::in_repository(
            "printf 'one\\ntwo\\n' >code; mkdir tests; echo x >tests/a; commit",
        );
        chat.server.scratch.write("fixes", turns.join("\n"));
        chat
    }

    fn fail(&self) -> String {
        self.run(json!({"name": "Tests", "command": CHECK, "verify": true}))
    }

    #[track_caller]
    fn verdict(&self) -> Value {
        self.wait_for_message(json!({"role": "verdict"}))
    }

    fn count(&self, role: &str) -> usize {
        self.messages()
            .each("role")
            .iter()
            .filter(|it| *it == role)
            .count()
    }

    fn verify_after_turns(&self) {
        self.server
            .patch(format!("sessions/{}", self.id), json!({"autoVerify": true}))
            .ok()
            .has(json!({"autoVerify": true}));
    }
}

#[test]
fn it_reruns_until_the_chip_passes_and_tells_the_agent_how_the_errors_differ() {
    let chat = Chat::with_fixes(&[
        "shell printf 'two\\nthree\\n' >code; touch scratch",
        "shell : >code; rm scratch; echo x >tests/new",
    ]);
    let prompt = chat
        .server
        .action(json!({"text": "say follow-up", "mode": "insert"}));
    let run =
        chat.run(json!({"name": "Tests", "command": CHECK, "verify": true, "onFailure": prompt}));
    for _ in 0..2 {
        chat.fix(&run).is(202);
    }
    let verdict = chat.verdict();
    verdict.has(json!({"outcome": "passed", "attempts": 2, "testsChanged": null, "inDoubt": null, "summary": "\"Tests\" passes, after 2 attempts."}));
    assert_eq!(
        listed(&verdict),
        ["modified code +0 -2", "added tests/new +1 -0"]
    );
    let attempt = ["user", "assistant", "changes", "quickActionRun"];
    assert_eq!(
        chat.messages().each("role"),
        [&["quickActionRun"][..], &attempt, &attempt, &["verdict"]].concat()
    );
    chat.messages()[4].has(json!({"startedBy": "app", "rerunOf": run, "followUp": null}));
    assert_contains(
        &chat.briefing(),
        "before: 1\n- code.c:1:1: one\nErrors still there: 1\n- code.c:1:1: two\nErrors that are new: 1\n- code.c:1:1: three\n",
    );
    assert_contains(
        &chat.server.get(chat.path("export")).body,
        "## Verdict\n\n\"Tests\" passes",
    );
    chat.revert(&verdict, json!({})).ok();
    assert_eq!(chat.server.scratch.in_project("git status --short"), "");
}

#[test]
fn it_gives_up_after_its_attempts_or_a_turn_that_changed_nothing() {
    for (body, turns, attempts) in [
        (json!({}), 9, 3),
        (json!({"attempts": 1}), 9, 1),
        (json!({"attempts": 10}), 1, 2),
    ] {
        let chat = Chat::with_fixes(&vec!["shell echo more >>code"; turns]);
        let path = format!("runs/{}/fix", chat.fail());
        for attempts in [0, 11, -1] {
            chat.server
                .post(&path, json!({"attempts": attempts}))
                .refused(400, "invalid_body");
        }
        chat.server.post(&path, body).is(202);
        chat.verdict()
            .has(json!({"outcome": "gave_up", "attempts": attempts}));
        assert_eq!(
            (chat.prompts().len(), chat.count("quickActionRun")),
            (attempts, attempts + 1)
        );
    }
}

#[test]
fn the_verdict_names_the_tests_and_settings_that_were_changed() {
    let chat = Chat::with_fixes(&[
        "shell rm tests/a; touch pytest.ini; sed -i s/assert/drop/ lib.rs; sed -i s/1/2/ other.rs; echo true >check.sh",
    ]);
    let scratch = &chat.server.scratch;
    scratch.in_project("echo false >check.sh; printf 'fn one() { 1 }\\n#[cfg(test)]\\nmod tests {\\nassert\\n}' | tee lib.rs other.rs");
    chat.fix(&chat.run(json!({"command": "sh ./check.sh other.rs", "verify": true})))
        .is(202);
    chat.verdict().has(json!({"outcome": "passed", "testsChanged": ["check.sh", "lib.rs", "pytest.ini", "tests/a"]}));
}

#[test]
fn it_does_not_run_a_command_that_has_been_changed_meanwhile() {
    let chat =
        Chat::with_fixes(&["shell sed -i 's/! sed/true || sed/' ../data/quick-actions.json"]);
    chat.fix(&chat.fail()).is(202);
    assert_contains(
        chat.verdict().has(json!({"outcome": "stopped"}))["summary"].text(),
        "changed meanwhile",
    );
    assert_eq!(chat.count("quickActionRun"), 1);
}

#[test]
fn stop_ends_it_in_a_turn_and_in_a_rerun() {
    let chat = Chat::with_fixes(&["slow"]);
    chat.fix(&chat.fail()).is(202);
    chat.wait_for_message(json!({"content": [{"text": "Working…"}]}));
    chat.server
        .get(chat.path("agent"))
        .ok()
        .has(json!({"fixing": "Fixing \"Tests\", attempt 1 of 3"}));
    chat.stop();
    chat.verdict()
        .has(json!({"outcome": "stopped", "attempts": 1}));
    assert_eq!(chat.count("quickActionRun"), 1);

    let chat = Chat::with_fixes(&["shell touch slow"]);
    chat.fix(&chat.run(json!({"command": "test -e slow && sleep 300", "verify": true})))
        .is(202);
    chat.wait_for_message(json!({"status": "running"}));
    chat.stop();
    chat.verdict()
        .has(json!({"outcome": "stopped", "files": [{"path": "slow"}]}));
    chat.wait_for_message(json!({"status": "cancelled"}));
}

#[test]
fn a_prompt_of_the_persons_ends_it_at_once_and_the_verdict_gets_the_last_turns_files() {
    let chat = Chat::with_fixes(&[&format!("shell : >code; {GATE}; rm go")]);
    chat.fix(&chat.fail()).is(202);
    wait_until("the turn", || chat.prompts().len() == 1);
    chat.send("say mine");
    chat.verdict()
        .has(json!({"outcome": "stopped", "files": []}));
    chat.server.scratch.write("project/go", "");
    assert_eq!(words(&chat.settle()), "mine");
    chat.wait_for_message(json!({"role": "verdict", "files": [{"path": "code"}]}));
    assert_eq!(
        (chat.count("verdict"), chat.count("quickActionRun")),
        (1, 1)
    );
}

#[test]
fn a_permission_request_waits_and_a_folder_has_one_loop() {
    let mut chat = Chat::with_fixes(&["ask"]);
    let first = chat.fail();
    chat.fix(&first).is(202);
    let question = chat.wait_for_message(json!({"role": "permission"}));
    let asking = chat.new_session();
    let second = chat.fail();
    chat.fix(&second).refused(409, "already_running");
    chat.id = asking;
    assert_eq!(chat.count("verdict"), 0);
    chat.answer(&question, "allow").is(204);
    chat.verdict().has(json!({"outcome": "gave_up"}));
    chat.hold(&second, true);
    chat.fix(&second).refused(409, "run_held");
    chat.hold(&second, false);
    chat.fix(&second).is(202);
}

#[test]
fn after_a_restart_it_is_stopped_and_nothing_goes_on() {
    for with in [Signal::TERM, Signal::KILL] {
        for is_queued in [false, true] {
            let mut chat = Chat::with_fixes(&["shell echo x >>code", "slow"]);
            if is_queued {
                chat.keep_busy("slow");
            }
            chat.fix(&chat.fail()).is(202);
            chat.wait_for_message(json!({"content": [{"text": "Working…"}]}));
            let prompts = chat.prompts();
            chat.server.restart(with);
            chat.verdict()
                .has(json!({"outcome": "stopped", "attempts": if is_queued { 0 } else { 2 }}));
            assert_eq!(
                chat.verdict()["files"].items().len(),
                usize::from(!is_queued)
            );
            chat.server.restart(with);
            chat.settle();
            assert_eq!((chat.prompts(), chat.count("verdict")), (prompts, 1));
        }
    }
}

#[test]
fn it_is_stopped_when_the_agent_cannot_start_or_fails() {
    let chat = Chat::with_fixes(&["error"]);
    chat.fix(&chat.fail()).is(202);
    chat.verdict()
        .has(json!({"outcome": "stopped", "attempts": 1}));
    chat.attach("--crash");
    chat.fix(&chat.fail()).is(202);
    chat.wait_for_message(json!({"role": "verdict", "outcome": "stopped", "attempts": 0}));
}

#[test]
fn without_git_it_goes_on_and_says_what_it_cannot_know() {
    let chat = Chat::start_in(
        Scratch::new().file("fixes", "say no\nshell touch fixed"),
        "",
    );
    chat.fix(&chat.run(json!({"command": "test -e fixed", "verify": true})))
        .is(202);
    assert_contains(
        chat.verdict()
            .has(json!({"outcome": "passed", "attempts": 2, "inDoubt": true}))["notes"][0]
            .text(),
        "unseen",
    );
}

#[test]
fn any_other_chip_ignores_attempts_and_is_not_rerun() {
    let chat = Chat::with_fixes(&["shell : >code"]);
    chat.server
        .post(
            format!("runs/{}/fix", chat.run(CHECK)),
            json!({"attempts": 99}),
        )
        .is(202);
    chat.settle();
    assert_eq!(
        chat.messages().each("role"),
        ["quickActionRun", "user", "assistant", "changes"]
    );
}

#[test]
fn verify_after_a_turn_starts_one_loop_that_all_chips_judge() {
    let chat = Chat::with_fixes(&["shell : >code; touch dirt", "shell rm dirt"]);
    for (name, command) in [("Tests", CHECK), ("Lint", "test ! -e dirt")] {
        chat.server
            .action(json!({"name": name, "command": command, "verify": true}));
    }
    chat.server
        .get(format!("sessions/{}", chat.id))
        .ok()
        .has(json!({"autoVerify": false}));
    assert_eq!(chat.edit("touch a")["role"], "changes");
    chat.verify_after_turns();
    assert_eq!(chat.ask("say nothing changed"), "nothing changed");
    chat.send("shell touch b");
    chat.verdict().has(
        json!({"outcome": "passed", "attempts": 2, "summary": "Verify passes, after 2 attempts."}),
    );
    assert_contains(chat.prompts()[4].text(), "\"Lint\" failed");
    chat.settle();
    assert_eq!(
        (
            chat.count("verification"),
            chat.count("verdict"),
            chat.count("quickActionRun")
        ),
        (1, 1, 6)
    );

    chat.send("shell sleep .3; touch c");
    chat.send("say next");
    chat.settle()
        .has(json!({"role": "verification", "success": true}));
    assert_eq!(chat.count("verification"), 2);
}

#[test]
fn verify_after_a_turn_starts_no_loop_for_a_private_chip() {
    let chat = Chat::with_fixes(&[]);
    chat.server
        .action(json!({"command": CHECK, "verify": true, "shareWithAgent": false}));
    chat.verify_after_turns();
    chat.edit("touch a")
        .has(json!({"role": "verification", "success": false}));
    assert_eq!(chat.prompts().len(), 1);
}

#[test]
fn a_test_that_an_earlier_loop_deleted_is_named_again_also_after_a_commit_and_in_another_session() {
    let mut chat = Chat::with_fixes(&["shell rm tests/a", "shell : >code"]);
    chat.server
        .post(format!("runs/{}/fix", chat.fail()), json!({"attempts": 1}))
        .is(202);
    chat.verdict().has(json!({"outcome": "gave_up"}));
    chat.server.scratch.in_project("commit");
    chat.new_session();
    chat.fix(&chat.fail()).is(202);
    chat.wait_for_message(json!({"outcome": "passed"}))
        .has(json!({"testsChanged": ["tests/a"], "files": [{"path": "code"}]}));
}
