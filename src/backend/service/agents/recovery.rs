//! What an agent leaves behind: after a server that was killed, a full disk, or its own stop.

use std::sync::Arc;

use futures::future::join_all;

use super::{Agents, session_agent::SessionAgent, turn::SERVER_STOPPED};
use crate::{
    backend::{
        logging::OrLog,
        runner::tree::{self, Origin},
        store::AgentMemory,
    },
    model::{
        error::Result,
        ids::SessionId,
        message::{Body, MessageId},
    },
};

impl Agents {
    /// Ends the turns and processes of the server before. No session can keep this one from
    /// starting.
    pub(in crate::backend::service) async fn recover(&self) -> Result<()> {
        let sessions = self.uses.storage.database.unsettled_sessions()?;
        let recover = async |id| {
            recover_session(self.session(id))
                .await
                .or_log_for(id, "a session was not recovered");
        };
        join_all(sessions.iter().map(recover)).await;
        Ok(())
    }

    /// Goes on with every session that has prompts in its queue.
    pub(in crate::backend::service) fn wake_all(self: &Arc<Self>) {
        let sessions = self
            .uses
            .storage
            .database
            .unsettled_sessions()
            .or_log("queued prompts were not looked for");
        sessions
            .iter()
            .flatten()
            .for_each(|session_id| self.wake(session_id));
    }

    /// Ends the daemons that a notice names, and returns when they are gone.
    pub async fn end_daemons(&self, session_id: &SessionId, notice: MessageId) -> Result<()> {
        let transcript = &self.uses.transcript;
        if let Body::Notice {
            text,
            daemons_of: Some(job),
            ..
        } = transcript.get(session_id, notice)?.body
        {
            tree::end(&job, None, Origin::default()).await;
            transcript.rewrite(
                session_id,
                notice,
                &Body::notice(text + " It has since been ended.", None),
            )?;
        }
        Ok(())
    }
}

async fn recover_session(session: SessionAgent<'_>) -> Result<()> {
    let prompt = session.memory()?.turn;
    let turn_ended = session.end_lost_turn(SERVER_STOPPED);
    let AgentMemory { job, origin, .. } = session.memory()?;
    if let Some(job) = job {
        let daemons = tree::end(&job, None, origin).await;
        tracing::info!(
            session = session.id.as_str(),
            job = job.as_str(),
            reason = "server_killed",
            daemons = daemons.len(),
            "agent ended"
        );
        session.name_daemons(job, &daemons);
    }
    session.remember(|memory| memory.job = None)?;
    session
        .agents
        .uses
        .turns
        .recover(session.id, prompt.unwrap_or_default())
        .await?;
    turn_ended
}
