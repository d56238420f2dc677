//! A run, from its first line to how it ended.

use leptos::{html, prelude::*};

use super::{
    foot::CardFoot,
    head::CardHead,
    output::Output,
    reading::Reading,
    search::{DiagnosticList, SearchBar},
};
use crate::{
    model::{
        ids::RunId,
        live::Entry,
        run::{Daemon, Run},
    },
    rpc,
    ui::{
        kit::{Button, Icon, Requests, dom, use_last_answer},
        state::{CardRequest, Connection, OpenChat, use_workspace},
    },
};

/// The card of a run outside the transcript.
#[component]
pub fn RunById(run_id: RunId) -> impl IntoView {
    let connection = expect_context::<Connection>();
    let resource = LocalResource::new(move || rpc::run_entry(run_id.clone()));
    let entry = use_last_answer(resource);
    let is_running = Memo::new(move |_| {
        entry
            .read()
            .as_ref()
            .and_then(|entry| entry.message.run())
            .is_none_or(Run::is_running)
    });
    connection.poll_while(is_running, resource);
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
