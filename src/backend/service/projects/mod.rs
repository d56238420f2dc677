//! The list of projects.

mod folders;
mod places;
#[cfg(test)]
mod tests;

use std::{path::Path, sync::Arc};

pub use folders::Folders;
use folders::{holds_everything, resolve};
use parking_lot::Mutex;
pub use places::Place;
use serde_json::json;
use tokio::task::block_in_place;

use super::{
    changes::{Change, Changes},
    random::new_id,
    storage::Storage,
};
use crate::{
    backend::{
        clock,
        logging::OrLog,
        probe::probe,
        store::{
            ListFile,
            listing::{Listed, Listing},
        },
        suggestions,
    },
    model::{
        error::{Code, Error, Result},
        fields::{self, Fields, Reader},
        ids::ProjectId,
        project::Project,
        suggestion::Suggestions,
    },
};

pub struct Projects {
    pub folders: Folders,
    file: ListFile<Project>,
    /// The file as `notice_edits` last saw it.
    noticed: Mutex<Arc<Listing<Project>>>,
    storage: Arc<Storage>,
    changes: Changes,
}

impl Projects {
    pub fn new(folders: Folders, storage: Arc<Storage>, changes: Changes) -> Arc<Self> {
        let file = ListFile::new(storage.folder.projects());
        Arc::new(Self {
            folders,
            noticed: Mutex::new(file.get()),
            file,
            storage,
            changes,
        })
    }

    /// Leaves out a project that was typed into the file but lies outside the workspace.
    pub fn all(&self) -> Vec<Project> {
        let listing = self.file.get();
        let allowed = listing
            .items
            .iter()
            .filter(|project| self.folders.confine_listed(project.path.as_ref()).is_ok());
        allowed.cloned().collect()
    }

    /// What in the file cannot be used.
    pub fn problems(&self) -> Vec<String> {
        let listing = self.file.get();
        let unreadable = listing
            .broken
            .iter()
            .chain(&listing.problems)
            .map(ToString::to_string);
        let outside = listing
            .items
            .iter()
            .filter_map(|project| self.folders.confine_listed(project.path.as_ref()).err());
        unreadable
            .chain(outside.map(|error| error.message))
            .collect()
    }

    /// Its folder is checked on every use, since a symlink can be pointed elsewhere later.
    pub fn get(&self, id: &ProjectId) -> Result<Project> {
        let project = self
            .file
            .get()
            .get(id)
            .cloned()
            .ok_or_else(|| not_found(id))?;
        self.folders.confine(project.path.as_ref())?;
        Ok(project)
    }

    /// As `all` has it, so a folder that hangs does not hold this up.
    pub(super) fn find_listed(&self, id: &ProjectId) -> Option<Project> {
        let project = self.file.get().get(id).cloned()?;
        self.folders
            .confine_listed(project.path.as_ref())
            .is_ok()
            .then_some(project)
    }

    /// Whether the file has it, wherever its folder is.
    pub fn is_listed(&self, id: &ProjectId) -> bool {
        self.file.get().get(id).is_some()
    }

    /// Without a name, it takes the folder's.
    pub fn create(&self, name: Option<&str>, path: &str) -> Result<Project> {
        self.add(name, &self.folders.choose(path)?)
    }

    fn add(&self, name: Option<&str>, folder: &Path) -> Result<Project> {
        // Actions name their projects by id, so a folder that comes back gets the id that it had.
        let earlier = self
            .storage
            .database
            .setting(&id_key(folder))?
            .map(ProjectId::from);
        let id = earlier
            .filter(|id| !self.is_listed(id))
            .unwrap_or_else(new_id);
        let entry = |name: Option<&str>| -> Fields {
            fields::of(
                json!({"id": id, "name": name, "path": folder.to_string_lossy(), "createdAt": clock::now_rfc3339()}),
            )
        };
        let name = Project::read(&entry(name))?.name;
        let entry = entry(Some(&name));
        let project = Project::read(&entry)?;
        self.file.edit(|listing, editor| {
            let is_twin =
                |other: &&Project| probe(other.path.as_ref(), resolve).as_deref() == Some(folder);
            if let Some(twin) = listing.items.iter().find(is_twin) {
                let message = format!("That folder is already the project \"{}\".", twin.name);
                return Err(Code::DuplicatePath.because(message).at("path"));
            }
            editor.append(entry.clone());
            Ok(())
        })?;
        self.changes.announce(Change::Workspace);
        Ok(project)
    }

