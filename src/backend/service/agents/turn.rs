//! One prompt, from the queue to the end of the agent's answer.

use std::{ops::ControlFlow, time::Duration};

use tokio::time::Instant;

use super::{
    conversation::{Conversation, Halt, Step},
    queue::Queued,
    reply::ReplyWriter,
    session_agent::SessionAgent,
};
use crate::{
    backend::{acp::Ending, logging::OrLog},
    model::{error::Result, message::MessageId, session::Phase},
};

/// After this long without a word, the person is told and offered a retry. The turn goes on.
const QUIET: Duration = Duration::from_secs(30);
/// How long an agent has to end its turn after Stop.
const STOP_GRACE: Duration = Duration::from_secs(4);

pub(super) const SERVER_STOPPED: &str = "The server stopped while the agent was answering.";

enum TurnEnd {
    Answered(Ending),
    /// The agent gave this error, and can take another prompt.
    Refused(String),
    /// The person pressed Stop, and the agent ended its turn.
    Stopped,
    /// The agent must be closed. With `Halt::Aborted`, that is after a Stop.
    Halted(Halt),
}

/// Delivers one prompt. It breaks if the agent is not fit for another.
pub(super) async fn take(
    conversation: &mut Conversation<'_>,
    queued: Queued,
) -> Result<ControlFlow<Halt>> {
    let session = conversation.session;
    let uses = &session.agents.uses;
    let words = queued.prompt.content.text().to_owned();
    // Text ahead of a slash command would turn it into prose.
    let is_command = session.memory()?.offer.has_command(&words);
    let preface = if is_command {
        None
    } else {
        uses.listener
            .preface(session.id, queued.prompt.about_run.as_ref())
            .await?
    };
    conversation.reply.flush()?;
    let Some(id) = begin(session, queued.id)? else {
        return Ok(ControlFlow::Continue(()));
    };
    let preface = preface.map(|preface| {
        (preface.on_sent)();
        preface.text
    });
    conversation.reply = ReplyWriter::new(&uses.transcript, session.id);
    conversation.agent.prompt(
        preface
            .into_iter()
            .chain([words])
            .filter(|text| !text.is_empty())
            .collect(),
    );

    let end = await_end(conversation, id).await;
    let has_replied = conversation.reply.has_written;
    conversation.reply.end_passage()?;
    session.end_turn()?;
    session.remember(|memory| memory.turn = None)?;
    let flow = match &end {
        TurnEnd::Halted(halt) => ControlFlow::Break(halt.clone()),
        _ => ControlFlow::Continue(()),
    };
    match end {
        TurnEnd::Answered(Ending::Finished) if has_replied || is_command => return Ok(flow),
        TurnEnd::Answered(Ending::Finished | Ending::Cancelled) => {
            session.notice("The agent ended its turn without a reply.", Some(id))
        }
        TurnEnd::Answered(Ending::Stopped(reason)) => session.notice(reason, None),
        TurnEnd::Stopped | TurnEnd::Halted(Halt::Aborted) => session.notice("Stopped.", None),
        TurnEnd::Refused(cause) | TurnEnd::Halted(Halt::Failed(cause)) => {
            session.notice(cause, Some(id))
        }
        TurnEnd::Halted(Halt::ServerStopping) => session.notice(SERVER_STOPPED, Some(id)),
        TurnEnd::Halted(Halt::Dismissed) => {
            session.notice("The agent was changed while it was answering.", Some(id))
        }
    }?;
    Ok(flow)
}

/// Makes the prompt the one being answered, unless it has been withdrawn.
fn begin(session: SessionAgent, queued: MessageId) -> Result<Option<MessageId>> {
    let queue = &session.agents.uses.queue;
    let _undisturbed = queue.lock();
    let sent = queue.take(session.id, queued)?;
    if sent.is_some() {
        // It is marked as sent by now, so it must go.
        session
            .remember(|memory| memory.turn = sent)
            .or_log_for(session.id, "a turn was not noted");
    }
    Ok(sent)
}

async fn await_end(conversation: &mut Conversation<'_>, prompt: MessageId) -> TurnEnd {
    let session = conversation.session;
    let mut deadline = Some(Instant::now() + QUIET);
    let mut warning = None;
    loop {
        let step = conversation.step(deadline).await;
        if let Some(warning) = warning.take_if(|_| !matches!(step, Ok(Step::Wake | Step::Picked))) {
            session
                .agents
                .uses
                .transcript
                .remove(session.id, warning)
                .or_log_for(session.id, "a warning stays");
        }
        match step {
            Ok(Step::TurnEnded(ending)) => return TurnEnd::Answered(ending),
            Ok(Step::TurnRefused(cause)) => return TurnEnd::Refused(cause),
            Ok(Step::Abort) => return stop(conversation).await,
            Err(halt) => return TurnEnd::Halted(halt),
            Ok(Step::Deadline) => {
                let seconds = QUIET.as_secs();
                let text = format!(
                    "The agent has said nothing for {seconds} s. Its model may be slow or unreachable."
                );
                warning = session
                    .notice(text, Some(prompt))
                    .or_log_for(session.id, "a silence was not reported");
                deadline = None;
            }
            Ok(Step::FirstWord) => {
                note_answer(session);
                deadline = None;
            }
            Ok(Step::Ready | Step::Picked | Step::Wake) => {}
        }
    }
}

async fn stop(conversation: &mut Conversation<'_>) -> TurnEnd {
    let session = conversation.session;
    let deadline = Instant::now() + STOP_GRACE;
    session.set_phase(Phase::Stopping);
    conversation.agent.cancel();
    session
        .agents
        .uses
        .questions
        .withdraw_of_turn(session.id)
        .or_log_for(session.id, "a question stays open");
    loop {
        match conversation.step(Some(deadline)).await {
            Ok(Step::TurnEnded(_) | Step::TurnRefused(_)) => return TurnEnd::Stopped,
            Ok(Step::Deadline) | Err(_) => return TurnEnd::Halted(Halt::Aborted),
            Ok(Step::FirstWord) => note_answer(session),
            Ok(_) => {}
        }
    }
}

fn note_answer(session: SessionAgent) {
    session
        .agents
        .uses
        .listener
        .answer_began(session.id)
        .or_log_for(session.id, "a briefing may go again");
}
