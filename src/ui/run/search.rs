//! Finding things in a log: any text, and the errors and warnings that tools print.

use leptos::{ev, prelude::*};

use super::{errors::DiagnosticList, reading::Reading};
use crate::{
    model::{limits, log::Target, wording},
    rpc,
    ui::kit::{Icon, IconButton, dom, use_last_answer},
};

#[component]
pub fn SearchBar(reading: Reading) -> impl IntoView {
    let Reading { query, answer, .. } = reading;
    Effect::new(move || {
        _ = reading
            .search_box
            .get_untracked()
            .map(|search_box| search_box.focus())
    });
    let progress = Memo::new(move |_| {
        let run = reading.run.read();
        let line_count = answer.read().as_ref().map(|answer| answer.page.line_count);
        (run.status(), line_count.filter(|_| run.is_running()))
    });
    let diagnostics = use_last_answer(LocalResource::new(move || {
        progress.track();
        rpc::list_diagnostics(reading.run_id())
    }));

    let count = move || {
        answer
            .read()
            .as_ref()
            .map_or(0, |answer| answer.page.match_count)
    };
    let current = move || match query.read().as_ref()?.target? {
        Target::Match(index) => Some(index),
        Target::Line(_) => None,
    };
    let step = move |forward: bool| {
        let count = count().max(1);
        let next = current().map_or(0, |index| index + if forward { 1 } else { count - 1 });
        reading.go_to(Target::Match(next % count));
    };
    let on_key = move |event: ev::KeyboardEvent| match event.key().as_str() {
        "Enter" => step(!event.shift_key()),
        "Escape" => {
            // A dialog around it stays open.
            event.prevent_default();
            dom::focus_soon(reading.search_button);
            reading.toggle_search();
        }
        _ => {}
    };
    let on_input = move |event| {
        reading.ask(|query| query.search = event_target_value(&event));
        reading.go_to(Target::Match(0));
    };
    let search = move || {
        query
            .read()
            .as_ref()
            .map_or_default(|query| query.search.clone())
    };
    let tally = move || match (current(), count()) {
        _ if search().is_empty() => String::new(),
        (_, 0) => "No matches".to_owned(),
        (Some(index), count) => format!(
            "{} of {}",
            wording::number(index + 1),
            wording::number(count)
        ),
        (None, count) => format!("{} found", wording::number(count)),
    };
    view! {
        <div class="card-search">
            <input
                node_ref=reading.search_box
                type="search"
                value=untrack(search)
                maxlength=(limits::SEARCH_BYTES / 3).to_string()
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
            diagnostics=Memo::new(move |_| diagnostics.get().unwrap_or_default())
        />
    }
    .into_any()
}
