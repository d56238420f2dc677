//! Typing to a running command.
//!
//! Each key is sent at once, and the box keeps nothing: the command's own terminal shows what is
//! typed, unless that is a password.

use leptos::{ev, html, prelude::*};
use wasm_bindgen::JsCast;

use crate::{
    model::{
        ids::RunId,
        run::{Awaited, Run},
    },
    rpc,
    ui::{
        kit::{Button, Dialogs, Icon, Requests, dom},
        state::{Draft, OpenChat},
    },
};

/// A card that comes later than this after a press in this tab is another's.
const OWN_START_MS: u64 = 60_000;
/// Someone who has typed a message this lately is not interrupted.
const TYPING_MS: u64 = 1000;
/// Those that a phone's keyboard lacks: the label, the name, and what is sent.
const BUTTONS: [(&str, &str, &str); 10] = [
    ("↑", "Up", "\x1b[A"),
    ("↓", "Down", "\x1b[B"),
    ("←", "Left", "\x1b[D"),
    ("→", "Right", "\x1b[C"),
    ("Tab", "Tab", "\t"),
    ("Esc", "Send Escape", "\x1b"),
    ("⌫", "Backspace", "\x7f"),
    ("Enter", "Enter", "\r"),
    ("Ctrl+C", "Ctrl+C", "\x03"),
    ("Ctrl+D", "Ctrl+D", "\x04"),
];

/// Sends one request at a time, so that keys keep their order.
#[derive(Clone, Copy)]
struct Keys {
    run_id: StoredValue<RunId>,
    /// `None` while no request is on its way.
    waiting: StoredValue<Option<String>>,
    /// A line is unfinished, or a password has been asked for and not given.
    is_in_line: StoredValue<bool>,
    /// Some did not arrive. Later ones would make another answer of it, so none is sent.
    are_lost: RwSignal<bool>,
    requests: Requests,
}

impl Keys {
    fn send(self, keys: &str) {
        if self.are_lost.get_untracked() {
            return;
        }
        self.is_in_line
            .set_value(keys.ends_with(|key: char| !key.is_control()) && !keys.starts_with('\x1b'));
        if let Some(waiting) = &mut *self.waiting.write_value() {
            return waiting.push_str(keys);
        }
        self.waiting.set_value(Some(keys.to_owned()));
        let run_id = self.run_id.get_value();
        self.requests.send(async move {
            let next = || {
                self.waiting
                    .try_update_value(|waiting| waiting.replace(String::new()))
                    .flatten()
            };
            let mut outcome = Ok(());
            while let Some(keys) = next().filter(|keys| !keys.is_empty() && outcome.is_ok()) {
                outcome = rpc::send_keys(run_id.clone(), keys).await;
            }
            self.waiting.try_set_value(None);
            self.are_lost.try_set(outcome.is_err());
            outcome
        });
    }
}

/// What a terminal sends for a key that types no character.
fn sequence_of(event: &ev::KeyboardEvent) -> Option<String> {
    let key = event.key();
    if event.meta_key() || event.alt_key() || event.is_composing() {
        return None;
    }
    let sequence = match key.as_bytes() {
        // Paste and the palette stay the page's.
        [letter @ b'a'..=b'z'] if event.ctrl_key() && !b"vk".contains(letter) => {
            return Some(char::from(letter & 0x1f).into());
        }
        b"Enter" => "\r",
        b"Backspace" => "\x7f",
        b"Tab" if !event.shift_key() => "\t",
        b"ArrowUp" => "\x1b[A",
        b"ArrowDown" => "\x1b[B",
        b"ArrowRight" => "\x1b[C",
        b"ArrowLeft" => "\x1b[D",
        b"Home" => "\x1b[H",
        b"End" => "\x1b[F",
        b"Delete" => "\x1b[3~",
        _ => return None,
    };
    Some(sequence.into())
}

