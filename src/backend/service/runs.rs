//! Starting, stopping and finding runs.

use std::sync::Arc;

use super::{Change, Press, Presser, Service, live_run::LiveRun, noting, page_size};
use crate::{
    backend::{
        clock,
        output::{self, Log},
        store::{Attachments, Namer, StoredRun},
    },
    model::{
        action::{Action, Shown},
        error::{Code, Error, Result},
        input, limits,
        run::{Run, RunFilter, RunPage, RunResult, Sharing, Starter, Trend},
        wording,
    },
};

pub struct Begun {
    pub run: Run,
    /// It is a long-running command that an earlier press began in this folder.
    pub was_running: bool,
}

impl Service {
    pub(super) fn launch(self: &Arc<Self>, action: &Action, press: Press) -> Result<Begun> {
        let name = &action.name;
        let command = action.command().ok_or_else(|| {
            Code::NotACommandAction
                .because(format!("\"{name}\" is a prompt. Post its text to a session instead."))
        })?;
        let place = self.accept(action, &press)?;
        self.has_room()?;
        let run = Run {
            // Ids in time order keep the database's index compact.
            run_id: uuid::Uuid::now_v7().to_string(),
            action_id: action.id.clone(),
            folder: Some(place.folder().to_owned()),
            in_worktree: place.worktree.is_some(),
            project_id: place.project.id,
            session_id: press.session_id,
            name: name.clone(),
            command: command.command.clone(),
            inputs: input::resolve(&action.inputs, &press.inputs)?,
            started_by: if press.by == Presser::Person { Starter::Person } else { Starter::Agent },
            started_at: clock::now_ms(),
            long_running: command.long_running,
            sharing: if command.share_with_agent { Sharing::Pending } else { Sharing::Held },
            ..Run::default()
        };

        let mut live_runs = self.live_runs.lock();
        let under_way = live_runs.values().filter(|live| !live.has_ended());
        let servers = under_way.clone().filter(|live| serves_as(&live.began, &run)).cloned();
        let (stopping, serving): (Vec<_>, Vec<_>) = servers.partition(|live| live.stop.is_cancelled());
        if let Some(live) = serving.first() {
            return Ok(Begun { run: live.began.clone(), was_running: true });
        }
        self.admit(&run, under_way.map(|live| &live.began))?;
        let (number, card) = self.database.add_run(&run)?;
        let live =
            Arc::new(LiveRun::new(run.clone(), card, press.by, Log::new(self.folder.log(&run.run_id))));
        live_runs.insert(run.run_id.clone(), Arc::clone(&live));
        drop(live_runs);

        self.tasks.spawn(Arc::clone(self).drive(live, command.clone(), stopping));

        if let Some(session_id) = &run.session_id {
            self.use_session(session_id, name, Namer::FirstRun);
        }
        if number % 1000 == 0 {
            let pruned = self.database.prune_runs(number - i64::from(limits::RUNS_WITHOUT_CARD));
            let pruned = noting("old runs were not deleted", pruned).unwrap_or_default();
            pruned.iter().for_each(|(run_id, bytes)| self.remove_log(run_id, *bytes));
        }
        Ok(Begun { run, was_running: false })
    }

    /// The run that a press of a long-running action would be given.
    pub(super) fn server_of(&self, Shown { action, folder }: &Shown) -> Option<Run> {
        let (long_running, folder) = (action.command()?.long_running, Some(folder.clone()));
        let wanted = Run { action_id: action.id.clone(), folder, long_running, ..Run::default() };
        let serves = |live: &Arc<LiveRun>| serves_as(&live.began, &wanted) && !live.stop.is_cancelled();
        self.runs_under_way().into_iter().find(serves).map(|live| live.began.clone())
    }

