//! One action in the list, with what can be done to it.

use leptos::{ev, html, prelude::*};

use super::deletions::Deletions;
use crate::{
    model::{action::Action, fields::Fields, ids::ActionId, limits, wording},
    rpc,
    ui::{
        kit::{Icon, IconButton, Requests, Toasts, dom},
        quick_actions::icon_of,
        state::{Edited, Editing, use_toolbox, use_workspace},
    },
};

/// How long after a move by key the row takes the focus back.
const REFOCUS_MS: u64 = 5000;

#[component]
pub fn ActionRow(
    id: ActionId,
    dragged: RwSignal<Option<ActionId>>,
    takes_focus: bool,
) -> impl IntoView {
    let toolbox = use_toolbox();
    let move_to = use_move();
    let first = toolbox.read_untracked().action(&id)?.clone();
    let action = Memo::new(move |_| toolbox.read().action(&id).unwrap_or(&first).clone());
    let id = move || action.read_untracked().id.clone();
    let position = move || {
        let id = id();
        toolbox
            .read_untracked()
            .actions
            .iter()
            .position(|other| other.id == id)
            .unwrap_or(0)
    };

    // Moving an element takes the focus from it, and the server's word of an earlier move can move
    // it again.
    let grip = NodeRef::<html::Button>::new();
    let moved_at = StoredValue::new(0);
    Effect::new(move || {
        toolbox.track();
        if dom::now_ms() < moved_at.get_value() + REFOCUS_MS {
            request_animation_frame(move || {
                let is_lost = document().body().is_some_and(|body| dom::has_focus(&body));
                _ = grip
                    .try_get_untracked()
                    .flatten()
                    .filter(|_| is_lost)
                    .map(|grip| grip.focus());
            });
        }
    });
    let on_key = move |event: ev::KeyboardEvent| {
        let to = match event.key().as_str() {
            "ArrowUp" => position().saturating_sub(1),
            "ArrowDown" => position() + 1,
            _ => return,
        };
        event.prevent_default();
        move_to(&id(), to);
        moved_at.set_value(dom::now_ms());
    };

    let is_target = RwSignal::new(false);
    let on_drag = move |event: ev::DragEvent| {
        _ = event
            .data_transfer()
            .map(|data| data.set_data("text/plain", &action.read().name));
        dragged.set(Some(id()));
    };
    let on_over = move |event: ev::DragEvent| {
        if dragged.read().is_some() {
            event.prevent_default();
            is_target.set(true);
        }
    };
    let on_drop = move |event: ev::DragEvent| {
        event.prevent_default();
        is_target.set(false);
        if let Some(moved) = dragged.get() {
            move_to(&moved, position());
        }
    };
    Some(
        view! {
            <li
                class="action-row"
                class:off=move || !action.read().enabled
                class:target=is_target
                draggable="true"
                on:dragstart=on_drag
                on:dragend=move |_| dragged.set(None)
                on:dragover=on_over
                on:dragleave=move |_| is_target.set(false)
                on:drop=on_drop
            >
                <button
                    node_ref=grip
                    type="button"
                    class="button quiet square grip"
                    aria-label=move || format!("Move {}", action.read().name)
                    title="Drag, or press the arrow keys"
                    on:keydown=on_key
                >
                    <Icon icon=Icon::Grip />
                </button>
                {move || view! { <Summary action=action.get() /> }}
                <RowButtons action takes_focus />
            </li>
        }
        .into_any(),
    )
}

/// Moves an action to a position. That is shown at once, so that the next key press starts from the
/// new order.
fn use_move() -> impl Fn(&ActionId, usize) + Copy {
    let requests = expect_context::<Requests>();
    let toasts = expect_context::<Toasts>();
    let toolbox = use_toolbox();
    move |id, to| {
        let before = toolbox.get_untracked();
        let mut after = before.clone();
        let Some(from) = after.actions.iter().position(|action| action.id == *id) else {
            return;
        };
        let moved = after.actions.remove(from);
        let to = to.min(after.actions.len());
        toasts.announce(format!("{} is now number {}", moved.name, to + 1));
        after.actions.insert(to, moved);
        let request = rpc::reorder_actions(
            after
                .actions
                .iter()
                .map(|action| action.id.clone())
                .collect(),
        );
        toolbox.set(after);
        requests.send(async move { request.await.inspect_err(|_| toolbox.set(before)) });
    }
}

#[component]
fn RowButtons(action: Memo<Action>, takes_focus: bool) -> impl IntoView {
    let deletions = expect_context::<Deletions>();
    let editing = expect_context::<Editing>();
    let requests = expect_context::<Requests>();
    let edit_button = NodeRef::<html::Button>::new();
    if takes_focus {
        dom::focus_soon(edit_button);
    }
    let named =
        move |verb: &'static str| Signal::derive(move || format!("{verb} {}", action.read().name));
    let enable = move |event: ev::Event| {
        let switch = event_target::<web_sys::HtmlInputElement>(&event);
        let patch = Fields::from_iter([("enabled".into(), switch.checked().into())]);
        let request = rpc::update_action(action.get().id, patch, None);
        requests.send(async move {
            request
                .await
                .inspect_err(|_| switch.set_checked(!switch.checked()))
        });
    };
    let duplicate = move || {
        const COPY: &str = " copy";
        let action = action.get();
        let name = action
            .name
            .chars()
            .take(limits::NAME_CHARS - COPY.len())
            .chain(COPY.chars())
            .collect();
        let key = format!("duplicate {}", action.id);
        requests.send_once(
            key,
            rpc::create_action(
                Action {
                    name,
                    shortcut: None,
                    ..action
                }
                .to_fields(),
            ),
        );
    };
    view! {
        <div class="buttons">
            <input
                type="checkbox"
                role="switch"
                aria-label=named("Enable")
                checked=action.read_untracked().enabled
                prop:checked=move || action.read().enabled
                on:change=enable
            />
            <IconButton
                node_ref=edit_button
                icon=Icon::Edit
                label=named("Edit")
                on_click=move || editing.open.set(Some(Edited::Action(action.get().id)))
            />
            <IconButton icon=Icon::Copy label=named("Duplicate") on_click=duplicate />
            <IconButton
                icon=Icon::Trash
                label=named("Delete")
                on_click=move || deletions.delete(&action.get())
            />
        </div>
    }
}

#[component]
fn Summary(action: Action) -> impl IntoView {
    let workspace = use_workspace();
    let flags = [
        (!action.enabled, "Disabled"),
        (action.is_long_running(), "Long-running"),
        (action.is_interactive(), "Interactive"),
        (action.agent_can_run(), "Agent can run"),
        (action.confirm, "Asks first"),
    ];
    let flags = flags
        .into_iter()
        .filter(|(is_set, _)| *is_set)
        .map(|(_, label)| label.to_owned());
    let tag = |text: String| view! { <span class="tag clip">{text}</span> };
    let scope = action.projects.clone();
    let projects = move || {
        let workspace = workspace.read();
        let name = |id| {
            workspace
                .project(id)
                .map_or("Unknown project", |project| &project.name)
                .to_owned()
        };
        scope.iter().take(3).map(name).map(tag).collect_view()
    };
    view! {
        <div class="grow">
            <p class="title">
                <Icon icon=icon_of(&action) />
                <strong class="clip">{action.name.clone()}</strong>
                {flags.chain(action.shortcut.clone()).map(tag).collect_view()}
                {projects}
            </p>
            <p class="muted clip" class:mono=action.command().is_some()>
                {wording::shorten(action.body(), 200)}
            </p>
        </div>
    }
}
