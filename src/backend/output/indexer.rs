//! Makes an index of a log, which may still be growing.

use std::{fs::File, io, mem, os::unix::fs::FileExt, sync::Arc};

use super::{
    chunk::Chunk,
    index::{Block, Index, Kept},
    render::Renderer,
    styled::Styled,
};
use crate::backend::logging::OrLog;

const BLOCK_BYTES: usize = 65_536;

#[derive(Default)]
pub struct Indexer {
    renderer: Renderer,
    shelf: Shelf,
}

/// The lines that no redraw can reach any more.
#[derive(Clone, Default)]
struct Shelf {
    blocks: Vec<Block>,
    /// The next block.
    open: Styled,
    open_lines: usize,
    line_count: usize,
    file: Option<Arc<File>>,
    file_bytes: u64,
}

impl Indexer {
    /// With no file, or once that cannot be written, the lines stay in memory.
    pub fn new(file: Option<File>) -> Self {
        let mut indexer = Self::default();
        indexer.shelf.file = file.map(Arc::new);
        indexer
    }

    pub fn read(&mut self, log: impl IntoIterator<Item = Chunk>) {
        for chunk in log {
            self.renderer
                .draw(&chunk, &mut |line| self.shelf.push(line));
        }
    }

    /// Lets go of all but the last 64 to 128 KB of lines.
    pub fn keep_end(&mut self) {
        let blocks = &mut self.shelf.blocks;
        blocks.drain(..blocks.len().saturating_sub(1));
    }

    /// For a log that ends with `rest`.
    pub fn finish(mut self, rest: impl IntoIterator<Item = Chunk>) -> Index {
        self.read(rest);
        let Self {
            renderer,
            mut shelf,
        } = self;
        renderer.finish(&mut |line| shelf.push(line));
        shelf.close_block();
        Index::new(shelf.blocks, shelf.line_count)
    }

    /// A copy to finish, while this one reads on.
    pub fn fork(&self) -> Self {
        Self {
            renderer: self.renderer.clone(),
            shelf: Shelf {
                file: None,
                ..self.shelf.clone()
            },
        }
    }
}

impl Shelf {
    fn push(&mut self, line: &Styled) {
        self.open.append(line, 0..line.text.len());
        self.open.text.push('\n');
        self.open_lines += 1;
        self.line_count += 1;
        if self.open.text.len() >= BLOCK_BYTES {
            self.close_block();
        }
    }

    fn close_block(&mut self) {
        if self.open_lines == 0 {
            return;
        }
        let written = self.file.take().map(|file| self.write(file));
        let kept = written.and_then(|kept| kept.or_log("a log's index stays in memory"));
        self.blocks.push(Block {
            first_line: self.line_count + 1 - mem::take(&mut self.open_lines),
            kept: kept.unwrap_or_else(|| Kept::InMemory(mem::take(&mut self.open).into())),
        });
        self.open.clear();
    }

    /// Keeps the file only if this works.
    fn write(&mut self, file: Arc<File>) -> io::Result<Kept> {
        let text = self.open.text.as_bytes();
        let mut bytes = text.to_vec();
        postcard::to_extend(&self.open.changes, &mut bytes).map_err(io::Error::other)?;
        let at = self.file_bytes;
        file.write_all_at(&bytes, at)?;
        self.file_bytes += bytes.len() as u64;
        self.file = Some(Arc::clone(&file));
        Ok(Kept::InFile {
            file,
            at,
            text_bytes: text.len(),
            bytes: bytes.len(),
        })
    }
}
