//! `longRunning`, `noTimeout` and `terminal`.

use crate::harness::*;

#[test]
fn a_long_running_command_answers_202_and_has_no_timeout() {
    let server = TestServer::start();
    let command = "sleep .3; echo still here; sleep 300";
    let action = server.action(json!({"command": command, "longRunning": true, "timeoutMs": 10}));
    let run = server.press(&action, json!({})).is(202)["runId"].take();
    server.wait_for_output(run.text(), "still here");
    server
        .cancel(run.text())
        .has(json!({"status": "cancelled", "timedOut": false}));
}

#[test]
fn the_first_local_address_that_it_prints_becomes_its_link() {
    let server = TestServer::start();
    for (command, url) in [
        (
            r"printf 'Local: \033[36mhttp://localhost:\033[1m5173\033[22m/\033[0m\n'",
            "http://localhost:5173/",
        ),
        (
            "echo See https://docs.example/ or http://127.0.0.1:8000. >&2",
            "http://127.0.0.1:8000",
        ),
        (
            "echo 'Serving (http://0.0.0.0:8000/) ...'",
            "http://localhost:8000/",
        ),
        (
            "echo http://localhost.other.example/ http://localhost:1/a http://localhost:2",
            "http://localhost:1/a",
        ),
        ("echo Listening on localhost:4100.", "http://localhost:4100"),
        (
            "echo postgres://localhost:5432 http://shop.localhost:4100",
            "http://shop.localhost:4100",
        ),
        (
            "echo '<http://localhost:1/?token=a+b:c&d=(e)>'",
            "http://localhost:1/?token=a+b:c&d=(e)",
        ),
        (
            "printf http://localhost:51; sleep .4; echo 74/",
            "http://localhost:5174/",
        ),
        (
            "seq 20000; echo http://localhost:4000; seq 20000",
            "http://localhost:4000",
        ),
    ] {
        let run = server.begin(
            None,
            json!({"command": format!("{command}; echo ready; sleep 300"), "longRunning": true}),
        );
        server.wait_for_output(&run, "ready");
        wait_within(AT_ONCE, url, || {
            (server.result(&run)["url"] == url).then_some(())
        });
    }
}

#[test]
fn a_long_running_command_keeps_its_latest_output_in_bounded_memory() {
    let server = TestServer::start();
    let command = "yes | head -c 150M; echo latest | rev; sleep 300";
    let session = server.session();
    let mut page = server.watch(&session);
    let run = server.begin(
        Some(&session),
        json!({"command": command, "longRunning": true}),
    );
    page.until("tsetal");
    server.wait_for_output(&run, "tsetal");
    server.assert_peak_memory_below(100);
}

#[test]
fn only_a_terminal_command_prints_to_a_terminal() {
    let server = TestServer::start();
    let command = "[ -t 1 ] && echo out; [ -t 2 ] && echo err >&2; exit 4";
    server
        .run(command)
        .has(json!({"stdout": "", "stderr": "", "exitCode": 4}));
    let run = server.run(json!({"command": command, "terminal": true}));
    let printed = server.log_of(&run).body;
    assert!(
        run["exitCode"] == 4 && printed.contains("out") && printed.contains("err"),
        "{run}"
    );
    let size = server.run(json!({"command": "stty size <&1", "terminal": true}));
    assert!(
        size["stdout"]
            .text()
            .split_whitespace()
            .all(|number| number != "0")
            && size["success"] == true
    );
}

#[test]
fn a_terminal_command_loses_none_of_its_output_and_obeys_its_timeout() {
    let server = TestServer::start();
    let run = server.run(json!({"command": "seq 50000", "terminal": true}));
    assert!(
        run["stdout"]
            .text()
            .lines()
            .map(|line| line.parse::<u32>().unwrap())
            .eq(1..=50_000)
    );
    let run = at_once(|| {
        server.run(json!({"command": "sleep 300 | cat", "terminal": true, "timeoutMs": 200}))
    });
    assert!(run["timedOut"] == true && server.others().is_empty());
}

#[test]
fn every_address_is_offered_and_the_one_that_it_serves_comes_first() {
    let server = TestServer::start();
    let other = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let api = format!(
        "http://localhost:{}/api",
        other.local_addr().unwrap().port()
    );
    let serve = "s = net.createServer().listen(0, '127.0.0.1', () => console.log('on localhost:' + s.address().port))";
    let run = server.begin(
        None,
        json!({"command": format!("echo Using {api} {api}/docs; node -e \"{serve}\""), "longRunning": true}),
    );
    let run = wait_for("its own link", || {
        Some(server.result(&run)).filter(|run| run["links"][1]["url"] == api)
    });
    assert!(
        run["stdout"]
            .text()
            .contains(run["url"].text().trim_start_matches("http://"))
    );
    run.has(json!({"links": [{"url": run["url"], "isOpenToAll": false}, {}, {}]}));
}

#[test]
fn a_run_with_no_timeout_is_waited_for() {
    let run = TestServer::start()
        .run(json!({"command": "sleep .3; echo done", "timeoutMs": 10, "noTimeout": true}));
    run.has(json!({"success": true, "stdout": "done\n", "longRunning": false}));
}

#[test]
fn a_terminal_has_both_streams_in_their_true_order() {
    let command = "for n in $(seq 200); do echo $n; echo $n >&2; done";
    let expected = (1..=200)
        .map(|n| format!("{n}\n{n}\n"))
        .collect::<Vec<_>>()
        .concat();
    let run = TestServer::start().run(json!({"command": command, "terminal": true}));
    run.has(json!({"stdout": expected, "stderr": ""}));
}
