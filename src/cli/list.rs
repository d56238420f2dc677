//! `quick-actions list`.

use std::io::{self, Write};

use reqwest::Method;
use serde_json::json;

use super::client::{Client, fetch};
use crate::model::{action::Action, wording};

pub async fn actions(client: &Client) -> anyhow::Result<Vec<Action>> {
    Ok(fetch(client.request(Method::GET, &["quick-actions"]), "/actions").await?)
}

pub fn table<'a>(actions: impl Iterator<Item = &'a Action> + Clone) -> String {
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
