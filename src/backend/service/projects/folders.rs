//! The folders that a project may be in, which `WORKSPACE_PATH` limits, and browsing them.

use std::path::{Path, PathBuf};

use anyhow::Context;
use tokio::task::block_in_place;

use crate::{
    backend::{probe::probe, service::access::Access, text::expand_home},
    model::{
        error::{Code, Error, Result},
        project::Folder,
        wording,
    },
};

const FOLDERS_LISTED: usize = 2000;

pub struct Folders {
    workspace: Option<PathBuf>,
    access: Access,
}

impl Folders {
    pub fn new(workspace: Option<&Path>, access: Access) -> anyhow::Result<Self> {
        let workspace = workspace.map(|path| {
            let resolved = path.join(".").canonicalize();
            resolved.with_context(|| format!("WORKSPACE_PATH {} is not a folder", path.display()))
        });
        Ok(Self {
            workspace: workspace.transpose()?,
            access,
        })
    }

    pub fn can_be_chosen(&self) -> bool {
        self.access.allows_any_folder() || self.workspace.is_some()
    }

    /// Without a path, it starts at the workspace or the home folder.
    pub fn browse(&self, path: Option<&str>) -> Result<Folder> {
        let start = self
            .workspace
            .as_ref()
            .map_or("~".into(), |workspace| workspace.to_string_lossy());
        let folder = self.choose(
            path.filter(|path| !path.trim().is_empty())
                .unwrap_or(&start),
        )?;
        let mut folders = block_in_place(|| self.names_in(&folder))?;
        folders.sort_by_cached_key(|name| name.to_lowercase());
        let parent = folder
            .parent()
            .filter(|parent| self.confine(parent).is_ok());
        Ok(Folder {
            path: folder.to_string_lossy().into(),
            parent: parent.map(|parent| parent.to_string_lossy().into()),
            folders,
        })
    }

    fn names_in(&self, folder: &Path) -> Result<Vec<String>> {
        let entries = folder
            .read_dir()
            .map_err(|error| not_a_directory(folder, &error))?;
        let inside = entries
            .flatten()
            .filter(|entry| entry.path().is_dir() && self.confine(&entry.path()).is_ok());
        let names = inside.filter_map(|entry| entry.file_name().into_string().ok());
        Ok(names
            .filter(|name| !name.starts_with('.'))
            .take(FOLDERS_LISTED)
            .collect())
    }

    /// As `browse`, for a path that is still being typed: a part of a name gives the folders that
    /// begin with it.
    pub fn complete(&self, typed: Option<&str>) -> Result<Folder> {
        let Some((typed, (parent, start))) =
            typed.and_then(|typed| Some((typed, typed.rsplit_once('/')?)))
        else {
            return self.browse(typed);
        };
        self.permit(&expand_home(typed))?;
        self.browse(Some(typed)).or_else(|_| {
            let mut folder = self.browse(Some(&format!("{parent}/"))).unwrap_or_default();
            folder
                .folders
                .retain(|name| name.to_lowercase().starts_with(&start.to_lowercase()));
            Ok(folder)
        })
    }

    /// A folder that someone named, with symlinks resolved, if they may use it.
    pub(super) fn choose(&self, typed: &str) -> Result<PathBuf> {
        let path = expand_home(typed);
        // First, so that the reply does not tell what exists outside.
        self.permit(&path)?;
        if !path.is_absolute() {
            return Err(Code::NotADirectory
                .because("Give the folder's full path, starting with / or ~.")
                .at("path"));
        }
        block_in_place(|| path.join(".").metadata().and_then(|_| path.canonicalize()))
            .map_err(|error| not_a_directory(&path, &error))
    }

    fn permit(&self, typed: &Path) -> Result<()> {
        if !self.can_be_chosen() {
            return Err(Code::PathNotAllowed.because(
                "Under MINIMAL_UI, folders can only be chosen inside WORKSPACE_PATH, which is not set.",
            ));
        }
        if typed.is_absolute() {
            self.confine(typed)
        } else {
            Ok(())
        }
    }

    pub(super) fn confine(&self, path: &Path) -> Result<()> {
        self.require_inside(path, || Some(block_in_place(|| resolve(path))))
    }

    /// As `confine`, but a folder that hangs passes. It is enough to list a project, and not to use
    /// one.
    pub(super) fn confine_listed(&self, path: &Path) -> Result<()> {
        self.require_inside(path, || probe(path, resolve))
    }

    fn require_inside(
        &self,
        path: &Path,
        resolved: impl FnOnce() -> Option<PathBuf>,
    ) -> Result<()> {
        match &self.workspace {
            Some(workspace) if resolved().is_some_and(|path| !path.starts_with(workspace)) => {
                let message = format!(
                    "{} is outside WORKSPACE_PATH, {}.",
                    shown(path),
                    workspace.display()
                );
                Err(Code::PathNotAllowed.because(message).at("path"))
            }
            _ => Ok(()),
        }
    }
}

/// Resolves symlinks as far as the path exists.
pub(super) fn resolve(path: &Path) -> PathBuf {
    let resolved = |known: &Path| {
        Some(
            known
                .canonicalize()
                .ok()?
                .join(path.strip_prefix(known).ok()?),
        )
    };
    path.ancestors()
        .find_map(resolved)
        .map_or_else(|| path.to_owned(), |path| path.components().collect())
}

/// Whether it is the home folder, or one above it. Unrelated projects all lie in those.
pub(super) fn holds_everything(folder: &Path) -> bool {
    folder.parent().is_none()
        || std::env::home_dir().is_some_and(|home| resolve(&home).starts_with(folder))
}

pub(super) fn shown(path: &Path) -> String {
    wording::shorten(&path.to_string_lossy(), 400)
}

fn not_a_directory(path: &Path, error: &std::io::Error) -> Error {
    Code::NotADirectory
        .because(format!(
            "{} is not a folder that can be used: {error}.",
            shown(path)
        ))
        .at("path")
}
