//! What an agent is told of the project's servers that were started outside its session.

use std::{
    collections::BTreeMap,
    time::{Duration, Instant},
};

use super::{Briefings, Digest};
use crate::{
    backend::service::runs::{AfterRecord, RunListener},
    model::{
        action::Command,
        error::Result,
        ids::{RunId, SessionId},
        run::{Run, Sharing},
    },
};

const FROM_ELSEWHERE: &str = "Started outside this session.";
/// For this long, a server's failure is news to an agent that never knew it running.
const CRASH_IS_NEWS: Duration = Duration::from_hours(1);
const TOLD_OF_END: u64 = u64::MAX;

pub(super) struct Crash {
    at: Instant,
    run: Run,
}

impl RunListener for Briefings {
    fn run_ended(&self, run: &mut Run, _: &Command) -> Option<AfterRecord> {
        // Only the stored run has the links.
        let has_crashed = run.status().is_failure()
            && self.runs.get(&run.run_id).is_ok_and(|run| run.is_server());
        let mut crashes = self.crashes.lock();
        crashes.retain(|crash| crash.at.elapsed() < CRASH_IS_NEWS && !run.serves_as(&crash.run));
        if has_crashed {
            crashes.push(Crash {
                at: Instant::now(),
                run: run.clone(),
            });
        }
        None
    }
}

impl Briefings {
    /// Each server's digest goes when the agent first hears of it, when it has printed new errors,
    /// and when it has ended. The map says how far each has been looked at after these digests.
    pub(super) async fn of_servers(
        &self,
        session_id: &SessionId,
        at_most: usize,
    ) -> Result<(Vec<Digest>, BTreeMap<RunId, u64>)> {
        let mut known = self.storage.database.agent_memory(session_id)?.servers;
        let mut ids = self.elsewhere(session_id)?;
        known.retain(|id, from| *from != TOLD_OF_END || ids.contains(id));
        ids.retain(|id| !known.contains_key(id));
        let followed = known.iter().filter(|(_, from)| **from != TOLD_OF_END);
        ids.extend(followed.map(|(id, _)| id.clone()));
        ids.sort_unstable();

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
            known.insert(
                id,
                if has_ended {
                    TOLD_OF_END
                } else {
                    digest.resume
                },
            );
            if from.is_none() || has_ended || digest.output.has_errors {
                digest.notes = [FROM_ELSEWHERE, &digest.notes].join(" ").trim_end().into();
                digests.push(digest);
            }
        }
        Ok((digests, known))
    }

    /// The project's runs outside the session: those under way, and servers that are down.
    fn elsewhere(&self, session_id: &SessionId) -> Result<Vec<RunId>> {
        let session = self.storage.database.session(session_id)?;
        let project_id = session.map(|stored| stored.session.project_id);
        let under_way = self.runs.under_way();
        let running = || under_way.iter().map(|live| &live.began);
        let crashes = self.crashes.lock();
        let down = crashes.iter().filter(|crash| {
            crash.at.elapsed() < CRASH_IS_NEWS && !running().any(|run| run.serves_as(&crash.run))
        });
        let runs = running().chain(down.map(|crash| &crash.run)).filter(|run| {
            Some(&run.project_id) == project_id.as_ref()
                && run.session_id.as_ref() != Some(session_id)
        });
        Ok(runs.map(|run| run.run_id.clone()).collect())
    }
}
