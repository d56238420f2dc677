//! The checks themselves: which hosts, origins and credentials are good.

use std::{collections::VecDeque, net::IpAddr, time::Instant};

use axum::http::{HeaderMap, Uri, header, uri::Authority};
use axum_extra::extract::CookieJar;
use parking_lot::Mutex;
use sha2::{Digest, Sha256};
use subtle::ConstantTimeEq;

use super::extract::header_text;
use crate::{
    backend::config::Config,
    model::{
        error::{Code, Result},
        wording,
    },
};

pub struct Gate {
    /// `None` with `--no-auth`.
    key: Option<String>,
    password: Option<String>,
    /// What the command line signs in with.
    local_token: String,
    pub(super) cookie_name: String,
    /// Proves that its holder knew the key, without being it. A new key or password signs everyone
    /// out.
    pub(super) cookie_value: String,
    hosts: Vec<String>,
    listens_beyond_loopback: bool,
    pub(super) wrong_tries: Mutex<VecDeque<Instant>>,
}

fn same(a: &str, b: &str) -> bool {
    a.as_bytes().ct_eq(b.as_bytes()).into()
}

impl Gate {
    pub fn new(
        config: &Config,
        key: Option<String>,
        local_token: String,
        address: std::net::SocketAddr,
    ) -> Self {
        let proof = [
            "cookie",
            key.as_deref().unwrap_or_default(),
            config.ui_password.as_deref().unwrap_or_default(),
        ];
        Self {
            // Browsers share cookies between the ports of a host.
            cookie_name: format!("quick_actions_{}", address.port()),
            cookie_value: hex::encode(Sha256::digest(proof.join("\0"))),
            key,
            password: config.ui_password.clone(),
            local_token,
            hosts: config
                .allowed_hosts()
                .into_iter()
                .chain(config.host.clone())
                .collect(),
            listens_beyond_loopback: !address.ip().is_loopback(),
            wrong_tries: Mutex::default(),
        }
    }

    pub(super) fn is_key(&self, text: &str) -> bool {
        self.key.as_deref().is_some_and(|key| same(key, text))
    }

    pub(super) fn is_password(&self, text: &str) -> bool {
        self.password
            .as_deref()
            .is_some_and(|password| same(password, text))
    }

    pub(super) fn admits(&self, headers: &HeaderMap) -> bool {
        self.key.is_none()
            || bearer(headers)
                .is_some_and(|token| self.is_key(token) || same(token, &self.local_token))
            || CookieJar::from_headers(headers)
                .get(&self.cookie_name)
                .is_some_and(|cookie| same(cookie.value(), &self.cookie_value))
    }

    /// A name that an attacker's DNS points here is refused. An IP address cannot be pointed
    /// elsewhere.
    pub(super) fn check_host(&self, headers: &HeaderMap) -> Result<Authority> {
        let typed = header_text(headers, "host").unwrap_or_default();
        let is_allowed = |host: &Authority| {
            let address = host.host().trim_matches(['[', ']']).parse::<IpAddr>();
            let is_named = |name: &str| {
                name.eq_ignore_ascii_case(host.host()) || name.eq_ignore_ascii_case(host.as_str())
            };
            address.is_ok_and(|address| address.is_loopback() || self.listens_beyond_loopback)
                || is_named("localhost")
                || self.hosts.iter().any(|name| is_named(name))
        };
        typed.parse().ok().filter(is_allowed).ok_or_else(|| {
            Code::HostNotAllowed.because(format!(
                "The host \"{}\" is not in ALLOWED_HOSTS.",
                wording::shorten(typed, 100)
            ))
        })
    }
}

/// Another site may link here, and do nothing else.
pub(super) fn check_origin(headers: &HeaderMap, host: &Authority) -> Result<()> {
    let is_own = match headers.get(header::ORIGIN) {
        Some(origin) => {
            Uri::try_from(origin.as_bytes()).is_ok_and(|origin| origin.authority() == Some(host))
        }
        None => {
            !matches!(
                header_text(headers, "sec-fetch-site"),
                Some("cross-site" | "same-site")
            ) || header_text(headers, "sec-fetch-dest") == Some("document")
        }
    };
    is_own.then_some(()).ok_or_else(|| {
        Code::OriginNotAllowed.because("Requests from another origin are not allowed.")
    })
}

pub(super) fn bearer(headers: &HeaderMap) -> Option<&str> {
    let (scheme, token) = header_text(headers, "authorization")?.split_once(' ')?;
    scheme.eq_ignore_ascii_case("bearer").then(|| token.trim())
}
