//! What is known of the files in each folder that is in use. A folder is watched from its first use
//! until nobody has asked about it for a while.

mod watcher;
mod watches;

use std::{
    collections::{HashMap, HashSet, VecDeque},
    path::PathBuf,
    sync::Arc,
    time::Duration,
};

use parking_lot::Mutex;
use tokio::{
    runtime::Handle,
    sync::{OwnedMutexGuard, watch},
    task::{block_in_place, spawn_blocking},
    time::{Instant, timeout, timeout_at},
};

use super::{
    changes::{Change, Changes},
    storage::Storage,
    tasks::Tasks,
};
use crate::{
    backend::worktree::{Scan, Scanner, Unknown, Version},
    model::live::Checkout,
};

/// A prompt or a result waits no longer for a scan.
const SCAN_LIMIT: Duration = Duration::from_secs(15);
/// A reader waits no longer for a folder's first scan.
const FIRST_LOOK: Duration = Duration::from_millis(300);
const STEPS_KEPT: usize = 200;
const PATHS_A_STEP: usize = 20;

pub type Scanned = Result<Arc<Scan>, Unknown>;

pub struct Worktrees {
    in_use: Mutex<HashMap<String, Arc<Worktree>>>,
    storage: Arc<Storage>,
    changes: Changes,
    tasks: Tasks,
}

pub struct Worktree {
    folder: String,
    scanner: Arc<tokio::sync::Mutex<Scanner>>,
    /// `None` until the first scan.
    latest: watch::Sender<Option<Scanned>>,
    /// The oldest first.
    steps: Mutex<VecDeque<Step>>,
    /// The branch, and how many files are uncommitted.
    status: Mutex<Option<(String, usize)>>,
    touches: Arc<watches::Touches>,
    first_used: Instant,
    last_used: Mutex<Instant>,
    changes: Changes,
}

/// Some of what changed from one scan to the next, with the versions from before.
struct Step {
    from: u64,
    paths: Vec<(PathBuf, Option<Version>)>,
}

impl Worktrees {
    pub fn new(storage: Arc<Storage>, changes: Changes, tasks: Tasks) -> Arc<Self> {
        Arc::new(Self {
            in_use: Mutex::default(),
            storage,
            changes,
            tasks,
        })
    }

    pub fn get(self: &Arc<Self>, folder: &str) -> Arc<Worktree> {
        let mut in_use = self.in_use.lock();
        let worktree = in_use.entry(folder.into()).or_insert_with(|| {
            let worktree = Arc::new(Worktree {
                folder: folder.into(),
                scanner: Arc::new(
                    Scanner::new(folder.into(), self.storage.folder.0.clone()).into(),
                ),
                latest: watch::Sender::default(),
                steps: Mutex::default(),
                status: Mutex::default(),
                touches: Arc::default(),
                first_used: Instant::now(),
                last_used: Instant::now().into(),
                changes: self.changes.clone(),
            });
            let watch = watcher::watch(Arc::clone(self), Arc::clone(&worktree));
            tokio::spawn(self.tasks.closing.clone().run_until_cancelled_owned(watch));
            worktree
        });
        *worktree.last_used.lock() = Instant::now();
        Arc::clone(worktree)
    }
}

impl Worktree {
    /// The files as they are now.
    pub async fn scan(self: &Arc<Self>) -> Scanned {
        self.scan_unless(|_| false).await
    }

    async fn scan_unless(self: &Arc<Self>, is_recent: impl Fn(&Scan) -> bool) -> Scanned {
        let scan = async {
            let mut scanner = self.hold().await;
            if let Some(Ok(latest)) = self
                .latest()
                .filter(|latest| latest.as_deref().is_ok_and(&is_recent))
            {
                return Some(Ok(latest));
            }
            let own = Arc::clone(self);
            // On a mount that hangs, this one thread stays, and no other is started.
            spawn_blocking(move || own.publish(scanner.scan()))
                .await
                .ok()
        };
        let scanned = timeout(SCAN_LIMIT, scan).await.ok().flatten();
        scanned.unwrap_or_else(|| {
            self.publish(Err(Unknown::Fault("it takes too long to read".into())))
        })
    }

    /// No scan is made while this is kept.
    pub async fn hold(&self) -> OwnedMutexGuard<Scanner> {
        Arc::clone(&self.scanner).lock_owned().await
    }

    fn publish(&self, scanned: Scanned) -> Scanned {
        let before = self.latest.send_replace(Some(scanned.clone()));
        let print = |scanned: &Scanned| {
            scanned
                .as_ref()
                .map(|scan| scan.fingerprint())
                .map_err(Clone::clone)
        };
        if before.as_ref().map(print) == Some(print(&scanned)) {
            return scanned;
        }
        if let (Some(Ok(before)), Ok(now)) = (before, &scanned) {
            let differences = before.differences(now).into_iter().take(PATHS_A_STEP);
            let paths = differences.map(|file| (file.path, file.before)).collect();
            let mut steps = self.steps.lock();
            steps.push_back(Step {
                from: before.fingerprint(),
                paths,
            });
            if steps.len() > STEPS_KEPT {
                steps.pop_front();
            }
        }
        self.announce();
        scanned
    }

    fn announce(&self) {
        self.changes.announce(Change::Folder(self.folder.clone()));
    }

    /// The latest scan, which watching keeps current.
    pub fn latest(&self) -> Option<Scanned> {
        self.latest.borrow().clone()
    }

    /// The files that events have named since this scan began, of which it may be out of date.
    pub fn touched_since(&self, scan: &Scan) -> Vec<PathBuf> {
        let touches = self.touches.lock();
        let later = touches.iter().filter(|(at, _)| *at >= scan.began);
        later.map(|(_, path)| path.clone()).collect()
    }

    /// As `latest`, with a short wait for the first.
    pub fn latest_soon(&self) -> Option<Scanned> {
        self.latest().or_else(|| {
            let mut scans = self.scans();
            let first = timeout_at(
                self.first_used + FIRST_LOOK,
                scans.wait_for(Option::is_some),
            );
            block_in_place(|| Handle::current().block_on(first))
                .ok()?
                .ok()?
                .clone()
        })
    }

    pub fn scans(&self) -> watch::Receiver<Option<Scanned>> {
        self.latest.subscribe()
    }

    /// Some of the files that are no longer as they were at that fingerprint. None, if that was
    /// before the watching began.
    pub fn changed_since(&self, fingerprint: u64, now: &Scan) -> Vec<String> {
        let steps = self.steps.lock();
        let first = steps
            .iter()
            .rposition(|step| step.from == fingerprint)
            .unwrap_or(steps.len());
        let mut seen = HashSet::new();
        let paths = steps.range(first..).flat_map(|step| &step.paths);
        let changed = paths.filter(|(path, was)| seen.insert(path) && now.version(path) != *was);
        changed
            .map(|(path, _)| path.to_string_lossy().into())
            .collect()
    }

    /// For a page's header. Empty until it is known.
    pub fn summary(&self) -> Checkout {
        let (name, uncommitted) = match self.latest() {
            Some(Err(Unknown::NoGit)) => ("No git".into(), 0),
            Some(Err(_)) => ("Changes not followed".into(), 0),
            _ => self.status.lock().clone().unwrap_or_default(),
        };
        Checkout { name, uncommitted }
    }
}
