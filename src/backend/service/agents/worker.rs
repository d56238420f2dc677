//! The task that starts one session's agent, gives it the queued prompts, and stops it.

use std::{ops::ControlFlow, sync::Arc, time::Duration};

use tokio::{sync::mpsc::UnboundedReceiver, time::Instant};

use super::{
    Agents, Order,
    conversation::{Conversation, Halt, Step},
    process::Process,
    session_agent::SessionAgent,
    slots::Loss,
    start::{Given, Occasion},
    turn,
};
use crate::{
    backend::{logging::OrLog, runner::tree::Origin},
    model::{
        error::Result,
        ids::{JobId, SessionId},
        session::Phase,
    },
};

pub(super) const IDLE_LIMIT: Duration = Duration::from_secs(if cfg!(test) { 1 } else { 600 });
const WITH_BACKGROUND: &str =
    "The agent has ended, and with it what it had running in the background.";

struct Worker<'a> {
    session: SessionAgent<'a>,
    token: String,
    inbox: UnboundedReceiver<Order>,
}

pub(super) async fn run(
    agents: Arc<Agents>,
    session_id: SessionId,
    token: String,
    inbox: UnboundedReceiver<Order>,
) {
    let session = agents.session(&session_id);
    let mut worker = Worker {
        session,
        token,
        inbox,
    };
    loop {
        let mut is_expected = false;
        while let Ok(order) = worker.inbox.try_recv() {
            is_expected |= matches!(order, Order::Expect);
        }
        worker.work(is_expected).await;
        session.set_phase(Phase::Idle);
        // Under the lock that `Agents::wake` takes, so that no prompt slips in unnoticed.
        let mut workers = agents.workers.lock();
        if worker.inbox.is_empty() {
            workers.remove(&session_id);
            return;
        }
    }
}

impl Worker<'_> {
    async fn work(&mut self, mut is_expected: bool) {
        let session = self.session;
        while !session.agents.uses.tasks.closing.is_cancelled() {
            let is_expected = std::mem::take(&mut is_expected);
            let occasion = match session
                .has_queued()
                .or_log_for(session.id, "the queue was not read")
            {
                Some(true) => Occasion::Prompt,
                _ if is_expected && session.may_start_ahead() == Ok(true) => Occasion::Ahead,
                _ => break,
            };
            let Err(error) = self.run_agent(occasion).await else {
                continue;
            };
            tracing::warn!(session = session.id.as_str(), %error, "a prompt could not be delivered");
            self.end_unsaved_turn().await;
            if call_off(session, &error.into())
                .or_log_for(session.id, "a prompt was not set aside")
                .is_none()
            {
                break;
            }
        }
    }

    /// One life of the agent's process.
    async fn run_agent(&mut self, occasion: Occasion) -> Result<()> {
        let session = self.session;
        let agents = session.agents;
        let Some(command) = agents.choice.command() else {
            let _undisturbed = agents.uses.queue.lock();
            return agents.uses.queue.set_aside(session.id, None);
        };
        let prepared = async {
            if occasion == Occasion::Prompt {
                session.set_phase(if agents.slots.has_free() {
                    Phase::Starting
                } else {
                    Phase::WaitingForSlot
                });
                let slot = agents.slots.take().await;
                session.set_phase(Phase::Starting);
                return Ok(session
                    .plan_start(&command, occasion)
                    .await?
                    .zip(Some(slot)));
            }
            let Some(plan) = session.plan_start(&command, occasion).await? else {
                return Ok(None);
            };
            Ok(Some(plan).zip(agents.slots.take_spare().await))
        };
        let prepared: Result<_> = tokio::select! {
            prepared = prepared => prepared,
            () = agents.uses.tasks.closing.cancelled() => return Ok(()),
            () = next_halt(session, &mut self.inbox) => return Ok(()),
        };
        let started = prepared.and_then(|prepared| {
            prepared
                .map(|(plan, slot)| Ok((session.start(plan, &self.token)?, slot)))
                .transpose()
        });
        let ((mut process, given), _slot) = match started {
            Ok(Some(started)) => started,
            Ok(None) => return Ok(()),
            Err(error) => return call_off(session, &error.into()),
        };
        let job = process.job.clone();
        tracing::info!(
            session = session.id.as_str(),
            job = job.as_str(),
            pid = process.agent.pid,
            ahead = occasion == Occasion::Ahead,
            "agent started"
        );
        let outcome = self.deliver(&mut process, &given).await;
        let reason = match &outcome {
            Ok(None) => "idle",
            Ok(Some(halt)) => halt.reason(),
            Err(_) => "not_saved",
        };
        let calls_stopped = session.stop_calls();
        session.set_phase(Phase::Idle);
        session.show_start_if_awaited();
        let daemons = process.close().await;
        tracing::info!(
            session = session.id.as_str(),
            job = job.as_str(),
            reason,
            daemons = daemons.len(),
            "agent ended"
        );
        session.name_daemons(job, &daemons);
        session.remember(|memory| memory.job = None)?;
        outcome.and(calls_stopped)
    }

    /// Takes turns until the agent halts. `None` if it has been idle for long, or must make room.
    async fn deliver(&mut self, process: &mut Process, given: &Given) -> Result<Option<Halt>> {
        let session = self.session;
        let mut conversation =
            Conversation::new(session, &mut process.agent, given.quirks, &mut self.inbox);
        let halt = take_turns(&mut conversation, &process.job, &mut process.origin, given).await?;
        if conversation.has_background_work()
            && !matches!(halt, Some(Halt::ServerStopping | Halt::Dismissed))
        {
            session.notice(WITH_BACKGROUND, None)?;
        }
        Ok(halt)
    }

    /// On a full disk it waits for the room to say so, for as long as the session is there.
    async fn end_unsaved_turn(&self) {
        let session = self.session;
        let uses = &session.agents.uses;
        while session
            .end_lost_turn("The agent's answer could not be saved.")
            .is_err()
            && uses.sessions.find(session.id) != Ok(None)
            && !uses.tasks.closing.is_cancelled()
        {
            uses.storage.check_soon();
            tokio::time::sleep(Duration::from_millis(500)).await;
        }
    }
}

