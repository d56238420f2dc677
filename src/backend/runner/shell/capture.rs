//! Starts a shell with nobody to answer it, and reads the state that it prints.

use std::{
    collections::HashMap,
    ffi::{OsStr, OsString},
    os::unix::ffi::{OsStrExt, OsStringExt},
    path::{Path, PathBuf},
    process::{ExitStatus, Stdio},
    time::Duration,
};

use bstr::ByteSlice;
use tokio::{
    io::{AsyncBufReadExt, AsyncReadExt, BufReader},
    process::{Child, Command},
};

use super::{Shells, leftovers::Leader};
use crate::{
    backend::runner::{environment::Variables, process, tree},
    model::ids::JobId,
};

const SIZE_LIMIT: u64 = 16_000_000;
/// These describe the shell that was captured, and the next one sets its own.
const PER_SHELL: [&str; 8] = [
    "_",
    "PWD",
    "OLDPWD",
    "SHLVL",
    "SHELLOPTS",
    "BASHOPTS",
    "PROMPT_COMMAND",
    "GPG_TTY",
];
/// What a capture is given, and a command is not.
const WHILE_CAPTURING: [(&str, &str); 5] = [
    ("QUICK_ACTIONS_CAPTURE", include_str!("inherited.bash")),
    // A file that runs `exec tmux` first looks whether it is inside already. tmux takes this
    // for its socket and would replace what is there, so it is in a folder that does not exist.
    ("TMUX", "/nonexistent/quick-actions/tmux,0,0"),
    ("STY", "0"),
    ("ZELLIJ", "0"),
    // `ssh-add` would open a window to ask.
    ("SSH_ASKPASS_REQUIRE", "never"),
];

/// What `capture.bash` and `inherited.bash` printed.
#[derive(Default)]
pub struct Dump {
    sections: HashMap<String, Vec<Vec<u8>>>,
    pub exports: Variables,
}

impl Dump {
    pub fn entries(&self, section: &str) -> impl Iterator<Item = String> {
        let entries = self.sections.get(section).into_iter().flatten();
        entries.map(|entry| entry.to_str_lossy().into_owned())
    }

    pub fn text(&self, section: &str) -> String {
        self.entries(section).collect()
    }

    pub fn files_read(&self, started_in: &Path) -> Vec<PathBuf> {
        let files = self.text("files");
        let files = files.lines().map(|file| started_in.join(file));
        files.filter(|file| file.is_file()).collect()
    }

    /// Of a section whose entries are `NAME=value`.
    pub fn variables(&self, section: &str) -> Variables {
        let entries = self.sections.get(section).into_iter().flatten();
        let pairs = entries.filter_map(|entry| entry.split_once_str("="));
        pairs
            .map(|(name, value)| {
                (
                    OsStr::from_bytes(name).into(),
                    OsString::from_vec(value.into()),
                )
            })
            .collect()
    }
}

#[derive(thiserror::Error, Debug)]
pub enum Failure {
    #[error("it did not finish in {} s", .0.as_secs())]
    Slow(Duration),
    #[error("it exited before its end; skip that line when QUICK_ACTIONS_CAPTURE is set")]
    Exited(ExitStatus),
    #[error(transparent)]
    Io(#[from] std::io::Error),
}

pub struct Capture<'a> {
    pub command: Command,
    pub folder: &'a Path,
    pub variables: &'a Variables,
    pub time_limit: Duration,
    pub stderr: Stdio,
    /// Whose leftovers it is compared with: a project's, or with `None` the profile's.
    pub owner: Option<&'a Path>,
    /// The run that it is for. After a crash, its processes are then ended with that run's.
    pub job: Option<JobId>,
}

impl Shells {
    /// Bash, to evaluate `load` and then print all of its state.
    pub(super) fn bash_loading(&self, flags: &[&str], load: &str) -> Command {
        let mut command = Command::new(&self.bash);
        command.args(["--noprofile", "--norc"]).args(flags);
        command.args(["-c", include_str!("capture.bash"), "bash", load]);
        command
    }

    pub(super) async fn capture(&self, mut capture: Capture<'_>) -> Result<Dump, Failure> {
        let job = capture
            .job
            .unwrap_or_else(|| uuid::Uuid::new_v4().to_string().into());
        let command = &mut capture.command;
        command.current_dir(capture.folder).env_clear();
        command.envs(capture.variables).envs(WHILE_CAPTURING);
        command.env(tree::MARK, job.as_str());
        command
            .stdin(Stdio::null())
            .stdout(Stdio::piped())
            .stderr(capture.stderr);
        process::detach(command);
        let mut child = command.spawn()?;
        let leader = child.id().and_then(Leader::of);
        let group = process::KillOnDrop::new(child.id());

        let read = tokio::time::timeout(capture.time_limit, read(&mut child)).await;
        let mut dump = read.unwrap_or(Err(Failure::Slow(capture.time_limit)));
        let mut none = Variables::new();
        let exports = if let Ok(dump) = &mut dump {
            group.spare();
            &mut dump.exports
        } else {
            drop(group);
            &mut none
        };
        self.leftovers
            .thin_out(&job, leader, capture.owner, exports)
            .await;
        exports.retain(|name, value| {
            let is_given = |(own, given): &(&str, &str)| name == own && value == given;
            name != tree::MARK
                && !PER_SHELL.iter().any(|own| name == own)
                && !WHILE_CAPTURING.iter().any(is_given)
        });
        dump
    }
}

/// Reads to the last section, not to the end: a daemon may have been left holding the pipe.
async fn read(child: &mut Child) -> Result<Dump, Failure> {
    let output = child.stdout.take().expect("it is piped");
    let mut entries = BufReader::new(output.take(SIZE_LIMIT)).split(0);
    let mut dump = Dump::default();
    let mut section = String::new();
    while section != "end" {
        let entry = tokio::select! {
            biased;
            Ok(Some(entry)) = entries.next_segment() => entry,
            exit = exit_of(child) => return Err(Failure::Exited(exit?)),
        };
        match entry.strip_prefix(b"=") {
            None if entry.is_empty() => {}
            Some(name) => section = name.to_str_lossy().into_owned(),
            None => dump
                .sections
                .entry(section.clone())
                .or_default()
                .push(entry),
        }
    }
    child.wait().await?;
    dump.exports = dump.variables("exports");
    Ok(dump)
}

/// A moment after the exit, so that what it printed last is read first.
async fn exit_of(child: &mut Child) -> std::io::Result<ExitStatus> {
    let exit = child.wait().await;
    tokio::time::sleep(Duration::from_millis(20)).await;
    exit
}
