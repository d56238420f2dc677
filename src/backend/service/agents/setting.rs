//! Choosing the agent. None is attached until the operator chooses one.

use std::sync::Arc;

use parking_lot::Mutex;
use tokio::task::block_in_place;

use super::{
    Agents, Order,
    process::{Process, words},
};
use crate::{
    backend::{
        acp::Event,
        service::{changes::Change, tasks::shutting_down},
        store::Database,
    },
    model::{
        error::{Code, Result},
        session::{AgentSetting, KnownAgent},
    },
};

const SETTING: &str = "agent_command";

const KNOWN: [(&str, &str); 6] = [
    ("OpenCode", "opencode acp"),
    ("pi", "pi-acp"),
    ("Claude Code", "claude-agent-acp"),
    ("Codex", "codex-acp"),
    ("Gemini CLI", "gemini --acp"),
    ("goose", "goose acp"),
];

pub enum AgentChoice {
    /// By `AGENT_COMMAND`.
    Fixed(String),
    InSettings(Mutex<Option<String>>),
}

impl AgentChoice {
    pub fn new(fixed: Option<String>, database: &Database) -> anyhow::Result<Self> {
        let Some(command) = fixed else {
            return Ok(Self::InSettings(database.setting(SETTING)?.into()));
        };
        words(&command)
            .map_err(|error| anyhow::anyhow!("AGENT_COMMAND cannot be used. {error}"))?;
        Ok(Self::Fixed(command))
    }

    pub(super) fn command(&self) -> Option<String> {
        match self {
            Self::Fixed(command) => Some(command.clone()),
            Self::InSettings(chosen) => chosen.lock().clone(),
        }
    }
}

impl Agents {
    pub fn setting(&self) -> AgentSetting {
        let known = |(name, command): (&str, &str)| KnownAgent {
            name: name.into(),
            command: command.into(),
            found: command
                .split(' ')
                .next()
                .is_some_and(|program| which::which(program).is_ok()),
        };
        AgentSetting {
            command: self.choice.command(),
            locked: matches!(self.choice, AgentChoice::Fixed(_)),
            known: block_in_place(|| KNOWN.map(known).into()),
        }
    }

    /// No command, or an empty one, detaches the agent.
    pub fn choose(&self, command: Option<&str>) -> Result<AgentSetting> {
        let AgentChoice::InSettings(chosen) = &self.choice else {
            return Err(
                Code::AgentLocked.because("AGENT_COMMAND is set, so the agent is chosen there.")
            );
        };
        let command = command.map(str::trim).filter(|command| !command.is_empty());
        command.map(words).transpose()?;
        self.uses.storage.database.set_setting(SETTING, command)?;
        let before = std::mem::replace(&mut *chosen.lock(), command.map(String::from));
        if before.as_deref() != command {
            for (session_id, worker) in self.workers.lock().iter() {
                _ = worker.orders.send(Order::Dismiss);
                self.uses
                    .changes
                    .announce(Change::Agent(session_id.clone()));
            }
        }
        self.uses.changes.announce(Change::Workspace);
        Ok(self.setting())
    }

    /// Starts the agent and opens a conversation, sends it nothing, and gives its name.
    pub async fn test(self: &Arc<Self>, command: String) -> Result<String> {
        let first_project = self.uses.projects.all().into_iter().next();
        let folder = first_project.map_or_else(std::env::temp_dir, |project| project.path.into());
        let agents = Arc::clone(self);
        // A task of its own, so that the process is ended even if the caller hangs up.
        let test = self.uses.tasks.spawn(async move {
            let closing = &agents.uses.tasks.closing;
            let _slot = closing
                .run_until_cancelled(agents.slots.take())
                .await
                .ok_or_else(shutting_down)?;
            let mut process = Process::start(&command, folder, None, None)?;
            let job = process.job.clone();
            tracing::info!(
                job = job.as_str(),
                pid = process.agent.pid,
                "agent started for a test"
            );
            let first = closing.run_until_cancelled(process.agent.next()).await;
            process.close().await;
            tracing::info!(job = job.as_str(), "agent ended");
            match first {
                Some(Event::Ready { agent, .. }) => Ok(agent),
                Some(Event::Failed(cause)) => Err(Code::InvalidAgent.because(cause).at("command")),
                _ => Err(shutting_down()),
            }
        });
        test.await
            .map_err(|error| Code::Internal.because(error.to_string()))?
    }
}
