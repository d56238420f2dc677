//! Settings → Quick Actions.

use leptos::prelude::*;

use super::{deletions::DeletionList, editor::Editor, import::ImportButton, row::ActionRow, unsaved};
use crate::{
    model::{toolbox::Problem, wording},
    rpc,
    ui::{
        kit::{Erase, Icon, button, each, when},
        quick_actions::open_suggestions,
        state::use_app,
    },
};

const ROWS_AT_A_TIME: usize = 200;

#[component]
pub fn ActionsPage() -> impl IntoView {
    let editing = use_app().editing;
    Effect::new(move || {
        if let edited @ Some(_) = unsaved::interrupted().filter(|_| editing.read_untracked().is_none()) {
            editing.set(edited);
        }
    });
    let key = |edited: &_| serde_json::to_string(edited).unwrap_or_default();
    view! {
        {super::header()}
        <div class="page">
            {each(move || Vec::from_iter(editing.get()), key, |edited| view! { <Editor edited /> })}
            {when(move || editing.read().is_none(), || view! { <Findings /> <ActionList /> <DeletionList /> })}
        </div>
    }
    .erase()
}

#[component]
fn ActionList() -> impl IntoView {
    let app = use_app();
    let (filter, limit, dragged) =
        (RwSignal::new(String::new()), RwSignal::new(ROWS_AT_A_TIME), RwSignal::new(None));
    let total = Memo::new(move |_| app.toolbox.read().actions.len());
    let ids = Memo::new(move |_| {
        let (toolbox, wanted) = (app.toolbox.read(), filter.read().trim().to_lowercase());
        let fits = |text: &str| wanted.is_empty() || text.to_lowercase().contains(&wanted);
        toolbox
            .actions
            .iter()
            .filter(|action| fits(&action.name) || fits(action.body()))
            .map(|action| action.id.clone())
            .collect::<Vec<_>>()
    });
    let left_out = move || ids.read().len().saturating_sub(limit.get());
    let export =
        move || app.call_then(rpc::check_export(), |()| _ = window().location().assign("/api/v1/toolbox"));
    let shown = move || ids.get().into_iter().take(limit.get()).collect();
    view! {
        <div class="buttons">
            {button("primary new-action", Some(Icon::Plus), "New action", move || app.write_action())}
            {button("", Some(Icon::Bolt), "Suggestions", move || open_suggestions(app))}
            <div class="buttons push">
                <ImportButton />
                {button("quiet", None, "Export", export)}
            </div>
        </div>
        {when(move || total.get() > 8 || !filter.read().is_empty(), move || {
            view! { <input type="search" aria-label="Filter actions" placeholder="Filter actions" bind:value=filter /> }
        })}
        <ul class="rows" aria-label="Actions">
            {each(shown, Clone::clone, move |id| view! { <ActionRow id dragged /> })}
        </ul>
        {when(move || left_out() > 0, move || button("", None, "Show more", move || limit.update(|limit| *limit += ROWS_AT_A_TIME)))}
        {when(move || total.get() == 0 && app.toolbox.read().broken.is_none(), || view! {
            <div class="empty">
                <h2>"No actions yet"</h2>
                <p>"An action is a chip above the chat. It runs a command in the project's folder, or sends a saved prompt."</p>
            </div>
        })}
    }
    .erase()
}

/// What is wrong in the file, for someone who edits it by hand.
#[component]
fn Findings() -> impl IntoView {
    let app = use_app();
    let list = |class: &'static str, heading: String, problems: &[Problem]| {
        let item = |problem: &Problem| {
            let id = problem
                .id
                .as_ref()
                .map(|id| format!(" (id {})", wording::shorten(id, 60)))
                .unwrap_or_default();
            view! { <li>{format!("{problem}{id}")}</li> }
        };
        let items = problems.iter().take(50).map(item).collect_view();
        (!problems.is_empty()).then(|| view! { <div class=class><h2>{heading}</h2><ul>{items}</ul></div> })
    };
    move || {
        let toolbox = app.toolbox.read();
        let unusable = format!(
            "Problems in quick-actions.json: {} cannot be used",
            wording::count(toolbox.problems.len(), "action")
        );
        (
            list("findings problem", unusable, &toolbox.problems),
            list("findings", "Notes on quick-actions.json".into(), &toolbox.remarks),
        )
    }
}
