//! Errors that nobody else will hear of. A log line holds ids, and never a command, a prompt or
//! output.

use std::{fmt::Display, io, path::Path};

/// For work whose failure must not fail its caller, such as bookkeeping after a run has begun.
pub trait OrLog<T> {
    fn or_log(self, what: &str) -> Option<T>;

    /// `id` is that of the run, session or project concerned.
    fn or_log_for(self, id: &impl AsRef<str>, what: &str) -> Option<T>;
}

impl<T, E: Display> OrLog<T> for Result<T, E> {
    fn or_log(self, what: &str) -> Option<T> {
        self.inspect_err(|error| tracing::warn!(%error, "{what}"))
            .ok()
    }

    fn or_log_for(self, id: &impl AsRef<str>, what: &str) -> Option<T> {
        self.inspect_err(|error| tracing::warn!(id = id.as_ref(), %error, "{what}"))
            .ok()
    }
}

/// A file that is gone already is no failure.
pub fn remove_file_or_log(path: &Path) {
    if let Err(error) = std::fs::remove_file(path)
        && error.kind() != io::ErrorKind::NotFound
    {
        tracing::warn!(?path, %error, "a file was not removed");
    }
}
