//! Runs commands.
//!
//! `shell` captures once what a new terminal would give a command, and `environment` decides what
//! of that the command may see. `execute` then owns the child from start to end: it reads what
//! `wiring` has connected, waits for the exit and for `last_words`, and on a timeout or Stop has
//! `tree` end what the command started.

mod environment;
mod execute;
mod last_words;
mod pipes;
pub mod process;
mod shell;
pub mod signal;
pub mod sockets;
pub mod tree;
mod wiring;

pub use environment::{Policy, Variables};
pub use execute::{Ending, Job, Running};
pub use pipes::Sink;
pub use shell::{Shell, Shells, hooks};
pub use wiring::{Input, Stdin};
