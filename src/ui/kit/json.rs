//! Reading JSON in the browser.

use serde::de::DeserializeOwned;

/// From bytes, as server functions do. From a `str`, each type's reader would be in the WASM twice.
pub fn from_json<T: DeserializeOwned>(json: &str) -> Option<T> {
    serde_json::from_slice(json.as_bytes()).ok()
}
