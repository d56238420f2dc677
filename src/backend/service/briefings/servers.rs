//! What an agent is told of the project's servers that were started outside its session.

use std::collections::BTreeMap;

use super::{Briefings, Digest};
use crate::model::{
    error::Result,
    ids::{RunId, SessionId},
    run::Sharing,
};

const FROM_ELSEWHERE: &str = "Started outside this session.";

impl Briefings {
    /// Each server's digest goes when the agent first hears of it, when it has printed new errors,
    /// and when it has ended. The map says how far each has been looked at after these digests.
    pub(super) async fn of_servers(
        &self,
        session_id: &SessionId,
        at_most: usize,
    ) -> Result<(Vec<Digest>, BTreeMap<RunId, u64>)> {
        let database = &self.storage.database;
        let project_id = database
            .session(session_id)?
            .map(|stored| stored.session.project_id);
        let mut known = database.agent_memory(session_id)?.servers;
        let mut under_way = self.runs.under_way();
        under_way.retain(|live| {
            Some(&live.began.project_id) == project_id.as_ref() && !live.is_in(session_id)
        });
        let unknown = under_way
            .iter()
            .map(|live| &live.began.run_id)
            .filter(|id| !known.contains_key(id));
        let ids: Vec<_> = known.keys().chain(unknown).cloned().collect();

        let mut digests = Vec::new();
        for id in ids {
            let from = known.get(&id).copied();
            // Its session may have been deleted.
            let Ok(run) = self.runs.get(&id) else {
                known.remove(&id);
                continue;
            };
            let has_news = match (from, self.runs.live(&id).filter(|_| run.is_running())) {
                (None, _) => run.is_server(),
                (Some(from), Some(live)) => live.log.lock().printed() > from,
                (Some(_), None) => true,
            };
            if !has_news || run.sharing == Sharing::Held || digests.len() == at_most {
                continue;
            }
            let mut digest = self.read(run, from.unwrap_or(0)).await?;
            let has_ended = !digest.run.is_running();
            if has_ended {
                known.remove(&id);
            } else {
                known.insert(id, digest.resume);
            }
            if from.is_none() || has_ended || digest.output.has_errors {
                digest.notes = [FROM_ELSEWHERE, &digest.notes].join(" ").trim_end().into();
                digests.push(digest);
            }
        }
        Ok((digests, known))
    }
}
