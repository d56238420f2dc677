//! Choosing the agent. None is attached until the operator chooses one.

use std::sync::Arc;

use parking_lot::Mutex;
use tokio::task::block_in_place;

use super::{
    Agents, Order,
    known::{KNOWN, Known},
    launch::{LoginPath, Words, home},
    process::Process,
};
use crate::{
    backend::{
        acp::{Event, Setup},
        runner::Variables,
        service::{changes::Change, tasks::shutting_down},
        store::Database,
    },
    model::{
        error::{Code, Result},
        session::{AgentSetting, KnownAgent, Tested},
    },
};

const SETTING: &str = "agent_command";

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
        Words::of(&command)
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
    pub async fn setting(&self) -> AgentSetting {
        let path = LoginPath::read(&self.uses.shells).await;
        let known = |known: Known| {
            let found = path.find(known.program()).is_some();
            KnownAgent {
                name: known.name.into(),
                command: known.command.into(),
                found,
                lacks_adapter: path
                    .find(known.own_program)
                    .filter(|_| !found)
                    .map(|_| known.own_program.into()),
                install: known.install.into(),
                sign_in: known.sign_in.into(),
            }
        };
        AgentSetting {
            command: self.choice.command(),
            locked: matches!(self.choice, AgentChoice::Fixed(_)),
            known: block_in_place(|| KNOWN.map(known).into()),
        }
    }

    /// No command, or an empty one, detaches the agent.
    pub fn choose(&self, command: Option<&str>) -> Result<()> {
        let AgentChoice::InSettings(chosen) = &self.choice else {
            return Err(
                Code::AgentLocked.because("AGENT_COMMAND is set, so the agent is chosen there.")
            );
        };
        let command = command.map(str::trim).filter(|command| !command.is_empty());
        command.map(Words::of).transpose()?;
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
        Ok(())
    }

    /// Starts the agent and opens a conversation, and sends it nothing. That is in the home folder,
    /// since an agent loads a repository's hooks as it starts.
    pub async fn test(self: &Arc<Self>, command: &str) -> Result<Tested> {
        let words = Words::of(command)?;
        let path = LoginPath::read(&self.uses.shells).await;
        let command = block_in_place(|| words.command(&path, &Variables::new()))
            .map_err(|error| error.at("command"))?;
        let setup = Setup {
            folder: home(),
            resume: None,
            tools: None,
            sign_in: words.known().map(|known| known.sign_in),
            checks_sign_in: true,
        };
        let agents = Arc::clone(self);
        // A task of its own, so that the process is ended even if the caller hangs up.
        let test = self.uses.tasks.spawn(async move {
            let closing = &agents.uses.tasks.closing;
            let _slot = closing
                .run_until_cancelled(agents.slots.take())
                .await
                .ok_or_else(shutting_down)?;
            let mut process = Process::start(command, setup)?;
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
                Some(Event::Ready(ready)) => Ok(Tested {
                    agent: ready.agent,
                    has_sign_in: ready.has_sign_in,
                }),
                Some(Event::Failed(cause)) => Err(Code::InvalidAgent.because(cause).at("command")),
                _ => Err(shutting_down()),
            }
        });
        test.await
            .map_err(|error| Code::Internal.because(error.to_string()))?
    }
}
