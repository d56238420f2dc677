//! Runs git so that it only reads.

use std::{
    ffi::{OsStr, OsString},
    io::{self, BufRead, BufReader, Read, Write},
    os::unix::{
        ffi::{OsStrExt, OsStringExt},
        process::CommandExt,
    },
    path::{Path, PathBuf},
    process::{Command, Stdio},
    sync::Arc,
};

use bstr::ByteSlice;
use tempfile::TempDir;

use crate::{backend::config::Config, model::wording};

/// A partial clone would fetch what it lacks, through programs that it names.
const READ_ONLY: [(&str, &str); 3] = [
    ("GIT_OPTIONAL_LOCKS", "0"),
    ("GIT_NO_LAZY_FETCH", "1"),
    ("GIT_ALLOW_PROTOCOL", ""),
];
const RUNS_NOTHING: [(&str, &str); 2] = [("core.fsmonitor", ""), ("core.hooksPath", "/dev/null")];
/// The others would point it at another repository, as they do when a hook starts the server.
const KEPT_VARIABLES: [&str; 3] = [
    "GIT_CONFIG_GLOBAL",
    "GIT_CONFIG_SYSTEM",
    "GIT_CONFIG_NOSYSTEM",
];

#[derive(Clone)]
pub struct Git {
    program: PathBuf,
    folder: PathBuf,
    settings: Vec<(Vec<u8>, &'static str)>,
    /// The list of the stores of objects that it reads beside its own.
    borrowed: Option<OsString>,
    own_objects: Option<Arc<TempDir>>,
}

impl Git {
    pub fn in_folder(folder: &Path) -> io::Result<Self> {
        Ok(Self {
            program: which::which_global("git")
                .map_err(|_| io::Error::other("git is not on the server's PATH"))?,
            folder: folder.into(),
            settings: RUNS_NOTHING.map(|(key, value)| (key.into(), value)).into(),
            borrowed: None,
            own_objects: None,
        })
    }

    pub fn also_reading(self, stores: &[PathBuf]) -> Self {
        let quoted = |store: &PathBuf| {
            let escaped = store
                .as_os_str()
                .as_bytes()
                .replace("\\", "\\\\")
                .replace("\"", "\\\"");
            [b"\"", &escaped[..], b"\":"].concat()
        };
        Self {
            borrowed: Some(OsString::from_vec(stores.iter().flat_map(quoted).collect())),
            ..self
        }
    }

    /// Its own store of objects is then an empty one, which goes with it.
    pub fn writing_elsewhere(self) -> io::Result<Self> {
        Ok(Self {
            own_objects: Some(TempDir::new()?.into()),
            ..self
        })
    }

    /// For a command that may read a file of the work tree, which it would pass through a filter.
    pub fn without_filters(&self) -> io::Result<Self> {
        let keys = self.output(
            &["config", "-z", "--name-only", "--get-regexp", r"^filter\."],
            &[],
        )?;
        let off = records(&keys).map(|key| (key.to_vec(), ""));
        Ok(Self {
            settings: self.settings.iter().cloned().chain(off).collect(),
            ..self.clone()
        })
    }

    pub fn output(&self, arguments: &[&str], input: &[u8]) -> io::Result<Vec<u8>> {
        let mut output = Vec::new();
        self.read(arguments, input, |from| {
            from.read_to_end(&mut output).map(drop)
        })?;
        Ok(output)
    }

    /// Exit code 1 is git's "no", and not a failure.
    pub fn read(
        &self,
        arguments: &[&str],
        input: &[u8],
        read: impl FnOnce(&mut dyn BufRead) -> io::Result<()>,
    ) -> io::Result<()> {
        let (output, to_output) = io::pipe()?;
        let (mut errors, to_errors) = io::pipe()?;
        let (from_input, mut to_input) = io::pipe()?;
        let mut child = self
            .command()
            .args(arguments)
            .stdin::<Stdio>(from_input.into())
            .stdout(to_output)
            .stderr(to_errors)
            .spawn()?;
        let mut complaint = Vec::new();
        let outcome = std::thread::scope(|scope| {
            scope.spawn(move || to_input.write_all(input));
            scope.spawn(|| errors.read_to_end(&mut complaint));
            read(&mut BufReader::new(output))
        });
        if matches!(child.wait()?.code(), Some(0 | 1)) {
            return outcome;
        }
        let complaint = String::from_utf8_lossy(&complaint);
        let cause = complaint
            .lines()
            .find_map(|line| line.strip_prefix("fatal: "))
            .unwrap_or(complaint.trim());
        Err(io::Error::other(format!(
            "git failed: {}",
            wording::shorten(cause, 300)
        )))
    }

    fn command(&self) -> Command {
        let is_kept = |name: &OsStr| {
            !name.as_bytes().starts_with(b"GIT_") || KEPT_VARIABLES.iter().any(|kept| name == *kept)
        };
        let mut command = Command::new(&self.program);
        command
            .current_dir(&self.folder)
            .process_group(0)
            .env_clear()
            .envs(Config::environment().filter(|(name, _)| is_kept(name)))
            .envs(READ_ONLY)
            .env("GIT_CONFIG_COUNT", self.settings.len().to_string());
        command
            .envs(
                self.borrowed
                    .iter()
                    .map(|list| ("GIT_ALTERNATE_OBJECT_DIRECTORIES", list)),
            )
            .envs(
                self.own_objects
                    .iter()
                    .map(|own| ("GIT_OBJECT_DIRECTORY", own.path())),
            );
        // Unlike `-c`, these take a filter whose name holds a `=`.
        for (number, (key, value)) in self.settings.iter().enumerate() {
            command
                .env(format!("GIT_CONFIG_KEY_{number}"), OsStr::from_bytes(key))
                .env(format!("GIT_CONFIG_VALUE_{number}"), value);
        }
        command
    }

    /// An older git passes over the settings above without a word.
    pub fn require_settings(&self) -> io::Result<()> {
        let (key, value) = RUNS_NOTHING[1];
        if self.output(&["config", key], &[])?.trim_ascii() == value.as_bytes() {
            Ok(())
        } else {
            Err(io::Error::other("git is older than version 2.31"))
        }
    }
}

/// Of output that was asked for with `-z`.
pub fn records(output: &[u8]) -> impl Iterator<Item = &[u8]> {
    output
        .split(|byte| *byte == 0)
        .filter(|record| !record.is_empty())
}

pub fn path(bytes: &[u8]) -> &Path {
    Path::new(OsStr::from_bytes(bytes))
}
