//! Small parts that every page is built from.

mod dialog;
pub mod dom;
mod finder;
mod icon;
mod load;
mod parts;

pub use dialog::{Dialog, close_dialog, confirm, open_dialog};
pub use finder::{Choice, Fit, listbox, matching, open_finder};
pub use icon::Icon;
pub use load::load;
pub use parts::{Blank, PageHeader, button, icon_button, select, status_mark, when};
