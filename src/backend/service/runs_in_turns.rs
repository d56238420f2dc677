//! What an agent's turn means for the runs of its session.

use std::sync::Arc;

use futures::future::BoxFuture;

use super::{
    access::Access,
    actor::Actor,
    agents::{Preface, TurnListener},
    briefings::Briefings,
    runs::Runs,
};
use crate::model::{
    error::Result,
    ids::{RunId, SessionId},
};

pub struct RunsInTurns {
    pub access: Access,
    pub briefings: Arc<Briefings>,
    pub runs: Arc<Runs>,
}

impl TurnListener for RunsInTurns {
    fn preface<'a>(
        &'a self,
        session_id: &'a SessionId,
        about: Option<&'a RunId>,
    ) -> BoxFuture<'a, Result<Option<Preface>>> {
        Box::pin(async move {
            if !self.access.allows_commands() {
                return Ok(None);
            }
            let briefing = self.briefings.prepare(session_id, about).await?;
            let briefings = Arc::clone(&self.briefings);
            let session_id = session_id.clone();
            Ok(Some(Preface {
                text: briefing.text.clone(),
                on_sent: Box::new(move || briefings.mark_sent(&session_id, &briefing)),
            }))
        })
    }

    fn answer_began(&self, session_id: &SessionId) -> Result<()> {
        self.briefings.confirm(session_id)
    }

    /// Stops the runs that the agent is waiting for.
    fn turn_aborted(&self, session_id: &SessionId) {
        self.runs.stop_where(|live| {
            live.is_in(session_id)
                && live.pressed_by == Actor::AttachedAgent
                && !live.began.long_running
        });
    }

    fn turn_ended(&self, session_id: &SessionId) -> Result<()> {
        self.briefings.take_back(session_id)
    }

    fn conversation_restarted(&self, session_id: &SessionId) -> Result<()> {
        self.briefings.forget(session_id)
    }
}
