//! One item of the transcript.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use leptos::prelude::*;
use web_sys::Element;

use super::{
    Outbox,
    agent_work::{permission, plan, tool_call},
};
use crate::{
    model::{
        live::{BLOCK_END, Entry},
        message::{Body, Delivery, MessageId, UserMessage},
    },
    rpc,
    ui::{
        kit::{Erase, Icon, button, each, when},
        run::QuickActionRunCard,
        state::{App, use_app},
    },
};

#[component]
pub fn EntryView(entry: Signal<Entry>) -> impl IntoView {
    let app = use_app();
    let body = entry.read_untracked().message.body.clone();
    match body {
        Body::QuickActionRun(_) => view! { <QuickActionRunCard entry in_chat=true /> }.erase(),
        Body::Assistant { .. } => view! { <div data-role="assistant">{markdown(app, entry)}</div> }.erase(),
        Body::Thought { .. } => view! {
            <details class="step" data-role="thought">
                <summary>"Thinking"</summary>
                <div class="muted">{markdown(app, entry)}</div>
            </details>
        }
        .erase(),
        _ => (move || {
            let message = entry.read().message.clone();
            match message.body {
                Body::User(said) => prompt(app, message.id, said),
                Body::Notice { text, retry, daemons_of } => {
                    notice(app, message.id, text, retry, daemons_of.is_some())
                }
                Body::Plan { steps } => plan(steps),
                Body::ToolCall { call } => tool_call(app, call),
                Body::Permission { request, answer } => permission(app, message.id, request, answer),
                _ => ().erase(),
            }
        })
        .erase(),
    }
}

fn markdown(app: App, entry: Signal<Entry>) -> AnyView {
    let copy_code = move |event: leptos::ev::MouseEvent| {
        let clicked = event_target::<Element>(&event);
        let code = clicked.next_element_sibling().filter(|_| clicked.has_attribute("data-copy"));
        if let Some(text) = code.and_then(|code| code.text_content()) {
            app.copy(&text);
        }
    };
    let blocks =
        move || entry.read().html.split_terminator(BLOCK_END).map(String::from).enumerate().collect();
    let key = |(place, html): &(usize, String)| {
        format!("{place} {:x}", BuildHasherDefault::<DefaultHasher>::new().hash_one(html))
    };
    view! {
        <div class="markdown" on:click=copy_code>{each(blocks, key, |(_, html)| view! { <div inner_html=html></div> })}</div>
    }
    .erase()
}

fn resend(app: App, id: MessageId) {
    app.call_once(format!("resend {id}"), rpc::resend_prompt(app.session_id(), id));
}

fn prompt(app: App, id: MessageId, said: UserMessage) -> AnyView {
    let outbox = expect_context::<Outbox>();
    let (text, delivery) = (said.content.text().to_owned(), said.delivery);
    let withdraw = move || outbox.withdraw(app, id, &said);
    let send = move || resend(app, id);
    let state = (delivery != Delivery::Sent).then(|| {
        view! {
            <div class="buttons end">
                <span class="hint">{if delivery == Delivery::Queued { "Queued" } else { "Not sent to an agent" }}</span>
                {when(move || delivery == Delivery::Unsent && app.has_agent(), move || button("quiet", None, "Send now", send))}
                {button("quiet", None, "Withdraw", withdraw)}
            </div>
        }
    });
    view! { <div class="said" class:queued=delivery == Delivery::Queued data-role="user"><p>{text}</p> {state}</div> }.erase()
}

fn notice(app: App, id: MessageId, text: String, retry: Option<MessageId>, has_daemons: bool) -> AnyView {
    let offer = retry.map(|prompt| button("", Some(Icon::Again), "Retry", move || resend(app, prompt)));
    let end = (has_daemons && !untrack(|| app.is_minimal())).then(|| {
        button("", Some(Icon::Stop), "End it too", move || {
            app.call(rpc::end_agents_daemons(app.session_id(), id))
        })
    });
    view! { <div class="notice" class:problem=retry.is_some() data-role="notice"><p>{text}</p> {offer} {end}</div> }
        .erase()
}
