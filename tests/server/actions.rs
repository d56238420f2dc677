//! Creating, changing and deleting actions over REST.

use crate::harness::*;

#[test]
fn an_action_is_created_listed_in_order_and_deleted() {
    let server = TestServer::start();
    let command = json!({"id": "mine", "name": "  Test ", "command": "a\r\nb", "text": ""});
    let command = server.post("quick-actions", command).is(201);
    command.has(
        json!({"name": "Test", "command": "a\nb", "enabled": true, "text": null, "mode": null}),
    );
    assert_eq!(
        command["id"]
            .text()
            .split('-')
            .map(str::len)
            .collect::<Vec<_>>(),
        [8, 4, 4, 4, 12]
    );
    let text = " {{range .}}{{.ID}}{{end}} ${HOME} $1\r\n\u{0}\u{1b}\u{2028}\\ \"";
    let prompt = server
        .post("quick-actions", json!({"name": "Ask", "text": text}))
        .is(201);
    prompt.has(json!({"text": text, "mode": "send", "command": null}));
    assert_eq!(server.actions(), json!([command, prompt]));

    let path = format!("quick-actions/{}", command["id"].text());
    assert_eq!(server.get(&path).ok(), command);
    assert_eq!(server.delete(&path).is(204), "");
    for gone in [
        server.get(&path),
        server.put(&path, json!({"name": "A"})),
        server.delete(&path),
    ] {
        gone.refused(404, "action_not_found");
    }
    assert_eq!(server.actions(), json!([prompt]));
}

#[test]
fn each_invalid_action_gets_its_code_on_create_and_on_update() {
    let server = TestServer::start();
    let path = format!("quick-actions/{}", server.action("true"));
    let before = server.actions();
    for (fields, code) in [
        (json!({"name": ""}), "invalid_name"),
        (json!({"name": " \t\n"}), "invalid_name"),
        (json!({"name": null}), "invalid_name"),
        (json!({"name": ["A"]}), "invalid_name"),
        (json!({"name": "é".repeat(201)}), "invalid_name"),
        (json!({"command": "true", "text": "Hi"}), "invalid_action"),
        (json!({"command": null}), "invalid_action"),
        (json!({"command": "", "text": ""}), "invalid_action"),
        (json!({"command": "a\u{0}b"}), "invalid_action"),
        (
            json!({"command": null, "text": "Hi", "mode": "paste"}),
            "invalid_action",
        ),
        (json!({"enabled": "perhaps"}), "invalid_action"),
        (
            json!({"command": "é".repeat(4096) + "x"}),
            "command_too_large",
        ),
        (
            json!({"command": null, "text": "é".repeat(16_384) + "x"}),
            "prompt_too_large",
        ),
        (json!({"timeoutMs": 0}), "invalid_timeout"),
        (json!({"timeoutMs": -5}), "invalid_timeout"),
        (json!({"timeoutMs": 1.5}), "invalid_timeout"),
        (json!({"timeoutMs": "60s"}), "invalid_timeout"),
        (json!({"timeoutMs": true}), "invalid_timeout"),
    ] {
        server.put(&path, fields.clone()).refused(400, code);
        let mut whole = json!({"name": "A", "command": "true"});
        whole
            .as_object_mut()
            .unwrap()
            .extend(fields.as_object().unwrap().clone());
        server.post("quick-actions", whole).refused(400, code);
    }
    assert_eq!(server.actions(), before);
}

#[test]
fn values_at_their_limits_are_taken_and_a_longer_timeout_is_lowered() {
    let server = TestServer::start();
    let longest =
        json!({"name": "😀".repeat(200), "command": format!("echo ok #{}", "x".repeat(8183))});
    server.run(longest).has(json!({"stdout": "ok\n"}));
    server.action(json!({"text": "é".repeat(16_384)}));
    for timeout in [json!(300_000), json!(300_001), json!(u64::MAX), json!(1e30)] {
        let action = server.post(
            "quick-actions",
            json!({"name": "A", "command": "true", "timeoutMs": timeout}),
        );
        action.is(201).has(json!({"timeoutMs": 300_000}));
    }
}

