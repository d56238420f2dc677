//! Past runs, and how each action has fared.

use std::time::Duration;

use leptos::prelude::*;

use super::{
    kit::{Button, PageHeader, Select, SelectOption, StatusMark, dom, use_last_answer},
    run::RunById,
    state::{Connection, CurrentProject, use_toolbox, use_workspace},
};
use crate::{
    model::{
        ids::{ActionId, ProjectId},
        outcome::Status,
        page::Page,
        run::{Run, RunFilter, Trend},
        wording,
    },
    rpc, timer,
};

/// A burst of runs within this time is drawn once.
const BURST: Duration = Duration::from_millis(20);

#[component]
pub fn HistoryPage() -> impl IntoView {
    let connection = expect_context::<Connection>();
    let toolbox = use_toolbox();
    let project_id = untrack(|| expect_context::<CurrentProject>().id());
    let filter = RwSignal::new(RunFilter {
        project_id,
        ..RunFilter::default()
    });
    let page = use_last_answer(LocalResource::new(move || {
        connection.runs_changed.track();
        rpc::list_runs(filter.get())
    }));
    let charted = Memo::new(move |_| {
        filter.with(|filter| (filter.project_id.clone(), filter.action_id.clone()))
    });
    let trends = use_last_answer(LocalResource::new(move || {
        connection.runs_changed.track();
        let (project_id, action_id) = charted.get();
        load_trends(project_id, action_id)
    }));
    let chart = move |trend: Trend| {
        let name = toolbox.read().action(&trend.action_id)?.name.clone();
        Some(view! { <Chart name trend /> })
    };
    let runs = Memo::new(move |_| page.get().map_or_default(|page| page.runs));
    let older = move || page.read().as_ref()?.next;
    view! {
        <PageHeader>
            <h1>"History"</h1>
        </PageHeader>
        <div class="page">
            <Filters filter />
            <div class="stack" hidden=move || trends.read().is_none()>
                <ul class="trends" aria-label="Recent durations">
                    {move || trends.get().into_iter().flatten().filter_map(chart).collect_view()}
                </ul>
                <ul class="rows" aria-label="Runs">
                    <For each=move || runs.get() key=|run| run.run_id.clone() let(first)>
                        <RunRow first runs />
                    </For>
                </ul>
                <Show when=move || page.read().is_some() && runs.read().is_empty()>
                    <div class="empty">
                        <h2>"No runs"</h2>
                        <p>"Click a command chip in a session, or loosen the filters."</p>
                    </div>
                </Show>
                <div class="buttons">
                    <Show when=move || filter.read().before.is_some()>
                        <Button on_click=move || filter.write().before = None>"Newest"</Button>
                    </Show>
                    <Show when=move || older().is_some()>
                        <Button on_click=move || filter.write().before = older()>"Older"</Button>
                    </Show>
                </div>
            </div>
        </div>
    }
}

async fn load_trends(
    project_id: Option<ProjectId>,
    action_id: Option<ActionId>,
) -> crate::model::error::Result<Vec<Trend>> {
    let Some(project_id) = project_id else {
        return Ok(Vec::new());
    };
    timer::sleep(BURST).await;
    rpc::list_trends(project_id, action_id).await
}

