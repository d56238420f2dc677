//! Keeps the page current, over one WebSocket that comes back by itself.

use std::{pin::pin, time::Duration};

use futures::{
    SinkExt, StreamExt,
    channel::mpsc::{UnboundedReceiver, unbounded},
    future::{Either, select},
};
use gloo_net::websocket::{Message, futures::WebSocket};
use leptos::{ev, prelude::*, task::spawn_local};
use leptos_use_event_listener::use_event_listener;
use leptos_use_window::use_window;

use super::attention::{Attention, use_attention};
use crate::{
    model::{
        live::{Event, Watch, Workspace},
        toolbox::Toolbox,
    },
    timer,
    ui::{
        kit::{Toasts, from_json, set_if_changed},
        state::{Connection, OpenChat},
    },
};

/// The server speaks every ten seconds at least. A connection that is silent for longer is dead.
const SILENCE: Duration = Duration::from_secs(25);
const FIRST_PAUSE: Duration = Duration::from_millis(200);
const LONGEST_PAUSE: Duration = Duration::from_secs(2);

/// What happens in the page that the connection must follow.
enum Change {
    Session,
    Network,
}

/// The contexts that events go to.
#[derive(Clone, Copy)]
struct Receiver {
    attention: Attention,
    chat: OpenChat,
    connection: Connection,
    toasts: Toasts,
    toolbox: RwSignal<Toolbox>,
    workspace: RwSignal<Workspace>,
}

pub fn keep_connected() {
    let receiver = Receiver {
        attention: use_attention(),
        chat: expect_context(),
        connection: expect_context(),
        toasts: expect_context(),
        toolbox: expect_context(),
        workspace: expect_context(),
    };
    Effect::new(move || {
        let (sender, changes) = unbounded();
        for name in ["online", "offline"] {
            let sender = sender.clone();
            _ = use_event_listener(
                use_window(),
                ev::Custom::<ev::Event>::new(name),
                move |_| _ = sender.unbounded_send(Change::Network),
            );
        }
        Effect::watch(
            move || receiver.chat.wanted.track(),
            move |(), _, _| _ = sender.unbounded_send(Change::Session),
            false,
        );
        spawn_local(receiver.reconnect_for_ever(changes));
    });
}

impl Receiver {
    async fn reconnect_for_ever(self, mut changes: UnboundedReceiver<Change>) {
        let is_online = self.connection.is_online;
        let mut pause = FIRST_PAUSE;
        loop {
            self.receive(&mut changes).await;
            pause = if is_online.get_untracked() {
                FIRST_PAUSE
            } else {
                (pause * 2).min(LONGEST_PAUSE)
            };
            set_if_changed(&is_online, false);
            timer::sleep(pause).await;
        }
    }

    /// Returns when the connection is lost.
    async fn receive(self, changes: &mut UnboundedReceiver<Change>) -> Option<()> {
        let url = format!(
            "{}/live",
            window().location().origin().ok()?.replacen("http", "ws", 1)
        );
        let mut socket = WebSocket::open(&url).ok()?;
        let mut is_watching = false;
        loop {
            let next = select(socket.next(), changes.next());
            let Either::Left((next, _)) = select(next, pin!(timer::sleep(SILENCE))).await else {
                return None;
            };
            match next {
                Either::Left((message, _)) => {
                    let Message::Text(events) = message?.ok()? else {
                        continue;
                    };
                    let events: Vec<Event> = from_json(&events)?;
                    events
                        .into_iter()
                        .for_each(|event| untrack(|| self.apply(event)));
                }
                Either::Right((Some(Change::Session), _)) => is_watching = false,
                Either::Right((Some(Change::Network) | None, _)) => return None,
            }
            if !std::mem::replace(&mut is_watching, true) {
                socket
                    .send(Message::Text(
                        serde_json::to_string(&untrack(|| self.watch())).ok()?,
                    ))
                    .await
                    .ok()?;
            }
        }
    }

    fn watch(self) -> Watch {
        let session_id = self.chat.wanted.get();
        let from = self
            .chat
            .first_entry()
            .filter(|_| session_id == self.chat.session_id());
        Watch { session_id, from }
    }

    fn apply(self, event: Event) {
        let chat = self.chat;
        match event {
            Event::Hello { build } => {
                if !self.connection.is_online.get() {
                    self.connection.is_online.set(true);
                    // What failed while offline is old news.
                    self.toasts.dismiss_error();
                }
                if document()
                    .document_element()
                    .and_then(|html| html.get_attribute("data-build"))
                    != Some(build)
                {
                    _ = window().location().reload();
                }
            }
            Event::Workspace(workspace) => {
                let open = chat.session_id();
                if let Some(session) = workspace
                    .sessions
                    .iter()
                    .find(|session| Some(&session.session_id) == open.as_ref())
                {
                    set_if_changed(&chat.session, Some(session.clone()));
                }
                set_if_changed(&self.workspace, workspace);
            }
            Event::Toolbox(toolbox) => set_if_changed(&self.toolbox, toolbox),
            Event::Chat(whole) => chat.show(*whole),
            Event::ChatGone(id) => {
                chat.session.set(None);
                chat.missing.set(Some(id));
            }
            Event::Entry(entry) => {
                self.attention.note(&entry);
                chat.show_entry(*entry);
            }
            Event::EntryGone(id) => chat.entries.write().retain(|slot| slot.id != id),
            Event::Agent(agent) => set_if_changed(&chat.agent, agent),
            Event::Chips(chips) => set_if_changed(&chat.chips, chips),
            Event::Checkout(summary) => set_if_changed(&chat.checkout, summary),
            Event::Verdict(session_id, headline) => {
                self.attention.note_verdict(&session_id, headline)
            }
            Event::RunsChanged => self.connection.runs_changed.notify(),
            Event::Heartbeat => {}
        }
    }
}
