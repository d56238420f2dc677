//! The session that is open, and what can be asked of its agent.

use leptos::{html, prelude::*};

use crate::{
    model::{
        agent::Answer,
        ids::{ActionId, RunId, SessionId},
        live::{Chat, Checkout, ChipState, Entry},
        message::MessageId,
        run::{Awaited, Run},
        session::{AgentState, Phase, Session},
    },
    rpc,
    ui::kit::{Requests, Toasts, set_if_changed},
};

/// A tab that stays open all day lets go of its oldest entries past this many.
const ENTRIES_KEPT: usize = 300;

/// Each entry is a signal of its own, so new output redraws one card and not the list.
#[derive(Clone)]
pub struct Slot {
    pub id: MessageId,
    /// It is a read or a search of the agent's.
    pub is_lookup: bool,
    pub entry: ArcRwSignal<Entry>,
}

impl From<Entry> for Slot {
    fn from(entry: Entry) -> Self {
        Self {
            id: entry.message.id,
            is_lookup: entry.message.is_lookup(),
            entry: ArcRwSignal::new(entry),
        }
    }
}

/// What a chip or the palette asks of a run's card.
#[derive(Clone, PartialEq)]
pub enum CardRequest {
    Reveal(RunId),
    Search(RunId),
}

#[derive(Clone, Copy)]
pub struct OpenChat {
    /// The session that the address names.
    pub wanted: RwSignal<Option<SessionId>>,
    /// The last one that the server said does not exist.
    pub missing: RwSignal<Option<SessionId>>,
    /// The session that the rest is about.
    pub session: RwSignal<Option<Session>>,
    pub entries: RwSignal<Vec<Slot>>,
    pub has_earlier: RwSignal<bool>,
    pub agent: RwSignal<AgentState>,
    pub chips: RwSignal<Vec<ChipState>>,
    /// The branch and the number of uncommitted files.
    pub checkout: RwSignal<Checkout>,
    pub card_request: RwSignal<Option<CardRequest>>,
    /// When this tab last started a command that takes keys, whose card then gets the focus.
    pub started_with_input: StoredValue<u64>,
    pub transcript: NodeRef<html::Section>,
    requests: Requests,
    toasts: Toasts,
}

impl OpenChat {
    pub(super) fn new(chat: Option<Chat>) -> Self {
        let open = Self {
            wanted: RwSignal::new(chat.as_ref().map(|chat| chat.session.session_id.clone())),
            missing: RwSignal::default(),
            session: RwSignal::default(),
            entries: RwSignal::default(),
            has_earlier: RwSignal::default(),
            agent: RwSignal::default(),
            chips: RwSignal::default(),
            checkout: RwSignal::default(),
            card_request: RwSignal::default(),
            started_with_input: StoredValue::default(),
            transcript: NodeRef::new(),
            requests: expect_context(),
            toasts: expect_context(),
        };
        if let Some(chat) = chat {
            open.show(chat);
        }
        open
    }

    pub fn session_id(self) -> Option<SessionId> {
        self.session
            .read()
            .as_ref()
            .map(|session| session.session_id.clone())
    }

    pub fn is_agent_busy(self) -> bool {
        self.agent
            .with(|agent| agent.phase != Phase::Idle || agent.fixing.is_some())
    }

    pub fn chip(self, action_id: &ActionId) -> Option<ChipState> {
        self.chips
            .read()
            .iter()
            .find(|chip| chip.action_id == *action_id)
            .cloned()
    }

    pub fn last_run(self) -> Option<Run> {
        self.entries
            .read()
            .iter()
            .rev()
            .find_map(|slot| slot.entry.read().message.run().cloned())
    }

    pub fn awaits_secret(self) -> bool {
        let awaits = |slot: &Slot| {
            slot.entry
                .read()
                .message
                .run()
                .is_some_and(|run| run.waiting_for == Some(Awaited::Secret))
        };
        self.entries.read().iter().any(awaits)
    }

    pub fn entry(self, id: MessageId) -> Option<ArcRwSignal<Entry>> {
        let slots = self.entries.read_untracked();
        Some(
            slots[slots.binary_search_by_key(&id, |slot| slot.id).ok()?]
                .entry
                .clone(),
        )
    }

