//! What the data folder does about a full disk.

use std::{
    collections::HashMap,
    fs,
    io::{self, Write},
    path::PathBuf,
};

use tempfile::NamedTempFile;

use super::folder::{DataFolder, STAGED, open_private};
use crate::{
    backend::logging::{OrLog, remove_file_or_log},
    model::{
        ids::RunId,
        outcome::{Outcome, Status},
    },
};

/// Room that is set aside for deletes, since SQLite must write in order to delete.
pub const RESERVE_BYTES: usize = 2_000_000;
const PROBE_BYTES: usize = 65_536;
const ENDED: &str = ".ended ";

/// How a run ended, when the database could not be told. It is the name of an empty file, which
/// takes no room.
pub struct NotedEnding {
    pub outcome: Outcome,
    pub duration_ms: u64,
}

impl NotedEnding {
    fn read(note: &str) -> Option<Self> {
        let mut words = note.split(' ');
        let status = Status::with_key(words.next()?)?;
        let duration_ms = words.next()?.parse().ok()?;
        let exit_code = words.next().and_then(|code| code.parse().ok());
        Some(Self {
            outcome: Outcome::new(status, exit_code),
            duration_ms,
        })
    }
}

impl DataFolder {
    fn reserve(&self) -> PathBuf {
        self.0.join("reserve")
    }

    pub(super) fn free_bytes(&self) -> u64 {
        rustix::fs::statvfs(&self.0)
            .map_or(u64::MAX, |disk| disk.f_bavail.saturating_mul(disk.f_frsize))
    }

    /// Whether there is room for this much that the app can do without.
    pub fn can_spare(&self, bytes: u64) -> bool {
        self.free_bytes() / 10 > bytes + RESERVE_BYTES as u64
    }

    /// It is gone when it is closed, also by a crash.
    pub fn nameless_file(&self) -> Option<fs::File> {
        tempfile::tempfile_in(self.logs()).or_log("a temporary file was not made")
    }

    pub fn check_room(&self) -> io::Result<()> {
        NamedTempFile::with_prefix_in(STAGED, &self.0)?
            .as_file()
            .write_all(&vec![0; PROBE_BYTES])
    }

    /// Room for the database's copy, and for the write-ahead log that the copy goes through.
    pub fn has_room_to_scrub(&self, bytes_in_use: u64) -> bool {
        self.free_bytes() > 2 * bytes_in_use
    }

    /// Sets room aside, unless that would itself fill the disk.
    pub fn keep_reserve(&self) {
        if !self.reserve().exists() && self.free_bytes() > 3 * RESERVE_BYTES as u64 {
            // Not zeros, which a compressing file system would store in no room.
            let filler = std::iter::repeat_with(|| uuid::Uuid::new_v4().into_bytes())
                .take(RESERVE_BYTES / 16 / 8);
            let filler = filler.flatten().collect::<Vec<_>>().repeat(8);
            if open_private(&self.reserve())
                .and_then(|mut file| file.write_all(&filler))
                .or_log("no room was set aside")
                .is_none()
            {
                self.release_reserve();
            }
        }
    }

    pub fn release_reserve(&self) {
        remove_file_or_log(&self.reserve());
    }

    fn ending_note(&self, run_id: &RunId, ending: &NotedEnding) -> PathBuf {
        let code = ending
            .outcome
            .exit_code()
            .map_or_default(|code| format!(" {code}"));
        self.0.join(format!(
            "{run_id}{ENDED}{} {}{code}",
            ending.outcome.status().key(),
            ending.duration_ms
        ))
    }

    pub fn note_ending(&self, run_id: &RunId, ending: &NotedEnding) -> io::Result<()> {
        open_private(&self.ending_note(run_id, ending)).map(drop)
    }

    pub fn forget_ending(&self, run_id: &RunId, ending: &NotedEnding) {
        remove_file_or_log(&self.ending_note(run_id, ending));
    }

    /// By the id of the run.
    pub fn noted_endings(&self) -> HashMap<RunId, NotedEnding> {
        let files = self.0.read_dir().into_iter().flatten().flatten();
        let noted = |file: fs::DirEntry| {
            let name = file.file_name().into_string().ok()?;
            let (run_id, note) = name.split_once(ENDED)?;
            Some((run_id.into(), NotedEnding::read(note)?))
        };
        files.filter_map(noted).collect()
    }
}
