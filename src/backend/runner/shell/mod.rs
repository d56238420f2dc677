//! What a new terminal in a folder would give a command, captured ahead so that no click waits for
//! the profile.
//!
//! It has two layers. `login` is the user's own, and is refreshed in the background. `setup` runs
//! the project's files, so it is captured only when a person or an agent asks for a run.

mod capture;
pub mod hooks;
mod leftovers;
mod login;
mod own;
mod script;
mod setup;
mod sources;
#[cfg(test)]
mod tests;

use std::{
    collections::{BTreeSet, HashMap},
    path::{Path, PathBuf},
    sync::{Arc, atomic::AtomicBool},
    time::{Duration, SystemTime},
};

use anyhow::Context;
use hooks::Hook;
use leftovers::Leftovers;
use parking_lot::Mutex;
use script::Script;
pub use setup::SetupFailure;
use sources::Sources;

use super::environment::{Policy, Variables};
use crate::{
    backend::{clock, config::Config, probe::probe, secrets::Secret},
    model::{ids::JobId, wording},
};

/// A profile can depend on more than its files: the date, a tool's settings, a mounted disk.
const USABLE_FOR: Duration = Duration::from_mins(5);
const REFRESH_AFTER: Duration = Duration::from_mins(4);
const RETRY_AFTER: Duration = Duration::from_secs(30);

#[derive(Clone)]
pub struct Shell {
    pub variables: Variables,
    /// Those of the profile, the set-up and the server's own environment.
    pub secrets: Vec<Secret>,
    /// The names of the secrets that a command does not get.
    pub withheld: BTreeSet<String>,
    /// `None` when there is nothing but exports.
    pub script: Option<Arc<Script>>,
    pub hooks: Vec<&'static Hook>,
    /// Why the profile is not in it as it is now.
    pub failure: Option<String>,
    /// Why a hooked tool's variables are not in it.
    pub refusal: Option<HookRefusal>,
    sources: Sources,
    /// By the calendar, which unlike the system's uptime goes on while a laptop sleeps.
    captured: SystemTime,
    /// When the profile last gave this state without failing.
    last_whole: Option<SystemTime>,
}

#[derive(Clone)]
pub struct HookRefusal {
    notice: String,
    /// For the person alone.
    pub printed: String,
}

impl Shell {
    fn bare() -> Self {
        Self {
            variables: Variables::new(),
            secrets: Vec::new(),
            withheld: BTreeSet::new(),
            script: None,
            hooks: Vec::new(),
            failure: None,
            refusal: None,
            sources: Sources::default(),
            captured: SystemTime::now(),
            last_whole: None,
        }
    }

    pub fn notices(&self) -> impl Iterator<Item = String> {
        let refusal = self.refusal.iter().map(|refusal| &refusal.notice);
        self.failure.iter().chain(refusal).cloned()
    }

    fn is_younger_than(&self, limit: Duration) -> bool {
        self.captured.elapsed().is_ok_and(|age| age < limit)
    }

    fn is_usable(&self) -> bool {
        self.is_younger_than(USABLE_FOR) && self.sources.are_unchanged()
    }

    fn is_fresh(&self) -> bool {
        let limit = if self.failure.is_some() {
            RETRY_AFTER
        } else {
            REFRESH_AFTER
        };
        self.is_younger_than(limit) && self.sources.are_unchanged()
    }

    /// The last whole state is nearer to a terminal's than a part of this one.
    fn after_failure(mut self, failure: &str, earlier: Option<&Self>) -> Self {
        // A command can still read the profile's files, so what they held stays masked.
        self.secrets.extend(
            earlier
                .into_iter()
                .flat_map(|earlier| earlier.secrets.clone()),
        );
        self.secrets.sort();
        self.secrets.dedup();
        let Some((earlier, time)) =
            earlier.and_then(|earlier| Some((earlier, earlier.last_whole?)))
        else {
            self.failure = Some(format!("{failure}, so the command ran without it."));
            return self;
        };
        let age = wording::duration(clock::millis(time.elapsed().unwrap_or_default()));
        Self {
            failure: Some(format!(
                "{failure}, so the command ran with what it had given {age} before."
            )),
            secrets: self.secrets,
            sources: self.sources,
            captured: self.captured,
            ..earlier.clone()
        }
    }
}

#[derive(Default)]
struct Slot {
    login: Mutex<Option<Arc<Shell>>>,
    capturing_login: tokio::sync::Mutex<()>,
    set_up: Mutex<Option<SetUp>>,
    capturing_setup: tokio::sync::Mutex<()>,
}

impl Slot {
    fn login_if(&self, is_good: fn(&Shell) -> bool) -> Option<Arc<Shell>> {
        let shell = self.login.lock().clone();
        shell.filter(|shell| is_good(shell))
    }

    fn set_up_with(&self, line: Option<&str>) -> Option<SetUp> {
        let set_up = self.set_up.lock().clone();
        set_up.filter(|set_up| set_up.line.as_deref() == line)
    }
}

#[derive(Clone)]
struct SetUp {
    over: Arc<Shell>,
    line: Option<String>,
    shell: Arc<Shell>,
}

