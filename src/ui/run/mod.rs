//! A run's card, and reading its output.

mod actions;
mod card;
mod output;
mod search;
mod sharing;

pub use card::{QuickActionRunCard, RunById};
pub use search::open_search;
pub use sharing::fix;
