//! The data folder: what is where, who may read it, and which server owns it.

use std::{
    fs::{self, File, TryLockError},
    io::{self, Write},
    os::unix::fs::{DirBuilderExt, OpenOptionsExt},
    path::{Path, PathBuf},
};

use anyhow::{Context, bail};
use serde::{Deserialize, Serialize};
use tempfile::NamedTempFile;

use crate::{
    backend::{
        logging::{OrLog, remove_file_or_log},
        text,
    },
    model::ids::RunId,
};

pub(super) const STAGED: &str = ".quick-actions-saving-";

#[derive(Clone)]
pub struct DataFolder(pub PathBuf);

/// How the command line reaches the running server. It is kept in the lock file.
#[derive(Clone, Serialize, Deserialize)]
pub struct Contact {
    pub url: String,
    /// Good until the server stops.
    pub token: String,
}

impl DataFolder {
    pub fn actions(&self) -> PathBuf {
        self.0.join("quick-actions.json")
    }

    pub fn projects(&self) -> PathBuf {
        self.0.join("projects.json")
    }

    pub fn database(&self) -> PathBuf {
        self.0.join("quick-actions.db")
    }

    pub fn key(&self) -> PathBuf {
        self.0.join("api-key")
    }

    pub fn logs(&self) -> PathBuf {
        self.0.join("logs")
    }

    pub fn log(&self, run_id: &RunId) -> PathBuf {
        self.logs().join(run_id.as_str())
    }

    pub(super) fn snapshots(&self) -> PathBuf {
        self.0.join("snapshots")
    }

    pub fn shell_scripts(&self) -> PathBuf {
        self.0.join("shell-state")
    }

    fn lock(&self) -> PathBuf {
        self.0.join("server.lock")
    }

    /// Makes the folder, and owns it for as long as the returned file is open.
    pub fn claim(&self) -> anyhow::Result<File> {
        let unusable = || format!("The data folder {} cannot be written", self.0.display());
        let make = |folder| {
            fs::DirBuilder::new()
                .recursive(true)
                .mode(0o700)
                .create(folder)
                .with_context(unusable)
        };
        make(self.logs())?;
        let lock = open_private(&self.lock()).with_context(unusable)?;
        match lock.try_lock() {
            Err(TryLockError::WouldBlock) => bail!(
                "Another server already owns the data folder {}. Stop it, or set FORGE_DATA_DIR to another folder",
                self.0.display()
            ),
            locked => locked.with_context(unusable)?,
        }
        // What a server that was killed left behind.
        lock.set_len(0).with_context(unusable)?;
        make(self.shell_scripts())?;
        // A full disk must not keep the server from starting. Turns then keep no copies.
        make(self.snapshots()).or_log("the folder for snapshots was not made");
        for script in self
            .shell_scripts()
            .read_dir()
            .with_context(unusable)?
            .flatten()
        {
            remove_file_or_log(&script.path());
        }
        for entry in self.0.read_dir().with_context(unusable)?.flatten() {
            if entry.file_name().to_string_lossy().starts_with(STAGED) {
                remove_file_or_log(&entry.path());
            }
        }
        Ok(lock)
    }

    /// The running server, if there is one.
    pub fn contact(&self) -> Option<Contact> {
        let lock = File::open(self.lock()).ok()?;
        matches!(lock.try_lock_shared(), Err(TryLockError::WouldBlock))
            .then(|| serde_json::from_reader(lock).ok())?
    }

    /// The key in the folder, made on first use.
    pub fn read_key(&self, make: impl FnOnce() -> String) -> anyhow::Result<String> {
        let path = self.key();
        let key = match text::read(&path, 4096) {
            Ok(key) if !key.trim().is_empty() => Ok(key.trim().to_owned()),
            Err(error) if error.kind() != io::ErrorKind::NotFound => Err(error),
            _ => {
                let key = make();
                Staged::write(&path, &format!("{key}\n"))
                    .and_then(Staged::commit)
                    .map(|()| key)
            }
        };
        key.with_context(|| format!("The key file {} cannot be used", path.display()))
    }
}

pub(super) fn open_private(path: &Path) -> io::Result<File> {
    File::options()
        .write(true)
        .create(true)
        .truncate(false)
        .mode(0o600)
        .open(path)
}

/// The next content of a file, written and synced beside it.
pub(super) struct Staged {
    file: NamedTempFile,
    target: PathBuf,
}

impl Staged {
    pub fn write(path: &Path, content: &str) -> io::Result<Self> {
        // The rename would replace a symlink, so write where it leads, even if nothing is there
        // yet.
        let mut target = path.to_owned();
        for _ in 0..40 {
            let Ok(link) = target.read_link() else { break };
            target = target.with_file_name("").join(link);
        }
        let mut file = NamedTempFile::with_prefix_in(STAGED, target.with_file_name(""))?;
        file.write_all(content.as_bytes())?;
        file.as_file().sync_all()?;
        Ok(Self { file, target })
    }

    /// Takes the file's place at once, so that a check made just before still holds.
    pub fn commit(self) -> io::Result<()> {
        self.file.persist(&self.target)?;
        // It is saved by now, and must not be reported as failed.
        if let Err(error) =
            File::open(self.target.with_file_name("")).and_then(|folder| folder.sync_all())
        {
            tracing::warn!(%error, "a folder could not be synced");
        }
        Ok(())
    }
}
