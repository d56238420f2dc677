//! An HTTP client that follows no redirect and treats no status as an error.

use serde_json::Value;
use ureq::{
    Agent, Body,
    http::{HeaderMap, Request, Response},
};

use super::{Json, PATIENCE};

/// A path that does not start with `/` is under `/api/v1/`.
#[derive(Clone)]
pub struct Client {
    /// Such as `127.0.0.1:40123`.
    pub address: String,
    pub(super) headers: Vec<(String, String)>,
    agent: Agent,
}

pub struct Reply {
    pub status: u16,
    pub body: String,
    headers: HeaderMap,
    request: String,
}

impl Client {
    pub fn new(address: &str) -> Self {
        let config = Agent::config_builder()
            .proxy(None)
            .http_status_as_error(false)
            .max_redirects(0);
        // A server that answers without reading the body may then close the connection, so none is
        // reused.
        let agent = config
            .max_idle_connections(0)
            .timeout_global(Some(PATIENCE * 2))
            .build()
            .into();
        Self {
            address: address.into(),
            headers: Vec::new(),
            agent,
        }
    }

    pub fn stranger(&self) -> Self {
        Self::new(&self.address)
    }

    pub fn with(&self, header: &str, value: &str) -> Self {
        let mut client = self.clone();
        client.headers.retain(|(name, _)| name != header);
        client.headers.push((header.into(), value.into()));
        client
    }

    pub fn bearer(&self, token: &str) -> Self {
        self.with("authorization", &format!("Bearer {token}"))
    }

    pub fn browser(&self) -> Self {
        self.with("accept", "text/html")
    }

    /// Leaves the body unread, and fails softly, for a server that may be gone.
    pub fn open(
        &self,
        method: &str,
        path: &str,
        body: &[u8],
    ) -> Result<Response<Body>, ureq::Error> {
        let prefix = if path.starts_with('/') {
            ""
        } else {
            "/api/v1/"
        };
        let mut request = Request::builder()
            .method(method)
            .uri(format!("http://{}{prefix}{path}", self.address));
        for (name, value) in &self.headers {
            request = request.header(name, value);
        }
        if matches!(method, "GET" | "DELETE") {
            return self.agent.run(request.body(())?);
        }
        if self.headers.iter().all(|(name, _)| name != "content-type") {
            request = request.header("content-type", "application/json");
        }
        self.agent.run(request.body(body)?)
    }

    #[track_caller]
    pub fn send(&self, method: &str, path: impl AsRef<str>, body: impl AsRef<[u8]>) -> Reply {
        let request = format!("{method} {}", path.as_ref());
        let (parts, body) = self
            .open(method, path.as_ref(), body.as_ref())
            .expect(&request)
            .into_parts();
        let body = std::io::read_to_string(body.into_reader()).expect(&request);
        Reply {
            status: parts.status.as_u16(),
            body,
            headers: parts.headers,
            request,
        }
    }

    #[track_caller]
    pub fn get(&self, path: impl AsRef<str>) -> Reply {
        self.send("GET", path, "")
    }

    #[track_caller]
    pub fn delete(&self, path: impl AsRef<str>) -> Reply {
        self.send("DELETE", path, "")
    }

    #[track_caller]
    pub fn post(&self, path: impl AsRef<str>, body: Value) -> Reply {
        self.send("POST", path, body.to_string())
    }

    #[track_caller]
    pub fn put(&self, path: impl AsRef<str>, body: Value) -> Reply {
        self.send("PUT", path, body.to_string())
    }

    #[track_caller]
    pub fn patch(&self, path: impl AsRef<str>, body: Value) -> Reply {
        self.send("PATCH", path, body.to_string())
    }

    #[track_caller]
    pub fn form(&self, path: &str, body: &str) -> Reply {
        self.with("content-type", "application/x-www-form-urlencoded")
            .send("POST", path, body)
    }
}

impl Reply {
    /// Asserts the status, and gives the body as JSON, or as one string if it is not.
    #[track_caller]
    pub fn is(&self, status: u16) -> Value {
        assert_eq!(
            self.status, status,
            "{} gave {:.600}",
            self.request, self.body
        );
        serde_json::from_str(&self.body).unwrap_or_else(|_| self.body.clone().into())
    }

    #[track_caller]
    pub fn ok(&self) -> Value {
        self.is(200)
    }

    /// Asserts a refusal in the API's one shape, and gives its message.
    #[track_caller]
    pub fn refused(&self, status: u16, code: &str) -> String {
        let body = self.is(status);
        assert_eq!(
            body["error"], code,
            "{} gave {:.600}",
            self.request, self.body
        );
        assert!(
            body["message"].text().contains(' '),
            "{} gave no sentence",
            self.request
        );
        body["message"].text().into()
    }

    /// Empty if there is none.
    pub fn header(&self, name: &str) -> &str {
        self.headers
            .get(name)
            .map_or("", |value| value.to_str().unwrap())
    }
}
