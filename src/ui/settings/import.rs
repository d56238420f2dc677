//! Importing a toolbox, with a preview of what each entry would do.

use leptos::{html, prelude::*};

use super::{differences::differences_table, form::checkbox};
use crate::{
    model::{
        error::Code,
        toolbox::{Imported, Outcome},
        wording,
    },
    rpc,
    ui::{
        kit::{Erase, button, close_dialog, dialog, open_dialog, when},
        state::use_app,
    },
};

#[component]
pub fn ImportButton() -> impl IntoView {
    let (app, picker) = (use_app(), NodeRef::<html::Input>::new());
    let preview = move |event| {
        let input = event_target::<web_sys::HtmlInputElement>(&event);
        let Some(file) = input.files().and_then(|files| files.get(0)) else { return };
        input.set_value("");
        let read = async move {
            let text = file.text().await.ok().and_then(|text| text.as_string());
            let file = text.ok_or_else(|| Code::InvalidBody.because("The file cannot be read."))?;
            Ok((rpc::import_actions(file.clone(), false, true).await?, file))
        };
        app.call_then(read, move |(plan, file)| {
            open_dialog(app, move || view! { <Preview plan=plan.clone() file=file.clone() /> })
        });
    };
    view! {
        {button("quiet", None, "Import", move || _ = picker.get().map(|picker| picker.click()))}
        <input node_ref=picker type="file" accept=".json,.jsonc,application/json" aria-label="File to import" hidden on:change=preview />
    }
    .erase()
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
                    {differences_table(differences, ["Yours", "In the file"])}
                </div>
                <span class="tag">{verdict}</span>
            </li>
        }
    };
    let import = move || {
        app.call_then(rpc::import_actions(file.clone(), replaces.get(), false), move |done| {
            let saved =
                done.iter().filter(|item| matches!(item.outcome, Outcome::Added | Outcome::Replaced)).count();
            close_dialog(app);
            app.say(format!("Imported {}.", wording::count(saved, "action")));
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
