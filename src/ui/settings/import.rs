//! Importing a toolbox, with a preview of what each entry would do.

use leptos::{html, prelude::*};

use super::{differences::differences_table, form::checkbox};
use crate::{
    model::{
        error::{Code, Result},
        toolbox::{Imported, Outcome},
        wording,
    },
    rpc,
    ui::{
        kit::{Erase, button, close_dialog, dialog, open_dialog, when},
        state::{App, use_app},
    },
};

#[component]
pub fn ImportButton() -> impl IntoView {
    let (app, picker) = (use_app(), NodeRef::<html::Input>::new());
    let preview = move |event| {
        let input = event_target::<web_sys::HtmlInputElement>(&event);
        let Some(file) = input.files().and_then(|files| files.get(0)) else { return };
        input.set_value("");
        app.call(async move {
            let text = file.text().await.ok().and_then(|text| text.as_string());
            open_preview(app, text.ok_or_else(|| Code::InvalidBody.because("The file cannot be read."))?)
                .await
        });
    };
    view! {
        {button("quiet", None, "Import", move || _ = picker.get().map(|picker| picker.click()))}
        <input node_ref=picker type="file" accept=".json,.jsonc,application/json" aria-label="File to import" hidden on:change=preview />
    }
    .erase()
}

async fn open_preview(app: App, file: String) -> Result<()> {
    let plan = rpc::preview_import(file.clone()).await?;
    open_dialog(app, move || view! { <Preview plan=plan.clone() file=file.clone() /> });
    Ok(())
}

#[component]
fn Preview(plan: Vec<Imported>, file: String) -> impl IntoView {
    let (app, replaces) = (use_app(), RwSignal::new(false));
    let conflicts = plan.iter().filter(|item| item.outcome == Outcome::Conflict).count();
    let row = move |Imported { outcome, action, message, differences }| {
        let verdict = move || match outcome {
            Outcome::Added => "New",
            Outcome::Unchanged => "Already here",
            Outcome::Invalid => "Cannot be used",
            Outcome::Conflict | Outcome::Replaced if replaces.get() => "Replaces yours",
            Outcome::Conflict | Outcome::Replaced => "Differs: yours is kept",
        };
        let is_tool =
            action.as_ref().and_then(|action| action.command()).is_some_and(|command| command.agent_can_run);
        view! {
            <li>
                <div class="grow">
                    {action.map(|action| view! { <strong>{action.name.clone()}</strong> <p class="mono muted verbatim">{action.body().to_owned()}</p> })}
                    <p class="hint">{message} {is_tool.then_some(" The agent can run it.")}</p>
                </div>
                <span class="tag">{verdict}</span>
                {differences_table(differences, ["Yours", "In the file"])}
            </li>
        }
    };
    let shown = plan.clone();
    let import = move || {
        let (file, call) = (file.clone(), rpc::import_actions(file.clone(), replaces.get(), shown.clone()));
        app.call_once("import".into(), async move {
            let saved = call.await;
            if saved.as_ref().is_err_and(|error| error.code == Code::EditConflict) {
                open_preview(app, file).await?;
            }
            app.say(format!("Imported {}.", wording::count(saved?, "action")));
            close_dialog(app);
            Ok(())
        });
    };
    dialog(
        "Import actions",
        "wide",
        view! {
            <ul class="rows">{plan.into_iter().map(row).collect_view()}</ul>
            {when(move || conflicts > 0, move || {
                let label = format!("Replace {} of mine", wording::count(conflicts, "action"));
                checkbox(label, "They have the same id as one in the file.", replaces.into(), Box::new(move |on| replaces.set(on)))
            })}
            <div class="buttons end">
                {button("", None, "Cancel", move || close_dialog(app))}
                {button("primary", None, "Import", import)}
            </div>
        },
    )
}
