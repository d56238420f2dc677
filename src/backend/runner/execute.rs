//! One command, from its start to its end.

use std::{
    ffi::OsStr,
    io,
    os::unix::process::ExitStatusExt,
    path::PathBuf,
    pin::pin,
    sync::Arc,
    time::{Duration, Instant},
};

use tokio::process::{Child, Command};

use super::{
    environment::TERM,
    last_words::{self, Family, Leftover},
    pipes::{Pipes, Sink},
    process,
    shell::{Shell, Shells},
    signal,
    tree::{self, Origin},
    wiring::{Input, Stdin, Wiring},
};
use crate::{
    backend::clock,
    model::{
        ids::JobId,
        outcome::{Cutoff, Outcome},
        run::Daemon,
        wording,
    },
};

const LEFT_BEHIND: &str = "A process in the background still had the output when the command ended. What it had not printed by then is omitted.";

const SETUP_FAILED: &str =
    "The command did not run, since the project's set-up failed. Settings → Project has it.\n";

/// Stands where a terminal's own shell would. It makes the command a job, and takes the terminal
/// back afterwards: else the system would hang up on all that the command left in the background.
const TERMINAL_OWNER: &str = r#"exec 3>&2 2>/dev/null; "$@" 2>&3 3>&-; exit"#;

pub struct Job {
    pub id: JobId,
    pub command: String,
    pub arguments: Vec<String>,
    pub folder: PathBuf,
    /// The project's set-up line.
    pub setup: Option<String>,
    pub variables: Vec<(String, String)>,
    pub time_limit: Option<Duration>,
    pub terminal: bool,
    pub stdin: Stdin,
}

/// Why a command never got a process.
pub struct Refusal {
    /// `Exited` if the set-up has.
    pub outcome: Outcome,
    /// For stderr.
    pub message: String,
}

pub struct Ending {
    pub outcome: Outcome,
    /// What would explain the ending to a person.
    pub notices: Vec<String>,
    /// A process that it left was still printing.
    pub was_cut: bool,
    pub daemons: Vec<Daemon>,
    /// The name of the signal that it died of by itself.
    pub signal: Option<String>,
    pub setup_failed: bool,
}

impl Ending {
    /// For a command that never got a process.
    pub fn before_start(outcome: Outcome) -> Self {
        Self {
            outcome,
            notices: Vec::new(),
            was_cut: false,
            daemons: Vec::new(),
            signal: None,
            setup_failed: matches!(outcome, Outcome::Exited(_)),
        }
    }
}

pub struct Running {
    pub started: Instant,
    pub origin: Origin,
    pub input: Option<Input>,
    input_file: Option<PathBuf>,
    job: Job,
    shell: Arc<Shell>,
    child: Child,
    pipes: Pipes,
}

impl Running {
    pub async fn start(job: Job, shells: &Arc<Shells>) -> Result<Self, Refusal> {
        let folder = job.folder.clone();
        let refused = |error| Refusal {
            outcome: Outcome::NotStarted,
            message: format!("spawn bash in {}: {error}", folder.display()),
        };
        // A failed spawn does not say whether it missed the folder or the program, and on a mount
        // that hangs it would block the runtime.
        tokio::fs::metadata(folder.join("."))
            .await
            .map_err(|error| refused(format!("the project's folder cannot be used: {error}")))?;
        let login = shells.login(&folder).await;
        let shell = shells
            .set_up_over(&login, &folder, job.setup.as_deref(), Some(job.id.clone()))
            .await;
        let shell = shell.map_err(|failure| Refusal {
            outcome: Outcome::Exited(failure.exit_code),
            message: failure.printed + SETUP_FAILED,
        })?;
        Self::spawn(job, shell, shells)
            .map_err(|error| refused(format!("{}: {error}", shells.bash.display())))
    }

