//! What the agent does between its words: plans, tool calls and questions.

use leptos::{either::Either, prelude::*};

use crate::{
    model::{
        agent::{FileDiff, Permission, PermissionOption, PlanStep, Progress, ToolCall},
        message::MessageId,
    },
    ui::{
        kit::{Button, Icon},
        state::{Draft, OpenChat},
    },
};

#[component]
fn ProgressMark(progress: Progress, #[prop(optional)] is_moving: bool) -> impl IntoView {
    let (class, icon, label) = match progress {
        Progress::Pending => ("mark", Icon::Ring, "Pending"),
        Progress::InProgress if is_moving => ("mark running", Icon::Spinner, "In progress"),
        Progress::InProgress => ("mark running", Icon::Play, "In progress"),
        Progress::Completed => ("mark succeeded", Icon::Check, "Completed"),
        Progress::Failed => ("mark failed", Icon::Failure, "Failed"),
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

#[component]
pub fn ToolCallStep(call: ToolCall) -> impl IntoView {
    let chat = expect_context::<OpenChat>();
    let progress = call.status;
    let has_diffs = !call.diffs.is_empty();
    let is_moving = move || progress == Progress::InProgress && chat.is_agent_busy();
    view! {
        <details class="step" data-role="toolCall" open=has_diffs>
            <summary>
                {move || view! { <ProgressMark progress is_moving=is_moving() /> }}
                <span class="clip">{call.title.clone()}</span>
            </summary>
            // A diff says it better than the arguments that made it.
            <CallDetails call shows_input=!has_diffs />
        </details>
    }
}

#[component]
pub fn Question(id: MessageId, request: Permission, answer: Option<String>) -> impl IntoView {
    let chat = expect_context::<OpenChat>();
    let draft = expect_context::<Draft>();
    let is_open = answer.is_none();
    let option = move |(index, option): (usize, PermissionOption)| {
        let class = if index == 0 && option.allows && !option.always {
            "primary"
        } else {
            ""
        };
        let choose = move || {
            chat.answer(id, option.id.clone());
            draft.focus();
        };
        view! {
            <Button class on_click=choose>
                {option.name}
            </Button>
        }
    };
    let asked = view! {
        <span>
            <span class="muted">"The agent asks: "</span>
            <strong>{request.call.title.clone()}</strong>
            " "
            {answer.map(|answer| view! { <span class="muted">{format!("→ {answer}")}</span> })}
        </span>
    };
    let details = view! { <CallDetails call=request.call shows_input=true /> };
    let content = if is_open {
        Either::Left(view! {
            <p>{asked}</p>
            {details}
            <div class="buttons">
                {request.options.into_iter().enumerate().map(option).collect_view()}
            </div>
        })
    } else {
        Either::Right(view! {
            <details class="step">
                <summary>{asked}</summary>
                {details}
            </details>
        })
    };
    view! {
        <div
            class="question"
            class:open=is_open
            data-role="permission"
            role="group"
            aria-label="Permission request"
        >
            {content}
        </div>
    }
}

#[component]
fn CallDetails(call: ToolCall, shows_input: bool) -> impl IntoView {
    let input = shows_input.then_some(call.input);
    let texts = input
        .into_iter()
        .chain([call.output])
        .filter(|text| !text.trim().is_empty());
    view! {
        {call.diffs.into_iter().map(|diff| view! { <Diff diff /> }).collect_view()}
        {texts
            .map(|text| {
                view! {
                    <pre class="preview" tabindex="0">
                        {text}
                    </pre>
                }
            })
            .collect_view()}
    }
    .into_any()
}

#[component]
fn Diff(diff: FileDiff) -> impl IntoView {
    let line = |line: &str| {
        let class = match line.as_bytes().first() {
            Some(b'+') => "paper-green",
            Some(b'-') => "paper-red",
            Some(b'@') => "ink-gray",
            _ => "",
        };
        view! { <span class=class>{line.to_owned()}</span> }
    };
    view! {
        <pre class="preview diff" tabindex="0">
            <strong>{diff.path}</strong>
            {diff.patch.lines().map(line).collect_view()}
        </pre>
    }
}
