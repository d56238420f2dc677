//! Whether a run may start, and its first record.

use std::{sync::Arc, time::Duration};

use tokio::task::block_in_place;

use super::{Answerer, LiveRun, Relay, Runs};
use crate::{
    backend::{
        clock,
        locks::Acquire,
        logging::OrLog,
        output::Log,
        runner::{Job, Stdin},
        service::{actor::Actor, projects::Place, tasks::shutting_down},
    },
    model::{
        action::{Action, Command},
        error::{Code, Result},
        ids::{ActionId, RunId, SessionId},
        input::{Input, Values},
        limits,
        outcome::Outcome,
        run::{Run, Sharing, Starter},
    },
};

/// A command with everything about it decided.
pub struct NewRun {
    /// `None` for a one-off, and for a command that is tried before it is saved.
    pub action_id: Option<ActionId>,
    pub name: String,
    pub command: Command,
    pub confirm: bool,
    pub inputs: Values,
    pub arguments: Vec<String>,
    pub place: Place,
    /// The transcript that gets its card.
    pub session_id: Option<SessionId>,
    pub by: Actor,
    pub answerer: Answerer,
    pub relay: Option<Relay>,
    pub rerun_of: Option<RunId>,
}

pub struct Begun {
    pub run: Run,
    /// It is a long-running command that an earlier press began in this folder.
    pub was_running: bool,
}

impl NewRun {
    /// A watcher takes the end of its input as the sign to exit, so it never gets one.
    fn stdin(&self) -> Stdin {
        let Command {
            interactive,
            long_running,
            ..
        } = self.command;
        match self.answerer {
            Answerer::Program => Stdin::Pipe,
            Answerer::Person if interactive => Stdin::Keys,
            _ if long_running && interactive => Stdin::Keys,
            _ if long_running => Stdin::Pipe,
            _ => Stdin::Empty,
        }
    }

    fn to_job(&self, run: &Run) -> Job {
        let variables = self
            .inputs
            .iter()
            .map(|(name, value)| (Input::variable(name), value.clone()));
        Job {
            id: (&run.run_id).into(),
            command: self.command.command.clone(),
            arguments: self.arguments.clone(),
            folder: self.place.folder().into(),
            setup: self.place.project.setup.clone(),
            variables: variables.collect(),
            time_limit: self
                .command
                .time_limit_ms()
                .map(|ms| Duration::from_millis(ms.into())),
            terminal: self.command.terminal || self.command.interactive,
            stdin: self.stdin(),
        }
    }

    fn to_run(&self) -> Run {
        Run {
            // Ids in time order keep the database's index compact.
            run_id: uuid::Uuid::now_v7().to_string().into(),
            action_id: self.action_id.clone(),
            project_id: self.place.project.id.clone(),
            session_id: self.session_id.clone(),
            name: self.name.clone(),
            command: self.command.command.clone(),
            folder: Some(self.place.folder().to_owned()),
            in_worktree: self.place.worktree.is_some(),
            inputs: self.inputs.clone(),
            started_by: match self.by {
                Actor::Person => Starter::Person,
                Actor::AttachedAgent | Actor::OutsideAgent => Starter::Agent,
                Actor::App => Starter::App,
            },
            started_at: clock::now_ms(),
            long_running: self.command.long_running,
            outcome: Outcome::Running,
            duration_ms: 0,
            truncated: false,
            log_expired: false,
            sharing: if self.command.share_with_agent {
                Sharing::Pending
            } else {
                Sharing::Held
            },
            notices: Vec::new(),
            errors: Vec::new(),
            tally: None,
            url: None,
            usual_ms: None,
            follow_up: None,
            daemons: Vec::new(),
            was_sent: false,
            arguments: self.arguments.clone(),
            takes_input: self.stdin() == Stdin::Keys,
            confirm: self.confirm,
            setup_failed: false,
            began_private: !self.command.share_with_agent,
            waiting_for: None,
            signal: None,
            links: Vec::new(),
            verify: self.command.verify,
            stale: None,
            stale_because: None,
            rerun_of: self.rerun_of.clone(),
            basis: None,
        }
    }
}

impl Runs {
    /// Returns once the run is recorded. From then on it belongs to the server, not to the caller.
    pub(in crate::backend::service) fn start(self: &Arc<Self>, new: NewRun) -> Result<Begun> {
        self.storage.require_room()?;
        let run = new.to_run();

        let starting = self.starting.acquire();
        // A folder has one run of a long-running command at a time: a second would fight it for its
        // port.
        let is_server = |live: &Arc<LiveRun>| run.long_running && run.serves_as(&live.began);
        let (servers, others): (Vec<_>, Vec<_>) = self.under_way().into_iter().partition(is_server);
        if let Some(live) = servers.iter().find(|live| !live.stop.is_cancelled()) {
            return Ok(Begun {
                run: live.began.clone(),
                was_running: true,
            });
        }
        self.admit(&run, &others, servers.len())?;
        let (number, card) = self.storage.database.add_run(&run)?;
        let log = Log::new(self.storage.folder.log(&run.run_id));
        let job = new.to_job(&run);
        let mut live = LiveRun::new(run.clone(), card, new.by, log);
        live.is_fed = new.answerer == Answerer::Program;
        *live.relay.get_mut() = new.relay;
        let live = Arc::new(live);
        self.live
            .lock()
            .insert(run.run_id.clone(), Arc::clone(&live));
        drop(starting);

        self.tasks
            .spawn(Arc::clone(self).drive(live, job, new.command, servers));
        if number % 1000 == 0 {
            block_in_place(|| self.prune(number - i64::from(limits::RUNS_WITHOUT_CARD)));
        }
        Ok(Begun {
            run,
            was_running: false,
        })
    }

    /// Returns when each run that is stored by now is also under way.
    pub(in crate::backend::service) fn wait_for_starts(&self) {
        drop(self.starting.acquire());
    }

    /// The run of a long-running action that this folder has, and that nobody is stopping.
    pub(in crate::backend::service) fn server_of(
        &self,
        action: &Action,
        folder: &str,
    ) -> Option<Run> {
        let serves = |live: &Arc<LiveRun>| {
            live.began.folder.as_deref() == Some(folder)
                && live.began.is_run_of(Some(&action.id), action.body())
                && !live.stop.is_cancelled()
        };
        self.under_way()
            .into_iter()
            .find(serves)
            .map(|live| live.began.clone())
    }

    /// `stopping` counts the earlier runs that this one takes over from. `others` are the rest.
    fn admit(&self, run: &Run, others: &[Arc<LiveRun>], stopping: usize) -> Result<()> {
        if self.tasks.closing.is_cancelled() {
            return Err(shutting_down());
        }
        let is_twin = |other: &Run| {
            other.session_id == run.session_id
                && other.action_id == run.action_id
                && other.folder == run.folder
        };
        if run.session_id.is_some()
            && !run.is_one_off()
            && others.iter().any(|live| is_twin(&live.began))
        {
            return Err(Code::AlreadyRunning.because(format!(
                "\"{}\" is already running in this session.",
                run.name
            )));
        }
        if others.len() + stopping >= limits::RUNS_AT_ONCE {
            return Err(Code::TooManyRuns.because(format!(
                "{} commands are already running.",
                limits::RUNS_AT_ONCE
            )));
        }
        Ok(())
    }

    fn prune(&self, up_to: i64) {
        let pruned = self
            .storage
            .database
            .prune_runs(up_to)
            .or_log("old runs were not deleted");
        for (run_id, bytes) in pruned.unwrap_or_default() {
            self.remove_log(&run_id, bytes);
        }
    }
}
