//! What happens when an agent calls a tool.

use std::time::Duration;

use tokio::{
    sync::oneshot,
    time::{Instant, timeout_at},
};

use super::{Caller, READ_LOG, ToolReply, Tools, WAIT};
use crate::{
    backend::{
        logging::OrLog,
        service::{
            actor::Actor,
            briefings::held_back,
            presses::Press,
            runs::{Begun, Runs},
            transcript::Questions,
        },
    },
    model::{
        action::{Action, Shown},
        agent::{CallKind, Permission, ToolCall},
        error::{Code, Result},
        fields::{Fields, Reader},
        ids::{RunId, SessionId},
        input,
        message::{CONFIRM_CALL, MessageId},
        outcome::Status,
        run::{Run, Sharing},
        wording,
    },
};

/// How long a dev server gets to say that it is up.
const FIRST_WORDS: Duration = Duration::from_secs(3);
const FOR_EVER: Duration = Duration::from_hours(24 * 365);

impl Tools {
    /// After `patience`, it answers with what there is. Dropping it stops an ordinary run that it
    /// has started.
    pub async fn call(
        &self,
        caller: &Caller,
        name: &str,
        arguments: Fields,
        patience: Option<Duration>,
    ) -> Result<ToolReply> {
        let deadline =
            Instant::now() + patience.map_or(FOR_EVER, |patience| patience.min(FOR_EVER));
        if name == READ_LOG {
            return Ok(ToolReply {
                text: self.read_log(caller, &arguments).await?,
                is_error: false,
            });
        }
        if name == WAIT {
            let run = self.own_run(caller, &arguments)?;
            self.wait(&run, deadline).await;
            return self.report(caller, &run.run_id).await;
        }
        let (_, action) = self
            .runnable(caller)?
            .into_iter()
            .find(|(tool, _)| tool == name)
            .ok_or_else(|| {
                Code::ActionNotFound.because(format!(
                    "There is no tool \"{}\".",
                    wording::shorten(name, 80)
                ))
            })?;
        let Ok(begun) = timeout_at(deadline, self.start(caller, action, arguments)).await else {
            return Err(Code::Declined.because(
                "The person has not answered yet, so nothing ran. Call the tool again to ask anew.",
            ));
        };
        let Begun { run, was_running } = begun?;
        if was_running {
            let reply = self.report(caller, &run.run_id).await?;
            return Ok(ToolReply {
                text: format!(
                    "It was already running, so it was not started again.\n{}",
                    reply.text
                ),
                ..reply
            });
        }
        let mut unfinished = StopOnDrop {
            runs: &self.runs,
            id: (!run.long_running).then_some(&run.run_id),
        };
        self.wait(&run, deadline).await;
        unfinished.id = None;
        self.report(caller, &run.run_id).await
    }

    async fn wait(&self, run: &Run, deadline: Instant) {
        let deadline = if run.long_running {
            deadline.min(Instant::now() + FIRST_WORDS)
        } else {
            deadline
        };
        if let Some(live) = self.runs.live(&run.run_id) {
            _ = timeout_at(deadline, live.ended()).await;
        }
    }

    async fn report(&self, caller: &Caller, id: &RunId) -> Result<ToolReply> {
        let run = self.runs.get_for_agent(id)?;
        let is_error = !matches!(run.status(), Status::Running | Status::Succeeded);
        let mut text = if run.is_running() && !run.long_running {
            format!("It is still running. Call {WAIT} with the runId \"{id}\" for its result.\n")
        } else {
            String::new()
        };
        if run.sharing == Sharing::Held {
            text += &held_back(&run);
        } else {
            let is_in_conversation =
                caller.session_id.is_some() && caller.session_id == run.session_id;
            let digest = self.briefings.read(run, 0).await?;
            let report = digest.alone();
            if is_in_conversation && text.is_empty() && !caller.gone.is_cancelled() {
                self.briefings.mark_seen(&digest, &report);
            }
            text += &report;
        }
        Ok(ToolReply { text, is_error })
    }

    /// The run that `runId` names, if this caller may know of it.
    pub(super) fn own_run(&self, caller: &Caller, arguments: &Fields) -> Result<Run> {
        let id = Reader::new(arguments, Code::InvalidInput).text("runId")?;
        let run = self.runs.get_for_agent(&id.unwrap_or_default().into())?;
        let is_own =
            caller.session_id.is_none() || run.session_id == caller.session_id || run.is_server();
        if run.project_id != caller.project_id || !is_own {
            return Err(Code::RunNotFound.because("That run is not one of yours."));
        }
        Ok(run)
    }

    async fn start(&self, caller: &Caller, action: Action, arguments: Fields) -> Result<Begun> {
        let values = input::resolve(&action.inputs, &arguments)?;
        // An agent outside the app has its runs shown in the project's latest session.
        let (session_id, by) = match &caller.session_id {
            Some(id) => (id.clone(), Actor::AttachedAgent),
            None => (
                self.sessions.latest_in(&caller.project_id)?.session_id,
                Actor::OutsideAgent,
            ),
        };
        let press = Press {
            folder: caller.worktree.clone(),
            inputs: arguments,
            by,
            ..Press::in_session(session_id.clone())
        };
        let folder = self.presses.place_for(&action, &press)?.folder().to_owned();
        // If nothing would start, there is nothing to ask.
        if let Some(run) = self
            .runs
            .server_of(&action, &folder)
            .filter(|_| action.is_long_running())
        {
            return Ok(Begun {
                run,
                was_running: true,
            });
        }
        let action_id = action.id.clone();
        let shown = Shown { action, folder };
        if shown.action.confirm {
            let asked = caller
                .gone
                .run_until_cancelled(self.confirm(&session_id, by, &shown, &values))
                .await;
            asked.unwrap_or_else(|| {
                Err(Code::Declined.because("The connection closed before the person answered."))
            })?;
        }
        self.presses
            .start_run(
                &action_id,
                Press {
                    shown: Some(shown),
                    ..press
                },
            )?
            .or_refuse()
    }

    async fn confirm(
        &self,
        session_id: &SessionId,
        asker: Actor,
        shown: &Shown,
        values: &input::Values,
    ) -> Result<()> {
        let Shown { action, folder } = shown;
        let call = ToolCall {
            id: CONFIRM_CALL.into(),
            title: format!("Run \"{}\" in {folder}", action.name),
            kind: CallKind::Chip,
            input: action.body_with(values),
            ..ToolCall::default()
        };
        let question = Permission::between(call, ("allow", "Allow"), ("deny", "Deny"));
        let (reply, answer) = oneshot::channel();
        let id = self.questions.ask(session_id, asker, question, reply)?;
        let _open = OpenQuestion {
            questions: &self.questions,
            session_id,
            id,
        };
        match answer.await {
            Ok(answer) if answer.option_id == "allow" => Ok(()),
            _ => Err(Code::Declined.because(format!(
                "The person did not allow \"{}\" to run.",
                action.name
            ))),
        }
    }
}

struct StopOnDrop<'a> {
    runs: &'a Runs,
    id: Option<&'a RunId>,
}

impl Drop for StopOnDrop<'_> {
    fn drop(&mut self) {
        self.runs
            .stop_where(|live| Some(&live.began.run_id) == self.id);
    }
}

/// Withdraws the question if the agent stops waiting for its answer.
struct OpenQuestion<'a> {
    questions: &'a Questions,
    session_id: &'a SessionId,
    id: MessageId,
}

impl Drop for OpenQuestion<'_> {
    fn drop(&mut self) {
        self.questions
            .withdraw(self.session_id, self.id)
            .or_log_for(self.session_id, "a question stays open");
    }
}
