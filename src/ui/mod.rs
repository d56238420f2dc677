//! The pages. The server renders each from a snapshot; the browser hydrates it and keeps it
//! current.

mod app;
mod chat;
#[cfg(feature = "ssr")]
mod document;
mod history;
mod kit;
mod quick_actions;
mod run;
mod server_link;
mod settings;
mod setup_offers;
mod shell;
mod state;

#[cfg(feature = "ssr")]
pub use document::{document, sign_in_page};

#[cfg(feature = "hydrate")]
pub fn hydrate() {
    use leptos::prelude::*;

    let json = document()
        .get_element_by_id("snapshot")
        .and_then(|script| script.text_content());
    let snapshot =
        kit::from_json(&json.unwrap_or_default()).expect("the server wrote the snapshot");
    leptos::mount::hydrate_body(move || view! { <app::Root snapshot /> });
}
