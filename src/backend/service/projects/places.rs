//! Which project a folder belongs to, and where a command that is asked for from there runs.

use std::path::{Path, PathBuf};

use super::folders::{holds_everything, resolve, shown};
use crate::{
    backend::{checkout::Checkout, probe::probe},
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

/// The innermost of these projects that holds the folder. `is_named` says that the caller chose the
/// project.
pub(super) fn find(folder: &Path, projects: Vec<Project>, is_named: bool) -> Result<Place> {
    // A worktree that was removed must not become the checkout around it.
    if folder.is_relative() || !folder.is_dir() {
        let message = format!(
            "{} is not the full path of a folder that exists.",
            shown(folder)
        );
        return Err(Code::ProjectNotFound.because(message));
    }
    let folder = resolve(folder);
    let checkout = Checkout::holding(&folder);
    let holding = projects.into_iter().filter_map(|project| {
        let own = probe(project.path.as_ref(), resolve)?;
        let here = counterpart(&own, checkout.as_ref())?;
        let holds = here == folder || (folder.starts_with(&here) && !holds_everything(&here));
        let worktree = (here != own).then(|| here.to_string_lossy().into_owned());
        holds
            .then_some(Place { project, worktree })
            .map(|place| (here, place))
    });
    if let Some((_, place)) =
        holding.max_by_key(|(here, place)| (here.as_os_str().len(), place.worktree.is_none()))
    {
        return Ok(place);
    }
    let root = checkout
        .as_ref()
        .map(|checkout| &checkout.root)
        .filter(|root| !holds_everything(root));
    let root = shown(root.unwrap_or(&folder));
    let folder = shown(&folder);
    Err(Code::ProjectNotFound.because(if is_named {
        format!("{folder} is not in that project, or in a worktree of it.")
    } else {
        format!(
            "No project holds {folder}. To add it, click Add project in the app's sidebar and give {root}."
        )
    }))
}

/// A project's folder as it is in this checkout. `None` if the checkout is of another repository.
fn counterpart(project: &Path, checkout: Option<&Checkout>) -> Option<PathBuf> {
    let Some(checkout) = checkout else {
        return Some(project.to_owned());
    };
    let own =
        probe(project, Checkout::holding)?.filter(|own| own.repository == checkout.repository)?;
    Some(
        checkout
            .root
            .join(project.strip_prefix(&own.root).ok()?)
            .components()
            .collect(),
    )
}
