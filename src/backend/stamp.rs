//! Tells whether a file has changed, without reading it.

use std::{
    os::unix::fs::MetadataExt,
    path::Path,
    time::{Duration, SystemTime},
};

/// File times move in ticks, so a second write within one tick can leave them as they were.
const TICK: Duration = Duration::from_millis(20);

/// A missing file has a stamp too, so that its arrival is a change.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Stamp(Option<Times>);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Times {
    inode: u64,
    size: u64,
    changed: (i64, i64),
    modified: SystemTime,
}

impl Times {
    fn is_younger_than(self, limit: Duration) -> bool {
        self.modified.elapsed().is_ok_and(|age| age < limit)
    }
}

impl Stamp {
    pub fn of(path: &Path) -> Self {
        Self(path.metadata().ok().map(|file| Times {
            inode: file.ino(),
            size: file.size(),
            changed: (file.ctime(), file.ctime_nsec()),
            modified: file.modified().unwrap_or(SystemTime::UNIX_EPOCH),
        }))
    }

    pub fn is_just_emptied(self) -> bool {
        self.0
            .is_some_and(|times| times.size == 0 && times.is_younger_than(10 * TICK))
    }

    /// Whether any write from now on is sure to give another stamp.
    pub fn is_settled(self) -> bool {
        self.0.is_none_or(|times| !times.is_younger_than(TICK))
    }
}