pub struct Shells {
    pub(super) bash: PathBuf,
    pub(super) policy: Policy,
    scripts: PathBuf,
    leftovers: Leftovers,
    /// Whether the files of a bash login, and those of the user's own shell, replace the shell.
    has_exec: [AtomicBool; 2],
    by_folder: Mutex<HashMap<PathBuf, Arc<Slot>>>,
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
            leftovers: Leftovers::default(),
            has_exec: Default::default(),
            by_folder: Mutex::default(),
        }))
    }

    fn slot(&self, folder: &Path) -> Arc<Slot> {
        Arc::clone(self.by_folder.lock().entry(folder.to_owned()).or_default())
    }

    /// The user's own layer, for a run.
    pub async fn login(self: &Arc<Self>, folder: &Path) -> Arc<Shell> {
        let slot = self.slot(folder);
        if let Some(shell) = slot.login_if(Shell::is_usable) {
            if shell.failure.is_some() {
                self.warm(folder.to_owned());
            }
            return shell;
        }
        let _turn = slot.capturing_login.lock().await;
        if let Some(shell) = slot.login_if(Shell::is_usable) {
            return shell;
        }
        let earlier = slot.login_if(|_| true);
        let shell = Arc::new(self.capture_login(folder, earlier.as_deref()).await);
        *slot.login.lock() = Some(Arc::clone(&shell));
        shell
    }

    /// Captures the user's layer in the background, if the next click would soon have to.
    pub fn warm(self: &Arc<Self>, folder: PathBuf) {
        let shells = Arc::clone(self);
        tokio::spawn(async move {
            let slot = shells.slot(&folder);
            if slot.login_if(Shell::is_fresh).is_some()
                || probe(&folder, is_safe_to_enter) != Some(true)
            {
                return;
            }
            let Ok(_turn) = slot.capturing_login.try_lock() else {
                return;
            };
            let earlier = slot.login_if(|_| true);
            let shell = shells.capture_login(&folder, earlier.as_deref()).await;
            let is_good = |shell: &Shell| shell.failure.is_none() && shell.is_usable();
            if shell.failure.is_none() || slot.login_if(is_good).is_none() {
                *slot.login.lock() = Some(Arc::new(shell));
            }
        });
    }

    /// `login` with the project's layer over it.
    pub async fn set_up_over(
        &self,
        login: &Arc<Shell>,
        folder: &Path,
        line: Option<&str>,
        job: Option<JobId>,
    ) -> Result<Arc<Shell>, SetupFailure> {
        if line.is_none() && login.hooks.is_empty() {
            return Ok(Arc::clone(login));
        }
        let slot = self.slot(folder);
        let _turn = slot.capturing_setup.lock().await;
        // The person may have allowed the folder since a refusal.
        let is_current = |SetUp { over, shell, .. }: &SetUp| {
            Arc::ptr_eq(over, login) && shell.refusal.is_none() && shell.sources.are_unchanged()
        };
        if let Some(known) = slot.set_up_with(line).filter(is_current) {
            return Ok(known.shell);
        }
        let shell = Arc::new(self.capture_setup(login, folder, line, job).await?);
        *slot.set_up.lock() = Some(SetUp {
            over: Arc::clone(login),
            line: line.map(String::from),
            shell: Arc::clone(&shell),
        });
        Ok(shell)
    }

    /// What the folder's last run with this set-up line got. It runs nothing.
    pub fn last_set_up(&self, folder: &Path, line: Option<&str>) -> Option<Arc<Shell>> {
        Some(self.slot(folder).set_up_with(line)?.shell)
    }

    /// Both layers, for work in the background. The set-up's is as its last run left it, and `None`
    /// if it has had none.
    pub async fn without_running(
        self: &Arc<Self>,
        folder: &Path,
        line: Option<&str>,
    ) -> Option<Arc<Shell>> {
        let login = self.login_if_there(folder).await?;
        if line.is_none() && login.hooks.is_empty() {
            return Some(login);
        }
        self.last_set_up(folder, line)
    }

    /// Captures the user's layer anew, as for a run. `None` as for `login_if_there`.
    pub async fn reload(self: &Arc<Self>, folder: &Path) -> Option<Arc<Shell>> {
        is_there(folder).then_some(())?;
        if let Some(shell) = &mut *self.slot(folder).login.lock() {
            Arc::make_mut(shell).captured = SystemTime::UNIX_EPOCH;
        }
        Some(self.login(folder).await)
    }

    /// Those of the server, and of the folder's latest captures.
    pub fn known_secrets(&self, folder: &Path) -> Vec<Secret> {
        let slot = self.slot(folder);
        let set_up = slot.set_up.lock().clone().map(|set_up| set_up.shell);
        let shells = slot.login_if(|_| true).into_iter().chain(set_up);
        shells
            .flat_map(|shell| shell.secrets.clone())
            .chain(self.secrets_of_server())
            .collect()
    }

    fn secrets_of_server(&self) -> Vec<Secret> {
        self.policy.secrets_in(Config::environment())
    }

    /// For what is no run. `None` if the folder is gone, or does not answer.
    pub async fn login_if_there(self: &Arc<Self>, folder: &Path) -> Option<Arc<Shell>> {
        is_there(folder).then_some(())?;
        if probe(folder, is_safe_to_enter)? {
            return Some(self.login(folder).await);
        }
        match self.slot(folder).login_if(Shell::is_usable) {
            Some(shell) => Some(shell),
            None => Some(self.login(&std::env::home_dir()?).await),
        }
    }
}

fn is_there(folder: &Path) -> bool {
    probe(folder, Path::is_dir) == Some(true)
}

/// Whether the user's files can be read there with no run asking for it.
fn is_safe_to_enter(folder: &Path) -> bool {
    folder.is_dir() && !login::may_run_files_of(folder)
}
