//! Reads requests so that every refusal has the API's one shape.

use std::{sync::Arc, time::Duration};

use axum::{
    body::{Body, Bytes, HttpBody},
    extract::{FromRequest, FromRequestParts, Request},
    http::{HeaderMap, Method, StatusCode, request::Parts},
    response::{IntoResponse, Response},
};
use futures::StreamExt;
use serde::{Serialize, de::DeserializeOwned};

use super::App;
use crate::backend::service;
use crate::model::{
    error::{Code, Error, Result},
    wording,
};

#[derive(Serialize, utoipa::ToSchema)]
#[schema(as = Error)]
pub struct ErrorBody {
    error: Code,
    /// A sentence that names the cause.
    message: String,
}

pub fn status_of(code: Code) -> StatusCode {
    StatusCode::from_u16(code.http_status()).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR)
}

impl IntoResponse for Error {
    fn into_response(self) -> Response {
        (
            status_of(self.code),
            axum::Json(ErrorBody {
                error: self.code,
                message: self.message,
            }),
        )
            .into_response()
    }
}

pub fn wrong_method() -> Error {
    Code::MethodNotAllowed.because("This route does not take that method.")
}

pub fn header_text<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    headers.get(name)?.to_str().ok()
}

pub fn wants_page(request: &Request) -> bool {
    let accepts_html =
        header_text(request.headers(), "accept").is_some_and(|types| types.contains("text/html"));
    request.method() == Method::GET && accepts_html && !request.uri().path().starts_with("/api/v1")
}

/// Reads a request's body into memory. If a route left it unread, hyper would close the connection.
pub async fn buffer(request: Request, limit: usize) -> Result<Request> {
    if request.body().is_end_stream() {
        return Ok(request);
    }
    let (parts, body) = request.into_parts();
    let mut stream = body.into_data_stream();
    let mut bytes = Vec::new();
    while let Ok(next) = tokio::time::timeout(Duration::from_secs(30), stream.next()).await {
        let Some(piece) = next else {
            return Ok(Request::from_parts(parts, bytes.into()));
        };
        let Ok(piece) = piece else { break };
        if bytes.len() + piece.len() > limit {
            drop(bytes);
            // Most clients read no reply until they have sent everything.
            let rest = stream.all(|piece| std::future::ready(piece.is_ok()));
            _ = tokio::time::timeout(Duration::from_secs(2), rest).await;
            return Err(Code::BodyTooLarge.because(format!(
                "The body is larger than {} bytes.",
                wording::number(limit)
            )));
        }
        bytes.extend_from_slice(&piece);
    }
    Err(Code::InvalidBody.because("The body did not arrive whole."))
}

/// A body that is already in memory.
pub async fn read_body(body: Body) -> Result<Bytes> {
    axum::body::to_bytes(body, usize::MAX)
        .await
        .map_err(|error| Code::Internal.because(error.to_string()))
}

/// A JSON object, whatever the content type says. No body at all is an empty one.
pub struct JsonBody<T>(pub T);

impl<T: DeserializeOwned, S: Send + Sync> FromRequest<S> for JsonBody<T> {
    type Rejection = Error;

    async fn from_request(request: Request, _: &S) -> Result<Self> {
        let bytes = read_body(request.into_body()).await?;
        let json = bytes
            .strip_prefix("\u{feff}".as_bytes())
            .unwrap_or(&bytes)
            .trim_ascii();
        let invalid = |cause: &str| {
            Code::InvalidBody.because(format!(
                "The body is not valid: {}.",
                wording::shorten(cause, 300)
            ))
        };
        match json.first() {
            None => serde_json::from_str("{}"),
            Some(b'{') => serde_json::from_slice(json),
            Some(_) => return Err(invalid("it must be a JSON object")),
        }
        .map(Self)
        .map_err(|error| invalid(&error.to_string()))
    }
}

pub struct Query<T>(pub T);

impl<T: DeserializeOwned, S: Send + Sync> FromRequestParts<S> for Query<T> {
    type Rejection = Error;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self> {
        let query = axum::extract::Query::try_from_uri(&parts.uri);
        query
            .map(|query| Self(query.0))
            .map_err(|error| Code::InvalidQuery.because(format!("{}.", error.body_text())))
    }
}

pub struct Path<T>(pub T);

impl<T: DeserializeOwned + Send, S: Send + Sync> FromRequestParts<S> for Path<T> {
    type Rejection = Error;

    async fn from_request_parts(parts: &mut Parts, state: &S) -> Result<Self> {
        let path = axum::extract::Path::from_request_parts(parts, state).await;
        path.map(|path| Self(path.0))
            .map_err(|_| Code::NotFound.because("There is nothing with that id."))
    }
}

/// The parts of the service. Under `MINIMAL_UI` the request is refused, before its body or query is
/// judged.
pub struct Unlocked(pub Arc<service::Parts>);

impl FromRequestParts<App> for Unlocked {
    type Rejection = Error;

    async fn from_request_parts(_: &mut Parts, app: &App) -> Result<Self> {
        app.service.unlocked().map(Self)
    }
}
