//! Whether the agent has seen a run, and exactly what it is told.

use leptos::prelude::*;

use crate::{
    model::run::{Run, Sharing},
    rpc,
    ui::{
        kit::{Erase, button, close_dialog, dialog, open_dialog, scroll_to_end, when},
        state::{App, use_app},
    },
};

/// Asks the agent to fix a failed run. One that is held back must be shared first.
pub fn fix(app: App, run: &Run) {
    let ask = |app: App, run_id: String| {
        app.call_once(format!("fix {run_id}"), async {
            rpc::fix_run(run_id).await.map(|()| scroll_to_end())
        });
    };
    if run.sharing == Sharing::Held {
        offer_to_share(app, run.run_id.clone(), "Share and ask for a fix", ask);
    } else {
        ask(app, run.run_id.clone());
    }
}

fn digest_view(digest: String) -> impl IntoView {
    view! { <pre class="preview tall" tabindex="0">{digest}</pre> }
}

/// The only way out for a run that is held back: the person sees what will be sent, and agrees.
fn offer_to_share(app: App, run_id: String, verb: &'static str, then: fn(App, String)) {
    app.call_then(rpc::run_digest(run_id.clone()), move |digest| {
        open_dialog(app, move || {
            let run_id = run_id.clone();
            let share = move || {
                let run_id = run_id.clone();
                close_dialog(app);
                app.call_then(rpc::hold_run(run_id.clone(), false), move |()| then(app, run_id));
            };
            let content = view! {
                <p>"The agent will be sent this, and can then read the run's whole log."</p>
                {digest_view(digest.clone())}
                <div class="buttons end">
                    {button("", None, "Cancel", move || close_dialog(app))}
                    {button("", None, verb, share)}
                </div>
            };
            dialog("Share with the agent?", "wide", content)
        });
    });
}

#[component]
pub fn SharingControls(run: Memo<Run>) -> impl IntoView {
    let app = use_app();
    let sharing = Memo::new(move |_| run.read().sharing);
    let id = move || run.read_untracked().run_id.clone();
    let state = move || match sharing.get() {
        Sharing::Pending if app.has_agent() => "Agent sees it next turn",
        Sharing::Pending => "Not seen by an agent",
        Sharing::Seen => "Seen by the agent",
        Sharing::Forgotten => "Seen in an earlier conversation",
        Sharing::Held if run.read().was_sent => "Held back, after the agent had seen it",
        Sharing::Held => "Held back from the agent",
    };
    let show_digest = move || {
        app.call_then(rpc::run_digest(id()), move |digest| {
            open_dialog(app, move || dialog("What the agent reads", "wide", digest_view(digest.clone())));
        });
    };
    let can_share = move || matches!(sharing.get(), Sharing::Held | Sharing::Forgotten);
    let toggle = move |_| {
        if can_share() {
            offer_to_share(app, id(), "Share", |_, _| {})
        } else {
            app.call(rpc::hold_run(id(), true))
        }
    };
    // A run that has been seen can still have more to tell.
    let has_choice = move || sharing.get() != Sharing::Seen || run.read().is_running();
    view! {
        <div class="buttons push sharing">
            <span class="hint">{state}</span>
            {button("quiet", None, "Digest", show_digest)}
            {when(has_choice, move || view! {
                <button type="button" class="button quiet" on:click=toggle>{move || if can_share() { "Share" } else { "Hold back" }}</button>
            })}
        </div>
    }
    .erase()
}
