//! Projects, and the `WORKSPACE_PATH` rule for where they may be.

use std::path::{Path, PathBuf};

use serde_json::json;

use super::{Change, Service, new_id, noting, places::holds_everything};
use crate::{
    backend::{
        clock,
        store::{Erased, listing::Listed},
        suggestions,
        text::expand_home,
    },
    model::{
        error::{Code, Error, Result},
        fields::Fields,
        limits,
        project::{Folder, Project},
        suggestion::Suggestions,
        wording,
    },
};

const FOLDERS_LISTED: usize = 2000;

impl Service {
    /// Leaves out a project that was typed into the file but lies outside the workspace.
    pub fn projects(&self) -> Vec<Project> {
        self.projects
            .get()
            .items
            .iter()
            .filter(|project| self.confine(project.path.as_ref()).is_ok())
            .cloned()
            .collect()
    }

    pub fn project_problems(&self) -> Vec<String> {
        let listing = self.projects.get();
        let outside = listing.items.iter().filter_map(|project| self.confine(project.path.as_ref()).err());
        let unreadable = listing.broken.iter().chain(&listing.problems).map(ToString::to_string);
        unreadable.chain(outside.map(|error| error.message)).filter(|_| !self.minimal_ui).collect()
    }

    /// Checked on every use, since a symlink can be pointed elsewhere later.
    pub fn project(&self, id: &str) -> Result<Project> {
        let project = self.projects.get().get(id).cloned().ok_or_else(|| not_found(id))?;
        self.confine(project.path.as_ref())?;
        Ok(project)
    }

    pub fn can_add_projects(&self) -> bool {
        !self.minimal_ui || self.workspace.is_some()
    }

    /// Without a name, it takes the folder's.
    pub fn create_project(&self, name: Option<&str>, path: &str) -> Result<Project> {
        self.add_project(name, &self.chosen_folder(path)?)
    }

    fn add_project(&self, name: Option<&str>, folder: &Path) -> Result<Project> {
        // Actions name their projects by id, so a folder that comes back gets the id that it had.
        let earlier = self.database.setting(&id_key(folder))?;
        let id = earlier.filter(|id| self.projects.get().get(id).is_none()).unwrap_or_else(new_id);
        let entry = |name: Option<&str>| -> Fields {
            let entry = json!({"id": id, "name": name, "path": folder.to_string_lossy(), "createdAt": clock::now_rfc3339()});
            entry.as_object().cloned().unwrap_or_default()
        };
        let entry = entry(Some(&Project::read(&entry(name))?.name));
        let project = Project::read(&entry)?;
        self.projects.edit(|listing, editor| {
            if let Some(twin) = listing.items.iter().find(|other| resolve(other.path.as_ref()) == folder) {
                return Err(Code::DuplicatePath
                    .because(format!("That folder is already the project \"{}\".", twin.name))
                    .at("path"));
            }
            editor.append(entry.clone());
            Ok(())
        })?;
        self.warm_shell(&project);
        self.announce(Change::Workspace);
        Ok(project)
    }

    /// Deletes its sessions and runs, and never its files.
    pub fn delete_project(&self, id: &str) -> Result<()> {
        self.unlocked()?;
        let project = self.making_room(|| {
            self.projects.edit(|listing, editor| {
                let (project, place) = listing.get(id).zip(listing.place(id)).ok_or_else(|| not_found(id))?;
                editor.remove(place.position);
                Ok(project.clone())
            })
        })?;
        self.stop_runs(|live| live.began.project_id == id);
        for stored in self.database.sessions(&[id], limits::SESSIONS)? {
            self.vacate_session(&stored.session.session_id);
        }
        let erased = self.erase(Erased::Project(id));
        self.remember_id(&project);
        erased
    }

    pub(super) fn remember_id(&self, removed: &Project) {
        let key = id_key(&resolve(removed.path.as_ref()));
        noting(
            "the id of a removed project was not kept",
            self.database.set_setting(&key, Some(&removed.id)),
        );
    }

    /// With no projects yet, the folder that the server was started in becomes the first, if it could be one.
    pub(super) fn adopt_first_project(&self) {
        let listing = self.projects.get();
        if listing.items.is_empty()
            && listing.problems.is_empty()
            && let Ok(folder) = std::env::current_dir()
            && self.confine(&folder).is_ok()
            && !holds_everything(&folder)
            && let Err(error) = self.add_project(None, &folder)
        {
            tracing::warn!(%error, "the current folder was not added as a project");
        }
    }

