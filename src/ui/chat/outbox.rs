//! Text on its way between the composer and the transcript. It ends up in exactly one of them,
//! whatever becomes of a request or its reply: the transcript decides, by the key that each prompt
//! carries.

use leptos::prelude::*;
use serde::{Deserialize, Serialize};
use web_sys::js_sys::Math;

use crate::{
    model::{
        error::Code,
        ids::SessionId,
        message::{Delivery, Message, MessageId, UserMessage},
    },
    rpc,
    ui::{
        kit::{Requests, Toasts, dom, storage},
        state::{Draft, OpenChat},
    },
};

/// Context.
#[derive(Clone, Copy)]
pub struct Outbox {
    items: RwSignal<Vec<Item>>,
    chat: OpenChat,
    draft: Draft,
    requests: Requests,
    toasts: Toasts,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
struct Item {
    session_id: SessionId,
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
        // No reply comes after a reload.
        let items = storage::signal_in_tab("outbox", |items: &mut Vec<Item>| {
            for item in items {
                item.stage = match item.stage {
                    Stage::Sending => Stage::Unconfirmed,
                    Stage::Withdrawing(id) => Stage::Withdrawn(id),
                    stage => stage,
                };
            }
        });
        Self {
            items,
            chat: expect_context(),
            draft: expect_context(),
            requests: expect_context(),
            toasts: expect_context(),
        }
    }

    pub fn send(self, text: String) {
        let Some(session_id) = self.chat.session_id() else {
            return;
        };
        let is_returned =
            |item: &Item| item.session_id == session_id && item.stage == Stage::Returned;
        let earlier = self
            .items
            .get_untracked()
            .into_iter()
            .find(|item| is_returned(item) && item.text == text);
        let key = earlier.map_or_else(
            || format!("{}{}", dom::now_ms(), Math::random()),
            |item| item.key,
        );
        self.items.update(|items| {
            items.retain(|item| !is_returned(item));
            items.push(Item {
                session_id: session_id.clone(),
                key: key.clone(),
                text: text.clone(),
                stage: Stage::Sending,
            });
        });
        self.requests.send(async move {
            let sent = rpc::send_prompt(session_id, text, Some(key.clone())).await;
            // If it has moved on, the transcript has shown that it arrived.
            let was_waiting = self.advance(
                &key,
                Stage::Sending,
                sent.is_err().then_some(Stage::Unconfirmed),
            );
            if was_waiting { sent } else { Ok(()) }
        });
    }

    pub fn withdraw(self, id: MessageId, prompt: &UserMessage) {
        let Some(session_id) = self.chat.session_id() else {
            return;
        };
        let key = key_of(id, prompt);
        let stage = Stage::Withdrawing(id);
        let item = Item {
            session_id: session_id.clone(),
            key: key.clone(),
            text: prompt.content.text().to_owned(),
            stage,
        };
        if self.items.read_untracked().contains(&item) {
            return;
        }
        self.items.update(|items| {
            items.retain(|other| other.key != key);
            items.push(item);
        });
        self.requests.send(async move {
            let withdrawn = rpc::withdraw_prompt(session_id, id).await;
            let is_unknown = withdrawn
                .as_ref()
                .is_err_and(|error| error.code == Code::Unavailable);
            self.advance(
                &key,
                stage,
                (withdrawn.is_ok() || is_unknown).then_some(Stage::Withdrawn(id)),
            );
            // With no word from the server, the transcript tells whether it worked.
            if is_unknown && self.chat.entry(id).is_none() {
                Ok(())
            } else {
                withdrawn
            }
        });
    }

    /// Settles what it can for the open session. As an effect, it follows the transcript.
    pub fn settle(self) {
        let session_id = self.chat.session_id();
        for item in self
            .items
            .get()
            .into_iter()
            .filter(|item| Some(&item.session_id) == session_id.as_ref())
        {
            let next = match (item.stage, self.delivery_of(&item)) {
                (Stage::Sending | Stage::Returned, None)
                | (Stage::Withdrawing(_), _)
                | (Stage::Withdrawn(_), Some(Delivery::Queued | Delivery::Unsent)) => continue,
                // It would end the command that is being typed, whose rest would then be a message.
                (Stage::Unconfirmed, None) if self.draft.command.read().is_some() => continue,
                (Stage::Unconfirmed, None) => {
                    self.draft.append(&item.text);
                    Some(Stage::Returned)
                }
                (Stage::Withdrawn(_), None) => {
                    self.draft.append_and_focus(&item.text);
                    None
                }
                (Stage::Returned, Some(_)) => {
                    self.draft.remove_appended(&item.text);
                    self.toasts.note("Your message had arrived after all.");
                    None
                }
                (_, Some(_)) => None,
            };
            self.advance(&item.key, item.stage, next);
        }
    }

    /// `None` if the transcript does not have it.
    fn delivery_of(self, item: &Item) -> Option<Delivery> {
        let since = if let Stage::Withdrawn(id) = item.stage {
            id
        } else {
            0
        };
        let delivery = |message: &Message| {
            let prompt = message
                .prompt()
                .filter(|prompt| message.id >= since && key_of(message.id, prompt) == item.key);
            prompt.map(|prompt| prompt.delivery)
        };
        self.chat
            .entries
            .read()
            .iter()
            .rev()
            .find_map(|slot| delivery(&slot.entry.read().message))
    }

    /// Moves an item on if it is still at `from`, and says whether it was. With no stage to go to,
    /// it is done.
    fn advance(self, key: &str, from: Stage, to: Option<Stage>) -> bool {
        let found = self
            .items
            .read_untracked()
            .iter()
            .position(|item| item.key == key && item.stage == from);
        let Some(index) = found else { return false };
        self.items.update(|items| match to {
            Some(stage) => items[index].stage = stage,
            None => _ = items.remove(index),
        });
        true
    }
}

/// A prompt from version 0.1 has none of its own.
fn key_of(id: MessageId, prompt: &UserMessage) -> String {
    prompt.key.clone().unwrap_or_else(|| id.to_string())
}
