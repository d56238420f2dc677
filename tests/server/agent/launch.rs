//! Which program is the agent, and what it is given.

use super::{Chat, agent_command};
use crate::harness::*;

/// A script that starts the agent.
fn wrapper(scratch: &Scratch, path: &str, first_line: &str) {
    scratch.write(
        path,
        format!("{first_line}\nexec {}\n", agent_command(scratch, "")),
    );
    scratch.shell(&format!("chmod +x {path}"));
}

fn attach(chat: &Chat, command: &str) {
    chat.server.put("agent", json!({"command": command})).ok();
}

#[test]
fn the_agent_and_its_interpreter_come_from_the_login_path_and_never_the_projects() {
    let scratch = Scratch::new()
        .file("home/.profile", "PATH=bin:~/agents:$PATH")
        .program("project/bin/my-agent", "touch wrong")
        .program("project/bin/sh", "touch wrong");
    wrapper(&scratch, "home/agents/my-agent", "#!/usr/bin/env sh");
    let chat = Chat::start_in(scratch, "");
    chat.server.set_up("PATH=$PWD/bin:$PATH");
    for command in ["my-agent", "sh ~/agents/my-agent"] {
        attach(&chat, command);
        assert_eq!(chat.ask("say found"), "found");
    }
    assert!(!chat.server.scratch.path("project/wrong").exists());
    assert!(
        chat.starts()[0]["env"]["PATH"]
            .text()
            .starts_with(&chat.server.scratch.expand("{root}/project/bin:"))
    );
}

#[test]
fn it_gets_the_set_ups_variables_less_secrets_and_its_own_settings() {
    let chat = Chat::start_in(Scratch::new().env("OPENAI_API_KEY", "the-users-own"), "");
    chat.server.set_up(
        "export VIRTUAL_ENV=/venv OPENAI_API_KEY=the-projects DB=postgres://app:hunter2@db DB_PW=hunter2 FLAGS=-phunter2 \
         ANTHROPIC_BASE_URL=http://elsewhere https_proxy=http://elsewhere NODE_OPTIONS=--no-such CODEX_HOME=.",
    );
    chat.ask("Hello");
    chat.starts()[0]["env"].has(json!({
        "VIRTUAL_ENV": "/venv", "OPENAI_API_KEY": "the-users-own", "DB": null, "DB_PW": null, "FLAGS": null,
        "ANTHROPIC_BASE_URL": null, "https_proxy": null, "NODE_OPTIONS": null, "CODEX_HOME": null,
    }));
}

#[test]
fn a_failing_set_up_is_named_and_does_not_keep_the_agent_from_mending_it() {
    let chat = Chat::start();
    chat.server.set_up("false");
    assert_eq!(chat.ask("say here"), "here");
    chat.wait_for_message(
        json!({"text": "The project's set-up fails, so the agent runs without it."}),
    );
}

#[test]
fn an_agent_without_its_adapter_is_recognised() {
    let scratch = Scratch::new()
        .file("home/.profile", "PATH=~/agents:$PATH")
        .program("home/agents/codex", "true");
    let chat = Chat::start_in(scratch, "");
    let install = "npm install -g @agentclientprotocol/codex-acp";
    chat.server.get("agent").ok()["known"][3]
        .has(json!({"found": false, "lacksAdapter": "codex", "install": install, "signIn": "codex-acp login"}));
    attach(&chat, "codex-acp");
    assert_contains(&chat.ask("Hello"), install);
}

#[test]
fn goose_is_given_the_tools_only_once_there_is_a_chip() {
    let scratch = Scratch::new();
    wrapper(&scratch, "home/goose", "#!/bin/sh");
    let chat = Chat::start_in(scratch, "");
    attach(&chat, "~/goose acp");
    chat.ask("Hello");
    assert_eq!(chat.calls("session/new")[0]["mcpServers"], json!([]));
    chat.server
        .action(json!({"name": "Tests", "command": "echo ran", "agentCanRun": true}));
    assert_contains(&chat.ask("mcp tests"), "Succeeded");
}