    pub fn first_entry(self) -> Option<MessageId> {
        self.entries.read_untracked().first().map(|slot| slot.id)
    }

    pub fn show(self, chat: Chat) {
        let slots = chat
            .page
            .entries
            .into_iter()
            .map(|new| match self.entry(new.message.id) {
                Some(entry) => {
                    let (id, is_lookup) = (new.message.id, new.message.is_lookup());
                    set_if_changed(&entry, new);
                    Slot {
                        id,
                        is_lookup,
                        entry,
                    }
                }
                None => new.into(),
            });
        self.entries.set(slots.collect());
        set_if_changed(&self.has_earlier, chat.page.has_earlier);
        set_if_changed(&self.agent, chat.agent);
        set_if_changed(&self.chips, chat.chips);
        set_if_changed(&self.checkout, chat.checkout);
        set_if_changed(&self.session, Some(chat.session));
    }

    pub fn show_entry(self, entry: Entry) {
        let id = entry.message.id;
        if let Some(known) = self.entry(id) {
            return set_if_changed(&known, entry);
        }
        let index = self
            .entries
            .read_untracked()
            .partition_point(|slot| slot.id < id);
        if index == 0 && self.has_earlier.get_untracked() {
            return;
        }
        self.entries.update(|slots| {
            slots.insert(index, entry.into());
            if slots.len() > ENTRIES_KEPT {
                slots.remove(0);
                self.has_earlier.set(true);
            }
        });
    }

    pub fn load_earlier(self) {
        let Some((session_id, before)) = self.session_id().zip(self.first_entry()) else {
            return;
        };
        self.requests.send(async move {
            let page = rpc::earlier_entries(session_id, before).await?;
            // The transcript may have been replaced meanwhile.
            if self.first_entry() == Some(before) {
                self.entries.update(|slots| {
                    _ = slots.splice(0..0, page.entries.into_iter().map(Slot::from))
                });
                self.has_earlier.set(page.has_earlier);
            }
            Ok(())
        });
    }

    /// The transcript is laid out from the bottom, where its scroll position is zero.
    pub fn scroll_to_end(self) {
        if let Some(transcript) = self.transcript.get_untracked() {
            transcript.set_scroll_top(0);
        }
    }

    pub fn stop_agent(self) {
        if let Some(session_id) = self.session_id() {
            self.requests.send(rpc::abort_turn(session_id));
        }
    }

    pub fn verify(self) {
        if let Some(session_id) = self.session_id() {
            self.scroll_to_end();
            self.requests
                .send_once("verify".into(), rpc::start_verify(session_id));
        }
    }

    pub fn set_auto_verify(self, is_on: bool) {
        if let Some(session_id) = self.session_id() {
            let id = session_id.clone();
            let show = move |is_on| {
                self.session.update(|session| {
                    session
                        .iter_mut()
                        .filter(|open| open.session_id == id)
                        .for_each(|open| open.auto_verify = is_on)
                });
            };
            show(is_on);
            self.requests.send(async move {
                rpc::set_auto_verify(session_id, is_on)
                    .await
                    .inspect_err(|_| show(!is_on))
            });
        }
    }

    pub fn restart_agent(self) {
        if let Some(session_id) = self.session_id() {
            self.requests.send(async move {
                rpc::restart_agent(session_id)
                    .await
                    .map(|()| self.toasts.note("The agent starts anew."))
            });
        }
    }

    pub fn pick(self, picker_id: String, value: String) {
        if let Some(session_id) = self.session_id() {
            self.requests
                .send(rpc::pick_option(session_id, picker_id, value));
        }
    }

    pub fn answer(self, question: MessageId, answer: Answer) {
        if let Some(session_id) = self.session_id() {
            self.requests.send_once(
                format!("answer {question}"),
                rpc::answer_question(session_id, question, answer),
            );
        }
    }

    pub fn resend(self, prompt: MessageId) {
        if let Some(session_id) = self.session_id() {
            self.requests.send_once(
                format!("resend {prompt}"),
                rpc::resend_prompt(session_id, prompt),
            );
        }
    }

    pub fn end_daemons(self, notice: MessageId) {
        if let Some(session_id) = self.session_id() {
            self.requests
                .send(rpc::end_agents_daemons(session_id, notice));
        }
    }
}
