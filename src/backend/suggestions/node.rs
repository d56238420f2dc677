//! The scripts of `package.json`.

use std::path::Path;

use serde_json::{Map, Value};

use super::task::Task;
use super::{MAX_FILE_BYTES, workspace_folders};
use crate::backend::text;

const MARKERS: [(&str, &str); 7] = [
    ("pnpm-lock.yaml", "pnpm"),
    ("pnpm-workspace.yaml", "pnpm"),
    ("yarn.lock", "yarn"),
    ("bun.lock", "bun"),
    ("bun.lockb", "bun"),
    ("package-lock.json", "npm"),
    ("npm-shrinkwrap.json", "npm"),
];

/// What package managers run by themselves, with or without `pre` or `post` in front.
const LIFECYCLE: [&str; 9] = [
    "install",
    "uninstall",
    "prepare",
    "publish",
    "prepublishOnly",
    "pack",
    "version",
    "shrinkwrap",
    "dependencies",
];

pub fn tasks(text: &str, folder: &Path) -> Result<Vec<Task>, String> {
    let manifest: Value = serde_json::from_str(text).map_err(|error| error.to_string())?;
    let Some(scripts) = manifest["scripts"].as_object() else {
        return Ok(Vec::new());
    };
    let runner = runner(folder);
    let tasks = scripts.iter().filter_map(|(name, script)| {
        let script = script.as_str().filter(|script| !script.trim().is_empty())?;
        let is_comment = name.starts_with(['/', '#', '_']);
        if is_comment || is_hook(name, scripts) || script.contains("Error: no test specified") {
            return None;
        }
        let bumps = ["npm version", "yarn version"]
            .iter()
            .any(|bump| script.contains(bump));
        let hooked = [Some(name.as_str()), bumps.then_some("version")]
            .into_iter()
            .flatten();
        let hooks = hooked.flat_map(|name| [format!("pre{name}"), format!("post{name}")]);
        let hooks: Vec<_> = hooks
            .filter_map(|hook| scripts.get(&hook)?.as_str())
            .collect();
        Some(
            Task::run_by(&runner, name)?
                .with_script(script)
                .with_hooks(hooks.join("\n")),
        )
    });
    Ok(tasks.collect())
}

/// The start of a command that runs a script, such as `pnpm run`.
pub fn runner(folder: &Path) -> String {
    let manager = workspace_folders(folder)
        .find_map(|folder| declared_manager(folder).or_else(|| marked_manager(folder)));
    format!("{} run", manager.unwrap_or("npm"))
}

fn declared_manager(folder: &Path) -> Option<&'static str> {
    let text = text::read(&folder.join("package.json"), MAX_FILE_BYTES).ok()?;
    let manifest: Value = serde_json::from_str(&text).ok()?;
    let declared = manifest["packageManager"].as_str()?.split('@').next()?;
    MARKERS
        .into_iter()
        .map(|(_, manager)| manager)
        .find(|manager| *manager == declared)
}

fn marked_manager(folder: &Path) -> Option<&'static str> {
    MARKERS
        .into_iter()
        .find(|(file, _)| folder.join(file).is_file())
        .map(|(_, manager)| manager)
}

fn is_hook(name: &str, scripts: &Map<String, Value>) -> bool {
    let hooked = name
        .strip_prefix("pre")
        .or_else(|| name.strip_prefix("post"));
    LIFECYCLE.contains(&name)
        || hooked.is_some_and(|hooked| LIFECYCLE.contains(&hooked) || scripts.contains_key(hooked))
}
