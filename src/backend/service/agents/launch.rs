//! Turns the agent's command into a program, its arguments and its environment.
//!
//! The program is the user's, so nothing of a project decides which it is or where it sends its
//! requests. The commands that it runs are the project's, so they get the project's variables.

use std::{
    ffi::{OsStr, OsString},
    io::Read,
    path::{Path, PathBuf},
    sync::Arc,
};

use tokio::process::Command;

use super::known::{Known, NO_QUIRKS, Quirks};
use crate::{
    backend::{
        config::Config,
        runner::{Shell, Shells, Variables},
        secrets::is_secret,
        text::expand_home,
    },
    model::{
        action_fields::within,
        error::{Code, Result},
        limits,
    },
};

/// What configures an agent, its provider, its runtime or its way to the network. A `*` at either
/// end stands for anything.
const AGENTS_OWN: &str = "ANTHROPIC_* CLAUDE* OPENAI_* CODEX_* GEMINI_* GOOGLE_* GCLOUD_* CLOUDSDK_* \
    CLOUD_ML_* VERTEX_* AWS_* AZURE_* OPENCODE_* OPENROUTER_* OLLAMA_* GROQ_* MISTRAL_* XAI_* DEEPSEEK_* \
    DATABRICKS_* LITELLM_* CODE_ASSIST_* PI_* GOOSE_* ACP_* MCP_* OTEL_* MODEL_PROVIDER INITIAL_AGENT_MODE \
    DEFAULT_AUTH_REQUEST *SANDBOX QUICK_ACTIONS_* HOME SHELL XDG_* ZDOTDIR BASH_ENV BASH_FUNC_* LD_* DYLD_* \
    NODE_OPTIONS NODE_PATH NODE_TLS_* NODE_USE_* BUN_* NPM_CONFIG_* OPENSSL_* SSL* *_CA_CERTS *_CA_BUNDLE \
    *_PROXY *_BASE_URL *_API_BASE";
/// A tool's notes to itself, which differ in each shell.
const PER_SHELL: &str = "__MISE_* DIRENV_* STARSHIP_*";
/// These look for the agent itself on the PATH that they are given.
const LAUNCHERS: [&str; 8] = [
    "pi-acp", "npx", "bunx", "pnpm", "pnpx", "yarn", "uvx", "env",
];

/// The agent's command, split as a shell would. No shell runs it.
pub struct Words(Vec<String>);

impl Words {
    pub fn of(command: &str) -> Result<Self> {
        within(
            "command",
            command,
            limits::COMMAND_BYTES,
            Code::InvalidAgent,
        )?;
        let words =
            shlex::split(command).filter(|words| !words.is_empty() && !command.contains('\0'));
        words.map(Self).ok_or_else(|| {
            Code::InvalidAgent
                .because("Give a program and its arguments, with every quote closed.")
                .at("command")
        })
    }

