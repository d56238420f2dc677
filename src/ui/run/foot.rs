//! A card's last line: ways to read its output, and whether the agent gets it.

use leptos::prelude::*;

use super::{reading::Reading, reuse::ReuseButtons, sharing::SharingControls};
use crate::{
    model::log::Stream,
    rpc,
    ui::kit::{Icon, IconButton, Requests, Toasts},
};

#[component]
pub fn CardFoot(
    reading: Reading,
    in_chat: bool,
    #[prop(into)] fill_window: Callback<()>,
) -> impl IntoView {
    let requests = expect_context::<Requests>();
    let toasts = expect_context::<Toasts>();
    let run = reading.run;
    let copy = move || {
        let output = rpc::run_output(reading.run_id());
        requests.send(async move { output.await.map(|text| toasts.copy(&text)) });
    };
    view! {
        <div class="card-foot">
            <div class="segments" role="group" aria-label="Stream">
                <StreamButton reading label="All" />
                <StreamButton reading label="stdout" stream=Stream::Stdout />
                <StreamButton reading label="stderr" stream=Stream::Stderr />
            </div>
            <IconButton
                node_ref=reading.search_button
                icon=Icon::Search
                label="Search the log and list its errors"
                on_click=move || reading.toggle_search()
            />
            <IconButton icon=Icon::Expand label="Fill the window" on_click=fill_window />
            <IconButton icon=Icon::Copy label="Copy" on_click=copy />
            <a
                class="button quiet square"
                href=format!("/api/v1/runs/{}/log", reading.run_id())
                download=""
                rel="external"
                aria-label="Download log"
                title="Download log"
                hidden=move || run.read().log_expired
            >
                <Icon icon=Icon::Download />
            </a>
            {in_chat.then(|| view! { <ReuseButtons run /> })}
            <Show when=move || run.read().log_expired>
                <span class="hint">"The whole log is no longer kept."</span>
            </Show>
            {in_chat.then(|| view! { <SharingControls run /> })}
        </div>
    }
    .into_any()
}

#[component]
fn StreamButton(
    reading: Reading,
    label: &'static str,
    #[prop(optional)] stream: Option<Stream>,
) -> impl IntoView {
    let is_chosen = move || reading.query.read().as_ref().and_then(|query| query.stream) == stream;
    view! {
        <button
            type="button"
            aria-pressed=move || is_chosen().to_string()
            on:click=move |_| reading.show_stream(stream)
        >
            {label}
        </button>
    }
}