    /// Changes its name or its set-up. A field left out keeps its value, and `null` clears it.
    pub fn update(&self, id: &ProjectId, patch: &Fields) -> Result<Project> {
        let patch = Reader::new(patch, Code::InvalidBody);

        self.get(id)?;
        let project = self.file.edit(|listing, editor| {
            let (old, location) = listing
                .get(id)
                .zip(listing.location(id))
                .ok_or_else(|| not_found(id))?;
            let mut fields = fields::of(old);
            for key in ["name", "setup"] {
                fields.extend(patch.raw(key).map(|value| (key.to_owned(), value.clone())));
            }
            let new = Project::read(&fields)?;
            editor.update(location.position, &fields::of(old), &fields::of(&new));
            Ok(new)
        })?;
        self.changes.announce(Change::Workspace);
        Ok(project)
    }

    /// Takes it out of the file, and nothing more.
    pub(super) fn remove(&self, id: &ProjectId) -> Result<Project> {
        let (listing, _) = self.file.present("Nothing was saved")?;
        let project = listing.get(id).cloned().ok_or_else(|| not_found(id))?;
        self.storage.using_reserve(|| {
            self.file.edit(|listing, editor| {
                editor.remove(listing.location(id).ok_or_else(|| not_found(id))?.position);
                Ok(())
            })
        })?;
        Ok(project)
    }

    pub(super) fn remember_id(&self, removed: &Project) {
        let path = Path::new(&removed.path);
        let key = id_key(probe(path, resolve).as_deref().unwrap_or(path));
        let stored = self
            .storage
            .database
            .set_setting(&key, Some(removed.id.as_str()));
        stored.or_log_for(&removed.id, "the id of a removed project was not kept");
    }

    /// With no projects yet, the folder that the server was started in becomes the first, if it
    /// could be one.
    pub(super) fn adopt_current_folder(&self) {
        let listing = self.file.get();
        if listing.items.is_empty()
            && listing.problems.is_empty()
            && let Ok(folder) = std::env::current_dir()
            && self.folders.confine(&folder).is_ok()
            && !holds_everything(&folder)
        {
            self.add(None, &folder)
                .or_log("the current folder was not added as a project");
        }
    }

    /// Acts on what has changed in the file since the last call.
    pub(super) fn notice_edits(&self) {
        let now = self.file.get();
        let before = std::mem::replace(&mut *self.noticed.lock(), Arc::clone(&now));
        if !Arc::ptr_eq(&before, &now) {
            let removed = before
                .items
                .iter()
                .filter(|project| now.get(&project.id).is_none());
            removed.for_each(|project| self.remember_id(project));
            self.changes.announce(Change::Workspace);
        }
    }

    /// Only reads the project's files.
    pub fn suggestions(&self, id: &ProjectId) -> Result<Suggestions> {
        let project = self.get(id)?;
        let (suggestions, problems) = block_in_place(|| suggestions::find(project.path.as_ref()));
        Ok(Suggestions {
            suggestions,
            problems,
        })
    }

    /// The innermost project that holds this folder, or the one that is named if it does.
    pub fn place_holding(&self, folder: &Path, only: Option<&ProjectId>) -> Result<Place> {
        let projects = match only {
            Some(id) => vec![self.get(id)?],
            None => self.all(),
        };
        let place = block_in_place(|| places::find(folder, projects, only.is_some()))?;
        self.folders.confine(place.folder().as_ref())?;
        Ok(place)
    }
}

/// The setting with the id that a project in this folder had.
fn id_key(folder: &Path) -> String {
    format!("project_in:{}", folder.display())
}

fn not_found(id: &ProjectId) -> Error {
    Code::ProjectNotFound.no_such("project", id)
}
