//! Where the person writes.

use leptos::{ev, prelude::*, task::spawn_local};
use leptos_use_media_query::use_media_query;

use super::{
    command_line::{CommandHint, CommandLine},
    completions::Completions,
    outbox::Outbox,
};
use crate::{
    model::{agent::Picker, ids::SessionId, page::Page},
    rpc,
    ui::{
        kit::{
            Button, Checkbox, Confirm, Dialogs, Icon, Listbox, Select, SelectOption, dom,
            move_highlight,
        },
        quick_actions::use_presser,
        state::{Draft, OpenChat, use_workspace},
    },
};

/// Safari ends a composition first, and then reports its Enter with this key code.
const COMPOSITION_KEY: u32 = 229;
/// While the person types, the server is told so this often.
const TELL_EVERY_MS: u64 = 20_000;

#[component]
pub fn Composer(session_id: SessionId) -> impl IntoView {
    let chat = expect_context::<OpenChat>();
    let draft = expect_context::<Draft>();
    let outbox = expect_context::<Outbox>();
    let list = Completions::new();
    let line = CommandLine::new(&session_id);
    let presser = use_presser();
    let dialogs = expect_context::<Dialogs>();
    let has_mouse = use_media_query("(pointer: fine)");
    let is_restored = RwSignal::new(false);
    Effect::new(move || {
        draft.is_composing.set_value(false);
        // `public/drafts.js` puts the stored draft back.
        dom::dispatch("composer-shown");
        is_restored.set(true);
        list.follow_slash();
        untrack(|| line.restore());
        // On a phone this would raise the keyboard unasked.
        if has_mouse.get_untracked() {
            request_animation_frame(move || focus_unless_busy(draft));
        }
    });
    Effect::new(move || _ = is_restored.get().then(|| outbox.settle()));

    let send_message = move || {
        outbox.send(draft.text());
        draft.set("");
        chat.scroll_to_end();
    };
    let send = move || {
        if draft.text().trim().is_empty() {
            return;
        }
        if line.is_open() {
            line.run(&presser);
        } else if chat.awaits_secret() {
            dialogs.open(move || view! {
                <Confirm
                    title="Send this to the agent?".into()
                    text="A command is waiting for a password. If this is the password, cancel, and type it on that command's card."
                    verb="Send"
                    on_confirm=send_message
                />
            });
        } else {
            send_message();
        }
    };
    let on_key = move |event: ev::KeyboardEvent| {
        if event.is_composing()
            || event.key_code() == COMPOSITION_KEY
            || event.shift_key()
            || event.alt_key()
            || move_highlight(&event, list.highlighted, list.choices.with(Vec::len))
        {
            return;
        }
        match event.key().as_str() {
            "Enter" if list.is_open() => list.choose_highlighted(),
            "Tab" if list.lists_files() => list.choose_highlighted(),
            "Enter" if !event.ctrl_key() && !event.meta_key() => send(),
            "Escape" if list.is_open() => list.close(),
            _ if line.takes(&event) => {}
            _ => return,
        }
        event.prevent_default();
    };
    view! {
        <div class="composer">
            <Show when=move || list.is_open()>
                <Listbox
                    id="slash"
                    choices=list.choices
                    highlighted=list.highlighted
                    on_choose=Callback::new(move |index| list.choose(index))
                />
            </Show>
            <div class="composer-box" class:command=move || line.is_open()>
                <TextBox session_id list line on:keydown=on_key />
                // `public/images.js` fills it.
                <div class="attached" role="status"></div>
                <div class="composer-foot">
                    <Show when=move || line.is_open() fallback=|| view! { <AgentControls /> }>
                        <CommandHint line />
                    </Show>
                    <button id="send" type="button" class="button primary" on:click=move |_| send()>
                        {move || if line.is_open() { "Run" } else { "Send" }}
                    </button>
                </div>
            </div>
        </div>
    }
    .into_any()
}

