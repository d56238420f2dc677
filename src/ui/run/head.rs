//! A card's first line: how the run stands, and for how long it has run.

use leptos::prelude::*;

use super::actions::CardActions;
use crate::{
    model::{
        log::Tally,
        run::{Run, Starter},
        wording,
    },
    ui::{
        kit::{StatusMark, dom},
        state::Connection,
    },
};

/// A shorter usual time is not worth a progress bar.
const SHORTEST_PROGRESS_MS: u64 = 500;

#[component]
pub fn CardHead(run: Memo<Run>, in_chat: bool) -> impl IntoView {
    let Run {
        name,
        started_by,
        started_at,
        ..
    } = run.get_untracked();
    let status = Memo::new(move |_| run.read().status());
    let elapsed = use_elapsed_ms(run);
    let facts = move || {
        let exit = run
            .read()
            .outcome
            .exit_code()
            .map(|code| format!(" · exit {code}"))
            .or_else(|| Some(format!(" · {}", run.read().signal.as_ref()?)))
            .unwrap_or_default();
        let counts = run.read().tally.as_ref().and_then(Tally::counts);
        let counts = counts.map_or_default(|counts| format!(" · {counts}"));
        format!("{exit} · {}{counts}", wording::duration(elapsed.get()))
    };
    let usual = Memo::new(move |_| {
        run.with(|run| {
            run.usual_ms
                .filter(|&ms| run.is_running() && ms >= SHORTEST_PROGRESS_MS)
        })
    });
    let progress = move |usual: u64| {
        let label = format!("Usually takes {}", wording::duration(usual));
        view! {
            <progress
                max=usual
                value=move || elapsed.get().min(usual)
                aria-label=label.clone()
                title=label
            />
        }
    };
    let starter = match started_by {
        Starter::Person => None,
        Starter::Agent => Some("Run by the agent"),
        Starter::App => Some("Run after the turn"),
    };
    // Only the browser knows its time zone.
    let time = RwSignal::new(String::new());
    Effect::new(move || time.set(dom::local_time(started_at)));
    view! {
        <div class="card-head">
            {move || view! { <StatusMark status=status.get() /> }}
            <strong class="clip">{name}</strong> <span class="facts">
                <span class="status">{move || status.get().label()}</span>
                {facts}
            </span> {starter.map(|starter| view! { <span class="tag">{starter}</span> })}
            <Show when=move || run.read().truncated>
                <span
                    class="tag"
                    title="Part of the output is left out of the result. The log may have more."
                >
                    "Truncated"
                </span>
            </Show> <span class="time facts clip">{move || time.get()}</span>
            <CardActions run in_chat /> {move || usual.get().map(progress)}
        </div>
    }
    .into_any()
}

/// The server's figure, counted on in the browser between its updates.
fn use_elapsed_ms(run: Memo<Run>) -> Signal<u64> {
    let connection = expect_context::<Connection>();
    let reported = Memo::new(move |_| run.read().duration_ms);
    let is_running = Memo::new(move |_| run.read().is_running());
    let since_report = RwSignal::new(0);
    Effect::new(move |last: Option<(u64, u64)>| {
        let now = dom::now_ms();
        let report = reported.get();
        let received_at = match last {
            Some((last_report, received_at)) if last_report == report => received_at,
            _ => now,
        };
        if is_running.get() && connection.is_online.get() {
            connection.tick.track();
        }
        since_report.set(if is_running.get() {
            now.saturating_sub(received_at)
        } else {
            0
        });
        (report, received_at)
    });
    Signal::derive(move || reported.get() + since_report.get())
}
