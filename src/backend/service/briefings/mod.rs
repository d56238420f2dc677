//! What an agent is told of runs, and keeping track of which it has seen.

mod budget;
mod comparison;
mod digest;
mod servers;

use std::{collections::BTreeMap, sync::Arc};

use digest::preface;
pub use digest::{Digest, WITHHELD, as_output, held_back};
use parking_lot::Mutex;

use super::{projects::Projects, runs::Runs, storage::Storage};
use crate::{
    backend::{logging::OrLog, store::AgentMemory},
    model::{
        error::Result,
        ids::{RunId, SessionId},
        limits,
        run::{Run, Sharing},
    },
};

const OLDER: &str = "Older runs did not fit, and come with the next message.\n\n";
/// With more, no digest would have room to say anything.
const RUNS_PER_TURN: usize = 30;

pub struct Briefings {
    crashes: Mutex<Vec<servers::Crash>>,
    runs: Arc<Runs>,
    projects: Arc<Projects>,
    storage: Arc<Storage>,
}

/// The text that goes ahead of a prompt, and each run's part of it.
#[derive(Default)]
pub struct Briefing {
    pub text: String,
    parts: Vec<(Digest, String)>,
    /// What the agent will know of other sessions' servers.
    servers: BTreeMap<RunId, u64>,
    /// How many reverts it tells of.
    reverts: usize,
}

impl Briefings {
    pub fn new(runs: Arc<Runs>, projects: Arc<Projects>, storage: Arc<Storage>) -> Arc<Self> {
        Arc::new(Self {
            crashes: Mutex::default(),
            runs,
            projects,
            storage,
        })
    }

    /// What the agent was sent of this run, or else what it would be sent.
    pub async fn digest(&self, run_id: &RunId) -> Result<String> {
        let stored = self.runs.stored(run_id)?;
        // A request for a fix sends all of a run, so for one that is held back the person is shown
        // all.
        let shows_all = stored.run.sharing == Sharing::Held && !stored.run.is_running();
        let from = if shows_all { 0 } else { stored.seen_bytes };
        match stored.digest {
            Some(sent) if stored.run.sharing == Sharing::Seen => Ok(sent),
            _ => Ok(self.read(stored.run, from).await?.alone()),
        }
    }

    /// `from` is how much of its output to pass over.
    pub(super) async fn read(&self, mut run: Run, from: u64) -> Result<Digest> {
        self.runs.bring_up_to_date(&mut run);
        let project = self.projects.get(&run.project_id).ok();
        let folder = run.other_folder(project.as_ref()).map(String::from);
        let Some(mask) = self.runs.mask_of(&run).await? else {
            return Ok(Digest::withheld(run, folder, from));
        };
        let masked = self.runs.masked(&run, &mask, from)?;
        let output = self.runs.condensed(&run, &masked, as_output)?;
        let inputs = run
            .inputs
            .iter()
            .map(|(name, value)| format!("\nInput {name}: {value}"));
        let arguments = run
            .arguments
            .iter()
            .map(|argument| format!("\nArgument: {argument}"));
        let command: String = std::iter::once(run.command.clone())
            .chain(arguments)
            .chain(inputs)
            .collect();
        Ok(Digest {
            name: mask.apply(&run.name),
            command: mask.apply(&command),
            notes: mask.apply(&run.notices.join(" ")),
            comparison: self.compare_with_earlier(&run, &mask).await?,
            run,
            folder,
            output,
            from,
            up_to: masked.up_to,
            resume: masked.resume,
        })
    }

