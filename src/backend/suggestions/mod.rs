//! Suggests commands from the files at the top of a project. It only reads: nothing runs.

mod cargo;
mod go;
mod just;
mod make;
mod node;
mod python;
mod signs;
mod task;
#[cfg(test)]
mod tests;
mod vscode;

use std::collections::HashSet;
use std::path::Path;

use self::task::Task;
use crate::backend::text;
use crate::model::suggestion::Suggestion;

const MAX_FILE_BYTES: u64 = 1_000_000;
const MAX_PER_SOURCE: usize = 30;

/// Takes a file's text and the project's folder. An error is the reason that the text is unusable.
type Parser = fn(&str, &Path) -> Result<Vec<Task>, String>;

/// The names that each file may have. A project's own recipes come before a toolchain's defaults.
const SOURCES: [(&[&str], Parser); 7] = [
    (&["justfile", "Justfile", ".justfile"], |text, _| {
        Ok(just::tasks(text))
    }),
    (&["package.json"], node::tasks),
    (&["GNUmakefile", "makefile", "Makefile"], |text, _| {
        Ok(make::tasks(text))
    }),
    (&[".vscode/tasks.json"], vscode::tasks),
    (&["Cargo.toml"], cargo::tasks),
    (&["pyproject.toml"], python::tasks),
    (&["go.mod"], |_, folder| Ok(go::tasks(folder))),
];

/// The suggestions, the most useful first, and a sentence for each file that could not be read.
pub fn find(folder: &Path) -> (Vec<Suggestion>, Vec<String>) {
    let mut found = Vec::new();
    let mut problems = Vec::new();
    for (names, parse) in SOURCES {
        let Some(&source) = names.iter().find(|name| folder.join(name).exists()) else {
            continue;
        };
        let text =
            text::read(&folder.join(source), MAX_FILE_BYTES).map_err(|error| error.to_string());
        match text.and_then(|text| parse(&text, folder)) {
            Ok(mut tasks) => {
                Task::mark_effects(&mut tasks);
                tasks.retain(Task::is_usable);
                tasks.sort_by_cached_key(Task::rank);
                found.extend(
                    tasks
                        .into_iter()
                        .take(MAX_PER_SOURCE)
                        .map(|task| (task, source)),
                );
            }
            Err(reason) => {
                problems.push(format!(
                    "{source} could not be read: {}.",
                    reason.trim_end_matches('.')
                ));
            }
        }
    }
    found.sort_by_cached_key(|(task, _)| task.rank());
    (
        distinct(
            found
                .into_iter()
                .map(|(task, source)| task.into_suggestion(source)),
        ),
        problems,
    )
}

/// Drops repeated commands, and tells equal names apart by their file.
fn distinct(suggestions: impl Iterator<Item = Suggestion>) -> Vec<Suggestion> {
    let mut commands = HashSet::new();
    let mut names = HashSet::new();
    suggestions
        .filter(|suggestion| commands.insert(suggestion.command.clone()))
        .filter_map(|suggestion| {
            let candidates = [
                suggestion.name.clone(),
                format!("{} ({})", suggestion.name, suggestion.source),
            ];
            let name = candidates
                .into_iter()
                .find(|name| names.insert(name.to_lowercase()))?;
            Some(Suggestion { name, ..suggestion })
        })
        .collect()
}

fn parse_toml(text: &str) -> Result<toml::Value, String> {
    toml::from_str(text).map_err(|error| error.message().replace('\n', ", "))
}

/// The value at a dotted path, such as `tool.poetry`.
fn lookup<'a>(value: &'a toml::Value, path: &str) -> Option<&'a toml::Value> {
    path.split('.').try_fold(value, toml::Value::get)
}

/// The folder and those above it, as far as its repository goes: a workspace's lock file is up
/// there.
fn workspace_folders(folder: &Path) -> impl Iterator<Item = &Path> {
    const MAX_LEVELS: usize = 6;
    let repository = folder
        .ancestors()
        .take(MAX_LEVELS)
        .position(|folder| folder.join(".git").exists());
    folder
        .ancestors()
        .take(repository.map_or(MAX_LEVELS, |level| level + 1))
}
