//! What control characters and escape sequences do to a screen. `vte` finds them.

use vte::{Params, Perform};

use super::Screen;
use crate::backend::output::style::Style;

const AUTOWRAP: u16 = 7;
const OTHER_SCREEN: [u16; 3] = [47, 1047, 1049];

#[derive(Clone)]
#[expect(clippy::struct_excessive_bools, reason = "independent modes")]
pub struct Pen {
    pub screen: Screen,
    pub style: Style,
    /// For a repeat.
    last_char: Option<char>,
    /// The parser may be within a sequence or a character.
    pub is_midway: bool,
    saved: (usize, usize),
    wraps: bool,
    /// A full-screen program is drawing, and none of that stays.
    is_on_other_screen: bool,
    /// The last sequence sent the cursor to the top, as `clear` does first.
    went_home: bool,
}

impl Pen {
    pub fn new(screen: Screen, style: Style) -> Self {
        Self {
            screen,
            style,
            last_char: None,
            is_midway: false,
            saved: (0, 0),
            wraps: true,
            is_on_other_screen: false,
            went_home: false,
        }
    }

    /// As `print` of each character, but quicker. It must not be midway.
    pub fn print_ascii(&mut self, ascii: &str) {
        if !ascii.is_empty() && self.screen.append(ascii, self.style) {
            self.last_char = ascii.chars().next_back();
        } else {
            ascii.chars().for_each(|char| self.print(char));
        }
    }

    fn clear(&mut self) {
        if self.is_on_other_screen {
            self.screen.wipe();
        } else {
            self.screen.start_page();
        }
    }

    fn set_mode(&mut self, mode: u16, is_on: bool) {
        if mode == AUTOWRAP {
            self.wraps = is_on;
        } else if OTHER_SCREEN.contains(&mode)
            && self.screen.is_terminal
            && is_on != self.is_on_other_screen
        {
            self.clear();
            self.is_on_other_screen = is_on;
        }
    }

    fn go_to(&mut self, row: usize, column: usize) {
        let screen = &mut self.screen;
        if screen.is_terminal {
            screen.move_to(row, column);
            self.went_home = (row, column) == (0, 0);
        } else if row == 0 {
            screen.start_page();
        } else if !screen.rows[screen.row].is_empty() {
            // A pipe has no fixed rows, so text for another goes on a new line.
            screen.new_line();
        }
    }

    fn erase_screen(&mut self, part: u16, went_home: bool) {
        let screen = &mut self.screen;
        match part {
            0 if !went_home || screen.cursor() != (0, 0) => {
                screen.erase_in_row(screen.column..usize::MAX);
                screen.rows.truncate(screen.row + 1);
            }
            _ => self.clear(),
        }
    }

    fn scroll(&mut self, action: char, steps: usize) {
        let screen = &mut self.screen;
        for _ in 0..screen.spend(steps.min(screen.region.len())) {
            match action {
                'S' => screen.scroll_up(),
                'T' => screen.insert_row(screen.region.start),
                _ if !screen.region.contains(&screen.row) => {}
                'L' => screen.insert_row(screen.row),
                _ => _ = screen.remove_row(screen.row),
            }
        }
    }
}

impl Perform for Pen {
    fn terminated(&self) -> bool {
        !self.is_midway
    }

    fn print(&mut self, char: char) {
        self.screen.print(char, self.style, self.wraps);
        self.last_char = Some(char);
    }

    fn execute(&mut self, byte: u8) {
        let screen = &mut self.screen;
        match byte {
            b'\r' => screen.column = 0,
            b'\t' => screen.tab(self.style),
            b'\x08' => screen.column = screen.column.saturating_sub(1),
            _ => {}
        }
    }

    fn csi_dispatch(&mut self, params: &Params, intermediates: &[u8], _ignore: bool, action: char) {
        let param = |index: usize| params.iter().nth(index).map_or(0, |param| param[0]);
        let count = |index: usize| usize::from(param(index).max(1));
        self.is_midway = false;
        let went_home = std::mem::take(&mut self.went_home);
        let screen = &mut self.screen;
        let Screen { row, column, .. } = *screen;
        let steps = count(0);
        // The cursor stops at the edges of the region that it is in.
        let top = Some(screen.region.start)
            .filter(|&top| top <= row)
            .unwrap_or(0);
        let bottom = Some(screen.region.end - 1).filter(|&bottom| bottom >= row);
        let up = row.saturating_sub(steps).max(top);
        let down = (row + steps).min(bottom.unwrap_or(usize::MAX));
        match action {
            'h' | 'l' if intermediates == b"?" => {
                params
                    .iter()
                    .for_each(|mode| self.set_mode(mode[0], action == 'h'));
            }
            _ if !intermediates.is_empty() => {}
            'm' => self.style.apply(params),
            'A' => screen.move_to(up, column),
            'B' => screen.move_to(down, column),
            'C' => screen.move_to(row, column + steps),
            'D' => screen.move_to(row, column.saturating_sub(steps)),
            'E' => screen.move_to(down, 0),
            'F' => screen.move_to(up, 0),
            'G' | '`' => screen.move_to(row, steps - 1),
            'H' | 'f' => self.go_to(steps - 1, count(1) - 1),
            'd' => self.go_to(steps - 1, column),
            'J' => self.erase_screen(param(0), went_home),
            'K' => screen.erase_in_row(match param(0) {
                0 => column..usize::MAX,
                1 => 0..column + 1,
                _ => 0..usize::MAX,
            }),
            'X' => screen.rows[row].erase(column..column + steps),
            'P' => screen.rows[row].delete(column..column + steps),
            '@' => {
                let width = screen.width();
                let blanks = screen.spend(steps.min(width));
                screen.rows[row].insert(column, blanks, width);
            }
            'L' | 'M' | 'S' | 'T' => self.scroll(action, steps),
            'b' => {
                let times = screen.spend(steps.min(screen.width() - column));
                self.last_char
                    .into_iter()
                    .cycle()
                    .take(times)
                    .for_each(|char| self.print(char));
            }
            'r' if screen.is_terminal => {
                let end = if param(1) == 0 { usize::MAX } else { count(1) }.min(screen.height());
                if steps < end {
                    screen.region = steps - 1..end;
                    screen.move_to(0, 0);
                }
            }
            's' => self.saved = (row, column),
            'u' => screen.move_to(self.saved.0, self.saved.1),
            _ => {}
        }
    }

    fn esc_dispatch(&mut self, intermediates: &[u8], _ignore: bool, byte: u8) {
        let screen = &mut self.screen;
        match (intermediates, byte) {
            ([], b'7') => self.saved = (screen.row, screen.column),
            ([], b'8') => screen.move_to(self.saved.0, self.saved.1),
            ([], b'D') => screen.go_down(),
            ([], b'E') => screen.new_line(),
            ([], b'M') => screen.go_up(),
            ([], b'c') => {
                screen.region = 0..screen.height();
                self.clear();
            }
            _ => {}
        }
    }
}
