//! What a command prints, from the pipe to the page.
//!
//! Output is kept byte for byte, as chunks, in one `Log` for both streams.
//! Nothing is rendered on the run's path, so a command that prints 500 MB costs little more than
//! reading it. The result and the card are made from chunks on demand, and the viewer and the digest
//! from an `Index` of the rendered lines.

mod addresses;
mod chunk;
mod excerpt;
mod frames;
mod html;
mod index;
mod indexer;
mod log;
mod per_stream;
#[cfg(test)]
mod properties;
mod render;
mod screen;
mod search;
mod style;
mod styled;
mod viewer;

pub use addresses::{Address, AddressFinder};
pub use chunk::{Chunk, Outlet, floor_boundary, unfinished_char};
pub use excerpt::{Excerpt, Texts, texts};
pub use frames::{Cursor, END_OF_FRAMES, FRAMES_TYPE, Reader, decode, encode};
pub use index::Index;
pub use indexer::Indexer;
pub use log::Log;
pub use render::{cursor_after, plain_lines, plain_text};
pub use search::{Search, parts_to_show};
pub use viewer::{page, preview};
