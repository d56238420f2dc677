//! `/history`: past runs, and how each action has fared.

use std::time::Duration;

use leptos::prelude::*;

use super::{
    kit::{Erase, button, dom, each, load, page_header, select, status_mark, when},
    run::RunById,
    state::use_app,
};
use crate::{
    model::{
        run::{Run, RunFilter, Status, Trend},
        wording,
    },
    rpc, timer,
};

#[component]
pub fn HistoryPage() -> impl IntoView {
    let app = use_app();
    let [project, action, status] = [app.project_id(), String::new(), String::new()].map(RwSignal::new);
    let before = RwSignal::new(None);
    let chosen = |signal: RwSignal<String>| Some(signal.get()).filter(|id| !id.is_empty());
    let page = load(move || {
        app.runs_changed.track();

        let status = Status::with_key(&status.get());
        let filter = RunFilter {
            project_id: chosen(project),
            action_id: chosen(action),
            status,
            before: before.get(),
            ..RunFilter::default()
        };
        Some(rpc::list_runs(filter))
    });
    let trends = load(move || {
        app.runs_changed.track();
        let call = rpc::list_trends(project.get(), chosen(action));
        // A burst of runs is drawn once.
        Some(async {
            timer::sleep(Duration::from_millis(20)).await;
            call.await
        })
    });
    let filter = move |name: &str, chosen: RwSignal<String>, options: Signal<Vec<(String, String)>>| {
        let choose = move |value| {
            chosen.set(value);
            before.set(None);
        };
        select(name.into(), options, chosen.into(), Box::new(choose))
    };
    let all = |label: &str| std::iter::once((String::new(), label.to_owned()));
    let projects = Signal::derive(move || {
        app.workspace.get().projects.into_iter().map(|project| (project.id, project.name)).collect()
    });
    let actions = Signal::derive(move || {
        let commands = app
            .toolbox
            .get()
            .actions
            .into_iter()
            .filter(|action| action.command().is_some() && action.covers(&project.read()));
        all("All actions").chain(commands.map(|action| (action.id, action.name))).collect()
    });
    let statuses: Vec<_> = all("Any status")
        .chain(Status::ALL.map(|status| (status.key().into(), status.label().into())))
        .collect();
    let shown_trends = move || {
        let shown = trends.get().unwrap_or_default().into_iter();
        shown.filter_map(|trend| Some(chart(app.action(&trend.action_id)?.name, &trend))).collect_view()
    };
    let runs = move || page.with(|page| page.as_ref().map(|page| page.runs.clone()).unwrap_or_default());
    let row = move |first: Run| {
        let run = Memo::new(move |_| {
            let page = page.read();
            page.iter()
                .flat_map(|page| &page.runs)
                .find(|run| run.run_id == first.run_id)
                .unwrap_or(&first)
                .clone()
        });
        view! { <RunRow run /> }
    };
    let older = move || page.with(|page| page.as_ref()?.next);
    view! {
        {page_header(view! { <h1>"History"</h1> })}
        <div class="page">
            <div class="buttons">
                {filter("Project", project, projects)} {filter("Action", action, actions)} {filter("Status", status, statuses.into())}
            </div>
            <div class="stack" hidden=move || trends.read().is_none()>
                <ul class="trends" aria-label="Recent durations">{shown_trends}</ul>
                <ul class="rows" aria-label="Runs">
                    {each(runs, |run| run.run_id.clone(), row)}
                </ul>
                {when(move || page.with(|page| page.as_ref().is_some_and(|page| page.runs.is_empty())), || view! {
                    <div class="empty"><h2>"No runs"</h2><p>"Click a command chip in a session, or loosen the filters."</p></div>
                })}
                <div class="buttons">
                    {when(move || before.get().is_some(), move || button("", None, "Newest", move || before.set(None)))}
                    {when(move || older().is_some(), move || button("", None, "Older", move || before.set(older())))}
                </div>
            </div>
        </div>
    }
    .erase()
}

/// A bar for each run, as tall as it was long. One that did not succeed also has a dot below.
fn chart(name: String, trend: &Trend) -> AnyView {
    const HEIGHT: u64 = 32;
    let longest = trend.runs.iter().map(|(_, ms)| *ms).max().unwrap_or(0).max(1);
    let passed = trend.runs.iter().filter(|(status, _)| *status == Status::Succeeded).count();
    let judged = passed + trend.runs.iter().filter(|(status, _)| status.is_failure()).count();
    let tally = if judged > 0 { format!("{passed} of {judged} succeeded · ") } else { String::new() };
    let summary = format!("{tally}longest {}", wording::duration(longest));
    let bars = trend.runs.iter().enumerate().map(|(place, &(status, ms))| {
        let (x, height) = (place * 8, (ms * HEIGHT / longest).max(2));
        let dot = if status == Status::Succeeded { String::new() } else { format!("M{} 35h3v3h-3z", x + 1) };
        view! { <path class=status.key() d=format!("M{x} {HEIGHT}h5v-{height}h-5z{dot}") /> }
    });
    view! {
        <li class="panel">
            <strong class="clip">{name.clone()}</strong>
            <svg viewBox="0 0 240 38" role="img" aria-label=format!("{name}: {summary}")>{bars.collect_view()}</svg>
            <span class="hint">{summary.clone()}</span>
        </li>
    }
    .erase()
}

#[component]
fn RunRow(run: Memo<Run>) -> impl IntoView {
    let is_open = RwSignal::new(false);
    let Run { run_id, name, started_at, session_id, .. } = run.get_untracked();
    view! {
        <li class="run-row">
            <button type="button" class="grow" aria-expanded=move || is_open.get().to_string() on:click=move |_| is_open.update(|is_open| *is_open = !*is_open)>
                {move || status_mark(run.read().status)}
                <strong class="clip">{name}</strong>
                <span class="muted clip">{move || run.read().summary()}</span>
                <span class="hint push">{dom::local_time(started_at)}</span>
            </button>
            <span class="session-link">{session_id.map(|id| view! { <a href=format!("/sessions/{id}")>"Session"</a> })}</span>
            {when(move || is_open.get(), move || view! { <RunById run_id=run_id.clone() /> })}
        </li>
    }
    .erase()
}
