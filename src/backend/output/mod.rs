//! What a command prints, from the pipe to the page.
//!
//! Output is decoded to text as it arrives and kept as chunks, in one `Log` for both streams.
//! Nothing is rendered ahead: the result, the card, the viewer and the digest are each made from
//! chunks on demand, so a command that prints 500 MB costs little more than reading it.

mod decoder;
mod excerpt;
mod frames;
mod html;
mod log;
mod per_stream;
#[cfg(test)]
mod properties;
mod screen;
mod style;
mod url;
mod viewer;

pub use decoder::Decoder;
pub use excerpt::{Excerpt, streams};
pub use frames::{Cursor, Reader, encode};
pub use log::Log;
pub use per_stream::PerStream;
pub use screen::{plain_lines, plain_text};
pub use url::UrlFinder;
pub use viewer::{page, preview};
