//! Completing the names of a project's files.

use crate::harness::*;

#[test]
fn files_are_found_by_their_letters_without_what_git_ignores() {
    let scratch = Scratch::new()
        .file("project/.gitignore", "target/\n")
        .file("project/target/main.rs", "")
        .file("project/src/domain_rules.rs", "")
        .file("project/src/main.rs", "")
        .file("home/outside", "")
        .file("project/.github/my notes.md", "");
    scratch.shell("git init -q project; ln -s ../home project/link");
    let server = scratch.start();
    let found = |typed: &str| {
        server
            .get(format!(
                "projects/{}/files?search={typed}",
                server.project()
            ))
            .ok()["files"]
            .take()
    };
    assert_eq!(
        found("MAIN.rs"),
        json!(["src/main.rs", "src/domain_rules.rs"])
    );
    assert_eq!(found("").items().len(), 5, "{}", found(""));
    server.scratch.write("project/größe.txt", "");
    wait_until("a new file", || found("gr%C3%B6") == json!(["größe.txt"]));
}
