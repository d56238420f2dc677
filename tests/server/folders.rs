//! A command runs in the folder that the person means, once, and is what they agreed to.

use std::io::{BufRead, BufReader, Write};

use crate::harness::*;

const COMMIT: &str = "git init -q; git add -A; git -c user.name=A -c user.email=a@example.com commit -q --allow-empty -m first";

#[test]
fn the_home_folder_and_the_root_are_never_adopted() {
    for folder in ["{root}/home", "/"] {
        let mut scratch = Scratch::new();
        scratch.before_start(&format!("cd {folder}"));
        scratch
            .start()
            .get("projects")
            .ok()
            .has(json!({"projects": []}));
    }
}

#[test]
fn the_home_folder_as_a_project_does_not_hold_what_is_under_it() {
    let server = TestServer::start();
    server.add_project("home");
    server.post("projects", json!({"path": "/"})).is(201);
    server.action(json!({"name": "Clean", "command": "rm -rf build"}));
    server.scratch.folder("home/build");
    let refused = server.scratch.cli_in("home/code/app", &["run", "clean"]);
    assert!(
        refused.code == Some(1) && refused.stderr.contains("Add project"),
        "{refused:?}"
    );
    assert!(server.scratch.path("home/build").exists());
    assert_eq!(
        server.scratch.cli_in("home", &["run", "clean"]).code,
        Some(0)
    );
}

#[test]
fn a_project_does_not_hold_another_repository() {
    let server = TestServer::start();
    server.action(json!({"name": "Mark", "command": "touch ran", "agentCanRun": true}));
    server.scratch.shell("git init -q project/vendor/lib");
    for is_repository in [false, true] {
        if is_repository {
            server.scratch.shell("git init -q project");
        }
        for arguments in [&["run", "mark"][..], &["mcp"]] {
            let refused = server.scratch.cli_in("project/vendor/lib/src", arguments);
            assert!(
                refused.code == Some(1) && refused.stderr.contains("vendor/lib."),
                "{refused:?}"
            );
        }
    }
    assert!(!server.scratch.path("project/ran").exists());
}

#[test]
fn from_a_worktree_a_command_runs_in_that_worktree_and_says_so() {
    let server = Scratch::new().file("project/web/file", "").start();
    server.scratch.shell(&format!(
        "cd project; {COMMIT}; git worktree add -q ../beside; git worktree add -q .trees/inside"
    ));
    server.add_project("project/web");
    server.action(json!({"name": "Where", "command": "pwd", "agentCanRun": true}));
    for (from, runs_in) in [
        ("beside", "beside"),
        ("beside/src", "beside"),
        ("beside/web/src", "beside/web"),
        ("project/.trees/inside", "project/.trees/inside"),
        ("project/src", "project"),
    ] {
        let folder = server.scratch.expand(&format!("{{root}}/{runs_in}"));
        let run = server.scratch.cli_in(from, &["run", "where"]);
        assert_eq!(
            (run.stdout.trim(), run.stderr.contains(&folder)),
            (&*folder, true),
            "{run:?}"
        );
        server
            .get("runs?limit=1")
            .ok()
            .has(json!({"runs": [{"folder": folder}]}));

        let call = server.post(
            format!("tools/call?folder={}", server.scratch.path(from).display()),
            json!({"name": "where"}),
        );
        let digest = call.ok()["text"].text().to_owned();
        assert_contains(&digest, &format!("Output:\n{folder}\n"));
        assert_eq!(
            digest.contains(&format!("Folder: {folder}\n")),
            runs_in != "project"
        );
    }
}

#[test]
fn a_folder_that_only_claims_to_be_a_worktree_or_is_outside_the_workspace_is_refused() {
    let server = Scratch::new()
        .env("WORKSPACE_PATH", "{root}/project")
        .start();
    server.scratch.shell(&format!(
        "cd project; {COMMIT}; git worktree add -q ../outside; cp -r ../outside copy"
    ));
    let action = server.action("true");
    server
        .press(&action, json!({"folder": server.scratch.path("outside")}))
        .refused(403, "path_not_allowed");
    server
        .press(
            &action,
            json!({"folder": server.scratch.path("project/copy")}),
        )
        .refused(404, "project_not_found");
}

