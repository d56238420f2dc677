//! The toolbar, and what pressing an action does.

mod ask;
mod menu;
mod press;
mod rerun;
mod suggestions;

pub use ask::ask_first;
pub use menu::QuickActionsMenu;
pub use press::{Presser, icon_of, use_presser};
pub use suggestions::{SuggestionDialog, SuggestionList};
