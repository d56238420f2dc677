//! The one service behind every door. Each rule of the product is enforced here or in the model.
//!
//! Methods that define, start or show a command begin with `unlocked()`, which is the `MINIMAL_UI` rule.

mod actions;
mod agent;
mod daemons;
mod digests;
mod export;
mod feed;
mod live_run;
mod logs;
mod places;
mod presses;
mod privacy;
mod projects;
mod prompts;
mod questions;
mod recovery;
mod run_record;
mod run_task;
mod runs;
mod sessions;
mod storage;
mod tools;
mod transfer;
mod views;

use std::{
    collections::HashMap,
    fs::File,
    path::PathBuf,
    sync::{Arc, OnceLock, Weak, atomic::AtomicU64},
    time::Duration,
};

pub use actions::review;
use anyhow::Context;
pub use feed::Feed;
use parking_lot::Mutex;
pub use places::Place;
pub use presses::{Press, Presser};
pub use prompts::NewPrompt;
pub use runs::Begun;
use tokio::sync::{OwnedSemaphorePermit, Semaphore, broadcast};
use tokio_util::{sync::CancellationToken, task::TaskTracker};
pub use tools::{Caller, Tool, ToolReply};

use super::{
    config::{Config, OWN_SECRETS},
    runner::{Policy, Shells},
    secrets::Secret,
    store::{Contact, DataFolder, Database, ListFile, listing::Listing},
};
use crate::model::{
    action::Action,
    error::{Code, Result},
    limits,
    message::MessageId,
    project::Project,
};

/// Something that open pages should look at again. It names the thing and carries no state.
#[derive(Clone, PartialEq)]
enum Change {
    Workspace,
    Toolbox,
    Runs,
    Message(Arc<str>, MessageId),
    Agent(Arc<str>),
}

pub struct Service {
    minimal_ui: bool,
    workspace: Option<PathBuf>,
    folder: DataFolder,
    lock: File,
    contact: OnceLock<Contact>,
    /// What lets someone in. It is masked for agents, beside what a command's shell knows.
    own_secrets: Mutex<Vec<Secret>>,
    salt: String,
    storage: storage::Storage,

    actions: ListFile<Action>,
    /// The actions as they were when the runs of private ones were last held back.
    privacy_checked: Mutex<Weak<Listing<Action>>>,
    projects: ListFile<Project>,
    database: Database,
    log_bytes: AtomicU64,

    shells: Arc<Shells>,
    live_runs: Mutex<HashMap<String, Arc<live_run::LiveRun>>>,
    agents: agent::Agents,
    questions: questions::Questions,

    changes: broadcast::Sender<Change>,
    live_clients: Arc<Semaphore>,
    /// Runs and agents. They end when `closing` is cancelled, and `close` waits for them.
    tasks: TaskTracker,
    closing: CancellationToken,
}

impl Service {
    pub fn open(config: &Config) -> anyhow::Result<Arc<Self>> {
        let workspace = config.workspace_path.as_ref().map(|path| {
            path.join(".")
                .canonicalize()
                .with_context(|| format!("WORKSPACE_PATH {} is not a folder", path.display()))
        });
        let folder = DataFolder(config.data_dir()?);
        let shells = Shells::new(Policy { passthrough: config.passthrough() }, folder.shell_scripts())?;
        let lock = folder.claim()?;
        let database = Database::open(&folder.database())?;
        let secrets = OWN_SECRETS.into_iter().zip([&config.api_key, &config.ui_password]);
        Ok(Arc::new(Self {
            minimal_ui: config.minimal_ui,
            workspace: workspace.transpose()?,
            lock,
            contact: OnceLock::new(),
            own_secrets: Mutex::new(
                secrets
                    .flat_map(|(name, value)| Secret::declared(name, value.as_deref().unwrap_or_default()))
                    .collect(),
            ),
            salt: new_id(),
            storage: storage::Storage::default(),
            privacy_checked: Mutex::default(),
            actions: ListFile::new(folder.actions()),
            projects: ListFile::new(folder.projects()),
            log_bytes: database.total_log_bytes()?.into(),
            agents: agent::Agents::new(config.agent_command.clone(), &database)?,
            database,
            folder,
            shells,
            live_runs: Mutex::default(),
            questions: questions::Questions::default(),
            changes: broadcast::Sender::new(1024),
            live_clients: Arc::new(Semaphore::new(limits::LIVE_CLIENTS)),
            tasks: TaskTracker::new(),
            closing: CancellationToken::new(),
        }))
    }

