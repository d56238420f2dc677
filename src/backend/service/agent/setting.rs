//! Choosing the agent. None is attached until the operator chooses one.

use std::sync::Arc;

use super::{
    Order,
    process::{Process, words},
};
use crate::{
    backend::{
        acp::Event,
        service::{Change, Service},
    },
    model::{
        error::{Code, Result},
        session::{AgentSetting, KnownAgent},
    },
};

pub const KEY: &str = "agent_command";

const KNOWN: [(&str, &str); 6] = [
    ("OpenCode", "opencode acp"),
    ("pi", "pi-acp"),
    ("Claude Code", "claude-agent-acp"),
    ("Codex", "codex-acp"),
    ("Gemini CLI", "gemini --acp"),
    ("goose", "goose acp"),
];

impl Service {
    pub(in crate::backend::service) fn agent_command(&self) -> Option<String> {
        self.agents.fixed.clone().or_else(|| self.agents.chosen.lock().clone())
    }

    pub fn agent_setting(&self) -> Result<AgentSetting> {
        self.unlocked()?;
        let known = KNOWN.map(|(name, command)| KnownAgent {
            name: name.into(),
            command: command.into(),
            found: command.split(' ').next().is_some_and(|program| which::which(program).is_ok()),
        });
        Ok(AgentSetting {
            command: self.agent_command(),
            locked: self.agents.fixed.is_some(),
            known: known.into(),
        })
    }

    /// No command, or an empty one, detaches the agent.
    pub fn set_agent(&self, command: Option<&str>) -> Result<AgentSetting> {
        self.unlocked()?;
        if self.agents.fixed.is_some() {
            return Err(Code::AgentLocked.because("AGENT_COMMAND is set, so the agent is chosen there."));
        }
        let command = command.map(str::trim).filter(|command| !command.is_empty());
        command.map(words).transpose()?;
        self.database.set_setting(KEY, command)?;
        if std::mem::replace(&mut *self.agents.chosen.lock(), command.map(String::from)).as_deref() != command
        {
            for (session_id, desk) in self.agents.desks.lock().iter() {
                let _ = desk.orders.send(Order::Dismiss);
                self.announce(Change::Agent(session_id.as_str().into()));
            }
        }
        self.announce(Change::Workspace);
        self.agent_setting()
    }

    /// Starts the agent and opens a conversation, sends it nothing, and gives its name.
    pub async fn test_agent(self: &Arc<Self>, command: String) -> Result<String> {
        self.unlocked()?;
        let folder =
            self.projects().into_iter().next().map_or_else(std::env::temp_dir, |project| project.path.into());
        let service = Arc::clone(self);
        // A task of its own, so that the process is ended even if the caller hangs up.
        let test = self.tasks.spawn(async move {
            let closing = || Code::Unavailable.because("The server is shutting down.");
            let _slot =
                service.closing.run_until_cancelled(service.agents.slot()).await.ok_or_else(closing)?;
            let mut process = Process::start(&command, folder, None, None)?;
            let first = service.closing.run_until_cancelled(process.agent.next()).await;
            process.close().await;
            match first {
                Some(Event::Ready { agent, .. }) => Ok(agent),
                Some(Event::Failed(cause)) => Err(Code::InvalidAgent.because(cause).at("command")),
                _ => Err(closing()),
            }
        });
        test.await.map_err(|error| Code::Internal.because(error.to_string()))?
    }
}
