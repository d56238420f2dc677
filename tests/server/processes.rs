//! However a run ends, it ends on time and leaves only what it meant to leave.

use std::{os::unix::process::CommandExt, process::Command, time::Instant};

use crate::harness::*;

#[test]
fn a_timeout_ends_the_shell_and_its_background_child() {
    let server = TestServer::start();
    let run = at_once(|| {
        server.run(json!({"command": "sleep 300 & echo $! >pid; wait", "timeoutMs": 1000}))
    });
    run.has(json!({"status": "timed_out", "timedOut": true, "success": false, "exitCode": null}));
    assert!(run["durationMs"].as_u64().unwrap() >= 1000);
    assert_ne!(server.scratch.read("project/pid"), "");
    assert_eq!(server.others(), [""; 0]);
}

#[test]
fn a_command_that_ignores_term_is_killed_after_the_grace_and_its_output_is_kept() {
    let server = TestServer::start();
    let run = at_once(|| {
        server.run(json!({"command": "trap '' TERM; echo hi; sleep 300", "timeoutMs": 1000}))
    });
    run.has(json!({"timedOut": true, "stdout": "hi\n", "exitCode": null}));
    assert!(
        run["durationMs"].as_u64().unwrap() >= 2900,
        "there was no grace"
    );
    assert_eq!(server.others(), [""; 0]);
}

#[test]
fn a_stopped_command_may_clean_up_and_is_no_success_even_with_exit_code_0() {
    let server = TestServer::start();
    let run = server.begin(
        None,
        "trap 'echo tidy; exit 0' TERM; echo up; while :; do sleep .05; done",
    );
    server.wait_for_output(&run, "up");
    server
        .cancel(&run)
        .has(json!({"status": "cancelled", "success": false, "stdout": "up\ntidy\n"}));
}

#[test]
fn stop_ends_the_whole_tree_however_it_was_built() {
    let server = TestServer::start();
    for command in [
        "while :; do echo up; sleep .2; done | cat",
        "setsid bash -c 'echo up; sleep 300' & wait",
        "(setsid bash -c 'echo up; sleep 300' &); sleep 300",
        "set -m; sleep 300 & sleep 300 & echo up; wait",
        "nohup sleep 300 >/dev/null 2>&1 & disown; echo up; sleep 300",
        "exec env -i /bin/sh -c 'echo up; sleep 300'",
        "env -i setsid /bin/sh -c 'echo up; sleep 300' & wait",
        "echo up; kill -STOP $$",
        "echo up; exec >&- 2>&-; sleep 300",
        "echo up; while :; do sleep 300 & sleep .01; done",
    ] {
        let run = server.begin(None, command);
        server.wait_for_output(&run, "up");
        at_once(|| server.cancel(&run)).has(json!({"status": "cancelled", "timedOut": false}));
        assert_eq!(server.others(), [""; 0], "{command}");
    }
}

#[test]
fn stop_leaves_other_runs_alone() {
    let server = TestServer::start();
    let [stopped, kept] = [(); 2].map(|()| server.begin(None, format!("echo up; {GATE}")));
    server.wait_for_output(&stopped, "up");
    server.cancel(&stopped);
    server.scratch.write("project/go", "");
    server
        .wait_for_end(&kept)
        .has(json!({"status": "succeeded"}));
}

#[test]
fn a_run_is_over_when_its_shell_exits_and_what_it_left_lives_on() {
    let server = TestServer::start();
    for command in [
        "sleep 300 & echo done",
        "setsid sleep 300 & echo done",
        "(sleep 300 &); echo done",
    ] {
        at_once(|| server.run(command))
            .has(json!({"exitCode": 0, "timedOut": false, "stdout": "done\n"}));
    }
    wait_until("three sleepers", || server.others() == ["sleep 300 "; 3]);
}

#[test]
fn a_background_job_can_still_print_after_its_run_has_ended() {
    let server = TestServer::start();
    for terminal in [false, true] {
        let command = format!("rm -f go ok; ({GATE}; seq 100000 && echo x >&2 && touch ok) &");
        let run = server.run(json!({"command": command, "terminal": terminal}));
        run.has(json!({"exitCode": 0, "stdout": ""}));
        server.scratch.write("project/go", "");
        wait_until("the job to finish", || {
            server.scratch.path("project/ok").exists()
        });
        server
            .result(run["runId"].text())
            .has(json!({"stdout": "", "stderr": ""}));
    }
}

