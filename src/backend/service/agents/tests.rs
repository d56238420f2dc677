use tokio::time::{sleep, timeout};

use super::worker::IDLE_LIMIT;
use crate::{
    backend::service::{access::Access, testing::Fixture},
    model::message::{Body, Content, Delivery, MessageId, UserMessage},
};

fn queue_prompt(fixture: &Fixture, text: &str) -> MessageId {
    let prompt = UserMessage {
        content: Content::new(text.into()),
        delivery: Delivery::Queued,
        key: None,
        about_run: None,
    };
    fixture
        .parts
        .agents
        .uses
        .transcript
        .append(&fixture.session_id, &Body::User(prompt))
        .unwrap()
}

fn prompts(fixture: &Fixture) -> Vec<(String, Delivery)> {
    let messages = fixture
        .parts
        .agents
        .uses
        .transcript
        .page(&fixture.session_id, None, None)
        .unwrap()
        .messages;
    let prompts = messages.iter().filter_map(|message| message.prompt());
    prompts
        .map(|prompt| (prompt.content.text().to_owned(), prompt.delivery))
        .collect()
}

#[tokio::test(flavor = "multi_thread")]
async fn only_the_first_prompt_is_taken_and_it_moves_to_the_end() {
    let fixture = Fixture::new(Access::Full);
    let queue = &fixture.parts.agents.uses.queue;
    let [first, second] = ["one", "two"].map(|text| queue_prompt(&fixture, text));
    assert_eq!(queue.take(&fixture.session_id, second), Ok(None));
    assert!(queue.take(&fixture.session_id, first).unwrap() > Some(second));
    assert_eq!(
        prompts(&fixture),
        [
            ("two".into(), Delivery::Queued),
            ("one".into(), Delivery::Sent)
        ]
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn a_prompt_for_an_agent_that_cannot_start_is_kept_with_the_cause() {
    let fixture = Fixture::new(Access::Full);
    let agents = &fixture.parts.agents;
    agents.choose(Some("no-such-agent")).unwrap();
    let prompt = queue_prompt(&fixture, "one");
    let mut changes = fixture.parts.changes.subscribe();
    agents.wake(&fixture.session_id);
    let notice = loop {
        changes.recv().await.unwrap();
        if let Some(Body::Notice { text, retry, .. }) = agents
            .uses
            .transcript
            .waiting(&fixture.session_id)
            .unwrap()
            .pop()
            .map(|message| message.body)
        {
            break (text, retry);
        }
    };
    assert_eq!(
        notice,
        (
            "The agent's program \"no-such-agent\" was not found.".into(),
            Some(prompt)
        )
    );
    assert_eq!(prompts(&fixture), [("one".into(), Delivery::Unsent)]);
}

#[tokio::test(flavor = "multi_thread")]
async fn the_idle_limit_ends_an_agent_unless_it_has_work_in_the_background() {
    let script = concat!(
        env!("CARGO_MANIFEST_DIR"),
        "/end2end/agents/scripted-agent.mjs"
    );
    let is_ended = async |prompt, patience| {
        let fixture = Fixture::new(Access::ChatOnly);
        let (agents, id) = (&fixture.parts.agents, &fixture.session_id);
        agents.choose(Some(&format!("node '{script}'"))).unwrap();
        queue_prompt(&fixture, prompt);
        agents.wake(id);
        while agents.session(id).memory().unwrap().conversation.is_none() {
            sleep(IDLE_LIMIT / 50).await;
        }
        let end = async {
            while agents.workers.lock().contains_key(id) {
                sleep(IDLE_LIMIT / 50).await;
            }
        };
        let is_ended = timeout(patience, end).await.is_ok();
        fixture.parts.tasks.close().await;
        is_ended
    };
    let both = async {
        tokio::join!(
            is_ended("Hello", 30 * IDLE_LIMIT),
            is_ended("background", 4 * IDLE_LIMIT)
        )
    };
    assert_eq!(timeout(60 * IDLE_LIMIT, both).await, Ok((true, false)));
}
