//! The daemons that a stop left running: naming them, and ending them when the person asks.

use super::{Service, noting};
use crate::{
    backend::runner::tree::{self, Origin},
    model::{
        error::Result,
        message::{Body, MessageId},
        run::Daemon,
    },
};

impl Service {
    /// Returns when they are gone.
    pub async fn end_daemons(&self, run_id: &str) -> Result<()> {
        if !self.run(run_id)?.daemons.is_empty() {
            tree::end(run_id, None, Origin::default()).await;
            self.update_run(run_id, |stored| stored.run.daemons.clear())?;
        }
        Ok(())
    }

    /// An agent has no card, so a notice names what it left.
    pub(super) fn name_daemons(&self, session_id: &str, job: String, daemons: &[Daemon]) {
        if !daemons.is_empty() {
            let text = format!("The agent has stopped. {}", Daemon::notice(daemons));
            let notice = Body::Notice { text, retry: None, daemons_of: Some(job) };
            noting("an agent's daemons were not named", self.append(session_id, &notice, None));
        }
    }

    pub async fn end_agents_daemons(&self, session_id: &str, id: MessageId) -> Result<()> {
        self.unlocked()?;
        if let Body::Notice { text, daemons_of: Some(job), .. } = self.message(session_id, id)?.body {
            tree::end(&job, None, Origin::default()).await;
            self.rewrite(session_id, id, &Body::notice(text + " It has since been ended.", None))?;
        }
        Ok(())
    }
}
