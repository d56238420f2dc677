//! The server's work, with no knowledge of HTTP or pages. Doors call `service`, which uses the
//! rest.

mod acp;
mod checkout;
mod clock;
pub mod config;
mod digest;
mod file_list;
mod git;
mod locks;
pub mod logging;
mod markup;
pub mod output;
mod probe;
pub mod runner;
mod secrets;
pub mod service;
mod stamp;
pub mod store;
mod suggestions;
mod text;
mod worktree;