#[test]
fn an_update_keeps_what_is_left_out_and_null_clears() {
    let server = TestServer::start();
    let id = server
        .action(json!({"command": "true", "timeoutMs": 5000, "enabled": false, "confirm": true}));
    let path = format!("quick-actions/{id}");
    let renamed = server
        .put(&path, json!({"id": "other", "name": "New"}))
        .ok();
    renamed.has(
        json!({"id": id, "name": "New", "command": "true", "timeoutMs": 5000, "enabled": false}),
    );
    server
        .put(&path, json!({"command": "false"}))
        .ok()
        .has(json!({"timeoutMs": 5000, "confirm": true}));
    let cleared = server
        .put(
            &path,
            json!({"timeoutMs": null, "enabled": null, "confirm": null}),
        )
        .ok();
    assert_eq!(
        cleared,
        json!({"id": id, "name": "New", "enabled": true, "command": "false"})
    );
    assert_eq!(server.put(&path, cleared.clone()).ok(), cleared);
    assert_eq!(server.get(&path).ok(), cleared);
}

#[test]
fn a_change_of_kind_drops_the_other_kinds_fields() {
    let server = TestServer::start();
    let id = server.action(json!({"command": "true", "timeoutMs": 5000, "agentCanRun": true}));
    let path = format!("quick-actions/{id}");
    let prompt = server
        .put(&path, json!({"text": "Hi", "mode": "insert"}))
        .ok();
    assert_eq!(
        prompt,
        json!({"id": id, "name": "Chip", "enabled": true, "text": "Hi", "mode": "insert"})
    );
    server
        .put(&path, json!({"text": "Hello"}))
        .ok()
        .has(json!({"mode": "insert"}));
    let command = server.put(&path, json!({"command": "true"})).ok();
    assert_eq!(
        command,
        json!({"id": id, "name": "Chip", "enabled": true, "command": "true"})
    );
    assert_eq!(
        serde_json::from_str::<Value>(&server.scratch.read("data/quick-actions.json")).unwrap()[0],
        command
    );
}

#[test]
fn any_typed_id_can_be_read_run_changed_and_deleted() {
    let ids = [
        ("my build", "my%20build"),
        ("ci/test", "ci%2Ftest"),
        ("é?#", "%C3%A9%3F%23"),
        ("order", "order"),
    ];
    let typed: Value = ids
        .iter()
        .map(|(id, _)| json!({"id": id, "name": "A", "command": "true"}))
        .collect();
    let server = Scratch::new()
        .file("data/quick-actions.json", &typed.to_string())
        .start();
    for (id, escaped) in ids {
        let path = format!("quick-actions/{escaped}");
        server.get(&path).ok().has(json!({"id": id}));
        server.press(escaped, json!({})).ok();
        server
            .put(&path, json!({"name": "B"}))
            .ok()
            .has(json!({"id": id, "name": "B"}));
        server.delete(&path).is(204);
    }
}

#[test]
fn every_refusal_has_the_one_shape() {
    let server = TestServer::start();
    for body in [
        &b"{\"name\": "[..],
        b"[]",
        b"null",
        b"\"text\"",
        b"name=A",
        b"{\"name\": \"\xff\"}",
        b"{} {}",
    ] {
        for path in [
            "quick-actions",
            "projects",
            "sessions",
            "quick-actions/a/run",
        ] {
            server.send("POST", path, body).refused(400, "invalid_body");
        }
    }
    server.get("nothing-here").refused(404, "not_found");
    server
        .browser()
        .get("nothing-here")
        .refused(404, "not_found");
    server
        .patch("quick-actions", json!({}))
        .refused(405, "method_not_allowed");
    server.get("runs?limit=many").refused(400, "invalid_query");
}