    fn admit<'a>(&self, run: &Run, mut running: impl Iterator<Item = &'a Run> + Clone) -> Result<()> {
        if self.closing.is_cancelled() {
            return Err(Code::Unavailable.because("The server is shutting down."));
        }
        let is_twin = |other: &Run| {
            (&other.session_id, &other.action_id, &other.folder)
                == (&run.session_id, &run.action_id, &run.folder)
                && !serves_as(other, run)
        };
        if run.session_id.is_some() && running.clone().any(is_twin) {
            return Err(
                Code::AlreadyRunning.because(format!("\"{}\" is already running in this session.", run.name))
            );
        }
        if running.nth(limits::RUNS_AT_ONCE - 1).is_some() {
            return Err(
                Code::TooManyRuns.because(format!("{} commands are already running.", limits::RUNS_AT_ONCE))
            );
        }
        Ok(())
    }

    pub(super) fn live_run(&self, id: &str) -> Option<Arc<LiveRun>> {
        self.live_runs.lock().get(id).cloned()
    }

    pub(super) fn runs_under_way(&self) -> Vec<Arc<LiveRun>> {
        self.live_runs.lock().values().filter(|live| !live.has_ended()).cloned().collect()
    }

    /// Returns at once. Stopping a run that has ended does nothing.
    pub fn stop_run(&self, id: &str) -> Result<()> {
        self.run(id)?;
        self.stop_runs(|live| live.began.run_id == id);
        Ok(())
    }

    pub(super) fn stop_runs(&self, which: impl Fn(&LiveRun) -> bool) {
        self.live_runs.lock().values().filter(|live| which(live)).for_each(|live| live.stop.cancel());
    }

    pub fn run(&self, id: &str) -> Result<Run> {
        Ok(self.stored_run(id)?.run)
    }

    pub(super) fn stored_run(&self, id: &str) -> Result<StoredRun> {
        self.unlocked()?;
        let mut stored = self.database.run(id)?.ok_or_else(|| not_found(id))?;
        self.bring_up_to_date(&mut stored.run);
        Ok(stored)
    }

    pub(super) fn bring_up_to_date(&self, run: &mut Run) {
        if run.is_running()
            && let Some(live) = self.live_run(&run.run_id)
        {
            live.describe(run);
        }
    }

    pub(super) fn update_run(&self, id: &str, change: impl FnOnce(&mut StoredRun)) -> Result<StoredRun> {
        self.update_run_with(id, Attachments::default(), change)
    }

    pub(super) fn update_run_with(
        &self,
        id: &str,
        attachments: Attachments,
        change: impl FnOnce(&mut StoredRun),
    ) -> Result<StoredRun> {
        let stored = self.database.update_run(id, attachments, change)?.ok_or_else(|| not_found(id))?;
        if let Some((session_id, card)) = stored.run.session_id.as_ref().zip(stored.message_id) {
            self.announce_message(session_id, card);
        }
        Ok(stored)
    }

    pub(super) fn announce_run(&self, live: &LiveRun) {
        self.announce_card(live);
        self.announce(Change::Runs);
    }

    pub(super) fn announce_card(&self, live: &LiveRun) {
        if let Some((session_id, card)) = live.began.session_id.as_ref().zip(live.card) {
            self.announce_message(session_id, card);
        }
    }

    /// The run with its output so far.
    pub fn result(&self, id: &str) -> Result<RunResult> {
        let run = self.run(id)?;
        let [stdout, stderr] = self.scan_log(id, output::streams)?;
        Ok(RunResult { run, stdout, stderr })
    }

    /// Waits for the run to end.
    pub async fn finished(&self, id: &str) -> Result<RunResult> {
        let Some(live) = self.live_run(id) else { return self.result(id) };
        let run = live.ended().await;
        // Its file may have gone already, with its session or to make room.
        let Ok(log) = live.read(output::Cursor::default()) else { return self.result(id) };
        let [stdout, stderr] = super::logs::scan(log, output::streams);
        Ok(RunResult { run, stdout, stderr })
    }

    pub fn runs(&self, filter: &RunFilter) -> Result<RunPage> {
        self.unlocked()?;
        let limit = page_size(filter.limit, 50);
        let mut rows = self.database.runs(filter, limit + 1)?;
        let has_older = rows.len() > limit as usize;
        rows.truncate(limit as usize);
        rows.iter_mut().for_each(|(_, run)| self.bring_up_to_date(run));
        let next = rows.last().filter(|_| has_older).map(|(number, _)| *number);
        Ok(RunPage { runs: rows.into_iter().map(|(_, run)| run).collect(), next })
    }

    /// The first actions that have run in this project, each with its latest outcomes.
    pub fn trends(&self, project_id: &str, action_id: Option<&str>) -> Result<Vec<Trend>> {
        self.unlocked()?;
        let listing = self.actions.get();
        let trends =
            listing.items.iter().filter(|action| action_id.is_none_or(|id| id == action.id)).map(|action| {
                let runs = self.database.outcomes(&action.id, project_id, 30)?.into_iter().rev().collect();
                Ok(Trend { action_id: action.id.clone(), runs })
            });
        trends
            .filter(|trend| !trend.as_ref().is_ok_and(|trend| trend.runs.is_empty()))
            .take(limits::TOOLBAR_CHIPS)
            .collect()
    }
}

/// A folder has one run of a long-running action at a time: a second would fight it for its port.
fn serves_as(running: &Run, wanted: &Run) -> bool {
    wanted.long_running
        && !wanted.action_id.is_empty()
        && (&running.action_id, &running.folder) == (&wanted.action_id, &wanted.folder)
}

fn not_found(id: &str) -> Error {
    Code::RunNotFound.because(format!("There is no run with the id \"{}\".", wording::shorten(id, 80)))
}
