//! The screen that one stream draws on.
//!
//! A terminal's is 120 columns by 40 rows, and wraps. A pipe has no size, so its rows are wider
//! than any line that a tool redraws. Unlike a real terminal, neither loses what is cleared: that scrolls out, as all
//! rows do once no cursor movement can reach them. So memory does not grow with the log.

mod pen;
mod row;
#[cfg(test)]
mod tests;

use std::{collections::VecDeque, ops::Range};

pub use pen::Pen;
use row::{COVERED, Cell, Row};
use unicode_width::UnicodeWidthChar;

use super::{style::Style, styled::Styled};
use crate::model::limits::{LINE_BYTES, TERMINAL_COLUMNS, TERMINAL_ROWS};

/// How far up the cursor can move on a pipe.
const PIPE_ROWS: usize = 200;
const PIPE_COLUMNS: usize = 16_000;
/// No tool redraws a line this long, so it scrolls out at once.
const REDRAWN_COLUMNS: usize = 1000;
/// A few bytes can move the cursor a thousand columns. Past this many cells, and `CELLS_PER_BYTE`
/// for each byte of the log, a move or a repeat makes one, so what is drawn grows no faster than
/// the log.
const FREE_CELLS: usize = 100_000;
const CELLS_PER_BYTE: usize = 2;
const TAB_COLUMNS: usize = 8;
const ACCENTS_BYTES: usize = 32;

#[derive(Clone)]
pub struct Screen {
    is_terminal: bool,
    /// From the top, as far down as the cursor has been. Never empty.
    rows: VecDeque<Row>,
    row: usize,
    /// It equals the width when a row is full and has not wrapped yet.
    column: usize,
    /// The rows that scroll.
    region: Range<usize>,
    /// Rows that have scrolled out, and wait for `next_line`.
    gone: VecDeque<Row>,
    /// The line that rows which wrap add up to.
    joined: Styled,
    spare: Row,
    /// Each run of characters without width that has followed another character.
    accents: Vec<String>,
    /// How many more cells and rows moves may make.
    allowance: usize,
    /// The place in the log of what is being drawn.
    now: u64,
}

impl Screen {
    pub fn new(is_terminal: bool) -> Self {
        Self {
            is_terminal,
            rows: [Row::default()].into(),
            row: 0,
            column: 0,
            region: 0..if is_terminal {
                TERMINAL_ROWS.into()
            } else {
                PIPE_ROWS
            },
            gone: VecDeque::new(),
            joined: Styled::default(),
            spare: Row::default(),
            accents: vec![String::new()],
            allowance: FREE_CELLS,
            now: 0,
        }
    }

    fn width(&self) -> usize {
        if self.is_terminal {
            TERMINAL_COLUMNS.into()
        } else {
            PIPE_COLUMNS
        }
    }

    fn height(&self) -> usize {
        if self.is_terminal {
            TERMINAL_ROWS.into()
        } else {
            PIPE_ROWS
        }
    }

    /// The row and the column, from 0.
    pub fn cursor(&self) -> (usize, usize) {
        (self.row, self.column.min(self.width() - 1))
    }

    /// Says that these bytes of the log come next.
    pub fn begin(&mut self, at: u64, bytes: usize) {
        self.now = at;
        self.allowance += bytes * CELLS_PER_BYTE;
    }

    /// As much of `wanted` as is allowed.
    fn spend(&mut self, wanted: usize) -> usize {
        let granted = wanted.min(self.allowance.max(1));
        self.allowance = self.allowance.saturating_sub(granted);
        granted
    }

    /// The cursor's row, about to be written.
    fn row_to_write(&mut self) -> &mut Row {
        let row = &mut self.rows[self.row];
        if self.column == 0 || row.begun.is_none() {
            row.begun = Some(self.now);
        }
        row
    }

    fn print(&mut self, char: char, style: Style, wraps: bool) {
        let width = match char.width() {
            None => return,
            Some(0) if self.add_accent(char) => return,
            Some(width) => width.clamp(1, 2),
        };
        if self.column + width > self.width() {
            if wraps || !self.is_terminal {
                self.wrap();
            } else {
                self.column = self.width() - width;
            }
        }
        self.put(Cell::new(char, style), width);
    }

    /// A pipe's row is too large to keep on the screen.
    fn wrap(&mut self) {
        self.rows[self.row].wraps = true;
        if self.is_terminal {
            self.column = 0;
            self.go_down();
        } else {
            let below = self.rows.split_off(self.row + 1);
            self.gone.append(&mut self.rows);
            self.wipe();
            self.rows.extend(below);
        }
    }

    fn put(&mut self, cell: Cell, width: usize) {
        let length = self.rows[self.row].len();
        if self.column > length {
            self.column = length + self.spend(self.column - length);
        }
        let column = self.column;
        self.row_to_write().put(column, cell, width);
        self.column += width;
    }

    /// Most of a log is this: printable ASCII at the end of a row, or over all of it. Says whether
    /// it could be added.
    pub fn append(&mut self, ascii: &str, style: Style) -> bool {
        let (length, end) = (self.rows[self.row].len(), self.column + ascii.len());
        let covers = self.column == 0 && end >= length;
        let fits = (covers || self.column == length) && end <= self.width();
        if fits {
            let row = self.row_to_write();
            if covers {
                row.erase(0..length);
            }
            row.append(ascii, style);
            self.column = end;
        }
        fits
    }

