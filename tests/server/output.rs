//! Whatever a command prints, the result is valid and bounded, and the log is whole.

use crate::harness::*;

/// The limit of a stream, and room for the marker.
const KEPT: usize = 1_000_000 + 200;

#[test]
fn the_result_has_both_streams_and_the_exit_code() {
    let run = TestServer::start().run("echo out; echo err >&2; printf 'no newline'; exit 3");
    run.has(json!({
        "success": false, "exitCode": 3, "status": "failed", "timedOut": false, "truncated": false,
        "stdout": "out\nno newline", "stderr": "err\n",
    }));
    assert!(run["durationMs"].is_u64() && run["runId"].is_string());
}

#[test]
fn endless_output_times_out_in_flat_memory_while_other_requests_are_answered() {
    let server = TestServer::start();
    let run = server.begin(None, json!({"command": "yes & yes >&2", "timeoutMs": 1000}));
    server.wait_for_output(&run, "y\n");
    at_once(|| server.run("echo meanwhile")).has(json!({"stdout": "meanwhile\n"}));
    let run = at_once(|| server.wait_for_end(&run));
    run.has(json!({"timedOut": true, "truncated": true}));
    assert!(run["stdout"].text().len() <= KEPT && run["stderr"].text().len() <= KEPT);
    server.assert_peak_memory_below(100);
}

#[test]
fn half_a_gigabyte_leaves_a_log_of_64_mb_with_its_start_and_end() {
    let server = TestServer::start();
    let run = server.run("echo first; yes | head -c 500M; echo last");
    run.has(json!({"status": "succeeded", "truncated": true}));
    assert!(
        run["stdout"].text().starts_with("first\n") && run["stdout"].text().ends_with("y\nlast\n")
    );
    let log = server.log_of(&run).body;
    assert!(
        (60_000_000..=64 << 20).contains(&log.len()),
        "{} bytes",
        log.len()
    );
    assert!(log.starts_with("first\n") && log.ends_with("y\nlast\n") && log.contains("omitted"));
    server.assert_peak_memory_below(100);
}

#[test]
fn a_long_failure_keeps_its_start_and_end_says_what_is_missing_and_can_be_downloaded() {
    let mut server = TestServer::start();
    let run = server.run("seq 400000; echo FAILED; exit 1");
    let whole: String = (1..=400_000)
        .map(|n| n.to_string() + "\n")
        .chain(["FAILED\n".into()])
        .collect();
    let stdout = run.has(json!({"truncated": true, "exitCode": 1}))["stdout"].text();
    let (start, _) = stdout.split_once("\n[").unwrap();
    let (_, end) = stdout.split_once("]\n").unwrap();
    assert!(stdout.len() <= KEPT && whole.starts_with(start) && whole.ends_with(end));
    assert!(start.len() > 10_000 && end.len() > 10_000);
    let marker = &stdout[start.len()..stdout.len() - end.len()];
    let omitted: usize = marker
        .replace(|c: char| !c.is_ascii_digit(), "")
        .parse()
        .unwrap();
    assert_eq!(start.len() + omitted + end.len(), whole.len());

    server.restart(Signal::TERM);
    assert!(server.log_of(&run).body == whole);
    assert!(server.result(run["runId"].text())["stdout"] == stdout);
}

#[test]
fn a_stream_is_cut_only_past_a_million_bytes_and_never_costs_the_other() {
    let server = TestServer::start();
    let whole = server.run("yes | head -c 1000000; yes | head -c 1000000 >&2");
    assert!(whole["truncated"] == false && whole["stdout"] == "y\n".repeat(500_000));
    assert!(whole["stderr"] == whole["stdout"]);
    server
        .run("yes | head -c 1000001")
        .has(json!({"truncated": true}));
    server
        .run("yes | head -c 2M; echo cause >&2; yes | head -c 2M")
        .has(json!({"stderr": "cause\n"}));
}

