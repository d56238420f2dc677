//! Prints a run's output as it comes, and ends as the run does.

use std::{
    io::{self, IsTerminal, Write},
    process::ExitCode,
};

use anyhow::{Context, ensure};
use futures::future::select_all;
use reqwest::{Method, Response};
use serde::Deserialize;
use serde_json::Value;
use tokio::signal::unix::Signal;

use super::client::{Client, fetch, send};
use crate::backend::{
    output::{self, Chunk, END_OF_FRAMES, Outlet},
    runner::signal,
};
use crate::model::{
    ids::RunId,
    outcome::{Cutoff, Outcome},
    run::{Daemon, Run},
};

const GONE: &str = "The server went away during the run";

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Started {
    pub run_id: RunId,
    #[serde(default)]
    pub was_running: bool,
}

impl Started {
    pub fn of(response: &Response) -> anyhow::Result<Self> {
        let header = response.headers().get("run-started");
        let header =
            header.context("The run has begun, but the server is an older version. Restart it")?;
        Ok(serde_json::from_slice(header.as_bytes())?)
    }
}

/// It stops only a run that it has started.
pub async fn follow(
    client: &Client,
    started: &Started,
    mut response: Response,
    json: bool,
    mut signals: [Signal; 3],
) -> anyhow::Result<ExitCode> {
    let id = started.run_id.as_str();
    let stop = || tokio::spawn(send(client.request(Method::POST, &["runs", id, "cancel"])));
    let mut received = Vec::new();
    let mut may_have_hidden_cursor = false;
    loop {
        let bytes = tokio::select! {
            bytes = response.chunk() => bytes.context(GONE)?,
            _ = select_all(signals.iter_mut().map(|signal| Box::pin(signal.recv()))) => {
                if started.was_running {
                    return Ok(ExitCode::from(130));
                }
                stop();
                continue;
            }
        };
        let Some(bytes) = bytes else { break };
        received.extend_from_slice(&bytes);
        while let Some((chunk, length)) = output::decode(&mut &received[..]) {
            received.drain(..usize::try_from(length)?);
            may_have_hidden_cursor |= chunk.outlet == Outlet::Terminal;
            if let Some(Err(error)) = (!json).then(|| print(chunk)) {
                drop(response);
                if !started.was_running {
                    let _ = stop().await;
                }
                // Nobody reads any more, as after `| head`.
                ensure!(
                    error.kind() == io::ErrorKind::BrokenPipe,
                    "Its output cannot be written: {error}"
                );
                return Ok(ExitCode::from(141));
            }
        }
    }
    let run: Run = serde_json::from_slice(received.strip_prefix(&[END_OF_FRAMES]).context(GONE)?)?;
    if json {
        writeln!(
            io::stdout(),
            "{}",
            fetch::<Value>(client.request(Method::GET, &["runs", id]), "").await?
        )?;
    } else {
        let was_cut_short = matches!(run.outcome, Outcome::CutShort { .. } | Outcome::Signalled);
        if was_cut_short && may_have_hidden_cursor && io::stdout().is_terminal() {
            _ = print(Chunk::new(Outlet::Terminal, 0, "\x1b[0m\x1b[?25h"));
        }
        run.notices
            .iter()
            .cloned()
            .chain((!run.daemons.is_empty()).then(|| Daemon::notice(&run.daemons)))
            .chain(was_cut_short.then(|| run.summary()))
            .for_each(|line| eprintln!("quick-actions: {line}"));
    }
    Ok(exit_code(&run))
}

fn print(chunk: Chunk) -> io::Result<()> {
    let out: &mut dyn Write = if chunk.outlet == Outlet::Stderr {
        &mut io::stderr()
    } else {
        &mut io::stdout()
    };
    out.write_all(&chunk.into_marked())?;
    out.flush()
}

/// As `timeout` and shells report these endings.
fn exit_code(run: &Run) -> ExitCode {
    ExitCode::from(match run.outcome {
        Outcome::Exited(code) => u8::try_from(code).unwrap_or(1),
        Outcome::CutShort {
            by: Cutoff::Timeout,
            ..
        } => 124,
        Outcome::CutShort {
            by: Cutoff::Stop, ..
        } => 130,
        Outcome::CutShort {
            by: Cutoff::ServerStop,
            ..
        } => 143,
        Outcome::Signalled => run
            .signal
            .as_deref()
            .and_then(signal::exit_code)
            .and_then(|code| code.try_into().ok())
            .unwrap_or(1),
        Outcome::Running | Outcome::NotStarted => 1,
    })
}
