//! Each limit, tried under a cap on the server's memory and on time.
//!
//! Those on one action's fields are in `actions`, on one run's output in `output`, and on agents in
//! `agent`.

use std::{
    io::{Read, Write},
    net::TcpStream,
    time::Duration,
};

use quick_actions::model::limits::*;

use crate::{actions_file::FILE, harness::*};

fn many_actions(count: usize) -> Value {
    (0..count)
        .map(|n| json!({"id": format!("a{n}"), "name": format!("Chip {n}"), "command": "true"}))
        .collect()
}

/// Writes rows that would take too long to make one request at a time. `n` counts them.
fn insert_rows(server: &mut TestServer, count: usize, insert: &str) {
    server.stop(Signal::TERM);
    let database =
        rusqlite::Connection::open(server.scratch.path("data/quick-actions.db")).unwrap();
    let counter =
        "WITH RECURSIVE counter(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM counter WHERE n < ?)";
    assert_eq!(
        database.execute(&format!("{counter} {insert}"), [count]),
        Ok(count)
    );
    drop(database);
    server.restart(Signal::TERM);
}

#[test]
fn a_body_past_the_limit_is_refused_at_every_door() {
    let server = TestServer::start();
    let padded = |size: usize| {
        format!(
            r#"{{"name": "A", "command": "true"{}}}"#,
            " ".repeat(size - 32)
        )
    };
    server
        .send("POST", "quick-actions", padded(BODY_BYTES))
        .is(201);
    server
        .send("POST", "quick-actions", padded(BODY_BYTES + 1))
        .refused(413, "body_too_large");
    let huge = padded(10_000_000);
    for path in ["quick-actions", "toolbox", "/rpc/create_action"] {
        at_once(|| server.send("POST", path, &huge)).refused(413, "body_too_large");
    }
    // These may hang up before the client has sent it all.
    let mcp = server.with("accept", "application/json, text/event-stream");
    let form = server
        .stranger()
        .with("content-type", "application/x-www-form-urlencoded");
    for (client, path) in [
        (mcp, "/mcp"),
        (form, "/sign-in"),
        (server.stranger(), "quick-actions"),
    ] {
        let reply = at_once(|| client.open("POST", path, huge.as_bytes()));
        assert!(
            reply
                .ok()
                .is_none_or(|reply| reply.status().is_client_error()),
            "{path}"
        );
    }
    server.assert_peak_memory_below(100);
}

