//! The lines of a project's file that an error points to.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use tokio::task::block_in_place;

use super::{files::Files, projects::Projects, runs::Runs};
use crate::{
    backend::{markup, text},
    model::{
        action_fields::within,
        error::{Code, Result},
        ids::RunId,
        limits,
        log::{NumberedLine, Source, SourceView},
        wording,
    },
};

const LINES_AROUND: usize = 4;
const LINE_BYTES: usize = 400;
const LOCATION_BYTES: usize = 4096;

pub struct Sources {
    pub(super) runs: Arc<Runs>,
    pub(super) files: Arc<Files>,
    pub(super) projects: Arc<Projects>,
}

impl Sources {
    /// `location` is as a diagnostic of this run gives it. The file is read as it is now.
    pub async fn at(&self, run_id: &RunId, location: &str) -> Result<Source> {
        within("location", location, LOCATION_BYTES, Code::InvalidQuery)?;
        let (name, line, column) = split(location).ok_or_else(|| {
            Code::InvalidQuery.because("The location must be file:line or file:line:column.")
        })?;
        let run = self.runs.get(run_id)?;
        let project = self.projects.get(&run.project_id)?;
        let path = self
            .find(
                run.worktree().unwrap_or(&project.path).as_ref(),
                name,
                &run.command,
            )
            .await?;
        let text = block_in_place(|| text::read(&path, limits::SOURCE_BYTES))
            .map_err(|error| Code::NotFound.because(format!("{name} cannot be shown: {error}.")))?;
        let count = text.lines().count();
        // An error at the end of a file may be on the line after its last.
        if line > count + 1 {
            let count = wording::count(count, "line");
            return Err(Code::NotFound.because(format!("{name} now has only {count}.")));
        }
        let near = (1..)
            .zip(text.lines())
            .filter(|(number, _)| line.abs_diff(*number) <= LINES_AROUND);
        let numbered = |(line, text)| NumberedLine {
            line,
            text: wording::shorten(text, LINE_BYTES),
        };
        Ok(Source {
            path: path.to_string_lossy().into(),
            line,
            column,
            lines: near.map(numbered).collect(),
        })
    }

    pub async fn view(&self, run_id: &RunId, location: &str) -> Result<SourceView> {
        Ok(markup::source(&self.at(run_id, location).await?))
    }

    /// Go, Java and a tool in a subfolder name a file by the end of its path. Of several such, one
    /// in a folder that the command names comes first, and then the one at the top.
    async fn find(&self, folder: &Path, name: &str, command: &str) -> Result<PathBuf> {
        let missing = || Code::NotFound.because(format!("The project has no file {name}."));
        let real = |path: &Path| block_in_place(|| folder.join(path).canonicalize());
        let mut path = real(name.as_ref());
        if !name.starts_with('/') {
            let files = self.files.list(folder.into()).await;
            let all = files.ending_in(name);
            let words =
                command.split(|char: char| char.is_whitespace() || "\"'=;&()".contains(char));
            let is_named = |file: &&str| {
                let mut subfolders = words
                    .clone()
                    .map(|word| Path::new(word.trim_start_matches("./")));
                subfolders.any(|subfolder| {
                    subfolder.file_name().is_some()
                        && Path::new(file) == subfolder.join(name.trim_start_matches("./"))
                })
            };
            match (all.iter().copied().find(is_named), &all[..]) {
                (Some(named), _) => path = real(named.as_ref()),
                _ if path.is_ok() => {}
                (_, []) => return Err(missing()),
                (_, [only]) => path = real(only.as_ref()),
                (_, several) => {
                    let several = wording::some_of(several, 3);
                    return Err(Code::NotFound.because(format!("{name} may be any of {several}.")));
                }
            }
        }
        match (path, real("".as_ref())) {
            (Ok(path), Ok(folder)) if path.starts_with(&folder) => Ok(path),
            (Err(_), _) if folder.join(name).starts_with(folder) => Err(missing()),
            _ => Err(Code::PathNotAllowed
                .because(format!("{name} is outside the project, so it is not read."))),
        }
    }
}

fn split(location: &str) -> Option<(&str, usize, usize)> {
    fn numbered(text: &str) -> Option<(&str, usize)> {
        let (start, number) = text.rsplit_once(':')?;
        Some((start, number.parse().ok()?))
    }
    let (start, last) = numbered(location)?;
    Some(numbered(start).map_or((start, last, 1), |(file, line)| (file, line, last)))
}
