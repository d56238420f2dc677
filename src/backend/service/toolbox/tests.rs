use std::sync::{
    Arc,
    atomic::{AtomicUsize, Ordering},
};

use serde_json::json;

use crate::{
    backend::service::{
        access::Access,
        testing::{Fixture, fields},
    },
    model::error::Code,
};

#[tokio::test(flavor = "multi_thread")]
async fn listeners_hear_of_an_edit_by_the_app_or_by_hand_and_not_of_one_that_is_refused() {
    let fixture = Fixture::new(Access::Full);
    let toolbox = &fixture.parts.toolbox;
    let edits = Arc::new(AtomicUsize::new(0));
    let counter = Arc::clone(&edits);
    toolbox.on_edit.add(Arc::new(move || {
        _ = counter.fetch_add(1, Ordering::Relaxed)
    }));
    let take_edits = || edits.swap(0, Ordering::Relaxed);

    toolbox.notice_edits();
    toolbox
        .create(&fields(json!({"name": "No command"})))
        .unwrap_err();
    assert_eq!(take_edits(), 0);
    fixture.action(json!({"name": "A", "command": "true"}));
    assert_eq!(take_edits(), 1);
    std::fs::write(fixture.path("data/quick-actions.json"), "[]").unwrap();
    toolbox.notice_edits();
    assert_eq!(take_edits(), 1);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_link_that_broke_earlier_does_not_block_an_edit_but_a_new_one_must_hold() {
    let fixture = Fixture::new(Access::Full);
    let toolbox = &fixture.parts.toolbox;
    let prompt = fixture.action(json!({"name": "Ask", "text": "Why?"}));
    let action =
        fixture.action(json!({"name": "Test", "command": "false", "onFailure": prompt.id}));
    toolbox.delete(&prompt.id).unwrap();
    toolbox
        .update(&action.id, &fields(json!({"name": "Tests"})), None)
        .unwrap();
    let refusal = toolbox
        .update(&action.id, &fields(json!({"onFailure": action.id})), None)
        .unwrap_err();
    assert_eq!(refusal.code, Code::InvalidAction);
}
