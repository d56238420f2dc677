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
    last_words::{self, Leftover},
    pipes::Pipes,
    process,
    shell::{Shell, Shells},
    tree::{self, Origin},
};
use crate::{
    backend::clock,
    model::{
        ids::JobId,
        log::Stream,
        outcome::{Cutoff, Outcome, Status},
        run::Daemon,
        wording,
    },
};

const LEFT_BEHIND: &str = "A process in the background still had the output when the command ended. What it had not printed by then is omitted.";

pub struct Job {
    pub id: JobId,
    pub command: String,
    pub folder: PathBuf,
    pub variables: Vec<(String, String)>,
    pub time_limit: Option<Duration>,
    pub terminal: bool,
}

pub struct Ending {
    pub outcome: Outcome,
    /// What would explain the ending to a person.
    pub notices: Vec<String>,
    /// A process that it left was still printing.
    pub was_cut: bool,
    pub daemons: Vec<Daemon>,
}

impl Ending {
    /// For a command that never got a process.
    pub fn before_start(outcome: Outcome) -> Self {
        Self {
            outcome,
            notices: Vec::new(),
            was_cut: false,
            daemons: Vec::new(),
        }
    }
}

pub struct Running {
    pub started: Instant,
    pub origin: Origin,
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
        // A failed spawn does not say whether it missed the folder or the program, and on a mount
        // that hangs it would block the runtime.
        tokio::fs::metadata(folder.join("."))
            .await
            .map_err(|error| refused(format!("the project's folder cannot be used: {error}")))?;
        let shell = shells.get(&folder).await;
        let bash = shell.bash.clone();
        Self::spawn(job, shell).map_err(|error| refused(format!("{}: {error}", bash.display())))
    }

    fn spawn(job: Job, shell: Arc<Shell>) -> io::Result<Self> {
        let (pipes, [stdout, stderr]) = Pipes::open(job.terminal)?;
        let mut command = Command::new(&shell.bash);
        command
            .args(["--norc", "-c", "--", &job.command, "bash"])
            .current_dir(&job.folder);
        command
            .env_clear()
            .envs(&shell.variables)
            .envs(job.variables.iter().cloned())
            .env(tree::MARK, job.id.as_str());
        if let Some(script) = &shell.script {
            command.envs(script.variables(&job.command));
        }
        if job.terminal {
            command.env("TERM", "xterm-256color");
        }
        let outputs = [&stdout, &stderr]
            .into_iter()
            .filter_map(process::own_file)
            .collect();
        process::detach(command.stdin(Stdio::null()).stdout(stdout).stderr(stderr));
        let started = Instant::now();
        let child = command.spawn()?;
        Ok(Self {
            started,
            origin: Origin::new(child.id(), outputs),
            child,
            job,
            shell,
            pipes,
        })
    }

    pub fn shell(&self) -> &Shell {
        &self.shell
    }

    pub fn pid(&self) -> Option<u32> {
        self.child.id()
    }

    /// Hands all output to `print` until the shell exits, its time is up, or `stop` resolves.
    pub async fn finish(
        self,
        stop: impl Future<Output = Cutoff>,
        mut print: impl FnMut(Stream, &str),
    ) -> Ending {
        let Self {
            job,
            shell,
            mut child,
            mut pipes,
            origin,
            ..
        } = self;
        let leader = child.id();
        let mut time_limit = pin!(tokio::time::sleep(job.time_limit.unwrap_or(Duration::MAX)));
        let completed = async {
            tokio::select! {
                biased;
                () = &mut time_limit => return Err(Cutoff::Timeout),
                _ = pipes.read_during(child.wait(), &mut print) => {}
            }
            // The command has ended in time. Now the limit only ends the wait for its output.
            tokio::select! {
                leftover = last_words::read(&mut pipes, leader, &mut print) => Ok(leftover),
                () = time_limit => Ok(Leftover::Busy),
            }
        };
        let completion = tokio::select! {
            biased;
            by = stop => Err(by),
            completion = completed => completion,
        };
        let mut daemons = Vec::new();
        let mut leftover = completion.unwrap_or(Leftover::Nobody);
        if completion.is_err() {
            daemons = pipes
                .read_during(tree::end(&job.id, child.id(), origin), &mut print)
                .await;
            leftover = last_words::read(&mut pipes, None, &mut print).await;
        }
        pipes.abandon();
        let exit_code = child.try_wait().ok().flatten().and_then(|exit| exit.code());
        let outcome = match completion {
            Ok(_) => exit_code.map_or(Outcome::Signalled, Outcome::Exited),
            Err(by) => Outcome::CutShort { by, exit_code },
        };

        let hint = (exit_code == Some(127)).then(|| {
            let path = shell.variables.get(std::ffi::OsStr::new("PATH")).cloned().unwrap_or_default();
            format!(
                "Exit code 127 means that a program was not found. Install it, or the project's dependencies. If it is \
                 installed, add its folder to PATH in your login profile (~/.profile). PATH was {}",
                path.display()
            )
        });
        let limit = job.time_limit.filter(|_| outcome.status() == Status::TimedOut).map(|limit| {
            format!(
                "Its timeout is {}. To give it longer, raise that in Settings or make it long-running.",
                wording::duration(clock::millis(limit))
            )
        });
        let left_behind = (leftover != Leftover::Nobody).then(|| LEFT_BEHIND.to_owned());
        Ending {
            outcome,
            notices: [shell.failure.clone(), hint, limit, left_behind]
                .into_iter()
                .flatten()
                .collect(),
            was_cut: leftover == Leftover::Busy,
            daemons,
        }
    }
}
