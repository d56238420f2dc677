//! Verify: runs a project's `verify` actions in order, and sums them up.

use std::{collections::HashSet, sync::Arc};

use parking_lot::Mutex;
use tokio::sync::watch;
use tokio_util::sync::CancellationToken;

use super::{
    presses::{Press, Presses},
    runs::Runs,
    tasks::Tasks,
    toolbox::Toolbox,
    transcript::Transcript,
};
use crate::{
    backend::logging::OrLog,
    model::{
        action::Action,
        error::{Code, Result},
        ids::SessionId,
        message::Body,
        outcome::Status,
        run::Run,
        verdict::{Checked, Verification},
    },
};

pub struct Verifier {
    /// The sessions where the person has one under way.
    pub(super) pressed_in: Mutex<HashSet<SessionId>>,
    pub(super) presses: Arc<Presses>,
    pub(super) runs: Arc<Runs>,
    pub(super) toolbox: Arc<Toolbox>,
    pub(super) transcript: Arc<Transcript>,
    pub(super) tasks: Tasks,
}

#[derive(Clone)]
pub struct Check {
    pub action: Action,
    pub press: Press,
}

impl Verifier {
    /// Each `verify` action of the place where this press is.
    pub(super) fn checks(&self, press: &Press) -> Result<Vec<Check>> {
        let project = self.presses.place_of(press)?.project;
        let listing = self.toolbox.listing();
        let actions = listing
            .items
            .iter()
            .filter(|action| action.verifies() && action.is_offered_in(&project.id));
        let checks: Vec<_> = actions
            .map(|action| Check {
                action: action.clone(),
                press: press.clone(),
            })
            .collect();
        if checks.is_empty() {
            let name = project.name;
            return Err(Code::NothingToVerify.because(format!(
                "No action of \"{name}\" has \"verify\". Set that on its tests in Settings."
            )));
        }
        Ok(checks)
    }

    /// Gives its state after each run, until it has ended. With a session it belongs to the server,
    /// and its summary goes there. Without one, it stops when nobody listens any more.
    pub fn start(self: &Arc<Self>, press: &Press) -> Result<watch::Receiver<Verification>> {
        let checks = self.checks(press)?;
        let session_id = press.session_id.clone();
        if session_id
            .as_ref()
            .is_some_and(|id| !self.pressed_in.lock().insert(id.clone()))
        {
            return Err(Code::AlreadyRunning.because("Verify is already running in this session."));
        }
        let (report, reports) = watch::channel(Verification::default());
        let own = Arc::clone(self);
        self.tasks.spawn(async move {
            let stop = CancellationToken::new();
            let abandon = async {
                report.closed().await;
                if session_id.is_none() {
                    stop.cancel();
                }
                std::future::pending().await
            };
            let (verification, _) = tokio::select! {
                done = own.run(&checks, &stop, |state| _ = report.send_replace(state.clone())) => done,
                never = abandon => never,
            };
            if let Some(id) = &session_id {
                own.sum_up(id, verification);
                own.pressed_in.lock().remove(id);
            }
        });
        Ok(reports)
    }

    pub(super) fn sum_up(&self, session_id: &SessionId, verification: Verification) {
        self.transcript
            .append(session_id, &Body::Verification(verification))
            .or_log_for(session_id, "a Verify was not summed up");
    }

    /// It goes on after a failure, and ends when a run is stopped.
    pub(super) async fn run(
        &self,
        checks: &[Check],
        stop: &CancellationToken,
        report: impl Fn(&Verification),
    ) -> (Verification, Vec<Run>) {
        let waiting = |Check { action, .. }: &Check| Checked {
            action_id: action.id.clone(),
            name: action.name.clone(),
            run_id: None,
            status: None,
            duration_ms: 0,
            error: None,
            stale: false,
        };
        let mut state = Verification {
            success: false,
            runs: checks.iter().map(waiting).collect(),
        };
        let mut runs = Vec::new();
        for (index, check) in checks.iter().enumerate() {
            report(&state);
            let checked = &mut state.runs[index];
            match self.run_one(check, stop).await {
                Ok(Some(run)) => {
                    (checked.run_id, checked.status) =
                        (Some(run.run_id.clone()), Some(run.status()));
                    checked.duration_ms = run.duration_ms;
                    runs.push(run);
                }
                Ok(None) => break,
                Err(error) => checked.error = Some(error.message),
            }
            if matches!(
                checked.status,
                Some(Status::Cancelled | Status::Interrupted)
            ) {
                break;
            }
        }
        self.runs.end_verify(&runs);
        for checked in &mut state.runs {
            let run = checked
                .run_id
                .as_ref()
                .and_then(|id| self.runs.get(id).ok());
            checked.stale = run.is_some_and(|run| run.stale == Some(true));
        }
        state.success = state
            .runs
            .iter()
            .all(|run| run.status == Some(Status::Succeeded));
        report(&state);
        (state, runs)
    }

    /// `None` if it is stopped before it has begun.
    async fn run_one(
        &self,
        Check { action, press }: &Check,
        stop: &CancellationToken,
    ) -> Result<Option<Run>> {
        // A run that the session already has may have begun on other files.
        let twin = self.runs.under_way().into_iter().find(|live| {
            live.began.action_id.as_ref() == Some(&action.id)
                && press.session_id.as_ref().is_some_and(|id| live.is_in(id))
        });
        if let Some(twin) = twin {
            stop.run_until_cancelled(twin.ended()).await;
        }
        if stop.is_cancelled() {
            return Ok(None);
        }
        // Nobody is asked, so only what was chosen may run. An agent can edit the toolbox.
        if self
            .toolbox
            .find(&action.id)
            .is_none_or(|now| !now.verifies() || now.body() != action.body())
        {
            return Err(Code::ActionChanged
                .because(format!("\"{}\" has been changed meanwhile.", action.name)));
        }
        let press = Press {
            is_check: true,
            ..press.clone()
        };
        let id = self
            .presses
            .start_run(&action.id, press)?
            .or_refuse()?
            .run
            .run_id;
        self.runs.join_verify(&id);
        if stop
            .run_until_cancelled(self.runs.ended(&id))
            .await
            .is_none()
        {
            self.runs.stop(&id)?;
        }
        self.runs.ended(&id).await.map(Some)
    }
}
