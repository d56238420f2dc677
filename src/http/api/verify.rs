//! `/verify`.

use axum::{
    Json,
    body::Body,
    http::{HeaderMap, StatusCode},
    response::{IntoResponse, Response},
};
use futures::stream;
use utoipa_axum::{router::OpenApiRouter, routes};

use super::{App, starts::RunOptions};
use crate::{
    http::extract::{JsonBody, Query, Unlocked, header_text},
    model::{
        error::{Code, Result},
        verdict::{STATES_TYPE, Verification},
    },
};

pub fn routes() -> OpenApiRouter<App> {
    OpenApiRouter::new().routes(routes!(verify))
}

/// Run a project's `verify` actions in order
///
/// With a session, the cards and the summary go there. Without one, it stops if the caller goes
/// away. With `Accept: application/x-ndjson`, the reply is its state after each run, a line each.
#[utoipa::path(post, path = "/verify", tag = "Runs", params(RunOptions), request_body = Option<RunOptions>,
    responses((status = 200, description = "It has ended", body = Verification), (status = 202, description = "It has started")))]
async fn verify(
    Unlocked(parts): Unlocked,
    Query(query): Query<RunOptions>,
    headers: HeaderMap,
    JsonBody(body): JsonBody<RunOptions>,
) -> Result<Response> {
    let waits = query.wait.or(body.wait) != Some(false);
    let press = query.place_or(body);
    if !waits && press.session_id.is_none() {
        return Err(
            Code::InvalidBody.because("wait=false needs a session, where the summary can go.")
        );
    }
    let mut states = parts.verifier.start(&press)?;
    if !waits {
        return Ok(StatusCode::ACCEPTED.into_response());
    }
    if header_text(&headers, "accept") == Some(STATES_TYPE) {
        let lines = stream::unfold(states, async |mut states| {
            states.changed().await.ok()?;
            let line = format!("{}\n", serde_json::json!(*states.borrow_and_update()));
            Some((Ok::<_, !>(line), states))
        });
        return Ok(([("content-type", STATES_TYPE)], Body::from_stream(lines)).into_response());
    }
    while states.changed().await.is_ok() {}
    Ok(Json(&*states.borrow()).into_response())
}
