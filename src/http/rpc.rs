//! Serves the server functions, and tells a page what became of a request whose reply it lost.

use std::{
    collections::VecDeque,
    sync::Arc,
    time::{Duration, Instant},
};

use axum::{
    Router,
    body::Bytes,
    extract::{Path, Request, State},
    http::{StatusCode, response::Parts},
    response::{IntoResponse, Response},
    routing::post,
};
use leptos::{
    prelude::{FromServerFnError, ServerFnError, provide_context},
    server_fn::axum::server_fn_paths,
};
use parking_lot::Mutex;
use tokio::sync::OnceCell;

use super::{
    App,
    extract::{header_text, read_body, status_of},
};
use crate::{
    backend::service::Service,
    model::error::{Code, Error, Result},
    rpc::tracked::{KEY_HEADER, OUTCOMES},
};

/// A page asks within seconds, and has one such request open at a time.
const OUTCOMES_KEPT: usize = 64;

type Outcome = Arc<OnceCell<Result<(Parts, Bytes)>>>;

#[derive(Clone, Default)]
struct Outcomes(Arc<Mutex<VecDeque<(String, Outcome)>>>);

impl Outcomes {
    /// Whichever comes first settles it: the request, or the question about it.
    async fn settle(
        &self,
        key: String,
        outcome: impl Future<Output = Result<Response>>,
    ) -> Result<Response> {
        let read = async || {
            let (parts, body) = outcome.await?.into_parts();
            Ok((parts, read_body(body).await?))
        };
        let (parts, body) = self.of(key).get_or_init(read).await.clone()?;
        Ok(Response::from_parts(parts, body.into()))
    }

    fn of(&self, key: String) -> Outcome {
        let mut kept = self.0.lock();
        if let Some((_, outcome)) = kept.iter().find(|(known, _)| *known == key) {
            return Arc::clone(outcome);
        }
        let outcome = Outcome::default();
        kept.truncate(OUTCOMES_KEPT - 1);
        kept.push_front((key, Arc::clone(&outcome)));
        outcome
    }
}

pub fn routes() -> Router<App> {
    let outcomes = Outcomes::default();
    let serve = post({
        let outcomes = outcomes.clone();
        async move |State(service), request: Request| match header_text(
            request.headers(),
            KEY_HEADER,
        )
        .map(String::from)
        {
            Some(key) => outcomes.settle(key, call(service, request)).await,
            None => call(service, request).await,
        }
    });
    let started = Instant::now();
    let tell = post(async move |Path((key, age_ms))| {
        let unknown = if started.elapsed() > Duration::from_millis(age_ms) {
            Code::NotDelivered.because("That did not reach the server. Try again.")
        } else {
            Code::Unavailable.because(
                "The server has restarted. Before you try again, see whether that took effect.",
            )
        };
        outcomes.settle(key, async { Err(unknown) }).await
    });
    let router = Router::new().route(&format!("{OUTCOMES}/{{key}}/{{age_ms}}"), tell);
    server_fn_paths().fold(router, |router, (path, _)| {
        router.route(path, serve.clone())
    })
}

async fn call(service: Arc<Service>, request: Request) -> Result<Response> {
    let context = move || provide_context(Arc::clone(&service));
    let response = leptos_axum::handle_server_fns_with_context(context, request)
        .await
        .into_response();
    if response.status() != StatusCode::INTERNAL_SERVER_ERROR {
        return Ok(response);
    }
    // Leptos gives every error this status. Ours has its own, and so has a body that cannot be
    // read.
    let (mut parts, body) = response.into_parts();
    let body = read_body(body).await?;
    parts.status = status_of(code_in(&body));
    Ok(Response::from_parts(parts, body.into()))
}

/// A server function fails with our `Error`, or with Leptos's own.
fn code_in(failure: &Bytes) -> Code {
    match (
        serde_json::from_slice::<Error>(failure),
        <ServerFnError>::de(failure.clone()),
    ) {
        (Ok(error), _) => error.code,
        (_, ServerFnError::Args(_) | ServerFnError::MissingArg(_)) => Code::InvalidBody,
        _ => Code::Internal,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn arguments_that_a_plain_server_function_cannot_read_are_the_callers_fault() {
        let failures = [
            ServerFnError::Args("missing".into()),
            ServerFnError::new("broken"),
        ];
        assert_eq!(
            failures.map(|failure| code_in(&failure.ser())),
            [Code::InvalidBody, Code::Internal]
        );
    }
}
