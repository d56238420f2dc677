//! One item of the transcript.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use leptos::{ev, prelude::*};
use web_sys::Element;

use super::{
    agent_work::{Plan, ToolCallStep},
    outbox::Outbox,
    question::Question,
    report::Report,
};
use crate::{
    model::{
        live::{BLOCK_END, Entry},
        message::{Body, Delivery, Message, MessageId, UserMessage},
        shell_block,
    },
    ui::{
        kit::{Button, Icon, Toasts},
        run::QuickActionRunCard,
        state::{CommandMode, Draft, OpenChat, use_workspace},
    },
};

/// A message never changes its role. Those that stream follow the signal themselves; others are
/// drawn anew.
#[component]
pub fn EntryView(#[prop(into)] entry: Signal<Entry>) -> impl IntoView {
    let report = move |id, role| {
        let html = Signal::derive(move || entry.read().html.clone());
        view! { <Report id=Some(id) role html /> }.into_any()
    };
    let draw = move |Entry {
                         message: Message { id, body, .. },
                         html,
                         changed_lines,
                         ..
                     }| match body {
        Body::QuickActionRun(_) => view! { <QuickActionRunCard entry in_chat=true /> }.into_any(),
        Body::Assistant { .. } => view! {
            <div data-role="assistant">
                <Markdown entry />
            </div>
        }
        .into_any(),
        Body::Thought { .. } => view! {
            <details class="step" data-role="thought">
                <summary>"Thinking"</summary>
                <div class="muted">
                    <Markdown entry />
                </div>
            </details>
        }
        .into_any(),
        Body::User(prompt) => view! { <Prompt id prompt html /> }.into_any(),
        Body::Notice {
            text,
            retry,
            daemons_of,
        } => view! { <Notice id text retry has_daemons=daemons_of.is_some() /> }.into_any(),
        Body::Changes(_) => report(id, "changes"),
        Body::Verdict(_) => report(id, "verdict"),
        Body::Verification(_) => report(id, "verification"),
        Body::Plan { steps } => view! { <Plan steps /> }.into_any(),
        Body::ToolCall { call } => {
            view! { <ToolCallStep call details=html changed_lines /> }.into_any()
        }
        Body::Permission { request, answer } => {
            view! { <Question id request answer details=html /> }.into_any()
        }
    };
    let first = entry.get_untracked();
    if matches!(
        first.message.body,
        Body::QuickActionRun(_)
            | Body::Assistant { .. }
            | Body::Thought { .. }
            | Body::Changes(_)
            | Body::Verdict(_)
    ) {
        draw(first)
    } else {
        (move || draw(entry.get())).into_any()
    }
}

#[component]
fn Markdown(entry: Signal<Entry>) -> impl IntoView {
    let toasts = expect_context::<Toasts>();
    let draft = expect_context::<Draft>();
    let use_code = move |event: ev::MouseEvent| {
        let clicked = event_target::<Element>(&event);
        let code = clicked
            .parent_element()
            .and_then(|buttons| buttons.next_element_sibling()?.text_content());
        match code {
            Some(code) if clicked.has_attribute("data-copy") => toasts.copy(&code),
            Some(code) if clicked.has_attribute("data-shell") => {
                draft.begin_command(&shell_block::commands_in(&code), CommandMode::default())
            }
            _ => {}
        }
    };
    let blocks = move || {
        entry
            .read()
            .html
            .split_terminator(BLOCK_END)
            .map(String::from)
            .enumerate()
            .collect::<Vec<_>>()
    };
    let key = |block: &(usize, String)| BuildHasherDefault::<DefaultHasher>::new().hash_one(block);
    view! {
        <div class="markdown" on:click=use_code>
            <For each=blocks key let((_, html))>
                <div inner_html=html></div>
            </For>
        </div>
    }
    .into_any()
}

#[component]
fn Prompt(id: MessageId, prompt: UserMessage, html: String) -> impl IntoView {
    let chat = expect_context::<OpenChat>();
    let outbox = expect_context::<Outbox>();
    let workspace = use_workspace();
    let is_queued = prompt.delivery == Delivery::Queued;
    let controls = (prompt.delivery != Delivery::Sent).then(|| {
        view! {
            <div class="buttons end">
                <span class="hint">
                    {if is_queued { "Queued" } else { "Not sent to an agent" }}
                </span>
                <Show when=move || !is_queued && workspace.read().agent_attached>
                    <Button class="quiet" on_click=move || chat.resend(id)>
                        "Send now"
                    </Button>
                </Show>
                <Button class="quiet" on_click=move || outbox.withdraw(id, &prompt)>
                    "Withdraw"
                </Button>
            </div>
        }
    });
    view! {
        <div class="said" class:queued=is_queued data-role="user">
            <p inner_html=html></p>
            {controls}
        </div>
    }
}

#[component]
fn Notice(
    id: MessageId,
    text: String,
    retry: Option<MessageId>,
    has_daemons: bool,
) -> impl IntoView {
    let chat = expect_context::<OpenChat>();
    let can_end_daemons = has_daemons && !use_workspace().read_untracked().minimal_ui;
    view! {
        <div class="notice" class:problem=retry.is_some() data-role="notice">
            <p>{text}</p>
            {retry
                .map(|prompt| {
                    view! {
                        <Button icon=Icon::Again on_click=move || chat.resend(prompt)>
                            "Retry"
                        </Button>
                    }
                })}
            {can_end_daemons
                .then(|| {
                    view! {
                        <Button icon=Icon::Stop on_click=move || chat.end_daemons(id)>
                            "End it too"
                        </Button>
                    }
                })}
        </div>
    }
}
