//! `list`, `run`, `check`, `mcp` and the rest of the command line.

use std::{
    io::{BufRead, BufReader, Write},
    process::Stdio,
};

use crate::{actions_file::FILE, harness::*};

fn named(name: &str, command: &str) -> Value {
    json!({"name": name, "command": command})
}

#[test]
fn list_finds_the_server_through_the_data_folder() {
    let server = Scratch::new().env("API_KEY", "in-no-file").start();
    server
        .bearer("in-no-file")
        .post("quick-actions", named("Build", "make all"))
        .is(201);
    let cli = |arguments| {
        finish(
            server
                .scratch
                .command(arguments)
                .env_remove("API_KEY")
                .spawn()
                .unwrap(),
        )
    };
    let list = cli(&["list"]);
    assert!(
        list.code == Some(0) && list.stdout.contains("Build") && list.stdout.contains("make all"),
        "{list:?}"
    );
    serde_json::from_str::<Value>(&cli(&["list", "--json"]).stdout)
        .unwrap()
        .has(json!({"actions": [{"name": "Build"}]}));
}

#[test]
fn with_no_server_it_says_how_to_start_one() {
    let mut killed = TestServer::start();
    killed.stop(Signal::KILL);
    for scratch in [&Scratch::new(), &killed.scratch] {
        for arguments in [&["list"][..], &["run", "build"], &["mcp"]] {
            let Finished {
                code,
                stdout,
                stderr,
            } = scratch.cli(arguments);
            assert!(
                code == Some(1) && stdout.is_empty() && stderr.contains("`quick-actions`"),
                "{stderr}"
            );
        }
    }
}

#[test]
fn run_keeps_the_streams_apart_and_exits_with_the_commands_code() {
    let server = TestServer::start();
    let id = server.action(named("Été Build", "echo out; echo err >&2; exit 42"));
    for name in ["été build", &id] {
        let run = server.scratch.cli(&["run", name]);
        assert_eq!(
            (run.code, &*run.stdout, &*run.stderr),
            (Some(42), "out\n", "err\n")
        );
    }
    let run = server.scratch.cli(&["run", &id, "--json"]);
    serde_json::from_str::<Value>(&run.stdout)
        .unwrap()
        .has(json!({"exitCode": 42, "stdout": "out\n"}));
    assert_eq!(run.code, Some(42));
}

#[test]
fn run_passes_on_all_of_a_long_output() {
    let server = TestServer::start();
    let run = server.scratch.cli(&["run", &server.action("seq 400000")]);
    assert!(
        run.code == Some(0)
            && run
                .stdout
                .lines()
                .map(|line| line.parse::<u32>().unwrap())
                .eq(1..=400_000)
    );
}

#[test]
fn a_timeout_or_a_signal_is_never_exit_code_0() {
    let server = TestServer::start();
    let run = server.scratch.cli(&[
        "run",
        &server.action(json!({"command": "sleep 300", "timeoutMs": 50})),
    ]);
    assert!(
        run.code == Some(124) && run.stderr.contains("Timed out"),
        "{run:?}"
    );
    assert_ne!(
        server
            .scratch
            .cli(&["run", &server.action("kill -KILL $$")])
            .code,
        Some(0)
    );
}

#[test]
fn an_unknown_or_ambiguous_name_lists_the_candidates() {
    let server = TestServer::start();
    let ids = ["Test", "test"].map(|name| server.action(named(name, "touch ran")));
    for name in ["TEST", "tset"] {
        let run = server.scratch.cli(&["run", name]);
        assert!(
            run.code == Some(1) && ids.iter().all(|id| run.stderr.contains(id)),
            "{run:?}"
        );
    }
    assert!(!server.scratch.path("project/ran").exists());
}

#[test]
fn run_uses_the_innermost_project_that_holds_the_current_folder() {
    let server = TestServer::start();
    let action = server.action("basename $PWD");
    server.add_project("project/app");
    let run_in = |folder| {
        finish(
            server
                .scratch
                .command(&["run", &action])
                .current_dir(server.scratch.folder(folder))
                .spawn()
                .unwrap(),
        )
    };
    assert_eq!(run_in("project/app/src").stdout, "app\n");
    assert_eq!(run_in("project/apple").stdout, "project\n");
    let outside = run_in("home");
    assert!(
        outside.code == Some(1) && outside.stderr.contains("No project"),
        "{outside:?}"
    );
}

#[test]
fn run_takes_inputs_and_a_session_and_asks_before_a_confirm_action() {
    let server = TestServer::start();
    let inputs = json!([{"name": "a", "required": true}, {"name": "n", "type": "number"}]);
    server.action(
        json!({"name": "Go", "command": "echo $INPUT_A $INPUT_N", "inputs": inputs, "confirm": true}),
    );
    let session = server.session();
    let arguments = [
        "run",
        "go",
        "--input",
        "a=x=y",
        "--input",
        "n=2",
        "--session",
        &session,
        "--yes",
    ];
    assert_contains(&server.scratch.cli(&arguments[..8]).stderr, "--yes");
    assert_contains(
        &server.scratch.cli(&["run", "go", "--yes"]).stderr,
        "required",
    );
    assert_eq!(server.scratch.cli(&arguments).stdout, "x=y 2\n");
    server
        .messages(&session)
        .has(json!([{"name": "Go", "status": "succeeded"}]));
}

