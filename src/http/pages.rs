//! Renders pages on the server, each from one snapshot of the service.

use axum::{
    Router,
    extract::{Request, State},
    http::{HeaderValue, Method, StatusCode, header},
    response::{IntoResponse, Redirect, Response},
    routing::get,
};
use leptos::prelude::*;
use leptos_axum::ResponseOptions;
use tower_http::{CompressionLevel, compression::CompressionLayer};

use super::{
    App, assets,
    extract::{wants_page, wrong_method},
};
use crate::{
    model::{
        error::{Code, Result},
        live::Snapshot,
        page::Page,
    },
    ui,
};

/// Every path that no other route has comes here, and `Page` says which are pages.
pub fn routes() -> Router<App> {
    Router::new()
        .route(
            Page::SETTINGS,
            get(async || Redirect::to(&Page::ActionSettings.path())),
        )
        .fallback(serve)
        .layer(CompressionLayer::new().quality(CompressionLevel::Fastest))
}

async fn serve(State(app): State<App>, request: Request) -> Result<Response> {
    let page = Page::at(request.uri().path());
    if page.is_none() && !wants_page(&request) {
        return Err(Code::NotFound.because("There is no such route. They are listed at /api/docs."));
    }
    if !matches!(*request.method(), Method::GET | Method::HEAD) {
        return Ok(([(header::ALLOW, "GET,HEAD")], wrong_method()).into_response());
    }
    if page == Some(Page::Home)
        && let Some(session) = app.service.latest_session(None)?
    {
        return Ok(Redirect::to(&Page::Chat(session.session_id).path()).into_response());
    }
    let session_id = if let Some(Page::Chat(id)) = &page {
        Some(id)
    } else {
        None
    };
    let snapshot = app.service.snapshot(session_id)?;
    let status = match &page {
        None => StatusCode::NOT_FOUND,
        Some(Page::Chat(_)) if snapshot.chat.is_none() => StatusCode::NOT_FOUND,
        Some(page) if !page.is_for_chat() && snapshot.workspace.minimal_ui => StatusCode::FORBIDDEN,
        Some(_) => StatusCode::OK,
    };
    Ok((status, render(&app, snapshot, request).await).into_response())
}

async fn render(app: &App, snapshot: Snapshot, request: Request) -> Response {
    let options = LeptosOptions::clone(&app.leptos);
    let document = move || {
        let nonce = use_nonce().map_or_default(|nonce| nonce.to_string());
        let policy = format!(
            "{}; script-src 'self' 'nonce-{nonce}' 'wasm-unsafe-eval'",
            assets::policy()
        );
        let policy = HeaderValue::try_from(policy).expect("a nonce is base64");
        expect_context::<ResponseOptions>().insert_header(header::CONTENT_SECURITY_POLICY, policy);
        ui::document(snapshot.clone(), options.clone(), assets::BUILD)
    };
    leptos_axum::render_app_async(document)(request).await
}
