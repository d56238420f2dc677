//! `quick-actions run`: which action, where, and whether the person agrees.

use std::{
    io::{self, IsTerminal},
    path::Path,
    process::ExitCode,
};

use anyhow::{Context, bail, ensure};
use reqwest::{Method, header::ACCEPT};
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::signal::unix::{SignalKind, signal};

use super::{
    client::{Client, fetch, send},
    follow::{Started, follow},
    input::Input,
    list::{actions, table},
};
use crate::backend::output::FRAMES_TYPE;
use crate::model::{
    action::{Action, Shown},
    fields::Fields,
    input,
    project::Project,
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
    /// Arguments for the command, which gets them as "$@"
    #[arg(last = true)]
    arguments: Vec<String>,
}

fn name_and_value(text: &str) -> Result<(String, Value), &'static str> {
    text.split_once('=')
        .map(|(name, value)| (name.into(), value.into()))
        .ok_or("write it as NAME=VALUE")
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

fn confirm(
    Shown { action, folder }: &Shown,
    inputs: &Fields,
    arguments: &[String],
) -> anyhow::Result<()> {
    ensure!(
        io::stdin().is_terminal(),
        "\"{}\" asks before it runs. Add --yes to run it",
        action.name
    );
    eprintln!(
        "{}",
        action.body_with(&input::resolve(&action.inputs, inputs)?)
    );
    if !arguments.is_empty() {
        eprintln!(
            "Arguments: {}",
            shlex::try_join(arguments.iter().map(String::as_str))?
        );
    }
    eprint!("Run this in {folder}? [y/N] ");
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
        .try_for_each(|shown| confirm(shown, &inputs, &options.arguments))?;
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
        signal(SignalKind::hangup())?,
    ];
    let input = Input::here(!options.json && action.is_interactive());
    let body = json!({
        "projectId": project.id, "folder": runs_in, "sessionId": session_id,
        "inputs": inputs, "arguments": options.arguments, "shown": shown, "input": input,
    });
    let request = client.request(Method::POST, &["quick-actions", action.id.as_str(), "run"]);
    let response = send(request.header(ACCEPT, FRAMES_TYPE).json(&body)).await?;
    let started = Started::of(&response)?;
    if started.was_running {
        eprintln!(
            "quick-actions: It is already running in {runs_in}. This is that run, with the inputs that it had. Ctrl+C leaves it running."
        );
    } else if runs_in != project.path || Path::new(&runs_in).canonicalize().ok() != Some(here) {
        eprintln!("quick-actions: Running in {runs_in}");
    }
    let forward = async {
        if !started.was_running {
            input.forward(client, &started.run_id).await;
        }
        std::future::pending().await
    };
    let followed = tokio::select! {
        followed = follow(client, &started, response, options.json, signals) => followed,
        never = forward => never,
    };
    followed.with_context(|| {
        format!(
            "The run {} has begun, but its end is not known",
            started.run_id
        )
    })
}
