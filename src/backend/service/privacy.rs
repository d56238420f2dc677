//! Which runs are held back from agents.

use std::{collections::BTreeSet, sync::Arc};

use super::Service;
use crate::{
    backend::store::StoredRun,
    model::{
        error::Result,
        run::{Run, Sharing},
    },
};

/// The setting with the ids of the actions whose runs have been held back, as JSON.
const PRIVATE_ACTIONS: &str = "private_actions";

impl Service {
    /// Holds a run back from the agent, or lets it through again.
    pub fn hold_run(&self, run_id: &str, held: bool) -> Result<Run> {
        self.run_for_agent(run_id)?;
        let stored = self.update_run(run_id, |stored| {
            stored.run.sharing = match stored.run.sharing {
                _ if held => Sharing::Held,
                Sharing::Seen => Sharing::Seen,
                _ => Sharing::Pending,
            };
        })?;
        Ok(stored.run)
    }

    /// The run, with `sharing` as it is this instant. An edit by hand may not have been noticed yet.
    pub(super) fn run_for_agent(&self, run_id: &str) -> Result<StoredRun> {
        self.unlocked()?;
        self.hold_private_runs()?;
        self.stored_run(run_id)
    }

    /// Holds back all the runs of each action that has turned private, also while the server was down.
    /// It does so once, so that a run which the person then shares stays shared.
    pub(super) fn hold_private_runs(&self) -> Result<()> {
        let mut checked = self.privacy_checked.lock();
        let listing = self.actions.get();
        if listing.broken.is_some() || checked.as_ptr() == Arc::as_ptr(&listing) {
            return Ok(());
        }
        let private = listing.items.iter().filter(|action| action.is_private());
        let private: BTreeSet<_> = private.map(|action| action.id.clone()).collect();
        let known = self.database.setting(PRIVATE_ACTIONS)?.and_then(|ids| serde_json::from_str(&ids).ok());
        let known: BTreeSet<String> = known.unwrap_or_default();
        for action_id in private.difference(&known) {
            for (session_id, card) in self.database.hold_runs_of(action_id)? {
                self.announce_message(&session_id, card);
            }
        }
        if private != known {
            self.database.set_setting(PRIVATE_ACTIONS, serde_json::to_string(&private).ok().as_deref())?;
        }
        *checked = Arc::downgrade(&listing);
        Ok(())
    }
}
