//! Text on its way between the composer and the transcript. It ends up in exactly one of them, whatever
//! becomes of a request or its reply: the transcript decides, by the key that each prompt carries.

use leptos::{prelude::*, task::spawn_local};
use serde::{Deserialize, Serialize};
use web_sys::js_sys::Math;

use crate::{
    model::{
        error::Code,
        message::{Delivery, Message, MessageId, UserMessage},
    },
    rpc,
    ui::{
        kit::{add_to_draft, composer, dom, resume_draft_with, set_draft},
        state::App,
    },
};

#[derive(Clone, Copy)]
pub struct Outbox(RwSignal<Vec<Parcel>>);

#[derive(Clone, PartialEq, Serialize, Deserialize)]
struct Parcel {
    session_id: String,
    key: String,
    text: String,
    stage: Stage,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
enum Stage {
    Sending,
    /// No reply said that it was stored. It goes back to the composer.
    Unconfirmed,
    /// It is in the composer again, and is taken out if it turns up in the transcript after all.
    Returned,
    /// The reply will say whether this tab took it back, or another was first.
    Withdrawing(MessageId),
    /// It goes to the composer once it has left the transcript.
    Withdrawn(MessageId),
}

impl Outbox {
    pub fn new() -> Self {
        Self(dom::kept_in_tab("outbox", |parcels: &mut Vec<Parcel>| {
            // No reply comes after a reload.
            for parcel in parcels {
                parcel.stage = match parcel.stage {
                    Stage::Sending => Stage::Unconfirmed,
                    Stage::Withdrawing(id) => Stage::Withdrawn(id),
                    stage => stage,
                };
            }
        }))
    }

    pub fn send(self, app: App, text: String) {
        let session_id = app.session_id();
        let is_returned =
            |parcel: &Parcel| parcel.session_id == session_id && parcel.stage == Stage::Returned;
        let earlier =
            self.0.get_untracked().into_iter().find(|parcel| is_returned(parcel) && parcel.text == text);
        let key = earlier.map_or_else(|| format!("{}{}", dom::now_ms(), Math::random()), |parcel| parcel.key);
        self.0.update(|parcels| {
            parcels.retain(|parcel| !is_returned(parcel));
            parcels.push(Parcel {
                session_id: session_id.clone(),
                key: key.clone(),
                text: text.clone(),
                stage: Stage::Sending,
            });
        });
        spawn_local(async move {
            match rpc::send_prompt(session_id, text, Some(key.clone())).await {
                Err(error) if self.holds(&key) => {
                    app.complain(error.message);
                    self.move_on(&key, Some(Stage::Unconfirmed));
                }
                _ => self.move_on(&key, None),
            }
        });
    }

    pub fn withdraw(self, app: App, id: MessageId, prompt: &UserMessage) {
        let (session_id, key) = (app.session_id(), key_of(id, prompt));
        if !self.holds(&key) {
            let text = prompt.content.text().to_owned();
            let parcel = Parcel {
                session_id: session_id.clone(),
                key: key.clone(),
                text,
                stage: Stage::Withdrawing(id),
            };
            self.0.update(|parcels| parcels.push(parcel));
        }
        app.call_once(format!("withdraw {id}"), async move {
            let outcome = rpc::withdraw_prompt(session_id, id).await;
            let is_refused = outcome.as_ref().is_err_and(|error| error.code == Code::MessageNotFound);
            self.move_on(&key, (!is_refused).then_some(Stage::Withdrawn(id)));
            // With the reply lost, the transcript tells whether it worked.
            if !is_refused && app.slot(id).is_none() { Ok(()) } else { outcome }
        });
    }

    /// Settles what it can for the open session. As an effect, it follows the transcript.
    pub fn settle(self, app: App) {
        let session_id = app.session_id();
        for Parcel { key, text, stage, .. } in
            self.0.get().into_iter().filter(|parcel| parcel.session_id == session_id)
        {
            let since = if let Stage::Withdrawn(id) = stage { id } else { 0 };
            let delivery = |message: &Message| {
                let prompt = message
                    .prompt()
                    .filter(|prompt| message.id >= since && key_of(message.id, prompt) == key);
                prompt.map(|prompt| prompt.delivery)
            };
            let stored = app
                .entries
                .with(|slots| slots.iter().rev().find_map(|(_, entry)| delivery(&entry.read().message)));
            let next = match (stage, stored) {
                (Stage::Sending | Stage::Returned, None)
                | (Stage::Withdrawing(_), _)
                | (Stage::Withdrawn(_), Some(Delivery::Queued | Delivery::Unsent)) => continue,
                (Stage::Unconfirmed, None) => {
                    add_to_draft(&text);
                    Some(Stage::Returned)
                }
                (Stage::Withdrawn(_), None) => {
                    resume_draft_with(&text);
                    None
                }
                (Stage::Returned, Some(_)) => {
                    take_from_draft(&text);
                    app.say("Your message had arrived after all.");
                    None
                }
                (_, Some(_)) => None,
            };
            self.move_on(&key, next);
        }
    }

    fn holds(self, key: &str) -> bool {
        self.0.with_untracked(|parcels| parcels.iter().any(|parcel| parcel.key == key))
    }

    /// `None` is the end of its way.
    fn move_on(self, key: &str, stage: Option<Stage>) {
        self.0.update(|parcels| {
            parcels
                .retain_mut(|parcel| parcel.key != key || stage.map(|stage| parcel.stage = stage).is_some());
        });
    }
}

/// A prompt from version 0.1 has none of its own.
fn key_of(id: MessageId, prompt: &UserMessage) -> String {
    prompt.key.clone().unwrap_or_else(|| id.to_string())
}

/// Only while it is as it was put there.
fn take_from_draft(text: &str) {
    let draft = composer().map(|composer| composer.value()).unwrap_or_default();
    let rest = draft
        .strip_suffix(text)
        .and_then(|rest| if rest.is_empty() { Some(rest) } else { rest.strip_suffix("\n\n") });
    if let Some(rest) = rest {
        set_draft(rest);
    }
}
