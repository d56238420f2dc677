//! The buttons that make something new of a card's command.

use leptos::{ev, prelude::*};

use crate::{
    model::run::Run,
    rpc,
    ui::{
        kit::{Button, Dialog, Dialogs, Icon, IconButton, Requests, Toasts},
        quick_actions::use_presser,
        state::{CommandMode, Draft},
    },
};

#[component]
pub fn ReuseButtons(run: Memo<Run>) -> impl IntoView {
    let draft = expect_context::<Draft>();
    let dialogs = expect_context::<Dialogs>();
    let presser = use_presser();
    let edit = move || {
        let run = run.get();
        draft.begin_command(
            &run.command.clone(),
            CommandMode {
                from: Some(run),
                was_typed: false,
            },
        );
    };
    let save = move || {
        let run = run.get();
        dialogs.open(move || view! { <SaveAsChip run=run.clone() /> });
    };
    view! {
        <IconButton icon=Icon::Edit label="Edit and run" on_click=edit />
        <IconButton
            icon=Icon::Keys
            label="Run with input"
            on_click=move || presser.rerun_with_input(&run.get())
        />
        <IconButton icon=Icon::Plus label="Save as chip" on_click=save />
    }
}

#[component]
fn SaveAsChip(run: Run) -> impl IntoView {
    let kept = [
        (run.is_private(), " Its runs are held back."),
        (run.confirm, " It asks first."),
    ];
    let kept: String = kept
        .into_iter()
        .filter_map(|(holds, text)| holds.then_some(text))
        .collect();
    let command = run.with_arguments_noted(&run.command);
    let Run { run_id, name, .. } = run;
    let dialogs = expect_context::<Dialogs>();
    let requests = expect_context::<Requests>();
    let toasts = expect_context::<Toasts>();
    let name = RwSignal::new(name);
    let save = move |event: ev::SubmitEvent| {
        event.prevent_default();
        let saved = rpc::save_as_chip(run_id.clone(), name.get());
        requests.send_once(format!("save {run_id}"), async move {
            toasts.note(format!("Saved \"{}\".", saved.await?.name));
            dialogs.close();
            Ok(())
        });
    };
    view! {
        <Dialog title="Save as chip">
            <form class="form" on:submit=save>
                <div class="field">
                    <label for="chip-name">"Name"</label>
                    <input
                        id="chip-name"
                        required
                        pattern=".*\\S.*"
                        maxlength="200"
                        autocomplete="off"
                        autofocus
                        bind:value=name
                    />
                </div>
                <pre class="preview" tabindex="0">
                    {command}
                </pre>
                <p class="hint">
                    {format!("It shows in this project.{kept} Settings has its other options.")}
                </p>
                <div class="buttons end">
                    <Button on_click=move || dialogs.close()>"Cancel"</Button>
                    <button class="button primary">"Save"</button>
                </div>
            </form>
        </Dialog>
    }
}
