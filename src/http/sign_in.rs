//! The two ways for a browser to get its cookie: the printed link, and the sign-in form.

use std::time::{Duration, Instant};

use axum::{
    Form, Router,
    extract::{Query, Request, State, rejection::FormRejection},
    http::{HeaderMap, Method, StatusCode, header},
    response::{Html, IntoResponse, Redirect, Response},
    routing::post,
};
use axum_extra::extract::cookie::{Cookie, SameSite};
use serde::Deserialize;

use super::{
    App, Gate,
    extract::{header_text, wants_page},
};
use crate::{
    model::{error::Code, page::Page},
    ui,
};

pub const PATH: &str = "/sign-in";
const TRIES_A_MINUTE: usize = 5;
const COOKIE_LIFE: Duration = Duration::from_hours(365 * 24);

pub fn routes() -> Router<App> {
    Router::new().route(
        PATH,
        post(by_form).get(async || Redirect::to(&Page::Home.path())),
    )
}

pub fn refuse(request: &Request) -> Response {
    let challenge = [(header::WWW_AUTHENTICATE, "Bearer")];
    if wants_page(request) {
        return (
            challenge,
            page(StatusCode::UNAUTHORIZED, request.uri().path(), None),
        )
            .into_response();
    }
    (
        challenge,
        Code::Unauthorized
            .because("Sign in again, or send the key as \"Authorization: Bearer KEY\"."),
    )
        .into_response()
}

fn page(status: StatusCode, next: &str, error: Option<&'static str>) -> Response {
    (status, Html(ui::sign_in_page(PATH, next.to_owned(), error))).into_response()
}

pub fn by_link(gate: &Gate, request: &Request) -> Option<Response> {
    #[derive(Deserialize)]
    struct Link {
        token: String,
    }
    request.uri().query().filter(|_| {
        request.method() == Method::GET && !request.uri().path().starts_with("/api/v1")
    })?;
    let link = Query::<Link>::try_from_uri(request.uri()).ok()?;
    gate.is_key(&link.token)
        .then(|| admit(gate, request.headers(), request.uri().path()))
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Attempt {
    secret: String,
    next: String,
}

/// The limit is on all visitors together, since behind a proxy they share one address. The link
/// still works.
async fn by_form(
    State(app): State<App>,
    headers: HeaderMap,
    form: Result<Form<Attempt>, FormRejection>,
) -> Response {
    let Form(Attempt { secret, next }) = form.unwrap_or_default();
    let mut wrong_tries = app.gate.wrong_tries.lock();
    wrong_tries.retain(|tried| tried.elapsed() < Duration::from_mins(1));
    if wrong_tries.len() >= TRIES_A_MINUTE {
        let page = page(
            StatusCode::TOO_MANY_REQUESTS,
            &next,
            Some("Too many wrong tries. Wait a minute."),
        );
        return ([(header::RETRY_AFTER, "60")], page).into_response();
    }
    if app.gate.is_key(secret.trim()) || app.gate.is_password(&secret) {
        return admit(&app.gate, &headers, &next);
    }
    wrong_tries.push_back(Instant::now());
    page(
        StatusCode::UNAUTHORIZED,
        &next,
        Some("That is not the key or the password."),
    )
}

fn admit(gate: &Gate, headers: &HeaderMap, next: &str) -> Response {
    let cookie = Cookie::build((&gate.cookie_name, &gate.cookie_value))
        .path("/")
        .max_age(COOKIE_LIFE.try_into().expect("a year is in range"))
        .http_only(true)
        .same_site(SameSite::Lax)
        .secure(header_text(headers, "x-forwarded-proto") == Some("https"));
    // Only a plain path of this site: `//host` would lead elsewhere.
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "/-_".contains(c);
    let is_local = next.starts_with('/') && !next.starts_with("//") && next.chars().all(is_plain);
    (
        [(header::SET_COOKIE, cookie.to_string())],
        Redirect::to(if is_local { next } else { "/" }),
    )
        .into_response()
}
