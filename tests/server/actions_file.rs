//! `quick-actions.json` belongs to the operator as much as to the app.

use std::{
    fs,
    os::unix::fs::{PermissionsExt, symlink},
};

use std::collections::BTreeSet;

use crate::harness::*;

pub const FILE: &str = "data/quick-actions.json";
const CLEAN: &str = r#"[
  {"id": "build", "name": "Bâtir", "command": "echo // not a comment"},
  {"id": "ask", "name": "Ask", "text": "Why?", "mode": "insert"}
]
"#;

/// A create, an edit, a reorder and a delete, which leave the other entries as they were.
fn save_in_every_way(server: &TestServer) {
    let id = server.action("true");
    server
        .put(format!("quick-actions/{id}"), json!({"name": "Renamed"}))
        .ok();
    server.put("quick-actions/order", json!({"ids": [id]})).ok();
    server.delete(format!("quick-actions/{id}")).is(204);
}

#[test]
fn a_save_gives_one_flat_indented_array() {
    let server = TestServer::start();
    assert_eq!(
        server.get("quick-actions").ok(),
        json!({"actions": [], "problems": []})
    );
    server.action("true");
    server.action(json!({"text": "Hi"}));
    let text = server.scratch.read(FILE);
    assert_eq!(
        serde_json::from_str::<Value>(&text).unwrap(),
        server.actions()
    );
    assert!(text.starts_with("[\n  {\n    \""), "{text}");
}

#[test]
fn every_way_to_save_the_file_gives_the_same_actions() {
    let server = Scratch::new().file(FILE, CLEAN).start();
    let clean = server.get("quick-actions").ok();
    assert_eq!(clean["actions"].each("name"), ["Bâtir", "Ask"]);
    let marked = format!("\u{feff}{CLEAN}");
    for variant in [
        marked.clone().into_bytes(),
        CLEAN.replace('\n', "\r\n").into_bytes(),
        marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        marked.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        format!("// mine\n{}", CLEAN.replace("},", "}, /* and */")).into_bytes(),
        CLEAN
            .replace("\"}", "\",}")
            .replace("}\n]", "},\n]")
            .into_bytes(),
        CLEAN.replace('\n', "").into_bytes(),
    ] {
        server.scratch.write(FILE, variant);
        assert_eq!(server.get("quick-actions").ok(), clean);
        save_in_every_way(&server);
        assert_eq!(server.get("quick-actions").ok(), clean);
    }
}

#[test]
fn comments_survive_every_save() {
    let typed = "// top\n[\n  // above\n  {\"id\": \"a\", /* inside */ \"name\": \"A\", \"command\": \"true\"}, // beside\n  \
                 {\"id\": \"b\", \"name\": \"B\", \"command\": \"true\"}\n  // last\n]\n// bottom\n";
    let server = Scratch::new().file(FILE, typed).start();
    save_in_every_way(&server);
    server
        .put(
            "quick-actions/a",
            json!({"name": "A2", "text": "now a prompt"}),
        )
        .ok();
    server
        .put("quick-actions/order", json!({"ids": ["b", "a"]}))
        .ok();
    for comment in [
        "// top",
        "// above",
        "/* inside */",
        "// beside",
        "// last",
        "// bottom",
    ] {
        assert_contains(&server.scratch.read(FILE), comment);
    }
    assert_eq!(server.actions().each("name"), ["B", "A2"]);
}

#[test]
fn an_empty_or_missing_file_holds_no_actions_and_can_be_saved_to() {
    let server = Scratch::new().file(FILE, CLEAN).start();
    for content in [
        "",
        " \r\n",
        "\u{feff}",
        "[]",
        "// nothing yet",
        "[ // nothing yet\n]",
    ] {
        server.scratch.write(FILE, content);
        assert_eq!(
            server.get("quick-actions").ok(),
            json!({"actions": [], "problems": []}),
            "{content:?}"
        );
        let id = server.action("true");
        assert_eq!(server.actions().each("id"), [id], "{content:?}");
    }
    fs::remove_file(server.scratch.path(FILE)).unwrap();
    assert_eq!(server.actions(), json!([]));
}

