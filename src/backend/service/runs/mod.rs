//! Runs: starting, stopping and finding them.
//!
//! A run under way is a `LiveRun` in memory, and one task (`task.rs`) owns its process. When its
//! end has been stored (`record.rs`), it is read from the data folder.

mod builds;
mod findings;
mod freshness;
mod indexes;
mod input;
mod links;
mod live;
mod logs;
mod masked;
mod masks;
mod privacy;
mod record;
mod recovery;
mod relay;
mod start;
mod task;
#[cfg(test)]
mod tests;

use std::{
    collections::HashMap,
    sync::{Arc, Weak, atomic::AtomicU64},
};

pub use input::Answerer;
pub use live::LiveRun;
pub use masked::Masked;
pub use masks::Masks;
use parking_lot::Mutex;
pub use relay::Relay;
pub use start::{Begun, NewRun};
use tokio::task::block_in_place;

use super::{
    changes::{Change, Changes},
    listeners::Listeners,
    storage::Storage,
    tasks::Tasks,
    toolbox::Toolbox,
    worktrees::Worktrees,
};
use crate::{
    backend::{
        runner::{
            Shells,
            tree::{self, Origin},
        },
        store::{Attachments, StoredRun, listing::Listing},
    },
    model::{
        action::{Action, Command},
        error::{Code, Error, Result},
        ids::{ActionId, ProjectId, RunId},
        limits,
        project::Project,
        run::{Run, RunFilter, RunPage, Trend},
    },
};

/// What a listener does once the run is stored, before anyone hears of its end.
pub type AfterRecord = Box<dyn FnOnce()>;

pub trait RunListener: Send + Sync {
    /// Called before the end is stored, so what it adds to the run is part of that end.
    fn run_ended(&self, run: &mut Run, command: &Command) -> Option<AfterRecord>;
}

pub struct Runs {
    pub(super) listeners: Listeners<dyn RunListener>,
    live: Mutex<HashMap<RunId, Arc<LiveRun>>>,
    /// Held while a run is admitted and stored, so that two presses cannot both be the first.
    starting: Mutex<()>,
    /// The size of all finished logs together.
    log_bytes: AtomicU64,
    /// The actions as they were when the runs of private ones were last held back.
    privacy_checked: Mutex<Weak<Listing<Action>>>,
    unfinished: freshness::Unfinished,
    indexes: indexes::Indexes,
    /// Held while a large log is studied ahead.
    studying: tokio::sync::Mutex<()>,
    shells: Arc<Shells>,
    masks: Arc<Masks>,
    toolbox: Arc<Toolbox>,
    worktrees: Arc<Worktrees>,
    storage: Arc<Storage>,
    changes: Changes,
    tasks: Tasks,
}

impl Runs {
    pub fn new(
        shells: Arc<Shells>,
        masks: Arc<Masks>,
        toolbox: Arc<Toolbox>,
        worktrees: Arc<Worktrees>,
        storage: Arc<Storage>,
        changes: Changes,
        tasks: Tasks,
    ) -> Result<Arc<Self>> {
        Ok(Arc::new(Self {
            listeners: Listeners::default(),
            live: Mutex::default(),
            starting: Mutex::default(),
            log_bytes: storage.database.total_log_bytes()?.into(),
            privacy_checked: Mutex::default(),
            shells,
            masks,
            unfinished: freshness::Unfinished::default(),
            indexes: indexes::Indexes::default(),
            studying: tokio::sync::Mutex::default(),
            toolbox,
            worktrees,
            storage,
            changes,
            tasks,
        }))
    }

    pub fn get(&self, id: &RunId) -> Result<Run> {
        Ok(self.stored(id)?.run)
    }

    pub(super) fn stored(&self, id: &RunId) -> Result<StoredRun> {
        let mut stored = self
            .storage
            .database
            .run(id)?
            .ok_or_else(|| not_found(id))?;
        self.bring_up_to_date(&mut stored.run);
        Ok(stored)
    }

    /// Adds to a run from the database what only memory knows.
    pub(super) fn bring_up_to_date(&self, run: &mut Run) {
        if run.is_running()
            && let Some(live) = self.live(&run.run_id)
        {
            live.describe(run);
        }
        self.judge(run);
    }

