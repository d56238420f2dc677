//! Data folders that other programs and earlier versions wrote open whole.

use std::{fs, path::Path};

use crate::harness::*;

fn copy(from: &Path, to: &Path) {
    fs::create_dir_all(to).unwrap();
    for entry in fs::read_dir(from).unwrap().map(Result::unwrap) {
        if entry.path().is_dir() {
            copy(&entry.path(), &to.join(entry.file_name()));
        } else {
            fs::copy(entry.path(), to.join(entry.file_name())).unwrap();
        }
    }
}

#[test]
fn a_folder_from_version_0_1_gives_the_replies_that_it_gave_then() {
    opens_whole("version-0.1");
}

#[test]
fn a_folder_from_version_0_2_gives_the_replies_that_it_gave_then() {
    opens_whole("version-0.2");
}

#[test]
fn a_folder_from_version_0_3_gives_the_replies_that_it_gave_then() {
    opens_whole("version-0.3");
}

#[test]
fn a_folder_from_version_0_4_gives_the_replies_that_it_gave_then() {
    opens_whole("version-0.4");
}

#[test]
fn a_folder_from_version_0_5_gives_the_replies_that_it_gave_then_and_reverts_its_turns() {
    let server = opens_whole("version-0.5");
    server
        .scratch
        .shell("cd home/app; git init -q; echo good >code; chmod 644 code");
    let session = server.get("sessions").ok()["sessions"][0]["sessionId"].take();
    let messages = server.messages(session.text());
    let verdict = messages
        .items()
        .iter()
        .find(|message| message["role"] == "verdict")
        .unwrap();
    let path = format!(
        "sessions/{}/messages/{}/revert",
        session.text(),
        verdict["id"]
    );
    server.post(&path, json!({})).ok();
    assert_eq!(server.scratch.read("home/app/code"), "bad\n");
}

#[test]
fn a_folder_from_version_0_6_gives_the_replies_that_it_gave_then_and_keeps_an_only_copy() {
    let server = opens_whole("version-0.6");
    let scratch = &server.scratch;
    scratch.shell("cd home/app; git init -q; echo TOKEN=placeholder >backup; chmod 644 backup");
    let session = server.get("sessions").ok()["sessions"][0]["sessionId"].take();
    let messages = server.messages(session.text());
    let card = messages
        .items()
        .iter()
        .find(|message| message["role"] == "changes");
    let path = format!(
        "sessions/{}/messages/{}/revert",
        session.text(),
        card.unwrap()["id"]
    );
    server.post(&path, json!({})).refused(409, "not_kept");
    scratch.shell("cd home/app; cp backup .env");
    server.post(&path, json!({})).ok();
}

#[test]
fn a_call_that_an_earlier_version_left_unfinished_is_stopped() {
    let scratch = Scratch::new();
    copy(
        &Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/version-0.2/data"),
        &scratch.path("data"),
    );
    let sql = "UPDATE messages SET body = json_set(body, '$.call.status', 'in_progress') WHERE id = 5 RETURNING session_id";
    let database = rusqlite::Connection::open(scratch.path("data/quick-actions.db")).unwrap();
    let session: String = database.query_row(sql, [], |row| row.get(0)).unwrap();
    drop(database);
    let mut calls = scratch.start().messages(&session).each("call");
    calls.retain(Value::is_object);
    Value::from(calls)
        .has(json!([{"status": "stopped", "output": "1 test failed"}, {"status": "completed"}]));
}

/// `replies.json` holds what that version answered, by path. A later one may only add fields.
fn opens_whole(version: &str) -> TestServer {
    let fixture = Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("tests/fixtures")
        .join(version);
    let scratch = Scratch::new();
    copy(&fixture.join("data"), &scratch.path("data"));
    scratch.folder("home/app");
    let server = scratch.start();
    let replies: Value =
        serde_json::from_slice(&fs::read(fixture.join("replies.json")).unwrap()).unwrap();
    for (path, reply) in replies.as_object().unwrap() {
        server.get(path).ok().has(reply.clone());
    }
    for session in replies["sessions"]["sessions"].each("sessionId") {
        server
            .browser()
            .get(format!("/sessions/{}", session.text()))
            .ok();
        server
            .get(format!("sessions/{}/export", session.text()))
            .ok();
        server
            .run_in(session.text(), "true")
            .has(json!({"success": true}));
    }
    server
}

#[test]
fn a_pi_forge_folder_shows_its_actions_and_projects_and_keeps_its_other_files() {
    let actions = json!([
        {"id": "0b0e3a52-5f0c-4f0e-9d53-0d6a1c7e1a01", "name": "Where", "enabled": true, "command": "pwd", "timeoutMs": 60_000},
        {"id": "0b0e3a52-5f0c-4f0e-9d53-0d6a1c7e1a02", "name": "Review", "enabled": false, "text": "Review it", "mode": "insert"},
    ]);
    let projects = json!([{"id": "p", "name": "App", "path": "{root}/home", "createdAt": "2026-01-02T03:04:05.678Z"}]);
    let server = Scratch::new()
        .file("data/quick-actions.json", &format!("{actions:#}"))
        .file("data/projects.json", &format!("{projects:#}"))
        .file("data/mcp.json", "{}")
        .start();
    assert_eq!(
        server.get("quick-actions").ok(),
        json!({"actions": actions, "problems": []})
    );
    assert_eq!(
        server.get("projects").ok()["projects"].to_string(),
        server.scratch.expand(&projects.to_string())
    );
    server
        .press(actions[0]["id"].text(), json!({}))
        .ok()
        .has(json!({"stdout": server.scratch.expand("{root}/home\n")}));
    assert_eq!(
        server.scratch.read("data/quick-actions.json"),
        format!("{actions:#}")
    );
    assert_eq!(server.scratch.read("data/mcp.json"), "{}");
}
