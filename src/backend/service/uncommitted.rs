//! A project's uncommitted files, in the form of a turn's changes.

use std::{path::Path, sync::Arc};

use tokio::task::block_in_place;

use super::{projects::Projects, worktrees::Worktrees};
use crate::{
    backend::{
        markup::reports,
        worktree::{self, Unknown, patch::Readable},
    },
    model::{
        changed::{Changed, ChangedFile, Uncommitted},
        error::{Code, Result},
        ids::ProjectId,
        limits, wording,
    },
};

pub struct UncommittedFiles {
    pub(super) worktrees: Arc<Worktrees>,
    pub(super) projects: Arc<Projects>,
}

impl UncommittedFiles {
    pub async fn list(&self, project_id: &ProjectId) -> Result<Uncommitted> {
        self.look(project_id, |found| {
            let count = found.status.files.len();
            let note = || {
                format!(
                    "These are the first {} of {}.",
                    wording::number(limits::CHANGED_FILES),
                    wording::number(count)
                )
            };
            let staged = found
                .status
                .staged_apart
                .iter()
                .filter(|path| found.is_only_staged(path));
            let staged: Vec<_> = staged.map(|path| path.to_string_lossy()).collect();
            let staged = (!staged.is_empty()).then(|| {
                format!(
                    "Changed only in git's index: {}",
                    wording::some_of(&staged, 10)
                )
            });
            let changed = Changed {
                files: found.read(|_| true, |changes| changes.files())?,
                snapshot: None,
                notes: (count > limits::CHANGED_FILES)
                    .then(note)
                    .into_iter()
                    .chain(staged)
                    .collect(),
            };
            Ok(Uncommitted {
                branch: found.status.branch,
                changed,
            })
        })
        .await
    }

    /// The list, or why there is none.
    pub async fn as_html(&self, project_id: &ProjectId) -> String {
        let changed = self.list(project_id).await.map_or_else(
            |error| Changed {
                notes: vec![error.message],
                ..Changed::default()
            },
            |found| found.changed,
        );
        reports::uncommitted(&changed)
    }

    /// In the unified format, for the files with these paths, or for all.
    pub async fn patch(&self, project_id: &ProjectId, paths: Option<&[String]>) -> Result<String> {
        self.read(project_id, paths, |changes, files| changes.patch(files))
            .await
    }

    /// A renamed file needs both of its paths.
    pub async fn diffs_as_html(&self, project_id: &ProjectId, paths: &[String]) -> Result<String> {
        self.read(project_id, Some(paths), reports::diffs).await
    }

    async fn read<T>(
        &self,
        project_id: &ProjectId,
        paths: Option<&[String]>,
        look: impl FnOnce(&Readable, &[ChangedFile]) -> T,
    ) -> Result<T> {
        let is_wanted = |path: &Path| {
            paths.is_none_or(|paths| paths.iter().any(|wanted| *wanted == path.to_string_lossy()))
        };
        self.look(project_id, |found| {
            found.read(is_wanted, |changes| look(&changes, &changes.files()))
        })
        .await
    }

    async fn look<T>(
        &self,
        project_id: &ProjectId,
        look: impl FnOnce(worktree::Uncommitted) -> std::io::Result<T>,
    ) -> Result<T> {
        let scanned = self
            .worktrees
            .get(&self.projects.get(project_id)?.path)
            .scan()
            .await;
        let seen = scanned.and_then(|scan| {
            block_in_place(|| look(worktree::Uncommitted::of(&scan)?)).map_err(Unknown::from)
        });
        seen.map_err(|unknown| Code::ChangesUnknown.because(unknown.to_string()))
    }
}
