//! Order, scope, shortcuts, import and export, and suggestions.

use crate::{actions_file::FILE, harness::*};

#[test]
fn a_reorder_is_saved_and_loses_no_action() {
    let mut server = TestServer::start();
    let [a, b, c] =
        ["A", "B", "C"].map(|name| server.action(json!({"name": name, "command": "true"})));
    server
        .put("quick-actions/order", json!({"ids": [c, a, b]}))
        .ok();
    assert_eq!(server.actions().each("name"), ["C", "A", "B"]);
    server.put("quick-actions/order", json!({"ids": [b]})).ok();
    server
        .put("quick-actions/order", json!({"ids": [a, a]}))
        .refused(400, "invalid_body");
    server
        .put("quick-actions/order", json!({"ids": [a, "other"]}))
        .refused(404, "action_not_found");
    server.restart(Signal::KILL);
    assert_eq!(server.actions().each("name"), ["B", "C", "A"]);
}

#[test]
fn an_action_for_other_projects_does_not_run_here() {
    let server = TestServer::start();
    let other = server.add_project("other");
    let action = server.action(json!({"command": "true", "projects": [other]}));
    let run_there = || {
        server.post(
            format!("quick-actions/{action}/run"),
            json!({"projectId": other}),
        )
    };
    server
        .press(&action, json!({}))
        .refused(409, "action_out_of_scope");
    run_there().ok();
    server.delete(format!("projects/{other}")).is(204);
    server
        .press(&action, json!({}))
        .refused(409, "action_out_of_scope");
    server
        .put(format!("quick-actions/{action}"), json!({"projects": null}))
        .ok();
    server.press(&action, json!({})).ok();
}

#[test]
fn a_shortcut_clashes_however_it_is_spelt_but_only_within_a_project() {
    let server = TestServer::start();
    let create = |keys: &str, projects: &[&str]| {
        server.post(
            "quick-actions",
            json!({"name": "Owner", "command": "true", "shortcut": keys, "projects": projects}),
        )
    };
    let first = create("shift + alt + t", &[server.project()]).is(201);
    first.has(json!({"shortcut": "Alt+Shift+T"}));
    assert_contains(
        &create("Option+Shift+T", &[]).refused(409, "shortcut_taken"),
        "Owner",
    );
    let second = create("Alt+Shift+T", &[&server.add_project("other")]).is(201);
    server
        .put(
            format!("quick-actions/{}", second["id"].text()),
            json!({"projects": []}),
        )
        .refused(409, "shortcut_taken");
    server
        .put(
            format!("quick-actions/{}", first["id"].text()),
            first.clone(),
        )
        .ok();
    for keys in ["T", "Ctrl+K", "Ctrl+C", "Alt+"] {
        create(keys, &[]).refused(400, "invalid_shortcut");
    }
}

#[test]
fn an_export_imports_whole_into_another_installation() {
    let from = TestServer::start();
    let to = TestServer::start();
    let prompt = from
        .action(json!({"text": "Fix {{what}}", "mode": "insert", "inputs": [{"name": "what"}]}));
    from.action(json!({
        "command": "make", "timeoutMs": 9, "enabled": false, "confirm": true, "shortcut": "Alt+M", "terminal": true,
        "longRunning": true, "shareWithAgent": false, "agentCanRun": true, "onFailure": prompt,
    }));
    let file = from.get("toolbox").body;
    assert_eq!(
        to.send("POST", "toolbox?preview=true", &file).ok()["entries"].each("outcome"),
        ["added"; 2]
    );
    assert_eq!(to.actions(), json!([]));
    to.send("POST", "toolbox", &file).ok();
    assert_eq!(to.actions(), from.actions());
    assert_eq!(
        to.send("POST", "toolbox", &file).ok()["entries"].each("outcome"),
        ["unchanged"; 2]
    );
}

#[test]
fn an_import_overwrites_only_when_told_to_and_reports_what_it_skips() {
    let server = TestServer::start();
    let id = server.action("echo mine");
    let file = json!([
        {"id": id, "name": "Theirs", "text": "theirs"},
        {"id": "new", "name": "New", "command": "true", "projects": ["on-another-machine"]},
        {"id": "bad", "name": "Bad"},
    ]);
    assert_eq!(
        server.post("toolbox", file.clone()).ok()["entries"].each("outcome"),
        ["conflict", "added", "invalid"]
    );
    server
        .actions()
        .has(json!([{"command": "echo mine"}, {"id": "new"}]));
    server.press("new", json!({})).ok();
    server.post("toolbox?replace=true", file).ok();
    server
        .actions()
        .has(json!([{"text": "theirs", "command": null}, {"id": "new"}]));
    server
        .send("POST", "toolbox", "[{")
        .refused(400, "invalid_body");
}

