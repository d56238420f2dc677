//! One prompt, from the queue to the end of the agent's answer; and work that no prompt began.

use std::{ops::ControlFlow, time::Duration};

use tokio::time::Instant;

use super::{
    conversation::{Conversation, Halt, Step},
    prompt,
    queue::Queued,
    session_agent::SessionAgent,
};
use crate::{
    backend::{
        acp::{Block, Ending},
        logging::OrLog,
        service::turns::Ended,
    },
    model::{agent::Progress, error::Result, message::MessageId, session::Phase},
};

/// After this long without a word, the person is told and offered a retry. The turn goes on.
const QUIET: Duration = Duration::from_secs(30);
/// Work outside a turn is over after this long without a word, unless the agent says otherwise.
const LULL: Duration = Duration::from_secs(5);
/// How long an agent has to end its turn after Stop.
const STOP_GRACE: Duration = Duration::from_secs(4);

pub(super) const SERVER_STOPPED: &str = "The server stopped while the agent was answering.";

enum TurnEnd {
    Answered(Ending),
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
    conversation.reply.begin_turn()?;
    conversation.commit()?;
    let session = conversation.session;
    let offer = session.memory()?.offer;
    let words = queued.prompt.content.text().to_owned();
    // Text ahead of a slash command would turn it into prose.
    let is_command = offer.has_command(&words);
    let preface = if is_command {
        None
    } else {
        let about = queued.prompt.about_run.as_ref();
        session
            .agents
            .uses
            .listener
            .preface(session.id, about)
            .await?
    };
    let images = prompt::images(conversation, &offer, &words)?;
    let turns = &session.agents.uses.turns;
    turns.begin(session.id).await?;
    let begun = begin(session, queued.id);
    let Ok(Some(id)) = begun else {
        turns.end(session.id, Ended::default()).await;
        return begun.map(|_| ControlFlow::Continue(()));
    };
    let briefing = preface.map(|preface| {
        (preface.on_sent)();
        prompt::without_requests(&preface.text, &offer, conversation.quirks)
    });
    let briefing = briefing.filter(|text| !text.is_empty()).map(Block::Text);
    conversation.agent.prompt(
        briefing
            .into_iter()
            .chain(images)
            .chain([Block::Text(words)])
            .collect(),
    );

    let end = match await_end(conversation, id).await {
        TurnEnd::Answered(Ending::Finished | Ending::Cancelled)
            if !conversation.reply.has_written && !is_command =>
        {
            let cause = "The agent ended its turn without a reply.".into();
            TurnEnd::Answered(Ending::Refused {
                cause,
                is_signed_out: false,
            })
        }
        end => end,
    };
    conclude(conversation, end, Some(id)).await
}

/// Sees through what the agent has begun by itself, as when a command in the background has ended.
pub(super) async fn follow_own_work(
    conversation: &mut Conversation<'_>,
) -> Result<ControlFlow<Halt>> {
    let session = conversation.session;
    session.set_phase(Phase::Working);
    session.agents.uses.turns.begin(session.id).await?;
    let mut deadline = Instant::now() + LULL;
    let end = loop {
        match conversation.step(Some(deadline)).await {
            Ok(Step::Signal) if !conversation.says.is_busy => {
                break TurnEnd::Answered(Ending::Finished);
            }
            Ok(Step::Deadline) => {
                let goes_on = conversation.says.is_busy
                    || conversation.reply.has_open_call(true)
                    || session
                        .agents
                        .uses
                        .questions
                        .asking_sessions()
                        .contains(session.id);
                deadline = if goes_on {
                    Instant::now()
                } else {
                    conversation.last_heard
                } + LULL;
                if deadline <= Instant::now() {
                    break TurnEnd::Answered(Ending::Finished);
                }
            }
            Ok(Step::Abort) => break stop(conversation, false).await,
            Err(halt) => break TurnEnd::Halted(halt),
            Ok(_) => {}
        }
    };
    conclude(conversation, end, None).await
}

async fn conclude(
    conversation: &mut Conversation<'_>,
    end: TurnEnd,
    prompt: Option<MessageId>,
) -> Result<ControlFlow<Halt>> {
    let session = conversation.session;
    let flow = close(conversation, &end, prompt);
    let is_complete = flow.is_ok()
        && matches!(
            end,
            TurnEnd::Answered(Ending::Finished | Ending::Stopped(_))
        );
    session
        .agents
        .uses
        .turns
        .end(
            session.id,
            Ended {
                prompt,
                is_complete,
            },
        )
        .await;
    flow
}

