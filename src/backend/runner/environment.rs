//! Which environment variables a command sees.

use std::{
    collections::BTreeMap,
    ffi::{OsStr, OsString},
};

use crate::backend::{
    config::Config,
    secrets::{Secret, is_secret},
};

pub type Variables = BTreeMap<OsString, OsString>;

const HARMLESS: [&str; 15] = [
    "PATH",
    "HOME",
    "USER",
    "LOGNAME",
    "SHELL",
    "PWD",
    "TERM",
    "COLORTERM",
    "TERMINFO",
    "LANG",
    "TZ",
    "HOSTNAME",
    "EDITOR",
    "PAGER",
    "VISUAL",
];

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
    ("GIT_TERMINAL_PROMPT", "0"),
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
        let is_harmless = |name: &str| HARMLESS.contains(&name) || name.starts_with("LC_");
        Config::environment()
            .filter(|(name, _)| self.passes(name) || name.to_str().is_some_and(is_harmless))
            .collect()
    }

    /// Whether a variable that the profile set may reach a command.
    pub fn admits(&self, name: &OsStr) -> bool {
        self.passes(name) || !is_secret(&name.to_string_lossy())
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

    pub fn make_unattended(&self, variables: &mut Variables) {
        let settings = UNATTENDED
            .into_iter()
            .filter(|(name, _)| !self.passes(name.as_ref()));
        variables.extend(settings.map(|(name, value)| (name.into(), value.into())));
    }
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
