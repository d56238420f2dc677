//! The toolbar of chips.

use leptos::{ev, html, prelude::*, server_fn::ServerFn};
use leptos_use_event_listener::use_event_listener;
use leptos_use_window::use_window;
use web_sys::HtmlElement;

use super::{press::use_presser, suggestions::SuggestionDialog};
use crate::{
    model::{action::Action, ids::SessionId, limits, outcome::Status, wording},
    rpc,
    ui::{
        kit::{
            Button, Dialogs, Finder, Icon, IconButton, StatusMark, dom, presses::use_just_ended,
            set_if_changed,
        },
        run::use_sharer,
        state::{CurrentProject, OpenChat, use_toolbox},
    },
};

/// It is a form, so a plain chip works before the page is hydrated.
#[component]
pub fn QuickActionsMenu(session_id: SessionId) -> impl IntoView {
    let dialogs = expect_context::<Dialogs>();
    let project = expect_context::<CurrentProject>();
    let toolbox = use_toolbox();
    let presser = use_presser();
    let actions = Memo::new(move |_| presser.offered(limits::TOOLBAR_CHIPS));
    let total = Memo::new(move |_| {
        project
            .id()
            .map_or(0, |id| toolbox.read().offered_in(&id).count())
    });

    let toolbar = NodeRef::<html::Div>::new();
    let row = NodeRef::<html::Div>::new();
    let fitting = RwSignal::new(limits::TOOLBAR_CHIPS);
    let measure = move || {
        if let Some(Some(row)) = row.try_get_untracked() {
            let fits = |chip: &&HtmlElement| {
                chip.offset_top() + chip.offset_height() <= row.client_height()
            };
            set_if_changed(
                &fitting,
                dom::find_all(&row, ".chip").iter().filter(fits).count(),
            );
        }
    };
    Effect::new(move || {
        actions.track();
        request_animation_frame(measure);
    });
    _ = use_event_listener(use_window(), ev::resize, move |_| measure());
    let spilled = move || total.get().saturating_sub(fitting.get());

    let chips = move || actions.get().into_iter().enumerate();
    let chip = move |(index, first): (usize, Action)| {
        let action = Memo::new(move |_| actions.read().get(index).unwrap_or(&first).clone());
        view! { <Chip action fits=Signal::derive(move || index < fitting.get()) /> }
    };
    let find = move |_| {
        dialogs.open(move || {
            view! {
                <Finder
                    title="All actions"
                    prompt="Find an action"
                    choices=untrack(|| presser.choices())
                />
            }
        })
    };
    let suggest = move || dialogs.open(SuggestionDialog);
    view! {
        <form method="post" action=rpc::PressChip::PATH>
            <input type="hidden" name="session_id" value=session_id.to_string() />
            <div
                node_ref=toolbar
                class="toolbar"
                role="toolbar"
                aria-label="Quick actions"
                on:keydown=move |event| step_focus(toolbar, &event)
            >
                <div node_ref=row class="chips">
                    <For
                        each=chips
                        key=|(index, action)| (*index, action.id.clone())
                        children=chip
                    />

                    <Show when=move || total.get() == 0>
                        <Button class="quiet" icon=Icon::Plus on_click=suggest>
                            "No chips yet. See what this project offers"
                        </Button>
                    </Show>
                </div>
                <button
                    type="button"
                    class="button quiet more"
                    class:unneeded=move || spilled() == 0
                    title="All actions"
                    on:click=find
                >
                    {move || format!("{} more", wording::number(spilled()))}
                </button>
                <Show when=move || presser.can_verify()>
                    <Button icon=Icon::Check on_click=move || presser.chat.verify()>
                        "Verify"
                    </Button>
                </Show>
                <IconButton icon=Icon::Plus label="Add a chip" on_click=suggest />
                <WhyStale />
                <BrokenBuild />
            </div>
        </form>
    }
    .into_any()
}

/// A touch screen shows no tooltip.
#[component]
fn WhyStale() -> impl IntoView {
    let chat = expect_context::<OpenChat>();
    let toolbox = use_toolbox();
    let why = move || {
        let chips = chat.chips.read();
        let chip = chips
            .iter()
            .find(|chip| chip.running.is_none() && chip.stale.is_some())?;
        Some(
            [
                &toolbox.read().action(&chip.action_id)?.name,
                ": ",
                chip.stale.as_ref()?,
            ]
            .concat(),
        )
    };
    view! { <span class="hint clip why-stale">{why}</span> }
}

