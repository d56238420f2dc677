//! The buttons in a card's head: Stop while it runs, and what to do next once it has ended.

use leptos::prelude::*;
use web_sys::{Notification, NotificationPermission};

use super::sharing::use_sharer;
use crate::{
    model::{limits, run::Run},
    rpc,
    ui::{
        kit::{Button, Icon, IconButton, Requests, dom, presses::use_just_ended, set_if_changed},
        quick_actions::use_presser,
        state::Draft,
    },
};

#[component]
pub fn CardActions(run: Memo<Run>, in_chat: bool) -> impl IntoView {
    let draft = expect_context::<Draft>();
    let requests = expect_context::<Requests>();
    let presser = use_presser();
    let sharer = use_sharer();
    let is_running = Memo::new(move |_| run.read().is_running());

    let offers_notifications = RwSignal::new(false);
    Effect::new(move || {
        offers_notifications.set(
            in_chat
                && is_running.get()
                && dom::notification_permission() == Some(NotificationPermission::Default),
        );
    });
    let ask_to_notify = move || {
        _ = Notification::request_permission();
        offers_notifications.set(false);
    };

    // Stop must not become another button under the pointer. Its place stays empty while the
    // pointer is there, and the others are disabled for a moment.
    let pointed_at_stop = RwSignal::new(false);
    let just_ended = use_just_ended(is_running);
    let on_pointer_move = move |_| {
        if is_running.get() {
            set_if_changed(&pointed_at_stop, true);
        }
    };
    let stop_or_rerun = move |_| {
        if is_running.get() {
            requests.send(rpc::stop_run(run.get().run_id))
        } else {
            presser.rerun(&run.get())
        }
    };
    let insert_follow_up = move || draft.append_and_focus(&run.get().follow_up.unwrap_or_default());
    view! {
        <div
            class="buttons push card-actions"
            on:pointermove=on_pointer_move
            on:pointerleave=move |_| pointed_at_stop.set(false)
        >
            <Show when=move || offers_notifications.get()>
                <IconButton
                    icon=Icon::Bell
                    label="Notify me when runs end"
                    on_click=ask_to_notify
                />
            </Show>
            <Show when=move || in_chat && run.read().follow_up.is_some()>
                <Button
                    class="quiet"
                    icon=Icon::Insert
                    disabled=just_ended
                    on_click=insert_follow_up
                >
                    "Insert follow-up"
                </Button>
            </Show>
            <Show when=move || in_chat && run.read().needs_fix()>
                <Button
                    icon=Icon::Prompt
                    disabled=just_ended
                    on_click=move || sharer.ask_for_fix(&run.get())
                >
                    "Fix this"
                    <Show when=move || presser.loops_on(&run.read())>
                        <span class="hint">
                            {format!("and rerun, up to {} times", limits::DEFAULT_ATTEMPTS)}
                        </span>
                    </Show>
                </Button>
            </Show>
            // One button that changes, so the focus stays on it when the run ends.
            <button
                type="button"
                class="button"
                class:stop=is_running
                hidden=move || !in_chat && !is_running.get()
                aria-disabled=move || just_ended.get().then_some("true")
                on:click=stop_or_rerun
            >
                {move || {
                    view! { <Icon icon=if is_running.get() { Icon::Stop } else { Icon::Again } /> }
                }}
                {move || if is_running.get() { "Stop" } else { "Run again" }}
            </button>
            <Show when=move || pointed_at_stop.get() && !is_running.get()>
                <span class="stop hint" aria-hidden="true">
                    "Ended"
                </span>
            </Show>
        </div>
    }
    .into_any()
}
