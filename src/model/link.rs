//! An address that a server has printed.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "ssr", derive(utoipa::ToSchema))]
#[serde(rename_all = "camelCase")]
pub struct Link {
    pub url: String,
    /// Its port is open on every address of the server's machine.
    pub is_open_to_all: bool,
}

impl Link {
    /// The address for a browser that reached the app at `page_host`. `None` if it has no way
    /// there.
    pub fn seen_from(&self, page_host: &str) -> Option<String> {
        let (scheme, rest) = self.url.split_once("://")?;
        let after_brackets = rest.strip_prefix("[::1]").map_or(0, |_| "[::1]".len());
        let end = rest[after_brackets..].find([':', '/', '?', '#']);
        let (host, rest) = rest.split_at(end.map_or(rest.len(), |end| after_brackets + end));
        if is_loopback(page_host) || !is_loopback(host) {
            Some(self.url.clone())
        } else {
            self.is_open_to_all
                .then(|| format!("{scheme}://{page_host}{rest}"))
        }
    }
}

fn is_loopback(host: &str) -> bool {
    ["localhost", "[::1]"].contains(&host)
        || host.ends_with(".localhost")
        || host.starts_with("127.")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn another_device_gets_the_host_that_it_knows_if_the_port_is_open_to_it() {
        let seen = |url: &str, is_open_to_all, from| {
            Link {
                url: url.into(),
                is_open_to_all,
            }
            .seen_from(from)
        };
        assert_eq!(
            seen("http://[::1]:80/a?b", true, "box").as_deref(),
            Some("http://box:80/a?b")
        );
        assert_eq!(seen("http://localhost:80", false, "box"), None);
        for (url, from) in [
            ("http://a.localhost:80", "127.0.0.1"),
            ("http://10.0.0.2:80", "box"),
        ] {
            assert_eq!(seen(url, false, from).as_deref(), Some(url));
        }
    }
}
