//! `quick-actions verify`.

use std::{
    io::{self, IsTerminal, Write},
    process::ExitCode,
};

use anyhow::Context;
use reqwest::{Method, header::ACCEPT};
use serde_json::json;

use super::client::{Client, fetch, send};
use crate::model::{
    ids::RunId,
    outcome::Status,
    run::{RunResult, Sharing},
    verdict::{Checked, STATES_TYPE, Verification},
};

#[derive(clap::Args)]
pub struct Options {
    /// Print the result as JSON
    #[arg(long)]
    json: bool,
}

/// The server stops the runs when this process goes, so Ctrl+C needs no handling.
pub async fn verify(client: &Client, Options { json }: Options) -> anyhow::Result<ExitCode> {
    const GONE: &str = "The server went away during Verify";
    let request = client
        .request(Method::POST, &["verify"])
        .header(ACCEPT, STATES_TYPE);
    let mut response = send(request.query(&[("folder", std::env::current_dir()?)])).await?;
    let (mut received, mut state, mut told) = (Vec::new(), Verification::default(), 0);
    while let Some(bytes) = response.chunk().await.context(GONE)? {
        received.extend_from_slice(&bytes);
        while let Some(end) = received.iter().position(|byte| *byte == b'\n') {
            state = serde_json::from_reader(received.drain(..=end).as_slice())?;
        }
        let has_ended = |run: &&Checked| !json && (run.status.is_some() || run.error.is_some());
        for run in state.runs.iter().skip(told).take_while(has_ended) {
            tell(client, run).await?;
            told += 1;
        }
    }
    let last = if json {
        json!(state).to_string()
    } else {
        state.summary()
    };
    _ = writeln!(io::stdout(), "{last}");
    for run in state.runs.iter().filter(|run| run.stale && !json) {
        eprintln!(
            "quick-actions: Files have changed since \"{}\" began.",
            plain(&run.name)
        );
    }
    Ok(if state.success {
        ExitCode::SUCCESS
    } else {
        ExitCode::FAILURE
    })
}

async fn tell(client: &Client, run: &Checked) -> anyhow::Result<()> {
    let mark = if run.status == Some(Status::Succeeded) {
        '✓'
    } else {
        '✗'
    };
    let output = match run.run_id.as_ref().filter(|_| run.has_failed()) {
        Some(id) => output_of(client, id).await?.trim_end().to_owned() + "\n\n",
        None => String::new(),
    };
    _ = write!(
        io::stdout(),
        "{mark} {}: {}\n{output}",
        plain(&run.name),
        run.summary()
    );
    Ok(())
}

/// Away from a terminal the reader may be an agent, so it gets only what an agent would.
async fn output_of(client: &Client, id: &RunId) -> anyhow::Result<String> {
    let result: RunResult = fetch(client.request(Method::GET, &["runs", id.as_str()]), "").await?;
    Ok(if io::stdout().is_terminal() {
        result.stdout + &result.stderr
    } else if result.run.sharing == Sharing::Held {
        "Its output is held back from agents, so it is shown only on a terminal.".into()
    } else {
        fetch(
            client.request(Method::GET, &["runs", id.as_str(), "digest"]),
            "/digest",
        )
        .await?
    })
}

fn plain(name: &str) -> String {
    name.replace(char::is_control, " ")
}
