//! Tells the person that a run has ended or the agent needs them, wherever they are looking.

use leptos::prelude::*;
use web_sys::{Notification, NotificationOptions};

use crate::{
    model::{live::Entry, message::Body, run::Run},
    ui::{
        kit::{dom, offer_in_draft},
        state::App,
    },
};

const LONG_RUN_MS: u64 = 1000;

fn title(app: App) -> String {
    let asking = (!app.workspace.read().asking.is_empty()).then(|| "Needs you".to_owned());
    let parts = [asking, app.session.get().map(|session| session.name), Some("Quick Actions".into())];
    parts.into_iter().flatten().collect::<Vec<_>>().join(" · ")
}

pub fn watch_title(app: App) {
    Effect::new(move || document().set_title(&title(app)));
    window_event_listener_untyped("visibilitychange", move |_| {
        if !document().hidden() {
            document().set_title(&untrack(|| title(app)));
        }
    });
}

/// Looks at an entry that has just arrived, before it replaces the one on the page.
pub fn note(app: App, entry: &Entry) {
    let id = entry.message.id;
    let is_new = app.entries.with(|slots| slots.last().is_none_or(|last| last.0 < id));
    let was_running =
        app.slot(id).is_some_and(|slot| slot.with(|old| old.message.run().is_some_and(Run::is_running)));
    match &entry.message.body {
        Body::QuickActionRun(run) if !run.is_running() && (is_new || was_running) => {
            app.announcement.set(format!("{}: {}", run.name, run.summary()));
            if let Some(text) = &run.follow_up {
                offer_in_draft(text.clone());
            }
            if run.duration_ms >= LONG_RUN_MS {
                call_back(
                    &format!("{} {}", if run.success { '✓' } else { '✗' }, run.name),
                    &run.summary(),
                    &run.run_id,
                );
            }
        }
        Body::Permission { request, answer: None } if is_new => {
            app.announcement.set(format!("The agent asks: {}", request.call.title));
            call_back("? The agent asks", &request.call.title, &id.to_string());
        }
        _ => {}
    }
}

/// The tag makes one notification of those from several tabs.
fn call_back(headline: &str, detail: &str, tag: &str) {
    if !document().hidden() {
        return;
    }
    document().set_title(&format!("{headline} · {detail}"));
    if dom::notification_permission() == Some(web_sys::NotificationPermission::Granted) {
        let options = NotificationOptions::new();
        options.set_body(detail);
        options.set_tag(tag);
        let _ = Notification::new_with_options(headline, &options);
    }
}