/// Closes what is left open, and says what went wrong. `prompt` is what Retry would send.
fn close(
    conversation: &mut Conversation,
    end: &TurnEnd,
    prompt: Option<MessageId>,
) -> Result<ControlFlow<Halt>> {
    let session = conversation.session;
    // A call that has begun may outlast a turn that ends well.
    let is_cut_short = !matches!(end, TurnEnd::Answered(Ending::Finished));
    conversation
        .reply
        .stop_calls(|status| is_cut_short || status == Progress::Pending)?;
    let has_stray_command = conversation.reply.has_stray_command();
    session.end_turn()?;
    session.remember(|memory| memory.turn = None)?;
    conversation.reply.begin_turn()?;

    let halt = match end {
        TurnEnd::Halted(halt) => Some(halt.clone()),
        // Codex leaves its command running, and only its own end ends that.
        TurnEnd::Stopped if has_stray_command && conversation.can_resume() => Some(Halt::Aborted),
        // An agent reads its sign-in as it starts, and not each says when that is what failed.
        TurnEnd::Answered(Ending::Refused {
            cause,
            is_signed_out,
        }) if *is_signed_out || conversation.can_be_replaced() => Some(Halt::Failed(cause.clone())),
        _ => None,
    };
    let notice = match end {
        TurnEnd::Answered(Ending::Finished) => None,
        TurnEnd::Answered(Ending::Stopped(reason)) => Some((reason.as_str(), None)),
        // Some agents end their turn when the person rejects a request.
        TurnEnd::Answered(Ending::Cancelled)
        | TurnEnd::Stopped
        | TurnEnd::Halted(Halt::Aborted) => Some(("Stopped.", None)),
        TurnEnd::Answered(Ending::Refused { cause, .. }) | TurnEnd::Halted(Halt::Failed(cause)) => {
            Some((cause.as_str(), prompt))
        }
        TurnEnd::Halted(Halt::ServerStopping) => Some((SERVER_STOPPED, prompt)),
        TurnEnd::Halted(Halt::Dismissed) => {
            Some(("The agent was changed while it was answering.", prompt))
        }
        TurnEnd::Halted(Halt::Restarted) => {
            Some(("The agent was restarted while it was answering.", prompt))
        }
    };
    if let Some((text, retry)) = notice {
        session.notice(text, retry)?;
    }
    Ok(halt.map_or(ControlFlow::Continue(()), ControlFlow::Break))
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
        if let Some(warning) =
            warning.take_if(|_| !matches!(step, Ok(Step::Wake | Step::Picked | Step::Signal)))
        {
            session
                .agents
                .uses
                .transcript
                .remove(session.id, warning)
                .or_log_for(session.id, "a warning stays");
        }
        match step {
            Ok(Step::TurnEnded(ending)) => return TurnEnd::Answered(ending),
            Ok(Step::Abort) => return stop(conversation, true).await,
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
            Ok(Step::Ready | Step::Picked | Step::Signal | Step::Wake) => {}
        }
    }
}

/// Outside a turn, only an agent that says when it is busy can confirm the stop.
async fn stop(conversation: &mut Conversation<'_>, is_turn: bool) -> TurnEnd {
    let session = conversation.session;
    let deadline = Instant::now() + STOP_GRACE;
    session.set_phase(Phase::Stopping);
    conversation
        .reply
        .stop_calls(|_| true)
        .or_log_for(session.id, "calls were not marked as stopped");
    conversation.agent.cancel();
    session
        .agents
        .uses
        .questions
        .withdraw_of_turn(session.id)
        .or_log_for(session.id, "a question stays open");
    loop {
        match conversation.step(Some(deadline)).await {
            Ok(Step::TurnEnded(_)) => return TurnEnd::Stopped,
            Ok(Step::Signal) if !is_turn && !conversation.says.is_busy => return TurnEnd::Stopped,
            Ok(Step::Deadline)
                if !is_turn
                    && !conversation.says.is_busy
                    && conversation.last_heard.elapsed() > STOP_GRACE / 2 =>
            {
                return TurnEnd::Stopped;
            }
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
