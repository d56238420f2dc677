//! Deleting a session or a project, with all that goes on in it.

use std::sync::Arc;

use tokio::task::block_in_place;

use super::{
    agents::Agents,
    projects::Projects,
    runs::{LiveRun, Runs},
    storage::Storage,
    transcript::{Questions, Sessions},
};
use crate::{
    backend::store::Erased,
    model::{
        error::Result,
        ids::{ProjectId, SessionId},
        limits,
    },
};

pub struct Deletion {
    pub(super) agents: Arc<Agents>,
    pub(super) runs: Arc<Runs>,
    pub(super) questions: Arc<Questions>,
    pub(super) sessions: Arc<Sessions>,
    pub(super) projects: Arc<Projects>,
    pub(super) storage: Arc<Storage>,
}

impl Deletion {
    pub(super) fn delete_session(&self, id: &SessionId, with_runs: bool) -> Result<()> {
        self.sessions.get(id)?;
        self.stop_work_in(id);
        self.erase(if with_runs {
            Erased::Session(id)
        } else {
            Erased::SessionButNotRuns(id)
        })
    }

    /// Deletes its sessions and runs, and never its files.
    pub fn delete_project(&self, id: &ProjectId) -> Result<()> {
        let project = self.projects.remove(id)?;
        self.runs
            .stop_where(|live| belongs_to(Erased::Project(id), live));
        for stored in self.storage.database.sessions(&[id], limits::SESSIONS)? {
            self.stop_work_in(&stored.session.session_id);
        }
        let erased = self.erase(Erased::Project(id));
        // After the erasing, which makes room for it.
        self.projects.remember_id(&project);
        erased
    }

    fn stop_work_in(&self, id: &SessionId) {
        self.runs.stop_where(|live| live.is_in(id));
        self.agents.dismiss(id);
        self.questions.abandon(id);
    }

    fn erase(&self, erased: Erased) -> Result<()> {
        block_in_place(|| {
            // The logs go first: that makes room, and a crash leaves no file without its run.
            self.runs.remove_logs_of(erased)?;
            self.storage.erase(erased)?;
            self.storage.remove_stray_snapshots();
            // A run that was waiting for the database has started since the first stop.
            self.runs.wait_for_starts();
            self.runs.stop_where(|live| belongs_to(erased, live));
            self.storage.scrub_now_or_later();
            Ok(())
        })
    }
}

fn belongs_to(erased: Erased, live: &LiveRun) -> bool {
    match erased {
        Erased::Session(id) | Erased::SessionButNotRuns(id) => live.is_in(id),
        Erased::Project(id) => live.began.project_id == *id,
    }
}