#[test]
fn no_character_is_broken_at_the_cut() {
    let server = TestServer::start();
    for (lead, character) in [("", "€"), ("a", "€"), ("ab", "😀")] {
        let run = server.run(format!(
            "printf '{lead}'; yes {character} | head -n 1000000 | tr -d '\\n'"
        ));
        assert!(run["truncated"] == true && run["stdout"].text().ends_with(character));
        assert_lacks(run["stdout"].text(), "\u{fffd}");
        assert!(server.log_of(&run).body == format!("{lead}{}", character.repeat(1_000_000)));
    }
}

#[test]
fn no_character_is_broken_between_reads() {
    let server = TestServer::start();
    let run = server.run(r"printf '\342\202'; sleep .1; echo e >&2; printf '\254'");
    run.has(json!({"stdout": "€", "stderr": "e\n"}));
    server
        .run(r"printf 'a\342\202'")
        .has(json!({"stdout": "a\u{fffd}"}));
}

#[test]
fn bytes_that_are_not_text_give_a_bounded_result_page_digest_and_export() {
    let server = TestServer::start();
    for command in [
        "head -c 3M /dev/urandom",
        "head -c 3M /dev/zero",
        r"head -c 5M /dev/zero | tr '\0' x",
        r"printf '\033]0;'; head -c 5M /dev/zero | tr '\0' x",
        r"printf '\033['; head -c 5M /dev/zero | tr '\0' 1",
        r"printf '\033[999999999Cx\033[999999999Bx\033[999999999@\033[999999999b'",
    ] {
        let session = server.session();
        let run = server.run_in(&session, command);
        assert!(
            run["success"] == true && run["stdout"].text().len() <= KEPT,
            "{command}"
        );
        let page = server.browser().get(format!("/sessions/{session}"));
        assert!(
            page.status == 200 && page.body.len() < 1_000_000,
            "{command}: {}",
            page.body.len()
        );
        assert!(!page.body.contains(['\0', '\x1b']), "{command}");
        let digest = server
            .get(format!("runs/{}/digest", run["runId"].text()))
            .ok();
        assert!(digest["digest"].text().len() <= 16_384, "{command}");
        server.get(format!("sessions/{session}/export")).ok();
    }
    server.assert_peak_memory_below(100);
}

#[test]
fn a_python_script_shows_its_lines_as_it_prints_them() {
    let server = TestServer::start();
    let run = server.begin(
        None,
        "python3 -c 'import time; print(\"tick\"); time.sleep(300)'",
    );
    server.wait_for_output(&run, "tick\n");
    server
        .result(&run)
        .has(json!({"status": "running", "exitCode": null}));
}

#[test]
fn the_event_stream_is_live_and_resumes_where_it_broke_off() {
    let server = TestServer::start();
    let run = server.begin(None, format!("echo a€; {GATE}; echo b >&2"));
    let first = server.follow(&run).next().unwrap();
    first.data.has(json!({"stream": "stdout", "text": "a€\n"}));
    let resumed = server.with("last-event-id", &first.id);
    let during = resumed.follow(&run);
    server.scratch.write("project/go", "");
    let during: Value = during
        .map(|event| json!([event.name, event.data]))
        .collect();
    during.has(
        json!([["output", {"stream": "stderr", "text": "b\n"}], ["end", {"status": "succeeded"}]]),
    );
    assert_eq!(
        resumed
            .follow(&run)
            .map(|event| json!([event.name, event.data]))
            .collect::<Value>(),
        during
    );
}

#[test]
fn the_event_stream_takes_any_offset() {
    let server = TestServer::start();
    let run = server.run("printf €€€");
    for offset in ["1", "9", "10", "18446744073709551615", "-1", "soon"] {
        let last = server
            .with("last-event-id", offset)
            .follow(run["runId"].text())
            .last();
        assert_eq!(last.unwrap().name, "end", "{offset}");
    }
}

#[test]
fn a_follower_gets_every_byte_and_a_stalled_one_holds_nobody_up() {
    let server = TestServer::start();
    let session = server.session();
    let run = server.begin(Some(&session), format!("{GATE}; seq 2000000"));
    let _stalled = server.follow(&run);
    let _stalled_page = server.watch(&session);
    let follower = server.follow(&run);
    server.scratch.write("project/go", "");
    let pieces: Vec<_> = follower.filter(|event| event.name == "output").collect();
    let text: String = pieces
        .iter()
        .map(|event| event.data["text"].text())
        .collect();
    assert!(
        text.lines()
            .map(|line| line.parse::<u32>().unwrap())
            .eq(1..=2_000_000)
    );
    server.assert_peak_memory_below(100);
}

