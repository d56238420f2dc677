//! The agent's process, from its start to its end, and what to say if that end comes unasked.

use std::io::ErrorKind;
use std::os::unix::process::ExitStatusExt;
use std::process::Stdio;
use std::time::Duration;

use agent_client_protocol::Channel;
use tokio::io::AsyncReadExt;
use tokio::process::{Child, ChildStderr, ChildStdin, ChildStdout, Command};
use tokio::sync::{mpsc, watch};
use tokio::time::{sleep, timeout};
use tokio_util::task::AbortOnDropHandle;

use super::{Event, Fault, Order, Setup, client, handshake, wire, wording};
use crate::backend::logging::OrLog;

const TIME_TO_LEAVE: Duration = Duration::from_secs(1);
/// How long the last messages of an agent that has gone are given to come through.
const LAST_WORDS: Duration = Duration::from_millis(200);
const STDERR_BYTES: usize = 2048;

pub struct Process {
    child: Child,
    stdin: ChildStdin,
    stdout: ChildStdout,
    stderr: ChildStderr,
}

impl Process {
    pub fn spawn(mut command: Command) -> Result<Self, String> {
        command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .kill_on_drop(true);
        let mut child = command
            .spawn()
            .map_err(|error| why_not_started(command.as_std(), &error))?;
        let pipes = (child.stdin.take(), child.stdout.take(), child.stderr.take());
        let (Some(stdin), Some(stdout), Some(stderr)) = pipes else {
            unreachable!("all three are piped")
        };
        Ok(Self {
            child,
            stdin,
            stdout,
            stderr,
        })
    }

    pub fn pid(&self) -> Option<u32> {
        self.child.id()
    }

    /// Talks to the agent until it fails or nobody listens any more, then ends it.
    pub async fn run(
        self,
        setup: Setup,
        orders: mpsc::UnboundedReceiver<Order>,
        events: mpsc::Sender<Event>,
    ) {
        let Self {
            mut child,
            stdin,
            stdout,
            stderr,
        } = self;
        let (tail_tx, stderr_tail) = watch::channel(Vec::new());
        let _stderr = AbortOnDropHandle::new(tokio::spawn(keep_tail(stderr, tail_tx)));
        let (ours, theirs) = Channel::duplex();
        let mut wire = wire::Wire::new(stdin, stdout, theirs);

        let outcome = tokio::select! {
            outcome = client::run(ours, setup, orders, events.clone()) => outcome,
            fault = async {
                let fault = tokio::select! {
                    fault = wire.read(&events) => fault,
                    // Its output stays open for as long as one of its own children holds it.
                    () = async { _ = child.wait().await; sleep(LAST_WORDS).await } => Fault::Gone,
                };
                sleep(LAST_WORDS).await;
                fault
            } => Err(fault),
        };

        if let Err(fault) = outcome {
            let printed =
                wording::last_lines(&[wire.stray_text().as_bytes(), &stderr_tail.borrow()]);
            let cause = match fault {
                Fault::Gone => format!("{}{printed}", how_it_went(&mut child)),
                Fault::Silent => {
                    let seconds = handshake::TIME_LIMIT.as_secs();
                    format!(
                        "The agent did not answer in {seconds} seconds. Check that its command starts it in ACP mode.{printed}"
                    )
                }
                Fault::Explained(cause) => cause,
            };
            _ = events.send(Event::Failed(cause)).await;
        }

        // The conversation's end has closed the agent's input, which asks it to leave.
        tokio::select! {
            _ = timeout(TIME_TO_LEAVE, child.wait()) => {}
            () = wire.discard() => {}
        }
        child.kill().await.or_log("an agent was not killed");
    }
}

async fn keep_tail(mut stderr: ChildStderr, tail: watch::Sender<Vec<u8>>) {
    let mut buffer = vec![0; 8192];
    while let Ok(count @ 1..) = stderr.read(&mut buffer).await {
        tail.send_modify(|tail| {
            tail.extend_from_slice(&buffer[..count]);
            tail.drain(..tail.len().saturating_sub(STDERR_BYTES));
        });
    }
}

fn why_not_started(command: &std::process::Command, error: &std::io::Error) -> String {
    let program = command.get_program().display();
    if let Some(folder) = command.get_current_dir().filter(|folder| !folder.is_dir()) {
        return format!(
            "The agent cannot start, because the folder {} does not exist.",
            folder.display()
        );
    }
    match error.kind() {
        ErrorKind::NotFound => format!("The agent's program \"{program}\" was not found."),
        ErrorKind::PermissionDenied => {
            format!("The agent's program \"{program}\" is not executable.")
        }
        _ => format!("The agent's program \"{program}\" could not be started: {error}."),
    }
}

fn how_it_went(child: &mut Child) -> String {
    match child
        .try_wait()
        .ok()
        .flatten()
        .map(|status| (status.code(), status.signal()))
    {
        Some((Some(code), _)) => format!("The agent exited with code {code}."),
        Some((_, Some(signal))) => format!("The agent was ended by signal {signal}."),
        _ => "The agent closed its output.".to_owned(),
    }
}
