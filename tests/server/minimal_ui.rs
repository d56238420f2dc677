//! Under `MINIMAL_UI` people may chat, and nothing starts, defines or shows a run.

use crate::{actions_file::FILE, door, harness::*};

/// In the name, command and output of the one run, and in an entry that cannot be used.
const SECRET: &str = "hush-hush";

/// The routes that still work. Any other, one added later too, must be refused.
const CHAT_ROUTES: [&str; 23] = [
    "GET health",
    "GET quick-actions",
    "GET quick-actions/{id}",
    "GET projects",
    "POST projects",
    "GET folders",
    "GET sessions",
    "POST sessions",
    "GET sessions/{id}",
    "PATCH sessions/{id}",
    "DELETE sessions/{id}",
    "GET sessions/{id}/agent",
    "PATCH sessions/{id}/agent",
    "POST sessions/{id}/agent/restart",
    "POST sessions/{id}/images",
    "GET sessions/{id}/images/{number}",
    "GET sessions/{id}/export",
    "GET sessions/{id}/messages",
    "POST sessions/{id}/prompt",
    "POST sessions/{id}/abort",
    "DELETE sessions/{id}/messages/{messageId}",
    "POST sessions/{id}/messages/{messageId}/send",
    "POST sessions/{id}/messages/{messageId}/answer",
];
const CHAT_FUNCTIONS: [&str; 15] = [
    "abort_turn",
    "answer_question",
    "browse_folder",
    "create_project",
    "create_session",
    "delete_session",
    "earlier_entries",
    "expect_prompt",
    "latest_session",
    "rename_session",
    "resend_prompt",
    "restart_agent",
    "search_sessions",
    "send_prompt",
    "withdraw_prompt",
];

/// A server that made a run before it was locked, with the ids of that session and run.
fn locked_after_a_run() -> (TestServer, String, String) {
    let actions = json!([
        {"id": "deploy", "name": SECRET, "command": format!("echo {SECRET} | tee -a ran"), "agentCanRun": true},
        {"id": "ask", "name": "Ask why", "text": "Why?"},
        {"id": "bad", "name": "Bad", "command": "true", "timeoutMs": SECRET},
    ]);
    let mut server = Scratch::new().file(FILE, &actions.to_string()).start();
    let session = server.session();
    server.prompt(&session, "Hello");
    let run = server.press("deploy", json!({"sessionId": session})).ok()["runId"]
        .text()
        .to_owned();
    server.set_up(&format!(": {SECRET}"));
    server.scratch.set("MINIMAL_UI", "true");
    server.restart(Signal::TERM);
    (server, session, run)
}

fn assert_nothing_happened(server: &TestServer) {
    assert_eq!(server.scratch.read("project/ran").lines().count(), 1);
    assert_eq!(
        serde_json::from_str::<Value>(&server.scratch.read(FILE))
            .unwrap()
            .each("id"),
        ["deploy", "ask", "bad"]
    );
}

#[test]
fn every_rest_route_is_refused_or_shows_no_command() {
    let (server, session, run) = locked_after_a_run();
    let body =
        json!({"projectId": server.project(), "name": "New", "command": "echo >>ran"}).to_string();
    for (method, path) in door::rest_routes(&server) {
        let route = path.trim_start_matches("/api/v1/");
        let id = match route.split('/').next() {
            Some("runs") => &run,
            Some("sessions") => &session,
            Some("projects") => server.project(),
            _ => "deploy",
        };
        let call = || {
            server.send(
                &method,
                path.replace("{id}", id)
                    .replace("{messageId}", "2")
                    .replace("{number}", "1"),
                &body,
            )
        };
        if !CHAT_ROUTES.contains(&format!("{method} {route}").as_str()) {
            call().refused(403, "minimal_ui_disabled");
        } else if method == "GET" {
            let shown = call().body;
            assert!(
                !shown.contains(SECRET) && !shown.contains(&run),
                "{route} gave {shown}"
            );
        }
    }
    server
        .post(format!("/mcp?projectId={}", server.project()), json!({}))
        .refused(403, "minimal_ui_disabled");
    assert_nothing_happened(&server);
}

/// Calls a server function that takes JSON or a form, and makes up any argument that it misses.
fn call_with(server: &TestServer, path: &str, arguments: &Value) -> Reply {
    let is_unread = |reply: &Reply| {
        ["could not be read", "Args|"]
            .iter()
            .any(|sign| reply.body.contains(sign))
    };
    let as_json = server.post(path, arguments.clone());
    let form = arguments
        .as_object()
        .unwrap()
        .iter()
        .filter_map(|(name, value)| {
            let text = value
                .as_str()
                .map_or_else(|| value.to_string(), String::from);
            (!text.contains(['[', '{'])).then(|| format!("{name}={text}"))
        });
    let form = form.collect::<Vec<_>>().join("&");
    let replies = [as_json, server.form(path, &form)];
    let missing = replies.iter().rev().find_map(|reply| {
        Some(
            reply
                .body
                .split_once("missing field `")?
                .1
                .split_once('`')?
                .0
                .to_owned(),
        )
    });
    let guesses = missing
        .iter()
        .filter(|name| arguments.get(name).is_none())
        .flat_map(|name| {
            [json!("1"), json!(1), json!(true), json!([]), json!({})].map(|guess| {
                let mut more = arguments.clone();
                more[name] = guess;
                more
            })
        });
    let mut all: Vec<_> = replies.into();
    if all.iter().all(is_unread) {
        all.extend(guesses.map(|more| call_with(server, path, &more)));
    }
    all.into_iter().min_by_key(is_unread).unwrap()
}

