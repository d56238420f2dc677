//! Turns a log into lines.
//!
//! Each stream draws on a screen of its own, so that neither can split or erase the other's lines.
//! The lines of both come out in the order that they were begun.

use bstr::ByteSlice;
use vte::Parser;

use super::{
    chunk::{Chunk, Outlet},
    line::Line,
    screen::{Pen, Screen},
    style::{STDERR, Style},
};

/// Ends any escape sequence, so that one that never ends costs only the rest of its line.
const CANCEL: u8 = 0x18;

pub(super) struct Writer {
    parser: Parser,
    pub pen: Pen,
    /// The present line has had something other than printable ASCII.
    in_sequence: bool,
}

impl Writer {
    pub fn new(outlet: Outlet) -> Self {
        let flag = if outlet == Outlet::Stderr { STDERR } else { 0 };
        let screen = Screen::new(outlet == Outlet::Terminal);
        Self {
            parser: Parser::new(),
            pen: Pen::new(screen, Style::default().with(flag)),
            in_sequence: false,
        }
    }

    /// `piece` has no line break but at its end.
    pub fn write(&mut self, at: u64, piece: &[u8]) {
        let pen = &mut self.pen;
        pen.screen.begin(at, piece.len());
        let line = piece.strip_suffix(b"\n").unwrap_or(piece);
        // No early exit, so that the compiler can check many bytes at once.
        let is_plain = |so_far: bool, byte: &u8| so_far & (b' '..=b'~').contains(byte);
        self.in_sequence |= !line.iter().fold(true, is_plain);
        if self.in_sequence || !pen.screen.append(line, pen.style) {
            self.parser.advance(pen, line);
        } else if let Some(&last) = line.last() {
            pen.last_char = Some(last.into());
        }
        if line.len() < piece.len() {
            if std::mem::take(&mut self.in_sequence) {
                self.parser.advance(pen, &[CANCEL]);
            }
            pen.screen.new_line();
        }
    }
}

/// Hands each line of the log to `sink`, as a terminal would have left it.
pub fn render(log: impl Iterator<Item = Chunk>, mut sink: impl FnMut(&mut Line)) {
    let mut log = log.peekable();
    let is_terminal = log
        .peek()
        .is_some_and(|first| first.outlet == Outlet::Terminal);
    let mut out = Writer::new(if is_terminal {
        Outlet::Terminal
    } else {
        Outlet::Stdout
    });
    let mut err = Writer::new(Outlet::Stderr);
    for chunk in log {
        let (own, other) = match chunk.outlet {
            Outlet::Stderr => (&mut err, &mut out.pen.screen),
            _ => (&mut out, &mut err.pen.screen),
        };
        let mut bytes = chunk.bytes.as_slice();
        if let Some(gap) = chunk.gap_notice() {
            own.pen.screen.start_page();
            other.give_up_before(chunk.at);
            pass_on(&mut own.pen.screen, other, &mut sink);
            sink(&mut Line::notice(&gap));
            // The cut may have fallen inside an escape sequence.
            let rest = bytes.split_once_str("\n").map(|(_, rest)| rest);
            bytes = rest.filter(|rest| !rest.is_empty()).unwrap_or(bytes);
            own.parser = Parser::new();
        }
        let mut at = chunk.at;
        for piece in bytes.lines_with_terminator() {
            own.write(at, piece);
            at += piece.len() as u64;
            pass_on(&mut own.pen.screen, other, &mut sink);
        }
    }
    let [out, err] = [&mut out.pen.screen, &mut err.pen.screen];
    out.start_page();
    err.start_page();
    pass_on(out, err, &mut sink);
    out.end_line(&mut sink);
}

/// Gives `sink` the lines that have scrolled out of `own`, each after the other's earlier ones.
fn pass_on(own: &mut Screen, other: &mut Screen, sink: &mut impl FnMut(&mut Line)) {
    while let Some(begun) = own.next_begun() {
        other.give_up_before(begun);
        while other.next_begun().is_some_and(|earlier| earlier < begun) {
            other.next_line(sink);
        }
        own.next_line(sink);
    }
    while other.next_begun().is_some() {
        other.next_line(sink);
    }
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

/// The row and the column, from 0, where this output leaves a terminal's cursor.
pub fn cursor_after(log: &[Chunk]) -> (usize, usize) {
    let mut writer = Writer::new(Outlet::Terminal);
    for piece in log
        .iter()
        .flat_map(|chunk| chunk.bytes.lines_with_terminator())
    {
        writer.write(0, piece);
    }
    writer.pen.screen.cursor()
}
