//! Reading and searching a log by its lines.

use crate::harness::*;

fn lines(server: &TestServer, run: &str, query: &str) -> Value {
    server.get(format!("runs/{run}/lines?{query}")).ok()
}

/// The files that the server holds open in its folder of logs, and that have no name.
fn open_indexes(server: &TestServer) -> usize {
    let open = std::fs::read_dir(format!("/proc/{}/fd", server.pid())).unwrap();
    let paths = open.filter_map(|file| file.ok()?.path().read_link().ok());
    let paths = paths.map(|path| path.to_string_lossy().into_owned());
    paths
        .filter(|path| path.contains("/logs/") && path.ends_with("(deleted)"))
        .count()
}

#[test]
fn any_line_of_a_large_log_is_read_and_found_also_after_a_restart() {
    let mut server = TestServer::start();
    let run = server.run("seq 150000; printf '\\033[31mBad\\033[0m\\n' >&2");
    let run = run["runId"].text();
    for _ in 0..2 {
        lines(&server, run, "from=77777&limit=2").has(json!({
            "lines": [{"line": 77_777, "text": "77777"}, {"line": 77_778}], "lineCount": 150_001, "next": 77_779,
        }));
        lines(&server, run, "search=14999&from=114999&limit=2").has(json!({
            "lines": [{"text": "114999"}, {"text": "149990"}], "next": 149_991,
        }));
        lines(&server, run, "search=bAD&stream=stderr")
            .has(json!({"lines": [{"line": 1, "text": "Bad"}], "next": null}));
        lines(&server, run, "from=150002").has(json!({"lines": []}));
        server.restart(Signal::TERM);
    }
    for search in ["a%0Ab".into(), "x".repeat(1001)] {
        server
            .get(format!("runs/{run}/lines?search={search}"))
            .refused(400, "invalid_query");
    }
}

#[test]
fn a_log_that_is_read_while_it_grows_ends_with_the_lines_that_it_would_have_had() {
    let server = TestServer::start();
    let command = "seq 60000; printf 'step 1'; until [ -e go ]; do sleep .02; done; printf '\\rstep 2\\n'; seq 60000";
    let run = server.begin(None, command);
    server.wait_for_output(&run, "step 1");
    lines(&server, &run, "search=step")
        .has(json!({"lines": [{"line": 60_001, "text": "step 1"}], "lineCount": 60_001}));
    server.scratch.write("project/go", "");
    server.wait_for_end(&run);
    lines(&server, &run, "search=step")
        .has(json!({"lines": [{"line": 60_001, "text": "step 2"}], "lineCount": 120_001}));
}

#[test]
fn few_indexes_are_kept_and_none_of_a_deleted_session() {
    let server = TestServer::start();
    let session = server.session();
    for _ in 0..10 {
        let run = server.run_in(&session, "seq -f %0100g 2500");
        lines(&server, run["runId"].text(), "").has(json!({"lineCount": 2500}));
    }
    wait_until("a few to be open", || {
        (1..=8).contains(&open_indexes(&server))
    });
    server.delete(format!("sessions/{session}")).is(204);
    wait_until("all to be closed", || open_indexes(&server) == 0);
}
