//! Where the person writes. The text box owns its text, so hydration never overwrites early typing.

use leptos::{ev, html, prelude::*, task::spawn_local};

use crate::{
    model::{agent::Picker, session::Phase},
    rpc,
    ui::{
        kit::{
            Choice, Erase, Fit, Icon, button, composer, dom, focus_composer, listbox, matching,
            scroll_to_end, select, when,
        },
        quick_actions::action_choices,
        state::{App, refresh, use_app},
    },
};

/// Announced as typing is, so that the draft is saved and the list follows.
fn set_draft(text: &str) {
    if let Some((composer, typed)) = composer().zip(web_sys::Event::new("input").ok()) {
        composer.set_value(text);
        typed.init_event_with_bubbles("input", true);
        let _ = composer.dispatch_event(&typed);
    }
}

fn send(app: App) {
    let Some(text) = composer().map(|composer| composer.value()).filter(|text| !text.trim().is_empty())
    else {
        return;
    };
    let session_id = app.session_id();
    set_draft("");
    scroll_to_end();
    spawn_local(async move {
        if let Err(error) = rpc::send_prompt(session_id.clone(), text.clone()).await {
            app.complain(error.message);
            let key = draft_key(&session_id);
            let draft =
                [text, dom::recall(&key).unwrap_or_default()].join("\n").trim_end_matches('\n').to_owned();
            dom::remember(&key, &draft);
            if untrack(|| app.session_id()) == session_id {
                set_draft(&draft);
            }
        }
    });
}

fn draft_key(session_id: &str) -> String {
    format!("draft:{session_id}")
}

/// The actions, and then the agent's own commands.
fn slash_choices(app: App) -> Vec<Choice> {
    let commands = app.agent.get().offer.commands.into_iter().map(|command| {
        let text = format!("/{} ", command.name);
        Choice::new(Icon::Bolt, &command.name, &command.description, move || set_draft(&text))
    });
    action_choices(app).into_iter().chain(commands).collect()
}

#[component]
pub fn Composer() -> impl IntoView {
    let app = use_app();
    let (input, key) = (NodeRef::<html::Textarea>::new(), draft_key(&untrack(|| app.session_id())));
    // What follows a leading slash, while the list is open.
    let (slash, highlighted) = (RwSignal::new(None::<String>), RwSignal::new(0));
    let shown = Memo::new_with_compare(
        move |_| {
            slash.get().map(|typed| matching(&slash_choices(app), &typed, Fit::Inside)).unwrap_or_default()
        },
        |_, _| true,
    );
    let is_listing = Memo::new(move |_| shown.with(|shown| !shown.is_empty()));
    let follow = move |text: String| {
        refresh(
            &slash,
            text.strip_prefix('/').filter(|rest| rest.len() < 200 && !rest.contains('\n')).map(String::from),
        );
        highlighted.set(0);
    };
    let stored = key.clone();
    Effect::new(move || {
        let Some(input) = input.get() else { return };
        if input.value().is_empty() {
            input.set_value(&dom::recall(&stored).unwrap_or_default());
        }
        follow(input.value());
        // On a phone this would raise the keyboard unasked.
        if window().match_media("(pointer: fine)").ok().flatten().is_some_and(|query| query.matches()) {
            dom::focus_soon("body:not(:has(main :focus)) textarea[data-draft]".into());
        }
    });
    let choose = Callback::new(move |index: usize| {
        if let Some(choice) = shown.get_untracked().get(index) {
            set_draft("");
            untrack(|| (choice.act)());
        }
    });
    let on_key = move |event: ev::KeyboardEvent| {
        // Safari ends a composition first, and then reports its Enter with this key code.
        let is_modified = event.shift_key() || event.alt_key();
        if event.is_composing()
            || event.key_code() == 229
            || is_modified
            || dom::arrow_through(&event, highlighted, shown.with(Vec::len))
        {
            return;
        }
        match event.key().as_str() {
            "Enter" if is_listing.get() => choose.run(highlighted.get()),
            "Enter" if !event.ctrl_key() && !event.meta_key() => send(app),
            "Escape" if is_listing.get() => slash.set(None),
            _ => return,
        }
        event.prevent_default();
    };
    view! {
        <div class="composer">
            {when(move || is_listing.get(), move || listbox("slash", shown.into(), highlighted, choose))}
            <div class="composer-box">
                <textarea
                    node_ref=input
                    rows="1"
                    aria-label="Message"
                    placeholder="Write a message, or type / for actions"
                    data-draft=key
                    aria-controls=move || is_listing.get().then_some("slash")
                    aria-activedescendant=move || is_listing.get().then(|| format!("slash-{}", highlighted.get()))
                    on:input=move |event| follow(event_target_value(&event))
                    on:keydown=on_key
                ></textarea>
                <div class="composer-foot">
                    <AgentControls />
                    <button id="send" type="button" class="button primary" on:click=move |_| send(app)>"Send"</button>
                </div>
            </div>
        </div>
    }
    .erase()
}

#[component]
fn AgentControls() -> impl IntoView {
    let app = use_app();
    let pickers = Memo::new(move |_| app.agent.read().offer.pickers.clone());
    let picker = move |Picker { id, name, current, choices, .. }| {
        let options: Vec<_> = choices.into_iter().map(|choice| (choice.value, choice.name)).collect();
        select(
            name,
            options.into(),
            current.into(),
            Box::new(move |value| app.call(rpc::pick_option(app.session_id(), id.clone(), value))),
        )
    };
    view! {
        <div class="buttons grow">
            {when(move || !app.has_agent(), move || view! {
                <p class="hint">
                    "No agent is attached, so messages are only stored. "
                    {when(move || !app.is_minimal(), || view! { <a href="/settings/agent">"Attach an agent"</a> })}
                </p>
            })}
            {move || pickers.get().into_iter().map(picker).collect_view()}
        </div>
        {when(move || app.agent.read().phase != Phase::Idle, move || {
            button("stop-agent", Some(Icon::Stop), "Stop the agent", move || {
                app.call(rpc::abort_turn(app.session_id()));
                focus_composer();
            })
        })}
    }
    .erase()
}
