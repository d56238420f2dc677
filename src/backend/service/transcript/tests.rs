use tokio::sync::oneshot::{self, error::TryRecvError};

use crate::{
    backend::{
        service::{access::Access, actor::Actor, testing::Fixture},
        store::NameSource,
    },
    model::agent::{Permission, ToolCall},
};

#[tokio::test(flavor = "multi_thread")]
async fn the_end_of_a_turn_withdraws_only_the_questions_of_its_own_agent() {
    let fixture = Fixture::new(Access::Full);
    let questions = &fixture.parts.questions;
    let [mut own, mut outsiders] = [Actor::AttachedAgent, Actor::OutsideAgent].map(|asker| {
        let (reply, answer) = oneshot::channel();
        let request = Permission::between(ToolCall::default(), ("yes", "Yes"), ("no", "No"));
        questions
            .ask(&fixture.session_id, asker, request, reply)
            .unwrap();
        answer
    });
    questions.withdraw_of_turn(&fixture.session_id).unwrap();
    assert_eq!(own.try_recv().err(), Some(TryRecvError::Closed));
    assert_eq!(outsiders.try_recv().err(), Some(TryRecvError::Empty));
}

#[tokio::test(flavor = "multi_thread")]
async fn a_prompt_names_a_session_in_place_of_a_run_whose_name_is_shown_only_with_full_access() {
    for (access, after_run) in [(Access::Full, "Deploy"), (Access::ChatOnly, "New session")] {
        let fixture = Fixture::new(access);
        let sessions = &fixture.parts.sessions;
        let name_after = |text, source| {
            sessions.mark_used(&fixture.session_id, text, source);
            sessions.get(&fixture.session_id).unwrap().name
        };
        assert_eq!(name_after("Deploy", NameSource::FirstRun), after_run);
        assert_eq!(
            name_after("\n Hello\nthere", NameSource::FirstPrompt),
            "Hello"
        );
        assert_eq!(name_after("Again", NameSource::FirstPrompt), "Hello");
    }
}
