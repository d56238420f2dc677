//! The tasks of `.vscode/tasks.json` that can run without the editor.

use std::path::Path;

use jsonc_parser::ParseOptions;
use serde_json::Value;

use super::node;
use super::task::Task;
use crate::model::limits;

const PLATFORM: &str = if cfg!(target_os = "macos") {
    "osx"
} else {
    "linux"
};
const MAX_TASKS: usize = 100;
const MAX_DEPENDENCIES: usize = 8;
/// The limit also stops tasks that depend on each other in a cycle.
const MAX_DEPENDENCY_DEPTH: usize = 3;

pub fn tasks(text: &str, folder: &Path) -> Result<Vec<Task>, String> {
    let root: Value = jsonc_parser::parse_to_serde_value(text, &ParseOptions::default())
        .map_err(|error| error.to_string())?;
    let all = root["tasks"]
        .as_array()
        .map_or(&[][..], |tasks| &tasks[..tasks.len().min(MAX_TASKS)]);
    let file = File {
        root: &root,
        all,
        folder: folder.to_string_lossy().into_owned(),
        npm: node::runner(folder),
    };
    let tasks = all
        .iter()
        .filter(|task| task["hide"] != true)
        .filter_map(|task| {
            let command = file.with_dependencies(task, 0)?;
            Some(Task::new(&label(task)?, command).in_background(task["isBackground"] == true))
        });
    Ok(tasks.collect())
}

fn label(task: &Value) -> Option<String> {
    let of_script = || Some(format!("npm: {}", task["script"].as_str()?));
    task["label"].as_str().map(str::to_owned).or_else(of_script)
}

/// A property, as overridden for this platform.
fn property<'a>(task: &'a Value, name: &str) -> &'a Value {
    task[PLATFORM].get(name).unwrap_or(&task[name])
}

fn quote(word: &str) -> Option<String> {
    shlex::try_quote(word).ok().map(String::from)
}

/// Each method gives `None` for what it cannot translate faithfully.
struct File<'a> {
    root: &'a Value,
    all: &'a [Value],
    folder: String,
    npm: String,
}

impl File<'_> {
    fn with_dependencies(&self, task: &Value, depth: usize) -> Option<String> {
        let names = match &task["dependsOn"] {
            Value::Null => return self.in_its_setting(task),
            Value::Array(names) => names.as_slice(),
            name => std::slice::from_ref(name),
        };
        if depth == MAX_DEPENDENCY_DEPTH || names.len() > MAX_DEPENDENCIES {
            return None;
        }
        let mut steps = Vec::new();
        for name in names {
            let needed = self
                .all
                .iter()
                .find(|other| label(other).is_some_and(|label| *name == label))?;
            // Nothing after a watcher would ever start.
            if needed["isBackground"] == true {
                return None;
            }
            steps.push(self.with_dependencies(needed, depth + 1)?);
        }
        if !property(task, "command").is_null() || !task["script"].is_null() {
            steps.push(self.in_its_setting(task)?);
        }
        let joined = steps
            .iter()
            .map(|step| format!("({step})"))
            .collect::<Vec<_>>()
            .join(" && ");
        Some(joined).filter(|command| command.len() <= limits::COMMAND_BYTES)
    }

    /// The command, after whatever sets its folder and environment.
    fn in_its_setting(&self, task: &Value) -> Option<String> {
        let shared = property(self.root, "options");
        let own = property(task, "options");
        let mut steps = Vec::new();
        for (name, value) in [shared, own]
            .into_iter()
            .filter_map(|options| options["env"].as_object())
            .flatten()
        {
            steps.push(format!(
                "export {}={}",
                quote(name)?,
                quote(&self.expand(value.as_str()?)?)?
            ));
        }
        if let Some(folder) = [&own["cwd"], &task["path"], &shared["cwd"]]
            .into_iter()
            .find_map(Value::as_str)
        {
            let folder = self.expand(&folder.replacen("${workspaceFolder}", ".", 1))?;
            if folder != "." {
                steps.push(format!("cd {}", quote(&folder)?));
            }
        }
        steps.push(self.command(task)?);
        Some(steps.join(" && ")).filter(|command| command.len() <= limits::COMMAND_BYTES)
    }

    fn command(&self, task: &Value) -> Option<String> {
        let program = property(task, "command").as_str();
        let arguments = property(task, "args")
            .as_array()
            .map_or(&[][..], Vec::as_slice);
        let mut words = vec![match task["type"].as_str().unwrap_or("process") {
            "npm" => format!("{} {}", self.npm, quote(task["script"].as_str()?)?),
            "cargo" => format!("cargo {}", quote(program?)?),
            "shell" => self.expand_in_shell(program?)?,
            "process" => quote(&self.expand(program?)?)?,
            _ => return None,
        }];
        for argument in arguments {
            let text = argument.get("value").unwrap_or(argument).as_str()?;
            // The editor hands a shell its plain arguments unquoted, so `*.c` and `&&` keep their
            // meaning.
            let is_shell_text =
                task["type"] == "shell" && argument.is_string() && !text.contains(' ');
            let is_shell_text = is_shell_text && !text.is_empty() && !text.contains("${workspace");
            words.push(if is_shell_text {
                self.expand_in_shell(text)?
            } else {
                quote(&self.expand(text)?)?
            });
        }
        Some(words.join(" "))
    }

    /// Fills in the variables that need no open editor.
    fn expand(&self, text: &str) -> Option<String> {
        let text = ["${workspaceFolder}", "${workspaceRoot}", "${cwd}"]
            .into_iter()
            .fold(
                text.replace("${pathSeparator}", "/").replace("${/}", "/"),
                |text, variable| text.replace(variable, &self.folder),
            );
        (!text.contains("${")).then_some(text)
    }

    /// Shell text may have its own quotes around a variable, so the path must be one that needs
    /// none.
    fn expand_in_shell(&self, text: &str) -> Option<String> {
        let expanded = self.expand(text)?;
        (expanded == text || quote(&self.folder)? == self.folder).then_some(expanded)
    }
}
