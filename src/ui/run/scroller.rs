//! The box that lines scroll in. It holds one page of them, and blank room stands for the rest.
//!
//! It is laid out from the bottom, so it stays at the end with no script, and scrolls below zero.

use leptos::prelude::*;
use web_sys::HtmlElement;

use crate::{model::log::LogPage, ui::kit::dom};

/// Nearer than this to the page's edge, the next one is asked for.
const MARGIN_PX: i32 = 800;
const AT_END_PX: i32 = 8;

pub struct Scroller {
    frame: HtmlElement,
    lines: HtmlElement,
    /// It has no numbers while it is a card's last lines.
    page: LogPage,
    /// Where it was last put, to tell that from the person's scrolling.
    left_at: Option<i32>,
    /// Added to the blank room below, since lines are not all as high as that takes them to be.
    extra_px: i32,
}

/// A line, and how far below the top of the box it begins.
#[derive(Clone, Copy)]
pub struct Place {
    pub line: usize,
    pub offset: i32,
}

impl Scroller {
    /// `last_lines` is the HTML that it holds.
    pub fn new(frame: HtmlElement, last_lines: String) -> Option<Self> {
        Some(Self {
            lines: dom::find_all(&frame, ".lines").pop()?,
            frame,
            page: unnumbered(last_lines),
            left_at: None,
            extra_px: 0,
        })
    }

    pub fn is_numbered(&self) -> bool {
        self.page.first > 0
    }

    pub fn is_at_end(&self) -> bool {
        self.frame.scroll_top() >= -AT_END_PX
    }

    /// For each scroll event.
    pub fn was_moved(&mut self) -> bool {
        self.left_at.take() != Some(self.frame.scroll_top())
    }

    pub fn has_selection(&self) -> bool {
        let selection = window().get_selection().ok().flatten();
        selection.is_some_and(|selection| {
            !selection.is_collapsed() && self.frame.contains(selection.anchor_node().as_ref())
        })
    }

    fn rows(&self) -> Vec<HtmlElement> {
        dom::find_all(&self.lines, "div")
    }

    /// The first line in view, or the one that the blank room there stands for.
    pub fn place(&self) -> Place {
        let (top, rows) = (self.frame.scroll_top(), self.rows());
        let LogPage {
            first, line_count, ..
        } = self.page;
        let index = rows.partition_point(|row| bottom(row) <= top);
        let share = |count: usize, from: i32, to: i32| {
            let [part, all] = [top - from, to - from].map(|px| u64::try_from(px).unwrap_or(0));
            usize::try_from(count as u64 * part / all.max(1)).unwrap_or(0)
        };
        let (line, offset) = match (rows.get(index), rows.last()) {
            (Some(row), _) if row.offset_top() < top + self.frame.client_height() => {
                (first + index, row.offset_top() - top)
            }
            (Some(row), _) => (
                share(first, self.lines.offset_top(), row.offset_top()).max(1),
                0,
            ),
            (None, last) => {
                let next = first + index;
                let from = last.map_or(top, bottom);
                (
                    next + share(line_count.saturating_sub(next), from, bottom(&self.lines)),
                    0,
                )
            }
        };
        Place { line, offset }
    }

    /// Whether lines that are not on the page are in view, or nearly.
    pub fn needs_more(&self) -> bool {
        let (top, rows) = (self.frame.scroll_top(), self.rows());
        let LogPage {
            first, line_count, ..
        } = self.page;
        let is_near_start = |row: &HtmlElement| top - MARGIN_PX < row.offset_top();
        let is_near_end = |row| top + self.frame.client_height() + MARGIN_PX > bottom(row);
        first > 1 && rows.first().is_some_and(is_near_start)
            || first + rows.len() <= line_count && rows.last().is_some_and(is_near_end)
    }

    pub fn show_last_lines(&mut self, html: String) {
        let was_numbered = self.is_numbered();
        self.draw(unnumbered(html));
        if was_numbered {
            self.set_extra(0);
            self.go_to_end();
        }
    }

