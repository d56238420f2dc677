//! The buttons in a card's head: Stop while it runs, and what to do next once it has ended.

use leptos::prelude::*;

use super::sharing::fix;
use crate::{
    model::run::Run,
    rpc,
    ui::{
        kit::{Erase, Icon, dom, icon_button, presses, resume_draft_with, when},
        quick_actions::rerun,
        state::use_app,
    },
};

#[component]
pub fn CardActions(run: Memo<Run>, in_chat: bool) -> impl IntoView {
    let app = use_app();
    let is_running = Memo::new(move |_| run.read().is_running());
    let may_ask_to_notify = RwSignal::new(false);
    Effect::new(move || {
        may_ask_to_notify.set(
            is_running.get()
                && dom::notification_permission() == Some(web_sys::NotificationPermission::Default),
        )
    });
    let notify = move || {
        let _ = web_sys::Notification::request_permission();
        may_ask_to_notify.set(false);
    };

    // Stop must not become another button under the pointer. Its place stays empty while the pointer is
    // there, and the others are out of use for a moment.
    let pointed_at_stop = RwSignal::new(false);
    let just_ended = presses::just_ended(move || is_running.get());
    let is_early = move || just_ended.get().then_some("true");
    let stop_or_rerun = move |_| {
        if is_running.get() {
            app.call(rpc::stop_run(run.get().run_id));
        } else {
            rerun(app, &run.get());
        }
    };
    let offer = move |class: &'static str, icon: Icon, label: &'static str, act: fn(_, &Run)| {
        view! { <button type="button" class=class aria-disabled=is_early on:click=move |_| act(app, &run.get())>{icon.view()} {label}</button> }
    };
    view! {
        <div
            class="buttons push card-actions"
            on:pointermove=move |_| _ = (is_running.get() && !pointed_at_stop.get()).then(|| pointed_at_stop.set(true))
            on:pointerleave=move |_| pointed_at_stop.set(false)
        >
            {when(move || in_chat && may_ask_to_notify.get(), move || icon_button(Icon::Bell, "Notify me when runs end", notify))}
            {when(move || in_chat && run.read().follow_up.is_some(), move || {
                offer("button quiet", Icon::Insert, "Insert follow-up", |_, run| resume_draft_with(run.follow_up.as_deref().unwrap_or_default()))
            })}
            {when(move || in_chat && run.read().status.is_failure(), move || offer("button", Icon::Prompt, "Fix this", fix))}
            // One button that changes, so the focus stays on it when the run ends.
            <button type="button" class="button" class:stop=is_running hidden=move || !in_chat && !is_running.get() aria-disabled=is_early on:click=stop_or_rerun>
                {move || if is_running.get() { Icon::Stop } else { Icon::Again }.view()}
                {move || if is_running.get() { "Stop" } else { "Run again" }}
            </button>
            {when(move || pointed_at_stop.get() && !is_running.get(), || view! { <span class="stop hint" aria-hidden="true">"Ended"</span> })}
        </div>
    }
    .erase()
}
