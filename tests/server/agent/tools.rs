//! The agent presses the chips that it may, with a token that is good for nothing else.

use super::{Chat, words};
use crate::{door, harness::*};

fn tool(name: &str, command: &str) -> Value {
    json!({"name": name, "command": command, "agentCanRun": true})
}

fn with(mut action: Value, field: &str, value: impl Into<Value>) -> Value {
    action[field] = value.into();
    action
}

fn call(agent: &Client, name: &str, arguments: Value) -> Reply {
    agent.post("tools/call", json!({"name": name, "arguments": arguments}))
}

#[test]
fn only_enabled_commands_of_this_project_that_allow_it_are_tools() {
    let chat = Chat::start();
    let inputs = json!([{"name": "only", "type": "choice", "choices": ["unit"], "required": true}]);
    for action in [
        with(tool("Run tests!", "true"), "inputs", inputs),
        with(tool("Disabled", "true"), "enabled", false),
        with(
            tool("Elsewhere", "true"),
            "projects",
            json!([chat.server.add_project("other")]),
        ),
        json!({"name": "Plain", "command": "true"}),
        json!({"name": "Prompt", "text": "Hi", "agentCanRun": true}),
    ] {
        chat.server.action(action);
    }
    let agent = chat.as_agent();
    agent.get("tools").ok().has(json!({"tools": [
        {"name": "run_tests", "inputSchema": {"properties": {"only": {"enum": ["unit"]}}, "required": ["only"]}},
        {"name": "read_run_log"},
        {"name": "wait_for_run"},
    ]}));
    for name in ["disabled", "elsewhere", "plain", "prompt"] {
        call(&agent, name, json!({})).refused(404, "action_not_found");
    }
    assert_contains(
        &chat.ask(r#"mcp run_tests {"only": "all"}"#),
        "must be one of unit",
    );
}

#[test]
fn actions_with_one_name_get_a_tool_each() {
    let server = TestServer::start();
    for name in ["Test", "test", "read run log", "テスト", "ビルド"] {
        server.action(tool(name, "true"));
    }
    let tools = server
        .get(format!("tools?projectId={}", server.project()))
        .ok()["tools"]
        .each("name");
    let names: std::collections::BTreeSet<_> = tools.iter().map(Json::text).collect();
    assert!(
        names.len() == 7 && names.iter().all(|name| name.is_ascii()),
        "{names:?}"
    );
}

#[test]
fn the_agents_run_is_a_card_and_its_digest_is_the_reply_and_not_sent_again() {
    let chat = Chat::start();
    chat.server.action(with(
        tool("Greet", "echo hello $INPUT_WHO; exit 2"),
        "inputs",
        json!([{"name": "who"}]),
    ));
    let reply = chat.ask(r#"mcp greet {"who": "world"}"#);
    assert!(
        reply.contains("hello world") && reply.contains("exit code 2"),
        "{reply}"
    );
    chat.messages()[1]
        .has(json!({"role": "quickActionRun", "startedBy": "agent", "sharing": "seen"}));
    assert_eq!(chat.next_briefing(), "");
}

#[test]
fn the_person_can_stop_the_agents_run_by_its_card_or_with_the_turn() {
    let chat = Chat::start();
    chat.server.action(tool("Wait", "sleep 300"));
    chat.send("mcp wait");
    chat.server
        .cancel(chat.wait_for_message(json!({"status": "running"}))["runId"].text());
    assert_contains(words(&chat.settle()), "Stopped");
    chat.send("mcp wait");
    let card = chat.wait_for_message(json!({"status": "running"}));
    chat.stop();
    chat.server
        .wait_for_end(card["runId"].text())
        .has(json!({"status": "cancelled"}));
}

#[test]
fn confirm_asks_the_person_first() {
    let chat = Chat::start();
    let id = chat
        .server
        .action(with(tool("Deploy", "echo x >>ran"), "confirm", true));
    for (option, is_edited, reply) in [
        ("deny", false, "not allow"),
        ("allow", false, "Succeeded"),
        ("allow", true, "changed"),
    ] {
        chat.send("mcp deploy");
        let question = chat.wait_for_message(json!({"role": "permission", "answer": null}));
        question.has(json!({"request": {"call": {"input": "echo x >>ran"}}}));
        if is_edited {
            chat.server
                .put(
                    format!("quick-actions/{id}"),
                    json!({"command": "echo y >>ran"}),
                )
                .ok();
        }
        chat.answer(&question, option).is(204);
        assert_contains(words(&chat.settle()), reply);
    }
    assert_eq!(chat.server.scratch.read("project/ran"), "x\n");
}

#[test]
fn the_agents_token_opens_the_tools_and_nothing_else_and_ends_with_its_session() {
    let chat = Chat::start();
    let agent = chat.as_agent();
    for (method, path) in door::closed_routes(&chat.server) {
        if !["/mcp", "/api/v1/tools", "/api/v1/tools/call"].contains(&path.as_str()) {
            agent.send(&method, path, "{}").refused(401, "unauthorized");
        }
    }
    let other = chat.server.add_project("other");
    chat.server
        .action(with(tool("Elsewhere", "true"), "projects", json!([other])));
    assert_eq!(
        agent.get(format!("tools?projectId={other}")).ok()["tools"].each("name"),
        ["read_run_log", "wait_for_run"]
    );
    chat.server.delete(format!("sessions/{}", chat.id)).is(204);
    agent.get("tools").refused(401, "unauthorized");
}

#[test]
fn the_log_is_read_in_bounded_pages_and_searched_with_secrets_masked() {
    let scratch = Scratch::new()
        .env("TERMINAL_PASSTHROUGH_ENV", "NPM_TOKEN")
        .env("NPM_TOKEN", "hush-token");
    let chat = Chat::start_in(scratch, "");
    let agent = chat.as_agent();
    let run = chat.run("seq 100000; echo Using $NPM_TOKEN");
    let read = |field, value: Value| {
        call(
            &agent,
            "read_run_log",
            with(json!({"runId": run}), field, value),
        )
        .ok()["text"]
            .text()
            .to_owned()
    };
    let page = read("fromLine", 50_000.into());
    assert!(page.len() <= 16_384 && page.contains("\n50000: 50000\n") && !page.contains("49999"));
    assert_contains(
        &read("search", "using".into()),
        "100001: Using [masked NPM_TOKEN]",
    );
    assert_lacks(&read("search", "hush".into()), "100001:");
}

#[test]
fn a_match_deep_in_a_long_line_is_found_and_all_of_that_line_can_be_read() {
    let chat = Chat::start();
    let line = ["é".repeat(50_000), "Needle".into(), "ü".repeat(9000)].concat();
    chat.server
        .scratch
        .write("project/long", format!("first\n{line}\nlast\n"));
    let (agent, run) = (chat.as_agent(), chat.run("cat long"));
    let read = |arguments| {
        let reply = call(
            &agent,
            "read_run_log",
            with(arguments, "runId", run.as_str()),
        )
        .ok();
        assert!(reply["text"].text().len() <= 16_000);
        reply["text"].text().to_owned()
    };
    let found = read(json!({"search": "needle"}));
    assert_contains(
        &found,
        &format!("[columns 61-49940 left out]{}Needleü", "é".repeat(60)),
    );

    let (mut whole, mut column) = (String::new(), Some("1".to_owned()));
    while let Some(from) = column {
        let page = read(json!({"fromLine": 2, "fromColumn": from}));
        whole += page
            .lines()
            .find_map(|line| line.strip_prefix("2: "))
            .unwrap();
        column = page
            .split_once("fromColumn ")
            .map(|(_, rest)| rest.replace('.', ""));
    }
    assert!(whole == line);
}

#[test]
fn the_agent_gets_only_the_status_of_a_held_run_and_nothing_of_another_sessions() {
    let chat = Chat::start();
    chat.server.action(with(
        tool("Private", "echo hush; exit 3"),
        "shareWithAgent",
        false,
    ));
    let agent = chat.as_agent();
    let reply = call(&agent, "private", json!({}));
    assert_contains(
        reply.ok().has(json!({"isError": true}))["text"].text(),
        "exit code 3",
    );
    let log = call(
        &agent,
        "read_run_log",
        json!({"runId": chat.settle()["runId"]}),
    );
    for shown in [reply.ok(), log.ok(), agent.get("tools").ok()] {
        assert_lacks(&shown.to_string(), "hush");
    }
    for run in [
        chat.server.run("true"),
        chat.server.run_in(&chat.server.session(), "true"),
    ] {
        call(&agent, "read_run_log", json!({"runId": run["runId"]})).refused(404, "run_not_found");
    }
}

#[test]
fn a_long_running_tool_answers_while_it_goes_on() {
    let chat = Chat::start();
    chat.server.action(with(
        tool("Serve", "echo pu | rev; sleep 300"),
        "longRunning",
        true,
    ));
    assert_contains(&chat.ask("mcp serve"), "Running");
    chat.messages()[1].has(json!({"status": "running"}));
}

#[test]
fn a_server_that_another_session_started_is_given_to_the_agent_and_not_started_again() {
    let chat = Chat::start();
    let serve = chat.server.action(with(
        tool("Serve", "echo pu | rev; sleep 300"),
        "longRunning",
        true,
    ));
    let run = chat
        .server
        .press(&serve, json!({"sessionId": chat.server.session()}))
        .is(202)["runId"]
        .take();
    chat.server.wait_for_output(run.text(), "up");
    let reply = chat.ask("mcp serve");
    assert!(
        reply.contains("already running") && reply.contains("\nup\n"),
        "{reply}"
    );
    assert_contains(
        &chat.ask(&format!("mcp read_run_log {}", json!({"runId": run}))),
        "1: up",
    );
    chat.server
        .get("runs")
        .ok()
        .has(json!({"runs": [{"runId": run, "sharing": "pending"}]}));
}

#[test]
fn a_permission_request_shows_all_that_it_allows_with_the_least_first_and_keeps_it() {
    let chat = Chat::start();
    chat.send("risky");
    let question = chat.wait_for_message(json!({"role": "permission"}));
    let input = "rm -rf 'my files'\ncwd: \"/srv\"\npath: /etc/motd";
    question.has(json!({"request": {"call": {"input": input}}}));
    assert_eq!(
        question["request"]["options"].each("id"),
        ["allow", "always", "reject"]
    );
    chat.answer(&question, "allow").is(204);
    chat.settle();
    assert_contains(&chat.server.get(chat.path("export")).body, input);
}

#[test]
fn an_agent_without_http_is_given_a_command_that_serves_the_tools() {
    let chat = Chat::start_in(Scratch::new(), "--no-http");
    chat.ask("Hello");
    let given = chat.calls("session/new")[0]["mcpServers"].take();
    given.has(json!([{"args": ["mcp"]}]));
    let token = given[0]["env"]
        .items()
        .iter()
        .find(|variable| variable["name"] == "QUICK_ACTIONS_TOKEN");
    let agent = chat.server.bearer(token.unwrap()["value"].text());
    agent.get("tools").ok();
    agent.get("projects").refused(401, "unauthorized");
}

#[test]
fn a_question_about_a_command_is_hidden_under_minimal_ui() {
    let mut chat = Chat::start();
    chat.server.action(with(
        tool("Deploy", "deploy --token hunter2"),
        "confirm",
        true,
    ));
    chat.send("mcp deploy");
    chat.answer(
        &chat.wait_for_message(json!({"role": "permission"})),
        "deny",
    )
    .is(204);
    chat.settle();
    assert_contains(&chat.messages().to_string(), "hunter2");

    chat.server.scratch.set("MINIMAL_UI", "true");
    chat.server.restart(Signal::TERM);
    assert_lacks(&chat.messages().to_string(), "hunter2");
}

#[test]
fn a_call_that_outlasts_its_patience_gives_an_id_to_wait_on() {
    let chat = Chat::start();
    chat.server.action(tool(
        "Suite",
        "until [ -e go ]; do sleep .02; done; echo all $((6 * 7))",
    ));
    let agent = chat.as_agent();
    let early = agent
        .post("tools/call", json!({"name": "suite", "waitMs": 100}))
        .ok();
    let run = chat.wait_for_message(json!({"role": "quickActionRun"}))["runId"].take();
    early.has(json!({"isError": false}));
    assert_contains(
        early["text"].text(),
        &format!("Call wait_for_run with the runId {run}"),
    );
    chat.server.scratch.write("project/go", "");
    assert_contains(
        call(&agent, "wait_for_run", json!({"runId": run})).ok()["text"].text(),
        "all 42",
    );
    assert_eq!(chat.next_briefing(), "");

    let elsewhere = chat.server.run_in(&chat.server.session(), "true");
    call(&agent, "wait_for_run", json!({"runId": elsewhere["runId"]}))
        .refused(404, "run_not_found");
}

#[test]
fn a_question_that_outlasts_the_call_is_withdrawn_and_nothing_runs() {
    let chat = Chat::start();
    chat.server
        .action(with(tool("Deploy", "touch ran"), "confirm", true));
    let reply = chat
        .as_agent()
        .post("tools/call", json!({"name": "deploy", "waitMs": 100}));
    assert_contains(&reply.body, "has not answered yet");
    let question = chat.wait_for_message(json!({"answer": "Not answered"}));
    chat.answer(&question, "allow")
        .refused(404, "message_not_found");
}
