//! The output in a card: its last lines as they come, and the whole log once it is scrolled up.

use leptos::{ev, html, prelude::*};
use send_wrapper::SendWrapper;

use super::{
    reading::{Answer, Reading},
    scroller::{Place, Scroller},
};
use crate::{
    model::log::Window,
    ui::kit::{Button, Icon, set_if_changed},
};

#[component]
pub fn Output(reading: Reading) -> impl IntoView {
    let Reading {
        run,
        entry,
        query,
        answer,
        ..
    } = reading;
    let frame = NodeRef::<html::Div>::new();
    let first_html = entry.read_untracked().html.clone();
    let follower = Follower {
        reading,
        scroller: StoredValue::new(None),
        is_held: RwSignal::new(false),
        last_jump: StoredValue::default(),
        is_due: StoredValue::default(),
    };
    let drawn = first_html.clone();
    Effect::new(move |earlier: Option<()>| {
        if let Some(frame) = frame.get_untracked().filter(|_| earlier.is_none()) {
            let scroller = Scroller::new((*frame).clone(), drawn.clone());
            follower.scroller.set_value(scroller.map(SendWrapper::new));
        }
        follower.update();
    });

    // The stylesheet folds an earlier card to its last lines, until it is clicked or read.
    let was_opened = RwSignal::new(false);
    let on_key = move |event: ev::KeyboardEvent| {
        match event.key().as_str() {
            "Tab" | "Shift" => return,
            "Home" => reading.show(Window::Around(1)),
            "End" => follower.jump_to_end(),
            _ => return was_opened.set(true),
        }
        event.prevent_default();
        was_opened.set(true);
    };
    let is_empty = move || {
        let answer = answer.read();
        answer.as_ref().map_or_else(
            || entry.read().html.is_empty(),
            |answer| answer.page.line_count == 0,
        )
    };
    view! {
        <div class="output-frame">
            <Show when=move || entry.read().has_more>
                <Button class="quiet page-turn" on_click=move || reading.show(Window::Around(1))>
                    "Show from the start"
                </Button>
            </Show>
            <div
                node_ref=frame
                class="output"
                class:opened=move || {
                    was_opened.get() || follower.is_held.get() || query.read().is_some()
                }
                role="group"
                tabindex="0"
                aria-label="Output"
                on:click=move |_| was_opened.set(true)
                on:keydown=on_key
                on:scroll=move |_| _ = follower.notice(false)
                on:mouseup=move |_| _ = follower.notice(true)
            >
                <div>
                    <div class="lines" inner_html=first_html></div>
                    <Show when=is_empty>
                        <p class="no-output">
                            {move || {
                                if run.read().is_running() { "No output yet" } else { "No output" }
                            }}
                        </p>
                    </Show>
                </div>
            </div>
            <Show when=move || follower.is_held.get()>
                <Button class="jump" icon=Icon::Down on_click=move || follower.jump_to_end()>
                    "Jump to end"
                </Button>
            </Show>
        </div>
    }
    .into_any()
}

/// Keeps what the box shows and what is asked of the server in step.
#[derive(Clone, Copy)]
struct Follower {
    reading: Reading,
    /// Only the browser has one.
    scroller: StoredValue<Option<SendWrapper<Scroller>>>,
    /// The person has scrolled up or is selecting, so new output does not move what is in view.
    is_held: RwSignal<bool>,
    /// The number of the last jump that the box has made, and the line that it went to.
    last_jump: StoredValue<(u32, Option<usize>)>,
    /// An answer waits for the next frame.
    is_due: StoredValue<bool>,
}

impl Follower {
    fn update(self) {
        let Self {
            reading, is_due, ..
        } = self;
        if reading.answer.read().is_some() {
            // Between frames, Chromium would apply a scroll that is under way to the old height.
            if !std::mem::replace(&mut *is_due.write_value(), true) {
                request_animation_frame(move || _ = self.draw_answer());
            }
            return;
        }
        // A jump back to the last lines has no answer.
        if reading.query.read().is_none() {
            self.last_jump.set_value((reading.last_jump(), None));
        }
        if let Some(scroller) = self
            .scroller
            .write_value()
            .as_mut()
            .filter(|_| !self.is_held.get())
        {
            scroller.show_last_lines(reading.entry.read().html.clone());
        }
    }

    fn draw_answer(self) -> Option<()> {
        *self.is_due.try_write_value()? = false;
        let Answer { page, window, jump } = self.reading.answer.get_untracked()?;
        let mut scroller = self.scroller.write_value();
        let scroller = scroller.as_mut()?;
        let went_to = page.went_to;
        let shown = self.last_jump.get_value();
        self.last_jump.set_value((jump, went_to));
        // A search's first match may be printed long after it was asked for.
        let jumps = jump != shown.0 || went_to.is_some() && went_to != shown.1;
        let follows = if jumps {
            went_to.is_none() && window == Window::End
        } else {
            !self.is_held.get_untracked()
        };
        scroller.show(page);
        match (went_to, window) {
            _ if follows => scroller.go_to_end(),
            (Some(_), _) if jumps => scroller.go_to_target(),
            (_, Window::Around(line)) if jumps => scroller.go_to(Place { line, offset: 0 }),
            _ => {}
        }
        set_if_changed(&self.is_held, !follows);
        if !follows && !self.reading.is_jumping() {
            self.hold(scroller, window);
        }
        Some(())
    }

    /// Asks for the lines around those in view, if they are missing and `answered` was not that.
    fn hold(self, scroller: &Scroller, answered: Window) {
        let window = Window::Around(scroller.place().line);
        self.reading.note(window);
        if scroller.needs_more() && window != answered {
            self.reading.query.notify();
        }
    }

    /// After the box has scrolled, or a selection may have changed.
    fn notice(self, is_click: bool) -> Option<()> {
        let Self {
            reading, is_held, ..
        } = self;
        let mut scroller = self.scroller.write_value();
        let scroller = scroller.as_mut()?;
        let answer = reading.answer.read_untracked();
        let is_drawn = |answer: &Answer| answer.jump == self.last_jump.read_value().0;
        let is_own_doing = !is_click && !scroller.was_moved();
        if is_own_doing || reading.is_jumping() || !answer.as_ref().is_none_or(is_drawn) {
            return None;
        }
        let answered = answer.as_ref().map(|answer| answer.window);
        drop(answer);
        let is_selecting = scroller.has_selection();
        let holds = is_selecting || !scroller.is_at_end();
        set_if_changed(&is_held, holds);
        if let Some(answered) = answered {
            if holds {
                self.hold(scroller, answered);
            } else {
                reading.note(Window::End);
                scroller.needs_more().then(|| reading.query.notify());
            }
        } else if holds
            && !is_selecting
            && (reading.entry.read_untracked().has_more
                || reading.run.read_untracked().is_running())
        {
            reading.ask(|_| {});
        }
        Some(())
    }

    fn jump_to_end(self) {
        self.is_held.set(false);
        self.reading.show(Window::End);
        self.scroller
            .write_value()
            .iter_mut()
            .for_each(|scroller| scroller.go_to_end());
    }
}
