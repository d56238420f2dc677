//! Attaching an agent, and a conversation that goes well.

use super::{Chat, agent_command, words};
use crate::harness::*;

#[test]
fn the_agent_starts_in_the_project_when_first_needed_and_gets_the_prompt_unchanged() {
    let chat = Chat::start();
    chat.run("true");
    assert_eq!(chat.log(), [] as [Value; 0]);
    let text = "{{range .}}{{.ID}}{{end}} ${HOME} $1 😀\n";
    assert_eq!(chat.ask(text), format!("You said: {text}"));
    assert_eq!(
        chat.messages().each("role"),
        ["quickActionRun", "user", "assistant"]
    );
    chat.log()[0].has(json!({"cwd": chat.server.scratch.path("project")}));
    chat.ask("Again");
    assert_eq!(chat.calls("initialize").len(), 1);
}

#[test]
fn known_agents_on_path_are_offered_but_not_attached() {
    let server = Scratch::new().program("bin/goose", "").start();
    let setting = server.get("agent").ok();
    let goose = setting["known"]
        .items()
        .iter()
        .find(|known| known["name"] == "goose");
    assert!(setting["command"].is_null() && goose.unwrap()["found"] == true);
}

#[test]
fn a_command_can_be_tested_without_attaching_it() {
    let server = TestServer::start();
    let test = |flags| {
        server.post(
            "agent/test",
            json!({"command": agent_command(&server.scratch, flags)}),
        )
    };
    assert_contains(test("").ok()["agent"].text(), "scripted-agent");
    assert_contains(
        &test("--crash").refused(400, "invalid_agent"),
        "out of cheese",
    );
    server.get("agent").ok().has(json!({"command": null}));
    server.wait_until_alone();
}

#[test]
fn agent_command_attaches_the_agent_and_cannot_be_overridden() {
    let scratch = Scratch::new();
    let command = agent_command(&scratch, "--banner");
    let server = scratch.env("AGENT_COMMAND", &command).start();
    server
        .put("agent", json!({"command": null}))
        .refused(409, "agent_locked");
    assert_eq!(
        Chat {
            id: server.session(),
            server
        }
        .ask("say hello"),
        "hello"
    );
}

#[test]
fn thinking_plans_tool_calls_and_diffs_are_stored() {
    let mut chat = Chat::start();
    chat.ask("work");
    chat.server.restart(Signal::KILL);
    let messages = chat.messages();
    messages.has(json!([
        {"role": "user", "delivery": "sent"},
        {"role": "thought"},
        {"role": "plan", "steps": [{"status": "completed"}, {"status": "completed"}]},
        {"role": "toolCall", "call": {"status": "completed", "input": "npm test", "output": "1 test failed"}},
        {"role": "toolCall", "call": {"diffs": [{"path": "greeting.txt"}]}},
        {"role": "assistant", "content": [{"type": "text", "text": "The work is done."}]},
    ]));
    assert_contains(
        messages[4]["call"]["diffs"][0]["patch"].text(),
        "-helo\n+hello",
    );
}

#[test]
fn a_reply_is_served_as_safe_markdown() {
    let chat = Chat::start();
    chat.ask(
        "say **bold** <b>x</b> [link](javascript:alert(1)) ![image](https://other.example/a.png)",
    );
    let html = chat
        .server
        .browser()
        .get(format!("/sessions/{}", chat.id))
        .body;
    assert_contains(&html, "<strong>bold</strong>");
    ["<b>x", "href=\"javascript", "<img"]
        .into_iter()
        .for_each(|markup| assert_lacks(&html, markup));
}

#[test]
fn a_long_reply_arrives_whole_in_bounded_memory() {
    let chat = Chat::start();
    chat.ask("long 1500");
    let reply: String = chat.messages().items()[1..].iter().map(words).collect();
    assert!(reply.matches("Paragraph").count() == 1500 && reply.ends_with("The end."));
    chat.server.assert_peak_memory_below(100);
}

#[test]
fn a_permission_request_is_answered_once_in_the_transcript() {
    let chat = Chat::start();
    for option in ["allow", "reject"] {
        chat.send("ask");
        let question = chat.wait_for_message(json!({"role": "permission", "answer": null}));
        question.has(json!({"request": {"call": {"title": "Edit greeting.txt"}}}));
        chat.answer(&question, "other").refused(400, "invalid_body");
        chat.answer(&question, option).is(204);
        chat.answer(&question, "allow")
            .refused(404, "message_not_found");
        assert_eq!(words(&chat.settle()), format!("You chose {option}."));
    }
}

