//! Finding things in a log: any text, and the errors and warnings that tools print.

use leptos::{ev, prelude::*};

use super::reading::Reading;
use crate::{
    model::{
        log::{Diagnostic, Severity, Window},
        wording,
    },
    rpc,
    ui::{
        kit::{Icon, IconButton, dom, use_last_answer},
        state::CurrentProject,
    },
};

#[component]
pub fn SearchBar(reading: Reading) -> impl IntoView {
    Effect::new(move || {
        _ = reading
            .search_box
            .get_untracked()
            .map(|search_box| search_box.focus())
    });
    let status = Memo::new(move |_| reading.run.read().status());
    let diagnostics = use_last_answer(LocalResource::new(move || {
        status.track();
        rpc::list_diagnostics(reading.run_id())
    }));

    let current = RwSignal::new(None::<usize>);
    let matches = Memo::new(move |_| {
        reading
            .with_loaded(|answer| answer.page.matches.clone())
            .unwrap_or_default()
    });
    let go_to = move |index: usize| {
        if let Some(line) = matches.read_untracked().get(index).copied() {
            current.set(Some(index));
            reading.ask(|query| query.window = Window::Around(line));
        }
    };
    // A new search goes to its first match once its answer is in.
    Effect::new(move || {
        let answered = reading.with_loaded(|answer| answer.query.clone());
        let is_waiting = current.get_untracked().is_none() && !reading.is_paused.get_untracked();
        if is_waiting && answered == reading.query.get_untracked() {
            go_to(0);
        }
    });
    let step = move |forward: bool| {
        let count = matches.read().len().max(1);
        go_to(current.get().map_or(0, |index| {
            (index + if forward { 1 } else { count - 1 }) % count
        }));
    };
    let on_key = move |event: ev::KeyboardEvent| match event.key().as_str() {
        "Enter" => step(!event.shift_key()),
        "Escape" => {
            dom::focus_soon(reading.search_button);
            reading.toggle_search();
        }
        _ => {}
    };
    let on_input = move |event| {
        current.set(None);
        reading.ask(|query| query.search = event_target_value(&event));
    };
    let tally = move || match reading
        .with_loaded(|answer| answer.page.match_count)
        .unwrap_or(0)
    {
        _ if reading
            .query
            .read()
            .as_ref()
            .is_none_or(|query| query.search.is_empty()) =>
        {
            String::new()
        }
        0 => "No matches".to_owned(),
        count => format!(
            "{} of {}",
            current.get().unwrap_or(0) + 1,
            wording::number(count)
        ),
    };
    view! {
        <div class="card-search">
            <input
                node_ref=reading.search_box
                type="search"
                aria-label="Search the log"
                placeholder="Search the log"
                on:keydown=on_key
                on:input=on_input
            />
            <span class="hint" role="status">
                {tally}
            </span>
            <IconButton
                icon=Icon::Up
                label="Previous match"
                repeats=true
                on_click=move || step(false)
            />
            <IconButton
                icon=Icon::Down
                label="Next match"
                repeats=true
                on_click=move || step(true)
            />
        </div>
        <DiagnosticList
            reading
            diagnostics=Signal::derive(move || diagnostics.get().unwrap_or_default())
        />
    }
    .into_any()
}

#[component]
pub fn DiagnosticList(
    reading: Reading,
    #[prop(into)] diagnostics: Signal<Vec<Diagnostic>>,
) -> impl IntoView {
    let CurrentProject(project) = expect_context();
    let folder = reading
        .run
        .get_untracked()
        .folder
        .or_else(|| Some(project.get_untracked()?.path));
    let prefix = folder.map(|folder| folder + "/").unwrap_or_default();
    let row = move |Diagnostic {
                        line,
                        severity,
                        location,
                        message,
                    }| {
        let (class, word) = match severity {
            Severity::Error => ("ink-red", "error"),
            Severity::Warning => ("ink-yellow", "warning"),
        };
        let location = location.map(|location| {
            location
                .strip_prefix(&prefix)
                .unwrap_or(&location)
                .to_owned()
        });
        let jump = move |_| {
            reading.ask(|query| {
                query.stream = None;
                query.window = Window::Around(line);
            });
        };
        view! {
            <li>
                <button type="button" on:click=jump>
                    <span class=class>{word}</span>
                    <span class="place">{location}</span>
                    <span class="clip">{message}</span>
                </button>
            </li>
        }
    };
    view! {
        <ul class="diagnostics" aria-label="Errors and warnings">
            {move || diagnostics.get().into_iter().map(&row).collect_view()}
        </ul>
    }
    .into_any()
}
