//! Importing a toolbox, with a preview of what each entry would do.

use leptos::{html, prelude::*};

use super::differences::DifferenceTable;
use crate::{
    model::{
        action::Action,
        error::{Code, Result},
        toolbox::{ImportOutcome, Imported},
        wording,
    },
    rpc,
    ui::kit::{Button, Checkbox, Dialog, Dialogs, Requests, Toasts},
};

#[component]
pub fn ImportButton() -> impl IntoView {
    let dialogs = expect_context::<Dialogs>();
    let requests = expect_context::<Requests>();
    let picker = NodeRef::<html::Input>::new();
    let on_pick = move |event| {
        let input = event_target::<web_sys::HtmlInputElement>(&event);
        let Some(file) = input.files().and_then(|files| files.get(0)) else {
            return;
        };
        input.set_value("");
        requests.send(async move {
            let text = file.text().await.ok().and_then(|text| text.as_string());
            open_preview(
                dialogs,
                text.ok_or_else(|| Code::InvalidBody.because("The file cannot be read."))?,
            )
            .await
        });
    };
    view! {
        <Button class="quiet" on_click=move || _ = picker.get().map(|picker| picker.click())>
            "Import"
        </Button>
        <input
            node_ref=picker
            type="file"
            accept=".json,.jsonc,application/json"
            aria-label="File to import"
            hidden
            on:change=on_pick
        />
    }
}

async fn open_preview(dialogs: Dialogs, file: String) -> Result<()> {
    let plan = rpc::preview_import(file.clone()).await?;
    dialogs.open(move || view! { <Preview plan=plan.clone() file=file.clone() /> });
    Ok(())
}

#[component]
fn Preview(plan: Vec<Imported>, file: String) -> impl IntoView {
    let dialogs = expect_context::<Dialogs>();
    let requests = expect_context::<Requests>();
    let toasts = expect_context::<Toasts>();
    let replaces = RwSignal::new(false);
    let conflicts = plan
        .iter()
        .filter(|item| item.outcome == ImportOutcome::Conflict)
        .count();
    let shown = plan.clone();
    let import = move || {
        let file = file.clone();
        let request = rpc::import_actions(file.clone(), replaces.get(), shown.clone());
        requests.send_once("import".into(), async move {
            let saved = request.await;
            if saved
                .as_ref()
                .is_err_and(|error| error.code == Code::EditConflict)
            {
                open_preview(dialogs, file).await?;
            }
            toasts.note(format!("Imported {}.", wording::count(saved?, "action")));
            dialogs.close();
            Ok(())
        });
    };
    view! {
        <Dialog title="Import actions" class="wide">
            <ul class="rows">
                {plan.into_iter().map(|item| view! { <PreviewRow item replaces /> }).collect_view()}
            </ul>
            <Show when=move || conflicts != 0>
                <Checkbox
                    label=format!("Replace {} of mine", wording::count(conflicts, "action"))
                    hint="They have the same id as one in the file."
                    checked=replaces
                    autofocus=true
                    on_change=move |on| replaces.set(on)
                />
            </Show>
            <div class="buttons end">
                <Button on_click=move || dialogs.close()>"Cancel"</Button>
                <Button class="primary" autofocus=conflicts == 0 on_click=import>
                    "Import"
                </Button>
            </div>
        </Dialog>
    }
}

#[component]
fn PreviewRow(item: Imported, #[prop(into)] replaces: Signal<bool>) -> impl IntoView {
    let Imported {
        outcome,
        action,
        message,
        differences,
    } = item;
    let verdict = move || match outcome {
        ImportOutcome::Added => "New",
        ImportOutcome::Unchanged => "Already here",
        ImportOutcome::Invalid => "Cannot be used",
        ImportOutcome::Conflict | ImportOutcome::Replaced if replaces.get() => "Replaces yours",
        ImportOutcome::Conflict | ImportOutcome::Replaced => "Differs: yours is kept",
    };
    let is_tool = action.as_ref().is_some_and(Action::agent_can_run);
    let summary = action.map(|action| {
        view! {
            <strong>{action.name.clone()}</strong>
            <p class="mono muted verbatim">{action.body().to_owned()}</p>
        }
    });
    view! {
        <li>
            <div class="grow">
                {summary}
                <p class="hint">{message} {is_tool.then_some(" The agent can run it.")}</p>
            </div>
            <span class="tag">{verdict}</span>
            <DifferenceTable differences saved_heading="Yours" new_heading="In the file" />
        </li>
    }
}
