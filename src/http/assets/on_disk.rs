//! The assets that cargo-leptos left on disk, for the edit loop.

use axum::{Router, handler::HandlerWithoutStateExt};
use leptos::config::LeptosOptions;
use tower_http::services::{ServeDir, ServeFile};

use super::{App, guard};
use crate::model::error::Code;

pub const BUILD: &str = "dev";

pub fn routes(options: &LeptosOptions) -> Router<App> {
    let site = std::path::Path::new(&*options.site_root);
    let missing = async || Code::NotFound.because("There is no such file.");
    let package = ServeDir::new(site.join(&*options.site_pkg_dir)).fallback(missing.into_service());
    Router::new()
        .nest_service("/pkg", package)
        .route_service("/favicon.svg", ServeFile::new(site.join("favicon.svg")))
}

/// `cargo leptos watch` reloads the page through a socket on another port.
pub fn policy() -> String {
    guard::POLICY.replace("connect-src 'self'", "connect-src 'self' ws:")
}
