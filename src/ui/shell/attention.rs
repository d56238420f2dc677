//! Tells the person that a run has ended or the agent needs them, wherever they are looking.

use leptos::prelude::*;
use leptos_use_document_visibility::use_document_visibility;
use web_sys::{Notification, NotificationOptions, NotificationPermission};

use crate::{
    model::{ids::SessionId, live::Entry, message::Body, outcome::Status, run::Run},
    ui::{
        kit::{Toasts, dom},
        state::{Draft, OpenChat, use_workspace},
    },
};

const LONG_RUN_MS: u64 = 1000;

pub fn keep_title_current() {
    let chat = expect_context::<OpenChat>();
    let workspace = use_workspace();
    let visibility = use_document_visibility();
    Effect::new(move || {
        // Coming back clears what `notify` put there.
        visibility.track();
        let asking = (!workspace.read().asking.is_empty()).then(|| "Needs you".to_owned());
        let parts = [
            asking,
            chat.session.get().map(|session| session.name),
            Some("Quick Actions".into()),
        ];
        document().set_title(&parts.into_iter().flatten().collect::<Vec<_>>().join(" · "));
    });
}

#[derive(Clone, Copy)]
pub struct Attention {
    chat: OpenChat,
    draft: Draft,
    toasts: Toasts,
}

pub fn use_attention() -> Attention {
    Attention {
        chat: expect_context(),
        draft: expect_context(),
        toasts: expect_context(),
    }
}

impl Attention {
    pub fn note_verdict(self, session_id: &SessionId, headline: String) {
        notify(&headline, "The fix loop has ended", session_id.as_str());
        if self.chat.session_id().as_ref() == Some(session_id) {
            self.toasts.announce(headline);
        } else {
            self.toasts.note(headline);
        }
    }

    /// Looks at an entry that has just arrived, before it replaces the one on the page.
    pub fn note(self, entry: &Entry) {
        let id = entry.message.id;
        let is_new = self
            .chat
            .entries
            .read_untracked()
            .last()
            .is_none_or(|last| last.id < id);
        let was_running = self.chat.entry(id).is_some_and(|old| {
            old.read_untracked()
                .message
                .run()
                .is_some_and(Run::is_running)
        });
        match &entry.message.body {
            Body::QuickActionRun(run) if !run.is_running() && (is_new || was_running) => {
                self.toasts
                    .announce(format!("{}: {}", run.name, run.summary()));
                if let Some(text) = &run.follow_up {
                    self.draft.offer(text.clone());
                }
                // A loop has its verdict.
                if run.duration_ms >= LONG_RUN_MS && run.rerun_of.is_none() {
                    let mark = if run.status() == Status::Succeeded {
                        '✓'
                    } else {
                        '✗'
                    };
                    notify(
                        &format!("{mark} {}", run.name),
                        &run.summary(),
                        run.run_id.as_str(),
                    );
                }
            }
            Body::Permission {
                request,
                answer: None,
            } if is_new => {
                self.toasts
                    .announce(format!("The agent asks: {}", request.call.title));
                notify("? The agent asks", &request.call.title, &id.to_string());
            }
            _ => {}
        }
    }
}

/// Only while the tab is hidden. The tag makes one notification of those from several tabs.
fn notify(headline: &str, detail: &str, tag: &str) {
    if !document().hidden() {
        return;
    }
    document().set_title(&format!("{headline} · {detail}"));
    if dom::notification_permission() == Some(NotificationPermission::Granted) {
        let options = NotificationOptions::new();
        options.set_body(detail);
        options.set_tag(tag);
        _ = Notification::new_with_options(headline, &options);
    }
}
