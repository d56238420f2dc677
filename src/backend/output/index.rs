//! A log's lines, rendered once, of which any can then be read without those before it.

use std::{
    borrow::Cow,
    fs::File,
    io,
    ops::{ControlFlow, Range},
    os::unix::fs::FileExt,
    sync::Arc,
};

use bstr::ByteSlice;
use parking_lot::Mutex;

use super::{search::Search, styled::Styled};

#[derive(Default)]
pub struct Index {
    blocks: Vec<Block>,
    line_count: usize,
    /// The latest search, and how many matches it has in each block.
    counted: Mutex<(String, Arc<[usize]>)>,
}

/// Whole lines, each ended by a line break.
#[derive(Clone)]
pub(super) struct Block {
    pub first_line: usize,
    pub kept: Kept,
}

#[derive(Clone)]
pub(super) enum Kept {
    InMemory(Arc<Styled>),
    /// Its text, and then its changes of style.
    InFile {
        file: Arc<File>,
        at: u64,
        text_bytes: usize,
        bytes: usize,
    },
}

impl Block {
    fn text<'a>(&'a self, buffer: &'a mut Vec<u8>) -> io::Result<&'a [u8]> {
        match &self.kept {
            Kept::InMemory(lines) => Ok(lines.text.as_bytes()),
            Kept::InFile {
                file,
                at,
                text_bytes,
                ..
            } => {
                buffer.resize(*text_bytes, 0);
                file.read_exact_at(buffer, *at)?;
                Ok(buffer)
            }
        }
    }

    fn styled(&self) -> io::Result<Cow<'_, Styled>> {
        match &self.kept {
            Kept::InMemory(lines) => Ok(Cow::Borrowed(lines)),
            Kept::InFile {
                file,
                at,
                text_bytes,
                bytes,
            } => {
                let mut text = vec![0; *bytes];
                file.read_exact_at(&mut text, *at)?;
                let changes = postcard::from_bytes(&text.split_off(*text_bytes));
                Ok(Cow::Owned(Styled {
                    text: String::from_utf8(text).map_err(io::Error::other)?,
                    changes: changes.map_err(io::Error::other)?,
                }))
            }
        }
    }
}

impl Index {
    pub(super) fn new(blocks: Vec<Block>, line_count: usize) -> Self {
        Self {
            blocks,
            line_count,
            counted: Mutex::default(),
        }
    }

    pub fn line_count(&self) -> usize {
        self.line_count
    }

    /// How many lines at its start have been let go.
    pub fn lines_before(&self) -> usize {
        self.blocks.first().map_or(0, |block| block.first_line - 1)
    }

    fn block_of(&self, line: usize) -> usize {
        let later = self
            .blocks
            .partition_point(|block| block.first_line <= line);
        later.saturating_sub(1)
    }

    /// Hands `sink` each line from this one on, or only those with a match, and its number.
    pub fn read(
        &self,
        from: usize,
        search: Option<&Search>,
        mut sink: impl FnMut(usize, &str) -> ControlFlow<()>,
    ) -> io::Result<()> {
        let mut buffer = Vec::new();
        let has_match = |text: &[u8]| search.is_none_or(|search| search.is_in(text));
        for block in &self.blocks[self.block_of(from)..] {
            let text = block.text(&mut buffer)?;
            if !has_match(text) {
                continue;
            }
            let text = str::from_utf8(text).map_err(io::Error::other)?;
            for (range, number) in line_ranges(text).zip(block.first_line..) {
                let line = &text[range];
                if number >= from && has_match(line.as_bytes()) && sink(number, line).is_break() {
                    return Ok(());
                }
            }
        }
        Ok(())
    }

    pub(super) fn count(&self, search: &Search) -> io::Result<usize> {
        Ok(self.counts(search)?.iter().sum())
    }

    fn counts(&self, search: &Search) -> io::Result<Arc<[usize]>> {
        let mut counted = self.counted.lock();
        if counted.0 != search.pattern() {
            let mut buffer = Vec::new();
            let count = |block: &Block| Ok(search.find(block.text(&mut buffer)?).count());
            let counts: io::Result<_> = self.blocks.iter().map(count).collect();
            *counted = (search.pattern().into(), counts?);
        }
        Ok(Arc::clone(&counted.1))
    }

    /// The line of the match that has so many before it, and its offset in that line.
    pub(super) fn locate(
        &self,
        search: &Search,
        mut before: usize,
    ) -> io::Result<Option<(usize, usize)>> {
        for (block, &count) in self.blocks.iter().zip(&*self.counts(search)?) {
            if before < count {
                let mut buffer = Vec::new();
                let text = block.text(&mut buffer)?;
                return Ok(search.find(text).nth(before).map(|found| {
                    let above = &text[..found.start];
                    let line_start = above.rfind_byte(b'\n').map_or(0, |at| at + 1);
                    let line = block.first_line + above.find_iter("\n").count();
                    (line, found.start - line_start)
                }));
            }
            before -= count;
        }
        Ok(None)
    }

    /// Gives any line of `1..=line_count`, with its colours. It is quick for one near the one before.
    pub fn styled_lines(&self) -> impl FnMut(usize) -> io::Result<Styled> {
        let (mut open, mut lines, mut ranges) = (None, Cow::default(), Vec::new());
        move |number| {
            let index = self.block_of(number);
            let block = &self.blocks[index];
            if open != Some(index) {
                lines = block.styled()?;
                ranges = line_ranges(&lines.text).collect();
                open = Some(index);
            }
            let mut line = Styled::default();
            line.append(&lines, ranges[number - block.first_line].clone());
            Ok(line)
        }
    }
}

fn line_ranges(text: &str) -> impl Iterator<Item = Range<usize>> {
    let mut start = 0;
    let ends = text.as_bytes().find_iter("\n");
    ends.map(move |end| std::mem::replace(&mut start, end + 1)..end)
}