    /// The runs of this session that the agent has not seen, within one budget. The run that the
    /// prompt is `about` goes whole, whatever was told of it before.
    pub(super) async fn prepare(
        &self,
        session_id: &SessionId,
        about: Option<&RunId>,
    ) -> Result<Briefing> {
        self.runs.hold_private_runs()?;
        for live in self.runs.under_way() {
            self.runs.mark_unseen_if_printed(&live);
        }
        let mut unseen = self
            .storage
            .database
            .unseen_runs(session_id, RUNS_PER_TURN + limits::RUNS_AT_ONCE + 1)?;
        unseen.retain(|stored| !stored.run.is_running() || stored.run.may_never_end());
        unseen.retain(|stored| Some(&stored.run.run_id) != about);
        let mut held = String::new();
        match about.map(|run_id| self.runs.stored(run_id)).transpose()? {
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
        let older = if unseen.len() > RUNS_PER_TURN {
            OLDER
        } else {
            ""
        };
        unseen.truncate(RUNS_PER_TURN);
        unseen.sort_by_key(|stored| stored.message_id);
        let (mut digests, servers) = self
            .of_servers(session_id, RUNS_PER_TURN - unseen.len())
            .await?;
        for stored in unseen {
            digests.push(self.read(stored.run, stored.seen_bytes).await?);
        }
        let opening = if digests.is_empty() {
            String::new()
        } else {
            [preface(&digests), older].concat()
        };
        let texts = budget::share_out(&digests, limits::DIGEST_BYTES - opening.len() - held.len());
        let reverts = self.storage.database.agent_memory(session_id)?.reverts;
        let reverted: String = reverts
            .iter()
            .flat_map(|sentence| [sentence, "\n\n"])
            .collect();
        Ok(Briefing {
            text: reverted + &opening + &texts.concat() + &held,
            reverts: reverts.len(),
            parts: digests.into_iter().zip(texts).collect(),
            servers,
        })
    }

    /// Until `confirm`, this can be undone by `take_back`, also at the next start of the server.
    pub(super) fn mark_sent(&self, session_id: &SessionId, briefing: &Briefing) {
        let (own, others): (Vec<_>, Vec<_>) = briefing
            .parts
            .iter()
            .partition(|(digest, _)| digest.run.session_id.as_ref() == Some(session_id));
        for (Digest { run, .. }, _) in others {
            self.runs
                .update(&run.run_id, |stored| stored.run.was_sent = true)
                .or_log_for(&run.run_id, "a run was not marked as sent");
        }
        let news = own
            .iter()
            .filter(|(digest, _)| digest.run.sharing != Sharing::Seen);
        let unconfirmed = news
            .map(|(digest, _)| (digest.run.run_id.clone(), digest.from))
            .collect();
        let noted = self.remember(session_id, |memory| {
            memory.unconfirmed = unconfirmed;
            memory.unconfirmed_reverts = briefing.reverts;
            memory.unconfirmed_servers = Some(briefing.servers.clone());
        });
        if noted
            .or_log_for(session_id, "a briefing was not noted, and goes again")
            .is_some()
        {
            own.iter()
                .for_each(|(digest, text)| self.mark_seen(digest, text));
        }
    }

    /// The agent has begun to answer, so it has the briefing.
    pub(super) fn confirm(&self, session_id: &SessionId) -> Result<()> {
        self.remember(session_id, |memory| {
            memory.unconfirmed.clear();
            let told = std::mem::take(&mut memory.unconfirmed_reverts);
            memory.reverts.drain(..told.min(memory.reverts.len()));
            if let Some(servers) = memory.unconfirmed_servers.take() {
                memory.servers = servers;
            }
        })
    }

    fn remember(
        &self,
        session_id: &SessionId,
        change: impl FnOnce(&mut AgentMemory),
    ) -> Result<()> {
        self.storage
            .database
            .update_agent_memory(session_id, change)
            .map(drop)
    }

    /// A briefing that was sent and not confirmed goes again with the next prompt.
    pub(super) fn take_back(&self, session_id: &SessionId) -> Result<()> {
        for (run_id, from) in self.storage.database.agent_memory(session_id)?.unconfirmed {
            self.runs.update(&run_id, |stored| {
                stored.run.mark_unseen();
                stored.seen_bytes = from;
            })?;
        }
        self.remember(session_id, |memory| {
            memory.unconfirmed.clear();
            memory.unconfirmed_servers = None;
            memory.unconfirmed_reverts = 0;
        })
    }

    /// The agent has begun a new conversation. It is told again of each action's latest run.
    pub(super) fn forget(&self, session_id: &SessionId) -> Result<()> {
        self.remember(session_id, |memory| memory.servers.clear())?;
        let latest = self.storage.database.latest_runs(session_id)?;
        for run_id in self.storage.database.told_runs(session_id)? {
            self.runs.update(&run_id, |stored| {
                stored.seen_bytes = 0;
                stored.digest = None;
                if stored.run.sharing == Sharing::Seen {
                    let is_current = latest.contains(&run_id) || stored.run.is_running();
                    stored.run.sharing = if is_current {
                        Sharing::Pending
                    } else {
                        Sharing::Forgotten
                    };
                }
            })?;
        }
        Ok(())
    }

    pub(super) fn mark_seen(&self, digest: &Digest, text: &str) {
        let id = &digest.run.run_id;
        let marked = self.runs.update(id, |stored| {
            stored.seen_bytes = digest.resume;
            stored.digest = Some(text.to_owned());
            stored.run.was_sent = true;
            if stored.run.sharing != Sharing::Held && stored.run.status() == digest.run.status() {
                stored.run.sharing = Sharing::Seen;
            }
        });
        marked.or_log_for(id, "a run was not marked as seen");
        if let Some(live) = self.runs.live(id).filter(|live| !live.has_ended()) {
            *live.seen_up_to.lock() = Some(digest.up_to);
            self.runs.mark_unseen_if_printed(&live);
        }
    }
}
