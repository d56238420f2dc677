//! Quick Actions: one-click commands and prompts above the chat with a coding agent.
//!
//! Imports run one way: `cli` → `http` → `ui` → `rpc` → `backend` → `model`. See
//! `docs/architecture.md`.

#![recursion_limit = "256"]

#[cfg(feature = "ssr")]
mod backend;
#[cfg(feature = "ssr")]
pub mod cli;
#[cfg(feature = "ssr")]
mod http;
#[cfg(feature = "ssr")]
mod mcp;
pub mod model;
mod rpc;
mod timer;
mod ui;

#[cfg(feature = "hydrate")]
#[wasm_bindgen::prelude::wasm_bindgen]
pub fn hydrate() {
    console_error_panic_hook::set_once();
    ui::hydrate();
}