/// A watcher's card may be far up the transcript, or in another session.
#[component]
fn BrokenBuild() -> impl IntoView {
    let chat = expect_context::<OpenChat>();
    let toolbox = use_toolbox();
    let sharer = use_sharer();
    let broken = move || {
        chat.chips
            .read()
            .iter()
            .find(|chip| chip.error.is_some())
            .cloned()
    };
    let text = move || {
        let chip = broken()?;
        Some(
            [
                &toolbox.read().action(&chip.action_id)?.name,
                ": ",
                &chip.error?,
            ]
            .concat(),
        )
    };
    let fix = move || {
        _ = broken()
            .and_then(|chip| chip.running)
            .map(|run_id| sharer.ask_for_fix_here(run_id))
    };
    view! {
        <Show when=move || broken().is_some()>
            <div class="broken-build">
                <span class="clip">{text}</span>
                <Button icon=Icon::Prompt on_click=fix>
                    "Fix this"
                </Button>
            </div>
        </Show>
    }
}

fn step_focus(toolbar: NodeRef<html::Div>, event: &ev::KeyboardEvent) {
    let Some(toolbar) = toolbar.get_untracked() else {
        return;
    };
    let buttons = dom::find_all(&toolbar, "button:not(.spilled, .unneeded)");
    let here = buttons
        .iter()
        .position(|button| dom::has_focus(button))
        .unwrap_or(0);
    let next = match event.key().as_str() {
        "ArrowRight" => here + 1,
        "ArrowLeft" => here + buttons.len() - 1,
        "Home" => 0,
        "End" => buttons.len() - 1,
        _ => return,
    };
    event.prevent_default();
    _ = buttons[next % buttons.len()].focus();
}

#[component]
fn Chip(action: Memo<Action>, fits: Signal<bool>) -> impl IntoView {
    let chat = expect_context::<OpenChat>();
    let presser = use_presser();
    let status = Memo::new(move |_| {
        let chip = chat.chip(&action.read().id)?;
        chip.running.map(|_| Status::Running).or(chip.last)
    });
    let is_running = move || status.get() == Some(Status::Running);
    let stale = Memo::new(move |_| {
        chat.chip(&action.read().id)?
            .stale
            .filter(|_| !is_running())
    });
    let is_broken = Memo::new(move |_| {
        chat.chip(&action.read().id)
            .is_some_and(|chip| chip.error.is_some())
    });
    let stops = Memo::new(move |_| presser.would_stop(&action.read()));
    let was_stop = use_just_ended(stops);
    let tip = move || {
        let action = action.read();
        let state = status.get().map(|status| match status {
            Status::Running if is_broken.get() => {
                "\nRunning, with errors. Click to stop.".to_owned()
            }
            Status::Running if stops.get() => "\nRunning. Click to stop.".to_owned(),
            Status::Running => "\nRunning".to_owned(),
            last => format!("\nLast run: {}", last.label()),
        });
        let keys = action.shortcut.as_ref().map(|keys| format!("\n{keys}"));
        [
            Some(wording::shorten(action.body(), 200)),
            state,
            stale.get().map(|why| format!("\nStale: {why}")),
            keys,
        ]
        .into_iter()
        .flatten()
        .collect::<String>()
    };
    let mark = move || {
        status
            .get()
            .filter(|status| *status != Status::Cancelled && !stops.get())
            .or(is_broken.get().then_some(Status::Failed))
    };
    let on_click = move |event: ev::MouseEvent| {
        event.prevent_default();
        presser.press(&action.get());
    };
    view! {
        <button
            type=move || if !is_running() && action.read().is_plain() { "submit" } else { "button" }
            name="action_id"
            value=move || action.read().id.to_string()
            class="chip"
            class:prompt=move || action.read().prompt().is_some()
            class:spilled=move || !fits.get()
            data-state=move || {
                is_broken.get().then_some(Status::Failed).or(status.get()).map(Status::key)
            }
            data-stale=move || stale.read().is_some().then_some("true")
            aria-busy=move || is_running().then_some("true")
            aria-pressed=move || action.read().is_long_running().then(|| is_running().to_string())
            aria-disabled=move || was_stop.get().then_some("true")
            title=tip
            on:click=on_click
        >
            {move || view! { <Icon icon=presser.icon(&action.read()) /> }}
            <span class="clip">{move || action.read().name.clone()}</span>
            <span class="result">
                {move || mark().map(|status| view! { <StatusMark status /> })}
            </span>
        </button>
    }
    .into_any()
}
