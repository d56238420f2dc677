//! A project's branch and uncommitted files.

use crate::harness::*;

#[test]
fn they_are_what_git_status_lists_with_their_diffs() {
    let scratch = Scratch::new().repository(
        "echo old | tee edited staged gone; seq 9 >moved; echo '*.log' >.gitignore; commit
         echo new | tee edited staged 'a b' a.log; git add staged; git mv moved there; rm gone",
    );
    let server = scratch.start();
    let path = format!("projects/{}", server.project());
    let found = server.get(format!("{path}/changes")).ok();
    assert_eq!(found["branch"], "main");
    assert_eq!(
        found["files"].each("path"),
        ["a b", "edited", "gone", "staged", "there"]
    );
    assert_eq!(
        found["files"].each("status"),
        ["added", "modified", "deleted", "modified", "renamed"]
    );
    assert_eq!(
        server.get(format!("{path}/diff?path=staged")).body,
        "--- a/staged\n+++ b/staged\n@@ -1 +1 @@\n-old\n+new\n"
    );

    let commit = server
        .scratch
        .in_project("commit; git checkout -q --detach; git rev-parse --short=7 HEAD");
    assert_eq!(
        server.get(format!("{path}/changes")).ok(),
        json!({"branch": commit.trim(), "files": []})
    );
}

#[test]
fn a_folder_that_the_repository_around_it_ignores_says_so() {
    let scratch = Scratch::new().file(".gitignore", "*").file("project/a", "");
    scratch.shell("git init -q");
    let server = scratch.start();
    let refusal = server
        .get(format!("projects/{}/changes", server.project()))
        .refused(409, "changes_unknown");
    assert_contains(&refusal, "ignores it");
    server
        .run(json!({"command": "true", "verify": true}))
        .has(json!({"stale": null}));
}

#[test]
fn a_file_under_lfs_counts_only_when_its_bytes_or_mode_differ() {
    let scratch = Scratch::new().repository(
        "git lfs install --local; git lfs track '*.bin'; seq 3 | tee same.bin edited.bin mode.bin; commit
         touch -d 2001-01-01 same.bin; seq 2 4 >edited.bin; chmod +x mode.bin",
    );
    let server = scratch.start();
    let found = server.get(format!("projects/{}/changes", server.project()));
    assert_eq!(found.ok()["files"].each("path"), ["edited.bin", "mode.bin"]);
    found.ok()["files"][0].has(json!({"noDiff": "unknown"}));
}
