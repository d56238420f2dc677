//! Passes this program's standard input on to a run.

use std::{
    io::{self, IsTerminal},
    os::fd::AsFd,
};

use reqwest::{Method, header::CONTENT_TYPE};
use rustix::{
    fs::FileType,
    termios::{self, OptionalActions, Termios},
};
use serde::Serialize;
use tokio::io::AsyncReadExt;

use super::client::{Client, send};
use crate::model::ids::RunId;

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Input {
    None,
    Keys,
    Piped,
}

impl Input {
    /// `wants_keys` is whether the person will see what the command asks.
    pub fn here(wants_keys: bool) -> Self {
        let stdin = io::stdin();
        let kind = rustix::fs::fstat(&stdin).map(|file| FileType::from_raw_mode(file.st_mode));
        // A job in the background would be stopped for reading the terminal.
        let is_in_front = termios::tcgetpgrp(&stdin) == Ok(rustix::process::getpgrp());
        match kind {
            Ok(FileType::Fifo | FileType::RegularFile | FileType::Socket) => Self::Piped,
            _ if wants_keys && stdin.is_terminal() && is_in_front => Self::Keys,
            _ => Self::None,
        }
    }

    /// Goes on until the input ends, or the run takes no more.
    pub async fn forward(self, client: &Client, run_id: &RunId) {
        let _raw = match self {
            Self::None => return,
            Self::Keys => RawMode::enter(),
            Self::Piped => None,
        };
        let request = |method| client.request(method, &["runs", run_id.as_str(), "input"]);
        let mut stdin = tokio::io::stdin();
        let mut buffer = vec![0; 262_144];
        while let Ok(length @ 1..) = stdin.read(&mut buffer).await {
            let bytes = request(Method::POST).header(CONTENT_TYPE, "application/octet-stream");
            if send(bytes.body(buffer[..length].to_vec())).await.is_err() {
                return;
            }
        }
        _ = send(request(Method::DELETE)).await;
    }
}

/// While it lives, each key goes to the run's terminal, which echoes it and acts on Ctrl+C.
struct RawMode(Termios);

impl RawMode {
    fn enter() -> Option<Self> {
        let before = termios::tcgetattr(io::stdin().as_fd()).ok()?;
        let mut raw = before.clone();
        raw.make_raw();
        raw.output_modes = before.output_modes;
        termios::tcsetattr(io::stdin(), OptionalActions::Now, &raw).ok()?;
        Some(Self(before))
    }
}

impl Drop for RawMode {
    fn drop(&mut self) {
        _ = termios::tcsetattr(io::stdin(), OptionalActions::Now, &self.0);
    }
}
