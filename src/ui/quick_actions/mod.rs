//! The toolbar, and what pressing an action does.

mod ask;
mod menu;
mod press;
mod suggestions;

pub use ask::ask_first;
pub use menu::QuickActionsMenu;
pub use press::{action_choices, icon_of, last_run, press, rerun, rerun_last};
pub use suggestions::{SuggestionList, open_suggestions};
