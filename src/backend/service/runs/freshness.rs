//! Whether the result of a `verify` run is still true of the files.
//!
//! A run stores a fingerprint of the files at its end, and is stale while they have another. So a
//! change made while the server was down counts, and one that has been undone does not.

use std::{collections::HashSet, path::PathBuf, sync::Arc, time::Duration};

use parking_lot::Mutex;
use tokio::time::timeout;
use tokio_util::sync::CancellationToken;

use super::Runs;
use crate::{
    backend::{
        logging::OrLog,
        service::{changes::Change, worktrees::Worktree},
        worktree::{FileTime, Scan},
    },
    model::{
        ids::RunId,
        run::{Basis, Run},
    },
};

/// The first scan leaves the processor to the command until that has started.
const HEAD_START: Duration = Duration::from_millis(15);

/// The runs of each Verify that is under way. The untracked files that appear are its own output.
#[derive(Default)]
pub(super) struct Unfinished(Mutex<HashSet<RunId>>);

/// Runs `work`, and also gives the files that it has judged.
pub(super) async fn judging<T>(
    worktree: Option<Arc<Worktree>>,
    work: impl Future<Output = T>,
) -> (T, Option<Basis>) {
    let Some(worktree) = worktree else {
        return (work.await, None);
    };
    let earlier = worktree.latest().and_then(Result::ok);
    let touched = earlier
        .as_deref()
        .map_or_default(|scan| worktree.touched_since(scan));
    let began = FileTime::now();
    let ended = CancellationToken::new();
    let work = async {
        let _ends = ended.drop_guard_ref();
        work.await
    };
    let follow = async {
        let is_over = timeout(HEAD_START, ended.cancelled()).await.is_ok();
        let mut last = worktree.scan().await.ok()?;
        let mut disturbed_by = last.tracked_change_since(began, earlier.as_deref(), &touched);
        let mut scans = worktree.scans();
        let mut goes_on = !is_over;
        while goes_on {
            goes_on = ended.run_until_cancelled(scans.changed()).await.is_some();
            let next = if goes_on {
                worktree
                    .latest()
                    .and_then(Result::ok)
                    .unwrap_or_else(|| Arc::clone(&last))
            } else {
                worktree.scan().await.ok()?
            };
            disturbed_by = disturbed_by.or_else(|| tracked_change(&last, &next));
            last = next;
        }
        Some(Basis {
            all: last.fingerprint(),
            tracked: last.fingerprint_of_tracked(),
            disturbed_by: disturbed_by.map(|path| path.to_string_lossy().into()),
        })
    };
    tokio::join!(work, follow)
}

fn tracked_change(before: &Scan, after: &Scan) -> Option<PathBuf> {
    Some(
        before
            .differences(after)
            .into_iter()
            .find(|file| file.is_tracked)?
            .path,
    )
}

impl Runs {
    /// Sets `stale` on a finished `verify` run.
    pub(super) fn judge(&self, run: &mut Run) {
        let Some(folder) = run
            .folder
            .as_ref()
            .filter(|_| run.verify && !run.is_running())
        else {
            return;
        };
        let worktree = self.worktrees.get(folder);
        let cause = match (worktree.latest_soon(), &run.basis) {
            (Some(Err(_)), None) => return,
            (None, _) => Some("The files are being checked.".into()),
            (Some(Err(unknown)), _) => Some(unknown.to_string()),
            (_, None) => Some("It is not known which files it ran on.".into()),
            (
                _,
                Some(Basis {
                    disturbed_by: Some(path),
                    ..
                }),
            ) => Some(format!("{path} changed while it ran.")),
            (Some(Ok(now)), Some(basis)) => {
                let is_excused = basis.tracked == now.fingerprint_of_tracked()
                    && self.unfinished.0.lock().contains(&run.run_id);
                (basis.all != now.fingerprint() && !is_excused).then(|| {
                    match &worktree.changed_since(basis.all, &now)[..] {
                        [] => "Files have changed since it ran.".into(),
                        [one] => format!("{one} has changed since it ran."),
                        [first, ..] => {
                            format!("{first} and other files have changed since it ran.")
                        }
                    }
                })
            }
        };
        run.stale = Some(cause.is_some());
        run.stale_because = cause;
    }

    /// Until `end_verify`, only a tracked file makes this run stale.
    pub(in crate::backend::service) fn join_verify(&self, id: &RunId) {
        self.unfinished.0.lock().insert(id.clone());
    }

    /// Each run takes over the last one's untracked files, if the tracked ones are as it left them.
    pub(in crate::backend::service) fn end_verify(&self, runs: &[Run]) {
        let last = runs.iter().rev().find_map(|run| run.basis.as_ref());
        for Run { run_id, .. } in runs {
            let updated = self.update(run_id, |stored| {
                if let Some((own, last)) = stored
                    .run
                    .basis
                    .as_mut()
                    .zip(last)
                    .filter(|(own, last)| own.tracked == last.tracked)
                {
                    own.all = last.all;
                }
            });
            updated.or_log_for(run_id, "a run counts the output of its Verify as a change");
            self.unfinished.0.lock().remove(run_id);
        }
        self.changes.announce(Change::Runs);
    }
}
