//! The toolbar, and what pressing an action does.

mod ask;
mod menu;
mod press;
mod suggestions;

pub use ask::ask_first;
pub use menu::QuickActionsMenu;
pub use press::{icon_of, use_presser};
pub use suggestions::{SuggestionDialog, SuggestionList};
