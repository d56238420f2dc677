//! A run, from its first line to how it ended.

use leptos::{html, prelude::*};

use super::{
    actions::CardActions,
    output::Output,
    reading::Reading,
    search::{DiagnosticList, SearchBar},
    sharing::SharingControls,
};
use crate::{
    model::{
        ids::RunId,
        live::Entry,
        log::Stream,
        run::{Daemon, Run, Starter},
        wording,
    },
    rpc,
    ui::{
        kit::{Button, Icon, IconButton, Requests, StatusMark, Toasts, dom, use_last_answer},
        state::{CardRequest, Connection, OpenChat, use_workspace},
    },
};

/// A shorter usual time is not worth a progress bar.
const SHORTEST_PROGRESS_MS: u64 = 500;

/// The card of a run outside the transcript.
#[component]
pub fn RunById(run_id: RunId) -> impl IntoView {
    let connection = expect_context::<Connection>();
    let has_ended = StoredValue::new(false);
    let entry = use_last_answer(LocalResource::new(move || {
        if !has_ended.get_value() {
            connection.tick.track();
            connection.runs_changed.track();
        }
        rpc::run_entry(run_id.clone())
    }));
    Effect::new(move || {
        has_ended.set_value(
            entry
                .read()
                .as_ref()
                .and_then(|entry| entry.message.run())
                .is_some_and(|run| !run.is_running()),
        )
    });
    let card = move |first: Entry| {
        let entry = Signal::derive(move || entry.get().unwrap_or_else(|| first.clone()));
        view! { <QuickActionRunCard entry in_chat=false /> }
    };
    view! { <Show when=move || entry.read().is_some()>{entry.get_untracked().map(card)}</Show> }
        .into_any()
}

#[component]
pub fn QuickActionRunCard(entry: Signal<Entry>, in_chat: bool) -> impl IntoView {
    let chat = expect_context::<OpenChat>();
    let first = entry.read_untracked().message.run()?.clone();
    let run_id = first.run_id.to_string();
    let label = format!("Run of {}", first.name);
    let run = Memo::new(move |_| entry.read().message.run().unwrap_or(&first).clone());
    let errors = Memo::new(move |_| run.read().errors.clone());
    let reading = Reading::new(run, entry);

    let card = NodeRef::<html::Article>::new();
    let answer = move |request: &Option<CardRequest>, _: Option<&_>, _| match request {
        Some(CardRequest::Reveal(id)) if *id == reading.run_id() => {
            _ = card.get_untracked().map(|card| dom::reveal(&card))
        }
        Some(CardRequest::Search(id)) if *id == reading.run_id() => reading.open_search(),
        _ => {}
    };
    Effect::watch(move || chat.card_request.get(), answer, false);
    Some(
        view! {
            <article
                node_ref=card
                class="card"
                data-testid="run-card"
                data-run=run_id
                data-status=move || run.read().status().key()
                aria-label=label
            >
                <CardHead run in_chat />
                <CardCommand run />
                <Show when=move || reading.is_searching.get()>
                    <SearchBar reading />
                </Show>
                <Show when=move || !reading.is_searching.get() && !errors.read().is_empty()>
                    <DiagnosticList reading diagnostics=errors />
                </Show>
                <Output reading />
                <CardNotices run />
                <CardFoot reading in_chat />
            </article>
        }
        .into_any(),
    )
}

