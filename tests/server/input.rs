//! A command that reads: from a person, from a program, or from nobody.

use std::{io::Write, process::Stdio};

use crate::harness::*;

fn interactive(command: &str) -> Value {
    json!({"name": "Ask", "command": command, "interactive": true})
}

/// Each answer is typed once its question has been printed.
fn converse(server: &TestServer, command: &str, turns: &[(&str, &str)]) -> Value {
    let run = server.begin(None, interactive(command));
    for (question, answer) in turns {
        server.wait_for_output(&run, question);
        server.send_keys(&run, answer);
    }
    server.wait_for_end(&run)
}

#[test]
fn a_question_is_answered_on_standard_input_and_on_the_controlling_terminal() {
    let server = TestServer::start();
    let command =
        r#"read -p 'Go on? ' a; read -p 'Sure? ' b </dev/tty; echo "$a$b $(stty size)" >&2"#;
    converse(
        &server,
        command,
        &[("Go on?", "y\n"), ("Sure?", "é\x7fn\r")],
    )
    .has(json!({"success": true, "takesInput": true, "stderr": ""}))["stdout"]
        .text()
        .strip_suffix("\nyn 40 120\n")
        .unwrap();
}

#[test]
fn a_run_says_what_it_is_waiting_for() {
    let server = TestServer::start();
    let command = "read a; read -s b; read -t 99 -p 'Go? ' c; read -n9 -p 'Your password › ' d; echo working; sleep 300";
    let run = server.begin(None, interactive(command));
    for awaited in ["answer", "secret", "answer", "secret"] {
        wait_until(awaited, || server.result(&run)["waitingFor"] == awaited);
        server.send_keys(&run, "\n");
    }
    wait_until("no question", || {
        server.result(&run)["waitingFor"].is_null()
    });
    assert_contains(server.cancel(&run)["stdout"].text(), "working");
}

#[test]
fn with_nobody_to_answer_a_read_ends_at_once() {
    let server = TestServer::start();
    let command = "[ -t 1 ] && echo terminal; read a; echo $?; { : </dev/tty; } 2>&-; echo $? $GIT_TERMINAL_PROMPT";
    let expected = json!({"stdout": "terminal\n1\n1 0\n", "takesInput": null});
    server.run(interactive(command)).has(expected.clone());
    let only_terminal = server.begin(None, json!({"command": command, "terminal": true}));
    server.wait_for_end(&only_terminal).has(expected);
}

#[test]
fn with_someone_to_answer_git_may_ask_and_pagers_stay_cat() {
    let run = converse(
        &TestServer::start(),
        "echo [$GIT_TERMINAL_PROMPT] $PAGER $GIT_PAGER",
        &[],
    );
    run.has(json!({"stdout": "[] cat cat\n"}));
}

#[test]
fn ctrl_c_ends_the_command_and_ctrl_z_does_not_strand_it() {
    let server = TestServer::start();
    converse(
        &server,
        "echo up; sleep 300; echo after",
        &[("up", "\x1a\x03")],
    )
    .has(json!({"status": "failed", "exitCode": 130}));
    server.wait_until_alone();
}

#[test]
fn stop_ends_it_and_what_it_leaves_by_itself_lives_on() {
    let server = TestServer::start();
    let run = server.begin(None, interactive("sleep 300 & echo up; read"));
    server.wait_for_output(&run, "up");
    server
        .cancel(&run)
        .has(json!({"status": "cancelled", "stdout": "up\n", "daemons": null}));
    server.wait_until_alone();
    converse(
        &server,
        "exec > >(sleep .2; cat); (sleep .6; touch alive) >&- 2>&- & echo last",
        &[],
    )
    .has(json!({"stdout": "last\n"}));
    wait_until("the background job to go on", || {
        server.scratch.path("project/alive").exists()
    });
}

#[test]
fn what_is_typed_without_echo_is_not_shown_stored_or_sent_even_if_it_is_printed() {
    let server = TestServer::start();
    let command = r#"read -sp 'Password: ' word; echo "${#word} $word"; seq 20000"#;
    let run = converse(
        &server,
        command,
        &[("Password:", "hunt"), ("Password:", "ex\x7fr2\n")],
    );
    assert!(
        run["stdout"]
            .text()
            .starts_with("Password: 7 [hidden input]\n")
    );
    assert_lacks(&server.digest(run["runId"].text()), "hunter");
    assert_eq!(server.scratch.files_holding("hunter"), "");
    assert_lacks(&server.scratch.read("server.log"), "hunter");
}