    pub(super) fn live(&self, id: &RunId) -> Option<Arc<LiveRun>> {
        self.live.lock().get(id).cloned()
    }

    pub(super) fn under_way(&self) -> Vec<Arc<LiveRun>> {
        self.live
            .lock()
            .values()
            .filter(|live| !live.has_ended())
            .cloned()
            .collect()
    }

    pub(super) fn warm_shell(&self, project: &Project) {
        self.shells.warm(project.path.clone().into());
    }

    pub fn list(&self, filter: &RunFilter) -> Result<RunPage> {
        let limit = limits::page_size(filter.limit, 50);
        let mut rows = self.storage.database.runs(filter, limit + 1)?;
        let has_older = rows.len() > limit as usize;
        rows.truncate(limit as usize);
        rows.iter_mut()
            .for_each(|(_, run)| self.bring_up_to_date(run));
        let next = rows.last().filter(|_| has_older).map(|(number, _)| *number);
        Ok(RunPage {
            runs: rows.into_iter().map(|(_, run)| run).collect(),
            next,
        })
    }

    /// The first actions that have run in this project, each with its latest outcomes.
    pub fn trends(&self, project_id: &ProjectId, only: Option<&ActionId>) -> Result<Vec<Trend>> {
        let listing = self.toolbox.listing();
        let actions = listing
            .items
            .iter()
            .filter(|action| only.is_none_or(|id| *id == action.id));
        let trends = actions.map(|action| {
            let runs = self
                .storage
                .database
                .outcomes(&action.id, project_id, 30)?
                .into_iter()
                .rev()
                .collect();
            Ok(Trend {
                action_id: action.id.clone(),
                runs,
            })
        });
        let with_runs =
            trends.filter(|trend| !trend.as_ref().is_ok_and(|trend| trend.runs.is_empty()));
        block_in_place(|| with_runs.take(limits::TOOLBAR_CHIPS).collect())
    }

    /// The action's latest finished run in the project's own folder.
    pub(super) fn last(&self, action_id: &ActionId, project: &Project) -> Result<Option<Run>> {
        let mut run = self.storage.database.last_run(action_id, project)?;
        run.iter_mut().for_each(|run| self.judge(run));
        Ok(run)
    }

    /// Returns at once. Stopping a run that has ended does nothing.
    pub fn stop(&self, id: &RunId) -> Result<()> {
        self.get(id)?;
        self.stop_where(|live| live.began.run_id == *id);
        Ok(())
    }

    pub(super) fn stop_where(&self, which: impl Fn(&LiveRun) -> bool) {
        self.live
            .lock()
            .values()
            .filter(|live| which(live))
            .for_each(|live| live.stop.cancel());
    }

    /// Ends what a stop left running, and returns when that is gone.
    pub async fn end_daemons(&self, id: &RunId) -> Result<()> {
        if !self.get(id)?.daemons.is_empty() {
            tree::end(&id.into(), None, Origin::default()).await;
            self.update(id, |stored| stored.run.daemons.clear())?;
        }
        Ok(())
    }

    pub(super) fn update(
        &self,
        id: &RunId,
        change: impl FnOnce(&mut StoredRun),
    ) -> Result<StoredRun> {
        self.update_with(id, Attachments::default(), change)
    }

    fn update_with(
        &self,
        id: &RunId,
        attachments: Attachments,
        change: impl FnOnce(&mut StoredRun),
    ) -> Result<StoredRun> {
        let stored = self
            .storage
            .database
            .update_run(id, attachments, change)?
            .ok_or_else(|| not_found(id))?;
        if let Some((session_id, card)) = stored.run.session_id.as_ref().zip(stored.message_id) {
            self.changes.announce_message(session_id, card);
        }
        Ok(stored)
    }

    fn announce_run(&self, live: &LiveRun) {
        self.announce_card(live);
        self.changes.announce(Change::Runs);
    }

    fn announce_card(&self, live: &LiveRun) {
        if let Some((session_id, card)) = live.began.session_id.as_ref().zip(live.card) {
            self.changes.announce_message(session_id, card);
        }
    }
}

fn not_found(id: &RunId) -> Error {
    Code::RunNotFound.no_such("run", id)
}
