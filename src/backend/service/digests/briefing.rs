//! The digests that go ahead of a prompt, and keeping track of which the conversation has.

use super::{Digest, held_back, mask::as_output, preface};
use crate::{
    backend::service::{Service, live_run::LiveRun, noting},
    model::{error::Result, limits, run::Sharing},
};

const OLDER: &str = "Older runs did not fit, and come with the next message.\n\n";
/// With more, no digest would have room to say anything.
const RUNS_PER_TURN: usize = 30;
/// The least that one run's digest is given: its heading and a few lines.
const LEAST_BYTES: usize = 500;

/// The text that goes ahead of a prompt, and each run's part of it.
#[derive(Default)]
pub(in crate::backend::service) struct Briefing {
    pub text: String,
    parts: Vec<(Digest, String)>,
}

impl Service {
    /// The runs of this session that the agent has not seen, within one budget. The run that the prompt
    /// is `about` goes whole, whatever was told of it before.
    pub(in crate::backend::service) async fn briefing(
        &self,
        session_id: &str,
        about: Option<&str>,
    ) -> Result<Briefing> {
        if self.minimal_ui {
            return Ok(Briefing::default());
        }
        self.hold_private_runs()?;
        for live in self.runs_under_way() {
            self.note_news(&live);
        }
        let mut unseen = self.database.unseen_runs(session_id, RUNS_PER_TURN + limits::RUNS_AT_ONCE + 1)?;
        unseen.retain(|stored| !stored.run.is_running() || stored.run.long_running);
        unseen.retain(|stored| Some(stored.run.run_id.as_str()) != about);
        let mut held = String::new();
        match about.map(|run_id| self.stored_run(run_id)).transpose()? {
            Some(stored) if stored.run.sharing == Sharing::Held => {
                held = format!(
                    "The next message is about a run that failed. {}\n\n",
                    as_output(&held_back(&stored.run))
                );
            }
            Some(mut stored) => {
                stored.seen_bytes = 0;
                unseen.insert(0, stored);
            }
            None => {}
        }
        let older = if unseen.len() > RUNS_PER_TURN { OLDER } else { "" };
        unseen.truncate(RUNS_PER_TURN);
        unseen.sort_by_key(|stored| stored.message_id);
        let mut digests = Vec::new();
        for stored in unseen {
            digests.push(self.read_digest(stored.run, stored.seen_bytes).await?);
        }
        let opening = if digests.is_empty() { String::new() } else { [preface(&digests), older].concat() };
        let texts = share_out(&digests, limits::DIGEST_BYTES - opening.len() - held.len());
        Ok(Briefing {
            text: opening + &texts.concat() + &held,
            parts: digests.into_iter().zip(texts).collect(),
        })
    }

    /// Until `confirm_briefing`, it can be taken back, also by the next start of the server.
    pub(in crate::backend::service) fn mark_briefed(&self, session_id: &str, briefing: &Briefing) {
        let news = briefing
            .parts
            .iter()
            .map(|(digest, _)| digest)
            .filter(|digest| digest.run.sharing != Sharing::Seen);
        let unconfirmed = news.map(|digest| (digest.run.run_id.clone(), digest.from)).collect();
        let noted = self.database.update_agent_memory(session_id, |memory| memory.unconfirmed = unconfirmed);
        if noting("a briefing was not noted, and goes again", noted).is_some() {
            briefing.parts.iter().for_each(|(digest, text)| self.mark_seen(digest, text));
        }
    }

    /// The agent has begun to answer, so it has taken the briefing in.
    pub(in crate::backend::service) fn confirm_briefing(&self, session_id: &str) -> Result<()> {
        self.database.update_agent_memory(session_id, |memory| memory.unconfirmed.clear()).map(drop)
    }

    /// What the agent has not shown that it took in goes again with the next prompt.
    pub(in crate::backend::service) fn take_back_briefing(&self, session_id: &str) -> Result<()> {
        for (run_id, from) in self.database.agent_memory(session_id)?.unconfirmed {
            self.update_run(&run_id, |stored| {
                stored.run.reopen();
                stored.seen_bytes = from;
            })?;
        }
        self.confirm_briefing(session_id)
    }

    /// The agent has begun a new conversation. It is told again of each action's latest run.
    pub(in crate::backend::service) fn forget_briefings(&self, session_id: &str) -> Result<()> {
        let latest = self.database.latest_runs(session_id)?;
        for run_id in self.database.told_runs(session_id)? {
            self.update_run(&run_id, |stored| {
                (stored.seen_bytes, stored.digest) = (0, None);
                if stored.run.sharing == Sharing::Seen {
                    let is_current = latest.contains(&run_id) || stored.run.is_running();
                    stored.run.sharing = if is_current { Sharing::Pending } else { Sharing::Forgotten };
                }
            })?;
        }
        Ok(())
    }

    pub(in crate::backend::service) fn mark_seen(&self, digest: &Digest, text: &str) {
        let marked = self.update_run(&digest.run.run_id, |stored| {
            (stored.seen_bytes, stored.digest) = (digest.resume, Some(text.to_owned()));
            stored.run.was_sent = true;
            if stored.run.sharing != Sharing::Held && stored.run.status == digest.run.status {
                stored.run.sharing = Sharing::Seen;
            }
        });
        noting("a run was not marked as seen", marked);
        if let Some(live) = self.live_run(&digest.run.run_id).filter(|live| !live.has_ended()) {
            *live.told.lock() = Some(digest.up_to);
            self.note_news(&live);
        }
    }

    /// A run that the agent has seen is pending again once it has printed more.
    pub(in crate::backend::service) fn note_news(&self, live: &LiveRun) {
        let printed = live.log.lock().printed();
        if live.told.lock().take_if(|told| *told < printed).is_some() {
            let _ = self.update_run(&live.began.run_id, |stored| stored.run.reopen());
        }
    }
}

/// Each digest gets the least, and a share of the rest: a failure four times as much as another run.
/// The shortest go first, so that what they leave goes to the longer ones.
fn share_out(digests: &[Digest], budget: usize) -> Vec<String> {
    let weight = |digest: &Digest| if digest.run.status.is_failure() { 4 } else { 1 };
    let mut order: Vec<_> = digests.iter().enumerate().collect();
    order.sort_by_cached_key(|(_, digest)| digest.write(budget).len() / weight(digest));
    let (mut spare, mut weights) =
        (budget - LEAST_BYTES * digests.len(), digests.iter().map(weight).sum::<usize>());
    let mut texts = vec![String::new(); digests.len()];
    for (index, digest) in order {
        texts[index] = digest.write(LEAST_BYTES + spare * weight(digest) / weights);
        spare = (spare + LEAST_BYTES).saturating_sub(texts[index].len());
        weights -= weight(digest);
    }
    texts
}
