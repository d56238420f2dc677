//! Starts an agent's process, and ends it and what it started.

use std::sync::mpsc;

use tokio::process::Command;

use crate::{
    backend::{
        acp::{Agent, Setup},
        runner::{
            process,
            tree::{self, Origin, Tree},
        },
        service::random::new_id,
    },
    model::{
        error::{Code, Result},
        ids::JobId,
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

impl Process {
    pub fn start(mut command: Command, setup: Setup) -> Result<Self> {
        let job: JobId = new_id();
        command
            .current_dir(&setup.folder)
            .env("PWD", &setup.folder)
            .env(tree::MARK, job.as_str());
        process::detach(&mut command);
        process::die_with_server(&mut command);
        // So that `quick-actions mcp` speaks for this session, however the agent comes to start it.
        command.envs(setup.tools.iter().flat_map(|tools| tools.stdio.2.clone()));

        // The kernel signals the child when the thread that started it ends, and the runtime's
        // threads come and go.
        let (parent, released) = mpsc::channel();
        let (hand_over, started) = mpsc::channel();
        let runtime = tokio::runtime::Handle::current();
        std::thread::spawn(move || {
            let _context = runtime.enter();
            _ = hand_over.send(Agent::start(command, setup));
            _ = released.recv();
        });
        let agent = tokio::task::block_in_place(|| started.recv())
            .map_err(|error| Code::Internal.because(error.to_string()))?;
        let origin = Origin::new(agent.pid, agent.pid.map_or_default(process::output_files));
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
