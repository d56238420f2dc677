//! A stop spares a true daemon, which the person may be working in, and ends all else.

use crate::harness::*;

const TMUX: &str = "tmux -S ../tmux new-session -d -s chip sleep 301; echo up; sleep 300";

#[test]
fn the_persons_tmux_session_survives_however_the_run_that_started_the_server_ends() {
    for ending in ["stop", "timeout", "term", "kill"] {
        let mut server = TestServer::start();
        let run = server.begin(
            None,
            json!({"command": TMUX, "timeoutMs": if ending == "timeout" { 2000 } else { 60_000 }}),
        );
        server.wait_for_output(&run, "up");
        server
            .scratch
            .shell("tmux -S tmux new-session -d -s mine sleep 302");
        match ending {
            "stop" => _ = server.cancel(&run),
            "term" => server.restart(Signal::TERM),
            "kill" => {
                wait_until("the log", || {
                    server.scratch.path(&format!("data/logs/{run}")).exists()
                });
                server.restart(Signal::KILL);
            }
            _ => {}
        }
        let ended = server.wait_for_end(&run);
        assert_contains(ended["daemons"][0]["name"].text(), "tmux");
        server.scratch.shell("tmux -S tmux has-session -t mine");
        let others = server.others();
        assert!(
            others.contains(&"sleep 302 ".into()) && !others.contains(&"sleep 300 ".into()),
            "{ending}: {others:?}"
        );

        server.delete(format!("runs/{run}/daemons")).is(204);
        server.wait_until_alone();
        server.result(&run).has(json!({"daemons": null}));
    }
}

#[test]
fn what_is_only_partly_a_daemon_is_ended() {
    let quiet = ">/dev/null 2>&1";
    for on_terminal in [false, true] {
        let server = if on_terminal {
            TestServer::start_on_terminal(Scratch::new()).0
        } else {
            TestServer::start()
        };
        for (start, why) in [
            (format!("setsid sleep 301 {quiet} &"), "it has its parent"),
            (
                format!("(sleep 301 {quiet} &);"),
                "it is in the run's session",
            ),
            (
                format!("(set -m; sleep 301 {quiet} &);"),
                "a group is not a session",
            ),
            ("(setsid sleep 301 >/dev/null &);".into(), "it has stderr"),
            (
                format!("(setsid sleep 301 3>&1 {quiet} &);"),
                "it has the output under another number",
            ),
            (
                "exec > >(cat) 2>&1; (setsid sleep 301 &);".into(),
                "it prints through a filter",
            ),
        ] {
            let run = server.begin(None, format!("{start} sleep 300"));
            wait_until(why, || {
                ["sleep 300 ", "sleep 301 "]
                    .iter()
                    .all(|sleep| server.others().contains(&(*sleep).into()))
            });
            server.cancel(&run).has(json!({"daemons": null}));
            assert_eq!(server.others(), [""; 0], "{why}");
        }
    }
}
