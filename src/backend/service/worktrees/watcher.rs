//! Scans a folder when something in it changes. Events only say when to look, so none has to be
//! right, and looking at intervals can stand in for all of them.

use std::{
    collections::HashSet,
    os::unix::fs::MetadataExt,
    path::PathBuf,
    sync::Arc,
    time::{Duration, SystemTime},
};

use notify::{Config, ErrorKind, Event, EventKindMask, RecommendedWatcher, RecursiveMode, Watcher};
use tokio::{
    sync::watch,
    task::spawn_blocking,
    time::{Instant, sleep, timeout},
};

use super::{Scanned, Worktree, Worktrees};
use crate::backend::{
    logging::OrLog,
    stamp::Stamp,
    worktree::{FileTime, Scan, Uncommitted},
};

const UNUSED_LIMIT: Duration = Duration::from_mins(10);
/// A save is several events, and a checkout is thousands.
const SETTLE: Duration = Duration::from_millis(250);
/// While changes keep coming, it rests this much longer after each look, at most.
const LONGEST_REST: Duration = Duration::from_millis(750);
/// With no events to go by, it looks this often, and for no more than a 300th of the time.
const POLL: Duration = Duration::from_millis(1500);
const POLL_FACTOR: u32 = 300;
/// A network disk takes watches, and then says nothing of what other machines do.
const POLL_WHILE_WATCHING: Duration = Duration::from_secs(30);

pub(super) async fn watch(worktrees: Arc<Worktrees>, worktree: Arc<Worktree>) {
    // It holds the time of the latest event.
    let (ring, mut bell) = watch::channel(FileTime::default());
    let mut follower = Follower {
        worktree: Arc::clone(&worktree),
        ring,
        watches: Watches::NotYet,
        counted: None,
    };
    loop {
        let began = Instant::now();
        let event_at = *bell.borrow_and_update();
        let scanned = worktree.scan_unless(|latest| latest.began > event_at).await;
        let cost = scanned
            .as_ref()
            .map_or_else(|_| began.elapsed(), |scan| scan.took);
        let Ok(back) = spawn_blocking(move || follower.follow(&scanned)).await else {
            return;
        };
        follower = back;
        sleep((began.elapsed() * 2).min(LONGEST_REST)).await;

        let is_watching = matches!(follower.watches, Watches::On(..));
        let pause = if is_watching {
            POLL_WHILE_WATCHING
        } else {
            POLL
        };
        match timeout(
            pause.max(cost * POLL_FACTOR).min(UNUSED_LIMIT),
            bell.changed(),
        )
        .await
        {
            Ok(_) => sleep(SETTLE).await,
            Err(_) => _ = follower.ring.send_replace(FileTime::now()),
        }
        let mut in_use = worktrees.in_use.lock();
        // The list has one, and this task has two. Any other is a turn's or a run's.
        if worktree.last_used.lock().elapsed() > UNUSED_LIMIT && Arc::strong_count(&worktree) <= 3 {
            in_use.remove(&worktree.folder);
            return;
        }
    }
}

struct Follower {
    worktree: Arc<Worktree>,
    ring: watch::Sender<FileTime>,
    watches: Watches,
    /// What git was last asked about.
    counted: Option<(u64, Vec<Stamp>, Vec<String>)>,
}

enum Watches {
    NotYet,
    On(RecommendedWatcher, HashSet<Watched>),
    /// The system has no more to give. Those that it had are left to the person's own tools.
    Failed,
}

impl Follower {
    fn follow(mut self, scanned: &Scanned) -> Self {
        let Ok(scan) = scanned else {
            self.watches = Watches::NotYet;
            return self;
        };
        if self
            .watch_folders(scan)
            .or_log("a folder is polled, since it cannot be watched")
            .is_none()
        {
            self.watches = Watches::Failed;
        }
        self.count_uncommitted(scan);
        self
    }

    fn watch_folders(&mut self, scan: &Scan) -> notify::Result<()> {
        if matches!(self.watches, Watches::NotYet) {
            self.watches = Watches::On(self.new_watcher()?, HashSet::new());
        }
        let Watches::On(watcher, known) = &mut self.watches else {
            return Ok(());
        };
        let folders = scan
            .folders()
            .map(|folder| scan.root.join(folder))
            .chain(scan.git_folders.iter().cloned());
        let wanted: HashSet<_> = folders.filter_map(Watched::at).collect();
        for Watched { folder, .. } in known.difference(&wanted) {
            _ = watcher.unwatch(folder);
        }
        for Watched { folder, .. } in wanted.difference(known) {
            match watcher.watch(folder, RecursiveMode::NonRecursive) {
                Err(error) if !matches!(error.kind, ErrorKind::PathNotFound) => return Err(error),
                _ => {}
            }
        }
        // Something may have happened in a new one since the scan.
        if !wanted.is_subset(known) {
            self.ring.send_replace(FileTime::now());
        }
        *known = wanted;
        Ok(())
    }

    fn new_watcher(&self) -> notify::Result<RecommendedWatcher> {
        let (ring, scans) = (self.ring.clone(), self.worktree.scans());
        let on_event = move |event: notify::Result<Event>| {
            let is_left_out = |path: &PathBuf| match &*scans.borrow() {
                Some(Ok(scan)) => path
                    .strip_prefix(&scan.root)
                    .is_ok_and(|path| scan.leaves_out(path)),
                _ => false,
            };
            if !event
                .is_ok_and(|event| !event.paths.is_empty() && event.paths.iter().all(is_left_out))
            {
                ring.send_replace(FileTime::now());
            }
        };
        RecommendedWatcher::new(
            on_event,
            Config::default().with_event_kinds(EventKindMask::CORE),
        )
    }

    fn count_uncommitted(&mut self, scan: &Scan) {
        let stamps = scan
            .git_folders
            .iter()
            .flat_map(|folder| ["index", "HEAD"].map(|name| Stamp::of(&folder.join(name))));
        let state = Some((
            scan.fingerprint(),
            stamps.collect(),
            scan.heads.values().cloned().collect(),
        ));
        if self.counted == state {
            return;
        }
        self.counted = state;
        let status = Uncommitted::of(scan).or_log("the uncommitted files were not counted");
        *self.worktree.status.lock() =
            status.map(|found| (found.status.branch, found.status.files.len()));
        self.worktree.announce();
    }
}

/// A folder that was removed and made again has its old path, and maybe its inode, but no watch.
#[derive(PartialEq, Eq, Hash)]
struct Watched {
    folder: PathBuf,
    inode: u64,
    born: Option<SystemTime>,
}

impl Watched {
    fn at(folder: PathBuf) -> Option<Self> {
        let facts = folder.metadata().ok()?;
        Some(Self {
            folder,
            inode: facts.ino(),
            born: facts.created().ok(),
        })
    }
}
