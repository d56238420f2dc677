//! The HTTP doors: pages, server functions, the live socket, REST and MCP, all behind one guard.

mod api;
#[cfg_attr(embedded_assets, path = "assets/embedded.rs")]
#[cfg_attr(not(embedded_assets), path = "assets/on_disk.rs")]
mod assets;
mod extract;
mod gate;
mod guard;
mod listener;
mod live;
mod mcp;
mod mcp_clients;
mod pages;
mod rpc;
mod sign_in;

use std::sync::Arc;

use axum::{Router, extract::FromRef, middleware, routing::get};
pub use gate::Gate;
use leptos::config::LeptosOptions;
pub use listener::serve;

use crate::backend::service::Service;

#[derive(Clone)]
pub struct App {
    pub service: Arc<Service>,
    pub gate: Arc<Gate>,
    pub leptos: Arc<LeptosOptions>,
}

impl FromRef<App> for Arc<Service> {
    fn from_ref(app: &App) -> Self {
        Arc::clone(&app.service)
    }
}

/// The guard wraps everything, the fallback too, so a new route is closed unless the guard lists it
/// as open.
pub fn router(app: App) -> Router {
    Router::new()
        .merge(sign_in::routes())
        .merge(assets::routes(&app.leptos))
        .merge(rpc::routes())
        .merge(api::routes())
        .route("/live", get(live::connect))
        .merge(mcp::routes(&app))
        .merge(pages::routes())
        .method_not_allowed_fallback(async || extract::wrong_method())
        .layer(middleware::from_fn_with_state(app.clone(), guard::guard))
        .with_state(app)
}
