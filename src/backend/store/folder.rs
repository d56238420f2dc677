//! The data folder: what is where, who may read it, and which server owns it.

use std::{
    fs::{self, File, TryLockError},
    io::{self, Write},
    os::unix::fs::{DirBuilderExt, OpenOptionsExt},
    path::{Path, PathBuf},
};

use anyhow::{Context, bail};
use atomic_write_file::{AtomicWriteFile, unix::OpenOptionsExt as _};
use serde::{Deserialize, Serialize};

use crate::backend::text;

#[derive(Clone)]
pub struct DataFolder(pub PathBuf);

/// How the command line reaches the running server. It is kept in the lock file.
#[derive(Serialize, Deserialize)]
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

    pub fn log(&self, run_id: &str) -> PathBuf {
        self.logs().join(run_id)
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
        let make =
            |folder| fs::DirBuilder::new().recursive(true).mode(0o700).create(folder).with_context(unusable);
        make(self.logs())?;
        let lock = open_private(&self.lock()).with_context(unusable)?;
        match lock.try_lock() {
            Err(TryLockError::WouldBlock) => bail!(
                "Another server already owns the data folder {}. Stop it, or set FORGE_DATA_DIR to another folder",
                self.0.display()
            ),
            locked => locked.with_context(unusable)?,
        }
        lock.set_len(0).with_context(unusable)?;
        let _ = fs::remove_dir_all(self.shell_scripts());
        make(self.shell_scripts())?;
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
                stage(&path, &format!("{key}\n")).and_then(AtomicWriteFile::commit).map(|()| key)
            }
        };
        key.with_context(|| format!("The key file {} cannot be used", path.display()))
    }
}

pub(super) fn open_private(path: &Path) -> io::Result<File> {
    File::options().write(true).create(true).truncate(false).mode(0o600).open(path)
}

/// Writes and syncs the next content of `path`. It takes the file's place on `commit`.
pub(super) fn stage(path: &Path, content: &str) -> io::Result<AtomicWriteFile> {
    // The rename would replace a symlink, so write where it leads, even if nothing is there yet.
    let mut target = path.to_owned();
    for _ in 0..40 {
        let Ok(link) = target.read_link() else { break };
        target = target.with_file_name("").join(link);
    }
    let mut file = AtomicWriteFile::options().preserve_mode(false).mode(0o600).open(target)?;
    file.write_all(content.as_bytes())?;
    file.sync_data()?;
    Ok(file)
}
