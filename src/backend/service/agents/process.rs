//! Starts an agent's process, and ends it and what it started.

use std::{path::PathBuf, sync::mpsc};

use crate::{
    backend::{
        acp::{Agent, Launch, ToolServer},
        config::Config,
        runner::{
            process,
            tree::{self, Origin, Tree},
        },
        service::random::new_id,
        text::expand_home,
    },
    model::{
        action_fields::within,
        error::{Code, Result},
        ids::JobId,
        limits,
        run::Daemon,
    },
};

pub struct Process {
    pub agent: Agent,
    /// The value of `tree::MARK` in it, and in all that it starts.
    pub job: JobId,
    pub origin: Origin,
    /// Dropping it lets the thread that started the agent end.
    _parent: mpsc::Sender<()>,
}

/// Split as a shell would, but no shell runs it.
pub fn words(command: &str) -> Result<Vec<String>> {
    within(
        "command",
        command,
        limits::COMMAND_BYTES,
        Code::InvalidAgent,
    )?;
    shlex::split(command)
        .filter(|words| !words.is_empty() && !command.contains('\0'))
        .ok_or_else(|| {
            Code::InvalidAgent
                .because("Give a program and its arguments, with every quote closed.")
                .at("command")
        })
}

impl Process {
    pub fn start(
        command: &str,
        folder: PathBuf,
        resume: Option<String>,
        tools: Option<ToolServer>,
    ) -> Result<Self> {
        let words = words(command)?;
        let job: JobId = new_id();
        let mut command = tokio::process::Command::new(expand_home(&words[0]));
        command.args(&words[1..]).current_dir(&folder);
        command
            .env_clear()
            .envs(Config::environment())
            .env("PWD", &folder)
            .env(tree::MARK, job.as_str());
        process::detach(&mut command);
        process::die_with_server(&mut command);
        // So that `quick-actions mcp` speaks for this session, however the agent comes to start it.
        command.envs(tools.iter().flat_map(|tools| tools.stdio.2.clone()));

        // The kernel signals the child when the thread that started it ends, and the runtime's
        // threads come and go.
        let (parent, released) = mpsc::channel();
        let (hand_over, started) = mpsc::channel();
        let runtime = tokio::runtime::Handle::current();
        std::thread::spawn(move || {
            let _context = runtime.enter();
            _ = hand_over.send(Agent::start(Launch {
                command,
                folder,
                resume,
                tools,
            }));
            _ = released.recv();
        });
        let agent = tokio::task::block_in_place(|| started.recv())
            .map_err(|error| Code::Internal.because(error.to_string()))?;
        let origin = Origin::new(
            agent.pid,
            agent.pid.map(process::output_files).unwrap_or_default(),
        );
        Ok(Self {
            agent,
            job,
            origin,
            _parent: parent,
        })
    }

    /// Gives the daemons that it leaves running.
    pub async fn close(self) -> Vec<Daemon> {
        let tree = Tree::survey(&self.job, None, self.origin).await;
        self.agent.close().await;
        match tree {
            Some(tree) => tree.end().await,
            None => Vec::new(),
        }
    }
}
