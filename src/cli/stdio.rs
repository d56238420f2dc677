//! `quick-actions mcp`: the running server's tools, on standard input and output.

use std::{path::PathBuf, time::Duration};

use reqwest::{Method, RequestBuilder};
use rmcp::{ServiceExt, model::Extensions};
use serde_json::json;

use super::client::{Client, fetch};
use crate::{
    backend::{
        service::{Tool, ToolReply},
        store::{Contact, DataFolder},
    },
    mcp::{PATIENCE, Server, Tools},
    model::{error::Result, fields::Fields},
};

/// After the end of the input. The library would wait 5 s, in which a person could still allow a
/// call.
const LAST_REPLIES: Duration = Duration::from_millis(300);

#[derive(Clone)]
struct Remote {
    data: DataFolder,
    here: PathBuf,
}

pub async fn serve(data: DataFolder) -> anyhow::Result<()> {
    let remote = Remote {
        data,
        here: std::env::current_dir()?,
    };
    // Fail now, with the reason, rather than at the agent's first call.
    remote.list(&Extensions::new()).await?;
    let (input, mut feed) = tokio::io::duplex(65_536);
    let client_gone = async {
        let _ = tokio::io::copy(&mut tokio::io::stdin(), &mut feed).await;
        tokio::time::sleep(LAST_REPLIES).await;
    };
    let serving = async {
        anyhow::Ok(
            Server(remote)
                .serve((input, tokio::io::stdout()))
                .await?
                .waiting()
                .await?,
        )
    };
    tokio::select! {
        served = serving => served.map(drop),
        () = client_gone => Ok(()),
    }
}

impl Remote {
    /// Finds the server anew each time, so that its restart goes unnoticed.
    fn request(&self, method: Method, path: &[&str]) -> Result<RequestBuilder> {
        // An attached agent that cannot use MCP over HTTP starts this command with its own token.
        let client = match (
            std::env::var("QUICK_ACTIONS_URL"),
            std::env::var("QUICK_ACTIONS_TOKEN"),
        ) {
            (Ok(url), Ok(token)) => Client::new(Contact { url, token }),
            _ => Client::find(&self.data),
        };
        Ok(client?
            .request(method, path)
            .query(&[("folder", &self.here)]))
    }
}

impl Tools for Remote {
    async fn list(&self, _: &Extensions) -> Result<Vec<Tool>> {
        fetch(self.request(Method::GET, &["tools"])?, "/tools").await
    }

    async fn call(&self, _: &Extensions, name: &str, arguments: Fields) -> Result<ToolReply> {
        fetch(
            self.request(Method::POST, &["tools", "call"])?.json(
                &json!({"name": name, "arguments": arguments, "waitMs": PATIENCE.as_millis()}),
            ),
            "",
        )
        .await
    }

    async fn changed(&self) {
        tokio::time::sleep(Duration::from_secs(3)).await;
    }
}