#[test]
fn every_server_function_is_refused_or_shows_no_command() {
    let (server, session, run) = locked_after_a_run();
    let action = json!({"id": "new", "name": "New", "command": "echo >>ran"});
    // The arguments whose values matter, for all the functions together: each takes its own.
    let arguments = json!({
        "id": "deploy", "action_id": "deploy", "session_id": session, "project_id": server.project(), "run_id": run,
        "fields": action, "patch": action, "inputs": {}, "ids": ["ask"],
        "deleted": {"id": "new", "order": [], "cutting": {"above": "", "entry": action.to_string(), "beside": "", "below": ""}},
        "file": json!([action]).to_string(),
        "query": {"search": "", "window": "End"}, "command": "true", "message_id": 2,
        "offer": {"file": ".env", "line": "echo >>ran"}, "before": 1000,
    });
    for path in door::server_functions() {
        let reply = match path {
            "/rpc/press_chip" => {
                server.form(path, &format!("session_id={session}&action_id=deploy"))
            }
            "/rpc/import_actions" => {
                server.post(path, json!({"file": "[]", "replace": true, "shown": []}))
            }
            _ => call_with(&server, path, &arguments),
        };
        if CHAT_FUNCTIONS.contains(&path.trim_start_matches("/rpc/")) {
            assert!(
                !reply.body.contains(SECRET) && !reply.body.contains(&run),
                "{path} gave {}",
                reply.body
            );
        } else {
            assert!(reply.status >= 400, "{path} gave {}", reply.body);
            assert_contains(&reply.body, "MINIMAL_UI");
        }
    }
    assert_nothing_happened(&server);
}

#[test]
fn pages_and_live_events_have_no_toolbar_card_or_settings() {
    let (server, session, run) = locked_after_a_run();
    let mut live = server.watch(&session);
    server
        .scratch
        .write(FILE, server.scratch.read(FILE).replace("Why?", "How?"));
    live.until("How?");
    let pages = door::PAGES.map(|page| server.browser().get(page.replace("{id}", &session)).body);
    assert_contains(&pages[1], "Hello");
    for shown in pages.iter().chain([&live.heard]) {
        for absent in [
            SECRET,
            &run,
            "role=\"toolbar\"",
            "run-card",
            "href=\"/settings",
            "href=\"/history",
        ] {
            assert_lacks(shown, absent);
        }
    }
}

#[test]
fn prompts_are_listed_without_problems_and_can_be_sent() {
    let (server, session, _) = locked_after_a_run();
    server
        .get("quick-actions")
        .ok()
        .has(json!({"actions": [{"id": "ask"}], "problems": null}));
    server.prompt(&session, "Why?");
    server
        .post(
            "/rpc/send_action",
            json!({"session_id": session, "action_id": "ask", "inputs": {}}),
        )
        .ok();
    assert_eq!(server.messages(&session).each("role"), ["user"; 3]);
}

#[test]
fn a_session_is_not_named_after_a_hidden_run_and_deleting_it_keeps_the_run() {
    let mut server = TestServer::start();
    let session = server.session();
    let run = server.run_in(&session, json!({"name": SECRET, "command": "seq 100000"}));
    server.scratch.set("MINIMAL_UI", "true");
    server.restart(Signal::TERM);
    let export = server.get(format!("sessions/{session}/export"));
    for shown in [
        &server.get("sessions").body,
        &server.get(format!("sessions/{session}")).body,
        &server.browser().get(format!("/sessions/{session}")).body,
        &server.watch(&session).heard,
        &export.body,
        export.header("content-disposition"),
    ] {
        assert_lacks(shown, "hush");
    }
    server
        .get("sessions?search=hush")
        .ok()
        .has(json!({"sessions": []}));
    server.delete(format!("sessions/{session}")).is(204);

    server.scratch.set("MINIMAL_UI", "false");
    server.restart(Signal::TERM);
    server
        .get("runs")
        .ok()
        .has(json!({"runs": [{"name": SECRET, "sessionId": null}]}));
    assert_eq!(server.log_of(&run).body.lines().count(), 100_000);
}

#[test]
fn the_command_line_cannot_run_a_command_either() {
    let (server, ..) = locked_after_a_run();
    let run = server.scratch.cli(&["run", "deploy"]);
    assert!(
        run.code == Some(1) && run.stderr.contains("MINIMAL_UI"),
        "{run:?}"
    );
    assert_lacks(&server.scratch.cli(&["list"]).stdout, SECRET);
    assert_nothing_happened(&server);
}

#[test]
fn folders_can_be_browsed_and_added_only_inside_a_workspace() {
    let mut server = Scratch::new().env("MINIMAL_UI", "1").start();
    let inside = json!({"path": server.scratch.folder("project/inside")});
    server.get("folders").refused(403, "path_not_allowed");
    server
        .post("projects", inside.clone())
        .refused(403, "path_not_allowed");

    server.scratch.set("WORKSPACE_PATH", "{root}/project");
    server.restart(Signal::TERM);
    server
        .get("folders")
        .ok()
        .has(json!({"folders": ["inside"], "parent": null}));
    server.post("projects", inside).is(201);
    server
        .post("projects", json!({"path": "~"}))
        .refused(403, "path_not_allowed");
}
