//! Components and helpers that know nothing of the app's state.

mod button;
mod controls;
mod dialog;
pub mod dom;
mod finder;
mod icon;
mod json;
mod layout;
pub mod presses;
mod requests;
mod signals;
pub mod storage;
mod toasts;

pub use button::{Button, IconButton};
pub use controls::{Checkbox, Select, SelectOption};
pub use dialog::{Confirm, Dialog, DialogOutlet, Dialogs};
pub use finder::{Choice, Finder, Fit, Listbox, matching, move_highlight};
pub use icon::{Icon, StatusMark};
pub use json::from_json;
pub use layout::{EmptyPage, PageHeader, SidebarOpen};
pub use requests::{Requests, use_last_answer};
pub use signals::set_if_changed;
pub use toasts::{ToastOutlet, Toasts};
