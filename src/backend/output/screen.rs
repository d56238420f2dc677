//! As much of a terminal as a log needs: colours, carriage returns and redraws of recent lines.
//!
//! Lines leave at the top once no cursor movement can reach them, so memory does not grow with the
//! log.

use std::collections::VecDeque;

use vte::{Params, Parser, Perform};

use super::{
    per_stream::PerStream,
    style::{GAP, STDERR, Style},
};
use crate::model::{log::Chunk, wording};

/// How far up the cursor can move.
const ROWS: usize = 200;
/// A line that reaches this length loses its middle.
pub const COLUMNS: usize = 16_000;
/// No tool redraws a line this long, so it leaves at once.
const REDRAWN_COLUMNS: usize = 1000;
/// A few bytes can move the cursor a thousand columns. Past this many blanks, and `BLANKS_PER_BYTE`
/// for each byte of the log, a move leaves one blank, so what is drawn grows no faster than the
/// log.
const FREE_BLANKS: usize = 100_000;
const BLANKS_PER_BYTE: usize = 2;
/// Ends any escape sequence, so that one that never ends costs only the rest of its line.
const CANCEL: u8 = 0x18;

#[derive(Clone, Copy)]
pub struct Cell {
    pub char: char,
    pub style: Style,
}

#[derive(Clone, Default)]
pub struct Line {
    pub cells: Vec<Cell>,
    /// How many characters are missing from the middle.
    lost: usize,
}

impl Line {
    pub fn write_text(&self, text: &mut String) {
        text.clear();
        text.extend(self.cells.iter().map(|cell| cell.char));
    }
}

fn notice(text: &str) -> impl Iterator<Item = Cell> {
    text.chars().map(|char| Cell {
        char,
        style: Style::default().with(GAP),
    })
}

#[derive(Default)]
struct StreamState {
    parser: Parser,
    style: Style,
    /// The present line has had something other than printable ASCII.
    in_sequence: bool,
}

/// Hands each line of the log to `sink`, as a terminal would have left it.
pub fn render(log: impl Iterator<Item = Chunk>, sink: impl FnMut(&mut Line)) {
    let mut screen = Screen {
        rows: [Line::default()].into(),
        row: 0,
        column: 0,
        saved: (0, 0),
        blanks: FREE_BLANKS,
        sink,
    };
    let mut streams = PerStream::<StreamState>::default();
    streams.stderr.style = Style::default().with(STDERR);
    for chunk in log {
        let StreamState {
            parser,
            style,
            in_sequence,
        } = &mut streams[chunk.stream];
        let mut text = chunk.text.as_str();
        if let Some(gap) = chunk.gap_notice() {
            screen.start_page();
            (screen.sink)(&mut Line {
                cells: notice(&gap).collect(),
                lost: 0,
            });
            // The cut may have fallen inside an escape sequence.
            text = text
                .split_once('\n')
                .map(|(_, rest)| rest)
                .filter(|rest| !rest.is_empty())
                .unwrap_or(text);
            *parser = Parser::new();
        }
        let mut pen = Pen {
            screen: &mut screen,
            style,
        };
        for piece in text.split_inclusive('\n') {
            pen.screen.blanks += piece.len() * BLANKS_PER_BYTE;
            let line = piece.strip_suffix('\n').unwrap_or(piece);
            *in_sequence |= !line.bytes().fold(true, |is_plain, byte| {
                is_plain & (b' '..=b'~').contains(&byte)
            });
            if *in_sequence {
                parser.advance(&mut pen, line.as_bytes());
            } else {
                pen.screen.put_ascii(line, *pen.style);
            }
            if line.len() < piece.len() {
                if std::mem::take(in_sequence) {
                    parser.advance(&mut pen, &[CANCEL]);
                }
                pen.screen.line_feed();
            }
        }
    }
    screen.start_page();
}

/// Hands each line of the log to `sink` as plain text.
pub fn plain_lines(log: impl Iterator<Item = Chunk>, mut sink: impl FnMut(&str)) {
    let mut text = String::new();
    render(log, |line| {
        line.write_text(&mut text);
        sink(&text);
    });
}