#[component]
fn TextBox(session_id: SessionId, list: Completions, line: CommandLine) -> impl IntoView {
    let draft = expect_context::<Draft>();
    let invitation = if use_workspace().read_untracked().minimal_ui {
        "Write a message, or type / for actions"
    } else {
        "Message, / for actions, ! for shell"
    };
    let told_at = StoredValue::new(0);
    let id = StoredValue::new(session_id.clone());
    let before_input = move |event| {
        draft.typed_at.set_value(dom::now_ms());
        line.begin_on_bang(&event);
        if !line.is_open() {
            draft.set_apart_from_offer(&event);
        }
    };
    let after_input = move |event: ev::Event| {
        let is_message = !untrack(|| line.is_open());
        if is_message {
            list.follow(&event);
        } else {
            list.close();
        }
        let is_prose = || !draft.text().is_empty() && !draft.text().starts_with('/');
        if is_message
            && event.is_trusted()
            && dom::now_ms() > told_at.get_value() + TELL_EVERY_MS
            && is_prose()
        {
            told_at.set_value(dom::now_ms());
            spawn_local(async move { _ = rpc::expect_prompt(id.get_value()).await });
        }
        line.note_text();
    };
    view! {
        <textarea
            node_ref=draft.element
            rows="1"
            aria-label="Message"
            placeholder=move || { if line.is_open() { "Type a shell command" } else { invitation } }
            aria-describedby=move || line.is_open().then_some("command-hint")
            spellcheck=move || line.is_open().then_some("false")
            autocapitalize=move || line.is_open().then_some("off")
            data-draft=format!("draft:{session_id}")
            aria-controls=move || list.is_open().then_some("slash")
            aria-activedescendant=move || {
                list.is_open().then(|| format!("slash-{}", list.highlighted.get()))
            }
            on:beforeinput=before_input
            on:input=after_input
            on:keyup=move |_| list.close_if_caret_left()
            on:click=move |_| list.close_if_caret_left()
            on:blur=move |_| list.close_files()
            on:compositionstart=move |_| draft.is_composing.set_value(true)
            on:compositionend=move |_| draft.is_composing.set_value(false)
        ></textarea>
    }
}

/// Leaves the focus alone if it is on another part of the page, though not if it is in the sidebar.
fn focus_unless_busy(draft: Draft) {
    if document()
        .active_element()
        .and_then(|focused| focused.closest("main").ok()?)
        .is_none()
    {
        _ = draft
            .element
            .get_untracked()
            .map(|composer| composer.focus());
    }
}

#[component]
fn AgentControls() -> impl IntoView {
    let chat = expect_context::<OpenChat>();
    let draft = expect_context::<Draft>();
    let workspace = use_workspace();
    let presser = use_presser();
    let auto_verify = Signal::derive(move || {
        chat.session
            .read()
            .as_ref()
            .is_some_and(|session| session.auto_verify)
    });
    // The two that matter most come first, and their values say what they are.
    let is_main = |name: &str| name == "Model" || name.ends_with("Mode");
    let pickers = Memo::new(move |_| {
        let (mut main, others): (Vec<_>, Vec<_>) = chat
            .agent
            .get()
            .offer
            .pickers
            .into_iter()
            .partition(|picker| is_main(&picker.name));
        main.extend(others);
        main
    });
    let picker = move |Picker {
                           id,
                           name,
                           current,
                           choices,
                           ..
                       }| {
        let prefix = if is_main(&name) {
            String::new()
        } else {
            format!("{name}: ")
        };
        let options: Vec<_> = choices
            .into_iter()
            .map(|choice| {
                SelectOption::new(
                    choice.value,
                    [&*prefix, choice.name.trim_start_matches(&prefix)].concat(),
                )
            })
            .collect();
        view! {
            <Select
                label=name
                options
                value=current
                on_choose=move |value| chat.pick(id.clone(), value)
            />
        }
    };
    let stop = move || {
        chat.stop_agent();
        draft.focus();
    };
    view! {
        <div class="buttons grow">
            <Show when=move || !workspace.read().agent_attached>
                <p class="hint">
                    "No agent is attached, so messages are only stored. "
                    <Show when=move || !workspace.read().minimal_ui>
                        <a href=Page::AgentSettings.path()>"Attach an agent"</a>
                    </Show>
                </p>
            </Show>
            {move || pickers.get().into_iter().map(picker).collect_view()}
            <Show when=move || workspace.read().agent_attached && presser.can_verify()>
                <Checkbox
                    label="Verify after each turn"
                    checked=auto_verify
                    on_change=move |is_on| chat.set_auto_verify(is_on)
                />
            </Show>
        </div>
        <Show when=move || chat.is_agent_busy()>
            <Button class="stop-agent" icon=Icon::Stop on_click=stop>
                "Stop the agent"
            </Button>
        </Show>
    }
}
