//! The card of a turn's changes, and its diffs.

use std::path::Path;

use super::{Effect, Turn, Turns, copies, only_copies};
use crate::{
    backend::{
        logging::OrLog,
        markup::reports,
        service::random::new_id,
        store::Snapshots,
        worktree::{ChangeSet, Ignored, Scan, Version, patch::Readable},
    },
    model::{
        agent::{CallKind, ToolCall},
        changed::{Changed, ChangedFile},
        error::{Code, Result},
        ids::SessionId,
        limits,
        message::{Body, MessageId},
        wording,
    },
};

pub(super) const SHARED: &str = "Another session's agent was at work in this folder too, and may have made some of these changes.";
const COPIES_NAMED: usize = 5;
const NO_COPIES: &str = "No copies could be kept, so there are no diffs and no Revert.";

impl Turns {
    pub(super) fn record(
        &self,
        session_id: &SessionId,
        turn: &Turn,
        snapshots: Option<&Snapshots>,
        before: &Scan,
        after: &Scan,
        ignored: Ignored,
    ) -> Result<Effect> {
        let mut set = ChangeSet::between(before, after);
        let count = set.paths.len();
        if count == 0 {
            return Ok(Effect::Nothing);
        }
        let mut changed = if count > limits::CHANGED_FILES {
            let [count, limit] = [count, limits::CHANGED_FILES].map(wording::number);
            let note = format!(
                "{count} files have changed. That is more than {limit}, so they are not listed and cannot be reverted."
            );
            Changed {
                notes: vec![note],
                ..Changed::default()
            }
        } else {
            let kept = snapshots.and_then(|snapshots| {
                let kept = copies::keep_changed(snapshots, &set, before).and_then(|()| {
                    only_copies::note_originals(snapshots, &mut set, &ignored);
                    save(snapshots, &set, &after.root)
                });
                kept.or_log_for(session_id, "a turn's files were not copied")
            });
            kept.unwrap_or_else(|| Changed {
                files: Readable {
                    paths: &set.paths,
                    bytes: &|_, _| None,
                }
                .files(),
                snapshot: None,
                notes: vec![NO_COPIES.into()],
            })
        };
        changed.notes.extend(if turn.was_shared {
            Some(SHARED.into())
        } else {
            self.unexplained(session_id, turn, &changed.files)?
        });
        let vanished = wording::some_of(&before.vanished(after), 20);
        changed.notes.extend((!vanished.is_empty()).then(|| format!("Ignored, and deleted or moved during the turn. Revert does not bring back: {vanished}")));
        self.transcript
            .append(session_id, &Body::Changes(changed))?;
        Ok(Effect::FilesChanged)
    }

    /// Names the files that none of the agent's edits names.
    fn unexplained(
        &self,
        session_id: &SessionId,
        turn: &Turn,
        files: &[ChangedFile],
    ) -> Result<Option<String>> {
        let messages =
            self.storage
                .database
                .messages_from(session_id, turn.follows + 1, "toolCall")?;
        let calls = messages.iter().filter_map(|message| match &message.body {
            Body::ToolCall { call } => Some(call),
            _ => None,
        });
        let edits: Vec<_> = calls.filter(|call| call.kind == CallKind::Edit).collect();
        let names = |call: &ToolCall, path: &String| {
            call.diffs.iter().any(|diff| diff.path == *path)
                || call.title.ends_with(&format!(" {path}"))
        };
        let others = files.iter().filter(|file| {
            !file
                .paths()
                .any(|path| edits.iter().any(|call| names(call, path)))
        });
        let others: Vec<_> = others.map(|file| &file.path).collect();
        Ok((!others.is_empty()).then(|| {
            let others = wording::some_of(&others, 3);
            format!("Not changed by the agent's edit tool, so by a command or by you meanwhile: {others}")
        }))
    }

    /// What a message lists, with the body around it.
    pub(super) fn card(&self, session_id: &SessionId, id: MessageId) -> Result<(Body, Changed)> {
        let mut body = self.transcript.get(session_id, id)?.body;
        let changed = body
            .changed_mut()
            .cloned()
            .ok_or_else(|| Code::MessageNotFound.because("That message lists no changes."))?;
        Ok((body, changed))
    }

