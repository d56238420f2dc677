//! Prints a run's output as it comes, and ends as the run does.

use std::{
    io::{self, Write},
    process::ExitCode,
};

use anyhow::Context;
use futures::StreamExt;
use reqwest::Method;
use serde::Deserialize;
use serde_json::Value;
use sse_stream::SseStream;
use tokio::signal::unix::Signal;

use super::client::{Client, fetch, send};
use crate::model::{
    ids::RunId,
    log::{Chunk, Stream},
    outcome::{Cutoff, Outcome},
    run::{Daemon, Run},
};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Started {
    pub run_id: RunId,
    #[serde(default)]
    pub was_running: bool,
}

/// It stops only a run that it has started.
pub async fn follow(
    client: &Client,
    started: &Started,
    json: bool,
    signals: [Signal; 2],
) -> anyhow::Result<ExitCode> {
    let id = started.run_id.as_str();
    let [mut interrupt, mut terminate] = signals;
    let stop = || tokio::spawn(send(client.request(Method::POST, &["runs", id, "cancel"])));
    let mut events = SseStream::from_bytes_stream(
        send(client.request(Method::GET, &["runs", id, "stream"]))
            .await?
            .bytes_stream(),
    );
    let run: Run = loop {
        let event = tokio::select! {
            event = events.next() => event.and_then(Result::ok).context("The server went away during the run")?,
            Some(()) = async { tokio::select! { got = interrupt.recv() => got, got = terminate.recv() => got } } => {
                if started.was_running {
                    return Ok(ExitCode::from(130));
                }
                stop();
                continue;
            }
        };
        match (event.event.as_deref(), event.data) {
            (Some("end"), Some(run)) => break serde_json::from_str(&run)?,
            // Nobody reads any more, as after `| head`.
            (_, Some(chunk)) if !json && print(serde_json::from_str(&chunk)?).is_err() => {
                if !started.was_running {
                    let _ = stop().await;
                }
                return Ok(ExitCode::from(141));
            }
            _ => {}
        }
    };
    if json {
        writeln!(
            io::stdout(),
            "{}",
            fetch::<Value>(client.request(Method::GET, &["runs", id]), "").await?
        )?;
    } else {
        let was_cut_short = matches!(run.outcome, Outcome::CutShort { .. });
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
    let out: &mut dyn Write = if chunk.stream == Stream::Stdout {
        &mut io::stdout()
    } else {
        &mut io::stderr()
    };
    out.write_all(chunk.into_marked_text().as_bytes())?;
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
        Outcome::Running | Outcome::Signalled | Outcome::NotStarted => 1,
    })
}
