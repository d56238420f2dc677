//! The card that says what a turn has changed.

use super::{Chat, words};
use crate::harness::*;

/// Such as "modified a +1 -1".
pub fn listed(card: &Value) -> Vec<String> {
    let line = |file: &Value| {
        format!(
            "{} {} +{} -{}",
            file["status"].text(),
            file["path"].text(),
            file["added"],
            file["removed"]
        )
    };
    card["files"].items().iter().map(line).collect()
}

#[test]
fn it_lists_what_the_turn_did_and_not_what_was_there_before_or_is_ignored() {
    let chat = Chat::in_repository(
        "seq 9 >edited; seq 20 >moved; seq 30 60 >reworked; echo x >gone; echo x >mine; echo '*.log' >.gitignore; commit
         echo mine >>mine; echo mine >>edited; echo x >untracked",
    );
    let card = chat.edit(
        "sed -i s/3/three/ edited; mkdir new; echo a >new/file; rm gone; mv moved there; mv reworked else; sed -i 1d else
         echo x >a.log; touch mine; printf '\\0' >picture; seq 200000 >long",
    );
    assert_eq!(
        listed(&card),
        [
            "modified edited +1 -1",
            "renamed else +0 -1",
            "deleted gone +0 -1",
            "added long +0 -0",
            "added new/file +1 -0",
            "added picture +0 -0",
            "renamed there +0 -0",
        ]
    );
    assert_eq!(card["role"], "changes");
    assert_eq!(
        card["files"][0],
        json!({"path": "edited", "status": "modified", "added": 1, "removed": 1})
    );
    assert_eq!(
        [
            &card["files"][3]["noDiff"],
            &card["files"][5]["noDiff"],
            &card["files"][6]["from"]
        ],
        ["large", "binary", "moved"]
    );
    let diff = chat
        .server
        .get(chat.path(&format!("messages/{}/diff?path=edited", card["id"])))
        .body;
    assert!(
        diff.starts_with("--- a/edited\n+++ b/edited\n@@ -1,6 +1,6 @@\n 1\n 2\n-3\n+three\n"),
        "{diff}"
    );
    assert_contains(&chat.server.get(chat.path("export")).body, &diff);
    assert_eq!(words(&chat.edit("touch edited; git add -A")), "Done.");
}

#[test]
fn it_leaves_the_repository_as_it_was_and_runs_nothing_that_it_configures() {
    let chat = Chat::in_repository(
        "for n in $(seq 250); do echo $n >file$n; done; echo lower >shouted; printf 'a\\r\\nb\\r\\n' >dos; printf 'a\\r\\nb\\n' >mixed
         printf 'shouted filter=a=b diff=spy\\ndos text\\nmixed text\\n' >.gitattributes
         git config filter.a=b.clean 'tr a-z A-Z'; commit 2>/dev/null; sleep 2.1; git status >/dev/null
         printf '#!/bin/sh\\ntouch %s/../ran; cat\\n' $PWD >../spy; chmod +x ../spy
         for key in filter.a=b.clean filter.a=b.smudge core.fsmonitor diff.external diff.spy.textconv; do git config $key $PWD/../spy; done
         git config filter.a=b.required true; cp ../spy .git/hooks/post-index-change",
    );
    let scratch = &chat.server.scratch;
    let state = || scratch.in_project("find .git -printf '%p %s %T@\\n' | sort");
    let (repository, files) = (state(), scratch.in_project("cat shouted dos mixed file1"));
    let card = chat.edit("echo other >shouted; echo more | tee -a dos mixed file1");
    assert_eq!(
        listed(&card),
        [
            "modified dos +1 -0",
            "modified file1 +1 -0",
            "modified mixed +1 -0",
            "modified shouted +1 -1"
        ]
    );
    let uncommitted = chat
        .server
        .get(format!("projects/{}/changes", chat.server.project()))
        .ok();
    assert_eq!(listed(&uncommitted)[0], "modified dos +1 -0");
    chat.revert(&card, json!({})).ok();
    assert_eq!(scratch.in_project("cat shouted dos mixed file1"), files);
    assert_eq!(state(), repository);
    assert!(!scratch.path("ran").exists());
}

