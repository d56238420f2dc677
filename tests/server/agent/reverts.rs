//! Taking a turn's changes back, and undoing that.

use super::{Chat, changes::listed};
use crate::harness::*;

impl Chat {
    /// Every file's and folder's name, type, mode and bytes.
    fn files(&self) -> String {
        let find = "find . -name .git -prune -o";
        self.server.scratch.in_project(&format!(
            "({find} -printf '%p %y %m %l\\n'; {find} -type f -exec cksum {{}} +) | sort | cat -v"
        ))
    }

    fn undo(&self, card: &Value) -> Reply {
        self.server
            .delete(self.path(&format!("messages/{}/revert", card["id"])))
    }
}

#[test]
fn it_restores_bytes_modes_links_and_folders_and_can_be_undone() {
    let mut chat = Chat::in_repository(
        r#"mkdir folder deep; echo x | tee secret tool swapped folder/in deep/in >dirty; seq 9 >moved; chmod 600 secret; chmod 700 deep; chmod 2755 swapped; ln -s tool link; commit
           echo mine >>dirty; printf 'a\0b' >untracked; echo x >"$(printf 'odd\377\n:*')"; echo y >':(top)y'; mkdir ../outside empty"#,
    );
    let before = chat.files();
    let card = chat.edit(
        "echo agent | tee dirty untracked odd* :* empty/new; rm secret; chmod +x tool; ln -sf dirty link; mv moved there
         rm swapped; mkdir -p swapped/a; echo 1 >swapped/a/b; rm -r folder; echo 2 >folder; rm -r deep; ln -s ../outside deep",
    );
    let after = chat.files();
    chat.server.restart(Signal::KILL);
    for _ in 0..2 {
        let reverted = chat.revert(&card, json!({})).ok();
        assert!(
            reverted["files"]
                .each("reverted")
                .iter()
                .all(|it| it == true)
        );
        assert_eq!(chat.files(), before);
    }
    assert_eq!(chat.server.scratch.shell("ls outside"), "");
    chat.undo(&card).ok();
    assert_eq!(chat.files(), after);
}

#[test]
fn a_file_that_has_changed_since_is_named_and_nothing_is_touched() {
    let chat = Chat::in_repository("mkdir in; echo old | tee a b in/c; commit");
    let scratch = &chat.server.scratch;
    let card = chat.edit("echo new | tee a b; rm -r in");
    for (script, named) in [
        ("echo mine >b", ": b"),
        ("echo new >b; ln -s ../home in", ": in/c"),
    ] {
        scratch.in_project(script);
        let files = chat.files();
        assert!(
            chat.revert(&card, json!({}))
                .refused(409, "changed_since")
                .ends_with(named)
        );
        assert_eq!(chat.files(), files);
    }
    chat.revert(&card, json!({"paths": ["a"]})).ok();
    assert_eq!(scratch.in_project("cat a b"), "old\nnew\n");
    scratch.write("project/a", "mine");
    chat.undo(&card).refused(409, "changed_since");
    for body in [
        json!({"paths": ["../x"]}),
        json!({"paths": []}),
        json!({"path": "b"}),
    ] {
        chat.revert(&card, body).refused(400, "invalid_body");
    }
    chat.revert(&chat.messages()[0], json!({}))
        .refused(404, "message_not_found");
}

#[test]
fn it_is_refused_during_a_turn_in_the_folder_and_once_head_has_moved() {
    let mut chat = Chat::in_repository("echo old >a; commit");
    let card = chat.edit("echo new >a");
    let first = chat.new_session();
    chat.keep_busy("slow");
    let second = std::mem::replace(&mut chat.id, first);
    chat.revert(&card, json!({})).refused(409, "turn_running");
    chat.server.delete(format!("sessions/{second}")).is(204);
    chat.server.scratch.in_project("commit");
    wait_until("the other turn to end", || {
        chat.revert(&card, json!({})).is(409)["error"] == "head_moved"
    });
    assert_eq!(chat.server.scratch.read("project/a"), "new\n");
}

#[test]
fn a_file_that_was_there_but_ignored_is_never_added_and_never_deleted() {
    let chat = Chat::in_repository(
        "printf '.env*\\nkeys/\\n' >.gitignore; echo x >shown; commit; mkdir keys; echo key | tee .env .env.edited .env.moved keys/a; echo mine >notes",
    );
    let card = chat
        .edit("echo notes >.gitignore; sed -i s/key/other/ .env.edited; mv .env.moved settings");
    assert_eq!(
        listed(&card),
        [
            "modified .env.edited +0 -0",
            "modified .gitignore +1 -2",
            "modified settings +0 -0"
        ]
    );
    assert_contains(
        &chat.revert(&card, json!({})).refused(409, "not_kept"),
        ".env.edited, settings",
    );
    chat.revert(&card, json!({"paths": [".gitignore"]})).ok();
    assert_eq!(
        chat.server
            .scratch
            .in_project("cat .env .env.edited keys/a settings notes"),
        "key\nother\nkey\nkey\nmine\n"
    );
}

