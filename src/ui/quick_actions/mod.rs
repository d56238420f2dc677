//! The toolbar, and what pressing an action does.

mod ask;
mod menu;
mod press;
mod suggestions;

pub use ask::ask_first;
pub use menu::QuickActionsMenu;
pub use press::{
    action_choices, composer, icon_of, insert_in_draft, is_chat_open, press, rerun, rerun_last, scroll_to_end,
};
pub use suggestions::{SuggestionList, open_suggestions};