/// Each line ends with a line break.
pub fn plain_text(log: impl IntoIterator<Item = Chunk>) -> String {
    let mut text = String::new();
    plain_lines(log.into_iter(), |line| text.extend([line, "\n"]));
    text
}

struct Screen<Sink> {
    /// Never empty.
    rows: VecDeque<Line>,
    row: usize,
    column: usize,
    saved: (usize, usize),
    /// How many more may be drawn.
    blanks: usize,
    sink: Sink,
}

impl<Sink: FnMut(&mut Line)> Screen<Sink> {
    fn put(&mut self, cell: Cell) {
        let line = &mut self.rows[self.row];
        if let Some(old) = line.cells.get_mut(self.column) {
            *old = cell;
        } else {
            let blanks = (self.column - line.cells.len()).min(self.blanks.max(1));
            self.blanks = self.blanks.saturating_sub(blanks);
            self.column = line.cells.len() + blanks;
            line.cells.resize(
                self.column,
                Cell {
                    char: ' ',
                    style: Style::default(),
                },
            );
            line.cells.push(cell);
        }
        self.column += 1;
        if self.column >= COLUMNS {
            line.lost += line.cells.drain(COLUMNS / 2..COLUMNS * 3 / 4).len();
            self.column = line.cells.len();
        }
    }

    /// Most of a log is this, added at the end of a line.
    fn put_ascii(&mut self, text: &str, style: Style) {
        let cells = text.bytes().map(|byte| Cell {
            char: byte.into(),
            style,
        });
        let line = &mut self.rows[self.row];
        if self.column == line.cells.len() && self.column + text.len() < COLUMNS {
            line.cells.extend(cells);
            self.column += text.len();
        } else {
            cells.for_each(|cell| self.put(cell));
        }
    }

    fn line_feed(&mut self) {
        if self.row + 1 == self.rows.len() && self.rows[self.row].cells.len() > REDRAWN_COLUMNS {
            return self.start_page();
        }
        self.column = 0;
        self.row += 1;
        if self.row == self.rows.len() {
            let blank = if self.rows.len() < ROWS {
                Line::default()
            } else {
                self.scroll()
            };
            self.rows.push_back(blank);
        }
    }

    /// Sends the top line to the sink, and gives back its memory as a blank line.
    fn scroll(&mut self) -> Line {
        let mut line = self.rows.pop_front().unwrap_or_default();
        self.row = self.row.saturating_sub(1);
        self.saved.0 = self.saved.0.saturating_sub(1);
        if line.lost > 0 {
            let at = line.cells.len().min(COLUMNS / 2);
            let gap = format!(
                "[… {} characters omitted …]",
                wording::number(std::mem::take(&mut line.lost))
            );
            line.cells.splice(at..at, notice(&gap));
        }
        (self.sink)(&mut line);
        line.cells.clear();
        line.cells.shrink_to(REDRAWN_COLUMNS);
        line
    }

    /// Sends every line to the sink, where a terminal would clear them: a log keeps everything.
    fn start_page(&mut self) {
        while self
            .rows
            .pop_back_if(|line| line.cells.is_empty())
            .is_some()
        {}
        while !self.rows.is_empty() {
            self.scroll();
        }
        self.rows = [Line::default()].into();
        self.row = 0;
        self.column = 0;
    }

    fn move_to(&mut self, row: usize, column: usize) {
        self.row = row.min(self.rows.len() - 1);
        self.column = column.min(REDRAWN_COLUMNS).max(column.min(self.column));
    }

    fn erase_line(&mut self, part: u16) {
        let line = &mut self.rows[self.row];
        match part {
            0 => line.cells.truncate(self.column),
            1 => line
                .cells
                .iter_mut()
                .take(self.column + 1)
                .for_each(|cell| cell.char = ' '),
            _ => line.cells.clear(),
        }
        if line.cells.len() < COLUMNS / 2 {
            line.lost = 0;
        }
    }
}

/// Draws one stream on the screen that both share.
struct Pen<'a, Sink> {
    screen: &'a mut Screen<Sink>,
    style: &'a mut Style,
}

