//! What surrounds every page: the sidebar, the palette, the keyboard and the connection.

mod add_project;
mod attention;
mod home;
mod keys;
mod notices;
mod palette;
mod sidebar;
mod socket;

use std::time::Duration;

pub use home::Home;
use leptos::prelude::*;
pub use notices::{Banners, Toasts};
pub use sidebar::Sidebar;

use super::{
    kit::{dom, presses},
    state::App,
};

/// Runs once in the browser, when the page has been hydrated.
pub fn come_alive(app: App) {
    socket::connect(app);
    presses::ignore_unmeant();
    keys::listen(app);
    attention::watch_title(app);
    set_interval(move || app.tick.notify(), Duration::from_millis(500));
    let _ = document().body().map(|body| body.set_attribute("data-hydrated", ""));
    dom::announce("hydrated");
}
