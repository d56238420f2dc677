//! Typing to a running command.
//!
//! Each key is sent at once, and the box keeps nothing: the command's own terminal shows what is
//! typed, unless that is a password.

use std::time::Duration;

use leptos::{ev, html, prelude::*};
use wasm_bindgen::JsCast;

use crate::{
    model::{ids::RunId, run::Run},
    rpc,
    ui::{
        kit::{Dialogs, Icon, Requests, dom},
        state::{Draft, OpenChat},
    },
};

/// A command that ends sooner never takes the focus.
const FOCUS_AFTER: Duration = Duration::from_millis(250);
/// A card that comes later than this after a press in this tab is another's.
const OWN_START_MS: u64 = 5000;
/// Those that a phone's keyboard lacks: the label, the name, and what is sent.
const BUTTONS: [(&str, &str, &str); 8] = [
    ("↑", "Up", "\x1b[A"),
    ("↓", "Down", "\x1b[B"),
    ("Tab", "Tab", "\t"),
    ("Esc", "Esc", "\x1b"),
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
    /// The last key left a line unfinished.
    is_in_line: StoredValue<bool>,
    requests: Requests,
}

impl Keys {
    fn send(self, keys: &str) {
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

/// Takes the focus when this tab has started the run, and gives it back at the end. The signal says
/// whether the box is still wanted.
fn follow_run(run: Memo<Run>, element: NodeRef<html::Textarea>, keys: Keys) -> RwSignal<bool> {
    let chat = expect_context::<OpenChat>();
    let draft = expect_context::<Draft>();
    let dialogs = expect_context::<Dialogs>();
    let is_shown = RwSignal::new(true);
    let is_running = Memo::new(move |_| run.read().is_running());
    let take_focus = move || {
        let is_free = draft.text().is_empty()
            && draft.command.read_untracked().is_none()
            && !dialogs.is_open();
        if is_free && is_running.try_get_untracked() == Some(true) {
            dom::focus_soon(element);
        }
    };
    Effect::new(move || {
        if is_running.get() {
            let started = std::mem::take(&mut *chat.started_with_input.write_value());
            if dom::now_ms().saturating_sub(started) < OWN_START_MS
                && !run.read_untracked().long_running
            {
                set_timeout(take_focus, FOCUS_AFTER);
            }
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
        if event.key() == "Escape" {
            draft.focus();
        } else if let Some(sequence) = sequence_of(&event) {
            event.prevent_default();
            keys.send(&sequence);
        }
    };
    let button = move |(label, name, sequence): (&'static str, &'static str, &'static str)| {
        // A phone keeps its keyboard up only while the box keeps the focus.
        view! {
            <button
                type="button"
                class="button quiet"
                aria-label=name
                tabindex="-1"
                data-repeats=""
                on:mousedown=|event| event.prevent_default()
                on:click=move |_| {
                    send_typed();
                    keys.send(sequence);
                }
            >
                {label}
            </button>
        }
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
                        placeholder="Type here to answer it. Esc leaves."
                        autocomplete="off"
                        autocapitalize="off"
                        spellcheck="false"
                        on:input=on_input
                        on:compositionend=move |_| send_typed()
                        on:keydown=on_key
                    ></textarea>
                </label>
                <div class="buttons" role="group" aria-label="Keys">
                    {BUTTONS.map(button)}
                </div>
            </div>
        </Show>
    }
    .into_any()
}