#[test]
fn stop_ends_the_turn_and_its_open_question() {
    let chat = Chat::start();
    chat.send("ask");
    let question = chat.wait_for_message(json!({"role": "permission"}));
    chat.stop();
    chat.settle().has(json!({"role": "notice", "retry": null}));
    chat.answer(&question, "allow")
        .refused(404, "message_not_found");
    assert_eq!(chat.ask("say next"), "next");
    assert_eq!(
        (
            chat.calls("session/cancel").len(),
            chat.calls("initialize").len()
        ),
        (1, 1)
    );
}

#[test]
fn prompts_queue_behind_a_turn_in_order_and_can_be_withdrawn() {
    let chat = Chat::start();
    chat.keep_busy("slow");
    ["say one", "say two", "say three"]
        .into_iter()
        .for_each(|text| chat.send(text));
    let messages = chat.messages();
    assert_eq!(messages.each("delivery")[2..], ["queued"; 3]);
    chat.server
        .delete(chat.path(&format!("messages/{}", messages[3]["id"])))
        .is(204);
    chat.server
        .delete(chat.path(&format!("messages/{}", messages[0]["id"])))
        .refused(404, "message_not_found");
    chat.stop();
    chat.settle();
    assert_eq!(chat.prompts(), ["slow", "say one", "say three"]);
    let messages = chat.messages();
    assert_eq!(
        messages.items()[3..].iter().map(words).collect::<Vec<_>>(),
        ["say one", "one", "say three", "three"]
    );
}

#[test]
fn a_burst_of_prompts_is_delivered_once_each_in_order() {
    let chat = Chat::start();
    let texts: Vec<_> = (0..40).map(|n| format!("say {n}")).collect();
    texts.iter().for_each(|text| chat.send(text));
    assert_eq!(words(&chat.settle()), "39");
    assert_eq!(chat.prompts(), texts);
}

#[test]
fn a_prompt_stored_with_no_agent_is_sent_only_on_a_click() {
    let server = TestServer::start();
    let mut chat = Chat {
        id: server.session(),
        server,
    };
    chat.send("say early");
    let early = chat.messages()[0]["id"].take();
    chat.resend(&early).refused(409, "no_agent");
    chat.attach("");
    chat.server.restart(Signal::TERM);
    chat.ask("say late");
    assert_eq!(chat.prompts(), ["say late"]);
    chat.resend(&early).is(202);
    assert_eq!(words(&chat.settle()), "early");
    assert_eq!(chat.messages().items().len(), 4);
}

#[test]
fn the_agents_commands_models_and_modes_are_offered_and_picks_outlast_a_restart() {
    for flags in ["", "--legacy"] {
        let mut chat = Chat::start_in(Scratch::new(), flags);
        chat.ask("Hello");
        let state = chat.server.get(chat.path("agent")).ok();
        assert_eq!(
            state["commands"].each("name"),
            ["review", "compact", "$deploy"]
        );
        for picker in state["pickers"].items() {
            let pick = |value| {
                chat.server.patch(
                    chat.path("agent"),
                    json!({"pickerId": picker["id"], "value": value}),
                )
            };
            pick("other").refused(400, "invalid_body");
            pick(if picker["isModel"] == true {
                "large"
            } else {
                "auto"
            })
            .is(204);
        }
        assert_eq!(chat.ask("settings"), "Model large, mode auto.");
        chat.server.restart(Signal::TERM);
        assert_eq!(chat.ask("settings"), "Model large, mode auto.");
    }
}

#[test]
fn under_minimal_ui_the_agent_answers_but_gets_no_mode_tool_or_run() {
    let mut chat = Chat::start();
    chat.ask("Hello");
    let pick = |chat: &Chat, id, value| {
        chat.server
            .patch(chat.path("agent"), json!({"pickerId": id, "value": value}))
    };
    pick(&chat, "mode", "auto").is(204);
    chat.run("echo hush");
    chat.server.scratch.set("MINIMAL_UI", "true");
    chat.server.restart(Signal::TERM);
    pick(&chat, "mode", "auto").refused(403, "minimal_ui_disabled");
    pick(&chat, "model", "large").is(204);
    assert_eq!(chat.ask("settings"), "Model large, mode ask.");
    assert_eq!(
        chat.server.get(chat.path("agent")).ok()["pickers"].each("id"),
        ["model"]
    );
    assert_eq!(chat.briefing(), "");
    assert_lacks(&chat.calls("session/resume")[0].to_string(), "/mcp");
}
