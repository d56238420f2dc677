//! The state that pages share: one context for each concern.
//!
//! All are provided at the root, so they outlive any dialog or request that uses them.

mod chat;
mod connection;
mod draft;
mod editing;
mod navigation;
mod workspace;

pub use chat::{CardRequest, OpenChat};
pub use connection::Connection;
pub use draft::{CommandMode, Draft};
pub use editing::{Edited, Editing};
use leptos::prelude::*;
pub use navigation::Navigation;
pub use workspace::{CurrentProject, use_toolbox, use_workspace};

use super::kit::{Dialogs, Requests, SidebarOpen, Toasts};
use crate::model::live::Snapshot;

/// Call it inside the `<Router>`.
pub fn provide(snapshot: Snapshot) {
    let toasts = Toasts::default();
    provide_context(toasts);
    provide_context(Requests::new(toasts));
    provide_context(Dialogs::default());
    provide_context(SidebarOpen::default());

    provide_context(RwSignal::new(snapshot.workspace));
    provide_context(RwSignal::new(snapshot.toolbox));
    provide_context(OpenChat::new(snapshot.chat));
    provide_context(CurrentProject::new());
    provide_context(Connection::new());
    provide_context(Draft::default());
    provide_context(Navigation::new());
    provide_context(Editing::new());
}