#[component]
fn Filters(filter: RwSignal<RunFilter>) -> impl IntoView {
    let workspace = use_workspace();
    let toolbox = use_toolbox();
    let projects = Signal::derive(move || {
        workspace
            .read()
            .projects
            .iter()
            .map(|project| SelectOption::new(&project.id, &project.name))
            .collect::<Vec<_>>()
    });
    let actions = Signal::derive(move || {
        let project_id = filter.get().project_id;
        let toolbox = toolbox.read();
        let commands = toolbox
            .actions
            .iter()
            .filter(|action| action.command().is_some());
        let here = commands.filter(|action| project_id.as_ref().is_none_or(|id| action.covers(id)));
        let mut options = vec![SelectOption::new("", "All actions")];
        options.extend(here.map(|action| SelectOption::new(&action.id, &action.name)));
        options
    });
    let mut statuses = vec![SelectOption::new("", "Any status")];
    statuses.extend(Status::ALL.map(|status| SelectOption::new(status.key(), status.label())));
    let change = move |changed: RunFilter| {
        filter.set(RunFilter {
            before: None,
            ..changed
        })
    };
    view! {
        <div class="buttons">
            <Select
                label="Project"
                options=projects
                value=Signal::derive(move || {
                    filter.get().project_id.map_or_default(|id| id.to_string())
                })
                on_choose=move |id: String| change(RunFilter {
                    project_id: Some(id.into()),
                    ..filter.get()
                })
            />
            <Select
                label="Action"
                options=actions
                value=Signal::derive(move || {
                    filter.get().action_id.map_or_default(|id| id.to_string())
                })
                on_choose=move |id: String| change(RunFilter {
                    action_id: (!id.is_empty()).then(|| id.into()),
                    ..filter.get()
                })
            />
            <Select
                label="Status"
                options=statuses
                value=Signal::derive(move || {
                    filter.read().status.map_or("", Status::key).to_owned()
                })
                on_choose=move |key: String| change(RunFilter {
                    status: Status::with_key(&key),
                    ..filter.get()
                })
            />
        </div>
    }
}

/// A bar for each run, as tall as it was long. One that did not succeed also has a dot below.
#[component]
fn Chart(name: String, trend: Trend) -> impl IntoView {
    const HEIGHT: u64 = 32;
    let longest = trend
        .runs
        .iter()
        .map(|(_, ms)| *ms)
        .max()
        .unwrap_or(0)
        .max(1);
    let passed = trend
        .runs
        .iter()
        .filter(|(status, _)| *status == Status::Succeeded)
        .count();
    let judged = passed
        + trend
            .runs
            .iter()
            .filter(|(status, _)| status.is_failure())
            .count();
    let tally = if judged > 0 {
        format!("{passed} of {judged} succeeded · ")
    } else {
        String::new()
    };
    let summary = format!("{tally}longest {}", wording::duration(longest));
    let bars = trend
        .runs
        .into_iter()
        .enumerate()
        .map(|(index, (status, ms))| {
            let x = index * 8;
            let height = (ms * HEIGHT / longest).max(2);
            let dot = if status == Status::Succeeded {
                String::new()
            } else {
                format!("M{} 35h3v3h-3z", x + 1)
            };
            view! { <path class=status.key() d=format!("M{x} {HEIGHT}h5v-{height}h-5z{dot}") /> }
        });
    view! {
        <li class="panel">
            <strong class="clip">{name.clone()}</strong>
            <svg viewBox="0 0 240 38" role="img" aria-label=format!("{name}: {summary}")>
                {bars.collect_view()}
            </svg>
            <span class="hint">{summary.clone()}</span>
        </li>
    }
}

/// `first` is the run as it was first listed, and `runs` has it as it is now.
#[component]
fn RunRow(first: Run, runs: Memo<Vec<Run>>) -> impl IntoView {
    let Run {
        run_id,
        name,
        started_at,
        session_id,
        ..
    } = first.clone();
    let run = Memo::new(move |_| {
        runs.read()
            .iter()
            .find(|run| run.run_id == first.run_id)
            .unwrap_or(&first)
            .clone()
    });
    let is_open = RwSignal::new(false);
    view! {
        <li class="run-row">
            <button
                type="button"
                class="grow"
                aria-expanded=move || is_open.get().to_string()
                on:click=move |_| is_open.update(|is_open| *is_open = !*is_open)
            >
                {move || view! { <StatusMark status=run.read().status() /> }}
                <strong class="clip">{name}</strong>
                <span class="muted clip">{move || run.read().summary()}</span>
                <span class="hint push">{dom::local_time(started_at)}</span>
            </button>
            <span class="session-link">
                {session_id.map(|id| view! { <a href=Page::Chat(id).path()>"Session"</a> })}
            </span>
            <Show when=move || is_open.get()>
                <RunById run_id=run_id.clone() />
            </Show>
        </li>
    }
    .into_any()
}
