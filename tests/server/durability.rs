//! Races, crashes, a full disk and a bad database cost nothing that was acknowledged.

use std::{fs, os::unix::fs::symlink, thread, time::Duration};

use crate::{actions_file::FILE, harness::*};

const DATABASE: &str = "data/quick-actions.db";

fn saved_ids(server: &TestServer) -> Vec<Value> {
    serde_json::from_str::<Value>(&server.scratch.read(FILE))
        .unwrap()
        .each("id")
}

#[test]
fn two_hundred_creates_at_once_are_all_kept() {
    let server = TestServer::start();
    let ids: Vec<_> = thread::scope(|scope| {
        let writers: Vec<_> = (0..200)
            .map(|_| scope.spawn(|| server.action("true")))
            .collect();
        writers
            .into_iter()
            .map(|writer| Value::from(writer.join().unwrap()))
            .collect()
    });
    let saved = saved_ids(&server);
    assert!(saved.len() == 200 && ids.iter().all(|id| saved.contains(id)));
}

/// Writes until the server is gone, and gives the names that it acknowledged.
fn write_until_killed(client: &Client, path: &str, round: u64) -> Vec<String> {
    let names = (0..).map(|n| format!("write {round}.{n}"));
    let write = |name: &String| {
        client.open(
            "POST",
            path,
            json!({"name": name, "text": name}).to_string().as_bytes(),
        )
    };
    names
        .take_while(|name| write(name).is_ok_and(|reply| reply.status().is_success()))
        .collect()
}

#[test]
fn a_kill_among_writes_loses_none_that_was_acknowledged() {
    let mut server = TestServer::start();
    server.action("true");
    for round in 0..10 {
        let session = server.session();
        let writers = [
            "quick-actions".to_owned(),
            format!("sessions/{session}/prompt"),
        ]
        .map(|path| {
            let client = Client::clone(&server);
            thread::spawn(move || write_until_killed(&client, &path, round))
        });
        wait_until("the writes to begin", || {
            server.messages(&session) != json!([])
        });
        thread::sleep(Duration::from_millis(round * 7));
        server.stop(Signal::KILL);
        let [actions, prompts] = writers.map(|writer| writer.join().unwrap());
        let saved = saved_ids(&server);
        server.restart(Signal::KILL);
        assert_eq!(server.actions().each("id"), saved);
        let names = server.actions().each("name");
        assert!(
            actions
                .iter()
                .all(|name| names.contains(&name.as_str().into()))
        );
        let transcript = server.get(format!("sessions/{session}/export")).body;
        prompts
            .iter()
            .for_each(|text| assert_contains(&transcript, &format!("{text}\n")));
    }
    let left = fs::read_dir(server.scratch.path("data"))
        .unwrap()
        .map(|entry| entry.unwrap().file_name());
    let left: Vec<_> = left
        .filter(|name| name.to_string_lossy().starts_with('.'))
        .collect();
    assert!(left.is_empty(), "half-written files pile up: {left:?}");
}

#[test]
fn a_save_to_a_full_disk_is_refused_and_changes_nothing() {
    let server = TestServer::start();
    let id = server.action("true");
    let file = server.scratch.read(FILE);
    let actions = server.actions();
    server.limit_files_to(Some(1));
    for write in [
        server.post("quick-actions", json!({"name": "New", "command": "true"})),
        server.put(format!("quick-actions/{id}"), json!({"name": "New"})),
        server.delete(format!("quick-actions/{id}")),
    ] {
        assert_contains(&write.refused(507, "storage_failed"), "quick-actions.json");
    }
    assert_eq!(
        (server.scratch.read(FILE), server.actions()),
        (file, actions)
    );
    server.limit_files_to(None);
    server.action("true");
}

#[test]
fn a_save_to_a_folder_that_is_gone_is_refused() {
    let server = TestServer::start();
    symlink("../unmounted/actions.json", server.scratch.path(FILE)).unwrap();
    server
        .post("quick-actions", json!({"name": "New", "command": "true"}))
        .refused(507, "storage_failed");
    assert!(server.actions() == json!([]) && server.scratch.path(FILE).is_symlink());
}

