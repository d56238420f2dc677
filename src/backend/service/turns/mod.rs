//! What each turn of an agent does to the files, and taking that back.
//!
//! The folder is scanned before a turn and after it. Before, the files that git does not have are
//! copied. After, both versions of each changed file are, so a card needs nothing of the repository.

mod copies;
mod only_copies;
mod record;
mod revert;
mod together;

use std::{collections::HashMap, path::Path, sync::Arc};

use parking_lot::Mutex;
pub use revert::Direction;
use tokio::task::{JoinHandle, block_in_place, spawn_blocking};

use super::{
    access::Access,
    listeners::Listeners,
    projects::Projects,
    storage::Storage,
    transcript::{Sessions, Transcript},
    worktrees::{Scanned, Worktrees},
};
use crate::{
    backend::{
        logging::OrLog,
        probe::probe,
        store::Snapshots,
        worktree::{Ignored, Unknown},
    },
    model::{
        error::Result,
        ids::SessionId,
        limits,
        message::{Body, Message, MessageId},
    },
};

/// How a turn, or work that no prompt began, has ended.
#[derive(Clone, Copy, Default)]
pub struct Ended {
    pub prompt: Option<MessageId>,
    /// The agent ended it itself, and nothing went wrong.
    pub is_complete: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Effect {
    Nothing,
    FilesChanged,
    /// Changes in its folder are not followed.
    Unknown,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Interruption {
    Stop,
    Prompt,
}

pub trait WorkListener: Send + Sync {
    /// The person has taken over.
    fn interrupted(&self, session_id: &SessionId, by: Interruption);

    /// Its card is in the transcript by now.
    fn work_ended(self: Arc<Self>, session_id: &SessionId, ended: Ended, effect: Effect);
}

pub struct Turns {
    pub(super) listeners: Listeners<dyn WorkListener>,
    pub(super) under_way: Mutex<HashMap<SessionId, Turn>>,
    pub(super) access: Access,
    pub(super) worktrees: Arc<Worktrees>,
    pub(super) transcript: Arc<Transcript>,
    pub(super) sessions: Arc<Sessions>,
    pub(super) projects: Arc<Projects>,
    pub(super) storage: Arc<Storage>,
}

pub struct Turn {
    folder: String,
    /// The last message from before it.
    follows: MessageId,
    /// Another session had a turn in the folder meanwhile.
    was_shared: bool,
    before: Option<Before>,
}

struct Before {
    scanned: Scanned,
    ignored: Ignored,
    /// Gives the session's snapshots once the scan is noted there.
    noting: Option<JoinHandle<Snapshots>>,
}

impl Turn {
    fn overlaps(&self, folder: &Path) -> bool {
        folder.starts_with(&self.folder) || Path::new(&self.folder).starts_with(folder)
    }
}

impl Turns {
    pub(super) fn interrupt(&self, session_id: &SessionId, by: Interruption) {
        self.listeners
            .all()
            .iter()
            .for_each(|listener| listener.interrupted(session_id, by));
    }

    fn folder_of(&self, session_id: &SessionId) -> Result<String> {
        Ok(self
            .projects
            .get(&self.sessions.get(session_id)?.project_id)?
            .path)
    }

    fn snapshots(&self, session_id: &SessionId) -> Result<Snapshots> {
        Snapshots::open(&self.storage.folder, session_id)
    }

    /// When it returns, the agent may change anything.
    pub(super) async fn begin(&self, session_id: &SessionId) -> Result<()> {
        if !self.access.allows_commands() {
            return Ok(());
        }
        let folder = self.folder_of(session_id)?;
        let follows = self.transcript.last_id(session_id)?.unwrap_or_default();
        let worktree = self.worktrees.get(&folder);
        {
            let mut under_way = self.under_way.lock();
            let others = under_way
                .values_mut()
                .filter(|other| other.overlaps(folder.as_ref()));
            let was_shared = others.map(|other| other.was_shared = true).count() > 0;
            under_way.insert(
                session_id.clone(),
                Turn {
                    folder,
                    follows,
                    was_shared,
                    before: None,
                },
            );
        }
        let scanned = worktree.scan().await;
        let noting = scanned.clone().ok().and_then(|scan| {
            let snapshots = block_in_place(|| {
                let snapshots = self.snapshots(session_id)?;
                copies::keep_unstored(&snapshots, &scan).map(|()| snapshots)
            });
            let snapshots =
                snapshots.or_log_for(session_id, "the files from before a turn were not copied")?;
            Some(spawn_blocking(move || {
                snapshots
                    .note_turn(&scan)
                    .or_log("the files from before a turn were not noted");
                snapshots
            }))
        });
        // Under a name of its own, so that an ignored mount which hangs does not count as the project.
        let ignored = scanned
            .clone()
            .ok()
            .and_then(|scan| probe(&scan.root.join(".gitignore"), move |_| Ignored::read(&scan)));
        if let Some(turn) = self.under_way.lock().get_mut(session_id) {
            turn.before = Some(Before {
                scanned,
                ignored: ignored.unwrap_or_default(),
                noting,
            });
        }
        Ok(())
    }

    /// Does nothing if no turn has begun.
    pub(super) async fn end(&self, session_id: &SessionId, ended: Ended) {
        let taken = self
            .under_way
            .lock()
            .get_mut(session_id)
            .map(|turn| (turn.folder.clone(), turn.before.take()));
        let Some((
            folder,
            Some(Before {
                scanned,
                ignored,
                noting,
            }),
        )) = taken
        else {
            return;
        };
        let scans = match scanned {
            Ok(before) => self
                .worktrees
                .get(&folder)
                .scan()
                .await
                .map(|after| (before, after)),
            Err(unknown) => Err(unknown),
        };
        let Some(turn) = self.under_way.lock().remove(session_id) else {
            return;
        };
        let snapshots = match noting {
            Some(noting) => noting.await.ok(),
            None => None,
        };
        let effect = block_in_place(|| match scans {
            Ok((before, after)) => self.record(
                session_id,
                &turn,
                snapshots.as_ref(),
                &before,
                &after,
                ignored,
            ),
            Err(unknown) => self.admit_ignorance(session_id, &unknown),
        });
        let effect = effect
            .or_log_for(session_id, "a turn's changes were not recorded")
            .unwrap_or(Effect::Unknown);
        for listener in self.listeners.all() {
            listener.work_ended(session_id, ended, effect);
        }
        snapshots
            .into_iter()
            .for_each(|snapshots| self.tidy(session_id, snapshots));
    }

    /// Ends the turn that a server which was killed has left, as far as the files tell.
    pub(super) async fn recover(&self, session_id: &SessionId, prompt: MessageId) -> Result<()> {
        if !self.access.allows_commands() || !self.storage.folder.has_snapshots(session_id) {
            return Ok(());
        }
        let snapshots = self.snapshots(session_id)?;
        let Some(before) = snapshots.noted_turn()? else {
            return Ok(());
        };
        let before = Before {
            scanned: Ok(before.into()),
            ignored: Ignored::default(),
            noting: Some(tokio::spawn(async { snapshots })),
        };
        let turn = Turn {
            folder: self.folder_of(session_id)?,
            follows: prompt,
            was_shared: false,
            before: Some(before),
        };
        self.under_way.lock().insert(session_id.clone(), turn);
        self.end(session_id, Ended::default()).await;
        Ok(())
    }

    /// The header says when a folder has no git. Any other cause is told once.
    fn admit_ignorance(&self, session_id: &SessionId, unknown: &Unknown) -> Result<Effect> {
        let text = unknown.to_string();
        let is_told = |message: &Message| matches!(&message.body, Body::Notice { text: told, .. } if *told == text);
        if *unknown != Unknown::NoGit
            && !self
                .storage
                .database
                .messages_from(session_id, 0, "notice")?
                .iter()
                .any(is_told)
        {
            self.transcript
                .append(session_id, &Body::notice(text, None))?;
        }
        Ok(Effect::Unknown)
    }

    /// Keeps the snapshots within their limits. The next prompt waits for only a little of that.
    fn tidy(&self, session_id: &SessionId, snapshots: Snapshots) {
        block_in_place(|| snapshots.end_turn()).or_log_for(session_id, "snapshots were not tidied");
        let busy: Vec<_> = self.under_way.lock().keys().cloned().collect();
        let (storage, own) = (Arc::clone(&self.storage), session_id.clone());
        spawn_blocking(move || {
            drop(snapshots);
            // It may have been deleted during its turn.
            storage.remove_snapshots_if_stray(&own);
            let mut total = 0;
            for (id, bytes) in storage.folder.sessions_with_snapshots() {
                total += bytes;
                if total > limits::ALL_SNAPSHOTS_BYTES && id != own && !busy.contains(&id) {
                    storage.folder.remove_snapshots(&id);
                }
            }
        });
    }
}
