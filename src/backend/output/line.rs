//! A line of output as a terminal would have left it.

use super::style::{GAP, Style};
use crate::model::wording;

/// A line that reaches this length loses its middle.
pub const COLUMNS: usize = 16_000;

#[derive(Clone, Copy)]
pub struct Cell {
    pub char: char,
    pub style: Style,
    /// Which accents follow it, by the screen's numbering. A finished line has them as cells.
    pub(super) accents: u8,
}

impl Cell {
    pub(super) fn new(char: char, style: Style) -> Self {
        Self {
            char,
            style,
            accents: 0,
        }
    }

    pub(super) fn blank() -> Self {
        Self::new(' ', Style::default())
    }
}

#[derive(Clone, Default)]
pub struct Line {
    pub cells: Vec<Cell>,
    /// How many characters are missing from the middle.
    pub(super) lost: usize,
}

impl Line {
    /// The app's own words.
    pub(super) fn notice(text: &str) -> Self {
        let style = Style::default().with(GAP);
        Self {
            cells: text.chars().map(|char| Cell::new(char, style)).collect(),
            lost: 0,
        }
    }

    pub fn write_text(&self, text: &mut String) {
        text.clear();
        text.extend(self.cells.iter().map(|cell| cell.char));
    }

    pub(super) fn lose_middle(&mut self) {
        self.lost += self.cells.drain(COLUMNS / 2..COLUMNS * 3 / 4).len();
    }

    pub(super) fn mark_loss(&mut self) {
        if self.lost > 0 {
            let at = self.cells.len().min(COLUMNS / 2);
            let lost = wording::number(std::mem::take(&mut self.lost));
            let notice = Self::notice(&format!("[… {lost} characters omitted …]"));
            self.cells.splice(at..at, notice.cells);
        }
    }
}
