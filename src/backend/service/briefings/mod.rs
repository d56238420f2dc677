//! What an agent is told of runs, and keeping track of which it has seen.

mod budget;
mod comparison;
mod digest;
mod servers;

use std::{collections::BTreeMap, sync::Arc};

pub use digest::{Digest, WITHHELD, held_back};
use digest::{as_output, preface};
use parking_lot::Mutex;

use super::{projects::Projects, runs::Runs, storage::Storage};
use crate::{
    backend::{
        digest::Condenser,
        logging::OrLog,
        output::{self, Cursor},
        secrets::{Mask, Spans},
        store::AgentMemory,
    },
    model::{
        error::Result,
        ids::{RunId, SessionId},
        limits,
        run::{Run, Sharing},
    },
};

const OLDER: &str = "Older runs did not fit, and come with the next message.\n\n";
/// Its variables were not captured, so there is no mask for what it printed.
const SETUP_FAILED: &str = "The command did not run, since the project's set-up failed. What that printed may hold secrets, so only the person can see it.";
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

/// What `masked_lines` has read.
pub(super) struct Read {
    /// The offset where its lines end.
    up_to: u64,
    /// Where the next read should begin, which is earlier if the log ends in what may be the start
    /// of a secret.
    resume: u64,
    /// How many lines the log has up to there, if some were passed over.
    all_lines: usize,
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
        let mut condenser = Condenser::default();
        let Read {
            up_to,
            resume,
            all_lines,
        } = self.masked_lines(&run, &mask, from, |line| condenser.push(line))?;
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
            output: condenser.finish().ending_at(all_lines),
            from,
            up_to,
            resume,
        })
    }

    /// Hands `sink` each line from the offset `from` on.
    pub(super) fn masked_lines(
        &self,
        run: &Run,
        mask: &Mask,
        from: u64,
        mut sink: impl FnMut(&str),
    ) -> Result<Read> {
        let read_from = |offset| self.runs.read_log(&run.run_id, Cursor::at(offset));
        let whole = read_from(0)?;
        let nothing = Read {
            up_to: from,
            resume: from,
            all_lines: 0,
        };
        // After the log has been opened, since a set-up may fail at any moment.
        let live = self.runs.live(&run.run_id);
        if live.is_some_and(|live| live.started.get().is_none() && !live.has_ended()) {
            return Ok(nothing);
        }
        if self
            .runs
            .get(&run.run_id)
            .map_or(run.setup_failed, |now| now.setup_failed)
        {
            sink(SETUP_FAILED);
            return Ok(Read {
                up_to: from + 1,
                ..nothing
            });
        }
        let spans = whole.scan_with(|log| Spans::find(mask, log, run.is_running()));
        read_from(from)?
            .scan_with(|log| output::plain_lines(spans.hide(log), |line| sink(&as_output(line))));
        // Redraws and masks both change what counts as a line, so only the whole log can tell.
        let mut all_lines = 0;
        if from > 0 {
            read_from(0)?.scan_with(|log| output::plain_lines(spans.hide(log), |_| all_lines += 1));
        }
        Ok(Read {
            up_to: spans.end.max(from),
            resume: spans.resume.max(from),
            all_lines,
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