#[test]
fn the_only_copy_of_an_ignored_files_text_is_not_reverted() {
    let chat = Chat::in_repository(
        "printf '.env\\n' >.gitignore; printf 'DB_USER=\\nDB_PASS=\\n' >example; echo code >config; commit",
    );
    for (edit, later, copy) in [
        ("mv .env moved; sed -i s/DB_/PG_/ moved", "", "moved"),
        ("cp .env backup; cp example .env", "", "backup"),
        ("sed s/DB_// .env >linked; ln -sf linked .env", "", "linked"),
        ("cat .env >>config; rm .env", "", "config"),
        ("sed 's/=/: /' .env >yaml", "rm .env", "yaml"),
    ] {
        let scratch = &chat.server.scratch;
        scratch.in_project("rm -f .env; printf 'DB_USER=ren\\351e\\nDB_PASS=hunter22\\n' >.env");
        let card = chat.edit(&format!("{edit}; echo {copy} >other"));
        scratch.in_project(later);
        let why = format!("{copy} may be the only copy of what the ignored file .env held");
        assert_contains(
            &chat.revert(&card, json!({})).refused(409, "not_kept"),
            &why,
        );
        assert_eq!(card["notes"].to_string().contains(&why), later.is_empty());
        chat.revert(&card, json!({"paths": ["other"]})).ok();
        scratch.in_project(&format!("grep -q hunter22 {copy}"));
    }
}

#[test]
fn a_file_that_only_looks_like_an_ignored_one_and_an_edited_rename_are_reverted() {
    let chat = Chat::in_repository(
        "printf '.env\\ndist\\n*.pid\\n' >.gitignore; seq 40 >old; commit
         mkdir dist; echo 'export function add' >dist/1.js; echo 1 >dev.pid; echo TOKEN=hunter22 >.env",
    );
    let card = chat.edit(
        "echo 'export function sub = 1' >sub.js; rm -r dist dev.pid; cp .env copy; mv old new; echo 41 >>new",
    );
    assert_eq!(
        listed(&card),
        [
            "added copy +1 -0",
            "renamed new +1 -0",
            "added sub.js +1 -0"
        ]
    );
    chat.revert(&card, json!({})).ok();
    assert_eq!(chat.server.scratch.in_project("ls"), "old\n");
}

#[test]
fn a_file_too_large_to_keep_is_refused_whichever_version_that_is() {
    let chat = Chat::in_repository("truncate -s 9M shrinks; echo x | tee grows small");
    let card = chat.edit("echo y | tee shrinks small; truncate -s 9M grows new");
    assert_eq!(
        card["files"].each("notKept"),
        [json!(true), json!(true), json!(true), Value::Null]
    );
    assert_contains(
        &chat.revert(&card, json!({})).refused(409, "not_kept"),
        "grows, new, shrinks",
    );
    assert_eq!(chat.server.scratch.read("project/small"), "y\n");
}

#[test]
fn the_agent_is_told_of_it_once_it_answers() {
    let chat = Chat::in_repository("echo old >a; commit");
    let card = chat.edit("echo new >a");
    chat.revert(&card, json!({})).ok();
    chat.ask("error");
    assert_contains(&chat.next_briefing(), "reverted your changes to \"a\"");
    assert_eq!(chat.next_briefing(), "");
    chat.undo(&card).ok();
    assert_contains(&chat.next_briefing(), "your changes to \"a\" are back");
}

#[test]
fn a_file_that_the_turn_edits_and_also_ignores_comes_back_and_those_that_it_only_ignores_do_not_count()
 {
    let chat = Chat::in_repository(
        "echo 'keys' >.gitignore; commit; echo mine | tee .env keys; mkdir venv; cd venv; touch $(seq 2100)",
    );
    let card = chat.edit("echo other >.env; printf '.env\\nvenv\\n' >>.gitignore; rm keys");
    assert_eq!(
        listed(&card),
        ["modified .env +1 -1", "modified .gitignore +2 -0"]
    );
    assert!(
        card["notes"][1]
            .text()
            .ends_with("Revert does not bring back: keys")
    );
    chat.revert(&card, json!({})).ok();
    assert_eq!(chat.server.scratch.read("project/.env"), "mine\n");
}

#[test]
fn it_says_what_is_still_staged() {
    let chat = Chat::in_repository("echo old >a; commit");
    let card = chat.edit("echo new | tee a b; git add -A");
    assert!(
        chat.revert(&card, json!({})).ok()["notes"][1]
            .text()
            .ends_with("staged version of: a, b")
    );
    let uncommitted = chat
        .server
        .get(format!("projects/{}/changes", chat.server.project()))
        .ok();
    uncommitted.has(json!({"files": [], "notes": ["Changed only in git's index: a, b"]}));
    assert_eq!(chat.undo(&card).ok()["notes"], card["notes"]);
}

#[test]
fn the_files_of_a_submodule_that_the_turn_removed_come_back() {
    let chat = Chat::in_repository(
        "mkdir lib; cd lib; git init -q; echo old >a; commit; cd ..; git submodule -q add ./lib lib; commit; git submodule -q absorbgitdirs",
    );
    chat.revert(&chat.edit("rm -rf lib"), json!({})).ok();
    assert_eq!(chat.server.scratch.read("project/lib/a"), "old\n");
}

#[test]
fn an_edit_in_a_submodule_that_the_turn_checks_out_is_listed_and_the_rest_of_it_is_not() {
    let chat = Chat::in_repository(
        "mkdir lib; cd lib; git init -q; echo old | tee a b; commit; cd ..; git submodule -q add ./lib lib; commit
         git submodule -q absorbgitdirs; git submodule -q deinit lib",
    );
    assert_eq!(
        listed(&chat.edit("git submodule update --init; echo new >lib/a")),
        ["modified lib/a +0 -0"]
    );
}
