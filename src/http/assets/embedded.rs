//! The WASM, script and stylesheet that `build.rs` made, compiled in and already compressed.

use axum::{
    Router,
    http::{HeaderMap, HeaderValue, Uri, header},
    response::{IntoResponse, Response},
    routing::get,
};
use leptos::config::LeptosOptions;

use super::{App, extract::header_text, guard};

/// A hash of the assets. Addresses carry it, so a browser can keep them for good.
pub const BUILD: &str = env!("QUICK_ACTIONS_BUILD");

struct Asset {
    content_type: &'static str,
    plain: &'static [u8],
    /// The smallest first.
    encoded: [(&'static str, &'static [u8]); 2],
}

macro_rules! asset {
    ($name:literal, $content_type:literal) => {{
        static ASSET: Asset = Asset {
            content_type: $content_type,
            plain: include_bytes!(concat!(env!("OUT_DIR"), "/", $name)),
            encoded: [
                (
                    "br",
                    include_bytes!(concat!(env!("OUT_DIR"), "/", $name, ".br")),
                ),
                (
                    "gzip",
                    include_bytes!(concat!(env!("OUT_DIR"), "/", $name, ".gz")),
                ),
            ],
        };
        get(async |uri: Uri, headers: HeaderMap| ASSET.serve(&uri, &headers))
    }};
}

pub fn routes(_: &LeptosOptions) -> Router<App> {
    Router::new()
        .route(
            "/pkg/quick-actions.wasm",
            asset!("quick-actions.wasm", "application/wasm"),
        )
        .route(
            "/pkg/quick-actions.js",
            asset!("quick-actions.js", "text/javascript; charset=utf-8"),
        )
        .route(
            "/pkg/quick-actions.css",
            asset!("quick-actions.css", "text/css; charset=utf-8"),
        )
        .route("/favicon.svg", asset!("favicon.svg", "image/svg+xml"))
}

pub fn policy() -> String {
    guard::POLICY.to_owned()
}

impl Asset {
    fn serve(&self, uri: &Uri, request: &HeaderMap) -> Response {
        let accepted = header_text(request, "accept-encoding").unwrap_or_default();
        let encoded = self
            .encoded
            .iter()
            .find(|(name, _)| accepted.split(',').any(|offer| offer.trim() == *name));
        let keep = if uri.query() == Some(BUILD) {
            "private, max-age=31536000, immutable"
        } else {
            "no-cache"
        };
        let headers = [
            (header::CONTENT_TYPE, self.content_type),
            (header::CACHE_CONTROL, keep),
            (header::VARY, "accept-encoding"),
        ];
        let mut response =
            (headers, encoded.map_or(self.plain, |(_, bytes)| bytes)).into_response();
        response.headers_mut().extend(
            encoded.map(|(name, _)| (header::CONTENT_ENCODING, HeaderValue::from_static(name))),
        );
        response
    }
}
