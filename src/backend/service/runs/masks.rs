//! Which secrets to mask in a run's output before an agent gets it.

use std::{path::Path, sync::Arc};

use parking_lot::Mutex;

use super::LiveRun;
use crate::{
    backend::{
        logging::OrLog,
        runner::{Shell, Shells},
        secrets::{Mask, Secret},
        service::{projects::Projects, random::new_id, storage::Storage},
    },
    model::{
        error::Result,
        input::{Input, Values},
        run::Run,
    },
};

pub struct Masks {
    salt: String,
    /// What lets someone into the app.
    own_secrets: Mutex<Vec<Secret>>,
    shells: Arc<Shells>,
    projects: Arc<Projects>,
    storage: Arc<Storage>,
}

impl Masks {
    pub fn new(shells: Arc<Shells>, projects: Arc<Projects>, storage: Arc<Storage>) -> Arc<Self> {
        Arc::new(Self {
            salt: new_id(),
            own_secrets: Mutex::default(),
            shells,
            projects,
            storage,
        })
    }

    pub fn add_own_secret(&self, name: &str, value: &str) {
        self.own_secrets
            .lock()
            .extend(Secret::declared(name, value));
    }

    /// `shell` is what the run began in, if it began.
    pub(super) fn at_start(&self, run: &Run, shell: Option<&Shell>) -> Mask {
        let mask = match shell {
            Some(shell) => self.with(&shell.secrets, &run.inputs),
            None => self.with(
                &self
                    .shells
                    .known_secrets(run.folder.as_deref().unwrap_or_default().as_ref()),
                &run.inputs,
            ),
        };
        if shell.is_some_and(|shell| shell.failure.is_none()) {
            return mask;
        }
        // The profile failed, but a command can still read its files. So what it last held stays
        // masked.
        let last = self.storage.database.last_mask(&run.project_id);
        mask.after(
            last.or_log_for(&run.run_id, "the last mask was not read")
                .flatten(),
        )
    }

    /// For a command that would start now, as far as that is known without running a set-up.
    /// `None` if the profile cannot tell its secrets.
    pub async fn for_now(&self, folder: &Path, inputs: &Values) -> Option<Mask> {
        let login = self.shells.login_if_there(folder).await?;
        login
            .failure
            .is_none()
            .then(|| self.with(&self.shells.known_secrets(folder), inputs))
    }

    /// The mask from when the run began. Only a run that has none, as those of version 0.1, takes
    /// today's.
    pub async fn of(&self, run: &Run, live: Option<&LiveRun>) -> Result<Option<Mask>> {
        if let Some(mask) = live.and_then(|live| live.mask.get()) {
            return Ok(Some(mask.clone()));
        }
        if let Some(mask) = self.storage.database.mask(&run.run_id)? {
            return Ok(Some(mask));
        }
        match run
            .folder
            .clone()
            .or_else(|| Some(self.projects.get(&run.project_id).ok()?.path))
        {
            Some(folder) => Ok(self.for_now(folder.as_ref(), &run.inputs).await),
            None => Ok(None),
        }
    }

    fn with(&self, of_shell: &[Secret], inputs: &Values) -> Mask {
        let inputs = inputs
            .iter()
            .flat_map(|(name, value)| Secret::found_in(&Input::variable(name), value));
        let inputs: Vec<_> = inputs.collect();
        Mask::new(
            &self.salt,
            self.own_secrets
                .lock()
                .iter()
                .chain(of_shell)
                .chain(&inputs),
        )
    }
}
