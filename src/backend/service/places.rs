//! Which project a folder belongs to, and where a command that is asked for from there runs.

use std::path::{Path, PathBuf};

use super::{
    Service,
    projects::{resolve, shown},
};
use crate::{
    backend::checkout::Checkout,
    model::{
        error::{Code, Result},
        project::Project,
    },
};

#[derive(Clone)]
pub struct Place {
    pub project: Project,
    /// The project's folder in another git worktree of its repository.
    pub worktree: Option<String>,
}

impl Place {
    pub fn folder(&self) -> &str {
        self.worktree.as_deref().unwrap_or(&self.project.path)
    }
}

impl Service {
    /// The innermost project that holds this folder, or the one that is named if it does.
    pub fn place_holding(&self, folder: &Path, project_id: Option<&str>) -> Result<Place> {
        let projects = match project_id {
            Some(id) => vec![self.project(id)?],
            None => self.projects(),
        };
        // A worktree that was removed must not become the checkout around it.
        if folder.is_relative() || !folder.is_dir() {
            let folder = shown(folder);
            return Err(Code::ProjectNotFound
                .because(format!("{folder} is not the full path of a folder that exists.")));
        }
        let folder = resolve(folder);
        let checkout = Checkout::holding(&folder);
        let holding = projects.into_iter().filter_map(|project| {
            let own = resolve(project.path.as_ref());
            let here = counterpart(&own, checkout.as_ref())?;
            let holds = here == folder || (folder.starts_with(&here) && !holds_everything(&here));
            let worktree = (here != own).then(|| here.to_string_lossy().into_owned());
            holds.then_some((here, Place { project, worktree }))
        });
        let innermost =
            holding.max_by_key(|(here, place)| (here.as_os_str().len(), place.worktree.is_none()));
        let (_, place) = innermost.ok_or_else(|| {
            let root = checkout.as_ref().map(|checkout| &checkout.root).filter(|root| !holds_everything(root));
            let [folder, root] = [&folder, root.unwrap_or(&folder)]
                .map(|path| shown(path));
            Code::ProjectNotFound.because(match project_id {
                Some(_) => format!("{folder} is not in that project, or in a worktree of it."),
                None => format!(
                    "No project holds {folder}. To add it, click Add project in the app's sidebar and give {root}."
                ),
            })
        })?;
        self.confine(place.folder().as_ref())?;
        Ok(place)
    }
}

/// A project's folder as it is in this checkout. `None` if the checkout is of another repository.
fn counterpart(project: &Path, checkout: Option<&Checkout>) -> Option<PathBuf> {
    let Some(checkout) = checkout else { return Some(project.to_owned()) };
    let own = Checkout::holding(project).filter(|own| own.repository == checkout.repository)?;
    Some(checkout.root.join(project.strip_prefix(&own.root).ok()?).components().collect())
}

/// The home folder, or one above it. That a folder is inside says nothing of what it belongs to.
pub(super) fn holds_everything(folder: &Path) -> bool {
    folder.parent().is_none() || std::env::home_dir().is_some_and(|home| resolve(&home).starts_with(folder))
}
