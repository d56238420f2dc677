//! A run, from its first line to how it ended.

use leptos::{html, prelude::*};

use super::{
    errors::DiagnosticList,
    foot::CardFoot,
    head::CardHead,
    keys::KeyInput,
    notices::{CardLinks, CardNotices},
    output::Output,
    reading::Reading,
    search::SearchBar,
};
use crate::{
    model::{ids::RunId, live::Entry, log::LogQuery, run::Run},
    rpc,
    ui::{
        kit::{Dialog, Dialogs, dom, use_last_answer},
        state::{CardRequest, Connection, OpenChat, use_workspace},
    },
};

/// The card of a run outside the transcript.
#[component]
pub fn RunById(
    run_id: RunId,
    /// Where in its log to begin, if it fills the window.
    #[prop(optional)]
    full: Option<LogQuery>,
) -> impl IntoView {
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
        view! { <QuickActionRunCard entry in_chat=false full=full.clone() /> }
    };
    view! { <Show when=move || entry.read().is_some()>{entry.get_untracked().map(&card)}</Show> }
        .into_any()
}

#[component]
pub fn QuickActionRunCard(
    entry: Signal<Entry>,
    in_chat: bool,
    #[prop(optional_no_strip)] full: Option<LogQuery>,
) -> impl IntoView {
    let chat = expect_context::<OpenChat>();
    let first = entry.read_untracked().message.run()?.clone();
    let run_id = first.run_id.to_string();
    let takes_input = first.takes_input && first.is_running();
    let label = format!("Run of {}", first.name);
    let run = Memo::new(move |_| entry.read().message.run().unwrap_or(&first).clone());
    let errors = Memo::new(move |_| run.read().errors.clone());
    let reading = Reading::new(run, entry, full);
    let failed_tests = move || {
        let tally = run
            .read()
            .tally
            .clone()
            .filter(|tally| !tally.failed_tests.is_empty())?;
        Some(["Failed: ", &tally.failed_tests.join(" · ")].concat())
    };
    let dialogs = expect_context::<Dialogs>();
    let fill_window = move || {
        let Run { run_id, name, .. } = run.get();
        let full = reading.query.get().unwrap_or_default();
        dialogs.open(move || {
            let (run_id, full) = (run_id.clone(), full.clone());
            view! {
                <Dialog title=name.clone() class="full">
                    <RunById run_id full />
                </Dialog>
            }
        });
    };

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
                <p class="failed-tests clip" title=failed_tests>
                    {failed_tests}
                </p>
                <Show when=move || reading.is_searching.get()>
                    <SearchBar reading />
                </Show>
                <Show when=move || !reading.is_searching.get() && !errors.read().is_empty()>
                    <DiagnosticList reading diagnostics=errors />
                </Show>
                <Output reading />
                {takes_input.then(|| view! { <KeyInput run /> })}
                <CardLinks run />
                <CardNotices run in_chat />
                <CardFoot reading in_chat fill_window />
            </article>
        }
        .into_any(),
    )
}

#[component]
fn CardCommand(run: Memo<Run>) -> impl IntoView {
    let workspace = use_workspace();
    let Run {
        command,
        inputs,
        arguments,
        ..
    } = run.get_untracked();
    let may_scroll = command.len() > 100 || command.contains('\n');
    let other_folder = Memo::new(move |_| {
        run.with(|run| {
            run.other_folder(workspace.read().project(&run.project_id))
                .map(String::from)
        })
    });
    let inputs = inputs
        .into_iter()
        .map(|(name, value)| format!("{name}={value}"));
    let tag = |text: String| view! { <span class="tag mono clip">{text}</span> };
    view! {
        <div class="card-command">
            <code tabindex=may_scroll.then_some("0")>{command}</code>
            {arguments.into_iter().chain(inputs).map(tag).collect_view()}
            <ShowLet some=other_folder let(folder)>
                <span class="tag mono place">{format!("in {folder}")}</span>
            </ShowLet>
        </div>
    }
    .into_any()
}
