//! Images in prompts.

use super::Chat;
use crate::harness::*;

const GIF: &str = "GIF89a, a picture";

#[test]
fn an_image_goes_once_with_each_prompt_that_names_it_and_is_deleted_with_its_session() {
    let chat = Chat::start();
    let added = chat.server.send("POST", chat.path("images"), GIF).is(201);
    assert_eq!(added, json!({"number": 1, "mention": "[image 1]"}));
    assert_eq!(
        chat.server
            .get(chat.path("images/1"))
            .header("content-type"),
        "image/gif"
    );
    let text = "See [image 1], [image 1] and [image 2]";
    chat.ask(text);
    chat.calls("session/prompt")[0]["prompt"].has(json!([
        {"type": "image", "mimeType": "image/gif", "data": "R0lGODlhLCBhIHBpY3R1cmU="},
        {"text": text},
    ]));

    let other = chat.server.session();
    chat.server
        .get(format!("sessions/{other}/images/1"))
        .refused(404, "not_found");
    chat.server
        .send(
            "POST",
            format!("sessions/{other}/images"),
            "GIF89a, never sent",
        )
        .is(201);
    chat.server.delete(format!("sessions/{other}")).is(204);
    assert_eq!(chat.server.scratch.files_holding("never sent"), "");
}

#[test]
fn what_is_no_image_or_past_a_limit_is_refused() {
    let chat = Chat::start();
    let add = |bytes: &str| chat.server.send("POST", chat.path("images"), bytes);
    assert_contains(&add("<svg/>").refused(400, "invalid_body"), "not a PNG");
    assert_contains(
        &add(&GIF.repeat(225_000)).refused(413, "body_too_large"),
        "3,750,000",
    );
    let mentions: Vec<_> = (0..200)
        .map(|_| add(GIF).is(201)["mention"].text().to_owned())
        .collect();
    assert_contains(&add(GIF).body, "200 images");
    let eleven = chat.server.post(
        chat.path("prompt"),
        json!({"text": mentions[..11].concat()}),
    );
    assert_contains(&eleven.body, "more than 10 images");
}

#[test]
fn an_agent_that_takes_none_gets_the_text_and_the_person_is_told() {
    let chat = Chat::start_in(Scratch::new(), "--text-only");
    let add = || chat.server.send("POST", chat.path("images"), GIF);
    add().is(201);
    chat.ask("See [image 1]");
    assert_eq!(
        chat.calls("session/prompt")[0]["prompt"].each("type"),
        ["text"]
    );
    chat.wait_for_message(json!({"text": "This agent takes no images, so it gets only the text."}));
    assert_contains(&add().refused(400, "invalid_body"), "takes no images");
}
