//! `quick-actions verify`.

use std::{
    io::{self, Write},
    process::ExitCode,
};

use anyhow::Context;
use reqwest::{Method, header::ACCEPT};
use serde_json::json;

use super::client::{Client, fetch, send};
use crate::backend::store::DataFolder;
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
    /// Print a failure's output as it is, with its secrets, and also if it is held back from agents
    #[arg(long)]
    raw: bool,
}

/// Not 1, so that a hook can tell it from a failure, which is for the agent to fix.
const NOT_VERIFIED: u8 = 3;

pub async fn verify(folder: &DataFolder, options: Options) -> ExitCode {
    match follow(folder, options).await {
        Ok(state) if state.success => ExitCode::SUCCESS,
        Ok(state) if state.runs.iter().any(Checked::has_failed) => ExitCode::FAILURE,
        Ok(_) => NOT_VERIFIED.into(),
        Err(error) => {
            eprintln!("quick-actions: {error:#}");
            NOT_VERIFIED.into()
        }
    }
}

/// The server stops the runs when this process goes, so Ctrl+C needs no handling.
async fn follow(
    folder: &DataFolder,
    Options { json, raw }: Options,
) -> anyhow::Result<Verification> {
    const GONE: &str = "The server went away during Verify";
    let client = &Client::find(folder)?;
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
            tell(client, run, raw).await?;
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
    Ok(state)
}

async fn tell(client: &Client, run: &Checked, raw: bool) -> anyhow::Result<()> {
    let mark = if run.status == Some(Status::Succeeded) {
        '✓'
    } else {
        '✗'
    };
    let output = match run.run_id.as_ref().filter(|_| run.has_failed()) {
        Some(id) => output_of(client, id, raw).await?.trim_end().to_owned() + "\n\n",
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

/// The reader may be an agent, on a terminal too.
async fn output_of(client: &Client, id: &RunId, raw: bool) -> anyhow::Result<String> {
    let result: RunResult = fetch(client.request(Method::GET, &["runs", id.as_str()]), "").await?;
    Ok(if raw {
        result.stdout + &result.stderr
    } else if result.run.sharing == Sharing::Held {
        "Its output is held back from agents. The person can read it in History.".into()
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
