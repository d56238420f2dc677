//! What the agent does between its words: plans and tool calls.

use leptos::prelude::*;

use crate::{
    model::agent::{CallKind, PlanStep, Progress, ToolCall},
    ui::{kit::Icon, state::OpenChat},
};

#[component]
pub fn ProgressMark(progress: Progress, #[prop(optional)] is_moving: bool) -> impl IntoView {
    let (class, icon, label) = match progress {
        Progress::Pending => ("mark", Icon::Ring, "Pending"),
        Progress::InProgress if is_moving => ("mark running", Icon::Spinner, "In progress"),
        Progress::InProgress => ("mark running", Icon::Play, "In progress"),
        Progress::Completed => ("mark succeeded", Icon::Check, "Completed"),
        Progress::Failed => ("mark failed", Icon::Failure, "Failed"),
        Progress::Stopped => ("mark", Icon::Stop, "Stopped"),
    };
    view! {
        <span class=class role="img" aria-label=label title=label>
            <Icon icon />
        </span>
    }
}

#[component]
pub fn Plan(steps: Vec<PlanStep>) -> impl IntoView {
    let step = |step: PlanStep| {
        view! {
            <li>
                <ProgressMark progress=step.status />
                <span>{step.text}</span>
            </li>
        }
    };
    view! {
        <ol class="plan" data-role="plan" aria-label="Plan">
            {steps.into_iter().map(step).collect_view()}
        </ol>
    }
}

/// `details` is HTML from the server.
#[component]
pub fn ToolCallStep(
    call: ToolCall,
    details: String,
    changed_lines: Option<(usize, usize)>,
) -> impl IntoView {
    let chat = expect_context::<OpenChat>();
    // The question has a row of its own.
    if call.kind == CallKind::Question && call.status != Progress::Failed {
        return ().into_any();
    }
    // The end of a path says the most.
    let is_clipped = !matches!(call.kind, CallKind::Read | CallKind::Edit);
    let progress = call.status;
    let is_moving = move || progress == Progress::InProgress && chat.is_agent_busy();
    let (added, removed) = changed_lines
        .map(|(added, removed)| (format!("+{added}"), format!("−{removed}")))
        .unzip();
    view! {
        <details class="step" class:bare=details.is_empty() data-role="toolCall">
            <summary>
                {move || view! { <ProgressMark progress is_moving=is_moving() /> }}
                <span class:clip=is_clipped>{call.title}</span>
                <span class="aside ink-green">{added}</span>
                <span class="aside ink-red">{removed}</span>
                <span class="aside clip">{call.answer.map(|answer| format!("→ {answer}"))}</span>
            </summary>
            <div class="details" inner_html=details.clone()></div>
        </details>
    }
    .into_any()
}
