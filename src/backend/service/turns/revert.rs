//! Puts files back as they were before a turn, and undoes that.

use std::path::Path;

use tokio::task::block_in_place;

use super::{Turns, only_copies, record::chosen};
use crate::{
    backend::worktree::{self, ChangeSet, PathChange, Refusal},
    model::{
        changed::{Changed, ChangedFile},
        error::{Code, Result},
        ids::SessionId,
        message::MessageId,
        wording,
    },
};

const STILL_STAGED: &str = "Git's index is as it was, so a commit would take the staged version of";
const NAMED: usize = 20;
/// The agent is told of no more reverts at once.
const TOLD: usize = 20;

#[derive(Clone, Copy, PartialEq)]
pub enum Direction {
    Revert,
    Undo,
}

impl Turns {
    /// For the files of a message that have these paths, or for all. Gives the message's changes as
    /// they are then. A file that is already where it should be is passed over.
    pub async fn revert(
        &self,
        session_id: &SessionId,
        id: MessageId,
        paths: Option<&[String]>,
        direction: Direction,
    ) -> Result<Changed> {
        let folder = self.folder_of(session_id)?;
        let worktree = self.worktrees.get(&folder);
        let now = worktree.scan().await;
        // A turn that begins now waits with its scan, and so does a second click.
        let undisturbed = worktree.hold().await;
        let (mut body, mut changed) = self.card(session_id, id)?;
        let mut files = chosen(&changed.files, paths)?;
        let is_revert = direction == Direction::Revert;
        files.retain(|file| is_revert || file.reverted);
        block_in_place(|| {
            let (snapshots, set) = self.open(session_id, &changed)?;
            let now = now
                .clone()
                .map_err(|unknown| Code::ChangesUnknown.because(unknown.to_string()))?;
            self.allow(&folder, &set, &now, &files)?;
            let is_chosen = |change: &PathChange| {
                files
                    .iter()
                    .flat_map(ChangedFile::paths)
                    .any(|path| *path == change.path.to_string_lossy())
            };
            let due = set.paths.into_iter().filter(is_chosen);
            let due: Vec<_> = due
                .map(|change| if is_revert { change } else { change.reversed() })
                .collect();
            let needed = |change| only_copies::why_needed(&snapshots, &now.root, change);
            if let Some(why) = due.iter().filter(|_| is_revert).find_map(needed) {
                return Err(Code::NotKept.because(format!("Nothing was touched. {why}")));
            }
            snapshots.sync()?;
            worktree::restore(&now.root, &due, &|version| snapshots.copy(version)).map_err(
                |refusal| match refusal {
                    Refusal::ChangedSince(paths) => Code::ChangedSince.because(format!(
                        "Nothing was touched, since this has changed in the meantime: {}",
                        wording::some_of(&paths, NAMED)
                    )),
                    Refusal::Failed(path, error) => Code::StorageFailed.because(format!(
                        "Nothing has changed, since {path} cannot be written: {error}."
                    )),
                },
            )
        })?;

        files.retain(|file| file.reverted != is_revert);
        for file in changed.files.iter_mut().filter(|file| files.contains(file)) {
            file.reverted = is_revert;
        }
        changed.notes.retain(|note| !note.starts_with(STILL_STAGED));
        changed.notes.extend(
            now.ok()
                .and_then(|now| block_in_place(|| still_staged(&now, &changed.files))),
        );
        body.changed_mut()
            .into_iter()
            .for_each(|stored| stored.clone_from(&changed));
        self.transcript.rewrite(session_id, id, &body)?;
        self.tell_agent(session_id, &files, direction)?;
        drop(undisturbed);
        // So that the chips are right when the reply comes.
        _ = worktree.scan().await;
        Ok(changed)
    }

    fn allow(
        &self,
        folder: &str,
        changes: &ChangeSet,
        now: &worktree::Scan,
        files: &[ChangedFile],
    ) -> Result<()> {
        if self
            .under_way
            .lock()
            .values()
            .any(|turn| turn.overlaps(folder.as_ref()))
        {
            return Err(Code::TurnRunning.because(
                "An agent is at work in this folder. Stop it, or wait for its turn to end.",
            ));
        }
        if changes
            .heads
            .iter()
            .any(|(place, head)| now.heads.get(place).is_some_and(|now| now != head))
        {
            return Err(Code::HeadMoved.because("HEAD has moved since the turn began, so nothing was touched. Use git to take these changes back."));
        }
        let lost: Vec<_> = files
            .iter()
            .filter(|file| file.not_kept)
            .map(|file| &file.path)
            .collect();
        if !lost.is_empty() {
            let lost = wording::some_of(&lost, NAMED);
            return Err(Code::NotKept.because(format!("Nothing was touched, since there is no copy of the old or the present bytes of: {lost}")));
        }
        Ok(())
    }

    fn tell_agent(
        &self,
        session_id: &SessionId,
        files: &[ChangedFile],
        direction: Direction,
    ) -> Result<()> {
        let paths: Vec<_> = files
            .iter()
            .flat_map(ChangedFile::paths)
            .map(|path| serde_json::json!(path).to_string())
            .collect();
        let paths = Some(wording::some_of(&paths, NAMED)).filter(|paths| !paths.is_empty());
        let news = paths.map(|paths| match direction {
            Direction::Revert => format!("The person has reverted your changes to {paths}. These files are as they were before those changes."),
            Direction::Undo => format!("The person has undone their revert, so your changes to {paths} are back."),
        });
        let noted = self
            .storage
            .database
            .update_agent_memory(session_id, |memory| {
                memory.reverts.extend(news);
                memory
                    .reverts
                    .drain(..memory.reverts.len().saturating_sub(TOLD));
            });
        noted.map(drop)
    }
}

fn still_staged(scan: &worktree::Scan, files: &[ChangedFile]) -> Option<String> {
    let staged = worktree::Uncommitted::of(scan).ok()?.status.staged_apart;
    let reverted = files
        .iter()
        .filter(|file| file.reverted)
        .flat_map(ChangedFile::paths);
    let paths: Vec<_> = reverted
        .filter(|path| staged.contains(Path::new(path)))
        .collect();
    (!paths.is_empty()).then(|| format!("{STILL_STAGED}: {}", wording::some_of(&paths, NAMED)))
}
