//! What is masked for agents, and that it stays masked whatever happens after the run.

use std::fs;

use super::Chat;
use crate::harness::*;

/// All that the agent can get of a run.
fn told(chat: &Chat, run: &str) -> String {
    chat.server.digest(run)
        + &chat.ask(&format!("mcp read_run_log {}", json!({"runId": run})))
        + &chat.briefing()
}

#[test]
fn what_to_mask_is_fixed_when_the_run_starts_and_no_value_is_stored() {
    for change in [
        "exit 1",
        "sleep 300",
        "export NPM_TOKEN=another-one",
        "renamed",
    ] {
        let scratch = Scratch::new().env("TERMINAL_PASSTHROUGH_ENV", "NPM_TOKEN OTHER_TOKEN");
        let profile = "export NPM_TOKEN=hush-printed OTHER_TOKEN=hush-unprinted";
        let mut chat = Chat::start_in(scratch.file("home/.profile", profile), "");
        let run = chat.run("echo using $NPM_TOKEN");
        chat.server.scratch.write("home/.profile", change);
        if change == "renamed" {
            fs::rename(
                chat.server.scratch.path("project"),
                chat.server.scratch.path("moved"),
            )
            .unwrap();
        }
        for _ in 0..2 {
            assert_contains(
                &at_once(|| chat.server.digest(&run)),
                "using [masked NPM_TOKEN]",
            );
            chat.server.scratch.set("TERMINAL_PASSTHROUGH_ENV", "");
            chat.server.restart(Signal::KILL);
        }
        assert_eq!(chat.server.scratch.files_holding("hush-unprinted"), "");
    }
}

#[test]
fn a_run_that_begins_while_the_profile_fails_has_the_mask_from_before_also_after_a_restart() {
    let mut chat = Chat::start_in(
        Scratch::new().file("home/.profile", "export DB_PW=hush-hush"),
        "",
    );
    chat.run("true");
    chat.server.scratch.write("home/.profile", "exit 1");
    chat.server.scratch.write("project/kept", "hush-hush");
    for _ in 0..2 {
        chat.server.restart(Signal::TERM);
        assert_contains(&chat.server.digest(&chat.run("cat kept")), "[masked DB_PW]");
    }
}

#[test]
fn a_word_that_was_left_out_as_unfinished_comes_with_the_next_digest() {
    let chat = Chat::start();
    let command = format!("printf 'On http://localhost:4321'; {GATE}; echo; echo more; sleep 300");
    let run = chat.server.begin(
        Some(&chat.id),
        json!({"command": command, "longRunning": true}),
    );
    chat.server.wait_for_output(&run, "4321");
    chat.ask("say one");
    chat.server.scratch.write("project/go", "");
    chat.server.wait_for_output(&run, "more");
    chat.ask("say two");
    assert_contains(
        &chat.briefing(),
        "saw it, from line 1:\nhttp://localhost:4321\nmore",
    );
}

#[test]
fn a_secret_default_of_an_input_is_not_in_its_tool() {
    let server = TestServer::start();
    let inputs =
        json!([{"name": "token", "default": "hush-hush"}, {"name": "who", "default": "world"}]);
    server.action(json!({"command": "true", "agentCanRun": true, "inputs": inputs}));
    let tools = server
        .get(format!("tools?projectId={}", server.project()))
        .body;
    assert!(
        tools.contains("world") && !tools.contains("hush"),
        "{tools}"
    );
}

#[test]
fn a_run_whose_secrets_are_not_known_is_withheld_while_the_profile_fails() {
    let scratch = Scratch::new().file("home/.profile", "export DB_PW=hush-hush");
    let mut chat = Chat::start_in(scratch, "");
    let run = chat.run("echo $DB_PW");
    chat.server.stop(Signal::TERM);
    let database =
        rusqlite::Connection::open(chat.server.scratch.path("data/quick-actions.db")).unwrap();
    database.execute("UPDATE runs SET mask = NULL", []).unwrap();
    drop(database);
    chat.server.restart(Signal::TERM);
    assert_contains(&chat.server.digest(&run), "[masked DB_PW]");
    chat.server.scratch.write("home/.profile", "exit 1");
    let told = told(&chat, &run);
    assert!(
        told.contains("withheld") && !told.contains("hush"),
        "{told}"
    );
}

