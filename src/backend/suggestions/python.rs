//! The tools that `pyproject.toml` configures or depends on, and the tasks that it defines.

use std::path::Path;

use toml::Value;

use super::task::Task;
use super::{MAX_FILE_BYTES, lookup, parse_toml, workspace_folders};
use crate::backend::text;

/// The tool, the task's name, and the tool's arguments.
const TOOLS: [(&str, &str, &str); 5] = [
    ("pytest", "test", ""),
    ("ruff", "lint", " check"),
    ("mypy", "typecheck", " ."),
    ("black", "format", " ."),
    ("ruff", "format", " format"),
];

const DEPENDENCY_LISTS: [&str; 7] = [
    "project.dependencies",
    "project.optional-dependencies",
    "dependency-groups",
    "tool.uv.dev-dependencies",
    "tool.pdm.dev-dependencies",
    "tool.poetry.group",
    "tool.poetry.dev-dependencies",
];

pub fn tasks(text: &str, folder: &Path) -> Result<Vec<Task>, String> {
    let manifest = parse_toml(text)?;
    let manager = manager(&manifest, folder);
    let prefix = match manager {
        Some(manager) => format!("{manager} run "),
        None => interpreter(folder) + " -m ",
    };

    let poe = manager.map_or_else(|| format!("{prefix}poethepoet"), |_| format!("{prefix}poe"));
    let mut tasks = defined(&manifest, "tool.pdm.scripts", "pdm run");
    tasks.extend(defined(&manifest, "tool.poe.tasks", &poe));

    let mut tools: Vec<_> = TOOLS
        .into_iter()
        .filter(|(tool, ..)| uses(&manifest, folder, tool))
        .collect();
    // Two formatters would undo each other's work.
    tools.dedup_by_key(|(_, name, _)| *name);
    let command = |tool: &str, arguments: &str| {
        let only_checks = if arguments == " check" && ruff_fixes(&manifest, folder) {
            " --no-fix"
        } else {
            ""
        };
        [&prefix, tool, arguments, only_checks].concat()
    };
    tasks.extend(
        tools
            .into_iter()
            .map(|(tool, name, arguments)| Task::new(name, command(tool, arguments))),
    );
    Ok(tasks)
}

fn ruff_fixes(manifest: &Value, folder: &Path) -> bool {
    let own_file = |name| parse_toml(&text::read(&folder.join(name), MAX_FILE_BYTES).ok()?).ok();
    let settings = [".ruff.toml", "ruff.toml"].into_iter().find_map(own_file);
    let settings = settings.as_ref().or(lookup(manifest, "tool.ruff"));
    settings.and_then(|settings| settings.get("fix")?.as_bool()) == Some(true)
}

fn manager(manifest: &Value, folder: &Path) -> Option<&'static str> {
    const MANAGERS: [&str; 3] = ["uv", "poetry", "pdm"];
    let locked = |folder: &Path| {
        MANAGERS
            .into_iter()
            .find(|name| folder.join(format!("{name}.lock")).is_file())
    };
    // `tool.pdm` is no sign: projects that only build with PDM have it too.
    let configured = || {
        ["uv", "poetry"]
            .into_iter()
            .find(|name| configures(manifest, name))
    };
    locked(folder)
        .or_else(configured)
        .or_else(|| workspace_folders(folder).find_map(locked))
}

fn interpreter(folder: &Path) -> String {
    let local = [".venv/bin/python", "venv/bin/python"]
        .into_iter()
        .find(|path| folder.join(path).is_file());
    local.unwrap_or("python3").to_owned()
}

fn defined(manifest: &Value, table: &str, runner: &str) -> Vec<Task> {
    let entries = lookup(manifest, table)
        .and_then(Value::as_table)
        .into_iter()
        .flatten();
    let public = entries.filter(|(name, _)| {
        !["_", "pre_", "post_"]
            .iter()
            .any(|start| name.starts_with(start))
    });
    let tasks = public.filter_map(|(name, definition)| {
        let script = definition
            .get("cmd")
            .or_else(|| definition.get("shell"))
            .unwrap_or(definition);
        Some(Task::run_by(runner, name)?.with_script(script.as_str().unwrap_or_default()))
    });
    tasks.collect()
}

fn configures(manifest: &Value, tool: &str) -> bool {
    lookup(manifest, &format!("tool.{tool}")).is_some()
}

fn uses(manifest: &Value, folder: &Path, tool: &str) -> bool {
    configures(manifest, tool)
        || ["ini", "toml"]
            .iter()
            .any(|extension| folder.join(format!("{tool}.{extension}")).is_file())
        || DEPENDENCY_LISTS
            .iter()
            .filter_map(|path| lookup(manifest, path))
            .any(|list| requires(list, tool))
}

fn requires(dependencies: &Value, tool: &str) -> bool {
    match dependencies {
        Value::String(requirement) => {
            requirement.split(|c: char| !c.is_alphanumeric()).next() == Some(tool)
        }
        Value::Array(list) => list.iter().any(|item| requires(item, tool)),
        Value::Table(table) => table
            .iter()
            .any(|(name, item)| name == tool || requires(item, tool)),
        _ => false,
    }
}
