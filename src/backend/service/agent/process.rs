//! Starts an agent's process, and makes sure that nothing of it is left afterwards.

use std::{path::PathBuf, time::Duration};

use tokio::sync::SemaphorePermit;

use super::Agents;
use crate::{
    backend::{
        acp::{Agent, Launch, ToolServer},
        config::Config,
        runner::tree,
        service::new_id,
    },
    model::{
        action_fields::within,
        error::{Code, Result},
        limits,
    },
};

pub struct Process {
    pub agent: Agent,
    /// The mark on it and on all that it starts.
    pub job: String,
}

/// Split as a shell would, but no shell runs it.
pub fn words(command: &str) -> Result<Vec<String>> {
    within("command", command, limits::COMMAND_BYTES, Code::InvalidAgent)?;
    shlex::split(command).filter(|words| !words.is_empty() && !command.contains('\0')).ok_or_else(|| {
        Code::InvalidAgent.because("Give a program and its arguments, with every quote closed.").at("command")
    })
}

impl Process {
    pub fn start(
        command: &str,
        folder: PathBuf,
        resume: Option<String>,
        tools: Option<ToolServer>,
    ) -> Result<Self> {
        let (words, job) = (words(command)?, new_id());
        let mut command = tokio::process::Command::new(crate::backend::store::expand_home(&words[0]));
        command.args(&words[1..]).current_dir(&folder);
        command.env_clear().envs(Config::environment()).env("PWD", &folder).env(tree::MARK, &job);
        tree::detach(&mut command);
        tree::die_with_server(&mut command);
        Ok(Self { agent: Agent::start(Launch { command, folder, resume, tools }), job })
    }

    pub async fn close(self) {
        self.agent.close().await;
        tree::end(self.job, None).await;
    }
}

impl Agents {
    /// Waits for room for one more agent, and asks idle ones to make it.
    pub(super) async fn slot(&self) -> SemaphorePermit<'_> {
        let mut acquired = std::pin::pin!(self.slots.acquire());
        loop {
            if self.slots.available_permits() == 0 {
                self.crowded.notify_one();
            }
            if let Ok(Ok(slot)) = tokio::time::timeout(Duration::from_secs(4), &mut acquired).await {
                return slot;
            }
        }
    }
}
