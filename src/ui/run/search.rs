//! Finding things in a log: any text, and the errors and warnings that tools print.

use leptos::{html, prelude::*};

use super::output::Reading;
use crate::{
    model::{
        log::{Diagnostic, Severity, Window},
        wording,
    },
    rpc,
    ui::kit::{Erase, Icon, dom, icon_button, load},
    ui::state::use_app,
};

fn search_button(run_id: &str) -> String {
    format!("[data-run='{run_id}'] .card-foot > button")
}

pub fn open_search(run_id: &str) {
    match dom::find::<web_sys::HtmlElement>(&format!("[data-run='{run_id}'] .card-search input")) {
        Some(open) => _ = open.focus(),
        None => _ = dom::find::<web_sys::HtmlElement>(&search_button(run_id)).map(|button| button.click()),
    }
}

#[component]
pub fn SearchBar(reading: Reading) -> impl IntoView {
    let (input, current) = (NodeRef::<html::Input>::new(), RwSignal::new(None::<usize>));
    Effect::new(move || _ = input.get().map(|input| input.focus()));
    let matches = Memo::new(move |_| {
        reading.page.with(|page| {
            page.as_ref().map(|(_, page)| (page.matches.clone(), page.match_count)).unwrap_or_default()
        })
    });
    let go = move |index: usize| {
        if let Some(line) = matches.read_untracked().0.get(index).copied() {
            current.set(Some(index));
            reading.ask(|query| query.window = Window::Around(line));
        }
    };
    // A new search goes to its first match once its answer is in.
    Effect::new(move || {
        let answered = reading.page.with(|page| page.as_ref().map(|(query, _)| query.clone()));
        if current.get_untracked().is_none() && answered == reading.query.get_untracked() {
            go(0);
        }
    });
    let step = move |forward: bool| {
        let count = matches.read().0.len().max(1);
        go(current.get().map_or(0, |index| (index + if forward { 1 } else { count - 1 }) % count));
    };
    let on_key = move |event: leptos::ev::KeyboardEvent| match event.key().as_str() {
        "Enter" => step(!event.shift_key()),
        "Escape" => {
            dom::focus_soon(search_button(&reading.run_id()));
            reading.toggle_search();
        }
        _ => {}
    };
    let tally = move || match (current.get(), matches.read().1) {
        _ if reading.query.read().as_ref().is_none_or(|query| query.search.is_empty()) => String::new(),
        (_, 0) => "No matches".to_owned(),
        (index, count) => format!("{} of {}", index.unwrap_or(0) + 1, wording::number(count)),
    };
    view! {
        <div class="card-search">
            <input
                node_ref=input
                type="search"
                aria-label="Search the log"
                placeholder="Search the log"
                on:keydown=on_key
                on:input=move |event| {
                    current.set(None);
                    reading.ask(|query| query.search = event_target_value(&event));
                }
            />
            <span class="hint" role="status">{tally}</span>
            {icon_button(Icon::Up, "Previous match", move || step(false))}
            {icon_button(Icon::Down, "Next match", move || step(true))}
        </div>
        <Diagnostics reading />
    }
    .erase()
}

#[component]
fn Diagnostics(reading: Reading) -> impl IntoView {
    let status = Memo::new(move |_| reading.run.read().status);
    let found = load(move || {
        status.track();
        Some(rpc::list_diagnostics(reading.run_id()))
    });
    diagnostic_list(reading, Signal::derive(move || found.get().unwrap_or_default()))
}

pub fn diagnostic_list(reading: Reading, found: Signal<Vec<Diagnostic>>) -> AnyView {
    let app = use_app();
    let row = move |Diagnostic { line, severity, location, message }| {
        let (class, word) =
            if severity == Severity::Error { ("ink-red", "error") } else { ("ink-yellow", "warning") };
        let jump = move |_| reading.ask(|query| (query.stream, query.window) = (None, Window::Around(line)));
        let folder = reading.run.get_untracked().folder.or_else(|| Some(untrack(|| app.project())?.path));
        let folder = folder.map(|folder| folder + "/").unwrap_or_default();
        let place = location.map(|place| place.strip_prefix(&folder).unwrap_or(&place).to_owned());
        view! {
            <li>
                <button type="button" on:click=jump>
                    <span class=class>{word}</span> <span class="place">{place}</span> <span class="clip">{message}</span>
                </button>
            </li>
        }
    };
    view! { <ul class="diagnostics" aria-label="Errors and warnings">{move || found.get().into_iter().map(row).collect_view()}</ul> }.erase()
}
