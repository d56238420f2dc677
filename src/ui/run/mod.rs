//! A run's card, and reading its output.

mod actions;
mod card;
mod errors;
mod foot;
mod head;
mod keys;
mod notices;
mod output;
mod reading;
mod reuse;
mod scroller;
mod search;
mod sharing;
mod source;

pub use card::{QuickActionRunCard, RunById};
pub use sharing::use_sharer;