#[test]
fn ctrl_c_stops_the_run() {
    let server = TestServer::start();
    let mut cli = server
        .scratch
        .command(&["run", &server.action("echo up; sleep 300")])
        .spawn()
        .unwrap();
    assert_eq!(
        BufReader::new(cli.stdout.as_mut().unwrap())
            .lines()
            .next()
            .unwrap()
            .unwrap(),
        "up"
    );
    signal(cli.id(), Signal::INT);
    assert_eq!(finish(cli).code, Some(130));
    server
        .get("runs")
        .ok()
        .has(json!({"runs": [{"status": "cancelled"}]}));
    assert_eq!(server.others(), [""; 0]);
}

#[test]
fn a_closed_pipe_stops_the_run_quietly() {
    let server = TestServer::start();
    let mut cli = server
        .scratch
        .command(&["run", &server.action("yes")])
        .spawn()
        .unwrap();
    BufReader::new(cli.stdout.take().unwrap()).lines().next();
    assert_eq!(at_once(|| finish(cli)).stderr, "");
    server.wait_until_alone();
}

#[test]
fn run_fails_when_the_server_goes_away() {
    for with in [Signal::TERM, Signal::KILL] {
        let mut server = TestServer::start();
        let mut cli = server
            .scratch
            .command(&["run", &server.action("echo up; sleep 300")])
            .spawn()
            .unwrap();
        BufReader::new(cli.stdout.as_mut().unwrap()).lines().next();
        server.stop(with);
        let run = finish(cli);
        assert!(
            run.code != Some(0) && run.stderr.lines().count() == 1,
            "{run:?}"
        );
    }
}

#[test]
fn check_gives_line_numbers_without_a_server() {
    let good = r#"{"id": "a", "name": "A", "command": "true"}"#;
    let scratch = Scratch::new();
    assert_eq!(scratch.cli(&["check"]).code, Some(0));
    assert!(!scratch.path("data").exists());
    for (content, code, said) in [
        (format!("[{good}]"), 0, "1 action"),
        (
            format!("[\n{}]", good.replace('}', ", \"colour\": 1}")),
            0,
            ":2: warning",
        ),
        (format!("[\n{good},\n{good}]"), 1, ":3: error"),
        (format!("[\n{good}\n{good}]"), 1, "quick-actions.json:"),
    ] {
        scratch.write(FILE, content);
        let check = scratch.cli(&["check"]);
        assert!(
            check.code == Some(code) && check.stdout.contains(said),
            "{check:?}"
        );
    }
    assert_eq!(scratch.cli(&["check", "missing.json"]).code, Some(1));
}

#[test]
fn help_version_and_completions_need_no_server_and_show_no_secret() {
    let scratch = Scratch::new()
        .env("API_KEY", "hush")
        .env("UI_PASSWORD", "hush");
    assert_contains(
        &scratch.cli(&["--version"]).stdout,
        env!("CARGO_PKG_VERSION"),
    );
    let help = scratch.cli(&["--help"]).stdout;
    ["list", "run", "check", "mcp", "MINIMAL_UI"]
        .into_iter()
        .for_each(|word| assert_contains(&help, word));
    assert_lacks(&help, "hush");
    for shell in ["bash", "zsh", "fish"] {
        assert_contains(&scratch.cli(&["completions", shell]).stdout, "minimal-ui");
    }
}

#[test]
fn mcp_serves_the_tools_on_stdio_and_leaves_when_its_input_ends() {
    let server = TestServer::start();
    server
        .action(json!({"name": "Unit tests", "command": "echo dessap | rev", "agentCanRun": true}));
    let mut cli = server
        .scratch
        .command(&["mcp"])
        .stdin(Stdio::piped())
        .spawn()
        .unwrap();
    let mut input = cli.stdin.take().unwrap();
    let mut output = BufReader::new(cli.stdout.take().unwrap()).lines();
    let mut call = |method: &str, params: Value| {
        writeln!(
            input,
            "{}",
            json!({"jsonrpc": "2.0", "id": method, "method": method, "params": params})
        )
        .unwrap();
        if method == "initialize" {
            writeln!(
                input,
                "{}",
                json!({"jsonrpc": "2.0", "method": "notifications/initialized"})
            )
            .unwrap();
        }
        serde_json::from_str::<Value>(&output.next().unwrap().unwrap()).unwrap()["result"].take()
    };
    let client = json!({"name": "test", "version": "1"});
    call(
        "initialize",
        json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client}),
    );
    assert_eq!(
        call("tools/list", json!({}))["tools"].each("name"),
        ["unit_tests", "read_run_log", "wait_for_run"]
    );
    assert_contains(
        call("tools/call", json!({"name": "unit_tests"}))["content"][0]["text"].text(),
        "passed",
    );
    drop(input);
    assert_eq!(finish(cli).code, Some(0));
}