#[test]
fn a_background_job_that_never_stops_printing_does_not_hold_the_run_open_and_the_cut_is_marked() {
    let server = TestServer::start();
    let ticks = "while sleep .01; do echo tick; done";
    for job in [
        "yes".into(),
        "yes | cat".into(),
        ticks.into(),
        format!("echo | {ticks}"),
        format!("{ticks} | cat"),
        "echo y | node -e 'setInterval(console.log, 10)'".into(),
    ] {
        let run = at_once(|| server.run(format!("{job} & sleep .05")));
        assert_contains(
            run.has(json!({"status": "succeeded"}))["notices"][0].text(),
            "omitted",
        );
        server
            .scratch
            .processes()
            .iter()
            .filter(|(pid, _)| *pid != server.pid())
            .for_each(|(pid, _)| signal(*pid, Signal::KILL));
    }
}

#[test]
fn a_filter_on_the_output_is_waited_for_also_beside_a_background_server() {
    let server = TestServer::start();
    let stamp = r#"exec > >(while read l; do echo "$(date +%T) $l"; done) 2>&1"#;
    let slow = "exec > >(while read l; do sleep .005; echo $l; done) 2>&1";
    for (start, terminal) in [
        (stamp.into(), false),
        (stamp.into(), true),
        (slow.into(), false),
        // It takes in all at once, and needs longer than a stuck one is waited for.
        (
            "exec > >(all=$(cat); for l in $all; do sleep .005; echo $l; done) 2>&1".into(),
            false,
        ),
        (format!("{stamp}; sleep 300 & true"), false),
    ] {
        let run = server
            .run(json!({"command": format!("{start}; seq 500; echo error; exit 1"), "terminal": terminal}));
        let printed = run.has(json!({"exitCode": 1, "truncated": false}))["stdout"].text();
        assert!(
            printed.lines().count() == 501 && printed.ends_with("error\n"),
            "{start}: {}",
            printed.lines().count()
        );
    }
}

#[test]
fn a_filter_that_is_stuck_is_cut_off_and_that_is_marked() {
    let run = at_once(|| TestServer::start().run("exec > >(sleep 300; cat); echo lost"));
    run.has(json!({"status": "succeeded", "stdout": "", "truncated": true}));
    let run =
        at_once(|| TestServer::start().run("exec > >(sed s/^/x/); sleep 300 & echo buffered"));
    run.has(json!({"status": "succeeded", "stdout": "", "truncated": true}));
    let run = TestServer::start()
        .run(json!({"command": "exec > >(sleep 300; cat); echo", "timeoutMs": 1000}));
    run.has(json!({"status": "succeeded", "truncated": true}));
}

#[test]
fn a_stop_lets_a_filter_pass_on_what_it_has_but_not_a_pipeline_finish_on_half_its_input() {
    let server = TestServer::start();
    let command = "exec > >(sed s/^/x/ | sed s/^/y/) 2>&1; echo buffered; sleep 300 | { cat; touch went-on; }";
    let run = server.run(json!({"command": command, "timeoutMs": 1000}));
    run.has(json!({"status": "timed_out", "stdout": "yxbuffered\n"}));
    assert!(!server.scratch.path("project/went-on").exists());
    assert_eq!(server.others(), [""; 0]);
}

#[test]
fn a_background_job_that_reads_a_pipe_is_no_filter() {
    let server = TestServer::start();
    for job in [
        "seq 9 | while read n; do sleep 300; done",
        "echo y | sleep 300",
        "sleep 300 <<< y",
    ] {
        let run = server.run(format!("{job} & echo started"));
        run.has(json!({"status": "succeeded", "stdout": "started\n", "truncated": false}));
    }
    assert_eq!(
        server
            .others()
            .iter()
            .filter(|other| *other == "sleep 300 ")
            .count(),
        3
    );
}

#[test]
fn a_node_server_or_watcher_in_the_background_is_no_filter_although_it_reads_a_pipe() {
    let server = TestServer::start();
    for wait in [
        "net.createServer().listen(0, 'localhost', up)",
        "net.createServer().listen('socket', up)",
        "process.stdin.resume(); fs.watch('.'); up()",
        "fs.watchFile('a', up)",
    ] {
        let listen = format!("const up = () => fs.writeFileSync('up', ''); {wait}");
        let run = server.run(format!(
            "echo y | node -e \"{listen}\" & until rm up 2>&-; do sleep .02; done; echo started"
        ));
        run.has(json!({"status": "succeeded", "stdout": "started\n", "truncated": false}));
    }
}

#[test]
fn a_filter_that_also_watches_files_is_waited_for_while_it_has_input() {
    let filter = "fs.watch('.'); for (const b = Buffer.alloc(20); fs.readSync(0, b); ) \
                  { fs.writeSync(1, b); Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 10) } process.exit()";
    let run = TestServer::start().run(format!(
        "exec > >(node -e \"{filter}\"); sleep .5; seq -f %019g 100"
    ));
    assert_eq!(run["stdout"].text().lines().count(), 100);
}