impl<Sink: FnMut(&mut Line)> Perform for Pen<'_, Sink> {
    fn print(&mut self, char: char) {
        if char != '\x7f' {
            self.screen.put(Cell {
                char,
                style: *self.style,
            });
        }
    }

    fn execute(&mut self, byte: u8) {
        match byte {
            b'\r' => self.screen.column = 0,
            b'\t' => self.print('\t'),
            b'\x08' => self.screen.column = self.screen.column.saturating_sub(1),
            _ => {}
        }
    }

    fn csi_dispatch(&mut self, params: &Params, intermediates: &[u8], _ignore: bool, action: char) {
        let screen = &mut *self.screen;
        let param = |index: usize| params.iter().nth(index).map_or(0, |param| param[0]);
        let row = screen.row;
        let column = screen.column;
        let steps = usize::from(param(0).max(1));
        match action {
            _ if !intermediates.is_empty() => {}
            'm' => self.style.apply(params),
            'A' => screen.move_to(row.saturating_sub(steps), column),
            'B' => screen.move_to(row + steps, column),
            'C' => screen.move_to(row, column + steps),
            'D' => screen.move_to(row, column.saturating_sub(steps)),
            'E' => screen.move_to(row + steps, 0),
            'F' => screen.move_to(row.saturating_sub(steps), 0),
            'G' => screen.move_to(row, steps - 1),
            'H' | 'f' if steps == 1 => screen.start_page(),
            // A log has no fixed rows, so text for an absolute row goes on a new line.
            'H' | 'f' if !screen.rows[row].cells.is_empty() => screen.line_feed(),
            'J' if param(0) == 0 => {
                screen.erase_line(0);
                screen.rows.truncate(row + 1);
            }
            'J' => screen.start_page(),
            'K' => screen.erase_line(param(0)),
            's' => screen.saved = (row, column),
            'u' => screen.move_to(screen.saved.0, screen.saved.1),
            _ => {}
        }
    }

    fn esc_dispatch(&mut self, intermediates: &[u8], _ignore: bool, byte: u8) {
        let screen = &mut *self.screen;
        match (intermediates, byte) {
            ([], b'7') => screen.saved = (screen.row, screen.column),
            ([], b'8') => screen.move_to(screen.saved.0, screen.saved.1),
            ([], b'M') => screen.move_to(screen.row.saturating_sub(1), screen.column),
            ([], b'c') => screen.start_page(),
            _ => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::log::Stream;

    fn shown(text: &str) -> Vec<String> {
        let mut lines = Vec::new();
        let chunk = Chunk {
            stream: Stream::Stdout,
            at: 0,
            omitted: 0,
            text: text.into(),
        };
        plain_lines([chunk].into_iter(), |line| lines.push(line.to_owned()));
        lines
    }

    #[test]
    fn redraws_leave_their_last_state() {
        assert_eq!(shown("1/3\r2/3\r3/3\nok\r\n"), ["3/3", "ok"]);
        assert_eq!(
            shown("a 10%\nb 10%\n\x1b[2A\x1b[2Ka done\n\x1b[Kb ok\n"),
            ["a done", "b ok"]
        );
        assert_eq!(shown("long line\r\x1b[Kab\x08c"), ["ac"]);
    }

    #[test]
    fn clearing_the_screen_loses_nothing() {
        assert_eq!(
            shown("error\n\x1b[H\x1b[2J\x1b[3Jagain\n\x1b[1;1H\x1b[0Jlast"),
            ["error", "again", "last"]
        );
    }

    #[test]
    fn a_sequence_that_never_ends_costs_only_its_line() {
        assert_eq!(
            shown(&format!("a\x1b]0;{}\nb\n", "x".repeat(100_000))),
            ["a", "b"]
        );
    }

    #[test]
    fn moving_the_cursor_cannot_make_much_of_little() {
        let log = "\x1b[999Cx\n".repeat(50_000);
        let lines = shown(&log);
        assert_eq!((lines.len(), lines[0].len()), (50_000, 1000));
        assert!(lines.concat().len() < 3 * log.len());
    }

    #[test]
    fn a_huge_line_keeps_its_start_and_end() {
        let lines = shown(&format!("START{}END", "x".repeat(5_000_000)));
        assert!(
            lines[0].starts_with("START")
                && lines[0].ends_with("END")
                && lines[0].contains("omitted")
        );
        assert!(lines.len() == 1 && lines[0].len() < COLUMNS + 100);
    }
}