    fn spawn(job: Job, shell: Arc<Shell>, shells: &Shells) -> io::Result<Self> {
        let takes_keys = job.stdin == Stdin::Keys;
        let mut command = Command::new(&shells.bash);
        if takes_keys {
            // With `-p` it reads no script and no function from the environment.
            command.args(["--norc", "-p", "-m", "-c", TERMINAL_OWNER, "bash"]);
            // It also drops this one, so that is put back.
            if let Some(path) = shell.variables.get(OsStr::new("CDPATH")) {
                command
                    .arg("/usr/bin/env")
                    .arg([OsStr::new("CDPATH"), path].join("=".as_ref()));
            }
            command.arg(&shells.bash);
            process::attach_to_terminal(&mut command);
        } else {
            process::detach(&mut command);
        }
        command
            .args(["--norc", "-c", "--", &job.command, "bash"])
            .args(&job.arguments)
            .current_dir(&job.folder)
            .env_clear()
            .envs(&shell.variables)
            .envs(shells.policy.unattended(takes_keys))
            .envs(job.variables.iter().cloned())
            .envs(job.terminal.then_some(TERM))
            .env("PWD", &job.folder)
            .env(tree::MARK, job.id.as_str());
        if let Some(script) = &shell.script {
            command.envs(script.variables(&job.command));
        }
        let wiring = Wiring::open(job.terminal, job.stdin)?;
        let [stdin, stdout, stderr] = wiring.ends;
        let started = Instant::now();
        let child = command.stdin(stdin).stdout(stdout).stderr(stderr).spawn()?;
        let origin = Origin::new(child.id(), wiring.output_files);
        Ok(Self {
            started,
            origin: if takes_keys {
                origin.leading_session()
            } else {
                origin
            },
            input: wiring.input,
            input_file: wiring.input_file,
            child,
            job,
            shell,
            pipes: wiring.pipes,
        })
    }

    pub fn shell(&self) -> &Shell {
        &self.shell
    }

    pub fn pid(&self) -> Option<u32> {
        self.child.id()
    }

    /// Hands all output to `sink` until the shell exits, its time is up, or `stop` resolves.
    pub async fn finish(self, stop: impl Future<Output = Cutoff>, sink: &impl Sink) -> Ending {
        let Self {
            job,
            shell,
            mut child,
            mut pipes,
            origin,
            input_file,
            ..
        } = self;
        let family = child.id().map(|leader| Family {
            leader,
            input: input_file,
            command: job.command.clone(),
        });
        let mut time_limit = pin!(tokio::time::sleep(job.time_limit.unwrap_or(Duration::MAX)));
        let completed = async {
            tokio::select! {
                biased;
                () = &mut time_limit => return Err(Cutoff::Timeout),
                _ = pipes.read_during(child.wait(), sink) => {}
            }
            // The command has ended in time. Now the limit only ends the wait for its output.
            tokio::select! {
                leftover = last_words::read(&mut pipes, family, sink) => Ok(leftover),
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
                .read_during(tree::end(&job.id, child.id(), origin), sink)
                .await;
            leftover = last_words::read(&mut pipes, None, sink).await;
        }
        pipes.abandon();
        let exit = child.try_wait().ok().flatten();
        let exit_code = exit.and_then(|exit| exit.code());
        let outcome = match completion {
            Ok(_) => exit_code.map_or(Outcome::Signalled, Outcome::Exited),
            Err(by) => Outcome::CutShort { by, exit_code },
        };

        let signal = exit
            .and_then(|exit| exit.signal())
            .filter(|_| completion.is_ok());
        let left_behind = (leftover != Leftover::Nobody).then(|| LEFT_BEHIND.to_owned());
        Ending {
            outcome,
            notices: shell
                .notices()
                .chain(explain(outcome, &job, &shell))
                .chain(left_behind)
                .collect(),
            signal: signal.map(signal::name),
            setup_failed: false,
            was_cut: leftover == Leftover::Busy,
            daemons,
        }
    }
}

/// What an outcome means, where its number does not say.
fn explain(outcome: Outcome, job: &Job, shell: &Shell) -> Option<String> {
    match outcome {
        Outcome::Exited(127) => Some(format!(
            "Exit code 127 means that a program was not found. Install it, or the project's dependencies. If it is \
             installed, add its folder to PATH in your shell's profile, or give the project a set-up. PATH was {}",
            wording::shorten(
                &shell.variables.get(OsStr::new("PATH"))?.to_string_lossy(),
                160
            )
        )),
        Outcome::Exited(code) => signal::behind_exit_code(code).map(|name| {
            format!("Exit code {code} is how a shell says that a program died of {name}.")
        }),
        Outcome::CutShort {
            by: Cutoff::Timeout,
            ..
        } => Some(format!(
            "Its timeout is {}. To give it longer, raise that in Settings, or choose No timeout there.",
            wording::duration(clock::millis(job.time_limit?))
        )),
        _ => None,
    }
}
