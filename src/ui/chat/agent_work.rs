//! What the agent does between its words: plans, tool calls and questions.

use leptos::prelude::*;

use crate::{
    model::{
        agent::{FileDiff, Permission, PlanStep, Progress, ToolCall},
        message::MessageId,
        session::Phase,
    },
    rpc,
    ui::{
        kit::{Erase, Icon, button, focus_composer},
        state::App,
    },
};

fn mark(progress: Progress, is_moving: bool) -> AnyView {
    let (class, icon, label) = match progress {
        Progress::Pending => ("mark", Icon::Ring, "Pending"),
        Progress::InProgress => {
            ("mark running", if is_moving { Icon::Spinner } else { Icon::Play }, "In progress")
        }
        Progress::Completed => ("mark succeeded", Icon::Check, "Completed"),
        Progress::Failed => ("mark failed", Icon::Failure, "Failed"),
    };
    view! { <span class=class role="img" aria-label=label title=label>{icon.view()}</span> }.erase()
}

pub fn plan(steps: Vec<PlanStep>) -> AnyView {
    let step = |step: PlanStep| view! { <li>{mark(step.status, false)} <span>{step.text}</span></li> };
    view! { <ol class="plan" data-role="plan" aria-label="Plan">{steps.into_iter().map(step).collect_view()}</ol> }.erase()
}

pub fn tool_call(app: App, call: ToolCall) -> AnyView {
    let (status, title, has_diffs) = (call.status, call.title.clone(), !call.diffs.is_empty());
    view! {
        <details class="step" data-role="toolCall" open=has_diffs>
            <summary>
                {move || mark(status, status == Progress::InProgress && app.agent.read().phase != Phase::Idle)}
                <span class="clip">{title}</span>
            </summary>
            {details(call, !has_diffs)}
        </details>
    }
    // Patched in place, so that it stays open while its output grows.
    .into_any()
}

pub fn permission(app: App, id: MessageId, request: Permission, answer: Option<String>) -> AnyView {
    let (title, is_open) = (request.call.title.clone(), answer.is_none());
    let options = request.options.into_iter().filter(|_| is_open).enumerate().map(|(place, option)| {
        let class = if place == 0 && option.allows && !option.always { "primary" } else { "" };
        button(class, None, option.name, move || {
            app.call_once(
                format!("answer {id}"),
                rpc::answer_question(app.session_id(), id, option.id.clone()),
            );
            focus_composer();
        })
    });
    let asked = view! {
        <span><span class="muted">"The agent asks: "</span> <strong>{title}</strong> " " {answer.map(|answer| view! { <span class="muted">{format!("→ {answer}")}</span> })}</span>
    };
    let details = details(request.call, true);
    let content = if is_open {
        view! { <p>{asked}</p> {details} <div class="buttons">{options.collect_view()}</div> }.erase()
    } else {
        view! { <details class="step"><summary>{asked}</summary> {details}</details> }.erase()
    };
    view! { <div class="question" class:open=is_open data-role="permission" role="group" aria-label="Permission request">{content}</div> }
        .erase()
}

/// Where nothing is being allowed, a diff says it better than the arguments that made it.
fn details(call: ToolCall, shows_input: bool) -> AnyView {
    let input = Some(call.input).filter(|_| shows_input);
    let texts = input.into_iter().chain([call.output]).filter(|text| !text.trim().is_empty());
    view! {
        {call.diffs.into_iter().map(diff).collect_view()}
        {texts.map(|text| view! { <pre class="preview" tabindex="0">{text}</pre> }).collect_view()}
    }
    .erase()
}

fn diff(FileDiff { path, patch }: FileDiff) -> AnyView {
    let line = |line: &str| {
        let class = match line.as_bytes().first() {
            Some(b'+') => "paper-green",
            Some(b'-') => "paper-red",
            Some(b'@') => "ink-gray",
            _ => "",
        };
        view! { <span class=class>{line.to_owned()}</span> }
    };
    view! { <pre class="preview diff" tabindex="0"><strong>{path}</strong> {patch.lines().map(line).collect_view()}</pre> }.erase()
}
