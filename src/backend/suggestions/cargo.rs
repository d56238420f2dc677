//! The usual commands of a Rust package or workspace.

use std::path::Path;

use super::task::Task;
use super::{lookup, parse_toml};

pub fn tasks(text: &str, folder: &Path) -> Result<Vec<Task>, String> {
    let manifest = parse_toml(text)?;
    let has = |path| lookup(&manifest, path).is_some();
    // Beside a root package, cargo leaves the other members out unless asked.
    let all = has("package") && has("workspace.members") && !has("workspace.default-members");
    let scope = if all { " --workspace" } else { "" };
    let mut tasks = vec![
        Task::new("test", format!("cargo test{scope}")),
        Task::new("build", format!("cargo build{scope}")),
        Task::new("clippy", format!("cargo clippy{scope} --all-targets")),
        Task::new("check", format!("cargo check{scope}")),
        Task::new("format", "cargo fmt --all"),
    ];

    let declared = manifest
        .get("bin")
        .and_then(toml::Value::as_array)
        .map_or(0, Vec::len);
    let only_main = declared == 0 && folder.join("src/main.rs").is_file();
    if has("package.default-run")
        || ((declared == 1 || only_main) && !folder.join("src/bin").exists())
    {
        tasks.push(Task::new("run", "cargo run"));
    }
    Ok(tasks)
}
