//! What an agent is told of runs, and keeping track of which it has seen.

mod budget;
mod digest;

use std::{ops::Range, sync::Arc};

pub use digest::{Digest, WITHHELD, held_back};
use digest::{as_output, preface};

use super::{projects::Projects, runs::Runs, storage::Storage};
use crate::{
    backend::{
        digest::Condenser,
        logging::OrLog,
        output::{self, Cursor},
        secrets::{LONGEST_SECRET, Mask, Spans},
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
    runs: Arc<Runs>,
    projects: Arc<Projects>,
    storage: Arc<Storage>,
}

/// The text that goes ahead of a prompt, and each run's part of it.
#[derive(Default)]
pub struct Briefing {
    pub text: String,
    parts: Vec<(Digest, String)>,
}

impl Briefings {
    pub fn new(runs: Arc<Runs>, projects: Arc<Projects>, storage: Arc<Storage>) -> Arc<Self> {
        Arc::new(Self {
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
        let Range {
            start: resume,
            end: up_to,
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
            run,
            folder,
            output: condenser.finish(),
            from,
            up_to,
            resume,
        })
    }

    /// Hands `sink` each line from the offset `from` on. The range ends where those lines do. It
    /// starts where the next read should, which is earlier if the log ends in what may be the start
    /// of a secret.
    pub(super) fn masked_lines(
        &self,
        run: &Run,
        mask: &Mask,
        from: u64,
        mut sink: impl FnMut(&str),
    ) -> Result<Range<u64>> {
        let with_earlier = self.runs.read_log(
            &run.run_id,
            Cursor::at(from.saturating_sub(LONGEST_SECRET as u64)),
        )?;
        // After the log has been opened, since a set-up may fail at any moment.
        let live = self.runs.live(&run.run_id);
        if live.is_some_and(|live| live.started.get().is_none() && !live.has_ended()) {
            return Ok(from..from);
        }
        if self
            .runs
            .get(&run.run_id)
            .map_or(run.setup_failed, |now| now.setup_failed)
        {
            sink(SETUP_FAILED);
            return Ok(from..from + 1);
        }
        let spans = with_earlier.scan_with(|log| Spans::find(mask, log, run.is_running()));
        self.runs
            .read_log(&run.run_id, Cursor::at(from))?
            .scan_with(|log| {
                output::plain_lines(spans.hide(log), |line| sink(&as_output(line)));
            });
        Ok(spans.resume.max(from)..spans.end.max(from))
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
        let mut digests = Vec::new();
        for stored in unseen {
            digests.push(self.read(stored.run, stored.seen_bytes).await?);
        }
        let opening = if digests.is_empty() {
            String::new()
        } else {
            [preface(&digests), older].concat()
        };
        let texts = budget::share_out(&digests, limits::DIGEST_BYTES - opening.len() - held.len());
        Ok(Briefing {
            text: opening + &texts.concat() + &held,
            parts: digests.into_iter().zip(texts).collect(),
        })
    }

    /// Until `confirm`, this can be undone by `take_back`, also at the next start of the server.
    pub(super) fn mark_sent(&self, session_id: &SessionId, briefing: &Briefing) {
        let news = briefing
            .parts
            .iter()
            .map(|(digest, _)| digest)
            .filter(|digest| digest.run.sharing != Sharing::Seen);
        let unconfirmed = news
            .map(|digest| (digest.run.run_id.clone(), digest.from))
            .collect();
        let noted = self
            .storage
            .database
            .update_agent_memory(session_id, |memory| memory.unconfirmed = unconfirmed);
        if noted
            .or_log_for(session_id, "a briefing was not noted, and goes again")
            .is_some()
        {
            briefing
                .parts
                .iter()
                .for_each(|(digest, text)| self.mark_seen(digest, text));
        }
    }

    /// The agent has begun to answer, so it has the briefing.
    pub(super) fn confirm(&self, session_id: &SessionId) -> Result<()> {
        self.storage
            .database
            .update_agent_memory(session_id, |memory| memory.unconfirmed.clear())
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
        self.confirm(session_id)
    }

    /// The agent has begun a new conversation. It is told again of each action's latest run.
    pub(super) fn forget(&self, session_id: &SessionId) -> Result<()> {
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
