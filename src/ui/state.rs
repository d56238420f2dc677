//! The state that every page shares. It lives at the root, so it outlives any task that touches it.

use leptos::{prelude::*, task::spawn_local};
use serde::{Deserialize, Serialize};

use crate::model::{
    action::Action,
    error::Result,
    live::{Chat, ChipState, Entry, EntryPage, Snapshot, Workspace},
    message::MessageId,
    project::Project,
    session::{AgentState, Session},
    toolbox::Toolbox,
};

/// A tab that stays open all day lets go of its oldest entries past this many.
const ENTRIES_KEPT: usize = 300;

/// Each entry is a signal of its own, so new output redraws one card and not the list.
pub type Slot = (MessageId, ArcRwSignal<Entry>);

#[derive(Clone)]
pub struct Toast {
    pub text: String,
    pub is_error: bool,
}

/// What the action editor is open on.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub enum Edited {
    New,
    Action(String),
}

#[derive(Clone, Copy)]
pub struct App {
    pub workspace: RwSignal<Workspace>,
    pub toolbox: RwSignal<Toolbox>,

    /// The session that the address names, and whether the server says that there is no such session.
    pub wanted_session: RwSignal<Option<String>>,
    pub missing_session: RwSignal<Option<String>>,
    /// The session that the signals below are about.
    pub session: RwSignal<Option<Session>>,
    pub entries: RwSignal<Vec<Slot>>,
    pub has_earlier: RwSignal<bool>,
    pub agent: RwSignal<AgentState>,
    pub chips: RwSignal<Vec<ChipState>>,

    pub editing: RwSignal<Option<Edited>>,
    /// The calls that are on their way, by what each is for.
    under_way: StoredValue<Vec<String>>,

    pub is_online: RwSignal<bool>,
    pub runs_changed: Trigger,
    /// Fires twice a second.
    pub tick: Trigger,

    pub toast: RwSignal<Option<Toast>>,
    /// Read out by screen readers.
    pub announcement: RwSignal<String>,
    pub dialog: RwSignal<Option<ViewFn>>,
    pub destination: RwSignal<Option<String>>,
    pub is_sidebar_open: RwSignal<bool>,
}

pub fn use_app() -> App {
    expect_context()
}

impl App {
    pub fn new(snapshot: Snapshot) -> Self {
        let app = Self {
            workspace: RwSignal::new(snapshot.workspace),
            toolbox: RwSignal::new(snapshot.toolbox),
            wanted_session: RwSignal::new(snapshot.chat.as_ref().map(|chat| chat.session.session_id.clone())),
            missing_session: RwSignal::default(),
            session: RwSignal::default(),
            entries: RwSignal::default(),
            has_earlier: RwSignal::default(),
            agent: RwSignal::default(),
            chips: RwSignal::default(),
            editing: RwSignal::default(),
            under_way: StoredValue::default(),
            is_online: RwSignal::new(true),
            runs_changed: Trigger::new(),
            tick: Trigger::new(),
            toast: RwSignal::default(),
            announcement: RwSignal::default(),
            dialog: RwSignal::default(),
            destination: RwSignal::default(),
            is_sidebar_open: RwSignal::default(),
        };
        if let Some(chat) = snapshot.chat {
            app.show_chat(chat);
        }
        app
    }

    pub fn show_chat(self, chat: Chat) {
        let slots = chat.page.entries.into_iter().map(|entry| match self.slot(entry.message.id) {
            Some(slot) => {
                let id = entry.message.id;
                refresh(&slot, entry);
                (id, slot)
            }
            None => (entry.message.id, ArcRwSignal::new(entry)),
        });
        self.entries.set(slots.collect());
        refresh(&self.has_earlier, chat.page.has_earlier);
        refresh(&self.agent, chat.agent);
        refresh(&self.chips, chat.chips);
        refresh(&self.session, Some(chat.session));
    }

    pub fn slot(self, id: MessageId) -> Option<ArcRwSignal<Entry>> {
        self.entries.with_untracked(|slots| {
            Some(slots[slots.binary_search_by_key(&id, |slot| slot.0).ok()?].1.clone())
        })
    }

    pub fn show_entry(self, entry: Entry) {
        let id = entry.message.id;
        if let Some(slot) = self.slot(id) {
            return refresh(&slot, entry);
        }
        let place = self.entries.with_untracked(|slots| slots.partition_point(|slot| slot.0 < id));
        if place == 0 && self.has_earlier.get_untracked() {
            return;
        }
        self.entries.update(|slots| {
            slots.insert(place, (id, ArcRwSignal::new(entry)));
            if slots.len() > ENTRIES_KEPT {
                slots.remove(0);
                self.has_earlier.set(true);
            }
        });
    }

