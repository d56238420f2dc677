//! The session's messages and cards, in order.

use leptos::prelude::*;

use super::{after_fix::OfferAfterFix, entry::EntryView, lookups::Lookups};
use crate::{
    model::session::Phase,
    ui::{
        kit::{Button, Icon, set_if_changed},
        quick_actions::SuggestionList,
        state::{CurrentProject, OpenChat, use_toolbox, use_workspace},
    },
};

/// How far from the end the way back is offered, in pixels.
const SCROLLED_AWAY: i32 = 160;

#[component]
pub fn Transcript() -> impl IntoView {
    let chat = expect_context::<OpenChat>();
    let is_scrolled = RwSignal::new(false);
    let on_scroll = move |event| {
        set_if_changed(
            &is_scrolled,
            event_target::<web_sys::Element>(&event).scroll_top() < -SCROLLED_AWAY,
        );
    };
    let rows = move || {
        let slots = chat.entries.read();
        let rows = slots.chunk_by(|slot, next| slot.is_lookup && next.is_lookup);
        rows.map(|row| (row[0].clone(), row.len() > 1))
            .collect::<Vec<_>>()
    };
    view! {
        <div class="transcript-frame">
            <section
                node_ref=chat.transcript
                class="transcript"
                aria-label="Transcript"
                tabindex="0"
                on:scroll=on_scroll
            >
                <div class="entries">
                    <Show when=move || chat.has_earlier.get()>
                        <Button
                            class="quiet earlier"
                            icon=Icon::Up
                            on_click=move || chat.load_earlier()
                        >
                            "Show earlier messages"
                        </Button>
                    </Show>
                    <For each=rows key=|(slot, is_run)| (slot.id, *is_run) let((slot, is_run))>
                        {if is_run {
                            view! { <Lookups first=slot.id /> }.into_any()
                        } else {
                            view! { <EntryView entry=slot.entry /> }.into_any()
                        }}
                    </For>
                    <Show when=move || chat.entries.read().is_empty()>
                        <Welcome />
                    </Show>
                    <OfferAfterFix />
                    <AgentActivity />
                </div>
            </section>
            <Show when=move || is_scrolled.get()>
                <Button class="jump" icon=Icon::Down on_click=move || chat.scroll_to_end()>
                    "Jump to latest"
                </Button>
            </Show>
        </div>
    }
    .into_any()
}

#[component]
fn Welcome() -> impl IntoView {
    let project = expect_context::<CurrentProject>();
    let toolbox = use_toolbox();
    let is_minimal = use_workspace().read_untracked().minimal_ui;
    let has_commands = move || {
        project.id().is_some_and(|id| {
            toolbox
                .read()
                .offered_in(&id)
                .any(|action| action.command().is_some())
        })
    };
    // Suggestions come while the project has no command, and stay after the first is added, so that
    // more can be.
    let suggests =
        Memo::new(move |did: Option<&bool>| !is_minimal && (did == Some(&true) || !has_commands()));
    let hint = if is_minimal {
        "Write a message, or type / for a saved prompt."
    } else {
        "Click a chip above, write a message, or type / to list the actions."
    };
    view! {
        <Show
            when=move || suggests.get()
            fallback=move || {
                view! {
                    <div class="empty">
                        <h2>"Nothing here yet"</h2>
                        <p>{hint}</p>
                    </div>
                }
            }
        >
            <div class="welcome">
                <h2>"Make your first chips"</h2>
                <p class="muted">
                    "A chip runs a command or sends a prompt with one click. Nothing runs until you click it."
                </p>
                <SuggestionList />
            </div>
        </Show>
    }
}

#[component]
fn AgentActivity() -> impl IntoView {
    let chat = expect_context::<OpenChat>();
    let workspace = use_workspace();
    let is_asking = move || {
        chat.session_id()
            .is_some_and(|id| workspace.read().asking.contains(&id))
    };
    let activity = Memo::new(move |_| {
        let agent = chat.agent.read();
        let own = match agent.phase {
            Phase::Idle => return agent.fixing.clone(),
            Phase::WaitingForSlot => "Waiting for an agent in another session to finish…",
            Phase::Starting => "Starting the agent…",
            Phase::Working if is_asking() => "Waiting for your answer",
            Phase::Working => "The agent is working…",
            Phase::Stopping => "Stopping…",
        };
        Some(
            agent
                .fixing
                .as_ref()
                .map_or(own.into(), |fixing| [fixing, " · ", own].concat()),
        )
    });
    view! {
        <div class="doing" role="status">
            <ShowLet some=activity let(text)>
                <Icon icon=Icon::Spinner />
                {text}
            </ShowLet>
        </div>
    }
}
