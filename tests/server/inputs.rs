//! Values that an action asks for reach its command as variables, and never as shell text.

use crate::harness::*;

fn with_every_type(server: &TestServer) -> String {
    server.action(json!({
        "command": r#"printf '%s|' "$INPUT_TARGET" "$INPUT_JOBS" "$INPUT_DRY_RUN" "$INPUT_ENV" '{{target}}'"#,
        "inputs": [
            {"name": "target", "type": "text", "required": true},
            {"name": "jobs", "type": "number", "default": 4},
            {"name": "dry_run", "type": "boolean"},
            {"name": "Env", "type": "choice", "choices": ["dev", "prod"], "default": "dev"},
        ],
    }))
}

#[test]
fn values_and_defaults_become_variables_and_show_on_the_card() {
    let server = TestServer::start();
    let action = with_every_type(&server);
    let run = server
        .press(&action, json!({"inputs": {"target": "app"}}))
        .ok();
    run.has(
        json!({"stdout": "app|4|false|dev|{{target}}|", "inputs": {"target": "app", "jobs": "4"}}),
    );
    let inputs = json!({"target": "é", "jobs": -1.5, "dry_run": true, "Env": "prod"});
    server
        .press(&action, json!({"inputs": inputs}))
        .ok()
        .has(json!({"stdout": "é|-1.5|true|prod|{{target}}|"}));
}

#[test]
fn a_value_is_never_read_as_shell_text() {
    let server = TestServer::start();
    let value = "\"; touch a; '$(touch b)' `touch c` *\n\\ $HOME";
    let run = server
        .press(
            &with_every_type(&server),
            json!({"inputs": {"target": value}}),
        )
        .ok();
    assert!(run["stdout"].text().starts_with(&format!("{value}|")));
    assert_eq!(
        server.scratch.path("project").read_dir().unwrap().count(),
        0
    );
}

#[test]
fn an_input_reaches_the_command_whatever_its_name_or_the_profile_says() {
    let server = Scratch::new()
        .file("home/.profile", "export INPUT_TOKEN=old; INPUT_FILE=old")
        .start();
    let inputs = json!([{"name": "token"}, {"name": "file"}]);
    let action =
        server.action(json!({"command": "echo $INPUT_TOKEN $INPUT_FILE", "inputs": inputs}));
    server
        .press(&action, json!({"inputs": {"token": "a", "file": "b"}}))
        .ok()
        .has(json!({"stdout": "a b\n"}));
}

#[test]
fn a_missing_undeclared_or_ill_typed_value_is_refused_by_name() {
    let server = TestServer::start();
    let action = with_every_type(&server);
    for (inputs, named) in [
        (json!({}), "target"),
        (json!({"target": ""}), "target"),
        (json!({"target": ["a"]}), "target"),
        (json!({"target": "a\u{0}b"}), "target"),
        (json!({"target": "a", "other": 1}), "other"),
        (json!({"target": "a", "jobs": "1; ls"}), "jobs"),
        (json!({"target": "a", "jobs": "NaN"}), "jobs"),
        (json!({"target": "a", "dry_run": "perhaps"}), "dry_run"),
        (json!({"target": "a", "Env": "staging"}), "Env"),
        (json!(["a"]), "inputs"),
    ] {
        assert_contains(
            &server
                .press(&action, json!({"inputs": inputs}))
                .refused(400, "invalid_input"),
            named,
        );
    }
    server
        .press(&server.action("true"), json!({"inputs": {"a": 1}}))
        .refused(400, "invalid_input");
    server.get("runs").ok().has(json!({"runs": []}));
}

#[test]
fn inputs_that_could_not_work_are_refused_when_they_are_declared() {
    let server = TestServer::start();
    for inputs in [
        json!([{"name": "a-b"}]),
        json!([{"name": "é"}]),
        json!([{"type": "text"}]),
        json!([{"name": "a"}, {"name": "A"}]),
        json!([{"name": "a", "type": "date"}]),
        json!([{"name": "a", "type": "choice"}]),
        json!([{"name": "a", "type": "choice", "choices": ["x"], "default": "y"}]),
        json!([{"name": "a", "type": "number", "default": "many"}]),
        json!(["a"]),
    ] {
        let action = json!({"name": "A", "command": "true", "inputs": inputs});
        server
            .post("quick-actions", action)
            .refused(400, "invalid_action");
    }
}

#[test]
fn a_field_of_an_input_that_is_not_known_is_mentioned_and_kept() {
    let typed = r#"[{"id": "a", "name": "A", "command": "true", "inputs": [{"name": "x", "requierd": true}]}]"#;
    let server = Scratch::new()
        .file(crate::actions_file::FILE, typed)
        .start();
    assert_contains(&server.scratch.cli(&["check"]).stdout, "requierd");
    let mut inputs = server.get("quick-actions/a").ok()["inputs"].clone();
    inputs[0]["label"] = "The x".into();
    server
        .put("quick-actions/a", json!({"inputs": inputs}))
        .ok();
    assert_contains(&server.scratch.read(crate::actions_file::FILE), "requierd");
}
