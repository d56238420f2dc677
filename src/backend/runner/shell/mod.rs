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
use crate::backend::{config::Config, probe::probe, secrets::Secret, stamp::Stamp};

/// A profile can depend on more than its files: the date, a tool's settings, a mounted disk.
const OLD_AFTER: Duration = Duration::from_mins(5);
const RETRY_AFTER: Duration = Duration::from_secs(30);

pub struct Shell {
    pub bash: PathBuf,
    pub variables: Variables,
    /// Those of the profile, and of the server's own environment.
    pub secrets: Vec<Secret>,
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
        self.sources
            .iter()
            .all(|(path, stamp)| Stamp::of(path) == *stamp)
    }

    fn is_old(&self) -> bool {
        self.captured.elapsed()
            > if self.failure.is_some() {
                RETRY_AFTER
            } else {
                OLD_AFTER
            }
    }
}

type Slot = Arc<tokio::sync::Mutex<Option<Arc<Shell>>>>;

pub struct Shells {
    bash: PathBuf,
    policy: Policy,
    scripts: PathBuf,
    by_folder: Mutex<HashMap<PathBuf, Slot>>,
}

impl Shells {
    /// `scripts` is an empty folder for the shells' own use.
    pub fn new(policy: Policy, scripts: PathBuf) -> anyhow::Result<Arc<Self>> {
        let bash = which::which("bash")
            .ok()
            .context("bash is not on PATH. Install it: commands run in bash")?;
        Ok(Arc::new(Self {
            bash,
            policy,
            scripts,
            by_folder: Mutex::default(),
        }))
    }

    pub async fn get(self: &Arc<Self>, folder: &Path) -> Arc<Shell> {
        let slot = Arc::clone(self.by_folder.lock().entry(folder.to_owned()).or_default());
        let mut cached = slot.lock().await;
        let Some(shell) = cached.clone().filter(|shell| shell.is_current()) else {
            let fresh = self.capture(folder, cached.as_deref()).await;
            return Arc::clone(cached.insert(Arc::new(fresh)));
        };
        if shell.is_old() && !shell.refreshing.swap(true, Ordering::Relaxed) {
            let shells = Arc::clone(self);
            let slot = Arc::clone(&slot);
            let folder = folder.to_owned();
            let old = Arc::clone(&shell);
            tokio::spawn(async move {
                let fresh = shells.capture(&folder, Some(&old)).await;
                *slot.lock().await = Some(Arc::new(fresh));
            });
        }
        shell
    }

    pub fn secrets_of_server(&self) -> Vec<Secret> {
        self.policy.secrets_in(Config::environment())
    }

    /// Captures in the background, ahead of the first click.
    pub fn warm(self: &Arc<Self>, folder: PathBuf) {
        let shells = Arc::clone(self);
        tokio::spawn(async move { shells.get_if_there(&folder).await });
    }

    /// `None` if the folder is gone, or does not answer.
    pub async fn get_if_there(self: &Arc<Self>, folder: &Path) -> Option<Arc<Shell>> {
        if probe(folder, Path::is_dir)? {
            Some(self.get(folder).await)
        } else {
            None
        }
    }
}
