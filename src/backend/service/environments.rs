//! What a project's commands get, for the person to look at, and the set-ups that it is offered.

use std::{ffi::OsStr, path::Path, sync::Arc};

use tokio::task::block_in_place;

use super::projects::Projects;
use crate::{
    backend::runner::{Shell, Shells, hooks},
    model::{
        error::{Code, Error, Result},
        fields::Fields,
        ids::ProjectId,
        project::{Environment, Project, SetupOffer},
    },
};

pub struct Environments {
    pub(super) shells: Arc<Shells>,
    pub(super) projects: Arc<Projects>,
}

impl Environments {
    /// Runs nothing of the project.
    pub async fn describe(&self, id: &ProjectId) -> Result<Environment> {
        let project = self.projects.get(id)?;
        let login = self.login(&project).await?;
        let set_up = self
            .shells
            .last_set_up(project.path.as_ref(), project.setup.as_deref());
        Ok(describe(&project, &login, set_up.as_deref()))
    }

    /// Reads the profile again, and runs the set-up as a run would.
    pub async fn reload(&self, id: &ProjectId) -> Result<Environment> {
        let project = self.projects.get(id)?;
        let folder = Path::new(&project.path);
        let login = self
            .shells
            .reload(folder)
            .await
            .ok_or_else(|| unusable(&project))?;
        let set_up = self
            .shells
            .set_up_over(&login, folder, project.setup.as_deref(), None)
            .await;
        let mut environment = describe(&project, &login, set_up.as_deref().ok());
        environment.notices.extend(
            set_up
                .err()
                .map(|failure| format!("The set-up fails.\n{}", failure.printed)),
        );
        Ok(environment)
    }

    /// Adds an offer to the set-up, unless that would make every command fail.
    pub async fn accept(&self, id: &ProjectId, offer: &SetupOffer) -> Result<()> {
        let project = self.projects.get(id)?;
        let setup = offer.after(project.setup.as_deref());
        let login = self.login(&project).await?;
        let tried = self
            .shells
            .set_up_over(&login, project.path.as_ref(), Some(&setup), None)
            .await;
        if let Err(failure) = tried {
            return Err(Code::InvalidBody.because(format!(
                "It was not added, since it fails. {}",
                failure.printed
            )));
        }
        self.projects
            .update(id, &Fields::from_iter([("setup".into(), setup.into())]))
            .map(drop)
    }

    async fn login(&self, project: &Project) -> Result<Arc<Shell>> {
        let login = self.shells.login_if_there(project.path.as_ref()).await;
        login.ok_or_else(|| unusable(project))
    }
}

fn unusable(project: &Project) -> Error {
    Code::NotADirectory.because(format!("The folder {} cannot be used.", project.path))
}

fn describe(project: &Project, login: &Shell, set_up: Option<&Shell>) -> Environment {
    let shell = set_up.unwrap_or(login);
    let path = shell
        .variables
        .get(OsStr::new("PATH"))
        .into_iter()
        .flat_map(std::env::split_paths);
    Environment {
        path: path.map(|folder| folder.display().to_string()).collect(),
        withheld: shell.withheld.iter().cloned().collect(),
        hooks: login.hooks.iter().map(|hook| hook.tool.into()).collect(),
        awaits_setup: set_up.is_none() && (project.setup.is_some() || !login.hooks.is_empty()),
        notices: shell
            .failure
            .iter()
            .cloned()
            .chain(shell.refusal.iter().map(|refusal| refusal.printed.clone()))
            .collect(),
        offers: block_in_place(|| offers(project, login)),
    }
}

fn offers(project: &Project, login: &Shell) -> Vec<SetupOffer> {
    let folder = Path::new(&project.path);
    let mut offers = Vec::new();
    let mut offer = |file: &str, line: &str| {
        let is_taken = project.setup.as_ref().is_some_and(|setup| {
            setup.contains(line) || (line.ends_with(file) && setup.contains(file))
        });
        if !is_taken && folder.join(file).is_file() {
            offers.push(SetupOffer {
                file: file.into(),
                line: line.into(),
            });
        }
    };
    for file in [".venv/bin/activate", "venv/bin/activate"] {
        offer(file, &format!("source {file}"));
    }
    offer(
        ".nvmrc",
        r#"source "${NVM_DIR:-$HOME/.nvm}/nvm.sh" --no-use && nvm use"#,
    );
    if !login.hooks.contains(&&hooks::DIRENV) {
        offer(
            ".envrc",
            r#"vars=$(direnv export bash) && eval "$vars" && unset vars"#,
        );
    }
    if !login.hooks.contains(&&hooks::MISE) {
        for file in ["mise.toml", ".mise.toml"] {
            offer(
                file,
                r#"vars=$(mise env --shell bash) && eval "$vars" && unset vars"#,
            );
        }
    }
    offer(".env", "load_env_file .env");
    offers
}