#[test]
fn the_profiles_passwords_reach_commands_and_not_the_agent() {
    let profile = "export DATABASE_URL=postgres://app:hush-1@db SSHPASS=hush-2 DB_PW=hush-3 DBPASS=hush-4
                   export ALERTS=https://chat.example/hooks/hush-5 OPENAI_API_KEY=hush-6 SHORT_URL=redis://:pw@db
                   export COMMIT=1980cb0e5f0c4f0e9d530d6a1c7e1a019d530d6a ID=0b0e3a52-5f0c-4f0e-9d53-0d6a1c7e1a01
                   ADMIN_PW=hush-7";
    let chat = Chat::start_in(Scratch::new().file("home/.profile", profile), "");
    let run = chat.run("env; echo $SSHPASS $DB_PW $DBPASS $ALERTS $ADMIN_PW; cat ~/.profile");
    let printed = chat.server.result(&run);
    assert_contains(
        printed["stdout"].text(),
        "hush-2 hush-3 hush-4 https://chat.example/hooks/hush-5 hush-7",
    );
    let told = told(&chat, &run);
    for kept in [
        "postgres://app:[masked DATABASE_URL]@db",
        "1980cb0e5f0c4f0e9d53",
        "0b0e3a52-5f0c-4f0e-9d53",
    ] {
        assert_contains(&told, kept);
    }
    assert_lacks(&told, "hush");
    assert_lacks(&told, ":pw@");
}

#[test]
fn secrets_are_masked_by_shape_also_when_colours_redraws_or_the_other_stream_split_them() {
    let chat = Chat::start();
    let body = "Hush".repeat(9);
    chat.server
        .scratch
        .write("project/token", format!("ghp_{body}"));
    chat.server
        .scratch
        .write("project/url", format!("https://me:{body}@example.com\n"));
    let key = format!(
        "-----BEGIN RSA PRIVATE KEY-----\n{body}\n{body}\nHush\n-----END RSA PRIVATE KEY-----\n"
    );
    chat.server.scratch.write("project/key", key);
    for command in [
        "cat token; echo; cat url key",
        "grep -h --color=always -e H -e '$' token url key",
        "head -c 20 token; sleep .1; echo noise >&2; sleep .1; tail -c +21 token",
        "head -2 key; sleep .1; echo noise >&2; sleep .1; tail -n +3 key",
        r"cat token; printf '\rdone\n'",
    ] {
        let told = told(&chat, &chat.run(command));
        assert!(told.contains("masked") || told.contains("done"), "{told}");
        assert_lacks(&told, "ush");
    }
}

#[test]
fn a_secret_that_a_server_prints_across_two_turns_is_in_neither() {
    let chat = Chat::start_in(
        Scratch::new().file("home/.profile", "export DB_PW=hush-hush-hush-hush"),
        "",
    );
    let command =
        format!("printf \"up ${{DB_PW:0:10}}\"; {GATE}; echo ${{DB_PW:10}} done; sleep 300");
    let run = chat.server.begin(
        Some(&chat.id),
        json!({"command": command, "longRunning": true}),
    );
    chat.server.wait_for_output(&run, "up");
    assert_contains(&chat.next_briefing(), "\nup ");
    chat.server.scratch.write("project/go", "");
    chat.server.wait_for_output(&run, "done");
    assert_contains(&chat.next_briefing(), " done\n");
    assert_lacks(&chat.server.scratch.read("agent.log"), "hush");
}

#[test]
fn an_input_that_is_a_password_is_masked() {
    let chat = Chat::start();
    let action = chat
        .server
        .action(json!({"command": "echo $INPUT_PASSWORD", "inputs": [{"name": "password"}]}));
    chat.server
        .press(
            &action,
            json!({"sessionId": chat.id, "inputs": {"password": "hush-hush"}}),
        )
        .ok();
    let briefing = chat.next_briefing();
    assert!(
        briefing.contains("[masked INPUT_PASSWORD]") && !briefing.contains("hush"),
        "{briefing}"
    );
}

#[test]
fn a_secret_that_only_a_redraw_puts_together_is_masked_and_cannot_be_searched_for() {
    let scratch = Scratch::new()
        .env("TERMINAL_PASSTHROUGH_ENV", "NPM_TOKEN")
        .env("NPM_TOKEN", "hush-first-second");
    let chat = Chat::start_in(scratch, "");
    let token = format!("ghp_{}", "hush1".repeat(7));
    let printed = [
        format!("Loading\x1b[2K\x1b[1G{token}"),
        "hush-first|\x08-second".into(),
        "hush-first\x1b7 working\x1b8\x1b[K-second".into(),
        // As readline echoes what is typed across the edge of the terminal.
        format!("{}hush-first- \rsecond", " ".repeat(109)),
    ];
    chat.server
        .scratch
        .write("project/log", printed.join("\n") + "\n");
    let run = chat.run(json!({"command": "cat log", "terminal": true}));
    let shown = chat
        .server
        .get(format!("runs/{run}/lines?search=hush-first-second"));
    assert_eq!(shown.ok()["lines"].each("line"), [2, 3, 4]);

    let told = told(&chat, &run);
    assert_contains(
        &told,
        "[masked token]\n[masked NPM_TOKEN]\n[masked NPM_TOKEN]\n",
    );
    assert_lacks(&told, "hush");
    let search = json!({"runId": run, "search": "first-s"});
    assert_contains(
        &chat.ask(&format!("mcp read_run_log {search}")),
        ">\n</command-run>",
    );
}