#[test]
fn json_nested_ten_thousand_deep_is_refused() {
    let server = TestServer::start();
    for nested in [
        "[".repeat(10_000) + &"]".repeat(10_000),
        "{\"a\":".repeat(10_000) + "1" + &"}".repeat(10_000),
    ] {
        let action =
            format!(r#"{{"id": "a", "name": "A", "command": "true", "inputs": {nested}}}"#);
        server
            .send("POST", "quick-actions", &action)
            .refused(400, "invalid_body");
        server
            .send("POST", "quick-actions/a/run", &action)
            .refused(400, "invalid_body");
        server
            .send("POST", "toolbox", format!("[{action}]"))
            .refused(400, "invalid_body");
        server.scratch.write(FILE, format!("[{action}]"));
        server
            .get("quick-actions")
            .ok()
            .has(json!({"actions": [], "problems": [{"line": 1}]}));
    }
    server.assert_peak_memory_below(100);
}

#[test]
fn an_actions_file_of_50_mb_is_refused_unread() {
    let server = TestServer::start();
    let id = server.action("true");
    server
        .scratch
        .write(FILE, format!("[{}]", " ".repeat(50_000_000)));
    let listed = at_once(|| server.get("quick-actions")).ok();
    assert_contains(
        listed.has(json!({"actions": [{"id": id}]}))["problems"][0]["message"].text(),
        "larger",
    );
    server
        .delete(format!("quick-actions/{id}"))
        .refused(409, "actions_file_invalid");
    server.assert_peak_memory_below(65);
}

#[test]
fn a_file_within_the_size_limit_cannot_take_much_memory_with_tiny_values() {
    let server = TestServer::start();
    let size = usize::try_from(LIST_FILE_BYTES).unwrap();
    at_once(|| {
        server.send(
            "POST",
            "toolbox",
            format!("[{}0]", "0,".repeat(BODY_BYTES / 2 - 2)),
        )
    })
    .is(400);
    server
        .scratch
        .write(FILE, format!("[{}0]", "0,".repeat(size / 2 - 2)));
    assert_eq!(
        at_once(|| server.get("quick-actions")).ok()["problems"]
            .items()
            .len(),
        1
    );
    server.assert_peak_memory_below(200);
}

#[test]
fn a_save_that_would_make_the_file_too_large_is_refused() {
    let padding = " ".repeat(usize::try_from(LIST_FILE_BYTES).unwrap() - 1000);
    let server = Scratch::new()
        .file(FILE, &format!("/*{padding}*/[]"))
        .start();
    server.action("true");
    server
        .post(
            "quick-actions",
            json!({"name": "A", "text": "x".repeat(1000)}),
        )
        .refused(409, "limit_reached");
    server
        .get("quick-actions")
        .ok()
        .has(json!({"actions": [{"command": "true"}], "problems": []}));
    server.assert_peak_memory_below(250);
}

#[test]
fn the_most_actions_can_be_listed_shown_reordered_and_run_but_not_added_to() {
    let server = TestServer::start();
    at_once(|| server.post("toolbox", many_actions(LIST_ENTRIES))).ok();
    server
        .post("quick-actions", json!({"name": "A", "command": "true"}))
        .refused(409, "limit_reached");
    let ids: Vec<_> = server.actions().each("id").into_iter().rev().collect();
    assert_eq!(
        at_once(|| server.put("quick-actions/order", json!({"ids": ids}))).ok()["actions"]
            .each("id"),
        ids
    );
    server.press("a0", json!({})).ok();
    let page = at_once(|| {
        server
            .browser()
            .get(format!("/sessions/{}", server.session()))
    });
    assert_eq!(
        page.body.matches("name=\"action_id\"").count(),
        TOOLBAR_CHIPS
    );
    at_once(|| server.browser().get("/settings/quick-actions")).ok();
    server.assert_peak_memory_below(200);

    server
        .scratch
        .write(FILE, many_actions(LIST_ENTRIES + 1).to_string());
    assert_contains(
        server.get("quick-actions").ok()["problems"][0]["message"].text(),
        "entries",
    );
}

#[test]
fn the_most_inputs_at_their_largest_reach_the_command() {
    let server = TestServer::start();
    let action = |count| {
        let inputs: Value = (0..count)
            .map(|n| json!({"name": format!("v{n}")}))
            .collect();
        json!({"name": "A", "command": "echo ${#INPUT_V0}", "inputs": inputs})
    };
    server
        .post("quick-actions", action(INPUTS + 1))
        .refused(400, "invalid_action");
    let id = server.action(action(INPUTS));
    let values = |bytes| json!({"inputs": (0..INPUTS).map(|n| (format!("v{n}"), "x".repeat(bytes))).collect::<Value>()});
    server
        .press(&id, values(INPUT_BYTES))
        .ok()
        .has(json!({"stdout": format!("{INPUT_BYTES}\n")}));
    server
        .press(&id, values(INPUT_BYTES + 1))
        .refused(400, "invalid_input");
    server.assert_peak_memory_below(100);
}

#[test]
fn a_session_full_of_the_largest_messages_still_opens() {
    let mut server = TestServer::start();
    let session = server.session();
    let text = "x".repeat(MESSAGE_BYTES);
    let too_long = json!({"text": format!("{text}x")});
    server
        .post(format!("sessions/{session}/prompt"), too_long)
        .refused(400, "prompt_too_large");
    server.prompt(&session, &text);
    let copy = "INSERT INTO messages (session_id, timestamp, body) SELECT session_id, timestamp, body FROM messages, counter";
    insert_rows(&mut server, 60, copy);
    assert_eq!(
        at_once(|| server.browser().get(format!("/sessions/{session}"))).status,
        200
    );
    server.assert_peak_memory_below(150);
}

#[test]
fn a_page_holds_no_more_than_the_limit_whatever_is_asked() {
    let server = TestServer::start();
    let session = server.session();
    (0..=PAGE_ITEMS).for_each(|_| server.prompt(&session, "Hi"));
    let page = server
        .get(format!("sessions/{session}/messages?limit=100000"))
        .ok();
    assert!(page["messages"].items().len() == PAGE_ITEMS as usize && page["next"].is_i64());
}

#[test]
fn the_most_sessions_can_be_listed_but_not_added_to() {
    let mut server = TestServer::start();
    let session = server.session();
    let copy = "INSERT INTO sessions SELECT n, project_id, name, named_by, created_at, 0, agent, 0 FROM sessions, counter";
    insert_rows(&mut server, SESSIONS - 1, copy);
    server
        .post("sessions", json!({"projectId": server.project()}))
        .refused(409, "limit_reached");
    assert_eq!(
        at_once(|| server.get("sessions")).ok()["sessions"]
            .items()
            .len(),
        SESSIONS
    );
    assert!(
        server
            .browser()
            .get(format!("/sessions/{session}"))
            .body
            .len()
            < 500_000
    );
    server.delete(format!("sessions/{session}")).is(204);
    server.session();
    server.assert_peak_memory_below(100);
}

#[test]
fn sixty_four_commands_run_at_once_and_all_end_with_the_server() {
    let mut server = TestServer::start();
    let action = server.action("seq 300000; sleep 300");
    let press = || server.press(&action, json!({"wait": false}));
    let runs: Vec<_> = (0..64).map(|_| press().is(202)["runId"].take()).collect();
    press().refused(429, "too_many_runs");
    wait_until("all to have printed", || {
        server
            .others()
            .iter()
            .filter(|line| line.starts_with("sleep"))
            .count()
            == 64
    });
    server.cancel(runs[0].text());
    press().is(202);
    server.assert_peak_memory_below(100);
    assert!(at_once(|| server.stop(Signal::TERM)).success());
    assert_eq!(server.others(), [""; 0]);
}

#[test]
fn past_a_gigabyte_the_oldest_logs_go_and_their_cards_stay() {
    let mut server = TestServer::start();
    let session = server.session();
    let action = server.action("echo first; yes $(printf %01000d 0) | head -c 60000000; echo last");
    let mut runs = Vec::new();
    for round in 0..17 {
        runs.push(server.press(&action, json!({"sessionId": session})).ok()["runId"].take());
        if round == 8 {
            server.restart(Signal::TERM);
        }
    }
    let log = |run: &Value| {
        server
            .open("GET", &format!("runs/{}/log", run.text()), b"")
            .unwrap()
            .status()
    };
    wait_until("the oldest log to go", || log(&runs[0]) == 410);
    assert_eq!(log(&runs[1]), 200);
    let files = || {
        server
            .scratch
            .path("data/logs")
            .read_dir()
            .unwrap()
            .flatten()
            .filter_map(|log| log.metadata().ok())
    };
    wait_until("its file to go", || {
        files().map(|file| file.len()).sum::<u64>() <= ALL_LOGS_BYTES
    });
    let oldest = server.result(runs[0].text());
    assert!(
        oldest["stdout"].text().starts_with("first\n")
            && oldest["stdout"].text().ends_with("last\n")
    );
    assert_eq!(server.messages(&session).each("runId"), runs);
    server.assert_peak_memory_below(100);
}

#[test]
fn the_oldest_runs_without_a_card_are_forgotten_and_those_with_one_are_not() {
    let mut server = TestServer::start();
    let [with_card, without] = [server.run_in(&server.session(), "true"), server.run("true")];
    let copy = "INSERT INTO runs (id, project_id, action_id, status, unseen, record) \
                SELECT n, project_id, action_id, status, 0, record FROM runs, counter WHERE number = 2";
    insert_rows(&mut server, RUNS_WITHOUT_CARD as usize + 997, copy);
    at_once(|| server.run("true"));
    server.log_of(&without).refused(404, "run_not_found");
    server.log_of(&with_card).ok();
    assert_eq!(
        at_once(|| server.get("runs?limit=100000")).ok()["runs"]
            .items()
            .len(),
        PAGE_ITEMS as usize
    );
    at_once(|| server.browser().get("/history")).ok();
    server.assert_peak_memory_below(100);
}

#[test]
fn past_the_most_live_clients_one_more_is_refused_until_another_leaves() {
    let server = TestServer::start();
    let run = server.begin(None, "sleep 300");
    let mut pages: Vec<_> = (1..LIVE_CLIENTS)
        .map(|_| server.socket().unwrap())
        .collect();
    let stream = server.follow(&run);
    assert_eq!(server.socket().err(), Some(429));
    server
        .get(format!("runs/{run}/stream"))
        .refused(429, "too_many_clients");
    server.run("true");
    drop((stream, pages.pop()));
    for _ in 0..2 {
        pages.push(wait_for("a free seat", || server.socket().ok()));
    }
    server.assert_peak_memory_below(100);
}

#[test]
fn past_the_most_connections_one_more_waits_until_another_closes() {
    allow_many_files();
    let server = TestServer::start();
    let ask = |patience| {
        let mut connection = TcpStream::connect(&server.address).unwrap();
        connection.set_read_timeout(Some(patience)).unwrap();
        let request = format!(
            "GET /api/v1/health HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {}\r\n\r\n",
            server.key()
        );
        connection.write_all(request.as_bytes()).unwrap();
        connection
            .read(&mut [0; 1000])
            .map(|_| connection.try_clone().unwrap())
            .map_err(|_| connection)
    };
    let mut idle: Vec<_> = (0..CONNECTIONS).map(|_| ask(PATIENCE).unwrap()).collect();
    let mut waiting = ask(Duration::from_secs(1)).unwrap_err();
    idle.pop();
    waiting.set_read_timeout(Some(PATIENCE)).unwrap();
    waiting.read_exact(&mut [0; 12]).unwrap();
    server.assert_peak_memory_below(100);
}

#[test]
fn mcp_sessions_are_limited() {
    let server = TestServer::start();
    let client = server
        .with("accept", "application/json, text/event-stream")
        .with("content-type", "application/json");
    let params = json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}});
    let hello =
        json!({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": params}).to_string();
    let open = || {
        client.send(
            "POST",
            format!("/mcp?projectId={}", server.project()),
            &hello,
        )
    };
    for _ in 0..MCP_SESSIONS {
        assert_ne!(open().header("mcp-session-id"), "");
    }
    open().refused(429, "too_many_clients");
    server.assert_peak_memory_below(150);
}