async fn take_turns(
    conversation: &mut Conversation<'_>,
    job: &JobId,
    origin: &mut Origin,
    given: &Given,
) -> Result<Option<Halt>> {
    let session = conversation.session;
    let Given { quirks, chips, .. } = given;
    if let Err(halt) = conversation.open(!chips.is_empty()).await {
        return call_off(session, &halt).map(|()| Some(halt));
    }
    session.note_children(origin, job).await?;
    loop {
        let flow = if let Some(queued) = session.agents.uses.queue.first(session.id)? {
            session.set_phase(Phase::Working);
            if let Err(halt) = make_ready(conversation, given).await {
                return call_off(session, &halt).map(|()| Some(halt));
            }
            turn::take(conversation, queued).await?
        } else {
            session.set_phase(Phase::Idle);
            match idle(conversation).await {
                Ok(Step::FirstWord) => turn::follow_own_work(conversation).await?,
                Ok(Step::Signal) if conversation.says.is_busy && !conversation.is_unprompted() => {
                    turn::follow_own_work(conversation).await?
                }
                step @ (Ok(Step::Deadline) | Err(_)) => {
                    return conversation.reply.flush().map(|()| step.err());
                }
                Ok(_) => continue,
            }
        };
        if let ControlFlow::Break(halt) = flow {
            return Ok(Some(halt));
        }
        if let Some(remedy) = quirks.skips_tools.filter(|_| !chips.is_empty()) {
            session.check_tools(remedy)?;
        }
        session.note_children(origin, job).await?;
    }
}

/// For a prompt. It halts an agent that a new one would serve better.
async fn make_ready(conversation: &mut Conversation<'_>, given: &Given) -> Result<(), Halt> {
    let session = conversation.session;
    let mut is_outdated = given.quirks.keeps_first_tools && session.chips()? != given.chips;
    if given.occasion == Occasion::Ahead && conversation.is_unprompted() {
        is_outdated |= conversation.during(session.has_news_for(given)).await?;
    }
    if is_outdated && conversation.can_be_replaced() {
        return Err(Halt::Restarted);
    }
    conversation.await_picks().await
}

/// Waits for something to do. `Step::Deadline` means that the agent should go.
async fn idle(conversation: &mut Conversation<'_>) -> Result<Step, Halt> {
    let slots = &conversation.session.agents.slots;
    loop {
        let loss = if conversation.is_unprompted() {
            Loss::Nothing
        } else if conversation.has_background_work() {
            Loss::BackgroundWork
        } else {
            Loss::TimeToStart
        };
        let step = tokio::select! {
            biased;
            step = conversation.step(Some(Instant::now() + IDLE_LIMIT)) => step?,
            () = slots.wanted(loss) => return Ok(Step::Deadline),
        };
        if !(matches!(step, Step::Deadline) && conversation.has_background_work()) {
            return Ok(step);
        }
    }
}

/// For the prompts that were waiting for the agent, and now will not go to this one.
fn call_off(session: SessionAgent, halt: &Halt) -> Result<()> {
    let queue = &session.agents.uses.queue;
    // After Stop they have been set aside. Otherwise they stay queued, for the next agent.
    let Halt::Failed(cause) = halt else {
        return Ok(());
    };
    let _undisturbed = queue.lock();
    queue.set_aside(session.id, Some(cause))
}

async fn next_halt(session: SessionAgent<'_>, inbox: &mut UnboundedReceiver<Order>) {
    loop {
        match inbox.recv().await {
            Some(Order::Wake) => session.show_start_if_awaited(),
            Some(Order::Expect | Order::Pick { .. }) => {}
            Some(Order::Abort | Order::Restart | Order::Dismiss) | None => return,
        }
    }
}
