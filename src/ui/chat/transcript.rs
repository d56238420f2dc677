//! The session's messages and cards, in order.

use leptos::prelude::*;

use super::entry::EntryView;
use crate::{
    model::session::Phase,
    rpc,
    ui::{
        kit::{Erase, Icon, button, each, scroll_to_end, when},
        quick_actions::SuggestionList,
        state::{refresh, use_app},
    },
};

#[component]
pub fn Transcript() -> impl IntoView {
    let (app, is_scrolled) = (use_app(), RwSignal::new(false));
    let earlier = move || {
        let Some(before) = app.first_entry() else { return };
        app.call_then(rpc::earlier_entries(app.session_id(), before), move |page| {
            app.show_earlier(before, page)
        });
    };
    let doing = Memo::new(move |_| match app.agent.read().phase {
        Phase::Idle => None,
        Phase::WaitingForSlot => Some("Waiting for an agent in another session to finish…"),
        Phase::Starting => Some("Starting the agent…"),
        Phase::Working if app.workspace.read().asking.contains(&app.session_id()) => {
            Some("Waiting for your answer")
        }
        Phase::Working => Some("The agent is working…"),
        Phase::Stopping => Some("Stopping…"),
    });
    let is_empty = Memo::new(move |_| app.entries.with(Vec::is_empty));
    let has_commands = move || {
        let project_id = app.project_id();
        app.toolbox
            .read()
            .actions
            .iter()
            .any(|action| action.command().is_some() && action.is_offered_in(&project_id))
    };
    // Suggestions come while the project has no command, and stay after the first is added, so that more can be.
    let suggests = Memo::new(move |did: Option<&bool>| {
        is_empty.get() && !app.is_minimal() && (did == Some(&true) || !has_commands())
    });
    let on_scroll =
        move |event| refresh(&is_scrolled, event_target::<web_sys::Element>(&event).scroll_top() < -160);
    view! {
        <div class="transcript-frame">
            <section class="transcript" aria-label="Transcript" tabindex="0" on:scroll=on_scroll>
                <div class="entries">
                    {when(move || app.has_earlier.get(), move || button("quiet earlier", Some(Icon::Up), "Show earlier messages", earlier))}
                    {each(move || app.entries.get(), |slot| slot.0.to_string(), |slot| view! { <EntryView entry=RwSignal::from(slot.1).into() /> })}
                    {when(move || suggests.get(), || view! {
                        <div class="welcome">
                            <h2>"Make your first chips"</h2>
                            <p class="muted">"A chip runs a command or sends a prompt with one click. Nothing runs until you click it."</p>
                            <SuggestionList />
                        </div>
                    })}
                    {when(move || is_empty.get() && !suggests.get(), move || view! {
                        <div class="empty">
                            <h2>"Nothing here yet"</h2>
                            <p>{if app.is_minimal() { "Write a message, or type / for a saved prompt." } else { "Click a chip above, write a message, or type / to list the actions." }}</p>
                        </div>
                    })}
                    <div class="doing" role="status">{move || doing.get().map(|text| view! { {Icon::Spinner.view()} {text} })}</div>
                </div>
            </section>
            {when(move || is_scrolled.get(), || button("jump", Some(Icon::Down), "Jump to latest", scroll_to_end))}
        </div>
    }
    .erase()
}
