//! One command, from its start to its end.

use std::{
    io,
    path::PathBuf,
    pin::pin,
    process::Stdio,
    sync::Arc,
    time::{Duration, Instant},
};

use tokio::process::{Child, Command};

use super::{
    pipes::Pipes,
    shell::{Shell, Shells},
    tree,
};
use crate::{
    backend::clock,
    model::{log::Stream, run::Status, wording},
};

/// After the shell has exited, how long a process that still holds a pipe may print, and how much.
/// That catches the last words of `> >(tee log)`, without waiting for a server left in the background.
const LAST_WORDS: Duration = Duration::from_millis(50);
const LAST_WORDS_BYTES: usize = 2_000_000;

pub struct Job {
    pub id: String,
    pub command: String,
    pub folder: PathBuf,
    pub variables: Vec<(String, String)>,
    pub time_limit: Option<Duration>,
    pub terminal: bool,
}

pub struct Ending {
    pub status: Status,
    pub exit_code: Option<i32>,
    /// What would explain the ending to a person.
    pub notices: Vec<String>,
}

pub struct Running {
    pub started: Instant,
    job: Job,
    shell: Arc<Shell>,
    child: Child,
    pipes: Pipes,
}

impl Running {
    /// The error is the text for stderr.
    pub async fn start(job: Job, shells: &Arc<Shells>) -> Result<Self, String> {
        let folder = job.folder.clone();
        let refused = |error| format!("spawn bash in {}: {error}", folder.display());
        // A failed spawn does not say whether it missed the folder or the program.
        folder
            .join(".")
            .metadata()
            .map_err(|error| refused(format!("the project's folder cannot be used: {error}")))?;
        let shell = shells.get(&folder).await;
        let bash = shell.bash.clone();
        Self::spawn(job, shell).map_err(|error| refused(format!("{}: {error}", bash.display())))
    }

    fn spawn(job: Job, shell: Arc<Shell>) -> io::Result<Self> {
        let (pipes, [stdout, stderr]) = Pipes::open(job.terminal)?;
        let mut command = Command::new(&shell.bash);
        command.args(["--norc", "-c", "--", &job.command, "bash"]).current_dir(&job.folder);
        command
            .env_clear()
            .envs(&shell.variables)
            .envs(job.variables.iter().cloned())
            .env(tree::MARK, &job.id);
        if let Some(script) = &shell.script {
            command.envs(script.variables(&job.command));
        }
        if job.terminal {
            command.env("TERM", "xterm-256color");
        }
        tree::detach(command.stdin(Stdio::null()).stdout(stdout).stderr(stderr));
        Ok(Self { started: Instant::now(), child: command.spawn()?, job, shell, pipes })
    }

    pub fn pid(&self) -> Option<u32> {
        self.child.id()
    }

    /// Hands all output to `print` until the shell exits, its time is up, or `stop` gives a status.
    pub async fn finish(
        self,
        stop: impl Future<Output = Status>,
        mut print: impl FnMut(Stream, &str),
    ) -> Ending {
        let Self { job, shell, mut child, mut pipes, .. } = self;
        let mut ending = pin!(async {
            let leader = child.id();
            let stopped = tokio::select! {
                biased;
                _ = child.wait() => None,
                () = tokio::time::sleep(job.time_limit.unwrap_or(Duration::MAX)) => Some(Status::TimedOut),
                status = stop => Some(status),
            };
            if stopped.is_some() {
                tree::end(job.id.clone(), leader).await;
            }
            let exit_code = child.try_wait().ok().flatten().and_then(|exit| exit.code());
            (
                stopped.unwrap_or(if exit_code == Some(0) { Status::Succeeded } else { Status::Failed }),
                exit_code,
            )
        });
        let (status, exit_code) = loop {
            tokio::select! {
                ending = &mut ending => break ending,
                Some((stream, text)) = pipes.read() => print(stream, text),
            }
        };

        let patience = if pipes.is_threaded() { 20 * LAST_WORDS } else { LAST_WORDS };
        let (mut deadline, mut bytes) = (pin!(tokio::time::sleep(patience)), 0);
        while bytes < LAST_WORDS_BYTES {
            let read = tokio::select! {
                biased;
                read = pipes.read() => read,
                () = &mut deadline => None,
            };
            let Some((stream, text)) = read else { break };
            // Counting each read as a page also bounds the time that a slow, steady writer can take.
            bytes += text.len().max(4096);
            print(stream, text);
        }
        pipes.abandon();

        let hint = (exit_code == Some(127)).then(|| {
            let path = shell.variables.get(std::ffi::OsStr::new("PATH")).cloned().unwrap_or_default();
            format!(
                "Exit code 127 means that a program was not found. Install it, or the project's dependencies. If it is \
                 installed, add its folder to PATH in your login profile (~/.profile). PATH was {}",
                path.display()
            )
        });
        let limit = job.time_limit.filter(|_| status == Status::TimedOut).map(|limit| {
            format!(
                "Its timeout is {}. To give it longer, raise that in Settings or make it long-running.",
                wording::duration(clock::millis(limit))
            )
        });
        Ending {
            status,
            exit_code,
            notices: [shell.failure.clone(), hint, limit].into_iter().flatten().collect(),
        }
    }
}