    /// Ignored unless the page still begins where it was asked from.
    pub fn show_earlier(self, before: MessageId, page: EntryPage) {
        if self.first_entry() == Some(before) {
            let earlier = page.entries.into_iter().map(|entry| (entry.message.id, ArcRwSignal::new(entry)));
            self.entries.update(|slots| _ = slots.splice(0..0, earlier));
            self.has_earlier.set(page.has_earlier);
        }
    }

    pub fn first_entry(self) -> Option<MessageId> {
        self.entries.with_untracked(|slots| slots.first().map(|slot| slot.0))
    }

    pub fn is_minimal(self) -> bool {
        self.workspace.with(|workspace| workspace.minimal_ui)
    }

    pub fn has_agent(self) -> bool {
        self.workspace.with(|workspace| workspace.agent_attached)
    }

    pub fn session_id(self) -> String {
        self.session
            .with(|session| session.as_ref().map(|session| session.session_id.clone()).unwrap_or_default())
    }

    /// The project of the open session, or else of the one used last, or else the first.
    pub fn project(self) -> Option<Project> {
        let open = self.session.with(|session| session.as_ref().map(|session| session.project_id.clone()));
        self.workspace.with(|workspace| {
            let id = open.as_ref().or(workspace.sessions.first().map(|session| &session.project_id));
            workspace.projects.iter().find(|project| id.is_none_or(|id| *id == project.id)).cloned()
        })
    }

    pub fn project_id(self) -> String {
        self.project().map(|project| project.id).unwrap_or_default()
    }

    /// The actions that can be pressed in this project, up to `limit`.
    pub fn offered(self, limit: usize) -> Vec<Action> {
        let project_id = self.project_id();
        self.toolbox.with(|toolbox| {
            toolbox
                .actions
                .iter()
                .filter(|action| action.is_offered_in(&project_id))
                .take(limit)
                .cloned()
                .collect()
        })
    }

    pub fn action(self, id: &str) -> Option<Action> {
        self.toolbox.with(|toolbox| toolbox.actions.iter().find(|action| action.id == id).cloned())
    }

    pub fn chip(self, action_id: &str) -> Option<ChipState> {
        self.chips.with(|chips| chips.iter().find(|chip| chip.action_id == action_id).cloned())
    }

    pub fn go(self, path: impl Into<String>) {
        self.destination.set(Some(path.into()));
    }

    /// Opens the editor on a new action. What was typed for another waits for its return.
    pub fn write_action(self) {
        self.editing.set(Some(Edited::New));
        self.go("/settings/quick-actions");
    }

    pub fn say(self, text: impl Into<String>) {
        self.toast.set(Some(Toast { text: text.into(), is_error: false }));
    }

    pub fn complain(self, text: impl Into<String>) {
        self.toast.set(Some(Toast { text: text.into(), is_error: true }));
    }

    /// Browsers offer the clipboard only on localhost and over HTTPS.
    pub fn copy(self, text: &str) {
        let written = window().is_secure_context().then(|| window().navigator().clipboard().write_text(text));
        spawn_local(async move {
            match written {
                Some(written) if written.clone().await.is_ok() => self.say("Copied."),
                _ => self.complain("The browser did not allow copying. Select the text and copy it."),
            }
        });
    }

    /// Makes a call whose effect will arrive as an event. A failure is shown.
    pub fn call<T: 'static>(self, call: impl Future<Output = Result<T>> + 'static) {
        self.call_then(call, drop);
    }

    /// For what must not happen twice. On a slow link, a person presses again while nothing seems to happen.
    pub fn call_once<T: 'static>(self, purpose: String, call: impl Future<Output = Result<T>> + 'static) {
        if self.under_way.read_value().contains(&purpose) {
            return;
        }
        self.under_way.write_value().push(purpose.clone());
        self.call(async move {
            let outcome = call.await;
            self.under_way.write_value().retain(|other| *other != purpose);
            outcome
        });
    }

    pub fn call_then<T>(
        self,
        call: impl Future<Output = Result<T>> + 'static,
        then: impl FnOnce(T) + 'static,
    ) {
        spawn_local(async move {
            match call.await {
                Ok(value) => then(value),
                Err(error) => self.complain(error.message),
            }
        });
    }
}

/// Sets a signal only if that changes it, so that nothing is redrawn in vain.
pub fn refresh<T: PartialEq>(signal: &impl Update<Value = T>, value: T) {
    signal.maybe_update(|old| {
        let is_new = *old != value;
        *old = value;
        is_new
    });
}

pub fn session_path(session: &Session) -> String {
    format!("/sessions/{}", session.session_id)
}
