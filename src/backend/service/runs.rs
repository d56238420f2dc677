//! Starting, stopping and finding runs.

use std::sync::Arc;

use super::{Change, Service, live_run::LiveRun, page_size};
use crate::{
    backend::{
        clock, output,
        store::{Namer, StoredRun},
    },
    model::{
        action::Action,
        error::{Code, Error, Result},
        fields::Fields,
        input, limits,
        run::{Run, RunFilter, RunPage, RunResult, Sharing, Starter, Trend},
        wording,
    },
};

#[derive(Default)]
pub struct RunRequest {
    /// May be left out when there is a session.
    pub project_id: Option<String>,
    pub session_id: Option<String>,
    pub inputs: Fields,
    pub started_by: Starter,
}

impl RunRequest {
    pub fn in_session(session_id: &str, inputs: Fields) -> Self {
        Self { session_id: Some(session_id.to_owned()), inputs, ..Self::default() }
    }
}

impl Service {
    /// Returns once the run is recorded. From then on it belongs to the server, not to the caller.
    pub fn start_run(self: &Arc<Self>, action_id: &str, request: RunRequest) -> Result<Run> {
        self.unlocked()?;
        self.launch(&self.action(action_id)?, request)
    }

    /// Runs a command that has not been saved. It has no card, and is in no action's history.
    pub fn try_action(self: &Arc<Self>, fields: &Fields, request: RunRequest) -> Result<Run> {
        self.unlocked()?;
        let draft = Action::from_fields(String::new(), fields)?;
        self.launch(&Action { enabled: true, projects: Vec::new(), ..draft }, request)
    }

    fn launch(self: &Arc<Self>, action: &Action, request: RunRequest) -> Result<Run> {
        let name = &action.name;
        let command = action.command().ok_or_else(|| {
            Code::NotACommandAction
                .because(format!("\"{name}\" is a prompt. Post its text to a session instead."))
        })?;
        let project = self.project(&self.project_of(&request)?)?;
        if !action.enabled {
            return Err(Code::ActionDisabled.because(format!("\"{name}\" is disabled.")));
        }
        if !action.covers(&project.id) {
            return Err(Code::ActionOutOfScope
                .because(format!("\"{name}\" is not for the project \"{}\".", project.name)));
        }
        let run = Run {
            // Ids in time order keep the database's index compact.
            run_id: uuid::Uuid::now_v7().to_string(),
            action_id: action.id.clone(),
            project_id: project.id,
            session_id: request.session_id,
            name: name.clone(),
            command: command.command.clone(),
            inputs: input::resolve(&action.inputs, &request.inputs)?,
            started_by: request.started_by,
            started_at: clock::now_ms(),
            long_running: command.long_running,
            sharing: if command.share_with_agent { Sharing::Pending } else { Sharing::Held },
            ..Run::default()
        };

        let mut live_runs = self.live_runs.lock();
        self.admit(&run, live_runs.values().filter(|live| !live.has_ended()).map(|live| &live.began))?;
        let (number, card) = self.database.add_run(&run)?;
        let live = Arc::new(LiveRun::new(run.clone(), card, self.folder.log(&run.run_id)));
        live_runs.insert(run.run_id.clone(), Arc::clone(&live));
        drop(live_runs);

        self.tasks.spawn(Arc::clone(self).drive(live, command.clone(), project.path.into()));

        if let Some(session_id) = &run.session_id {
            self.use_session(session_id, name, Namer::FirstRun)?;
        }
        if number % 1000 == 0 {
            let pruned = self.database.prune_runs(number - i64::from(limits::RUNS_WITHOUT_CARD))?;
            pruned.iter().for_each(|(run_id, bytes)| self.remove_log(run_id, *bytes));
        }
        Ok(run)
    }

    fn project_of(&self, request: &RunRequest) -> Result<String> {
        let session = request.session_id.as_deref().map(|id| self.session(id)).transpose()?;
        match (request.project_id.clone(), session) {
            (Some(id), Some(session)) if id != session.project_id => {
                self.project(&id)?;
                Err(Code::InvalidBody.because("That session belongs to another project."))
            }
            (_, Some(session)) => Ok(session.project_id),
            (Some(id), None) => Ok(id),
            (None, None) => Err(Code::InvalidBody.because("Give a projectId, in the query or in the body.")),
        }
    }

    fn admit<'a>(&self, run: &Run, mut running: impl Iterator<Item = &'a Run> + Clone) -> Result<()> {
        if self.closing.is_cancelled() {
            return Err(Code::Unavailable.because("The server is shutting down."));
        }
        let is_twin =
            |other: &Run| (&other.session_id, &other.action_id) == (&run.session_id, &run.action_id);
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
        self.stop_runs(|run| run.run_id == id);
        Ok(())
    }

    pub(super) fn stop_runs(&self, which: impl Fn(&Run) -> bool) {
        self.live_runs.lock().values().filter(|live| which(&live.began)).for_each(|live| live.stop.cancel());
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
        let stored = self.database.update_run(id, None, change)?.ok_or_else(|| not_found(id))?;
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

fn not_found(id: &str) -> Error {
    Code::RunNotFound.because(format!("There is no run with the id \"{}\".", wording::shorten(id, 80)))
}
