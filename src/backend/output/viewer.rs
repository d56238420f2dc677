//! The part of a log that a page shows at one time: small enough to lay out within a frame or two.

use std::{cell::Cell, collections::VecDeque};

use regex::{Regex, RegexBuilder};

use super::{chunk::Chunk, html, line::Line, render::render, style::FOUND};
use crate::model::log::{LogPage, LogQuery, Window};

const MATCHES: usize = 1000;
/// A change of colour is an element, which costs the browser about as much as this many characters.
const SPAN_WEIGHT: usize = 10;

/// The latest lines that fit.
struct Tail {
    lines: VecDeque<Line>,
    cells: usize,
    most_lines: usize,
    most_weight: usize,
}

impl Tail {
    fn new(most_lines: usize, most_weight: usize) -> Self {
        Self {
            lines: VecDeque::new(),
            cells: 0,
            most_lines,
            most_weight,
        }
    }

    /// Takes the line, and leaves an old one's buffer in its place to be used again.
    fn push(&mut self, line: &mut Line) {
        self.cells += line.cells.len();
        self.lines.push_back(std::mem::take(line));
        while self.lines.len() > self.most_lines
            || (self.cells > self.most_weight && self.lines.len() > 1)
        {
            *line = self.lines.pop_front().unwrap_or_default();
            self.cells -= line.cells.len();
        }
    }

    fn into_lines(mut self) -> VecDeque<Line> {
        let mut total = 0;
        let fitting = self.lines.iter().rev().take_while(|line| {
            total += weight(line);
            total <= self.most_weight
        });
        self.lines
            .split_off(self.lines.len().saturating_sub(fitting.count().max(1)))
    }
}

fn weight(line: &Line) -> usize {
    line.cells.len() + SPAN_WEIGHT * line.cells.chunk_by(|a, b| a.style == b.style).count()
}

/// The last lines of a card's output as HTML, and whether there is more than that.
pub fn preview(card: Vec<Chunk>) -> (String, bool) {
    let was_cut = card.iter().any(|chunk| chunk.omitted > 0);
    let mut tail = Tail::new(100, 16_000);
    let mut total = 0;
    render(card.into_iter(), |line| {
        total += 1;
        tail.push(line);
    });
    let lines = tail.into_lines();
    let mut page = String::new();
    lines
        .iter()
        .for_each(|line| html::write_line(&mut page, line, None));
    (page, was_cut || lines.len() < total)
}

pub fn page(log: impl Iterator<Item = Chunk>, query: &LogQuery) -> LogPage {
    const LINES: usize = 400;
    const WEIGHT: usize = 60_000;
    let search = Some(&query.search)
        .filter(|text| !text.is_empty())
        .and_then(|text| {
            RegexBuilder::new(&regex::escape(text))
                .case_insensitive(true)
                .build()
                .ok()
        });
    // The window ends at `end`, or sooner if the lines from `anchor` on fill `room`.
    let (anchor, end, room) = match query.window {
        Window::End => (usize::MAX, usize::MAX, WEIGHT),
        Window::UpTo(line) => (usize::MAX, line, WEIGHT),
        Window::From(line) => (line, line.saturating_add(LINES - 1), WEIGHT),
        Window::Around(line) => (line, line.saturating_add(LINES / 2).max(LINES), WEIGHT / 2),
    };
    let mut tail = Tail::new(LINES, WEIGHT);
    let mut used = 0;
    let mut text = String::new();
    let mut page = LogPage::default();
    // Without a search, nothing after the window matters but that there is more.
    let is_done = Cell::new(false);
    let log = log.take_while(|_| !is_done.get());
    render(
        log.filter(|chunk| query.stream.is_none_or(|stream| stream == chunk.stream())),
        |line| {
            page.lines_read += 1;
            is_done.set(search.is_none() && page.lines_read > end);
            if let Some(search) = &search {
                line.write_text(&mut text);
                if search.is_match(&text) {
                    page.match_count += 1;
                    page.matches
                        .extend((page.match_count <= MATCHES).then_some(page.lines_read));
                }
            }
            if (anchor..=end).contains(&page.lines_read) {
                used += weight(line);
            }
            if page.lines_read <= end && (used <= room || page.lines_read == anchor) {
                page.last = page.lines_read;
                tail.push(line);
            }
        },
    );
    let mut lines = tail.into_lines();
    page.first = page.last + 1 - lines.len();
    for (line, number) in lines.iter_mut().zip(page.first..) {
        if let Some(search) = &search {
            highlight(line, search);
        }
        html::write_line(&mut page.html, line, Some(number));
    }
    page
}

fn highlight(line: &mut Line, search: &Regex) {
    let mut text = String::new();
    line.write_text(&mut text);
    let mut found = search.find_iter(&text).peekable();
    for ((at, _), cell) in text.char_indices().zip(&mut line.cells) {
        while found.next_if(|found| found.end() <= at).is_some() {}
        if found.peek().is_some_and(|found| found.start() <= at) {
            cell.style = cell.style.with(FOUND);
        }
    }
}
