//! Keeps the page current, over one WebSocket that comes back by itself.

use std::{pin::pin, time::Duration};

use futures::{
    SinkExt, StreamExt,
    channel::mpsc::{UnboundedReceiver, unbounded},
    future::{Either, select},
};
use gloo_net::websocket::{Message, futures::WebSocket};
use leptos::{prelude::*, task::spawn_local};

use super::attention;
use crate::{
    model::live::{Event, Watch},
    timer,
    ui::state::{App, refresh},
};

/// The server speaks every ten seconds at least. A connection that is silent for longer is dead.
const SILENCE: Duration = Duration::from_secs(25);

enum Nudge {
    SessionChanged,
    NetworkChanged,
}

pub fn connect(app: App) {
    let (nudge, mut nudges) = unbounded();
    for name in ["online", "offline"] {
        let nudge = nudge.clone();
        window_event_listener_untyped(name, move |_| _ = nudge.unbounded_send(Nudge::NetworkChanged));
    }
    Effect::watch(
        move || app.wanted_session.track(),
        move |(), _, _| _ = nudge.unbounded_send(Nudge::SessionChanged),
        false,
    );
    spawn_local(async move {
        let mut pause = Duration::ZERO;
        loop {
            converse(app, &mut nudges).await;
            pause = if app.is_online.get_untracked() {
                Duration::from_millis(200)
            } else {
                (pause * 2).min(Duration::from_secs(2))
            };
            refresh(&app.is_online, false);
            timer::sleep(pause).await;
        }
    });
}

/// Returns when the connection is lost.
async fn converse(app: App, nudges: &mut UnboundedReceiver<Nudge>) -> Option<()> {
    let url = format!("{}/live", window().location().origin().ok()?.replacen("http", "ws", 1));
    let mut socket = WebSocket::open(&url).ok()?;
    let mut is_watching = false;
    loop {
        let next = select(socket.next(), nudges.next());
        let Either::Left((next, _)) = select(next, pin!(timer::sleep(SILENCE))).await else { return None };
        match next {
            Either::Left((message, _)) => {
                let Message::Text(events) = message?.ok()? else { continue };
                serde_json::from_str::<Vec<Event>>(&events)
                    .ok()?
                    .into_iter()
                    .for_each(|event| apply(app, event));
            }
            Either::Right((Some(Nudge::SessionChanged), _)) => is_watching = false,
            Either::Right(_) => return None,
        }
        if !std::mem::replace(&mut is_watching, true) {
            let session_id = app.wanted_session.get_untracked();
            let from = app.first_entry().filter(|_| session_id == Some(untrack(|| app.session_id())));
            socket
                .send(Message::Text(serde_json::to_string(&Watch { session_id, from }).ok()?))
                .await
                .ok()?;
        }
    }
}

fn apply(app: App, event: Event) {
    match event {
        Event::Hello { build } => {
            if !app.is_online.get_untracked() {
                app.is_online.set(true);
                // What failed while offline is old news.
                app.toast.update(|toast| _ = toast.take_if(|toast| toast.is_error));
            }
            if document().document_element().and_then(|html| html.get_attribute("data-build")) != Some(build)
            {
                let _ = window().location().reload();
            }
        }
        Event::Workspace(workspace) => {
            let open = untrack(|| app.session_id());
            if let Some(session) = workspace.sessions.iter().find(|session| session.session_id == open) {
                refresh(&app.session, Some(session.clone()));
            }
            refresh(&app.workspace, workspace);
        }
        Event::Toolbox(toolbox) => refresh(&app.toolbox, toolbox),
        Event::Chat(chat) => app.show_chat(*chat),
        Event::ChatGone(id) => {
            app.session.set(None);
            app.missing_session.set(Some(id));
        }
        Event::Entry(entry) => {
            untrack(|| attention::note(app, &entry));
            app.show_entry(*entry);
        }
        Event::EntryGone(id) => app.entries.update(|slots| slots.retain(|slot| slot.0 != id)),
        Event::Agent(agent) => refresh(&app.agent, agent),
        Event::Chips(chips) => refresh(&app.chips, chips),
        Event::RunsChanged => app.runs_changed.notify(),
        Event::Heartbeat => {}
    }
}
