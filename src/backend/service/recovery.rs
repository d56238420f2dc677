//! Puts right what a server that was killed left behind.

use std::sync::Arc;

use super::Service;
use crate::{
    backend::{
        clock,
        output::{self, Cursor, Log, Reader},
        runner::tree,
        store::{AgentMemory, StoredRun},
    },
    model::{error::Result, limits, message::Body, run::Status},
};

impl Service {
    pub(super) async fn recover(self: &Arc<Self>) -> Result<()> {
        let (runs, sessions) = (self.database.unfinished_runs()?, self.database.unsettled_sessions()?);
        // Processes first: once a record is closed, no later start looks for them.
        let shells = runs.iter().map(|stored| {
            tree::end(stored.run.run_id.clone(), stored.process.as_deref().and_then(tree::recognise))
        });
        let agents = sessions
            .iter()
            .filter_map(|id| self.database.agent_memory(id).ok()?.job)
            .map(|job| tree::end(job, None));
        futures::future::join_all(shells.chain(agents)).await;

        runs.iter().try_for_each(|stored| self.mark_interrupted(stored))?;
        for session_id in &sessions {
            let close = |memory: &mut AgentMemory| {
                memory.job = None;
                memory.turn.take()
            };
            if let retry @ Some(_) = self.database.update_agent_memory(session_id, close)?.flatten() {
                let text = "The server stopped while the agent was answering.".into();
                self.append(session_id, &Body::Notice { text, retry }, None)?;
            }
            self.withdraw_questions(session_id)?;
            self.wake_agent(session_id);
        }
        Ok(())
    }

    fn mark_interrupted(&self, stored: &StoredRun) -> Result<()> {
        let id = &stored.run.run_id;
        let (path, mut card, mut printed) = (self.folder.log(id), Log::card_excerpt(), [0; 2]);
        let file = path.metadata().ok();
        let bytes = file.as_ref().map_or(0, std::fs::Metadata::len);
        if let Ok(log) = Reader::of_file(&path, bytes, Vec::new(), Cursor::default()) {
            card.extend(log.inspect(|chunk| printed[chunk.stream as usize] += chunk.text.len()));
        }
        // Its last output is the last that is known of it.
        let last_seen =
            file.and_then(|file| file.modified().ok()?.duration_since(std::time::UNIX_EPOCH).ok());
        self.database.update_run(id, Some(&output::encode(&card.chunks())), |stored| {
            stored.run.end(Status::Interrupted, None);
            stored.run.reopen();
            stored.run.duration_ms = last_seen.map_or(0, clock::millis).saturating_sub(stored.run.started_at);
            stored.run.truncated = printed.iter().any(|&bytes| bytes > limits::STREAM_BYTES);
            stored.log_bytes = bytes;
        })?;
        self.count_log(id, bytes);
        Ok(())
    }
}
