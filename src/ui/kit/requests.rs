//! Calls to the server whose failures are shown as toasts.

use leptos::{prelude::*, task::spawn_local};

use super::toasts::Toasts;
use crate::model::error::Result;

/// Context: for a call whose effect arrives over the socket. A form that shows its own result uses
/// an `Action`.
#[derive(Clone, Copy)]
pub struct Requests {
    pending: StoredValue<Vec<String>>,
    toasts: Toasts,
}

impl Requests {
    pub fn new(toasts: Toasts) -> Self {
        Self {
            pending: StoredValue::default(),
            toasts,
        }
    }

    pub fn send<T>(self, request: impl Future<Output = Result<T>> + 'static) {
        spawn_local(async move {
            if let Err(error) = request.await {
                self.toasts.error(error.message);
            }
        });
    }

    /// Does nothing while a request with this key is pending. On a slow link, a person presses
    /// again.
    pub fn send_once<T>(self, key: String, request: impl Future<Output = Result<T>> + 'static) {
        if self.pending.read_value().contains(&key) {
            return;
        }
        self.pending.write_value().push(key.clone());
        self.send(async move {
            let outcome = request.await;
            self.pending.write_value().retain(|other| *other != key);
            outcome
        });
    }
}

/// The latest answer that was no error. An error is shown as a toast.
pub fn use_last_answer<T>(resource: LocalResource<Result<T>>) -> Memo<Option<T>>
where
    T: Clone + PartialEq + Send + Sync + 'static,
{
    let toasts = expect_context::<Toasts>();
    Effect::new(move || {
        if let Some(Err(error)) = &*resource.read() {
            toasts.error(&error.message);
        }
    });
    Memo::new(move |last: Option<&Option<T>>| {
        resource
            .get()
            .and_then(Result::ok)
            .or_else(|| last?.clone())
    })
}
