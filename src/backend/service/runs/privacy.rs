//! Which runs are held back from agents, and which have news for one.

use std::{collections::BTreeSet, sync::Arc};

use tokio::task::block_in_place;

use super::{LiveRun, Runs};
use crate::{
    backend::{locks::Acquire, logging::OrLog, secrets::Mask},
    model::{
        error::Result,
        ids::{ActionId, RunId},
        run::{Run, Sharing},
    },
};

/// The setting with the ids of the actions whose runs have been held back, as JSON.
const PRIVATE_ACTIONS: &str = "private_actions";

impl Runs {
    /// Holds a run back from the agent, or lets it through again.
    pub fn hold(&self, id: &RunId, held: bool) -> Result<Run> {
        self.hold_private_runs()?;
        let stored = self.update(id, |stored| {
            stored.run.sharing = match stored.run.sharing {
                _ if held => Sharing::Held,
                Sharing::Seen => Sharing::Seen,
                _ => Sharing::Pending,
            };
        })?;
        Ok(stored.run)
    }

    /// As `get`, but it first looks for an edit by hand that has made the run private.
    pub(in crate::backend::service) fn get_for_agent(&self, id: &RunId) -> Result<Run> {
        self.hold_private_runs()?;
        self.get(id)
    }

    /// `None` if it is not known which secrets its output may hold.
    pub(in crate::backend::service) async fn mask_of(&self, run: &Run) -> Result<Option<Mask>> {
        self.masks.of(run, self.live(&run.run_id).as_deref()).await
    }

    /// Holds back all the runs of each action that has turned private, also while the server was
    /// down. It does so once, so that a run which the person then shares stays shared.
    pub(in crate::backend::service) fn hold_private_runs(&self) -> Result<()> {
        let mut checked = self.privacy_checked.acquire();
        let listing = self.toolbox.listing();
        if listing.broken.is_some() || checked.as_ptr() == Arc::as_ptr(&listing) {
            return Ok(());
        }
        let database = &self.storage.database;
        let private = listing.items.iter().filter(|action| action.is_private());
        let private: BTreeSet<_> = private.map(|action| action.id.clone()).collect();
        let known = database
            .setting(PRIVATE_ACTIONS)?
            .and_then(|ids| serde_json::from_str(&ids).ok());
        let known: BTreeSet<ActionId> = known.unwrap_or_default();
        for action_id in private.difference(&known) {
            for (session_id, card) in block_in_place(|| database.hold_runs_of(action_id))? {
                self.changes.announce_message(&session_id, card);
            }
        }
        if private != known {
            database.set_setting(
                PRIVATE_ACTIONS,
                serde_json::to_string(&private).ok().as_deref(),
            )?;
        }
        *checked = Arc::downgrade(&listing);
        Ok(())
    }

    /// A run that the agent has seen is pending again once it has printed more.
    pub(in crate::backend::service) fn mark_unseen_if_printed(&self, live: &LiveRun) {
        let printed = live.log.lock().printed();
        if live
            .seen_up_to
            .lock()
            .take_if(|seen| *seen < printed)
            .is_some()
        {
            let id = &live.began.run_id;
            self.update(id, |stored| stored.run.mark_unseen())
                .or_log_for(id, "a run's new output was not noted");
        }
    }
}
