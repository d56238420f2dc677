//! A run's output, made fit to go to an agent.

use std::{ops::Range, path::Path};

use crate::{
    backend::{
        output::{self, Cursor},
        runner::Shell,
        secrets::{LONGEST_SECRET, Mask, Secret, Spans},
        service::{Service, logs::scan, noting},
    },
    model::{
        error::Result,
        input::{Input, Values},
        run::Run,
    },
};

pub(in crate::backend::service) const WITHHELD: &str =
    "Its command and output are withheld, since it is not known which secrets to mask in them.";

impl Service {
    /// `shell` is what the run began in, if it began.
    pub(in crate::backend::service) fn mask_at_start(&self, run: &Run, shell: Option<&Shell>) -> Mask {
        let mask = match shell {
            Some(shell) => self.mask_with(&shell.secrets, &run.inputs),
            None => self.mask_with(&self.shells.secrets_of_server(), &run.inputs),
        };
        if shell.is_some_and(|shell| shell.failure.is_none()) {
            return mask;
        }
        // A command can still read the profile, or what it reads.
        mask.after(noting("the last mask was not read", self.database.last_mask(&run.project_id)).flatten())
    }

    fn mask_with(&self, of_shell: &[Secret], inputs: &Values) -> Mask {
        let inputs = inputs.iter().flat_map(|(name, value)| Secret::found_in(&Input::variable(name), value));
        let inputs: Vec<_> = inputs.collect();
        Mask::new(&self.salt, self.own_secrets.lock().iter().chain(of_shell).chain(&inputs))
    }

    /// For a command that would start now. `None` if the profile cannot tell its secrets.
    pub(in crate::backend::service) async fn present_mask(
        &self,
        folder: &Path,
        inputs: &Values,
    ) -> Option<Mask> {
        let shell = if folder.is_dir() { self.shells.get(folder).await } else { return None };
        shell.failure.is_none().then(|| self.mask_with(&shell.secrets, inputs))
    }

    /// The mask from when the run began. Only a run that has none, as those of version 0.1, takes today's.
    pub(in crate::backend::service) async fn mask_of(&self, run: &Run) -> Result<Option<Mask>> {
        let live = self.live_run(&run.run_id).and_then(|live| live.mask.get().cloned());
        if let mask @ Some(_) = live.map_or_else(|| self.database.mask(&run.run_id), |mask| Ok(Some(mask)))? {
            return Ok(mask);
        }
        let Some(folder) = run.folder.clone().or_else(|| Some(self.project(&run.project_id).ok()?.path))
        else {
            return Ok(None);
        };
        Ok(self.present_mask(folder.as_ref(), &run.inputs).await)
    }

    /// Hands `sink` each line from the offset `from` on. Gives the offset to read on from, to the one that they reach.
    pub(in crate::backend::service) fn masked_lines(
        &self,
        run: &Run,
        mask: &Mask,
        from: u64,
        mut sink: impl FnMut(&str),
    ) -> Result<Range<u64>> {
        let earlier = self.read_log(&run.run_id, Cursor::at(from.saturating_sub(LONGEST_SECRET as u64)))?;
        let spans = scan(earlier, |log| Spans::find(mask, log, run.is_running()));
        scan(self.read_log(&run.run_id, Cursor::at(from))?, |log| {
            output::plain_lines(spans.hide(log), |line| sink(&as_output(line)));
        });
        Ok(spans.resume.max(from)..spans.end.max(from))
    }
}

/// Output must not be able to end the element that marks it as output.
pub(super) fn as_output(text: &str) -> std::borrow::Cow<'_, str> {
    const END: &str = "</command-run";
    if text.contains(END) { text.replace(END, "<\\/command-run").into() } else { text.into() }
}