#[component]
fn CardHead(run: Memo<Run>, in_chat: bool) -> impl IntoView {
    let Run {
        name,
        started_by,
        started_at,
        ..
    } = run.get_untracked();
    let status = Memo::new(move |_| run.read().status());
    let elapsed = use_elapsed_ms(run);
    let facts = move || {
        let exit = run
            .read()
            .outcome
            .exit_code()
            .map(|code| format!(" · exit {code}"))
            .unwrap_or_default();
        format!("{exit} · {}", wording::duration(elapsed.get()))
    };
    let url = Memo::new(move |_| run.with(|run| run.url.clone().filter(|_| run.is_running())));
    let usual = Memo::new(move |_| {
        run.with(|run| {
            run.usual_ms
                .filter(|&ms| run.is_running() && ms >= SHORTEST_PROGRESS_MS)
        })
    });
    let progress = move |usual: u64| {
        let label = format!("Usually takes {}", wording::duration(usual));
        view! {
            <progress
                max=usual
                value=move || elapsed.get().min(usual)
                aria-label=label.clone()
                title=label
            />
        }
    };
    // Only the browser knows its time zone.
    let time = RwSignal::new(String::new());
    Effect::new(move || time.set(dom::local_time(started_at)));
    view! {
        <div class="card-head">
            {move || view! { <StatusMark status=status.get() /> }}
            <strong class="clip">{name}</strong> <span class="facts">
                <span class="status">{move || status.get().label()}</span>
                {facts}
            </span>
            {(started_by == Starter::Agent)
                .then(|| view! { <span class="tag">"Run by the agent"</span> })}
            <Show when=move || run.read().truncated>
                <span
                    class="tag"
                    title="Part of the output is left out of the result. The log may have more."
                >
                    "Truncated"
                </span>
            </Show> <ShowLet some=url let(url)>
                <a class="mono clip" href=url.clone() target="_blank" rel="noopener noreferrer">
                    {url.clone()}
                </a>
            </ShowLet> <span class="time facts clip">{move || time.get()}</span>
            <CardActions run in_chat /> {move || usual.get().map(progress)}
        </div>
    }
    .into_any()
}

/// The server's figure, counted on in the browser between its updates.
fn use_elapsed_ms(run: Memo<Run>) -> Signal<u64> {
    let connection = expect_context::<Connection>();
    let reported = Memo::new(move |_| run.read().duration_ms);
    let is_running = Memo::new(move |_| run.read().is_running());
    let since_report = RwSignal::new(0);
    Effect::new(move |last: Option<(u64, u64)>| {
        let now = dom::now_ms();
        let report = reported.get();
        let received_at = match last {
            Some((last_report, received_at)) if last_report == report => received_at,
            _ => now,
        };
        if is_running.get() && connection.is_online.get() {
            connection.tick.track();
        }
        since_report.set(if is_running.get() {
            now.saturating_sub(received_at)
        } else {
            0
        });
        (report, received_at)
    });
    Signal::derive(move || reported.get() + since_report.get())
}

#[component]
fn CardCommand(run: Memo<Run>) -> impl IntoView {
    let workspace = use_workspace();
    let Run {
        command, inputs, ..
    } = run.get_untracked();
    let may_scroll = command.len() > 100 || command.contains('\n');
    let other_folder = Memo::new(move |_| {
        run.with(|run| {
            run.other_folder(workspace.read().project(&run.project_id))
                .map(String::from)
        })
    });
    let input =
        |(name, value)| view! { <span class="tag mono clip">{format!("{name}={value}")}</span> };
    view! {
        <div class="card-command">
            <code tabindex=may_scroll.then_some("0")>{command}</code>
            {inputs.into_iter().map(input).collect_view()}
            <ShowLet some=other_folder let(folder)>
                <span class="tag mono place">{format!("in {folder}")}</span>
            </ShowLet>
        </div>
    }
    .into_any()
}

#[component]
fn CardNotices(run: Memo<Run>) -> impl IntoView {
    let requests = expect_context::<Requests>();
    let notices = Memo::new(move |_| run.read().notices.clone());
    let daemons = Memo::new(move |_| {
        run.with(|run| (!run.daemons.is_empty()).then(|| Daemon::notice(&run.daemons)))
    });
    let notice = |text: String| {
        view! {
            <p class="card-notice">
                <Icon icon=Icon::Alert />
                <span>{text}</span>
            </p>
        }
    };
    view! {
        {move || notices.get().into_iter().map(notice).collect_view()}
        <ShowLet some=daemons let(text)>
            <p class="card-notice">
                <Icon icon=Icon::Alert />
                <span class="grow">{text}</span>
                <Button
                    icon=Icon::Stop
                    on_click=move || requests.send(rpc::end_daemons(run.get().run_id))
                >
                    "End it too"
                </Button>
            </p>
        </ShowLet>
    }
    .into_any()
}

#[component]
fn CardFoot(reading: Reading, in_chat: bool) -> impl IntoView {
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
