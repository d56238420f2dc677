//! Projects, their file, and `WORKSPACE_PATH`.

use std::{fs, os::unix::fs::symlink};

use crate::harness::*;

const FILE: &str = "data/projects.json";

#[test]
fn the_first_page_is_a_chat_in_the_folder_that_the_server_was_started_in() {
    let server = TestServer::start();
    server
        .get("projects")
        .ok()
        .has(json!({"projects": [{"name": "project", "path": server.scratch.path("project")}]}));
    let home = server.browser().get("/");
    assert!(home.header("location").starts_with("/sessions/"));
    assert_eq!(
        server.browser().get("/").header("location"),
        home.header("location")
    );
}

#[test]
fn a_project_is_added_and_removed_without_touching_its_files() {
    let server = Scratch::new().file("app/keep", "kept").start();
    let project = server
        .post(
            "projects",
            json!({"name": " App ", "path": server.scratch.path("app")}),
        )
        .is(201);
    assert!(
        project.has(json!({"name": "App"}))["createdAt"]
            .text()
            .ends_with('Z')
    );
    assert_eq!(
        serde_json::from_str::<Value>(&server.scratch.read(FILE)).unwrap()[1],
        project
    );
    let session = server
        .post("sessions", json!({"projectId": project["id"]}))
        .is(201)["sessionId"]
        .take();
    let start = json!({"sessionId": session, "wait": false});
    server
        .post(
            format!("quick-actions/{}/run", server.action("sleep 300")),
            start,
        )
        .is(202);

    let path = format!("projects/{}", project["id"].text());
    server.delete(&path).is(204);
    server.delete(&path).refused(404, "project_not_found");
    server
        .get(format!("sessions/{}", session.text()))
        .refused(404, "session_not_found");
    assert_eq!(server.scratch.read("app/keep"), "kept");
    server.wait_until_alone();
}

#[test]
fn a_path_must_be_a_folder_that_is_not_a_project_yet() {
    let server = Scratch::new().file("plain", "").start();
    symlink("project", server.scratch.path("link")).unwrap();
    let add = |path: &str| {
        server.post(
            "projects",
            json!({"name": "A", "path": server.scratch.expand(path)}),
        )
    };
    for path in [
        "{root}/plain",
        "{root}/missing",
        "",
        "relative",
        "{root}/a\0b",
    ] {
        add(path).refused(400, "not_a_directory");
    }
    for path in [
        "{root}/project",
        "{root}/project/",
        "{root}/home/../project/.",
        "{root}/link",
    ] {
        add(path).refused(409, "duplicate_path");
    }
    add("~")
        .is(201)
        .has(json!({"path": server.scratch.path("home")}));
}

#[test]
fn nothing_outside_the_workspace_can_be_added_or_browsed() {
    let scratch = Scratch::new().env("WORKSPACE_PATH", "{root}/work");
    symlink("../home", scratch.folder("work").join("link")).unwrap();
    scratch.folder("work-other");
    let server = scratch.start();
    server.get("projects").ok().has(json!({"projects": []}));
    server.browser().get("/").ok();
    for outside in [
        "work/link",
        "work/..",
        "work/../home",
        "work-other",
        "missing",
        "work/link/../project",
    ] {
        let path = server.scratch.path(outside);
        server
            .post("projects", json!({"path": path}))
            .refused(403, "path_not_allowed");
        server
            .get(format!("folders?path={}", path.display()))
            .refused(403, "path_not_allowed");
    }
    server.add_project("work/inside");
    server
        .get("folders")
        .ok()
        .has(json!({"folders": ["inside"], "parent": null}));
}

#[test]
fn a_project_that_later_leaves_the_workspace_by_a_symlink_runs_nothing() {
    let server = Scratch::new()
        .env("WORKSPACE_PATH", "{root}/project")
        .start();
    let project = server.add_project("project/app");
    let folder = server.scratch.path("project/app");
    fs::remove_dir(&folder).unwrap();
    symlink("../home", &folder).unwrap();
    let run = server.post(
        format!("quick-actions/{}/run", server.action("true")),
        json!({"projectId": project}),
    );
    run.refused(403, "path_not_allowed");
}

#[test]
fn the_projects_file_is_kept_as_the_actions_file_is() {
    let typed = "\u{feff}[ // mine\r\n{\"id\": \"a\", \"Name\": \"A\", \"path\": \"~/app\", \"colour\": 1},\r\n{\"id\": \"b\"},\r\n]";
    let server = Scratch::new().file(FILE, typed).start();
    let listed = server.get("projects").ok();
    listed.has(
        json!({"projects": [{"id": "a", "name": "A", "path": server.scratch.path("home/app")}]}),
    );
    assert_contains(listed["problems"][0].text(), "Line 3");
    server.add_project("other");
    for kept in ["// mine", "\"colour\": 1", "{\"id\": \"b\"}"] {
        assert_contains(&server.scratch.read(FILE), kept);
    }
}

#[test]
fn a_broken_projects_file_is_left_untouched_and_costs_no_session() {
    let mut server = TestServer::start();
    let session = server.session();
    let good = server.scratch.read(FILE);
    server.scratch.write(FILE, "[{");
    server.run("true");
    server
        .post("projects", json!({"path": "~"}))
        .refused(409, "projects_file_invalid");
    server.restart(Signal::TERM);
    assert_eq!(server.scratch.read(FILE), "[{");
    server.scratch.write(FILE, good);
    assert_eq!(
        server.get("sessions").ok()["sessions"].each("sessionId"),
        [session]
    );
}
