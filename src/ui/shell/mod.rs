//! What surrounds every page: the sidebar, the palette, the keyboard and the connection.

mod add_project;
mod attention;
mod banners;
mod folder_picker;
mod home;
mod keys;
mod new_session;
mod palette;
mod sidebar;
mod socket;
mod theme;

pub use banners::Banners;
pub use home::Home;
use leptos::prelude::*;
pub use sidebar::Sidebar;

use super::kit::{dom, presses};

/// Sets up what listens to the server and to the person on every page. It takes effect in the
/// browser.
pub fn listen() {
    presses::ignore_unmeant();
    keys::listen();
    attention::keep_title_current();
    socket::keep_connected();
    Effect::new(|| {
        _ = document()
            .body()
            .map(|body| body.set_attribute("data-hydrated", ""));
        dom::dispatch("hydrated");
    });
}