#[test]
fn errors_and_warnings_are_listed_with_their_place() {
    let log = "Compiling\n\x1b[31merror[E0308]\x1b[0m: mismatched types\n --> src/main.rs:4:5\n\n\
               src/a.ts(3,7): error TS2322: Type 'string' is not assignable\n\
               main.c:9:2: warning: unused variable 'x'\n0 errors in the docs\n";
    let server = Scratch::new().file("project/log", log).start();
    let run = server.run("cat log");
    server
        .get(format!("runs/{}/diagnostics", run["runId"].text()))
        .ok()
        .has(json!({"diagnostics": [
            {"line": 2, "severity": "error", "location": "src/main.rs:4:5"},
            {"line": 5, "severity": "error", "location": "src/a.ts:3:7"},
            {"line": 6, "severity": "warning", "location": "main.c:9:2"},
        ]}));
}

#[test]
fn any_action_name_gives_a_well_formed_download() {
    let server = TestServer::start();
    for name in [
        "a \"quote\"\r\nX-Extra: 1",
        "../../up",
        "日本語",
        &"x".repeat(200),
    ] {
        let log = server.log_of(&server.run(json!({"name": name, "command": "echo '<b>hi'"})));
        let file = log
            .header("content-disposition")
            .strip_prefix("attachment; filename=\"")
            .unwrap();
        let stem = file.strip_suffix(".log\"").unwrap();
        assert!(
            (1..250).contains(&stem.len()) && !stem.contains(['"', '/', '\\']),
            "{file}"
        );
        assert_eq!((log.body.as_str(), log.header("x-extra")), ("<b>hi\n", ""));
        assert!(log.header("content-type").starts_with("text/plain"));
    }
}

#[test]
fn a_last_error_is_whole_and_last_and_the_other_stream_does_not_erase_it() {
    let server = TestServer::start();
    let error = "a.c:3:1: error: cause";
    for command in [
        format!(
            r"echo working >&2; sleep .01; printf '\033[1A\033[2K' >&2; echo '{error}'; exit 1"
        ),
        format!("seq -f %0100g 110; echo '{error}' >&2; exit 1"),
        format!("seq -f %0100g 9000; echo '{error}' >&2; exit 1"),
    ] {
        let action = server.action(command);
        for _ in 0..20 {
            let run = server
                .press(&action, json!({"sessionId": server.session()}))
                .ok();
            run.has(json!({"errors": [{"location": "a.c:3:1"}]}));
            assert_contains(
                &server.digest(run["runId"].text()),
                &format!("\n{error}\n</command-run>"),
            );
        }
    }
}

#[test]
fn a_downloaded_log_is_byte_for_byte_what_was_printed() {
    let server = TestServer::start();
    for count in ["10", "1000000"] {
        let run = server.run(format!("seq {count} | gzip | tee printed"));
        let mut log = Vec::new();
        let reply = server
            .open("GET", &format!("runs/{}/log", run["runId"].text()), b"")
            .unwrap();
        std::io::copy(&mut reply.into_body().into_reader(), &mut log).unwrap();
        assert!(log == std::fs::read(server.scratch.path("project/printed")).unwrap());
    }
}

#[test]
fn a_signal_that_a_command_dies_of_is_named() {
    let server = TestServer::start();
    let run = server.run(json!({"name": "crash", "command": "kill -SEGV $$"}));
    run.has(json!({"status": "failed", "exitCode": null, "signal": "SIGSEGV"}));
    assert_contains(&server.digest(run["runId"].text()), "Failed, SIGSEGV");
    let cli = server.scratch.cli(&["run", "crash"]);
    assert!(
        cli.code == Some(139) && cli.stderr.contains("SIGSEGV"),
        "{cli:?}"
    );
    assert_contains(
        server.run("sh -c 'kill -SEGV $$' && true")["notices"][0].text(),
        "SIGSEGV",
    );
}
