//! The toolbar of chips.

use leptos::{ev, html, prelude::*, server_fn::ServerFn};

use super::{action_choices, icon_of, open_suggestions, press, press::stops};
use crate::{
    model::{action::Action, limits, run::Status, wording},
    rpc,
    ui::{
        kit::{Erase, Icon, button, dom, each, icon_button, open_finder, presses, status_mark, when},
        state::{refresh, use_app},
    },
};

/// It is a form, so a plain chip works before the page is hydrated.
#[component]
pub fn QuickActionsMenu() -> impl IntoView {
    let app = use_app();
    let actions = Memo::new(move |_| app.offered(limits::TOOLBAR_CHIPS));
    let total = Memo::new(move |_| {
        let project_id = app.project_id();
        app.toolbox
            .with(|toolbox| toolbox.actions.iter().filter(|action| action.is_offered_in(&project_id)).count())
    });
    let (row, fitting) = (NodeRef::<html::Div>::new(), RwSignal::new(limits::TOOLBAR_CHIPS));
    let measure = move || {
        if let Some(Some(row)) = row.try_get_untracked() {
            let fits = |chip: &&web_sys::HtmlElement| {
                chip.offset_top() + chip.offset_height() <= row.client_height()
            };
            refresh(&fitting, dom::find_all(&row, ".chip").iter().filter(fits).count());
        }
    };
    Effect::new(move || {
        actions.track();
        request_animation_frame(measure);
        let resizing = window_event_listener(ev::resize, move |_| measure());
        on_cleanup(move || resizing.remove());
    });
    let spilled = move || total.get().saturating_sub(fitting.get());
    let chips = move || actions.get().into_iter().enumerate().collect::<Vec<_>>();
    let chip = move |(place, first): (usize, Action)| {
        let action = Memo::new(move |_| actions.with(|actions| actions.get(place).unwrap_or(&first).clone()));
        view! { <Chip action fits=Signal::derive(move || place < fitting.get()) /> }
    };
    let find = move |_| open_finder(app, "All actions", "Find an action", action_choices(app));
    view! {
        <form method="post" action=rpc::PressChip::PATH>
            <input type="hidden" name="session_id" value=move || app.session_id() />
            <div class="toolbar" role="toolbar" aria-label="Quick actions" on:keydown=step_focus>
                <div class="chips" node_ref=row>
                    {each(chips, |(place, action)| format!("{place} {}", action.id), chip)}
                    {when(move || total.get() == 0, move || button("quiet", Some(Icon::Plus), "No chips yet. See what this project offers", move || open_suggestions(app)))}
                </div>
                <button type="button" class="button quiet more" class:unneeded=move || spilled() == 0 title="All actions" on:click=find>
                    {move || format!("{} more", wording::number(spilled()))}
                </button>
                {icon_button(Icon::Plus, "Add a chip", move || open_suggestions(app))}
            </div>
        </form>
    }
    .erase()
}

fn step_focus(event: ev::KeyboardEvent) {
    let Some(toolbar) = dom::find("[role=toolbar]") else { return };
    let buttons = dom::find_all(&toolbar, "button:not(.spilled, .unneeded)");
    let here = buttons
        .iter()
        .position(|button| *button == event_target::<web_sys::HtmlElement>(&event))
        .unwrap_or(0);
    let next = match event.key().as_str() {
        "ArrowRight" => here + 1,
        "ArrowLeft" => here + buttons.len() - 1,
        "Home" => 0,
        "End" => buttons.len() - 1,
        _ => return,
    };
    event.prevent_default();
    let _ = buttons[next % buttons.len()].focus();
}

#[component]
fn Chip(action: Memo<Action>, fits: Signal<bool>) -> impl IntoView {
    let app = use_app();
    let status = Memo::new(move |_| {
        let chip = app.chip(&action.read().id)?;
        chip.running.map(|_| Status::Running).or(chip.last)
    });
    let is_running = move || status.get() == Some(Status::Running);
    let toggles = move || action.read().command().is_some_and(|command| command.long_running);
    let was_stop = presses::just_ended(move || toggles() && is_running());
    let is_plain = move || !is_running() && action.read().is_plain();
    let tip = move || {
        let action = action.read();
        let state = status.get().map(|status| match status {
            Status::Running if toggles() => "\nRunning. Click to stop.".to_owned(),
            Status::Running => "\nRunning".to_owned(),
            last => format!("\nLast run: {}", last.label()),
        });
        let keys = action.shortcut.as_ref().map(|keys| format!("\n{keys}"));
        [Some(wording::shorten(action.body(), 200)), state, keys].into_iter().flatten().collect::<String>()
    };
    let click = move |event: ev::MouseEvent| {
        event.prevent_default();
        press(app, &action.get());
    };
    view! {
        <button
            type=move || if is_plain() { "submit" } else { "button" }
            name="action_id"
            value=move || action.read().id.clone()
            class="chip"
            class:prompt=move || action.read().prompt().is_some()
            class:spilled=move || !fits.get()
            data-state=move || status.get().map(Status::key)
            aria-busy=move || is_running().then_some("true")
            aria-pressed=move || toggles().then(|| is_running().to_string())
            aria-disabled=move || was_stop.get().then_some("true")
            title=tip
            on:click=click
        >
            {move || if stops(app, &action.read()) { Icon::Stop } else { icon_of(&action.read()) }.view()}
            <span class="clip">{move || action.read().name.clone()}</span>
            <span class="result">{move || status.get().filter(|status| *status != Status::Cancelled && !stops(app, &action.read())).map(status_mark)}</span>
        </button>
    }
    .erase()
}
