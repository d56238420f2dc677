//! Where the person writes. The text box owns its text, so hydration never overwrites early typing.

use leptos::{ev, html, prelude::*};

use super::Outbox;
use crate::{
    model::{agent::Picker, session::Phase},
    rpc,
    ui::{
        kit::{
            Choice, Erase, Fit, Icon, button, composer, dom, focus_composer, listbox, matching,
            scroll_to_end, select, set_apart_from_offer, set_draft, when,
        },
        quick_actions::action_choices,
        state::{App, refresh, use_app},
    },
};

fn send(app: App, outbox: Outbox) {
    if let Some(text) = composer().map(|composer| composer.value()).filter(|text| !text.trim().is_empty()) {
        outbox.send(app, text);
        set_draft("");
        scroll_to_end();
    }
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
    let outbox = expect_context::<Outbox>();
    let input = NodeRef::<html::Textarea>::new();
    let key = format!("draft:{}", untrack(|| app.session_id()));
    let is_composing = RwSignal::new(false);
    let is_restored = RwSignal::new(false);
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
    Effect::new(move || _ = is_restored.get().then(|| outbox.settle(app)));
    Effect::new(move || {
        let Some(input) = input.get() else { return };
        // `public/drafts.js` keeps the drafts.
        dom::announce("composer-shown");
        is_restored.set(true);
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
            "Enter" if !event.ctrl_key() && !event.meta_key() => send(app, outbox),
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
                    on:beforeinput=|event| set_apart_from_offer(&event)
                    data-composing=is_composing
                    on:compositionstart=move |_| is_composing.set(true)
                    on:compositionend=move |_| is_composing.set(false)
                ></textarea>
                <div class="composer-foot">
                    <AgentControls />
                    <button id="send" type="button" class="button primary" on:click=move |_| send(app, outbox)>"Send"</button>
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
