//! The server's own log, on stderr.

use std::io::{self, IsTerminal};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use tracing::level_filters::LevelFilter;
use tracing_subscriber::{filter::Targets, fmt::writer::OptionalWriter, prelude::*};

pub fn start(level: LevelFilter) {
    // Only this crate's own events: a library's may hold keys, prompts or output.
    let own = Targets::new().with_target(env!("CARGO_CRATE_NAME"), level);
    let lines = tracing_subscriber::fmt::layer()
        .with_target(false)
        .with_writer(|| OptionalWriter::from(has_room().then(io::stderr)))
        .with_ansi(io::stderr().is_terminal());
    tracing_subscriber::registry().with(lines).with(own).init();
}

/// A pipe that nobody reads, or a terminal after Ctrl+S, loses lines rather than holding up runs.
fn has_room() -> bool {
    let stderr = io::stderr();
    poll(
        &mut [PollFd::new(&stderr, PollFlags::OUT)],
        Some(&Timespec::default()),
    ) != Ok(0)
}
