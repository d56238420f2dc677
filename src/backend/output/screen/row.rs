//! One row of a screen, with a cell for each column.

use std::ops::Range;

use crate::backend::output::{style::Style, styled::Styled};

/// Stands in the later columns of a wide character or a tab.
pub const COVERED: char = '\0';

#[derive(Clone, Copy)]
pub struct Cell {
    pub char: char,
    pub style: Style,
    /// Which accents follow it, by the screen's numbering.
    pub accents: u8,
}

impl Cell {
    pub fn new(char: char, style: Style) -> Self {
        Self {
            char,
            style,
            accents: 0,
        }
    }

    fn blank() -> Self {
        Self::new(' ', Style::default())
    }
}

#[derive(Clone, Default)]
pub struct Row {
    cells: Vec<Cell>,
    /// Printable ASCII that follows the cells. Most of a log is never redrawn, and needs none.
    end: Styled,
    /// It may have covered cells.
    is_uneven: bool,
    /// Its text goes on in the next row.
    pub wraps: bool,
    /// When it was last begun, which places it among the other stream's rows.
    pub begun: Option<u64>,
}

impl Row {
    pub fn len(&self) -> usize {
        self.cells.len() + self.end.text.len()
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// An empty row that takes over its memory, up to this width.
    pub fn emptied(mut self, columns: usize) -> Self {
        self.erase(0..usize::MAX);
        self.cells.shrink_to(columns);
        self.end.text.shrink_to(columns);
        Self {
            cells: self.cells,
            end: self.end,
            ..Self::default()
        }
    }

    pub fn append(&mut self, ascii: &str, style: Style) {
        self.end.set_style(style);
        self.end.text += ascii;
    }

    pub fn cells(&mut self) -> &mut Vec<Cell> {
        if !self.end.text.is_empty() {
            for (text, style) in self.end.spans(0..self.end.text.len()) {
                self.cells
                    .extend(text.chars().map(|char| Cell::new(char, style)));
            }
            self.end.clear();
        }
        &mut self.cells
    }

    /// Adds its text to a line. `accents` are those that its cells have the numbers of.
    pub fn write_to(&self, line: &mut Styled, accents: &[String]) {
        for cell in self.cells.iter().filter(|cell| cell.char != COVERED) {
            line.set_style(cell.style);
            line.text.push(cell.char);
            if cell.accents > 0 {
                line.text += &accents[usize::from(cell.accents)];
            }
        }
        line.append(&self.end, 0..self.end.text.len());
    }

    /// Blanks a character that lies across the left edge of this column.
    fn cut_at(&mut self, column: usize) {
        let is_uneven = self.is_uneven;
        let cells = self.cells();
        let is_covered =
            |cells: &[Cell], at: usize| cells.get(at).is_some_and(|cell| cell.char == COVERED);
        if is_uneven && is_covered(cells, column) {
            let start = (0..column).rfind(|&at| !is_covered(cells, at)).unwrap_or(0);
            let end = (column..cells.len()).find(|&at| !is_covered(cells, at));
            let end = end.unwrap_or(cells.len());
            cells[start..end].fill(Cell::blank());
        }
    }

    pub fn put(&mut self, column: usize, cell: Cell, width: usize) {
        let end = column + width;
        self.cut_at(column);
        self.cut_at(end);
        self.cells.resize(end.max(self.len()), Cell::blank());
        self.cells[column] = cell;
        self.cells[column + 1..end].fill(Cell::new(COVERED, cell.style));
        self.is_uneven |= width > 1;
    }

    pub fn erase(&mut self, columns: Range<usize>) {
        if columns.start == 0 && columns.end >= self.len() {
            self.cells.clear();
            self.end.clear();
        }
        if columns.start >= self.len() {
            return;
        }
        self.cut_at(columns.start);
        self.cut_at(columns.end);
        if columns.end < self.len() {
            return self.cells[columns].fill(Cell::blank());
        }
        self.cells.truncate(columns.start);
    }

    /// What is after them moves left.
    pub fn delete(&mut self, columns: Range<usize>) {
        self.cut_at(columns.start);
        self.cut_at(columns.end);
        self.cells
            .drain(columns.start.min(self.len())..columns.end.min(self.len()));
    }

    /// What moves past the screen's `width` is gone.
    pub fn insert(&mut self, column: usize, blanks: usize, width: usize) {
        if column < self.len() {
            self.cut_at(column);
            let blanks = std::iter::repeat_n(Cell::blank(), blanks);
            self.cells.splice(column..column, blanks);
            self.erase(width..usize::MAX);
        }
    }
}
