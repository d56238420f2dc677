//! What a command prints, from the pipe to the page.
//!
//! Output is kept byte for byte, as chunks, in one `Log` for both streams.
//! Nothing is rendered ahead: the result, the card, the viewer and the digest are each made from
//! chunks on demand, so a command that prints 500 MB costs little more than reading it.

mod addresses;
mod chunk;
mod excerpt;
mod frames;
mod html;
mod line;
mod log;
mod per_stream;
#[cfg(test)]
mod properties;
mod render;
mod screen;
mod style;
mod viewer;

pub use addresses::{Address, AddressFinder};
pub use chunk::{Chunk, Outlet, floor_boundary, unfinished_char};
pub use excerpt::{Excerpt, Texts, texts};
pub use frames::{Cursor, END_OF_FRAMES, FRAMES_TYPE, Reader, decode, encode};
pub use log::Log;
pub use render::{cursor_after, plain_lines, plain_text};
pub use viewer::{page, preview};
