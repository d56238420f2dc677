//! One action in the list, with what can be done to it.

use leptos::{ev, html, prelude::*};

use super::Deletions;
use crate::{
    model::{action::Action, fields::Fields, limits, wording},
    rpc,
    ui::{
        kit::{Erase, Icon, dom, icon_button},
        quick_actions::icon_of,
        state::{App, Edited, use_app},
    },
};

const REFOCUS_MS: u64 = 5000;

#[component]
pub fn ActionRow(id: String, dragged: RwSignal<Option<String>>) -> impl IntoView {
    let app = use_app();
    let Some(first) = untrack(|| app.action(&id)) else { return ().erase() };
    let action = Memo::new(move |_| app.action(&id).unwrap_or(first.clone()));
    let (id, is_target) = (move || action.read_untracked().id.clone(), RwSignal::new(false));
    let place =
        move || app.toolbox.read_untracked().actions.iter().position(|other| other.id == id()).unwrap_or(0);
    // Moving an element takes the focus from it, and the server's word of an earlier move can move it again.
    let (grip, keyed_at) = (NodeRef::<html::Button>::new(), StoredValue::new(0));
    Effect::new(move || {
        app.toolbox.track();
        if dom::now_ms() < keyed_at.get_value() + REFOCUS_MS {
            request_animation_frame(move || {
                let is_lost = dom::find::<web_sys::Element>(":focus").is_none();
                let _ = grip.try_get_untracked().flatten().filter(|_| is_lost).map(|grip| grip.focus());
            });
        }
    });
    let on_key = move |event: ev::KeyboardEvent| {
        let to = match event.key().as_str() {
            "ArrowUp" => place().saturating_sub(1),
            "ArrowDown" => place() + 1,
            _ => return,
        };
        event.prevent_default();
        move_to(app, &id(), to);
        keyed_at.set_value(dom::now_ms());
    };
    let on_drag = move |event: ev::DragEvent| {
        let _ = event.data_transfer().map(|data| data.set_data("text/plain", &action.read().name));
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
            move_to(app, &moved, place());
        }
    };
    let enable = move |event: ev::Event| {
        let (switch, patch) = (event_target::<web_sys::HtmlInputElement>(&event), |on: bool| {
            Fields::from_iter([("enabled".into(), on.into())])
        });
        let call = rpc::update_action(id(), patch(switch.checked()), None);
        app.call(async move { call.await.inspect_err(|_| switch.set_checked(!switch.checked())) });
    };
    let named = move |verb: &str| format!("{verb} {}", action.read().name);
    let edit = move || app.editing.set(Some(Edited::Action(id())));
    let deletions = expect_context::<Deletions>();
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
            <button type="button" node_ref=grip class="button quiet square grip" aria-label=move || named("Move") title="Drag, or press the arrow keys" on:keydown=on_key>
                {Icon::Grip.view()}
            </button>
            {move || summary(app, &action.read())}
            <div class="buttons">
                <input type="checkbox" role="switch" aria-label=move || named("Enable") checked=action.read_untracked().enabled prop:checked=move || action.read().enabled on:change=enable />
                {move || view! {
                    {icon_button(Icon::Edit, named("Edit"), edit)}
                    {icon_button(Icon::Copy, named("Duplicate"), move || duplicate(app, action.get()))}
                    {icon_button(Icon::Trash, named("Delete"), move || deletions.delete(app, &action.get()))}
                }}
            </div>
        </li>
    }
    .erase()
}

fn summary(app: App, action: &Action) -> AnyView {
    let workspace = app.workspace.read();
    let project_name = |id: &String| {
        workspace
            .projects
            .iter()
            .find(|project| project.id == *id)
            .map_or("Unknown project", |project| &project.name)
    };
    let command = action.command();
    let flags = [
        (!action.enabled, "Disabled"),
        (command.is_some_and(|command| command.long_running), "Long-running"),
        (command.is_some_and(|command| command.agent_can_run), "Agent can run"),
        (action.confirm, "Asks first"),
    ];
    let flags = flags.into_iter().filter(|(is_set, _)| *is_set).map(|(_, label)| label);
    let tags =
        flags.chain(action.shortcut.as_deref()).chain(action.projects.iter().take(3).map(project_name));
    view! {
        <div class="grow">
            <p class="title">
                {icon_of(action).view()}
                <strong class="clip">{action.name.clone()}</strong>
                {tags.map(|tag| view! { <span class="tag clip">{tag.to_owned()}</span> }).collect_view()}
            </p>
            <p class="muted clip" class:mono=command.is_some()>{wording::shorten(action.body(), 200)}</p>
        </div>
    }
    .erase()
}

/// Shown at once, so that the next key press starts from the new order.
fn move_to(app: App, id: &str, to: usize) {
    let before = app.toolbox.get_untracked();
    let mut after = before.clone();
    let Some(from) = after.actions.iter().position(|action| action.id == id) else { return };
    let (moved, to) = (after.actions.remove(from), to.min(after.actions.len()));
    app.announcement.set(format!("{} is now number {}", moved.name, to + 1));
    after.actions.insert(to, moved);
    let call = rpc::reorder_actions(after.actions.iter().map(|action| action.id.clone()).collect());
    app.toolbox.set(after);
    app.call(async move { call.await.inspect_err(|_| app.toolbox.set(before)) });
}

fn duplicate(app: App, action: Action) {
    let name = action.name.chars().take(limits::NAME_CHARS - " copy".len()).chain(" copy".chars()).collect();
    let purpose = format!("duplicate {}", action.id);
    app.call_once(purpose, rpc::create_action(Action { name, shortcut: None, ..action }.to_fields()));
}