#[test]
fn it_sees_what_git_has_been_told_not_to_look_at() {
    let chat = Chat::in_repository(
        "for n in $(seq 250); do echo $n >file$n; done; commit; git config core.fileMode false
         git update-index --assume-unchanged file1; git update-index --skip-worktree file2; echo a >file1; echo b >file2",
    );
    let card = chat.edit("echo c | tee file1 file2; chmod +x file3");
    assert_eq!(card["files"].each("path"), ["file1", "file2", "file3"]);
    chat.revert(&card, json!({})).ok();
    assert_eq!(
        chat.server
            .scratch
            .in_project("cat file1 file2; test ! -x file3"),
        "a\nb\n"
    );
}

#[test]
fn it_covers_each_kind_of_repository() {
    for (kind, script) in [
        ("no commit", "git init -q"),
        ("sha256", "git init -q --object-format=sha256; commit"),
        (
            "inside a larger one",
            "cd ..; git init -q; echo x >beside; printf 'data\\nhome\\n*.log' >.gitignore; commit",
        ),
        (
            "a worktree",
            "mv ../project ../first; cd ../first; git init -q; commit; git worktree add -q ../project",
        ),
        (
            "a submodule",
            "cd sub; git init -q; commit; cd ..; git init -q; git submodule -q add ./sub sub; commit; git submodule -q absorbgitdirs",
        ),
    ] {
        let scratch = Scratch::new().file("project/sub/a", "old\n");
        scratch.in_project(script);
        let chat = Chat::start_in(scratch, "");
        let card =
            chat.edit("echo new >sub/a; echo y >>../beside; git init -q other; touch other/file");
        assert_eq!(listed(&card), ["modified sub/a +1 -1"], "{kind}");
        let uncommitted = chat
            .server
            .get(format!("projects/{}/changes", chat.server.project()))
            .ok();
        assert_eq!(
            uncommitted["files"].each("path"),
            ["other", "sub/a"],
            "{kind}"
        );
        chat.revert(&card, json!({})).ok();
        assert_eq!(chat.server.scratch.read("project/sub/a"), "old\n", "{kind}");
    }
}

#[test]
fn it_says_who_else_may_have_made_changes() {
    let mut chat = Chat::in_repository("echo x >a; commit");
    assert_contains(
        chat.edit("echo y >a")["notes"][0].text(),
        "by a command or by you meanwhile: a",
    );
    chat.keep_busy("slow");
    let first = chat.new_session();
    assert_contains(chat.edit("echo z >a")["notes"][0].text(), "Another session");
    chat.id = first;
    chat.stop();
    assert_contains(chat.settle()["notes"][0].text(), "Another session");
}

#[test]
fn a_turn_that_the_servers_end_cuts_short_has_its_card() {
    for with in [Signal::TERM, Signal::KILL] {
        let mut chat = Chat::in_repository("echo x >a; commit; echo mine >a");
        chat.send("shell sleep .3; echo y >a; sleep 300");
        wait_until("the edit", || {
            chat.server.scratch.read("project/a") == "y\n"
        });
        chat.server.restart(with);
        chat.revert(&chat.settle(), json!({})).ok();
        assert_eq!(chat.server.scratch.read("project/a"), "mine\n");
    }
}

#[test]
fn without_git_or_past_a_limit_chat_goes_on() {
    let chat = Chat::start();
    assert_eq!(words(&chat.edit("touch a")), "Done.");
    let refusal = chat
        .server
        .get(format!("projects/{}/changes", chat.server.project()))
        .refused(409, "changes_unknown");
    assert_contains(&refusal, "no git repository");

    chat.server.scratch.in_project("git init -q");
    let card = chat.edit("touch $(seq 2001)");
    assert_contains(card["notes"][0].text(), "more than 2,000");
    chat.revert(&card, json!({})).refused(409, "not_kept");

    chat.server.scratch.in_project("truncate -s 7M $(seq 150)");
    assert_contains(
        words(&chat.edit("touch b")),
        "more than 1,000,000,000 bytes",
    );
    assert_eq!(words(&chat.edit("touch c")), "Done.");
}

