//! A project on a mount that hangs holds up only the requests about it.

use std::thread;

use crate::harness::*;

#[test]
fn other_projects_go_on_while_one_hangs() {
    if std::fs::File::options()
        .write(true)
        .open("/dev/fuse")
        .is_err()
    {
        return eprintln!("Left out: this system has no /dev/fuse to make a mount that hangs.");
    }
    for workspace in ["", "{root}"] {
        let mut scratch = Scratch::new().env("WORKSPACE_PATH", workspace);
        let mut namespace = Namespace::around(&mut scratch);
        let server = scratch.start();
        let session = server.session();
        let action = server.action("echo fine");
        let remote = server.add_project("remote/app");
        let remote_session = server
            .post("sessions", json!({"projectId": remote}))
            .is(201)["sessionId"]
            .take();
        let hung = server.scratch.path("remote");
        // A file system whose driver never answers.
        namespace.run(&format!(
            "exec 3<>/dev/fuse; mount -i -t fuse -o fd=3,rootmode=40000,user_id=0,group_id=0 hung '{}'",
            hung.display()
        ));
        let run = || {
            server.post(
                format!("quick-actions/{action}/run"),
                json!({"projectId": remote}),
            )
        };
        let browse = || server.get(format!("folders?path={}", hung.display()));
        thread::scope(|scope| {
            // Also when an assertion fails, the mount must go before the scope waits for these.
            let _namespace = namespace;
            let stuck: Vec<_> = (0..4)
                .flat_map(|_| [scope.spawn(run), scope.spawn(browse)])
                .collect();
            server
                .browser()
                .get(format!("/sessions/{}", remote_session.text()))
                .ok();
            assert_eq!(
                server.get("projects").ok()["projects"].each("name"),
                ["project", "app"]
            );
            for _ in 0..3 {
                server.browser().get(format!("/sessions/{session}")).ok();
                server
                    .press(&action, json!({}))
                    .ok()
                    .has(json!({"stdout": "fine\n"}));
                assert_eq!(server.scratch.cli(&["run", &action]).stdout, "fine\n");
            }
            assert!(stuck.iter().all(|request| !request.is_finished()));
        });
    }
}
