//! One row of a screen, with a cell for each column.

use std::ops::Range;

use crate::backend::output::line::{COLUMNS, Cell, Line};

/// Stands in the later columns of a wide character or a tab.
pub const COVERED: char = '\0';

#[derive(Default)]
pub struct Row {
    pub line: Line,
    /// It may have covered cells or accents, so its cells are not yet its text.
    pub is_uneven: bool,
    /// Its text goes on in the next row.
    pub wraps: bool,
    /// When it was last begun, which places it among the other stream's rows.
    pub begun: Option<u64>,
}

impl Row {
    pub fn len(&self) -> usize {
        self.line.cells.len()
    }

    pub fn is_empty(&self) -> bool {
        self.line.cells.is_empty()
    }

    /// Blanks a character that lies across the left edge of this column.
    fn cut_at(&mut self, column: usize) {
        let cells = &mut self.line.cells;
        let is_covered =
            |cells: &[Cell], at: usize| cells.get(at).is_some_and(|cell| cell.char == COVERED);
        if self.is_uneven && is_covered(cells, column) {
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
        self.line.cells.resize(end.max(self.len()), Cell::blank());
        self.line.cells[column] = cell;
        self.line.cells[column + 1..end].fill(Cell::new(COVERED, cell.style));
        self.is_uneven |= width > 1;
    }

    pub fn erase(&mut self, columns: Range<usize>) {
        self.cut_at(columns.start);
        self.cut_at(columns.end);
        if columns.end < self.len() {
            return self.line.cells[columns].fill(Cell::blank());
        }
        self.line.cells.truncate(columns.start);
        if self.len() < COLUMNS / 2 {
            self.line.lost = 0;
        }
    }

    /// What is after them moves left.
    pub fn delete(&mut self, columns: Range<usize>) {
        self.cut_at(columns.start);
        self.cut_at(columns.end);
        self.line
            .cells
            .drain(columns.start.min(self.len())..columns.end.min(self.len()));
    }

    /// What moves past the screen's `width` is gone.
    pub fn insert(&mut self, column: usize, blanks: usize, width: usize) {
        if column < self.len() {
            self.cut_at(column);
            let blanks = std::iter::repeat_n(Cell::blank(), blanks);
            self.line.cells.splice(column..column, blanks);
            self.erase(width..usize::MAX);
        }
    }
}
