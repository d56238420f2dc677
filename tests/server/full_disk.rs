//! A full disk costs nothing that was saved, keeps the server from nothing but saving, and can be
//! cleared.

use std::{
    fs::{self, File},
    io,
    os::unix::fs::symlink,
};

use crate::harness::*;

/// A data folder on a real file system of 12 MB.
struct SmallDisk {
    server: TestServer,
    _namespace: Namespace,
}

impl SmallDisk {
    fn start() -> Self {
        let mut scratch = Scratch::new();
        let mut namespace = Namespace::around(&mut scratch);
        let disk = scratch.folder("disk").display().to_string();
        namespace.run(&format!(
            "mount -t tmpfs -o size=12m small '{disk}'; cd '{disk}'"
        ));
        symlink(
            format!("/proc/{}/cwd", namespace.pid()),
            scratch.path("data"),
        )
        .unwrap();
        // SQLite resolves symlinks itself, so the server must see the disk under its own name.
        scratch.set("FORGE_DATA_DIR", "{root}/disk");
        let server = scratch.start();
        wait_until("the reserve", || {
            server
                .scratch
                .path("data/reserve")
                .metadata()
                .is_ok_and(|file| file.len() > 1_900_000)
        });
        Self {
            server,
            _namespace: namespace,
        }
    }

    fn fill(&self) {
        let mut filler = File::options()
            .append(true)
            .create(true)
            .open(self.server.scratch.path("data/filler"))
            .unwrap();
        assert_eq!(
            io::copy(&mut io::repeat(1), &mut filler)
                .unwrap_err()
                .kind(),
            io::ErrorKind::StorageFull
        );
    }

    fn clear(&self) {
        fs::remove_file(self.server.scratch.path("data/filler")).unwrap();
    }

    fn banner(&self) -> bool {
        self.server
            .browser()
            .get("/history")
            .body
            .contains("Nothing new can be saved")
    }
}

fn counts_from(text: &str, first: u32, last: u32) -> bool {
    text.lines().map(str::parse).eq((first..=last).map(Ok))
}

#[test]
fn a_moment_without_room_in_mid_run_loses_nothing() {
    let disk = SmallDisk::start();
    let server = &disk.server;
    let run = server.begin(
        None,
        format!("seq 400000; {GATE}; seq 400001 450000; rm go; {GATE}; seq 450001 600000"),
    );
    server.wait_for_output(&run, "400000");
    disk.fill();
    server.scratch.write("project/go", "");
    server.wait_for_output(&run, "450000");
    wait_until("the banner", || disk.banner());
    disk.clear();
    wait_until("the banner to go", || !disk.banner());
    server.scratch.write("project/go", "");
    let result = server.wait_for_end(&run);
    assert!(counts_from(&server.log_of(&result).body, 1, 600_000));
}

#[test]
fn a_run_that_ends_on_a_full_disk_keeps_its_verdict_and_what_was_saved_through_a_restart() {
    for with in [Signal::TERM, Signal::KILL] {
        let mut disk = SmallDisk::start();
        let run = disk
            .server
            .begin(None, format!("seq 400000; {GATE}; seq 100000; exit 3"));
        let log = disk.server.scratch.path(&format!("data/logs/{run}"));
        wait_until("the log", || {
            fs::read(&log).is_ok_and(|log| log.ends_with(b"400000\n"))
        });
        disk.fill();
        disk.server.scratch.write("project/go", "");
        disk.server.wait_for_end(&run);
        wait_until("the banner", || disk.banner());
        disk.server.stop(with);
        disk.fill();
        disk.server.restart(with);
        assert!(disk.banner());
        assert_contains(&disk.server.scratch.read("server.log"), "No space left");
        for _ in 0..2 {
            let result = disk.server.result(&run);
            result.has(json!({"status": "failed", "exitCode": 3, "truncated": true}));
            let log = disk.server.log_of(&result).body;
            assert!(counts_from(
                &log[..log.find("\n400000\n").unwrap()],
                1,
                399_999
            ));
            disk.fill();
            disk.clear();
            disk.server.restart(Signal::TERM);
        }
    }
}