#[test]
fn its_copies_go_with_its_session_and_are_no_change_of_a_project_that_holds_them() {
    let scratch =
        Scratch::new().repository("echo hush-old >a; mkdir data; ln -s project/data ../data");
    let chat = Chat::start_in(scratch, "");
    assert_eq!(listed(&chat.edit("echo hush-new >a")), ["modified a +1 -1"]);
    assert_contains(&chat.server.scratch.files_holding("hush-old"), "snapshots");
    chat.server.delete(format!("sessions/{}", chat.id)).is(204);
    wait_until("them to go", || {
        chat.server.scratch.shell("ls data/snapshots").is_empty()
    });
}

#[test]
fn under_minimal_ui_nothing_is_copied_and_earlier_cards_are_hidden() {
    let mut chat = Chat::in_repository("echo x >a; commit");
    let card = chat.edit("echo y >a");
    chat.server
        .patch(format!("sessions/{}", chat.id), json!({"autoVerify": true}))
        .ok();
    chat.server
        .action(json!({"command": "touch ../verified", "verify": true}));
    chat.server.scratch.set("MINIMAL_UI", "1");
    chat.server.restart(Signal::TERM);
    chat.edit("echo hush >a");
    assert_eq!(
        chat.messages().each("role"),
        ["user", "assistant", "user", "assistant"]
    );
    assert_lacks(&chat.server.scratch.files_holding("hush"), "snapshots");
    assert!(!chat.server.scratch.path("verified").exists());
    chat.revert(&card, json!({}))
        .refused(403, "minimal_ui_disabled");
    chat.server
        .patch(format!("sessions/{}", chat.id), json!({"autoVerify": true}))
        .refused(403, "minimal_ui_disabled");
}

#[test]
fn it_writes_no_object_for_a_sparse_index() {
    let chat = Chat::in_repository(
        "mkdir in out; echo x | tee in/a out/a; commit; git sparse-checkout set --sparse-index in; echo y >in/a; git add in",
    );
    let objects = || chat.server.scratch.in_project("find .git/objects | sort");
    let before = objects();
    chat.revert(&chat.edit("echo z >in/a"), json!({})).ok();
    assert_eq!(
        (objects(), chat.server.scratch.read("project/in/a")),
        (before, "y\n".into())
    );
}

#[test]
fn copies_that_would_fill_the_disk_are_not_made() {
    let mut scratch = Scratch::new()
        .repository("echo x >small; for n in 1 2 3; do head -c 6M /dev/urandom >large$n; done");
    let mut namespace = Namespace::around(&mut scratch);
    let disk = scratch.folder("disk").display().to_string();
    namespace.run(&format!("mount -t tmpfs -o size=12m small '{disk}'"));
    let chat = Chat::start_in(scratch.env("FORGE_DATA_DIR", &disk).env("NO_AUTH", "1"), "");
    assert_eq!(
        chat.edit("echo y | tee large1 small")["files"].each("notKept"),
        [json!(true), Value::Null]
    );
}

#[test]
fn past_the_limit_of_all_copies_those_of_the_longest_idle_session_go() {
    let mut chat = Chat::in_repository("echo x >a; commit");
    let card = chat.edit("echo y >a");
    let first = chat.new_session();
    let file = format!("data/snapshots/{first}");
    wait_until("its file to be closed", || {
        !chat.server.scratch.path(&format!("{file}-wal")).exists()
    });
    chat.server
        .scratch
        .shell(&format!("truncate -s 1G {file}; touch -d yesterday {file}"));
    let later = chat.edit("echo z >a");
    wait_until("it to go", || !chat.server.scratch.path(&file).exists());
    chat.revert(&later, json!({})).ok();
    chat.id = first;
    assert_contains(
        &chat.revert(&card, json!({})).refused(409, "not_kept"),
        "made room",
    );
}