#[test]
fn a_menu_that_asks_where_the_cursor_is_gets_its_answer() {
    let command = r"stty -echo; printf 'a\nbc'; read -rd R -p $'\e[6n' at; printf '\n%s' ${at#*[}";
    let run = converse(&TestServer::start(), command, &[]);
    assert!(run["stdout"].text().ends_with("\n2;3"), "{run}");
}

#[test]
fn a_long_running_command_never_gets_the_end_of_its_input() {
    let server = TestServer::start();
    for terminal in [false, true] {
        let command = "read -t .3; echo $?";
        let run = server.begin(
            None,
            json!({"command": command, "longRunning": true, "terminal": terminal}),
        );
        server.wait_for_end(&run).has(json!({"stdout": "142\n"}));
    }
}

#[test]
fn input_to_a_run_that_takes_none_or_has_ended_is_refused() {
    let server = TestServer::start();
    let plain = server.begin(None, "sleep 300");
    let ended = converse(&server, "true", &[]);
    let send = |run: &str| server.post(format!("runs/{run}/input"), json!({"text": "y"}));
    send(&plain).refused(409, "no_input");
    send(ended["runId"].text()).refused(409, "no_input");
    send("none").refused(404, "run_not_found");
}

#[test]
fn the_command_line_forwards_piped_input_and_gives_back_every_byte() {
    let server = TestServer::start();
    server.action(json!({"name": "copy", "command": "cat", "noTimeout": true}));
    let block: Vec<u8> = (0..=255).cycle().take(1_000_003).collect();
    let data = block.repeat(97);
    let mut child = server
        .scratch
        .command(&["run", "copy"])
        .stdin(Stdio::piped())
        .spawn()
        .unwrap();
    let mut stdin = child.stdin.take().unwrap();
    let output = std::thread::scope(|scope| {
        scope.spawn(|| {
            stdin.write_all(&data).unwrap();
            drop(stdin);
        });
        // A reader that lags must slow the command, and not fill the server.
        std::thread::sleep(std::time::Duration::from_secs(1));
        child.wait_with_output().unwrap()
    });
    assert!(output.status.success() && output.stdout == data);
    server.assert_peak_memory_below(100);
}

#[test]
fn the_command_line_on_a_terminal_passes_keys_and_leaves_the_terminal_as_it_was() {
    let server = TestServer::start();
    server.action(interactive(
        "read -sp 'Password: ' a; echo; read -n1 -p 'Key: ' b; echo \" ${#a}$b\"; sleep 300",
    ));
    let binary = server
        .scratch
        .command(&[])
        .get_program()
        .to_str()
        .unwrap()
        .to_owned();
    let terminal = Terminal::open(&server.scratch, "project", &["bash", "--norc"]);
    terminal.type_in(&format!(
        "{binary} run ask; echo code $? $(stty -a | grep -o ' echo ')\n"
    ));
    for (question, answer) in [("Password:", "hunter2\n"), ("Key:", "x"), (" 7x", "\x03")] {
        terminal.wait_for(question);
        terminal.type_in(answer);
    }
    assert_lacks(&terminal.wait_for("code 130 echo"), "hunter2");

    terminal.type_in(&format!("clear; {binary} run ask\n"));
    wait_until("a second run", || {
        server.get("runs").ok()["runs"][0]["waitingFor"] == "secret"
    });
    drop(terminal);
    wait_until("it to end with its terminal", || {
        server.get("runs").ok()["runs"][0]["status"] == "cancelled"
    });
}

#[test]
fn arguments_are_given_as_words_and_never_as_shell_text() {
    let server = TestServer::start();
    for (name, command) in [
        ("simple", "printf '<%s>' # all"),
        ("own", "cd . && printf '<%s>' \"$2\""),
        ("compound", "true && touch ran"),
    ] {
        server.action(json!({"name": name, "command": command}));
    }
    let run = |name| {
        server
            .scratch
            .cli(&["run", name, "--", "-k", "a b; $(touch ran)"])
    };
    assert_eq!(run("simple").stdout, "<-k><a b; $(touch ran)>");
    assert_eq!(run("own").stdout, "<a b; $(touch ran)>");
    assert_contains(&run("compound").stderr, "\"$@\"");
    assert!(!server.scratch.path("project/ran").exists());
    let latest = server.get("runs").ok()["runs"][0]["runId"].take();
    assert_contains(&server.digest(latest.text()), "Argument: -k");
}
