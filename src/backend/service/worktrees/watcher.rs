//! Scans a folder when something in it changes. Events only say when to look, so none has to be
//! right, and looking at intervals can stand in for all of them.

use std::{path::PathBuf, sync::Arc, time::Duration};

use tokio::{
    task::{block_in_place, spawn_blocking},
    time::{Instant, sleep, sleep_until},
};

use super::{Worktree, Worktrees, watches::Watches};
use crate::backend::{
    git::Repository,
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

struct Watcher {
    worktree: Arc<Worktree>,
    watches: Watches,
    /// What git was last asked about.
    counted: Option<(u64, Vec<Stamp>, Vec<String>)>,
}

pub(super) async fn watch(worktrees: Arc<Worktrees>, worktree: Arc<Worktree>) {
    let mut watcher = Watcher {
        watches: Watches::new(worktree.scans(), Arc::clone(&worktree.touches)),
        worktree,
        counted: None,
    };
    let mut wanted_since = FileTime::default();
    loop {
        let began = Instant::now();
        let scanned = watcher
            .worktree
            .scan_unless(|latest| latest.began > wanted_since)
            .await;
        let scan = scanned.ok();
        let cost = scan
            .as_ref()
            .map_or_else(|| began.elapsed(), |scan| scan.took);
        let followed = scan.clone();
        let Ok(back) = spawn_blocking(move || watcher.follow(followed.as_deref())).await else {
            return;
        };
        watcher = back;
        sleep((began.elapsed() * 2).min(LONGEST_REST)).await;
        wanted_since = watcher.next_cause(scan.as_deref(), cost).await;

        let mut in_use = worktrees.in_use.lock();
        let worktree = &watcher.worktree;
        // The list has one, and so has this task. Any other is a run's.
        if worktree.last_used.lock().elapsed() > UNUSED_LIMIT && Arc::strong_count(worktree) <= 2 {
            in_use.remove(&worktree.folder);
            return;
        }
    }
}

impl Watcher {
    /// Waits for a reason to scan, and gives its time.
    async fn next_cause(&mut self, scan: Option<&Scan>, cost: Duration) -> FileTime {
        let pause = if self.watches.are_on() {
            POLL_WHILE_WATCHING
        } else {
            POLL
        };
        let poll_at = Instant::now() + pause.max(cost * POLL_FACTOR).min(UNUSED_LIMIT);
        let mut scans = self.worktree.scans();
        loop {
            tokio::select! {
                () = self.watches.event() => sleep(SETTLE).await,
                // Another scan has succeeded, so there is something to watch.
                true = async { scans.wait_for(|scan| matches!(scan, Some(Ok(_)))).await.is_ok() }, if scan.is_none() => return FileTime::default(),
                () = sleep_until(poll_at) => return FileTime::now(),
            }
            let events = self.watches.take_events();
            let paths = events.paths.zip(scan);
            if !paths.is_some_and(|(paths, scan)| block_in_place(|| are_ignored(&paths, scan))) {
                return events.latest;
            }
        }
    }

    fn follow(mut self, scan: Option<&Scan>) -> Self {
        self.watches.follow(scan);
        if let Some(scan) = scan {
            self.count_uncommitted(scan);
            give_back_free_memory();
        }
        self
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

/// For files that come and go, as a database's journal does. To ask costs less than a scan.
fn are_ignored(paths: &[PathBuf], scan: &Scan) -> bool {
    let new = |path: &PathBuf| {
        let is_gits = scan
            .git_folders
            .iter()
            .any(|folder| path.starts_with(folder));
        let path = path.strip_prefix(&scan.root).ok()?;
        let is_in_submodule = scan
            .heads
            .keys()
            .skip(1)
            .any(|place| path.starts_with(place));
        let is_known = scan.version(path).is_some() || scan.mode_of_folder(path).is_some();
        (!is_gits && !is_in_submodule && !is_known).then(|| path.to_owned())
    };
    let Some(paths) = paths.iter().map(new).collect::<Option<Vec<_>>>() else {
        return false;
    };
    let ignored = Repository::open(&scan.root)
        .and_then(|repository| repository.ignored(paths.iter().cloned()));
    ignored.is_ok_and(|ignored| paths.iter().all(|path| ignored.contains(path)))
}

/// A scan of a large folder frees many small pieces, which glibc would keep.
#[allow(unsafe_code)]
fn give_back_free_memory() {
    // SAFETY: it takes a number, and locks each heap that it looks at.
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    unsafe {
        libc::malloc_trim(0);
    }
}
