//! What is offered after a request to fix a chip that is never rerun unasked.

use leptos::prelude::*;

use crate::{
    model::{fields::Fields, message::Delivery, run::Run},
    rpc,
    ui::{
        kit::{Button, Icon, Requests},
        quick_actions::use_presser,
        state::{OpenChat, use_toolbox},
    },
};

#[component]
pub fn OfferAfterFix() -> impl IntoView {
    let chat = expect_context::<OpenChat>();
    let requests = expect_context::<Requests>();
    let presser = use_presser();
    let toolbox = use_toolbox();
    let fixed = Memo::new(move |_| (!chat.is_agent_busy()).then(|| just_fixed(chat))?);
    let can_verify = move || {
        let toolbox = toolbox.read();
        let action = toolbox.action(fixed.read().as_ref()?.action_id.as_ref()?)?;
        let is_unfit = action.verifies()
            || action.confirm
            || action.is_interactive()
            || action.is_long_running();
        (!is_unfit).then(|| action.id.clone())
    };
    let mark = move || {
        let patch = Fields::from_iter([("verify".into(), true.into())]);
        can_verify()
            .into_iter()
            .for_each(|id| requests.send(rpc::update_action(id, patch.clone(), None)));
    };
    view! {
        <Show when=move || fixed.read().is_some()>
            <div class="notice after-fix">
                <p>{move || fixed.get().map(|run| format!("Is \"{}\" fixed?", run.name))}</p>
                <Button
                    icon=Icon::Again
                    on_click=move || fixed.get().iter().for_each(|run| presser.rerun(run))
                >
                    "Run it again"
                </Button>
                <Show when=move || can_verify().is_some()>
                    <Button class="quiet" icon=Icon::Check on_click=mark>
                        "Mark it Verify, so that Fix this reruns it"
                    </Button>
                </Show>
            </div>
        </Show>
    }
    .into_any()
}

/// The run that the last prompt is about, if no run and no verdict has followed.
fn just_fixed(chat: OpenChat) -> Option<Run> {
    let slots = chat.entries.read();
    let mut messages = slots.iter().rev().map(|slot| slot.entry.read_untracked());
    let last =
        messages.find(|entry| entry.message.prompt().is_some() || entry.message.is_result())?;
    let about = last
        .message
        .prompt()
        .filter(|prompt| prompt.delivery == Delivery::Sent)?
        .about_run
        .as_ref()?;
    messages.find_map(|entry| {
        entry
            .message
            .run()
            .filter(|run| run.run_id == *about)
            .cloned()
    })
}