#[test]
fn a_command_that_signals_itself_or_its_group_fails_without_harming_the_server() {
    let server = TestServer::start();
    for command in ["kill -KILL $$", "kill 0", "kill -INT $$"] {
        server
            .run(command)
            .has(json!({"status": "failed", "exitCode": null, "timedOut": false}));
    }
}

#[test]
fn nothing_waits_for_a_person_when_the_server_has_a_terminal() {
    let waits = "sleep 300 #";
    let config =
        "[user]\nname = A\nemail = a@example.com\n[core]\npager = sleep 300\neditor = sleep 300 #";
    let scratch = Scratch::new()
        .env("PAGER", waits)
        .env("EDITOR", waits)
        .file("home/.gitconfig", config);
    let (server, _) = TestServer::start_on_terminal(scratch.env("TERM", "xterm"));
    server.run("git init -q && git commit -q --allow-empty -m first && touch a && git add a");
    for terminal in [false, true] {
        for (command, success) in [
            ("cat", true),
            ("git log", true),
            ("git commit", false),
            ("read x </dev/tty", false),
            ("read x", false),
        ] {
            let run = at_once(|| server.run(json!({"command": command, "terminal": terminal})));
            run.has(json!({"command": command, "success": success, "timedOut": false}));
        }
    }
}

#[test]
fn a_signal_to_the_server_interrupts_its_runs_and_it_exits_within_five_seconds() {
    for (with, command) in [
        (
            Signal::TERM,
            "trap '' TERM; setsid sleep 300 & echo up; sleep 300",
        ),
        (Signal::INT, "sleep 300 & echo up; wait"),
    ] {
        let mut server = TestServer::start();
        let session = server.session();
        let run = server.begin(Some(&session), command);
        server.wait_for_output(&run, "up");
        let _page = server.watch(&session);
        let _stream = server.follow(&run);
        let asked = Instant::now();
        assert!(server.stop(with).success());
        assert!(asked.elapsed().as_secs() < 5);
        assert_eq!(server.others(), [""; 0]);
        server.restart(with);
        server
            .messages(&session)
            .has(json!([{"runId": run, "status": "interrupted", "success": false}]));
        server.result(&run).has(json!({"stdout": "up\n"}));
    }
}

#[test]
fn closing_the_servers_terminal_ends_its_runs() {
    let (mut server, _) = TestServer::start_on_terminal(Scratch::new());
    let run = server.begin(None, "echo up; sleep 300");
    server.wait_for_output(&run, "up");
    server.stop(Signal::HUP);
    assert_eq!(server.others(), [""; 0]);
}

/// Waits until the database says which process a run is.
fn wait_until_recorded(server: &TestServer) -> rusqlite::Connection {
    let database =
        rusqlite::Connection::open(server.scratch.path("data/quick-actions.db")).unwrap();
    let unknown = || {
        database.query_row(
            "SELECT count(*) FROM runs WHERE process IS NULL",
            [],
            |row| row.get(0),
        )
    };
    wait_until("the processes to be recorded", || unknown() == Ok(0));
    database
}

#[test]
fn after_a_kill_the_next_start_ends_the_leftovers_and_marks_the_cards() {
    let mut server = TestServer::start();
    let session = server.session();
    let runs = [
        "(setsid sleep 300 &); echo up; sleep 300",
        "echo up; exec env -i /bin/sleep 300",
    ]
    .map(|command| server.begin(Some(&session), command));
    drop(wait_until_recorded(&server));
    wait_until("the logs", || {
        runs.iter().all(|run| {
            server
                .scratch
                .read(&format!("data/logs/{run}"))
                .contains("up")
        })
    });
    server.stop(Signal::KILL);
    assert_ne!(server.others(), [""; 0]);
    server.restart(Signal::KILL);
    assert_eq!(server.messages(&session).each("status"), ["interrupted"; 2]);
    server
        .result(&runs[0])
        .has(json!({"stdout": "up\n", "exitCode": null}));
    server.wait_until_alone();
}

#[test]
fn after_a_kill_a_stranger_with_the_same_pid_is_left_alone() {
    let mut server = TestServer::start();
    server.begin(None, "sleep 300");
    let database = wait_until_recorded(&server);
    server.stop(Signal::KILL);
    let mut stranger = Command::new("sleep");
    let mut stranger = stranger
        .arg("301")
        .current_dir(server.scratch.path("home"))
        .process_group(0)
        .spawn()
        .unwrap();
    let reuse = "UPDATE runs SET process = ? || substr(process, instr(process, ' '))";
    assert_eq!(database.execute(reuse, [stranger.id().to_string()]), Ok(1));
    drop(database);
    server.restart(Signal::KILL);
    // A clean stop waits until the leftovers have been dealt with.
    server.stop(Signal::TERM);
    assert_eq!(server.others(), ["sleep 301 "]);
    stranger.kill().unwrap();
    stranger.wait().unwrap();
}