/// Takes the focus when the command asks for a password, or first asks anything of the tab that
/// started it. Gives it back at the end. The signal says whether the box is still wanted.
fn follow_run(run: Memo<Run>, element: NodeRef<html::Textarea>, keys: Keys) -> RwSignal<bool> {
    let chat = expect_context::<OpenChat>();
    let draft = expect_context::<Draft>();
    let dialogs = expect_context::<Dialogs>();
    let is_shown = RwSignal::new(true);
    let is_running = Memo::new(move |_| run.read().is_running());
    let awaited = Memo::new(move |_| run.read().waiting_for);
    Effect::new(move |owes_focus: Option<bool>| {
        let now = dom::now_ms();
        let owes_focus = owes_focus.unwrap_or_else(|| {
            let started = std::mem::take(&mut *chat.started_with_input.write_value());
            now.saturating_sub(started) < OWN_START_MS && !run.read_untracked().long_running
        });
        let is_secret = awaited.get() == Some(Awaited::Secret);
        let is_busy =
            dialogs.is_open() || now.saturating_sub(draft.typed_at.get_value()) < TYPING_MS;
        // The rest of a message must not become an answer.
        let is_writing = !draft.text().is_empty()
            && draft
                .element
                .get_untracked()
                .is_some_and(|composer| dom::has_focus(&composer));
        if !is_busy && (is_secret || (owes_focus && !is_writing && awaited.get().is_some())) {
            dom::focus_soon(element);
        }
        keys.is_in_line
            .update_value(|is_in_line| *is_in_line |= is_secret);
        owes_focus && awaited.get().is_none()
    });
    Effect::new(move || {
        if is_running.get() {
            return;
        }
        // The rest of a password must not land in a message.
        if element
            .get_untracked()
            .is_some_and(|own| dom::has_focus(&own))
            && !keys.is_in_line.get_value()
        {
            draft.focus();
        }
        is_shown.set(false);
    });
    is_shown
}

#[component]
pub fn KeyInput(run: Memo<Run>) -> impl IntoView {
    let draft = expect_context::<Draft>();
    let keys = Keys {
        run_id: StoredValue::new(run.get_untracked().run_id),
        waiting: StoredValue::default(),
        is_in_line: StoredValue::default(),
        are_lost: RwSignal::default(),
        requests: expect_context(),
    };
    let element = NodeRef::<html::Textarea>::new();
    let is_shown = follow_run(run, element, keys);
    let send_typed = move || {
        if let Some(element) = element
            .get_untracked()
            .filter(|element| !element.value().is_empty())
        {
            keys.send(&element.value().replace('\n', "\r"));
            element.set_value("");
        }
    };
    let on_input = move |event: ev::Event| {
        if !event.unchecked_ref::<web_sys::InputEvent>().is_composing() {
            send_typed();
        }
    };
    let on_key = move |event: ev::KeyboardEvent| {
        if event.key() == "Escape" && !event.is_composing() {
            draft.focus();
        } else if let Some(sequence) = sequence_of(&event) {
            event.prevent_default();
            keys.send(&sequence);
        }
    };
    let invitation = move || match run.read().waiting_for {
        Some(Awaited::Secret) => "Type the password here",
        Some(Awaited::Answer) => "Type your answer here",
        None => "What you type here goes to the command",
    };
    let go_on = move || {
        keys.are_lost.set(false);
        dom::focus_soon(element);
    };
    view! {
        <Show when=move || is_shown.get()>
            <div class="card-keys">
                <label>
                    <Icon icon=Icon::Keys />
                    <textarea
                        node_ref=element
                        rows="1"
                        aria-label="Input for the command"
                        placeholder=invitation
                        class:secret=move || run.read().waiting_for == Some(Awaited::Secret)
                        autocomplete="off"
                        autocapitalize="off"
                        spellcheck="false"
                        on:input=on_input
                        on:compositionend=move |_| send_typed()
                        on:keydown=on_key
                    ></textarea>
                    <span class="hint for-keyboards">"The Escape key leaves"</span>
                </label>
                <KeyButtons on_key=move |key| {
                    send_typed();
                    keys.send(key);
                } />
            </div>
            <Show when=move || keys.are_lost.get()>
                <p class="card-notice" role="alert">
                    <Icon icon=Icon::Alert />
                    <span class="grow">
                        "Some keys may not have arrived, so no more are sent. Look at what it has, then go on."
                    </span>
                    <Button on_click=go_on>"Go on"</Button>
                </p>
            </Show>
        </Show>
    }
    .into_any()
}

#[component]
fn KeyButtons(#[prop(into)] on_key: Callback<(&'static str,)>) -> impl IntoView {
    let button = move |(label, name, sequence): (&'static str, &'static str, &'static str)| {
        // A phone keeps its keyboard up only while the box keeps the focus.
        view! {
            <button
                type="button"
                class="button"
                aria-label=name
                tabindex="-1"
                data-repeats=""
                on:mousedown=|event| event.prevent_default()
                on:click=move |_| on_key.run((sequence,))
            >
                {label}
            </button>
        }
    };
    view! {
        <div class="buttons" role="group" aria-label="Keys">
            {BUTTONS.map(button)}
        </div>
    }
}