    /// Begins work, once the server knows its address. `key` is what lets people in.
    pub async fn start(self: &Arc<Self>, contact: &Contact, key: Option<&str>) -> anyhow::Result<()> {
        self.contact.get_or_init(|| contact.clone());
        let keys = key.into_iter().chain([&*contact.token]);
        self.own_secrets.lock().extend(keys.flat_map(|key| Secret::declared("API_KEY", key)));
        self.check_storage();
        self.toolbox_edited();
        self.recover().await?;
        self.adopt_first_project();
        self.projects().iter().take(4).for_each(|project| self.warm_shell(project));
        tokio::spawn(Arc::clone(self).watch_files());
        tokio::spawn(Arc::clone(self).sync_database());
        tokio::spawn(Arc::clone(self).tend_storage());
        Ok(())
    }

    /// Ends every run and agent, and waits until that is recorded.
    pub async fn close(&self) {
        self.closing.cancel();
        self.tasks.close();
        let _ = tokio::time::timeout(Duration::from_secs(4), self.tasks.wait()).await;
        let _ = self.database.checkpoint();
    }

    pub fn folder(&self) -> &DataFolder {
        &self.folder
    }

    pub fn unlocked(&self) -> Result<()> {
        if self.minimal_ui {
            return Err(
                Code::MinimalUiDisabled.because("MINIMAL_UI is on, so commands and settings are locked.")
            );
        }
        Ok(())
    }

    fn live_client(&self) -> Result<OwnedSemaphorePermit> {
        Arc::clone(&self.live_clients).try_acquire_owned().map_err(|_| {
            Code::TooManyClients
                .because(format!("{} pages and streams are already open.", limits::LIVE_CLIENTS))
        })
    }

    fn announce(&self, change: Change) {
        let _ = self.changes.send(change);
    }

    fn announce_message(&self, session_id: &str, id: MessageId) {
        self.announce(Change::Message(session_id.into(), id));
    }

    fn toolbox_edited(&self) {
        noting("runs of a private action were not held back yet", self.hold_private_runs());
        self.announce(Change::Toolbox);
    }

    /// Tells open pages of edits by hand. Polling sees through symlinks, renames and network disks alike.
    async fn watch_files(self: Arc<Self>) {
        let (mut actions, mut projects) = (self.actions.get(), self.projects.get());
        loop {
            tokio::time::sleep(Duration::from_millis(400)).await;
            if !Arc::ptr_eq(&std::mem::replace(&mut actions, self.actions.get()), &actions) {
                self.toolbox_edited();
            }
            let before = std::mem::replace(&mut projects, self.projects.get());
            if !Arc::ptr_eq(&before, &projects) {
                let removed = before.items.iter().filter(|project| projects.get(&project.id).is_none());
                removed.for_each(|project| self.remember_id(project));
                self.announce(Change::Workspace);
            }
        }
    }
}

/// For bookkeeping after the work itself has begun. To report its failure would invite a repeat.
fn noting<T>(what: &str, outcome: Result<T>) -> Option<T> {
    outcome.inspect_err(|error| tracing::warn!(%error, "{what}")).ok()
}

fn new_id() -> String {
    uuid::Uuid::new_v4().to_string()
}

/// 244 random bits, as hex.
pub fn new_secret() -> String {
    [new_id(), new_id()].concat().replace('-', "")
}

/// The number of items for one page: `default` when not asked, and within the limit.
fn page_size(asked: Option<u32>, default: u32) -> u32 {
    asked.unwrap_or(default).clamp(1, limits::PAGE_ITEMS)
}
