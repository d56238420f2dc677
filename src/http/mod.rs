//! The HTTP doors: pages, server functions, the live socket, REST and MCP, all behind one guard.

mod api;
#[cfg_attr(feature = "embed", path = "assets/embedded.rs")]
#[cfg_attr(not(feature = "embed"), path = "assets/on_disk.rs")]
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

use crate::{backend::service::Service, model::error::Code};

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

/// The guard wraps everything, the fallback too, so a new route is closed unless the guard lists it as open.
pub fn router(app: App) -> Router {
    Router::new()
        .merge(pages::routes())
        .merge(sign_in::routes())
        .merge(assets::routes(&app.leptos))
        .merge(rpc::routes())
        .merge(api::routes())
        .route("/live", get(live::connect))
        .merge(mcp::routes(&app))
        .fallback(pages::not_found)
        .method_not_allowed_fallback(async || {
            Code::MethodNotAllowed.because("This route does not take that method.")
        })
        .layer(middleware::from_fn_with_state(app.clone(), guard::guard))
        .with_state(app)
}
