//! Completes the names of a project's files, from a list that is read ahead.

use std::{
    path::PathBuf,
    sync::Arc,
    time::{Duration, Instant},
};

use parking_lot::Mutex;
use tokio::{
    sync::watch,
    task::{block_in_place, spawn_blocking},
    time::timeout,
};

use super::projects::Projects;
use crate::{
    backend::file_list::FileList,
    model::{
        action_fields::within,
        error::{Code, Result},
        ids::ProjectId,
        limits,
    },
};

const PROJECTS_KEPT: usize = 4;
/// A folder that is read this fast is read anew for each key, so that a new file is there at once.
const UNFELT: Duration = Duration::from_millis(20);
/// A slower one is read in the background, for no more than a part of the time.
const REST_FACTOR: u32 = 10;
const FIRST_READ_LIMIT: Duration = Duration::from_secs(10);

pub struct Files {
    projects: Arc<Projects>,
    /// The most recently used last.
    folders: Mutex<Vec<(PathBuf, watch::Sender<Listing>)>>,
}

#[derive(Default)]
struct Listing {
    files: Arc<FileList>,
    /// When it was last read, and how long that took.
    read: Option<(Instant, Duration)>,
    is_being_read: bool,
}

impl Listing {
    fn is_due(&self) -> bool {
        self.read
            .is_none_or(|(at, took)| took < UNFELT || at.elapsed() > took * REST_FACTOR)
    }
}

impl Files {
    pub(super) fn new(projects: Arc<Projects>) -> Arc<Self> {
        Arc::new(Self {
            projects,
            folders: Mutex::default(),
        })
    }

    pub async fn complete(&self, project_id: &ProjectId, typed: &str) -> Result<Vec<String>> {
        within("name", typed, limits::NAME_CHARS, Code::InvalidQuery)?;
        let files = self.list(self.projects.get(project_id)?.path.into()).await;
        Ok(block_in_place(|| files.matching(typed)))
    }

    pub(super) async fn list(&self, folder: PathBuf) -> Arc<FileList> {
        let mut listing = self.listing(folder, Listing::is_due);
        let patience = match listing.borrow().read {
            None => FIRST_READ_LIMIT,
            Some((_, took)) if took < UNFELT => UNFELT,
            Some(_) => Duration::ZERO,
        };
        _ = timeout(patience, listing.wait_for(|listing| !listing.is_being_read)).await;
        Arc::clone(&listing.borrow().files)
    }

    /// For a page that has just opened.
    pub(super) fn prepare(&self, folder: PathBuf) {
        self.listing(folder, |listing| listing.read.is_none());
    }

    /// For a message that is being typed.
    pub(super) fn refresh(&self, folder: PathBuf) {
        self.listing(folder, Listing::is_due);
    }

    fn listing(
        &self,
        folder: PathBuf,
        is_read_anew: fn(&Listing) -> bool,
    ) -> watch::Receiver<Listing> {
        let mut folders = self.folders.lock();
        let known = folders.iter().position(|(known, _)| *known == folder);
        let listing = known.map_or_default(|index| folders.remove(index).1);
        if folders.len() == PROJECTS_KEPT {
            folders.remove(0);
        }
        folders.push((folder.clone(), listing.clone()));
        let watcher = listing.subscribe();
        if listing.send_if_modified(|listing| {
            is_read_anew(listing) && !std::mem::replace(&mut listing.is_being_read, true)
        }) {
            // On a mount that hangs, this one thread stays, and no other is started.
            spawn_blocking(move || {
                let began = Instant::now();
                let files = FileList::of(&folder).into();
                listing.send_replace(Listing {
                    files,
                    read: Some((Instant::now(), began.elapsed())),
                    is_being_read: false,
                });
            });
        }
        watcher
    }
}
