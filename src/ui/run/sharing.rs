//! Whether the agent has seen a run, and exactly what it is told.

use leptos::prelude::*;

use crate::{
    model::run::{Run, Sharing},
    rpc,
    ui::{
        kit::{Erase, button, dialog, open_dialog, when},
        state::use_app,
    },
};

#[component]
pub fn SharingControls(run: Memo<Run>) -> impl IntoView {
    let app = use_app();
    let sharing = Memo::new(move |_| run.read().sharing);
    let id = move || run.read_untracked().run_id.clone();
    let state = move || match sharing.get() {
        Sharing::Pending if app.has_agent() => "Agent sees it next turn",
        Sharing::Pending => "Not seen by an agent",
        Sharing::Seen => "Seen by the agent",
        Sharing::Held => "Held back from the agent",
    };
    let show_digest = move || {
        app.call_then(rpc::run_digest(id()), move |digest| {
            open_dialog(app, move || {
                let digest = digest.clone();
                dialog(
                    "What the agent reads",
                    "wide",
                    view! { <pre class="preview tall" tabindex="0">{digest}</pre> },
                )
            });
        });
    };
    let is_held = move || sharing.get() == Sharing::Held;
    // A run that has been seen can still have more to tell.
    let can_hold = move || sharing.get() != Sharing::Seen || run.read().is_running();
    view! {
        <div class="buttons push sharing">
            <span class="hint">{state}</span>
            {button("quiet", None, "Digest", show_digest)}
            {when(can_hold, move || view! {
                <button type="button" class="button quiet" on:click=move |_| app.call(rpc::hold_run(id(), !is_held()))>
                    {move || if is_held() { "Share" } else { "Hold back" }}
                </button>
            })}
        </div>
    }
    .erase()
}
