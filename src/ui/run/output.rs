//! The output in a card: its last lines as they come, or any window of the log on request.

use leptos::{ev, html, prelude::*};

use super::reading::Reading;
use crate::{
    model::log::Window,
    ui::kit::{Button, Icon, dom, set_if_changed},
};

#[component]
pub fn Output(reading: Reading) -> impl IntoView {
    let Reading {
        run,
        entry,
        query,
        is_paused,
        ..
    } = reading;
    let scroller = NodeRef::<html::Div>::new();
    let html = Memo::new(move |shown: Option<&String>| {
        if let (true, Some(shown)) = (is_paused.get(), shown) {
            return shown.clone();
        }
        reading
            .with_answer(|answer| answer.page.html.clone())
            .unwrap_or_else(|| entry.read().html.clone())
    });
    let is_at_end = move || {
        query
            .read()
            .as_ref()
            .is_none_or(|query| query.window == Window::End)
    };

    // The box is laid out from the bottom, so it stays at the end with no script, and scrolls below
    // zero.
    let pause_if_reading = move || {
        let Some(scroller) = scroller.get_untracked() else {
            return;
        };
        let selection = window()
            .get_selection()
            .ok()
            .flatten()
            .filter(|selection| !selection.is_collapsed());
        let is_selecting =
            selection.is_some_and(|selection| scroller.contains(selection.anchor_node().as_ref()));
        set_if_changed(
            &is_paused,
            is_at_end() && (scroller.scroll_top() < -8 || is_selecting),
        );
    };
    let answered = Memo::new(move |_| reading.with_loaded(|answer| answer.query.clone()));
    Effect::new(move || {
        let target = answered.get().map(|query| query.window);
        if let Some((scroller, window)) = scroller
            .get_untracked()
            .zip(target)
            .filter(|_| !is_paused.get_untracked())
        {
            request_animation_frame(move || scroll_to(&scroller, window));
        }
    });
    let jump_to_end = move || {
        reading.show_end();
        if let Some(scroller) = scroller.get_untracked() {
            scroller.set_scroll_top(0);
        }
    };

    // The stylesheet folds an earlier card to its last lines, until it is clicked or read.
    let was_opened = RwSignal::new(false);
    let on_key = move |event: ev::KeyboardEvent| {
        if !matches!(event.key().as_str(), "Tab" | "Shift") {
            was_opened.set(true);
        }
    };
    view! {
        <div class="output-frame">
            <div
                node_ref=scroller
                class="output"
                class:opened=move || was_opened.get() || is_paused.get() || query.read().is_some()
                role="group"
                tabindex="0"
                aria-label="Output"
                on:click=move |_| was_opened.set(true)
                on:keydown=on_key
                on:scroll=move |_| pause_if_reading()
                on:mouseup=move |_| pause_if_reading()
            >
                <div>
                    <EarlierLines reading />
                    <div class="lines" inner_html=html></div>
                    <Show when=move || html.read().is_empty()>
                        <p class="no-output">
                            {move || {
                                if run.read().is_running() { "No output yet" } else { "No output" }
                            }}
                        </p>
                    </Show>
                    <LaterLines reading />
                </div>
            </div>
            <Show when=move || is_paused.get() || !is_at_end()>
                <Button class="jump" icon=Icon::Down on_click=jump_to_end>
                    "Jump to end"
                </Button>
            </Show>
        </div>
    }
    .into_any()
}

#[component]
fn EarlierLines(reading: Reading) -> impl IntoView {
    let first_line = move || reading.with_answer(|answer| answer.page.first);
    let has_earlier =
        move || first_line().map_or_else(|| reading.entry.read().has_more, |first| first > 1);
    let show = move || {
        let window = first_line().map_or(Window::From(1), |first| Window::UpTo(first - 1));
        reading.ask(|query| query.window = window);
    };
    let label = move || first_line().map_or("Show from the start", |_| "Show earlier lines");
    view! {
        <Show when=has_earlier>
            <Button class="quiet page-turn" on_click=show>
                {label}
            </Button>
        </Show>
    }
}

#[component]
fn LaterLines(reading: Reading) -> impl IntoView {
    let has_later = move || {
        reading.with_answer(|answer| answer.page.last < answer.page.lines_read) == Some(true)
    };
    let show = move || {
        let last = reading.with_answer(|answer| answer.page.last).unwrap_or(0);
        reading.ask(|query| query.window = Window::From(last + 1));
    };
    view! {
        <Show when=has_later>
            <Button class="quiet page-turn" on_click=show>
                "Show later lines"
            </Button>
        </Show>
    }
}

fn scroll_to(scroller: &web_sys::HtmlDivElement, window: Window) {
    let top = match window {
        Window::End | Window::UpTo(_) => 0,
        Window::From(_) => -scroller.scroll_height(),
        Window::Around(line) => {
            dom::find_all(scroller, ".target")
                .iter()
                .for_each(|old| _ = old.class_list().remove_1("target"));
            let Some(line) = dom::find_all(scroller, &format!("[data-line='{line}']")).pop() else {
                return;
            };
            _ = line.class_list().add_1("target");
            line.offset_top() - scroller.client_height() / 3
        }
    };
    scroller.set_scroll_top(top);
}
