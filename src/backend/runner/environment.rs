//! Which environment variables a command sees.

use std::{
    collections::{BTreeMap, BTreeSet},
    ffi::{OsStr, OsString},
    path::Path,
};

use crate::backend::{
    config::Config,
    secrets::{Secret, is_secret},
};

use crate::model::fields::parse_boolean;

pub type Variables = BTreeMap<OsString, OsString>;

/// What a command on a terminal is told that it is.
pub const TERM: (&str, &str) = ("TERM", "xterm-256color");

/// What a shell and a desktop session need. One that ends in `_` stands for all that begin so.
const HARMLESS: &str = "PATH HOME USER LOGNAME SHELL PWD TERM COLORTERM TERMINFO LANG LANGUAGE LC_ TZ \
    HOSTNAME EDITOR PAGER VISUAL ZDOTDIR TMPDIR XDG_ SSH_AUTH_SOCK SSH_AGENT_PID DISPLAY \
    WAYLAND_DISPLAY XAUTHORITY DBUS_SESSION_BUS_ADDRESS WSL_ SSL_CERT_FILE SSL_CERT_DIR \
    NODE_EXTRA_CA_CERTS CURL_CA_BUNDLE REQUESTS_CA_BUNDLE AWS_CA_BUNDLE GIT_SSL_CAINFO \
    CARGO_HTTP_CAINFO PIP_CERT";
/// In either case, and only without a password.
const PROXIES: [&str; 5] = [
    "HTTP_PROXY",
    "HTTPS_PROXY",
    "FTP_PROXY",
    "ALL_PROXY",
    "NO_PROXY",
];
const GIT_PROMPTS: &str = "GIT_TERMINAL_PROMPT";

/// Nobody is there to close a pager or an editor, or to see output that waits in a buffer.
const UNATTENDED: [(&str, &str); 9] = [
    ("PAGER", "cat"),
    ("GIT_PAGER", "cat"),
    ("MANPAGER", "cat"),
    ("EDITOR", "false"),
    ("VISUAL", "false"),
    // Accepts the message that git proposes, and so aborts a commit that has none.
    ("GIT_EDITOR", "true"),
    ("GIT_SEQUENCE_EDITOR", "true"),
    (GIT_PROMPTS, "0"),
    ("PYTHONUNBUFFERED", "1"),
];

pub struct Policy {
    /// The names in `TERMINAL_PASSTHROUGH_ENV`.
    pub passthrough: Vec<String>,
}

impl Policy {
    pub fn passes(&self, name: &OsStr) -> bool {
        self.passthrough
            .iter()
            .any(|passed| name == passed.as_str())
    }

    /// What the server hands on of its own environment.
    pub fn inherited(&self) -> Variables {
        let is_harmless = |name: &str, value: &OsStr| {
            let is_listed = |listed: &str| {
                listed == name || (listed.ends_with('_') && name.starts_with(listed))
            };
            (HARMLESS.split(' ').any(is_listed) && !is_secret(name))
                || (is_proxy(name) && !value.as_encoded_bytes().contains(&b'@'))
        };
        Config::environment()
            .filter(|(name, value)| {
                self.passes(name) || is_harmless(&name.to_string_lossy(), value)
            })
            .collect()
    }

    /// The names in the server's environment that it keeps to itself because they are secrets.
    pub fn withheld_of_server(&self) -> BTreeSet<String> {
        let inherited = self.inherited();
        let kept = Config::environment().filter(|(name, _)| !inherited.contains_key(name));
        kept.map(|(name, _)| name.to_string_lossy().into_owned())
            .filter(|name| is_secret(name) || is_proxy(name))
            .collect()
    }

    /// Whether a variable that the profile set may reach a command.
    pub fn admits(&self, name: &OsStr, value: &OsStr) -> bool {
        let text = name.to_string_lossy();
        let says_path = ["_FILE", "_PATH", "_DIR", "_CREDENTIALS"]
            .iter()
            .any(|end| text.ends_with(end));
        let path = Path::new(value);
        self.passes(name)
            || !is_secret(&text)
            // The name of one of git's settings, and a function that `export -f` has marked.
            || text.starts_with("GIT_CONFIG_KEY_")
            || text.starts_with("BASH_FUNC_")
            || (path.is_absolute() && (says_path || path.exists()))
            || value.to_str().and_then(parse_boolean).is_some()
    }

    /// The secrets among these variables, whether or not a command gets them: it may read them
    /// elsewhere.
    pub fn secrets_in<Text: AsRef<OsStr>>(
        &self,
        variables: impl Iterator<Item = (Text, Text)>,
    ) -> Vec<Secret> {
        let secrets = variables.flat_map(|(name, value)| {
            let find = if self.passes(name.as_ref()) {
                Secret::declared
            } else {
                Secret::found_in
            };
            find(
                &name.as_ref().to_string_lossy(),
                &value.as_ref().to_string_lossy(),
            )
        });
        secrets.collect()
    }

    /// The variables that keep a command from waiting. With someone to answer, git may ask.
    pub fn unattended(&self, can_be_answered: bool) -> impl Iterator<Item = (&str, &str)> {
        UNATTENDED.into_iter().filter(move |(name, _)| {
            !(self.passes(name.as_ref()) || can_be_answered && *name == GIT_PROMPTS)
        })
    }
}

fn is_proxy(name: &str) -> bool {
    PROXIES.iter().any(|proxy| proxy.eq_ignore_ascii_case(name))
}

/// What the user's profile put in front, then the server's PATH, then the rest.
///
/// `system` is the PATH after `/etc/profile`, which on Debian has thrown the server's away, and
/// `login` is the PATH after the user's own profile.
pub fn merge_path(server: &str, system: &str, login: &str) -> String {
    let front: Vec<_> = match login.rfind(system) {
        Some(at) => login[..at].split(':').collect(),
        None => login.split(':').collect(),
    };
    let mut merged = Vec::new();
    for folder in front.into_iter().chain(
        [server, login, system]
            .into_iter()
            .flat_map(|path| path.split(':')),
    ) {
        if !folder.is_empty() && !merged.contains(&folder) {
            merged.push(folder);
        }
    }
    merged.join(":")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_path_is_the_profiles_then_the_servers_then_the_systems() {
        assert_eq!(
            merge_path("/srv:/bin", "/sbin:/bin", "/mine:/sbin:/bin:/late"),
            "/mine:/srv:/bin:/sbin:/late"
        );
        assert_eq!(merge_path("/srv", "/bin", "/only"), "/only:/srv:/bin");
    }
}
