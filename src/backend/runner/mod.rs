//! Runs commands.
//!
//! `shell` captures once what a login shell would give a command, and `environment` decides what of that
//! the command may see. `execute` then owns the child from start to end: it reads both streams, waits for
//! the exit, and on a timeout or Stop has `tree` end everything that the command started.

mod environment;
mod execute;
mod pipes;
mod shell;
pub mod tree;

pub use environment::{Policy, is_secret};
pub use execute::{Ending, Job, Running};
pub use shell::Shells;
