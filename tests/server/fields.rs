//! Every place that lists the fields of an action agrees with its structs, which the schemas are
//! derived from.

use std::collections::BTreeSet;

use quick_actions::model::action_fields::{KEYS, SHARED_KEYS};

use crate::{actions_file::FILE, harness::*};

/// Actions that together have every field set to something other than its default.
fn examples() -> [Value; 3] {
    let input = json!({"name": "a", "label": "A", "type": "choice", "default": "x", "choices": ["x"], "required": true});
    [
        json!({
            "id": "prompt", "name": "Prompt", "enabled": false, "text": "Hi", "mode": "insert",
            "inputs": [input], "confirm": true, "shortcut": "Alt+P", "projects": ["p"],
        }),
        json!({
            "id": "command", "name": "Command", "enabled": true, "command": "true", "timeoutMs": 5, "longRunning": true,
            "noTimeout": true, "interactive": true, "terminal": true, "shareWithAgent": false, "agentCanRun": true, "onFailure": "prompt",
        }),
        json!({"id": "check", "name": "Check", "enabled": true, "command": "true", "verify": true}),
    ]
}

/// The names of the properties of these schemas, and of their parts that are written in place.
fn properties(server: &TestServer, schemas: &[&str]) -> BTreeSet<String> {
    let document = server.get("/api/docs/json").ok();
    let schemas = schemas
        .iter()
        .map(|name| &document["components"]["schemas"][name]);
    let parts = schemas.flat_map(|schema| {
        schema["allOf"]
            .as_array()
            .into_iter()
            .flatten()
            .chain([schema])
    });
    parts.flat_map(|part| keys(&part["properties"])).collect()
}

fn keys(object: &Value) -> BTreeSet<String> {
    object
        .as_object()
        .into_iter()
        .flat_map(|object| object.keys().cloned())
        .collect()
}

fn set(names: &[&str]) -> BTreeSet<String> {
    names.iter().map(ToString::to_string).collect()
}

#[test]
fn the_lists_of_keys_the_request_body_and_the_manual_have_every_field() {
    let server = TestServer::start();
    let declared = properties(&server, &["Action", "Command", "Prompt"]);
    assert_eq!(set(KEYS), declared, "KEYS in src/model/action_fields.rs");
    assert_eq!(
        set(SHARED_KEYS),
        properties(&server, &["Action"]),
        "SHARED_KEYS in src/model/action_fields.rs"
    );
    assert_eq!(
        &properties(&server, &["ActionBody"]) | &set(&["id"]),
        declared,
        "ActionBody in src/http/api/actions.rs"
    );
    let manual = include_str!("../../docs/actions.md");
    for field in &declared {
        assert!(
            manual.contains(&format!("`{field}`")),
            "docs/actions.md lacks `{field}`"
        );
    }
}

#[test]
fn every_field_is_read_from_the_file_and_outlasts_an_edit() {
    let [prompt, command, check] = examples();
    let server = Scratch::new()
        .file(FILE, &json!(examples()).to_string())
        .start();
    assert_eq!(
        &(&keys(&prompt) | &keys(&command)) | &keys(&check),
        properties(&server, &["Action", "Command", "Prompt"]),
        "`examples` in this file"
    );
    assert_eq!(
        keys(&prompt["inputs"][0]),
        properties(&server, &["Input"]),
        "`examples` in this file"
    );
    assert_contains(
        &server.scratch.cli(&["check"]).stdout,
        "3 actions, 0 errors, 0 warnings",
    );
    for example in examples() {
        assert_eq!(
            server
                .put(format!("quick-actions/{}", example["id"].text()), json!({}))
                .ok(),
            example
        );
    }
}
