//! Settings, the data folder, and what the server says when it cannot start.

use std::{fs, net::TcpListener, os::unix::fs::PermissionsExt, path::Path};

use crate::harness::*;

fn is_minimal(scratch: Scratch) -> bool {
    scratch.start().get("runs").status == 403
}

#[track_caller]
fn assert_one_line_with(scratch: &Scratch, part: &str) {
    let message = scratch.refusal();
    assert_eq!(message.lines().count(), 1, "{message}");
    assert_contains(&message, part);
}

#[test]
fn a_boolean_takes_the_usual_words_in_any_case_and_empty_means_unset() {
    for (words, meaning) in [
        (&["true", "1", "YES", "On"][..], true),
        (&["False", "0", "no", "OFF", ""], false),
    ] {
        for word in words {
            assert_eq!(
                is_minimal(Scratch::new().env("MINIMAL_UI", word)),
                meaning,
                "{word}"
            );
        }
    }
}

#[test]
fn a_flag_wins_over_its_variable() {
    assert!(is_minimal(
        Scratch::new()
            .env("MINIMAL_UI", "false")
            .flag("--minimal-ui")
    ));
    assert!(!is_minimal(
        Scratch::new()
            .env("MINIMAL_UI", "true")
            .flag("--minimal-ui=no")
    ));
    let server = Scratch::new()
        .env("PORT", "none")
        .flag("--port=0")
        .flag("--forge-data-dir={root}/other")
        .start();
    assert!(server.scratch.path("other/api-key").exists() && !server.scratch.path("data").exists());
}

#[test]
fn empty_variables_are_unset() {
    let names = [
        "HOST",
        "WORKSPACE_PATH",
        "NO_AUTH",
        "API_KEY",
        "ALLOWED_HOSTS",
        "AGENT_COMMAND",
        "LOG_LEVEL",
    ];
    let server = names
        .into_iter()
        .fold(Scratch::new(), |scratch, name| scratch.env(name, ""))
        .start();
    server
        .stranger()
        .get("projects")
        .refused(401, "unauthorized");
    server
        .get("agent")
        .ok()
        .has(json!({"command": null, "locked": false}));
    server.add_project("elsewhere");

    let server = Scratch::new().env("FORGE_DATA_DIR", "").start();
    assert!(
        server
            .scratch
            .path("home/.local/share/quick-actions/api-key")
            .exists()
    );
}

#[test]
fn a_value_that_means_nothing_stops_the_start_and_is_named() {
    for (name, value, named) in [
        ("MINIMAL_UI", "ture", "ture"),
        ("NO_AUTH", "maybe", "maybe"),
        ("PORT", "70000", "70000"),
        ("LOG_LEVEL", "loud", "loud"),
        ("WORKSPACE_PATH", "{root}/missing", "WORKSPACE_PATH"),
        ("AGENT_COMMAND", "agent 'unclosed", "AGENT_COMMAND"),
    ] {
        assert_contains(&Scratch::new().env(name, value).refusal(), named);
    }
}

#[test]
fn no_auth_is_refused_beyond_loopback() {
    assert_one_line_with(
        &Scratch::new().env("HOST", "0.0.0.0").flag("--no-auth"),
        "loopback",
    );
}

#[test]
fn a_taken_port_gets_one_line() {
    let taken = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = taken.local_addr().unwrap().port().to_string();
    assert_one_line_with(&Scratch::new().env("PORT", &port), &port);
}

#[test]
fn a_missing_bash_gets_one_line() {
    assert_one_line_with(&Scratch::new().env("PATH", "{root}/bin"), "bash");
}

#[test]
fn a_data_folder_that_cannot_be_made_gets_one_line() {
    assert_one_line_with(
        &Scratch::new()
            .file("plain", "")
            .env("FORGE_DATA_DIR", "{root}/plain/data"),
        "plain/data",
    );
    assert_one_line_with(&Scratch::new().file("data", ""), "/data");
}

#[test]
fn a_second_server_on_the_folder_gets_one_line_and_disturbs_nothing() {
    let server = Scratch::new()
        .file("home/.profile", "greet() { echo hello; }")
        .start();
    let action = server.run("greet")["actionId"].take();
    let run = server.begin(None, "sleep 300");
    assert_one_line_with(&server.scratch, "Another server");
    server.result(&run).has(json!({"status": "running"}));
    assert_eq!(
        server.scratch.cli(&["run", action.text()]).stdout,
        "hello\n"
    );
}

fn assert_private(path: &Path) {
    let mode = path.metadata().unwrap().permissions().mode() & 0o777;
    assert_eq!(
        mode,
        if path.is_dir() { 0o700 } else { 0o600 },
        "{}",
        path.display()
    );
    fs::read_dir(path)
        .into_iter()
        .flatten()
        .for_each(|entry| assert_private(&entry.unwrap().path()));
}

#[test]
fn the_data_folder_and_all_in_it_are_private() {
    let server = Scratch::new()
        .file("home/.profile", "greet() { :; }")
        .start();
    let run = server.run_in(&server.session(), "seq 100000");
    assert!(
        server
            .scratch
            .path("data/logs")
            .join(run["runId"].text())
            .exists()
    );
    assert_private(&server.scratch.path("data"));
}

#[test]
fn leptos_toml_agrees_with_cargo_toml() {
    let [own, cargo] = [
        include_str!("../../Leptos.toml"),
        include_str!("../../Cargo.toml"),
    ]
    .map(|text| text.parse::<toml::Table>().unwrap()["package"]["metadata"]["leptos"].clone());
    assert!(own.get("output-name").is_some());
    for (key, value) in own.as_table().unwrap() {
        assert_eq!(cargo.get(key), Some(value), "{key}");
    }
}

#[test]
fn the_manuals_systemd_unit_is_valid_and_gives_commands_what_cargo_installed() {
    let manual = include_str!("../../docs/install.md");
    let unit = manual
        .split("```ini\n")
        .nth(1)
        .unwrap()
        .split("```")
        .next()
        .unwrap();
    let unit = unit.replace("%h", "{root}/home");
    let path = unit
        .lines()
        .find_map(|line| line.strip_prefix("Environment=PATH="))
        .unwrap();
    let scratch = Scratch::new()
        .program("home/.cargo/bin/quick-actions", "echo installed")
        .file("quick-actions.service", &unit);
    let complaints = scratch
        .shell("XDG_RUNTIME_DIR=$PWD systemd-analyze --user verify ./quick-actions.service 2>&1");
    assert_lacks(&complaints, "quick-actions.service");
    assert_contains(&unit, "\nOOMPolicy=continue\n");
    let server = scratch.env("PATH", path).start();
    server
        .run("quick-actions")
        .has(json!({"stdout": "installed\n"}));
}
