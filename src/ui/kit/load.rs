//! Data that a component asks the server for.

use std::{cell::RefCell, rc::Rc};

use leptos::{prelude::*, task::spawn_local};

use crate::{
    model::error::Result,
    ui::state::{refresh, use_app},
};

/// Calls whatever `request` gives, again each time that what it reads changes. One call is made at a
/// time, and only the latest waits behind it. A failure is shown, and the last answer stays.
pub fn load<T, Call>(request: impl Fn() -> Option<Call> + 'static) -> RwSignal<Option<T>>
where
    T: PartialEq + Send + Sync + 'static,
    Call: Future<Output = Result<T>> + 'static,
{
    let (app, answer) = (use_app(), RwSignal::new(None));
    let waiting = Rc::new(RefCell::new(None));
    Effect::new(move || {
        waiting.replace(request());
        // The task holds the other reference for as long as it runs.
        if Rc::strong_count(&waiting) == 1 {
            let waiting = Rc::clone(&waiting);
            spawn_local(async move {
                while let Some(call) = waiting.take() {
                    match call.await {
                        _ if answer.is_disposed() => return,
                        Ok(value) => refresh(&answer, Some(value)),
                        Err(error) => app.complain(error.message),
                    }
                }
            });
        }
    });
    answer
}
