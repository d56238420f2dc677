//! The conversation with the agent.

use leptos::{prelude::*, server_fn::codec::Json};

use super::tracked::Tracked;
#[cfg(feature = "ssr")]
use super::{service, unlocked};
#[cfg(feature = "ssr")]
use crate::backend::service::{Attempt, NewPrompt, Press};
use crate::model::{
    action::{Pressed, Shown},
    agent::Answer,
    error::Error,
    fields::Fields,
    ids::{ActionId, ProjectId, SessionId},
    live::EntryPage,
    message::MessageId,
};

/// Takes a form, so that the toolbar works before the page is hydrated.
#[server(prefix = "/rpc", endpoint = "press_chip")]
pub async fn press_chip(session_id: SessionId, action_id: ActionId) -> Result<(), Error> {
    unlocked()?.presses.press_plain(session_id, &action_id)
}

#[server(prefix = "/rpc", endpoint = "send_action", input = Json, client = Tracked)]
pub async fn send_action(
    session_id: SessionId,
    action_id: ActionId,
    inputs: Fields,
    shown: Option<Shown>,
) -> Result<Pressed, Error> {
    let press = Press {
        inputs,
        shown,
        ..Press::in_session(session_id)
    };
    Ok(match service().send_action(&action_id, &press)? {
        Attempt::Done(()) => Pressed::Done,
        Attempt::Changed(now) => Pressed::Changed(now),
    })
}

#[server(prefix = "/rpc", endpoint = "end_agents_daemons", input = Json)]
pub async fn end_agents_daemons(session_id: SessionId, message_id: MessageId) -> Result<(), Error> {
    unlocked()?
        .agents
        .end_daemons(&session_id, message_id)
        .await
}

#[server(prefix = "/rpc", endpoint = "send_prompt", input = Json, client = Tracked)]
pub async fn send_prompt(
    session_id: SessionId,
    text: String,
    key: Option<String>,
) -> Result<(), Error> {
    service().send_prompt(
        &session_id,
        NewPrompt {
            key,
            ..NewPrompt::of(text)
        },
    )
}

#[server(prefix = "/rpc", endpoint = "resend_prompt", input = Json, client = Tracked)]
pub async fn resend_prompt(session_id: SessionId, id: MessageId) -> Result<(), Error> {
    service().resend_prompt(&session_id, id)
}

#[server(prefix = "/rpc", endpoint = "withdraw_prompt", input = Json, client = Tracked)]
pub async fn withdraw_prompt(session_id: SessionId, id: MessageId) -> Result<(), Error> {
    service().withdraw_prompt(&session_id, id)
}

#[server(prefix = "/rpc", endpoint = "abort_turn", input = Json)]
pub async fn abort_turn(session_id: SessionId) -> Result<(), Error> {
    service().abort(&session_id)
}

#[server(prefix = "/rpc", endpoint = "answer_question", input = Json, client = Tracked)]
pub async fn answer_question(
    session_id: SessionId,
    id: MessageId,
    answer: Answer,
) -> Result<(), Error> {
    service().answer(&session_id, id, answer)
}

#[server(prefix = "/rpc", endpoint = "pick_option", input = Json, client = Tracked)]
pub async fn pick_option(
    session_id: SessionId,
    picker_id: String,
    value: String,
) -> Result<(), Error> {
    service().pick(&session_id, &picker_id, &value)
}

#[server(prefix = "/rpc", endpoint = "earlier_entries", input = Json)]
pub async fn earlier_entries(session_id: SessionId, before: MessageId) -> Result<EntryPage, Error> {
    service().earlier_entries(&session_id, before)
}

#[server(prefix = "/rpc", endpoint = "restart_agent", input = Json)]
pub async fn restart_agent(session_id: SessionId) -> Result<(), Error> {
    service().restart_agent(&session_id)
}

#[server(prefix = "/rpc", endpoint = "expect_prompt", input = Json)]
pub async fn expect_prompt(session_id: SessionId) -> Result<(), Error> {
    service().expect_prompt(&session_id)
}

#[server(prefix = "/rpc", endpoint = "complete_file", input = Json)]
pub async fn complete_file(project_id: ProjectId, typed: String) -> Result<Vec<String>, Error> {
    unlocked()?.files.complete(&project_id, &typed).await
}