    /// What is in view stays where it is.
    pub fn show(&mut self, page: LogPage) {
        let mut place = self.place();
        let last_lines = (!self.is_numbered()).then(|| self.rows());
        self.draw(page);
        // They were the last when they came, and more may have been printed since.
        if let Some(old) = last_lines {
            let text = old.get(place.line).and_then(|row| row.text_content());
            let rows = self.rows();
            let latest = (rows.len() + place.line).saturating_sub(old.len());
            let same = rows
                .iter()
                .take(latest + 1)
                .rposition(|row| row.text_content() == text);
            place.line = self.page.first + same.unwrap_or(latest);
        }
        // Scrolling would end the glide of a wheel or a finger, so the room below gives way if it can.
        let room = self
            .rows()
            .last()
            .map_or(0, |last| bottom(&self.lines) - bottom(last));
        let is_on_page =
            (self.page.first..self.page.first + self.page.lines.len()).contains(&place.line);
        let shift = self
            .top_for(place)
            .filter(|_| is_on_page)
            .map(|top| top - self.frame.scroll_top());
        let extra = shift.map(|shift| self.extra_px + shift);
        let estimate = room - self.extra_px;
        self.set_extra(
            extra
                .filter(|extra| estimate > 1 && *extra > -estimate / 2)
                .unwrap_or(0),
        );
        self.go_to(place);
    }

    fn set_extra(&mut self, px: i32) {
        self.extra_px = px;
        self.set("--extra", &px.to_string());
    }

    fn set(&self, property: &str, value: &str) {
        _ = HtmlElement::style(&self.lines).set_property(property, value);
    }

    /// Lines that it has already are left alone, and so is a selection in them.
    fn draw(&mut self, page: LogPage) {
        let old = std::mem::replace(&mut self.page, page);
        let LogPage {
            first,
            line_count,
            ref lines,
            ..
        } = self.page;
        let rows = self.rows();
        let same = |number: usize| {
            let (was, is) = (number.checked_sub(old.first)?, number.checked_sub(first)?);
            (old.lines.get(was)? == lines.get(is)?).then_some(is)
        };
        if old.first == 0 || first == 0 {
            if old.lines != *lines {
                self.lines.set_inner_html(&lines.concat());
            }
        } else {
            let mut next = 0;
            for (row, number) in rows.iter().zip(old.first..) {
                match same(number) {
                    Some(index) => {
                        _ = row.insert_adjacent_html("beforebegin", &lines[next..index].concat());
                        next = index + 1;
                    }
                    None => row.remove(),
                }
            }
            _ = self
                .lines
                .insert_adjacent_html("beforeend", &lines[next..].concat());
        }
        let after = (line_count + 1).saturating_sub(first + lines.len());
        let digits = line_count.to_string().len();
        for (name, count) in [
            ("--before", first.saturating_sub(1)),
            ("--after", after),
            ("--count", line_count),
            ("--digits", digits),
        ] {
            self.set(name, &count.to_string());
        }
    }

    /// Where to scroll to for that: to the line, or to the blank room that stands for it.
    fn top_for(&self, Place { line, offset }: Place) -> Option<i32> {
        let rows = self.rows();
        let LogPage {
            first, line_count, ..
        } = self.page;
        let next = first + rows.len();
        let between = |from: i32, to: i32, part: usize, all: usize| {
            let px = u64::from(from.abs_diff(to)) * part as u64 / all.max(1) as u64;
            from + i32::try_from(px).unwrap_or(0)
        };
        Some(if line < first {
            between(
                self.lines.offset_top(),
                rows.first()?.offset_top(),
                line,
                first,
            )
        } else if let Some(row) = rows.get(line - first) {
            row.offset_top() - offset
        } else {
            between(
                bottom(rows.last()?),
                bottom(&self.lines),
                line - next,
                line_count.saturating_sub(next),
            )
        })
    }

    pub fn go_to(&mut self, place: Place) {
        self.scroll_to(self.top_for(place).unwrap_or(0));
    }

    /// The match that is marked may be far down in a long line.
    pub fn go_to_target(&mut self) {
        let marked = dom::find_all(&self.lines, ".target, .current");
        let top: i32 = marked.iter().map(HtmlElement::offset_top).sum();
        self.scroll_to(top - self.frame.client_height() / 3);
    }

    pub fn go_to_end(&mut self) {
        self.scroll_to(0);
    }

    /// Setting it ends a smooth scroll, so a rounding error is left as it is.
    fn scroll_to(&mut self, top: i32) {
        if top.abs_diff(self.frame.scroll_top()) > 1 {
            self.frame.set_scroll_top(top);
            self.left_at = Some(self.frame.scroll_top());
        }
    }
}

fn unnumbered(html: String) -> LogPage {
    LogPage {
        lines: vec![html],
        ..LogPage::default()
    }
}

fn bottom(element: &HtmlElement) -> i32 {
    element.offset_top() + element.offset_height()
}