    /// Adds it to the character before the cursor, and says whether it could.
    fn add_accent(&mut self, accent: char) -> bool {
        let row = &mut self.rows[self.row];
        let mut before = row.cells().iter_mut().take(self.column);
        let Some(base) = before.rfind(|cell| cell.char != COVERED) else {
            return false;
        };
        let all = format!("{}{accent}", self.accents[usize::from(base.accents)]);
        let known = self.accents.iter().position(|known| *known == all);
        let number = u8::try_from(known.unwrap_or(self.accents.len()));
        let Some(number) = number.ok().filter(|_| all.len() <= ACCENTS_BYTES) else {
            return false;
        };
        self.accents.extend(known.is_none().then_some(all));
        base.accents = number;
        true
    }

    /// At the end of a row it stays a tab, so that a copy has it.
    fn tab(&mut self, style: Style) {
        let stop = (self.column + 1).next_multiple_of(TAB_COLUMNS);
        if stop >= self.width() && !self.is_terminal {
            self.wrap();
            return self.tab(style);
        }
        let stop = stop.min(self.width() - 1).max(self.column);
        if stop > self.column && self.column >= self.rows[self.row].len() {
            self.put(Cell::new('\t', style), stop - self.column);
        } else {
            self.column = stop;
        }
    }

    pub fn new_line(&mut self) {
        let is_last = self.row + 1 == self.rows.len();
        let row = &mut self.rows[self.row];
        row.begun.get_or_insert(self.now);
        row.wraps = false;
        if is_last && row.len() > REDRAWN_COLUMNS {
            return self.start_page();
        }
        self.column = 0;
        self.go_down();
    }

    fn go_down(&mut self) {
        if self.row + 1 == self.region.end {
            self.scroll_up();
        } else {
            self.row = (self.row + 1).min(self.height() - 1);
            self.reach_cursor();
        }
    }

    fn go_up(&mut self) {
        if self.row == self.region.start {
            self.insert_row(self.row);
        } else {
            self.row = self.row.saturating_sub(1);
        }
    }

    fn reach_cursor(&mut self) {
        while self.rows.len() <= self.row {
            self.rows.push_back(std::mem::take(&mut self.spare));
        }
    }

    fn scroll_up(&mut self) {
        let row = self.remove_row(self.region.start);
        self.gone.extend(row);
    }

    /// The region's rows below it move up.
    fn remove_row(&mut self, at: usize) -> Option<Row> {
        let row = self.rows.remove(at)?;
        if self.rows.len() >= self.region.end {
            self.rows.insert(self.region.end - 1, Row::default());
        }
        self.reach_cursor();
        Some(row)
    }

    fn insert_row(&mut self, at: usize) {
        if at < self.rows.len() {
            self.rows.insert(at, Row::default());
            self.rows.remove(self.region.end);
        }
    }

    fn move_to(&mut self, row: usize, column: usize) {
        let last = self.rows.len() - 1;
        let row = row.min(if self.is_terminal {
            self.height() - 1
        } else {
            last
        });
        self.row = row.min(last) + self.spend(row.saturating_sub(last));
        self.reach_cursor();
        self.column = column
            .min(REDRAWN_COLUMNS.max(self.column))
            .min(self.width() - 1);
    }

    fn erase_in_row(&mut self, columns: Range<usize>) {
        let is_to_end = columns.start < self.width() && columns.end >= self.width();
        let row = &mut self.rows[self.row];
        row.erase(columns);
        row.wraps &= !is_to_end;
        if let Some(above) = self.row.checked_sub(1).filter(|_| row.is_empty()) {
            self.rows[above].wraps = false;
        }
    }

    /// Scrolls every row out, where a terminal would clear them.
    pub fn start_page(&mut self) {
        while self.rows.pop_back_if(|row| row.is_empty()).is_some() {}
        self.rows
            .back_mut()
            .into_iter()
            .for_each(|row| row.wraps = false);
        self.gone.append(&mut self.rows);
        self.wipe();
    }

    fn wipe(&mut self) {
        self.rows.clear();
        self.row = 0;
        self.column = 0;
        self.reach_cursor();
    }

    /// When the next row that has scrolled out was begun.
    pub fn next_begun(&self) -> Option<u64> {
        self.gone.front().map(|row| row.begun.unwrap_or(0))
    }

    /// Scrolls out the rows above the cursor that were begun before `time`.
    pub fn give_up_before(&mut self, time: u64) {
        while self.row > 0 && self.rows[0].begun.is_none_or(|begun| begun < time) {
            self.gone.extend(self.rows.pop_front());
            self.row -= 1;
        }
    }

    /// Takes the next row that has scrolled out, and gives `sink` the line if the row ends one.
    pub fn next_line(&mut self, sink: &mut impl FnMut(&Styled)) {
        let Some(row) = self.gone.pop_front() else {
            return;
        };
        row.write_to(&mut self.joined, &self.accents);
        if !row.wraps || self.joined.text.len() >= LINE_BYTES {
            sink(&self.joined);
            self.joined.clear();
        }
        self.spare = row.emptied(REDRAWN_COLUMNS);
    }

    /// For when no more rows come, since the last ones may have been erased after a row that wraps.
    pub fn end_line(&mut self, sink: &mut impl FnMut(&Styled)) {
        if !self.joined.text.is_empty() {
            sink(&self.joined);
            self.joined.clear();
        }
    }
}
