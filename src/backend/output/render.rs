//! Turns a log into lines.
//!
//! Each stream draws on a screen of its own, so that neither can split or erase the other's lines.
//! The lines of both come out in the order that they were begun.

use bstr::ByteSlice;
use vte::{Parser, Perform};

use super::{
    chunk::{Chunk, Outlet},
    screen::{Pen, Screen},
    style::{STDERR, Style},
    styled::Styled,
};

/// Ends any escape sequence, so that one that never ends costs only the rest of its line.
const CANCEL: u8 = 0x18;

pub(super) struct Writer {
    parser: Parser,
    pub pen: Pen,
}

/// The parser cannot be copied, so a copy misreads a sequence that has only begun.
impl Clone for Writer {
    fn clone(&self) -> Self {
        Self {
            parser: Parser::new(),
            pen: self.pen.clone(),
        }
    }
}

impl Writer {
    pub fn new(outlet: Outlet) -> Self {
        let flag = if outlet == Outlet::Stderr { STDERR } else { 0 };
        let screen = Screen::new(outlet == Outlet::Terminal);
        Self {
            parser: Parser::new(),
            pen: Pen::new(screen, Style::default().with(flag)),
        }
    }

    /// `piece` has no line break but at its end.
    pub fn write(&mut self, at: u64, piece: &[u8]) {
        let pen = &mut self.pen;
        pen.screen.begin(at, piece.len());
        let line = piece.strip_suffix(b"\n");
        let mut rest = line.unwrap_or(piece);
        while !rest.is_empty() {
            let taken = if pen.is_midway {
                self.parser.advance_until_terminated(pen, rest)
            } else {
                write_simple(pen, rest)
            };
            rest = &rest[taken..];
        }
        if line.is_some() {
            if std::mem::take(&mut pen.is_midway) {
                self.parser.advance(pen, &[CANCEL]);
            }
            pen.screen.new_line();
        }
    }
}

/// Writes the start of `bytes`, as far as that needs no parser, and says how far.
fn write_simple(pen: &mut Pen, bytes: &[u8]) -> usize {
    let other = bytes.iter().position(|byte| !(b' '..=b'~').contains(byte));
    let (ascii, rest) = bytes.split_at(other.unwrap_or(bytes.len()));
    pen.print_ascii(str::from_utf8(ascii).unwrap_or_default());
    if let Some(&control @ (b'\r' | b'\t')) = rest.first() {
        pen.execute(control);
        return ascii.len() + 1;
    }
    pen.is_midway = !rest.is_empty();
    ascii.len()
}

/// Gives each line to a sink, once no redraw can reach it.
#[derive(Clone, Default)]
pub(super) struct Renderer {
    /// For stdout or the terminal, as the first chunk tells, and for stderr.
    writers: Option<[Writer; 2]>,
}

impl Renderer {
    pub fn draw(&mut self, chunk: &Chunk, sink: &mut impl FnMut(&Styled)) {
        let [out, err] = self.writers.get_or_insert_with(|| match chunk.outlet {
            Outlet::Terminal => [Outlet::Terminal, Outlet::Stderr].map(Writer::new),
            _ => [Outlet::Stdout, Outlet::Stderr].map(Writer::new),
        });
        let (own, other) = match chunk.outlet {
            Outlet::Stderr => (err, &mut out.pen.screen),
            _ => (out, &mut err.pen.screen),
        };
        let mut bytes = chunk.bytes.as_slice();
        if let Some(gap) = chunk.gap_notice() {
            own.pen.screen.start_page();
            other.give_up_before(chunk.at);
            pass_on(&mut own.pen.screen, other, sink);
            own.pen.screen.end_line(sink);
            sink(&Styled::notice(&gap));
            // The cut may have fallen inside an escape sequence.
            let rest = bytes.split_once_str("\n").map(|(_, rest)| rest);
            bytes = rest.filter(|rest| !rest.is_empty()).unwrap_or(bytes);
            own.parser = Parser::new();
        }
        let mut at = chunk.at;
        for piece in bytes.lines_with_terminator() {
            own.write(at, piece);
            at += piece.len() as u64;
            pass_on(&mut own.pen.screen, other, sink);
        }
    }

    /// Gives the lines that are still on the screens.
    pub fn finish(self, sink: &mut impl FnMut(&Styled)) {
        let Some(writers) = self.writers else { return };
        let [mut out, mut err] = writers.map(|writer| writer.pen.screen);
        out.start_page();
        err.start_page();
        pass_on(&mut out, &mut err, sink);
        out.end_line(sink);
        err.end_line(sink);
    }
}

/// Gives `sink` the lines that have scrolled out of `own`, each after the other's earlier ones.
fn pass_on(own: &mut Screen, other: &mut Screen, sink: &mut impl FnMut(&Styled)) {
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
    let mut sink = |line: &Styled| sink(&line.text);
    let mut renderer = Renderer::default();
    log.for_each(|chunk| renderer.draw(&chunk, &mut sink));
    renderer.finish(&mut sink);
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
