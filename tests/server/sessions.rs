//! Sessions and transcripts, with no agent attached.

use crate::harness::*;

#[test]
fn a_session_is_created_renamed_found_and_deleted() {
    let server = TestServer::start();
    server
        .post("sessions", json!({"projectId": "other"}))
        .refused(404, "project_not_found");
    let created = server
        .post("sessions", json!({"projectId": server.project()}))
        .is(201);
    assert!(created["name"].is_string() && created["createdAt"].is_string());
    let path = format!(
        "sessions/{}",
        created.has(json!({"projectId": server.project()}))["sessionId"].text()
    );
    assert_eq!(server.get(&path).ok(), created);
    server
        .patch(&path, json!({"name": " Été 100% "}))
        .ok()
        .has(json!({"name": "Été 100%"}));
    server
        .patch(&path, json!({"name": " "}))
        .refused(400, "invalid_name");
    server.session();
    assert_eq!(
        server.get("sessions?search=%C3%A9T").ok()["sessions"].each("name"),
        ["Été 100%"]
    );
    server.post(format!("{path}/abort"), json!({})).is(204);

    server.delete(&path).is(204);
    for gone in [
        server.get(&path),
        server.delete(&path),
        server.patch(&path, json!({"name": "A"})),
        server.get(format!("{path}/messages")),
        server.post(format!("{path}/prompt"), json!({"text": "Hi"})),
        server.post(format!("{path}/abort"), json!({})),
    ] {
        gone.refused(404, "session_not_found");
    }
}

#[test]
fn a_prompt_is_stored_exactly_and_no_reply_is_faked() {
    let mut server = TestServer::start();
    let session = server.session();
    let text = "  {{range .}}{{.ID}}{{end}} ${HOME} $1\r\n\u{0}😀\n";
    server.prompt(&session, text);
    for body in [json!({}), json!({"text": " \n"}), json!({"text": 1})] {
        server
            .post(format!("sessions/{session}/prompt"), body)
            .refused(400, "invalid_body");
    }
    server.restart(Signal::KILL);
    let messages = server.messages(&session);
    messages
        .has(json!([{"role": "user", "content": [{"type": "text", "text": text}], "delivery": "unsent"}]));
    assert!(messages[0]["timestamp"].is_u64());
}

#[test]
fn a_session_names_itself_until_a_person_does() {
    let server = TestServer::start();
    let session = server.session();
    let named = server.session();
    server
        .patch(format!("sessions/{named}"), json!({"name": "Mine"}))
        .ok();
    for session in [&named, &session] {
        server.prompt(session, "\nFix the build\nplease");
        server.prompt(session, "And the docs");
    }
    assert_eq!(
        server.get("sessions").ok()["sessions"].each("name"),
        ["Fix the build", "Mine"]
    );
    assert_eq!(
        server.browser().get("/").header("location"),
        format!("/sessions/{session}")
    );
}

#[test]
fn messages_come_in_pages_in_order() {
    let server = TestServer::start();
    let session = server.session();
    (0..7).for_each(|n| server.prompt(&session, &n.to_string()));
    let mut before = String::new();
    let mut pages = Vec::new();
    for _ in 0..3 {
        let page = server
            .get(format!("sessions/{session}/messages?limit=3{before}"))
            .ok();
        pages.push(
            page["messages"]
                .items()
                .iter()
                .map(|message| message["content"][0]["text"].text())
                .collect::<String>(),
        );
        before = format!("&before={}", page["next"]);
    }
    assert_eq!(
        (pages.join(" ").as_str(), before.as_str()),
        ("456 123 0", "&before=null")
    );
}

#[test]
fn deleting_a_session_ends_its_runs_and_removes_their_logs() {
    let server = TestServer::start();
    let session = server.session();
    let ended = server.run_in(&session, "seq 100000");
    let running = server.begin(Some(&session), "seq 100000; sleep 300");
    server.wait_for_output(&running, "100000");
    server.delete(format!("sessions/{session}")).is(204);
    server.wait_until_alone();
    server.log_of(&ended).refused(404, "run_not_found");
    wait_until("the logs to go", || {
        server.scratch.path("data/logs").read_dir().unwrap().count() == 0
    });
}

#[test]
fn an_export_holds_prompts_and_runs_as_plain_markdown() {
    let server = TestServer::start();
    let session = server.session();
    server.prompt(&session, "A question");
    server.run_in(
        &session,
        json!({"name": "Colours", "command": r"printf '\033[31mre%s\033[0m\n' d"}),
    );
    let export = server.get(format!("sessions/{session}/export"));
    assert!(export.header("content-type").starts_with("text/markdown"));
    ["A question", "Colours", "\nred\n"]
        .into_iter()
        .for_each(|part| assert_contains(&export.body, part));
}

#[test]
fn markup_is_served_as_text() {
    let server = TestServer::start();
    let session = server.session();
    let markup = "</textarea></script><!--<b>x</b>";
    server.prompt(&session, markup);
    server.action(json!({"name": markup, "text": markup}));
    server.run_in(
        &session,
        json!({"name": markup, "command": format!("echo '{markup}'")}),
    );
    for page in [
        format!("/sessions/{session}"),
        "/settings/quick-actions".into(),
    ] {
        let html = server.browser().get(page).body;
        assert_contains(&html, "&lt;b&gt;x");
        assert_lacks(&html, "<b>x");
    }
}