#[test]
fn on_a_full_disk_deleting_a_session_or_a_project_makes_room() {
    for what in ["session with a log", "session", "project"] {
        let mut disk = SmallDisk::start();
        let server = &disk.server;
        let project = disk.server.add_project("other");
        let session = server
            .post("sessions", json!({"projectId": project}))
            .is(201)["sessionId"]
            .take();
        let action = server.action(if what == "session with a log" {
            "seq 500000"
        } else {
            "seq 5000"
        });
        server
            .post(
                format!("quick-actions/{action}/run"),
                json!({"sessionId": session}),
            )
            .ok();
        server.project();
        disk.server.stop(Signal::TERM);
        disk.fill();
        disk.server.restart(Signal::TERM);
        disk.fill();

        let server = &disk.server;
        server
            .post("sessions", json!({"projectId": server.project()}))
            .refused(507, "storage_failed");
        let path = if what == "project" {
            format!("projects/{project}")
        } else {
            format!("sessions/{}", session.text())
        };
        server.delete(path).is(204);
        server
            .run_in(&server.session(), "true")
            .has(json!({"success": true}));
        wait_until("the banner to go", || !disk.banner());
    }
}

#[test]
fn one_delete_after_another_makes_room_and_runs_go_on() {
    let disk = SmallDisk::start();
    let server = &disk.server;
    let action = disk.server.action("seq 6000");
    let press = |session: &str| server.press(&action, json!({"sessionId": session})).ok();
    let sessions = [server.session(), server.session(), server.session()];
    sessions
        .iter()
        .cycle()
        .take(45)
        .for_each(|session| _ = press(session));
    disk.fill();
    for session in sessions {
        server.delete(format!("sessions/{session}")).is(204);
    }
    let session = server.session();
    (0..20).for_each(|_| _ = press(&session));
    server.delete(format!("sessions/{session}")).is(204);
}

#[test]
fn when_runs_themselves_fill_the_disk_their_session_can_be_deleted() {
    let disk = SmallDisk::start();
    let server = &disk.server;
    let action = disk.server.action("seq 6000");
    let session = server.session();
    let is_refused = |_| server.press(&action, json!({"sessionId": session})).status == 507;
    assert!((0..1000).any(is_refused));
    server.delete(format!("sessions/{session}")).is(204);
    server.run("true").has(json!({"success": true}));
}

#[test]
fn the_server_starts_when_not_one_byte_can_be_written() {
    let mut server = TestServer::start();
    let run = server.run("echo kept");
    server.stop(Signal::TERM);
    fs::remove_file(server.scratch.path("data/quick-actions.db-shm")).ok();
    // The one block that this allows is for what the server prints.
    server.scratch.before_start("ulimit -S -f 2");
    server.restart(Signal::TERM);
    server
        .result(run["runId"].text())
        .has(json!({"stdout": "kept\n"}));
    assert_contains(
        &server.scratch.read("server.log"),
        "Nothing new can be saved",
    );
    server.limit_files_to(None);
    server.run("true").has(json!({"success": true}));
}

#[test]
fn an_upgrade_on_a_full_disk_names_the_cause_and_works_once_there_is_room() {
    let mut disk = SmallDisk::start();
    disk.server.stop(Signal::TERM);
    let old = concat!(
        env!("CARGO_MANIFEST_DIR"),
        "/tests/fixtures/version-0.1/data"
    );
    disk.server
        .scratch
        .shell(&format!("cd data && rm -r ./* && cp -r '{old}'/. ."));
    disk.fill();
    let refusal = disk.server.scratch.failed_start();
    assert_contains(&refusal, "could not be upgraded");
    assert_contains(&refusal, "full");
    disk.clear();
    disk.server.restart(Signal::TERM);
    assert_ne!(disk.server.get("runs").ok()["runs"], json!([]));
}