    pub(super) fn known(&self) -> Option<&'static Known> {
        Known::among(&self.0)
    }

    pub(super) fn quirks(&self) -> Quirks {
        self.known().map_or(NO_QUIRKS, |known| known.quirks)
    }

    /// `of_project` is what `variables_from` gives.
    pub(super) fn command(&self, path: &LoginPath, of_project: &Variables) -> Result<Command> {
        let expanded = |word: &String| {
            if word.starts_with('~') {
                expand_home(word)
            } else {
                word.into()
            }
        };
        let named = expanded(&self.0[0]);
        let program = path.find(&named).ok_or_else(|| {
            let remedy = self
                .known()
                .map(|known| format!(" Install it with `{}`.", known.install));
            let remedy = remedy.unwrap_or_default();
            Code::InvalidAgent.because(format!(
                "The agent's program \"{}\" was not found.{remedy}",
                named.display()
            ))
        })?;
        let mut command = match interpreter(&program, path) {
            Some((interpreter, flags)) => {
                let mut command = Command::new(interpreter);
                command.args(flags).arg(&program);
                command
            }
            None => Command::new(&program),
        };
        command
            .args(self.0[1..].iter().map(expanded))
            .env_clear()
            .envs(Config::environment())
            .env("PATH", &path.0)
            .envs(of_project);
        if let Some(projects) = of_project.get(OsStr::new("PATH"))
            && LAUNCHERS.iter().any(|launcher| program.ends_with(launcher))
            && self.is_shadowed(path, projects)
        {
            command.env("PATH", [&*path.0, projects].join(OsStr::new(":")));
        }
        Ok(command)
    }

    /// Whether a launcher would find another agent, or another Node.js, on the project's PATH.
    fn is_shadowed(&self, path: &LoginPath, projects: &OsStr) -> bool {
        let is_first_too = |name: &str| {
            let is_there = |folder: &PathBuf| folder.is_relative() || folder.join(name).is_file();
            let first = std::env::split_paths(projects).find(is_there);
            path.find(name)
                .is_none_or(|own| own.parent() == first.as_deref())
        };
        let words = self
            .0
            .iter()
            .map(String::as_str)
            .filter(|word| !word.contains('/'));
        !words
            .chain(["node"])
            .chain(self.known().map(|known| known.own_program))
            .all(is_first_too)
    }
}

/// The PATH of a new terminal in the home folder, less what depends on the current folder.
pub(super) struct LoginPath(OsString);

impl LoginPath {
    pub async fn read(shells: &Arc<Shells>) -> Self {
        let shell = shells.login_if_there(&home()).await;
        let path = shell.and_then(|shell| shell.variables.get(OsStr::new("PATH")).cloned());
        let path = path
            .or_else(|| std::env::var_os("PATH"))
            .unwrap_or_default();
        let folders = std::env::split_paths(&path).filter(|folder| folder.is_absolute());
        Self(std::env::join_paths(folders).unwrap_or_default())
    }

    /// A path is taken as it is.
    pub fn find(&self, program: impl AsRef<Path>) -> Option<PathBuf> {
        let program = program.as_ref();
        if program.components().count() > 1 {
            return Some(program.into());
        }
        which::which_in_global(program, Some(&self.0)).ok()?.next()
    }
}

pub(super) fn home() -> PathBuf {
    std::env::home_dir()
        .filter(|home| home.is_dir())
        .unwrap_or_else(|| "/".into())
}

/// What `#!/usr/bin/env node` means on the login PATH. On the project's, it may be too old.
fn interpreter(script: &Path, path: &LoginPath) -> Option<(PathBuf, Vec<String>)> {
    let mut start = Vec::new();
    std::fs::File::open(which::which(script).ok()?)
        .ok()?
        .take(256)
        .read_to_end(&mut start)
        .ok()?;
    let line = String::from_utf8_lossy(&start);
    let line = line.lines().next()?.strip_prefix("#!/usr/bin/env ")?;
    let mut words = shlex::split(line.trim_start_matches("-S"))?.into_iter();
    Some((path.find(words.next()?)?, words.collect()))
}

/// What the agent gets of the variables of a project's commands.
pub(super) fn variables_from(shell: &Shell) -> Variables {
    let holds_secret = |value: &OsStr| {
        let value = value.to_string_lossy();
        shell
            .secrets
            .iter()
            .any(|secret| value.contains(&secret.value))
    };
    let mut variables = shell.variables.clone();
    variables.retain(|name, value| name == "PATH" || is_passed(name) && !holds_secret(value));
    variables
}

fn is_passed(name: &OsStr) -> bool {
    let name = name.to_string_lossy().to_ascii_uppercase();
    let fits = |pattern: &str| match (pattern.strip_prefix('*'), pattern.strip_suffix('*')) {
        (Some(end), _) => name.ends_with(end),
        (_, Some(start)) => name.starts_with(start),
        _ => name == pattern,
    };
    !AGENTS_OWN.split(' ').chain(PER_SHELL.split(' ')).any(fits) && !is_secret(&name)
}
