//! Small parts that every page is built from.

mod chat_dom;
mod dialog;
pub mod dom;
mod erase;
mod finder;
mod icon;
mod load;
mod parts;
pub mod presses;

pub use chat_dom::{
    add_to_draft, composer, focus_composer, insert_in_draft, is_chat_open, offer_in_draft, resume_draft_with,
    scroll_to_end, set_apart_from_offer, set_draft,
};
pub use dialog::{close_dialog, confirm, dialog, open_dialog};
pub use erase::Erase;
pub use finder::{Choice, Fit, listbox, matching, open_finder};
pub use icon::Icon;
pub use load::load;
pub use parts::{blank, button, each, icon_button, page_header, select, status_mark, when};
