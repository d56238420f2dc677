//! The system's watches on the folders of a scan, and what they have reported.

use std::{
    collections::{HashSet, VecDeque},
    os::unix::fs::MetadataExt,
    path::PathBuf,
    sync::Arc,
    time::SystemTime,
};

use notify::{Config, ErrorKind, Event, EventKindMask, RecommendedWatcher, RecursiveMode, Watcher};
use parking_lot::Mutex;
use tokio::sync::watch;

use super::Scanned;
use crate::backend::{
    logging::OrLog,
    worktree::{FileTime, Scan},
};

const PATHS_KEPT: usize = 100;

/// The paths that the latest events have named, and when.
pub(super) type Touches = Mutex<VecDeque<(FileTime, PathBuf)>>;

pub(super) struct Watches {
    touches: Arc<Touches>,
    state: State,
    /// `None` while nothing has happened.
    events: watch::Sender<Option<Events>>,
    scans: watch::Receiver<Option<Scanned>>,
}

enum State {
    NotYet,
    On(RecommendedWatcher, HashSet<Watched>),
    /// The system has no more to give. Those that it had are left to the person's own tools.
    Failed,
}

#[derive(Default)]
pub(super) struct Events {
    pub latest: FileTime,
    /// `None` if there are too many, or they are not known.
    pub paths: Option<Vec<PathBuf>>,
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

impl Watches {
    pub fn new(scans: watch::Receiver<Option<Scanned>>, touches: Arc<Touches>) -> Self {
        Self {
            touches,
            state: State::NotYet,
            events: watch::Sender::default(),
            scans,
        }
    }

    pub fn are_on(&self) -> bool {
        matches!(self.state, State::On(..))
    }

    pub async fn event(&self) {
        _ = self.events.subscribe().wait_for(Option::is_some).await;
    }

    pub fn take_events(&self) -> Events {
        self.events.send_replace(None).unwrap_or_default()
    }

    pub fn follow(&mut self, scan: Option<&Scan>) {
        let Some(scan) = scan else {
            self.state = State::NotYet;
            return;
        };
        if self
            .watch_folders(scan)
            .or_log("a folder is polled, since it cannot be watched")
            .is_none()
        {
            self.state = State::Failed;
        }
    }

    fn watch_folders(&mut self, scan: &Scan) -> notify::Result<()> {
        if matches!(self.state, State::NotYet) {
            self.state = State::On(self.new_watcher()?, HashSet::new());
        }
        let State::On(watcher, known) = &mut self.state else {
            return Ok(());
        };
        let folders = scan
            .folders()
            .map(|folder| scan.root.join(folder))
            .chain(scan.folders_of_git());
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
            report(&self.events, None);
        }
        *known = wanted;
        Ok(())
    }

    fn new_watcher(&self) -> notify::Result<RecommendedWatcher> {
        let (events, scans) = (self.events.clone(), self.scans.clone());
        let touches = Arc::clone(&self.touches);
        let on_event = move |event: notify::Result<Event>| {
            let is_left_out = |path: &PathBuf| match &*scans.borrow() {
                Some(Ok(scan)) => path
                    .strip_prefix(&scan.root)
                    .is_ok_and(|path| scan.leaves_out(path)),
                _ => false,
            };
            // A file of rules may ignore itself.
            let is_plain = |paths: &Vec<PathBuf>| {
                !paths.is_empty() && !paths.iter().any(|path| path.ends_with(".gitignore"))
            };
            let paths = event.ok().map(|event| event.paths).filter(is_plain);
            if !paths
                .as_ref()
                .is_some_and(|paths| paths.iter().all(is_left_out))
            {
                let (now, mut touches) = (FileTime::now(), touches.lock());
                paths
                    .iter()
                    .flatten()
                    .for_each(|path| touches.push_front((now, path.clone())));
                touches.truncate(PATHS_KEPT);
                report(&events, paths);
            }
        };
        RecommendedWatcher::new(
            on_event,
            Config::default().with_event_kinds(EventKindMask::CORE),
        )
    }
}

fn report(events: &watch::Sender<Option<Events>>, paths: Option<Vec<PathBuf>>) {
    events.send_modify(|events| {
        let earlier = events
            .take()
            .map_or(Some(Vec::new()), |events| events.paths);
        let all = earlier.zip(paths).map(|(mut all, paths)| {
            all.extend(paths);
            all.dedup();
            all
        });
        *events = Some(Events {
            latest: FileTime::now(),
            paths: all.filter(|all| all.len() <= PATHS_KEPT),
        });
    });
}