#[test]
fn loosely_typed_fields_are_read_as_meant_and_edited_in_place() {
    let typed = r#"[
      {"id": "a", "Name": " A ", "text": "Hi", "Mode": "Insert", "command": null, "enabled": "false"},
      {"id": 7, "name": "B", "command": "true", "text": "", "timeoutMs": "60000", "enabled": null},
      {"ID": "c", "name": "C", "command": "true", "timeout_ms": 1e3, "enabled": 0, "inputs": null}
    ]"#;
    let server = Scratch::new().file(FILE, typed).start();
    server
        .get("quick-actions")
        .ok()
        .has(json!({"problems": [], "actions": [
            {"id": "a", "name": "A", "mode": "insert", "enabled": false, "command": null},
            {"id": "7", "timeoutMs": 60_000, "enabled": true, "text": null},
            {"id": "c", "timeoutMs": 1000, "enabled": false},
        ]}));
    server
        .put("quick-actions/a", json!({"mode": "send", "name": "A2"}))
        .ok();
    server
        .get("quick-actions/a")
        .ok()
        .has(json!({"mode": "send", "name": "A2"}));
}

#[test]
fn a_bad_entry_is_listed_with_its_line_and_cause_and_survives_every_save() {
    let server = TestServer::start();
    for (entry, cause) in [
        (
            r#"{"id": "x", "name": "X", "command": "true", "text": "Hi"}"#,
            "both",
        ),
        (r#"{"name": "X", "command": "true"}"#, "id"),
        (
            r#"{"id": "x", "name": "X", "command": "true", "timeoutMs": "60s"}"#,
            "60s",
        ),
        (r#"{"id": "a", "name": "X", "command": "true"}"#, "line 2"),
        (r#"{"id": "x", "name": "X", "comand": "true"}"#, "command"),
        (
            r#"{"id": "x", "name": "X", "text": "Hi", "mode": "paste"}"#,
            "paste",
        ),
        (
            r#"{"id": "x", "name": "X", "command": "true", "enabled": "maybe"}"#,
            "enabled",
        ),
        (
            r#"{"id": "x", "name": "X", "command": "true", "command": "false"}"#,
            "twice",
        ),
        (
            r#"{"id": "x", "name": "X", "command": ["npm", "test"]}"#,
            "string",
        ),
        (r#""npm test""#, "object"),
    ] {
        let good = |id| json!({"id": id, "name": "Good", "command": "echo good"});
        server.scratch.write(
            FILE,
            format!("[\n{},\n{entry},\n{}\n]", good("a"), good("b")),
        );
        let listed = server.get("quick-actions").ok();
        listed.has(json!({"actions": [good("a"), good("b")], "problems": [{"line": 3}]}));
        assert_contains(listed["problems"][0]["message"].text(), cause);
        server
            .press("a", json!({}))
            .ok()
            .has(json!({"stdout": "good\n"}));
        save_in_every_way(&server);
        server.delete("quick-actions/b").is(204);
        assert_contains(&server.scratch.read(FILE), entry);
    }
}

#[test]
fn an_unknown_field_is_kept_on_every_save_and_settings_mentions_it() {
    let typed = r#"[{"id": "a", "name": "A", "command": "true", "colour": {"big": 12345678901234567890123}}]"#;
    let server = Scratch::new().file(FILE, typed).start();
    assert_contains(
        &server.browser().get("/settings/quick-actions").body,
        "colour",
    );
    save_in_every_way(&server);
    server
        .put("quick-actions/a", json!({"text": "now a prompt"}))
        .ok();
    assert_contains(
        &server.scratch.read(FILE),
        r#""colour": {"big": 12345678901234567890123}"#,
    );
}

#[test]
fn undoing_a_delete_brings_the_entry_back_in_place_with_its_unknown_fields() {
    let server = Scratch::new()
        .file(
            FILE,
            &CLEAN.replace("\"build\",", "\"build\", \"icon\": \"axe\","),
        )
        .start();
    let before = server.actions();
    let deleted = server
        .post("/rpc/delete_action", json!({"id": "build"}))
        .ok();
    server
        .post("/rpc/restore_action", json!({"deleted": deleted}))
        .ok();
    assert_eq!(server.actions(), before);
    assert_contains(&server.scratch.read(FILE), "axe");
}

const COMMENTED: &str = r#"// Mine
[
  // About the first
  {
    "id": "a", "name": "A", "command": "true", // beside the command
    "inputs": [
      // About who
      {"name": "who", /* inside */ "required": false},
      {
        "name": "where", // beside the name
        "type": "choice",
        "choices": [
          "here", // the usual
          "there"
        ]
      } // beside where
    ]
  }, // beside the first
  {"id": "b", "name": "B", "text": "Hi"},

  /* About
     the last */
  {"id": "c", "name": "C", "command": "true"} // beside the last
]
"#;

#[test]
fn a_save_changes_only_what_changed_inside_the_inputs() {
    let server = Scratch::new().file(FILE, COMMENTED).start();
    let mut inputs = server.actions()[0]["inputs"].take();
    inputs[0]["name"] = "whom".into();
    inputs[1]["choices"][1] = "elsewhere".into();
    server
        .put("quick-actions/a", json!({"inputs": inputs}))
        .ok();
    let edited = COMMENTED
        .replace("\"who\"", "\"whom\"")
        .replace("\"there\"", "\"elsewhere\"");
    assert_eq!(server.scratch.read(FILE), edited);

    server
        .put(
            "quick-actions/a",
            json!({"inputs": [{"name": "first"}, inputs[0], inputs[1], {"name": "last"}]}),
        )
        .ok();
    server
        .put("quick-actions/a", json!({"inputs": [inputs[0], inputs[1]]}))
        .ok();
    assert_eq!(server.scratch.read(FILE), edited);
}

#[test]
fn a_comment_stays_with_its_choice_or_input_through_a_rename_and_a_move() {
    let server = Scratch::new().file(FILE, COMMENTED).start();
    let mut place = server.actions()[0]["inputs"][1].take();
    place["name"] = "place".into();
    place["choices"] = json!(["there", "home"]);
    server
        .put("quick-actions/a", json!({"inputs": [place]}))
        .ok();
    let file = server.scratch.read(FILE);
    for kept in [
        "\"there\",\n          \"home\" // the usual",
        "\"place\", // beside the name",
        "} // beside where",
    ] {
        assert_contains(&file, kept);
    }
}

#[test]
fn a_delete_and_its_undo_keep_each_comment_once_in_any_layout() {
    for layout in [
        "[ A // 1\n// 2\n, B // 3\n// 4\n, C // 5\n]",
        "[A, /* 1 */ B /* 2 */, C /* 3 */]",
        "[A, /* 1 */ B, // 2\n/* 3 */ C,]",
        "[\n/* 1 */ A\n,\nB, C // 2\n]",
    ] {
        let entry = |id: &str| format!(r#"{{"id": "{id}", "name": "x", "text": "x"}}"#);
        let file = ["A", "B", "C"]
            .iter()
            .fold(layout.to_owned(), |file, id| file.replace(id, &entry(id)));
        let server = TestServer::start();
        for id in ["A", "B", "C"] {
            server.scratch.write(FILE, &file);
            let deleted = server.post("/rpc/delete_action", json!({"id": id})).ok();
            assert_eq!(server.actions().items().len(), 2);
            server
                .post("/rpc/restore_action", json!({"deleted": deleted}))
                .ok();
            assert_eq!(server.actions().each("id"), ["A", "B", "C"]);
            let comments = |file: &str| {
                file.matches(char::is_numeric)
                    .map(String::from)
                    .collect::<BTreeSet<_>>()
            };
            let now = server.scratch.read(FILE);
            assert_eq!(
                (comments(&now), now.matches('/').count()),
                (comments(&file), file.matches('/').count()),
                "{now}"
            );
        }
    }
}

#[test]
fn undoing_deletes_gives_the_file_back_as_it_was_typed() {
    for file in [COMMENTED.to_owned(), COMMENTED.replace('\n', "\r\n")] {
        let server = Scratch::new().file(FILE, &file).start();
        for ids in [
            &["a"][..],
            &["b"],
            &["c"],
            &["a", "b"],
            &["c", "b"],
            &["b", "c", "a"],
        ] {
            let deleted: Vec<_> = ids
                .iter()
                .map(|id| server.post("/rpc/delete_action", json!({"id": id})).ok())
                .collect();
            deleted.iter().rev().for_each(|deleted| {
                _ = server
                    .post("/rpc/restore_action", json!({"deleted": deleted}))
                    .ok()
            });
            assert_eq!(server.scratch.read(FILE), file, "{ids:?}");
        }
    }
}

#[test]
fn a_broken_file_is_left_untouched_while_the_last_good_list_serves() {
    let server = Scratch::new().file(FILE, CLEAN).start();
    let good = server.actions();
    for (broken, line) in [
        (CLEAN.replace("\"Ask\",", "\"Ask\"").into_bytes(), 3),
        (CLEAN.replace("\n]\n", "").into_bytes(), 0),
        (b"\n{\"actions\": []}".to_vec(), 2),
        (format!("{CLEAN}[]").into_bytes(), 5),
        (format!("<<<<<<< HEAD\n{CLEAN}").into_bytes(), 1),
        (
            b"[{\"id\": \"a\", \"name\": \"B\xe2tir\", \"command\": \"true\"}]".to_vec(),
            1,
        ),
        ("[".repeat(100_000).into_bytes(), 1),
    ] {
        server.scratch.write(FILE, &broken);
        let listed = server.get("quick-actions").ok();
        assert_eq!(
            (&listed["actions"], listed["problems"].items().len()),
            (&good, 1)
        );
        assert!(
            line == 0 || listed["problems"][0]["line"] == line,
            "{}",
            listed["problems"]
        );
        for write in [
            server.post("quick-actions", json!({"name": "New", "command": "true"})),
            server.put("quick-actions/build", json!({"name": "New"})),
            server.put("quick-actions/order", json!({"ids": ["ask"]})),
            server.delete("quick-actions/build"),
            server.post(
                "toolbox",
                json!([{"id": "new", "name": "New", "command": "true"}]),
            ),
        ] {
            write.refused(409, "actions_file_invalid");
        }
        server
            .press("build", json!({}))
            .ok()
            .has(json!({"success": true}));
        assert!(fs::read(server.scratch.path(FILE)).unwrap() == broken);
    }
    server.scratch.write(FILE, CLEAN);
    server
        .get("quick-actions")
        .ok()
        .has(json!({"problems": []}));
    save_in_every_way(&server);
}

#[test]
fn a_server_starts_on_a_broken_file_and_its_pages_give_line_and_column() {
    let server = Scratch::new().file(FILE, "[\n  {\"id\": }\n]").start();
    for page in [
        "/settings/quick-actions".into(),
        format!("/sessions/{}", server.session()),
    ] {
        assert_contains(&server.browser().get(page).body, "Line 2, column 10");
    }
}

#[test]
fn a_symlinked_file_is_still_a_symlink_after_a_save() {
    let scratch = Scratch::new().file("dotfiles/actions.json", CLEAN);
    symlink(
        "../dotfiles/actions.json",
        scratch.folder("data").join("quick-actions.json"),
    )
    .unwrap();
    let server = scratch.start();
    let id = server.action("true");
    assert!(server.scratch.path(FILE).is_symlink());
    assert_contains(&server.scratch.read("dotfiles/actions.json"), &id);
    assert_eq!(
        fs::read_dir(server.scratch.path("dotfiles"))
            .unwrap()
            .count(),
        1
    );
}

#[test]
fn an_edit_by_hand_a_moment_before_a_save_is_kept_with_it() {
    let server = Scratch::new().file(FILE, CLEAN).start();
    for round in 0..20 {
        server
            .scratch
            .write(FILE, CLEAN.replace("Why?", &format!("Why {round:02}?")));
        server
            .put("quick-actions/build", json!({"name": "Saved"}))
            .ok();
        server
            .actions()
            .has(json!([{"name": "Saved"}, {"text": format!("Why {round:02}?")}]));
    }
}

#[test]
fn an_edit_by_hand_reaches_an_open_page() {
    let server = Scratch::new().file(FILE, CLEAN).start();
    let mut page = server.watch(&server.session());
    server.scratch.write(FILE, CLEAN.replace("Why?", "How?"));
    at_once(|| page.until("How?"));
    server
        .scratch
        .write("data/next", CLEAN.replace("Why?", "Who?"));
    fs::rename(server.scratch.path("data/next"), server.scratch.path(FILE)).unwrap();
    at_once(|| page.until("Who?"));
}

#[test]
fn a_file_that_others_can_read_is_private_after_the_next_save() {
    let server = Scratch::new().file(FILE, CLEAN).start();
    fs::set_permissions(server.scratch.path(FILE), fs::Permissions::from_mode(0o644)).unwrap();
    server.action("true");
    assert_eq!(server.scratch.mode(FILE), 0o600);
}
