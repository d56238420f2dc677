//! The state of a login shell, captured once per project so that no click waits for the profile.

mod capture;
mod script;

use std::{
    collections::HashMap,
    path::{Path, PathBuf},
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    time::{Duration, Instant},
};

use anyhow::Context;
use parking_lot::Mutex;

use super::environment::{Policy, Variables};
use crate::backend::stamp::Stamp;

/// A profile can depend on more than its files: the date, a tool's settings, a mounted disk.
const OLD_AFTER: Duration = Duration::from_mins(5);
const RETRY_AFTER: Duration = Duration::from_secs(30);

pub struct Shell {
    pub bash: PathBuf,
    pub variables: Variables,
    /// `None` when the profile left nothing but exports.
    pub script: Option<script::Script>,
    /// Why the profile is not in it.
    pub failure: Option<String>,
    sources: Vec<(PathBuf, Stamp)>,
    captured: Instant,
    refreshing: AtomicBool,
}

impl Shell {
    fn is_current(&self) -> bool {
        self.sources.iter().all(|(path, stamp)| Stamp::of(path) == *stamp)
    }

    fn is_old(&self) -> bool {
        self.captured.elapsed() > if self.failure.is_some() { RETRY_AFTER } else { OLD_AFTER }
    }
}

type Slot = Arc<tokio::sync::Mutex<Option<Arc<Shell>>>>;

pub struct Shells {
    bash: PathBuf,
    pub policy: Policy,
    scripts: PathBuf,
    by_folder: Mutex<HashMap<PathBuf, Slot>>,
}

impl Shells {
    /// `scripts` is an empty folder for the shells' own use.
    pub fn new(policy: Policy, scripts: PathBuf) -> anyhow::Result<Arc<Self>> {
        let bash =
            which::which("bash").ok().context("bash is not on PATH. Install it: commands run in bash")?;
        Ok(Arc::new(Self { bash, policy, scripts, by_folder: Mutex::default() }))
    }

    pub async fn get(self: &Arc<Self>, folder: &Path) -> Arc<Shell> {
        let slot = Arc::clone(self.by_folder.lock().entry(folder.to_owned()).or_default());
        let mut cached = slot.lock().await;
        let Some(shell) = cached.clone().filter(|shell| shell.is_current()) else {
            return Arc::clone(cached.insert(Arc::new(self.capture(folder).await)));
        };
        if shell.is_old() && !shell.refreshing.swap(true, Ordering::Relaxed) {
            let (shells, slot, folder) = (Arc::clone(self), Arc::clone(&slot), folder.to_owned());
            tokio::spawn(async move {
                let fresh = shells.capture(&folder).await;
                *slot.lock().await = Some(Arc::new(fresh));
            });
        }
        shell
    }

    /// Captures in the background, ahead of the first click.
    pub fn warm(self: &Arc<Self>, folder: PathBuf) {
        if folder.is_dir() {
            let shells = Arc::clone(self);
            tokio::spawn(async move { shells.get(&folder).await });
        }
    }

    /// The names and values that commands in `folder` get through `TERMINAL_PASSTHROUGH_ENV`.
    pub async fn passed_through(self: &Arc<Self>, folder: &Path) -> Vec<(String, String)> {
        let mut variables = Vec::from_iter(self.policy.inherited());
        if !self.policy.passthrough.is_empty() && folder.is_dir() {
            variables.extend(self.get(folder).await.variables.clone());
        }
        let text = |text: std::ffi::OsString| text.to_string_lossy().into_owned();
        let passed = variables.into_iter().filter(|(name, _)| self.policy.passes(name));
        passed.map(|(name, value)| (text(name), text(value))).collect()
    }
}