    pub(super) fn warm_shell(&self, project: &Project) {
        if !self.minimal_ui {
            self.shells.warm(project.path.clone().into());
        }
    }

    /// Without a path, it starts at the workspace or the home folder.
    pub fn browse(&self, path: Option<&str>) -> Result<Folder> {
        let start = self.workspace.as_ref().map_or("~".into(), |workspace| workspace.to_string_lossy());
        let folder = self.chosen_folder(path.filter(|path| !path.trim().is_empty()).unwrap_or(&start))?;
        let entries = folder.read_dir().map_err(|error| not_a_directory(&folder, &error))?;
        let inside =
            entries.flatten().filter(|entry| entry.path().is_dir() && self.confine(&entry.path()).is_ok());
        let names = inside
            .filter_map(|entry| entry.file_name().into_string().ok())
            .filter(|name| !name.starts_with('.'));
        let mut folders: Vec<_> = names.take(FOLDERS_LISTED).collect();
        folders.sort_by_cached_key(|name| name.to_lowercase());
        let parent = folder.parent().filter(|parent| self.confine(parent).is_ok());
        Ok(Folder {
            path: folder.to_string_lossy().into(),
            parent: parent.map(|parent| parent.to_string_lossy().into()),
            folders,
        })
    }

    /// As `browse`, for a path that is still being typed: a part of a name gives the folders that begin with it.
    pub fn complete_folder(&self, typed: Option<&str>) -> Result<Folder> {
        match (self.browse(typed), typed.and_then(|typed| typed.rsplit_once('/'))) {
            (Err(error), Some((parent, start))) if error.code == Code::NotADirectory => {
                let mut folder = self.browse(Some(&format!("{parent}/"))).unwrap_or_default();
                folder.folders.retain(|name| name.to_lowercase().starts_with(&start.to_lowercase()));
                Ok(folder)
            }
            (browsed, _) => browsed,
        }
    }

    /// Only reads the project's files.
    pub fn suggestions(&self, project_id: &str) -> Result<Suggestions> {
        self.unlocked()?;
        let project = self.project(project_id)?;
        let (suggestions, problems) =
            tokio::task::block_in_place(|| suggestions::find(project.path.as_ref()));
        Ok(Suggestions { suggestions, problems })
    }

    /// A folder that someone named, with symlinks resolved, if they may use it.
    fn chosen_folder(&self, typed: &str) -> Result<PathBuf> {
        if !self.can_add_projects() {
            return Err(Code::PathNotAllowed.because(
                "Under MINIMAL_UI, folders can only be chosen inside WORKSPACE_PATH, which is not set.",
            ));
        }
        let path = expand_home(typed);
        if !path.is_absolute() {
            return Err(Code::NotADirectory
                .because("Give the folder's full path, starting with / or ~.")
                .at("path"));
        }
        // First, so that the reply does not tell what exists outside.
        self.confine(&path)?;
        path.join(".")
            .metadata()
            .and_then(|_| path.canonicalize())
            .map_err(|error| not_a_directory(&path, &error))
    }

    pub(super) fn confine(&self, path: &Path) -> Result<()> {
        match &self.workspace {
            Some(workspace) if !resolve(path).starts_with(workspace) => Err(Code::PathNotAllowed
                .because(format!("{} is outside WORKSPACE_PATH, {}.", shown(path), workspace.display()))
                .at("path")),
            _ => Ok(()),
        }
    }
}

fn id_key(folder: &Path) -> String {
    format!("project_in:{}", folder.display())
}

/// Resolves symlinks as far as the path exists.
pub(super) fn resolve(path: &Path) -> PathBuf {
    let resolved = |known: &Path| Some(known.canonicalize().ok()?.join(path.strip_prefix(known).ok()?));
    path.ancestors().find_map(resolved).map_or_else(|| path.to_owned(), |path| path.components().collect())
}

pub(super) fn shown(path: &Path) -> String {
    wording::shorten(&path.to_string_lossy(), 400)
}

fn not_found(id: &str) -> Error {
    Code::ProjectNotFound
        .because(format!("There is no project with the id \"{}\".", wording::shorten(id, 80)))
}

fn not_a_directory(path: &Path, error: &std::io::Error) -> Error {
    Code::NotADirectory
        .because(format!("{} is not a folder that can be used: {error}.", shown(path)))
        .at("path")
}
