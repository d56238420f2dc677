//! Nothing that piles up, or that a stranger does, locks the person out.

use std::{
    io::{Read, Write},
    net::TcpStream,
    sync::atomic::{AtomicBool, AtomicUsize, Ordering},
    time::Duration,
};

use quick_actions::model::limits::CONNECTIONS;

use crate::harness::*;

#[test]
fn callers_with_no_key_cannot_take_every_connection() {
    allow_many_files();
    for begun in [
        "",
        "GET / HTTP/1.1\r\nHo",
        "POST /sign-in HTTP/1.1\r\nHost: localhost\r\nContent-Length: 900\r\n\r\ns",
    ] {
        let server = TestServer::start();
        let run = server.begin(None, format!("{GATE}; echo end"));
        let mut stream = server.follow(&run);
        let stall = |_| {
            let mut connection = TcpStream::connect(&server.address).unwrap();
            connection.write_all(begun.as_bytes()).unwrap();
            connection
        };
        let _strangers: Vec<_> = (0..CONNECTIONS + 50).map(stall).collect();
        at_once(|| server.stranger().get("health").ok());
        at_once(|| server.run("touch go"));
        assert!(
            stream.any(|event| event.name == "end"),
            "a caller with the key lost its connection"
        );
    }
}

#[test]
fn nor_can_they_by_connecting_again_whenever_they_are_closed() {
    allow_many_files();
    let server = TestServer::start();
    let is_over = AtomicBool::new(false);
    let closed = AtomicUsize::new(0);
    let stall = || {
        while !is_over.load(Ordering::Relaxed) {
            let mut connection = TcpStream::connect(&server.address).unwrap();
            connection
                .set_read_timeout(Some(Duration::from_secs(1)))
                .unwrap();
            _ = connection.read(&mut [0]);
            closed.fetch_add(1, Ordering::Relaxed);
        }
    };
    let answered = std::thread::scope(|scope| {
        (0..2 * CONNECTIONS).for_each(|_| _ = scope.spawn(stall));
        let answered = scope.spawn(|| {
            wait_until("strangers to be closed", || {
                closed.load(Ordering::Relaxed) > 2 * CONNECTIONS
            });
            (0..5).for_each(|_| _ = at_once(|| server.stranger().get("health").ok()));
        });
        let answered = answered.join();
        is_over.store(true, Ordering::Relaxed);
        answered
    });
    answered.unwrap();
}

#[test]
fn runs_go_on_however_many_have_left_a_process_in_the_background() {
    let mut scratch = Scratch::new();
    scratch.before_start("ulimit -n 1024");
    let server = scratch.start();
    let action = server.action("sleep 300 & echo left");
    std::thread::scope(|scope| {
        for _ in 0..20 {
            scope.spawn(|| {
                (0..26).for_each(|_| {
                    _ = server
                        .press(&action, json!({}))
                        .ok()
                        .has(json!({"stdout": "left\n"}))
                })
            });
        }
    });
    assert_eq!(server.others().len(), 520);
    assert!(
        std::fs::read_dir(format!("/proc/{}/fd", server.pid()))
            .unwrap()
            .count()
            < 100
    );
}

#[test]
fn a_hangup_ends_the_runs_as_term_does_unless_it_was_ignored_from_the_start() {
    let mut server = TestServer::start();
    let run = server.begin(None, "echo up; sleep 300");
    server.wait_for_output(&run, "up");
    assert!(server.stop(Signal::HUP).success());
    assert_eq!(server.others(), [""; 0]);

    server.scratch.before_start("trap '' HUP");
    server.restart(Signal::TERM);
    server
        .result(&run)
        .has(json!({"status": "interrupted", "stdout": "up\n"}));
    signal(server.pid(), Signal::HUP);
    server.run("sleep .2").has(json!({"success": true}));
}

#[test]
fn a_log_of_cursor_moves_is_copied_in_bounded_memory() {
    let server = TestServer::start();
    let run = server.run(r"moves() { yes $'\033[999Cx' | head -c 950000; }; moves; moves >&2");
    let copied = server
        .post("/rpc/run_output", json!({"run_id": run["runId"]}))
        .ok();
    assert!(
        copied.text().len() < 6_000_000 && copied.text().lines().count() > 200_000,
        "{}",
        copied.text().len()
    );
    server.assert_peak_memory_below(100);
}