#[test]
fn a_worktree_that_was_removed_does_not_become_the_checkout_around_it() {
    let server = TestServer::start();
    server.scratch.shell(&format!(
        "cd project; {COMMIT}; git worktree add -q inside; git worktree remove inside"
    ));
    let action = server.action("true");
    for folder in [server.scratch.path("project/inside"), ".".into()] {
        server
            .press(&action, json!({"folder": folder}))
            .refused(404, "project_not_found");
    }
}

#[test]
fn whoever_is_given_a_server_that_runs_is_not_asked_and_does_not_stop_it_by_leaving() {
    let server = TestServer::start();
    let action = json!({"name": "Dev", "command": "echo up; sleep 300", "longRunning": true, "confirm": true, "agentCanRun": true});
    let run = server.begin(None, action);
    server.wait_for_output(&run, "up");
    let call = server
        .post(
            format!("tools/call?projectId={}", server.project()),
            json!({"name": "dev"}),
        )
        .ok();
    assert_contains(call["text"].text(), "already running");

    let mut cli = server
        .scratch
        .command(&["run", "dev", "--yes"])
        .spawn()
        .unwrap();
    BufReader::new(cli.stdout.take().unwrap()).lines().next();
    signal(cli.id(), Signal::INT);
    assert_eq!(cli.wait().unwrap().code(), Some(130));
    server.result(&run).has(json!({"status": "running"}));
}

#[test]
fn a_long_running_command_has_one_run_in_each_folder() {
    let server = TestServer::start();
    server.scratch.shell(&format!(
        "cd project; {COMMIT}; git worktree add -q ../beside"
    ));
    let command =
        "mkdir port || exit; trap 'sleep .3; rmdir port; exit' TERM; echo up; sleep 300 & wait";
    let action = server.action(json!({"command": command, "longRunning": true}));
    let start = |options| {
        server.press(&action, options).is(202)["runId"]
            .text()
            .to_owned()
    };
    let session = server.session();
    let first = start(json!({"sessionId": session}));
    for options in [
        json!({"sessionId": session}),
        json!({"sessionId": server.session()}),
        json!({}),
    ] {
        assert_eq!(start(options), first);
    }
    assert_ne!(
        start(json!({"folder": server.scratch.path("beside")})),
        first
    );

    server.wait_for_output(&first, "up");
    server.post("/rpc/stop_run", json!({"run_id": first})).ok();
    let next = start(json!({"sessionId": session}));
    assert_ne!(next, first);
    server.wait_for_output(&next, "up");
}

#[test]
fn a_command_that_is_edited_while_the_command_line_asks_does_not_run() {
    let server = TestServer::start();
    let action = server.action(json!({"command": "echo old >>ran", "confirm": true}));
    for (is_edited, code) in [(false, 0), (true, 1)] {
        let (terminal, device) = pty_process::blocking::open().unwrap();
        let mut cli = server.scratch.command(&["run", &action]);
        let mut cli = cli
            .stdin(
                std::os::fd::AsFd::as_fd(&device)
                    .try_clone_to_owned()
                    .unwrap(),
            )
            .spawn()
            .unwrap();
        assert_eq!(
            BufReader::new(cli.stderr.as_mut().unwrap())
                .lines()
                .next()
                .unwrap()
                .unwrap(),
            "echo old >>ran"
        );
        if is_edited {
            server
                .put(
                    format!("quick-actions/{action}"),
                    json!({"command": "echo new >>ran"}),
                )
                .ok();
        }
        writeln!(&terminal, "y").unwrap();
        let run = finish(cli);
        assert_eq!(
            (run.code, run.stderr.contains("has changed")),
            (Some(code), is_edited),
            "{run:?}"
        );
    }
    assert_eq!(server.scratch.read("project/ran"), "old\n");
}

#[test]
fn a_chip_that_has_gained_confirm_since_it_was_shown_does_not_run_unasked() {
    let server = TestServer::start();
    let action = server.action("true");
    let shown =
        json!({"shown": {"action": server.actions()[0], "folder": server.scratch.path("project")}});
    server
        .put(
            format!("quick-actions/{action}"),
            json!({"command": "echo new"}),
        )
        .ok();
    server
        .press(&action, shown.clone())
        .ok()
        .has(json!({"stdout": "new\n"}));
    server
        .put(format!("quick-actions/{action}"), json!({"confirm": true}))
        .ok();
    server.press(&action, shown).refused(409, "action_changed");
}
