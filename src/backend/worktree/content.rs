//! What one file holds, and when that changed.

use std::{
    fs::{self, File, Metadata},
    io::{self, Read},
    os::unix::{
        ffi::OsStringExt,
        fs::{MetadataExt, OpenOptionsExt},
    },
    path::Path,
    sync::LazyLock,
    time::{SystemTime, UNIX_EPOCH},
};

use rustix::fs::FileType;
use serde::{Deserialize, Serialize};

use crate::{backend::git::ObjectId, model::limits};

/// Snapshots store it, so add fields with defaults and never rename one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Version {
    pub content: Content,
    /// With the file's type.
    pub mode: u32,
    pub size: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Content {
    /// Of its bytes, or of a symlink's target.
    Known(ObjectId),
    /// It is too large, or cannot be read. The time of its last write stands for it.
    Unread(FileTime),
}

impl Version {
    pub fn of(path: &Path, facts: &Facts, is_sha256: bool) -> Self {
        let bytes = (facts.size <= limits::KEPT_FILE_BYTES)
            .then(|| read(path, facts.mode).ok())
            .flatten();
        facts.with(bytes.map_or(Content::Unread(facts.written), |bytes| {
            Content::Known(ObjectId::of(&bytes, is_sha256))
        }))
    }

    pub fn id(&self) -> Option<ObjectId> {
        match self.content {
            Content::Known(id) => Some(id),
            Content::Unread(_) => None,
        }
    }

    pub fn is_symlink(&self) -> bool {
        is_symlink(self.mode)
    }

    /// The file's bytes, if it still has this version's.
    pub fn read_from(&self, path: &Path) -> Option<Vec<u8>> {
        let id = self.id()?;
        read(path, self.mode)
            .ok()
            .filter(|bytes| ObjectId::of(bytes, id.is_sha256()) == id)
    }
}

#[allow(clippy::useless_conversion, reason = "a mode has 16 bits on macOS")]
fn is_symlink(mode: u32) -> bool {
    mode.try_into()
        .is_ok_and(|mode| FileType::from_raw_mode(mode) == FileType::Symlink)
}

fn read(path: &Path, mode: u32) -> io::Result<Vec<u8>> {
    if is_symlink(mode) {
        return Ok(fs::read_link(path)?.into_os_string().into_vec());
    }
    read_file(path)
}

pub(super) fn read_file(path: &Path) -> io::Result<Vec<u8>> {
    // It may have become a link or a pipe since it was listed.
    let file = File::options()
        .read(true)
        .custom_flags(libc::O_NOFOLLOW | libc::O_NONBLOCK)
        .open(path)?;
    let mut bytes = Vec::new();
    file.take(limits::KEPT_FILE_BYTES + 1)
        .read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// What can be known of a file without reading it.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Facts {
    pub mode: u32,
    pub size: u64,
    pub written: FileTime,
    /// Of its bytes, mode or name. No program can set this.
    pub changed: FileTime,
    /// It knows a file again under another name.
    pub inode: u64,
}

impl Facts {
    pub fn of(file: &Metadata) -> Self {
        Self {
            mode: file.mode(),
            size: file.size(),
            written: FileTime::new(file.mtime(), file.mtime_nsec()),
            changed: FileTime::changed(file),
            inode: file.ino(),
        }
    }

    pub fn with(&self, content: Content) -> Version {
        Version {
            content,
            mode: self.mode,
            size: self.size,
        }
    }
}

/// Nanoseconds since 1970, as a file system counts them.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
pub struct FileTime(pub(super) i64);

impl FileTime {
    /// No later write has an earlier time. The system's clock cannot promise that, since file times
    /// lag it by up to a tick.
    pub fn now() -> Self {
        static MARKER: LazyLock<io::Result<File>> = LazyLock::new(tempfile::tempfile);
        let touched = || {
            let marker = MARKER.as_ref().ok()?;
            // From Linux 6.13 on, a file whose time has been read gets an exact one if it would
            // otherwise get the same again.
            for _ in 0..2 {
                marker.metadata().ok()?;
                marker.set_modified(UNIX_EPOCH).ok()?;
            }
            Some(Self::changed(&marker.metadata().ok()?))
        };
        touched().unwrap_or_else(|| Self::from(SystemTime::now()).less_ms(10))
    }

    fn new(seconds: i64, nanos: i64) -> Self {
        Self(seconds.saturating_mul(1_000_000_000).saturating_add(nanos))
    }

    pub(super) fn changed(file: &Metadata) -> Self {
        Self::new(file.ctime(), file.ctime_nsec())
    }

    pub(super) fn less_ms(self, ms: i64) -> Self {
        Self(self.0 - ms * 1_000_000)
    }
}

impl From<SystemTime> for FileTime {
    fn from(time: SystemTime) -> Self {
        Self(
            time.duration_since(UNIX_EPOCH)
                .map_or(0, |since| since.as_nanos().try_into().unwrap_or(i64::MAX)),
        )
    }
}
