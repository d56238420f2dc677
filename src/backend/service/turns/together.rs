//! What several turns have changed together, for a verdict.

use super::{
    Turns,
    record::{SHARED, read, save},
};
use crate::{
    backend::worktree::{ChangeSet, judges},
    model::{
        changed::Changed,
        error::Result,
        ids::SessionId,
        message::{Body, MessageId},
        session::Session,
        verdict::FixOutcome,
        wording,
    },
};

/// So many of a project's latest sessions are searched for earlier loops.
const SESSIONS: usize = 10;

#[derive(Default)]
pub struct Together {
    pub changed: Changed,
    /// The tests and their settings among the files.
    pub tests: Vec<String>,
    /// Some turn has no snapshot.
    pub has_gaps: bool,
}

impl Turns {
    /// The turns from a message on. `commands` are those that judge the code.
    pub(in crate::backend::service) fn since(
        &self,
        session_id: &SessionId,
        first: MessageId,
        commands: &[String],
    ) -> Result<Together> {
        let mut together = Together::default();
        let (mut all, mut notes) = (None::<ChangeSet>, Vec::new());
        for card in self
            .storage
            .database
            .messages_from(session_id, first, "changes")?
        {
            let Body::Changes(changed) = card.body else {
                continue;
            };
            notes.extend(changed.notes.iter().filter(|note| *note == SHARED).cloned());
            let Ok((_, next)) = self.open(session_id, &changed) else {
                together.has_gaps = true;
                continue;
            };
            let (joined, interrupted) = match all {
                Some(earlier) => earlier.followed_by(next),
                None => (next, Vec::new()),
            };
            if !interrupted.is_empty() {
                let paths = wording::some_of(&interrupted, 3);
                notes.push(format!(
                    "Also changed between two turns, so not by the agent: {paths}"
                ));
            }
            all = Some(joined);
        }
        if let Some(all) = all.filter(|all| !all.paths.is_empty()) {
            let snapshots = self.snapshots(session_id)?;
            together.changed = save(&snapshots, &all, self.folder_of(session_id)?.as_ref())?;
            together.tests = read(&snapshots, &all, |changes| {
                judges::among(changes, &together.changed.files, commands)
            });
        }
        together
            .tests
            .extend(self.tests_left_changed(session_id, first)?);
        together.tests.sort_unstable();
        together.tests.dedup();
        notes.dedup();
        together.changed.notes.extend(notes);
        Ok(together)
    }

    /// What the project's loops just before this message did to tests without passing, and nobody
    /// has taken back. The next loop may pass for that alone.
    fn tests_left_changed(&self, session_id: &SessionId, before: MessageId) -> Result<Vec<String>> {
        let Some(Ok(now)) = self.worktrees.get(&self.folder_of(session_id)?).latest() else {
            return Ok(Vec::new());
        };
        let project_id = self.sessions.get(session_id)?.project_id;
        let mut verdicts = Vec::new();
        for Session { session_id, .. } in self.sessions.recent(Some(&project_id), SESSIONS)? {
            let found = self
                .storage
                .database
                .messages_from(&session_id, 0, "verdict")?;
            verdicts.extend(
                found
                    .into_iter()
                    .map(|message| (session_id.clone(), message)),
            );
        }
        verdicts.retain(|(_, message)| message.id < before);
        verdicts.sort_by_key(|(_, message)| message.id);
        let mut left = Vec::new();
        for (session_id, message) in verdicts.into_iter().rev() {
            let Body::Verdict(verdict) = message.body else {
                continue;
            };
            if verdict.outcome == FixOutcome::Passed {
                break;
            }
            let Ok((_, set)) = self.open(&session_id, &verdict.changed) else {
                continue;
            };
            // Another commit may have any version of a test.
            let standing = set.paths.iter().filter(|change| {
                let version = now.version(change.path());
                version == change.after || set.heads == now.heads && version != change.before
            });
            let standing = standing.map(|change| change.path.to_string_lossy().into_owned());
            left.extend(standing.filter(|path| verdict.tests_changed.contains(path)));
        }
        Ok(left)
    }
}
