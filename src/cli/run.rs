//! `quick-actions list` and `quick-actions run`.

use std::{
    io::{self, IsTerminal, Write},
    path::Path,
    process::ExitCode,
};

use anyhow::{Context, bail, ensure};
use futures::StreamExt;
use reqwest::Method;
use serde::Deserialize;
use serde_json::{Value, json};
use sse_stream::SseStream;
use tokio::signal::unix::{Signal, SignalKind, signal};

use super::client::{Client, fetch, send};
use crate::model::{
    action::{Action, Shown},
    fields::Fields,
    ids::RunId,
    input,
    log::{Chunk, Stream},
    outcome::{Cutoff, Outcome},
    project::Project,
    run::{Daemon, Run},
    wording,
};

#[derive(clap::Args)]
pub struct Options {
    /// The action's name, in any letter case, or its id
    name: String,
    /// A value for one of the action's inputs
    #[arg(long = "input", short, value_name = "NAME=VALUE", value_parser = name_and_value)]
    inputs: Vec<(String, Value)>,
    /// Put the run's card in this session, or in the project's latest
    #[arg(long, value_name = "ID", num_args = 0..=1, default_missing_value = "latest")]
    session: Option<String>,
    /// Print the result as JSON when it ends, in place of the output
    #[arg(long)]
    json: bool,
    /// Do not ask before an action that has `confirm`
    #[arg(long, short)]
    yes: bool,
}

fn name_and_value(text: &str) -> Result<(String, Value), &'static str> {
    text.split_once('=')
        .map(|(name, value)| (name.into(), value.into()))
        .ok_or("write it as NAME=VALUE")
}

async fn actions(client: &Client) -> anyhow::Result<Vec<Action>> {
    Ok(fetch(client.request(Method::GET, &["quick-actions"]), "/actions").await?)
}

fn table<'a>(actions: impl Iterator<Item = &'a Action> + Clone) -> String {
    let plain = |text: &str, bytes| wording::shorten(&text.replace(char::is_control, " "), bytes);
    let width = actions
        .clone()
        .map(|action| action.name.chars().count())
        .max()
        .unwrap_or(0)
        .min(32);
    let row = |action: &Action| {
        let kind = if action.command().is_some() {
            "command"
        } else {
            "prompt"
        };
        let kind = if action.enabled { kind } else { "disabled" };
        format!(
            "{:width$}  {kind:8}  {:40}  {}\n",
            plain(&action.name, 800),
            plain(action.body(), 40),
            plain(action.id.as_str(), 800)
        )
    };
    actions.map(row).collect()
}

pub async fn list(client: &Client, json: bool) -> anyhow::Result<()> {
    let actions = actions(client).await?;
    let text = if json {
        format!("{:#}\n", json!({"actions": actions}))
    } else {
        table(actions.iter())
    };
    if text.is_empty() {
        eprintln!("There are no actions yet. Add one in Settings.");
    }
    let _ = io::stdout().write_all(text.as_bytes());
    Ok(())
}

/// An id wins. Among actions of one name, those of this project do.
fn choose<'a>(
    actions: &'a [Action],
    wanted: &str,
    project: &Project,
) -> anyhow::Result<&'a Action> {
    if let Some(action) = actions.iter().find(|action| action.id.as_str() == wanted) {
        return Ok(action);
    }
    let mut named: Vec<_> = actions
        .iter()
        .filter(|action| action.name.to_lowercase() == wanted.trim().to_lowercase())
        .collect();
    let is_runnable =
        |action: &&Action| action.command().is_some() && action.is_offered_in(&project.id);
    if named.iter().any(is_runnable) {
        named.retain(is_runnable);
    }
    match named[..] {
        [action] => Ok(action),
        [] => bail!(
            "No action is named \"{wanted}\". These can run here:\n{}",
            table(actions.iter().filter(is_runnable))
        ),
        _ => bail!(
            "Several actions are named \"{wanted}\". Give the id of one:\n{}",
            table(named.iter().copied())
        ),
    }
}

/// What the server says of the current folder.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Place {
    projects: [Project; 1],
    runs_in: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Started {
    run_id: RunId,
    #[serde(default)]
    was_running: bool,
}

fn confirm(Shown { action, folder }: &Shown, inputs: &Fields) -> anyhow::Result<()> {
    ensure!(
        io::stdin().is_terminal(),
        "\"{}\" asks before it runs. Add --yes to run it",
        action.name
    );
    eprint!(
        "{}\nRun this in {folder}? [y/N] ",
        action.body_with(&input::resolve(&action.inputs, inputs)?)
    );
    let answer = io::stdin().lines().next().transpose()?.unwrap_or_default();
    ensure!(
        ["y", "yes"].contains(&answer.trim().to_lowercase().as_str()),
        "It was not run"
    );
    Ok(())
}

pub async fn run(client: &Client, options: Options) -> anyhow::Result<ExitCode> {
    let here = std::env::current_dir()?;
    let Place {
        projects: [project],
        runs_in,
    } = fetch(
        client
            .request(Method::GET, &["projects"])
            .query(&[("folder", &here)]),
        "",
    )
    .await?;
    // Refused under MINIMAL_UI, where the list of actions would only seem to lack this one.
    send(
        client
            .request(Method::GET, &["runs"])
            .query(&[("limit", 1)]),
    )
    .await?;
    let actions = actions(client).await?;
    let action = choose(&actions, &options.name, &project)?;
    let shown = (!options.yes).then(|| Shown {
        action: action.clone(),
        folder: runs_in.clone(),
    });
    let inputs = Fields::from_iter(options.inputs);
    shown
        .iter()
        .filter(|_| action.confirm)
        .try_for_each(|shown| confirm(shown, &inputs))?;
    let session_id = match options.session {
        Some(id) if id == "latest" => {
            let sessions = client
                .request(Method::GET, &["sessions"])
                .query(&[("projectId", &project.id)]);
            Some(
                fetch::<Option<String>>(sessions, "/sessions/0/sessionId")
                    .await?
                    .context("This project has no session yet")?,
            )
        }
        id => id,
    };

    // Before the run starts, so that no Ctrl+C is missed.
    let signals = [
        signal(SignalKind::interrupt())?,
        signal(SignalKind::terminate())?,
    ];
    let body = json!({
        "projectId": project.id, "folder": runs_in, "sessionId": session_id,
        "inputs": inputs, "shown": shown, "wait": false,
    });
    let started: Started = fetch(
        client
            .request(Method::POST, &["quick-actions", action.id.as_str(), "run"])
            .json(&body),
        "",
    )
    .await?;
    if started.was_running {
        eprintln!(
            "quick-actions: It is already running in {runs_in}. This is that run, with the inputs that it had. Ctrl+C leaves it running."
        );
    } else if runs_in != project.path || Path::new(&runs_in).canonicalize().ok() != Some(here) {
        eprintln!("quick-actions: Running in {runs_in}");
    }
    let followed = follow(client, &started, options.json, signals).await;
    followed.with_context(|| {
        format!(
            "The run {} has begun, but its end is not known",
            started.run_id
        )
    })
}

/// It stops only a run that it has started.
async fn follow(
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
