//! A run, from its first line to how it ended.

use leptos::prelude::*;

use super::{
    actions::CardActions,
    output::{Output, Reading},
    search::{SearchBar, diagnostic_list},
    sharing::SharingControls,
};
use crate::{
    model::{
        live::Entry,
        log::Stream,
        run::{Daemon, Run, Starter},
        wording,
    },
    rpc,
    ui::{
        kit::{Erase, Icon, button, dom, icon_button, load, status_mark, when},
        state::use_app,
    },
};

/// The card of a run outside the transcript.
#[component]
pub fn RunById(run_id: String) -> impl IntoView {
    let (app, is_running) = (use_app(), RwSignal::new(true));
    let entry = load(move || {
        app.tick.track();
        app.runs_changed.track();
        is_running.get_untracked().then(|| rpc::run_entry(run_id.clone()))
    });
    Effect::new(move || {
        is_running
            .set(entry.read().as_ref().and_then(|entry| entry.message.run()).is_none_or(Run::is_running))
    });
    when(
        move || entry.with(Option::is_some),
        move || {
            entry.get().map(|first| view! { <QuickActionRunCard entry=Signal::derive(move || entry.get().unwrap_or(first.clone())) in_chat=false /> })
        },
    )
}

#[component]
pub fn QuickActionRunCard(entry: Signal<Entry>, in_chat: bool) -> impl IntoView {
    let run = Memo::new(move |_| entry.with(|entry| entry.message.run().cloned().unwrap_or_default()));
    let status = Memo::new(move |_| run.read().status);
    let Run { run_id, name, command, inputs, started_by, started_at, .. } = run.get_untracked();
    let reading = Reading::new(run, entry);
    let elapsed = elapsed_ms(run);
    let facts = move || {
        let exit = run.read().exit_code.map(|code| format!(" · exit {code}")).unwrap_or_default();
        format!("{exit} · {}", wording::duration(elapsed.get()))
    };
    let usual = Memo::new(move |_| run.with(|run| run.usual_ms.filter(|&ms| run.is_running() && ms >= 500)));
    let progress = move || {
        usual.get().map(|usual| {
            let label = format!("Usually takes {}", wording::duration(usual));
            view! { <progress max=usual value=move || elapsed.get().min(usual) aria-label=label.clone() title=label /> }
        })
    };
    let url = Memo::new(move |_| run.with(|run| run.url.clone().filter(|_| run.is_running())));
    let errors = Memo::new(move |_| run.read().errors.clone());
    // Only the browser knows its time zone.
    let time = RwSignal::new(String::new());
    Effect::new(move || time.set(dom::local_time(started_at)));
    let notices = Memo::new(move |_| run.read().notices.clone());
    let app = use_app();
    let other_folder = Memo::new(move |_| {
        let (run, workspace) = (run.read(), app.workspace.read());
        let project = workspace.projects.iter().find(|project| project.id == run.project_id);
        run.other_folder(project.map_or("", |project| &project.path)).map(|folder| format!("in {folder}"))
    });
    let daemons =
        Memo::new(move |_| run.with(|run| (!run.daemons.is_empty()).then(|| Daemon::notice(&run.daemons))));
    let end_daemons = move || app.call(rpc::end_daemons(reading.run_id()));
    let inputs = inputs
        .into_iter()
        .map(|(name, value)| view! { <span class="tag mono clip">{format!("{name}={value}")}</span> });
    view! {
        <article class="card" data-testid="run-card" data-run=run_id data-status=move || status.get().key() aria-label=format!("Run of {name}")>
            <div class="card-head">
                {move || status_mark(status.get())}
                <strong class="clip">{name.clone()}</strong>
                <span class="facts"><span class="status">{move || status.get().label()}</span> {facts}</span>
                {(started_by == Starter::Agent).then(|| view! { <span class="tag">"Run by the agent"</span> })}
                {when(move || run.read().truncated, || view! { <span class="tag" title="Part of the output is left out of the result. The log may have more.">"Truncated"</span> })}
                {move || url.get().map(|url| view! { <a class="mono clip" href=url.clone() target="_blank" rel="noopener noreferrer">{url.clone()}</a> })}
                <span class="time facts clip">{time}</span>
                <CardActions run in_chat />
                {progress}
            </div>
            <div class="card-command">
                <code tabindex=(command.len() > 100 || command.contains('\n')).then_some("0")>{command.clone()}</code>
                {inputs.collect_view()}
                {move || other_folder.get().map(|folder| view! { <span class="tag mono place">{folder}</span> })}
            </div>
            {when(move || reading.is_searching.get(), move || view! { <SearchBar reading /> })}
            {when(move || !reading.is_searching.get() && !errors.read().is_empty(), move || diagnostic_list(reading, errors.into()))}
            <Output reading />
            {move || notices.get().into_iter().map(|notice| view! { <p class="card-notice">{Icon::Alert.view()} <span>{notice}</span></p> }).collect_view()}
            {move || daemons.get().map(|notice| view! {
                <p class="card-notice">{Icon::Alert.view()} <span class="grow">{notice}</span> {button("", Some(Icon::Stop), "End it too", end_daemons)}</p>
            })}
            <CardFoot reading in_chat />
        </article>
    }
    .erase()
}

/// The server's figure, counted on in the browser between its updates.
fn elapsed_ms(run: Memo<Run>) -> Signal<u64> {
    let (app, since_update) = (use_app(), RwSignal::new(0));
    let reported = Memo::new(move |_| run.with(|run| (run.duration_ms, run.is_running())));
    Effect::new(move |last: Option<((u64, bool), u64)>| {
        let (report, now) = (reported.get(), dom::now_ms());
        let received = last.filter(|last| last.0 == report).map_or(now, |last| last.1);
        if report.1 && app.is_online.get() {
            app.tick.track();
        }
        since_update.set(if report.1 { now.saturating_sub(received) } else { 0 });
        (report, received)
    });
    Signal::derive(move || reported.get().0 + since_update.get())
}

#[component]
fn CardFoot(reading: Reading, in_chat: bool) -> impl IntoView {
    let (app, run) = (use_app(), reading.run);
    let stream = move |label: &'static str, stream: Option<Stream>| {
        let is_chosen =
            move || (reading.query.read().as_ref().and_then(|query| query.stream) == stream).to_string();
        view! { <button type="button" aria-pressed=is_chosen on:click=move |_| reading.show_stream(stream)>{label}</button> }
    };
    let copy = move || app.call_then(rpc::run_output(reading.run_id()), move |text| app.copy(&text));
    let log = format!("/api/v1/runs/{}/log", reading.run_id());
    view! {
        <div class="card-foot">
            <div class="segments" role="group" aria-label="Stream">
                {stream("All", None)} {stream("stdout", Some(Stream::Stdout))} {stream("stderr", Some(Stream::Stderr))}
            </div>
            {icon_button(Icon::Search, "Search the log and list its errors", move || reading.toggle_search())}
            {icon_button(Icon::Copy, "Copy", copy)}
            <a class="button quiet square" href=log download="" rel="external" aria-label="Download log" title="Download log" hidden=move || run.read().log_expired>
                {Icon::Download.view()}
            </a>
            {when(move || run.read().log_expired, || view! { <span class="hint">"The whole log is no longer kept."</span> })}
            {in_chat.then(|| view! { <SharingControls run /> })}
        </div>
    }
    .erase()
}