#[test]
fn with_a_full_disk_no_prompt_is_accepted_and_no_command_starts_unrecorded() {
    let server = TestServer::start();
    let session = server.session();
    let action = server.action("mkdir ran");
    server.limit_files_to(Some(1));
    server
        .post(format!("sessions/{session}/prompt"), json!({"text": "Hi"}))
        .refused(507, "storage_failed");
    server
        .press(&action, json!({"sessionId": session}))
        .refused(507, "storage_failed");
    assert_eq!(server.messages(&session), json!([]));
    server.limit_files_to(None);
    server
        .press(&action, json!({"sessionId": session}))
        .ok()
        .has(json!({"success": true}));
}

#[test]
fn a_run_that_fills_the_disk_still_gives_its_result_and_is_stored_once_there_is_room() {
    let mut server = TestServer::start();
    let run = server.begin(None, format!("echo up; {GATE}; seq 100000"));
    server.wait_for_output(&run, "up");
    server.limit_files_to(Some(1));
    server.scratch.write("project/go", "");
    let result = server.wait_for_end(&run);
    assert!(result["success"] == true && result["stdout"].text().ends_with("\n100000\n"));
    assert_contains(result["notices"][0].text(), "log");
    server.limit_files_to(None);
    server.restart(Signal::TERM);
    let stored = server.result(&run);
    assert!(stored["success"] == true && stored["stdout"].text().ends_with("\n100000\n"));
    assert!(
        stored["stdout"] == result["stdout"] || stored["truncated"] == true,
        "the cut is not marked"
    );
}

#[test]
fn the_later_of_two_tabs_is_told_and_overwrites_nothing() {
    let server = TestServer::start();
    let id = server.action("true");
    let base = server.get(format!("quick-actions/{id}")).ok();
    let save = |name: &str| {
        server.post(
            "/rpc/update_action",
            json!({"id": id, "patch": {"name": name}, "base": base}),
        )
    };
    save("First").ok();
    save("Second").refused(409, "edit_conflict");
    assert_eq!(server.actions().each("name"), ["First"]);
}

#[test]
fn edits_to_different_fields_are_both_kept() {
    let server = TestServer::start();
    let id = server.action("true");
    let base = server.get(format!("quick-actions/{id}")).ok();
    server
        .put(format!("quick-actions/{id}"), json!({"confirm": true}))
        .ok();
    let patch = json!({"name": "Renamed", "command": "true", "confirm": null});
    server
        .post(
            "/rpc/update_action",
            json!({"id": id, "patch": patch, "base": base}),
        )
        .ok();
    server
        .actions()
        .has(json!([{"name": "Renamed", "confirm": true}]));
}

#[test]
fn a_kill_when_the_log_is_past_its_limit_keeps_the_tail_and_marks_the_gap() {
    let mut server = TestServer::start();
    let run = server.begin(
        None,
        json!({"command": "yes | head -c 70M; echo sdrow tsal | rev; sleep 300", "longRunning": true}),
    );
    wait_until("the tail to be stored", || {
        server.scratch.files_holding("last words").contains(".db")
    });
    server.restart(Signal::KILL);
    let log = server.log_of(&server.result(&run)).body;
    let tail = &log[log.len() - 40_000..];
    assert!(
        log.len() > 60_000_000
            && tail.contains(" bytes omitted …]")
            && tail.contains("\nlast words\n"),
        "{}",
        &tail[39_000..]
    );
}

#[test]
fn a_newer_or_damaged_database_stops_the_start_and_is_left_untouched() {
    let mut server = TestServer::start();
    let session = server.session();
    (0..20).for_each(|_| server.prompt(&session, &"words ".repeat(500)));
    server.stop(Signal::TERM);
    let path = server.scratch.path(DATABASE);
    let good = fs::read(&path).unwrap();
    rusqlite::Connection::open(&path)
        .unwrap()
        .pragma_update(None, "user_version", 9999)
        .unwrap();
    let mut scribbled = good.clone();
    scribbled[8192..40_000].fill(0x55);
    for (bytes, cause) in [
        (fs::read(&path).unwrap(), "newer"),
        (
            b"This is not a database, though it has the name of one.".repeat(40),
            "damaged",
        ),
        (good[..good.len() / 2].to_vec(), "damaged"),
        (scribbled, "damaged"),
    ] {
        fs::write(&path, &bytes).unwrap();
        let message = server.scratch.refusal();
        assert!(
            message.contains(cause) && message.contains("quick-actions.db"),
            "{message}"
        );
        assert_eq!(message.lines().count(), 1, "{message}");
        assert!(fs::read(&path).unwrap() == bytes, "{cause}");
    }
}
