//! The server functions that pages call. Each is a door on one method of the service.
//!
//! A plain `#[server]` works. Each has a fixed path, by which the browser tests delay or lose
//! them, and most take JSON, since a form cannot carry an empty list or a JSON value.

mod actions;
mod changes;
mod chat;
mod runs;
pub mod tracked;
mod workspace;

pub use actions::*;
pub use changes::*;
pub use chat::*;
use leptos::server_fn::{
    codec::JsonEncoding,
    error::{FromServerFnError, ServerFnErrorErr},
};
pub use runs::*;
pub use workspace::*;

#[cfg(feature = "ssr")]
use crate::backend::service::{Parts, Service};
use crate::model::error::{Code, Error};

impl FromServerFnError for Error {
    type Encoder = JsonEncoding;

    fn from_server_fn_error(error: ServerFnErrorErr) -> Self {
        match error {
            ServerFnErrorErr::Request(_) => {
                Code::Unavailable.because("The server cannot be reached.")
            }
            ServerFnErrorErr::Args(cause)
            | ServerFnErrorErr::MissingArg(cause)
            | ServerFnErrorErr::Deserialization(cause) => Code::InvalidBody.because(format!(
                "The request or its reply could not be read: {cause}."
            )),
            other => Code::Internal.because(other.to_string()),
        }
    }
}

#[cfg(feature = "ssr")]
fn service() -> std::sync::Arc<Service> {
    leptos::prelude::expect_context()
}

/// Refused under `MINIMAL_UI`.
#[cfg(feature = "ssr")]
fn unlocked() -> Result<std::sync::Arc<Parts>, Error> {
    service().unlocked()
}
