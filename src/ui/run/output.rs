//! The output in a card: its last lines as they come, or any window of the log on request.

use leptos::{html, prelude::*};

use crate::{
    model::{
        live::Entry,
        log::{LogPage, LogQuery, Stream, Window},
        run::Run,
    },
    rpc,
    ui::{
        kit::{Erase, Icon, button, dom, load, when},
        state::{refresh, use_app},
    },
};

/// What part of a run's output the person is looking at.
#[derive(Clone, Copy)]
pub struct Reading {
    pub run: Memo<Run>,
    entry: Signal<Entry>,
    /// `None` shows the last lines, which arrive with the card.
    pub query: RwSignal<Option<LogQuery>>,
    /// With the query that it answers.
    pub page: RwSignal<Option<(LogQuery, LogPage)>>,
    /// The person has scrolled up or is selecting, so new output waits.
    is_held: RwSignal<bool>,
    pub is_searching: RwSignal<bool>,
}

impl Reading {
    pub fn new(run: Memo<Run>, entry: Signal<Entry>) -> Self {
        let (app, query, is_held) = (use_app(), RwSignal::new(None::<LogQuery>), RwSignal::new(false));
        let is_running = Memo::new(move |_| run.read().is_running());
        let page = load(move || {
            let query = query.get()?;
            if query.window == Window::End && is_running.get() && !is_held.get() {
                app.tick.track();
            }
            let call = rpc::read_log(run.read_untracked().run_id.clone(), query.clone());
            Some(async move { Ok((query, call.await?)) })
        });
        Self { run, entry, query, page, is_held, is_searching: RwSignal::new(false) }
    }

    pub fn run_id(self) -> String {
        self.run.read_untracked().run_id.clone()
    }

    pub fn ask(self, change: impl FnOnce(&mut LogQuery)) {
        self.is_held.set(false);
        self.query.update(|query| change(query.get_or_insert_default()));
    }

    pub fn show_stream(self, stream: Option<Stream>) {
        self.ask(|query| query.stream = stream);
        self.show_end();
    }

    pub fn toggle_search(self) {
        self.is_searching.update(|is_open| *is_open = !*is_open);
        self.ask(|query| query.search.clear());
        // A place that was found stays in view.
        if self.query.get_untracked() == Some(LogQuery::default()) {
            self.show_end();
        }
    }

    fn show_end(self) {
        self.ask(|query| query.window = Window::End);
        if !self.is_searching.get_untracked() && self.query.get_untracked() == Some(LogQuery::default()) {
            self.query.set(None);
            self.page.set(None);
        }
    }

    fn lines(self) -> Option<(usize, usize, usize)> {
        self.query.read().as_ref()?;
        self.page.with(|page| page.as_ref().map(|(_, page)| (page.first, page.last, page.lines_read)))
    }
}

#[component]
pub fn Output(reading: Reading) -> impl IntoView {
    let Reading { run, entry, query, page, is_held, .. } = reading;
    // The stylesheet folds an earlier card to its last lines, until it is clicked or read.
    let (scroller, was_opened) = (NodeRef::<html::Div>::new(), RwSignal::new(false));
    let html = Memo::new(move |shown: Option<&String>| match shown {
        Some(shown) if is_held.get() => shown.clone(),
        _ => {
            is_held.track();
            let asked = page
                .with(|page| page.as_ref().map(|(_, page)| page.html.clone()))
                .filter(|_| query.read().is_some());
            asked.unwrap_or_else(|| entry.read().html.clone())
        }
    });
    // The box is laid out from the bottom, so it stays at the end with no script, and scrolls below zero.
    let check_hold = move || {
        let Some(scroller) = scroller.get_untracked() else { return };
        let selection = window().get_selection().ok().flatten().filter(|selection| !selection.is_collapsed());
        let is_selecting =
            selection.is_some_and(|selection| scroller.contains(selection.anchor_node().as_ref()));
        let is_at_end = query.read_untracked().as_ref().is_none_or(|query| query.window == Window::End);
        refresh(&is_held, is_at_end && (scroller.scroll_top() < -8 || is_selecting));
    };
    Effect::new(move || {
        let target = page.with(|page| page.as_ref().map(|(query, _)| query.window));
        if let Some((scroller, window)) =
            scroller.get_untracked().zip(target).filter(|_| !is_held.get_untracked())
        {
            request_animation_frame(move || scroll_to(&scroller, window));
        }
    });
    let to_end = move || {
        reading.show_end();
        if let Some(scroller) = scroller.get_untracked() {
            scroller.set_scroll_top(0);
        }
    };
    let has_earlier = move || reading.lines().map_or_else(|| entry.read().has_more, |(first, ..)| first > 1);
    let earlier = move || {
        let first = reading.lines().map(|(first, ..)| first);
        reading.ask(|query| query.window = first.map_or(Window::From(1), |first| Window::UpTo(first - 1)));
    };
    let later = move || {
        let last = reading.lines().map_or(0, |(_, last, _)| last);
        reading.ask(|query| query.window = Window::From(last + 1));
    };
    let has_later = move || reading.lines().is_some_and(|(_, last, read)| last < read);
    let is_away = move || {
        is_held.get() || query.with(|query| query.as_ref().is_some_and(|query| query.window != Window::End))
    };
    view! {
        <div class="output-frame">
            <div
                class="output"
                class:opened=move || was_opened.get() || is_held.get() || query.read().is_some()
                node_ref=scroller
                role="group"
                tabindex="0"
                aria-label="Output"
                on:click=move |_| was_opened.set(true)
                on:keydown=move |event| _ = (event.key() != "Tab" && event.key() != "Shift").then(|| was_opened.set(true))
                on:scroll=move |_| check_hold()
                on:mouseup=move |_| check_hold()
            >
                <div>
                    {when(has_earlier, move || {
                        let label = move || if reading.lines().is_some() { "Show earlier lines" } else { "Show from the start" };
                        view! { <button type="button" class="button quiet page-turn" on:click=move |_| earlier()>{label}</button> }
                    })}
                    <div class="lines" inner_html=html></div>
                    {when(move || html.read().is_empty(), move || {
                        view! { <p class="no-output">{move || if run.read().is_running() { "No output yet" } else { "No output" }}</p> }
                    })}
                    {when(has_later, move || button("quiet page-turn", None, "Show later lines", later))}
                </div>
            </div>
            {when(is_away, move || button("jump", Some(Icon::Down), "Jump to end", to_end))}
        </div>
    }
    .erase()
}

fn scroll_to(scroller: &web_sys::HtmlDivElement, window: Window) {
    let top = match window {
        Window::End | Window::UpTo(_) => 0,
        Window::From(_) => -scroller.scroll_height(),
        Window::Around(line) => {
            dom::find_all(scroller, ".target").iter().for_each(|old| _ = old.class_list().remove_1("target"));
            let Some(line) = dom::find_all(scroller, &format!("[data-line='{line}']")).pop() else { return };
            let _ = line.class_list().add_1("target");
            line.offset_top() - scroller.client_height() / 3
        }
    };
    scroller.set_scroll_top(top);
}
