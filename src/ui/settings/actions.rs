//! Settings → Quick Actions.

use leptos::{html, prelude::*};

use super::{
    deletions::DeletionList, editor::Editor, header::SettingsHeader, import::ImportButton,
    row::ActionRow, unsaved,
};
use crate::{
    model::{toolbox::Problem, wording},
    rpc,
    ui::{
        kit::{Button, Dialogs, Icon, Requests, dom},
        quick_actions::SuggestionDialog,
        state::{Edited, Editing, use_toolbox},
    },
};

const ROWS_AT_A_TIME: usize = 200;
/// A list no longer than this has no filter.
const SHORT_LIST: usize = 8;
const PROBLEMS_LISTED: usize = 50;

#[component]
pub fn ActionsPage() -> impl IntoView {
    let editing = expect_context::<Editing>();
    Effect::new(move || {
        if let edited @ Some(_) =
            unsaved::interrupted().filter(|_| editing.open.read_untracked().is_none())
        {
            editing.open.set(edited);
        }
    });
    // An editor that closed while another page was open has no focus to give back.
    editing.take_just_closed();
    view! {
        <SettingsHeader />
        <div class="page">
            <For each=move || editing.open.get() key=Clone::clone let(edited)>
                <Editor edited />
            </For>
            <Show when=move || editing.open.read().is_none()>
                <Findings />
                <ActionList />
                <DeletionList />
            </Show>
        </div>
    }
}

#[component]
fn ActionList() -> impl IntoView {
    let dialogs = expect_context::<Dialogs>();
    let editing = expect_context::<Editing>();
    let requests = expect_context::<Requests>();
    let toolbox = use_toolbox();
    let filter = RwSignal::new(String::new());
    let limit = RwSignal::new(ROWS_AT_A_TIME);
    let dragged = RwSignal::new(None);
    let total = Memo::new(move |_| toolbox.read().actions.len());
    let ids = Memo::new(move |_| {
        let wanted = filter.read().trim().to_lowercase();
        let fits = |text: &str| wanted.is_empty() || text.to_lowercase().contains(&wanted);
        let toolbox = toolbox.read();
        let fitting = toolbox
            .actions
            .iter()
            .filter(|action| fits(&action.name) || fits(action.body()));
        fitting.map(|action| action.id.clone()).collect::<Vec<_>>()
    });
    let export = move || {
        requests.send(async {
            rpc::check_export()
                .await
                .map(|()| window().location().assign("/api/v1/toolbox"))
        })
    };

    // The focus goes back to the button that opened the editor.
    let new_button = NodeRef::<html::Button>::new();
    let just_edited = StoredValue::new(None);
    match editing.take_just_closed() {
        Some(Edited::Action(id)) if toolbox.read_untracked().action(&id).is_some() => {
            just_edited.set_value(Some(id))
        }
        Some(_) => dom::focus_soon(new_button),
        None => {}
    }
    let row = move |id| {
        let takes_focus = just_edited
            .write_value()
            .take_if(|edited| *edited == id)
            .is_some();
        view! { <ActionRow id dragged takes_focus /> }
    };
    view! {
        <div class="buttons">
            <Button
                node_ref=new_button
                class="primary"
                icon=Icon::Plus
                on_click=move || editing.begin_new()
            >
                "New action"
            </Button>
            <Button icon=Icon::Bolt on_click=move || dialogs.open(SuggestionDialog)>
                "Suggestions"
            </Button>
            <div class="buttons push">
                <ImportButton />
                <Button class="quiet" on_click=export>
                    "Export"
                </Button>
            </div>
        </div>
        <Show when=move || { total.get() > SHORT_LIST || !filter.read().is_empty() }>
            <input
                type="search"
                aria-label="Filter actions"
                placeholder="Filter actions"
                bind:value=filter
            />
        </Show>
        <ul class="rows" aria-label="Actions">
            <For
                each=move || ids.get().into_iter().take(limit.get())
                key=Clone::clone
                children=row
            />
        </ul>
        <Show when=move || { ids.read().len() > limit.get() }>
            <Button on_click=move || *limit.write() += ROWS_AT_A_TIME>"Show more"</Button>
        </Show>
        <Show when=move || total.get() == 0 && toolbox.read().broken.is_none()>
            <div class="empty">
                <h2>"No actions yet"</h2>
                <p>
                    "An action is a chip above the chat. It runs a command in the project's folder, or sends a saved prompt."
                </p>
            </div>
        </Show>
    }
    .into_any()
}

/// What is wrong in the file, for someone who edits it by hand.
#[component]
fn Findings() -> impl IntoView {
    let toolbox = use_toolbox();
    move || {
        let toolbox = toolbox.read();
        let unusable = wording::count(toolbox.problems.len(), "action");
        view! {
            <ProblemList
                class="findings problem"
                heading=format!("Problems in quick-actions.json: {unusable} cannot be used")
                problems=toolbox.problems.clone()
            />
            <ProblemList
                class="findings"
                heading="Notes on quick-actions.json"
                problems=toolbox.remarks.clone()
            />
        }
    }
}

#[component]
fn ProblemList(
    class: &'static str,
    #[prop(into)] heading: String,
    problems: Vec<Problem>,
) -> impl IntoView {
    let item = |problem: Problem| {
        let id = problem
            .id
            .as_ref()
            .map_or_default(|id| format!(" (id {})", wording::shorten(id, 60)));
        view! { <li>{format!("{problem}{id}")}</li> }
    };
    (!problems.is_empty()).then(|| {
        view! {
            <div class=class>
                <h2>{heading}</h2>
                <ul>{problems.into_iter().take(PROBLEMS_LISTED).map(item).collect_view()}</ul>
            </div>
        }
    })
}
