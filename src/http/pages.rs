//! Renders pages on the server, each from one snapshot of the service.

use axum::{
    Router,
    extract::{Request, State},
    http::{HeaderValue, StatusCode, header},
    response::{IntoResponse, Redirect, Response},
    routing::get,
};
use leptos::prelude::*;
use leptos_axum::ResponseOptions;
use tower_http::{CompressionLevel, compression::CompressionLayer};

use super::{
    App, assets,
    extract::{Path, wants_page},
};
use crate::{
    model::{
        error::{Code, Result},
        live::Snapshot,
    },
    ui,
};

pub fn routes() -> Router<App> {
    Router::new()
        .route("/", get(home))
        .route("/sessions/{id}", get(chat))
        .route("/history", get(unlocked_page))
        .route("/settings", get(async || Redirect::to("/settings/quick-actions")))
        .route("/settings/quick-actions", get(unlocked_page))
        .route("/settings/agent", get(unlocked_page))
        .layer(CompressionLayer::new().quality(CompressionLevel::Fastest))
}

async fn home(State(app): State<App>, request: Request) -> Result<Response> {
    match app.service.latest_session(None)? {
        Some(session) => Ok(Redirect::to(&format!("/sessions/{}", session.session_id)).into_response()),
        None => without_chat(&app, StatusCode::OK, request).await,
    }
}

async fn chat(State(app): State<App>, Path(id): Path<String>, request: Request) -> Result<Response> {
    match app.service.snapshot(Some(&id)) {
        Err(error) if error.code == Code::SessionNotFound => {
            without_chat(&app, StatusCode::NOT_FOUND, request).await
        }
        snapshot => Ok(render(&app, snapshot?, request).await),
    }
}

async fn unlocked_page(State(app): State<App>, request: Request) -> Result<Response> {
    let status = if app.service.unlocked().is_ok() { StatusCode::OK } else { StatusCode::FORBIDDEN };
    without_chat(&app, status, request).await
}

pub async fn not_found(State(app): State<App>, request: Request) -> Result<Response> {
    if !wants_page(&request) {
        return Err(Code::NotFound.because("There is no such route. They are listed at /api/docs."));
    }
    without_chat(&app, StatusCode::NOT_FOUND, request).await
}

async fn without_chat(app: &App, status: StatusCode, request: Request) -> Result<Response> {
    Ok((status, render(app, app.service.snapshot(None)?, request).await).into_response())
}

async fn render(app: &App, snapshot: Snapshot, request: Request) -> Response {
    let options = LeptosOptions::clone(&app.leptos);
    let document = move || {
        let nonce = use_nonce().map(|nonce| nonce.to_string()).unwrap_or_default();
        let policy = format!("{}; script-src 'self' 'nonce-{nonce}' 'wasm-unsafe-eval'", assets::policy());
        let policy = HeaderValue::try_from(policy).expect("a nonce is base64");
        expect_context::<ResponseOptions>().insert_header(header::CONTENT_SECURITY_POLICY, policy);
        ui::document(snapshot.clone(), options.clone(), assets::BUILD)
    };
    leptos_axum::render_app_async(document)(request).await
}
