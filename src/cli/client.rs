//! Talks to the running server over its REST API.

use reqwest::{Method, RequestBuilder, Response, Url};
use serde::de::DeserializeOwned;

use crate::{
    backend::store::{Contact, DataFolder},
    model::error::{Code, Error, Result},
};

pub struct Client {
    http: reqwest::Client,
    base: Url,
    token: String,
}

impl Client {
    pub fn find(folder: &DataFolder) -> Result<Self> {
        Self::new(folder.contact().ok_or_else(|| {
            let folder = folder.0.display();
            Code::Unavailable.because(format!(
                "No server is running on the data folder {folder}. Start one with `quick-actions`."
            ))
        })?)
    }

    pub fn new(Contact { url, token }: Contact) -> Result<Self> {
        // A proxy from the environment must not be handed the token.
        let http = reqwest::Client::builder()
            .no_proxy()
            .build()
            .map_err(unreachable)?;
        Ok(Self {
            http,
            base: Url::parse(&url).map_err(unreachable)?,
            token,
        })
    }

    /// Each segment is escaped, so an id stays one segment.
    pub fn request(&self, method: Method, path: &[&str]) -> RequestBuilder {
        let mut url = self.base.clone();
        if let Ok(mut segments) = url.path_segments_mut() {
            segments.pop_if_empty().extend(["api", "v1"]).extend(path);
        }
        self.http.request(method, url).bearer_auth(&self.token)
    }
}

pub async fn send(request: RequestBuilder) -> Result<Response> {
    let response = request.send().await.map_err(unreachable)?;
    if response.status().is_success() {
        Ok(response)
    } else {
        Err(response.json().await.map_err(unreachable)?)
    }
}

/// The reply, or the part of it at a JSON pointer such as `/actions`.
pub async fn fetch<T: DeserializeOwned>(request: RequestBuilder, pointer: &str) -> Result<T> {
    let mut reply: serde_json::Value = send(request).await?.json().await.map_err(unreachable)?;
    serde_json::from_value(
        reply
            .pointer_mut(pointer)
            .map_or_default(serde_json::Value::take),
    )
    .map_err(unreachable)
}

fn unreachable(cause: impl std::fmt::Display) -> Error {
    Code::Unavailable.because(format!("The server did not answer as expected: {cause}."))
}