    pub(super) fn open(
        &self,
        session_id: &SessionId,
        changed: &Changed,
    ) -> Result<(Snapshots, ChangeSet)> {
        let gone = || {
            Code::NotKept.because(
                "The copies of these files are not kept, or have made room for newer ones.",
            )
        };
        let name = changed
            .snapshot
            .as_ref()
            .filter(|_| self.storage.folder.has_snapshots(session_id))
            .ok_or_else(gone)?;
        let snapshots = self.snapshots(session_id)?;
        let set = snapshots.get(name)?.ok_or_else(gone)?;
        Ok((snapshots, set))
    }

    /// In the unified format, for the files with these paths, or for all.
    pub fn patch(
        &self,
        session_id: &SessionId,
        id: MessageId,
        paths: Option<&[String]>,
    ) -> Result<String> {
        self.read(session_id, id, paths, |changes, files| changes.patch(files))
    }

    pub fn diffs_as_html(
        &self,
        session_id: &SessionId,
        id: MessageId,
        paths: &[String],
    ) -> Result<String> {
        self.read(session_id, id, Some(paths), reports::diffs)
    }

    fn read<T>(
        &self,
        session_id: &SessionId,
        id: MessageId,
        paths: Option<&[String]>,
        look: impl FnOnce(&Readable, &[ChangedFile]) -> T,
    ) -> Result<T> {
        let (_, changed) = self.card(session_id, id)?;
        let files = chosen(&changed.files, paths)?;
        tokio::task::block_in_place(|| {
            let (snapshots, set) = self.open(session_id, &changed)?;
            Ok(read(&snapshots, &set, |changes| look(changes, &files)))
        })
    }
}

/// A renamed file has two paths, and either names it.
pub(super) fn chosen(files: &[ChangedFile], paths: Option<&[String]>) -> Result<Vec<ChangedFile>> {
    let Some(paths) = paths else {
        return Ok(files.to_vec());
    };
    if paths.is_empty() {
        return Err(
            Code::InvalidBody.because("\"paths\" is empty. Leave it out to mean all files.")
        );
    }
    if let Some(stranger) = paths.iter().find(|path| {
        !files
            .iter()
            .flat_map(ChangedFile::paths)
            .any(|own| own == *path)
    }) {
        return Err(Code::InvalidBody.because(format!(
            "\"{}\" is not among these changes.",
            wording::shorten(stranger, 200)
        )));
    }
    Ok(files
        .iter()
        .filter(|file| file.paths().any(|path| paths.contains(path)))
        .cloned()
        .collect())
}

pub(super) fn read<T>(
    snapshots: &Snapshots,
    changes: &ChangeSet,
    look: impl FnOnce(&Readable) -> T,
) -> T {
    look(&Readable {
        paths: &changes.paths,
        bytes: &|_: &Path, version: &Version| snapshots.copy(version),
    })
}

pub(super) fn save(snapshots: &Snapshots, changes: &ChangeSet, root: &Path) -> Result<Changed> {
    let name: String = new_id();
    snapshots.save(&name, changes)?;
    let is_kept = |version: &Version| version.id().is_some_and(|id| snapshots.has(id));
    let lost = changes
        .paths
        .iter()
        .filter(|change| !change.changes_only_mode() && !change.versions().all(is_kept));
    let lost: Vec<_> = lost.map(|change| change.path.to_string_lossy()).collect();
    #[expect(
        clippy::redundant_closure_for_method_calls,
        reason = "the method has one lifetime"
    )]
    let mut files = read(snapshots, changes, |changes| changes.files());
    for file in &mut files {
        let is_lost = file.paths().any(|path| lost.contains(&path.into()));
        file.not_kept = is_lost;
    }
    let needed = changes
        .paths
        .iter()
        .filter_map(|change| only_copies::why_needed(snapshots, root, change));
    Ok(Changed {
        files,
        snapshot: Some(name),
        notes: needed.take(COPIES_NAMED).collect(),
    })
}
