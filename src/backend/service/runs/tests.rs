use std::sync::Arc;

use parking_lot::Mutex;
use serde_json::json;

use super::{AfterRecord, Answerer, Begun, NewRun, RunListener};
use crate::{
    backend::service::{
        access::Access, actor::Actor, projects::Place, storage::Storage, testing::Fixture,
    },
    model::{
        action::{Action, Command},
        input::Values,
        outcome::{Outcome, Status},
        run::Run,
    },
};

fn start(fixture: &Fixture, action: &Action) -> Begun {
    let new = NewRun {
        action_id: Some(action.id.clone()),
        name: action.name.clone(),
        command: action.command().unwrap().clone(),
        inputs: Values::new(),
        place: Place {
            project: fixture.project.clone(),
            worktree: None,
        },
        session_id: None,
        by: Actor::Person,
        confirm: false,
        arguments: Vec::new(),
        answerer: Answerer::Nobody,
        relay: None,
        rerun_of: None,
    };
    fixture.parts.runs.start(new).unwrap()
}

/// Adds a notice, and then looks at what was stored.
struct Witness {
    storage: Arc<Storage>,
    stored: Arc<Mutex<Option<Run>>>,
}

impl RunListener for Witness {
    fn run_ended(&self, run: &mut Run, _: &Command) -> Option<AfterRecord> {
        run.notices = vec!["Witnessed".into()];
        let id = run.run_id.clone();
        let storage = Arc::clone(&self.storage);
        let stored = Arc::clone(&self.stored);
        Some(Box::new(move || {
            *stored.lock() = storage.database.run(&id).unwrap().map(|stored| stored.run)
        }))
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_listener_adds_to_the_end_and_acts_after_the_record_before_anyone_hears() {
    let fixture = Fixture::new(Access::Full);
    let runs = &fixture.parts.runs;
    let stored = Arc::default();
    runs.listeners.add(Arc::new(Witness {
        storage: Arc::clone(&fixture.parts.storage),
        stored: Arc::clone(&stored),
    }));
    let begun = start(
        &fixture,
        &fixture.action(json!({"name": "Fails", "command": "exit 3"})),
    );
    let ended = runs.finished(&begun.run.run_id).await.unwrap().run;
    assert_eq!(ended.outcome, Outcome::Exited(3));
    assert_eq!(ended.notices, ["Witnessed"]);
    assert_eq!(*stored.lock(), Some(ended));
}

#[tokio::test(flavor = "multi_thread")]
async fn a_folder_has_one_server_until_that_is_told_to_stop() {
    let fixture = Fixture::new(Access::Full);
    let runs = &fixture.parts.runs;
    let action =
        fixture.action(json!({"name": "Serve", "command": "sleep 60", "longRunning": true}));
    let first = start(&fixture, &action).run.run_id;
    assert_eq!(start(&fixture, &action).run.run_id, first);
    runs.stop(&first).unwrap();
    assert!(!start(&fixture, &action).was_running);
    assert_eq!(
        runs.finished(&first).await.unwrap().run.status(),
        Status::Cancelled
    );
    fixture.parts.tasks.close().await;
}
