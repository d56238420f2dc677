//! Puts right what a server that was killed left behind. None of it can keep the server from starting.

use std::sync::Arc;

use futures::future::{join, join_all};

use super::{Presser, Service, live_run::LiveRun, noting};
use crate::{
    backend::{
        clock,
        output::Log,
        runner::{process, tree},
        store::{AgentMemory, NotedEnding, StoredRun},
    },
    model::{
        error::Result,
        message::Body,
        run::{Run, Status},
    },
};

impl Service {
    pub(super) async fn recover(self: &Arc<Self>) -> Result<()> {
        let mut endings = self.folder.noted_endings();
        let runs = self.database.unfinished_runs()?.into_iter();
        let runs = join_all(runs.map(|stored| self.recover_run(endings.remove(&stored.run.run_id), stored)));
        let sessions = self.database.unsettled_sessions()?;
        let agents = sessions
            .iter()
            .map(|id| async { noting("a session was not recovered", self.recover_agent(id).await) });
        join(runs, join_all(agents)).await;
        endings.iter().for_each(|(run_id, ending)| self.folder.forget_ending(run_id, ending));
        sessions.iter().for_each(|session_id| self.wake_agent(session_id));
        Ok(())
    }

    async fn recover_run(self: &Arc<Self>, ending: Option<NotedEnding>, stored: StoredRun) {
        let StoredRun { run: began, message_id, process, origin, .. } = stored;
        let (id, path) = (began.run_id.clone(), self.folder.log(&began.run_id));
        let log = Log::recover(path.clone(), &self.database.card(&id).unwrap_or_default());
        let mut run = Run { truncated: log.is_truncated(), ..began.clone() };
        if let Some(ending) = &ending {
            run.end(ending.status, ending.exit_code);
            run.duration_ms = ending.duration_ms;
            run.truncated = true;
            run.notices.push("The disk was full when it ended, so its last output is omitted.".into());
            self.folder.forget_ending(&id, ending);
        } else {
            // Processes first: once a record is closed, no later start looks for them.
            let leader = process.as_deref().and_then(process::recognise);
            run.daemons = tree::end(&id, leader, origin.unwrap_or_default()).await;
            run.end(Status::Interrupted, None);
            run.notices
                .push("The server was killed. Output that it had not saved by then is omitted.".into());
            // Its last output is the last that is known of it.
            let last_seen = path.metadata().and_then(|file| file.modified()).ok();
            let last_seen = last_seen.and_then(|time| time.duration_since(std::time::UNIX_EPOCH).ok());
            run.duration_ms = last_seen.map_or(0, clock::millis).saturating_sub(run.started_at);
        }
        let live = Arc::new(LiveRun::new(began, message_id, Presser::default(), log));
        self.live_runs.lock().insert(id, Arc::clone(&live));
        self.record_end(&live, run, || {});
    }

    async fn recover_agent(&self, session_id: &str) -> Result<()> {
        let closed = self.close_cut_turn(session_id, "The server stopped while the agent was answering.");
        let AgentMemory { job, origin, .. } = self.database.agent_memory(session_id)?;
        if let Some(job) = job {
            let daemons = tree::end(&job, None, origin).await;
            self.name_daemons(session_id, job, &daemons);
        }
        self.database.update_agent_memory(session_id, |memory| memory.job = None)?;
        closed
    }

    /// Ends the turn that is noted as under way, if one is, when no agent is answering any more.
    pub(super) fn close_cut_turn(&self, session_id: &str, cause: &str) -> Result<()> {
        self.take_back_briefing(session_id)?;
        self.withdraw_questions(session_id)?;
        if let turn @ Some(_) = self.database.agent_memory(session_id)?.turn {
            self.append(session_id, &Body::notice(cause, turn), None)?;
            self.database.update_agent_memory(session_id, |memory| memory.turn = None)?;
        }
        Ok(())
    }
}