#[test]
fn an_import_names_each_field_that_differs() {
    let server = TestServer::start();
    let id = server.action(json!({"command": "true", "confirm": true}));
    let file = json!([{"id": id, "name": "Chip", "command": "true", "agentCanRun": true}]);
    server.post("toolbox?preview=true", file).ok()["entries"][0].has(json!({"differences": [
        {"field": "agentCanRun", "saved": null, "new": true},
        {"field": "confirm", "saved": true, "new": null},
    ]}));
}

#[test]
fn an_export_has_every_entry_and_field_and_an_import_keeps_unknown_fields() {
    let entries = json!([
        {"id": "a", "name": "A", "enabled": true, "command": "true", "colour": "red", "mode": "insert"},
        {"id": "bad", "name": "Bad", "timeoutMs": "60s"},
        "not an entry",
    ]);
    let from = Scratch::new().file(FILE, &entries.to_string()).start();
    let to = TestServer::start();
    assert_eq!(from.get("toolbox").ok(), entries);
    to.post("toolbox", entries.clone()).ok();
    assert_eq!(to.get("toolbox").ok(), json!([entries[0]]));
}

#[test]
fn an_export_that_would_lose_something_is_refused() {
    let mut server = TestServer::start();
    server.action("true");
    for file in [
        r#"[{"id": "a", "name": "A", "command": "one", "command": "two"}]"#,
        "[{",
    ] {
        server.scratch.write(FILE, file);
        server.get("toolbox").refused(409, "actions_file_invalid");
    }
    server.restart(Signal::TERM);
    server.get("toolbox").refused(409, "actions_file_invalid");
    assert_contains(
        &server.browser().get("/settings/quick-actions").body,
        "no actions are loaded",
    );
}

#[test]
fn suggestions_come_from_every_source_and_a_broken_one_hides_no_other() {
    let scripts = json!({"scripts": {"test": "vitest run", "dev": "vite"}});
    let server = Scratch::new()
        .file("project/package.json", &scripts.to_string())
        .file("project/pnpm-lock.yaml", "")
        .file("project/Makefile", "NOW := $(shell touch ran)\nlint:\n\ttouch ran\n")
        .file("project/justfile", "now := `touch ran`\nship:\n  touch ran\n")
        .file("project/go.mod", "module example.com/app\n")
        .file("project/Cargo.toml", "[package]\nname = \"app\"\n")
        .file("project/pyproject.toml", "[broken")
        .file(
            "project/.vscode/tasks.json",
            r#"{/* mine */ "tasks": [{"label": "Docs", "type": "shell", "command": "mkdocs build"}]}"#,
        )
        .start();
    let found = server
        .get(format!("projects/{}/suggestions", server.project()))
        .ok();
    for expected in [
        json!({"command": "pnpm run test", "source": "package.json", "noTimeout": true}),
        json!({"command": "pnpm run dev", "longRunning": true}),
        json!({"command": "make lint", "source": "Makefile", "confirm": null}),
        json!({"command": "just ship", "source": "justfile", "confirm": true}),
        json!({"command": "go test ./...", "source": "go.mod"}),
        json!({"command": "cargo test", "noTimeout": true}),
        json!({"command": "mkdocs build", "name": "Docs"}),
    ] {
        let suggestion = found["suggestions"]
            .items()
            .iter()
            .find(|suggestion| covers(suggestion, &expected));
        server.action(
            suggestion
                .unwrap_or_else(|| panic!("{expected} is not in {found}"))
                .clone(),
        );
    }
    assert_contains(found["problems"][0].text(), "pyproject.toml");
    assert!(!server.scratch.path("project/ran").exists());
}

#[test]
fn a_manifest_that_never_ends_does_not_hang_the_suggestions() {
    let server = Scratch::new()
        .file("project/go.mod", "module example.com/app\n")
        .start();
    server
        .run("mkfifo package.json && ln -s /dev/zero Makefile")
        .has(json!({"success": true}));
    let found = at_once(|| server.get(format!("projects/{}/suggestions", server.project()))).ok();
    found["suggestions"][0].has(json!({"source": "go.mod"}));
}
