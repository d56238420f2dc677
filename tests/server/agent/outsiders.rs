//! An agent outside the app is not mixed up with the attached one, and cannot crowd it out.

use std::{io::Write, net::TcpStream, process::Stdio, thread, time::Duration};

use quick_actions::model::limits::MCP_SESSIONS;

use super::Chat;
use crate::harness::*;

fn hello() -> Value {
    let params = json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}});
    json!({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": params})
}

fn ready() -> Value {
    json!({"jsonrpc": "2.0", "method": "notifications/initialized"})
}

fn call_deploy() -> Value {
    json!({"jsonrpc": "2.0", "id": 2, "method": "tools/call", "params": {"name": "deploy"}})
}

fn with_deploy(command: &str, confirm: bool) -> Chat {
    let chat = Chat::start();
    chat.server.action(
        json!({"name": "Deploy", "command": command, "confirm": confirm, "agentCanRun": true}),
    );
    chat
}

fn mcp_client(server: &TestServer) -> (Client, String) {
    (
        server.with("accept", "application/json, text/event-stream"),
        format!("/mcp?projectId={}", server.project()),
    )
}

#[test]
fn its_question_and_its_run_outlast_the_attached_agents_turn() {
    let chat = with_deploy(GATE, true);
    let client = Client::clone(&chat.server);
    let path = format!("tools/call?projectId={}", chat.server.project());
    let call = thread::spawn(move || client.post(path, json!({"name": "deploy"})).ok());
    let question = chat.wait_for_message(json!({"role": "permission"}));
    chat.ask("say one");
    chat.answer(&question, "allow").is(204);
    chat.wait_for_message(json!({"status": "running"}));
    chat.keep_busy("slow");
    chat.stop();
    chat.settle();
    chat.server.scratch.write("project/go", "");
    assert_contains(call.join().unwrap()["text"].text(), "Succeeded");
}

fn assert_withdrawn_when(chat: &Chat, vanish: impl FnOnce()) {
    let question = chat.wait_for_message(json!({"role": "permission", "answer": null}));
    vanish();
    chat.wait_for_message(json!({"id": question["id"], "answer": "Not answered"}));
    chat.answer(&question, "allow")
        .refused(404, "message_not_found");
    chat.server.get("runs").ok().has(json!({"runs": []}));
}

#[test]
fn its_question_is_withdrawn_when_its_connection_closes() {
    let chat = with_deploy("true", true);
    let (client, path) = mcp_client(&chat.server);
    let session = client
        .post(&path, hello())
        .header("mcp-session-id")
        .to_owned();
    client
        .with("mcp-session-id", &session)
        .post(&path, ready())
        .is(202);
    let mut connection = TcpStream::connect(&chat.server.address).unwrap();
    let body = call_deploy().to_string();
    let headers = [
        format!(
            "POST {path} HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {}",
            chat.server.key()
        ),
        format!(
            "Mcp-Session-Id: {session}\r\nContent-Length: {}",
            body.len()
        ),
        "Content-Type: application/json\r\nAccept: application/json, text/event-stream".into(),
    ];
    write!(connection, "{}\r\n\r\n{body}", headers.join("\r\n")).unwrap();
    assert_withdrawn_when(&chat, || drop(connection));
}

#[test]
fn its_question_is_withdrawn_when_its_stdio_client_goes() {
    let chat = with_deploy("true", true);
    for is_killed in [true, false] {
        let mut bridge = chat
            .server
            .scratch
            .command(&["mcp"])
            .stdin(Stdio::piped())
            .spawn()
            .unwrap();
        let mut input = bridge.stdin.take().unwrap();
        writeln!(input, "{}\n{}\n{}", hello(), ready(), call_deploy()).unwrap();
        let question = chat.wait_for_message(json!({"role": "permission", "answer": null}));
        if is_killed {
            bridge.kill().unwrap()
        } else {
            drop(input)
        }
        // Left to itself, the library keeps a call open for 5 s.
        wait_within(Duration::from_secs(4), "the bridge to end", || {
            bridge.try_wait().unwrap()
        });
        chat.wait_for_message(json!({"id": question["id"], "answer": "Not answered"}));
        chat.answer(&question, "allow")
            .refused(404, "message_not_found");
    }
}

#[test]
fn the_attached_agent_gets_in_when_other_clients_have_taken_every_session() {
    let chat = with_deploy("true", false);
    let (client, path) = mcp_client(&chat.server);
    (0..MCP_SESSIONS).for_each(|_| _ = client.post(&path, hello()).ok());
    client.post(&path, hello()).refused(429, "too_many_clients");
    assert_contains(&chat.ask("mcp deploy"), "Succeeded");

    let agent = chat
        .as_agent()
        .with("accept", "application/json, text/event-stream");
    (0..=MCP_SESSIONS).for_each(|_| _ = agent.post("/mcp", hello()).ok());
    assert_contains(&chat.ask("mcp deploy"), "Succeeded");
}
