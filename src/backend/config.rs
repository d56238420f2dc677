//! The server's settings. Each is an environment variable and a flag, and the flag wins.

use std::path::PathBuf;

use anyhow::Context;

use crate::model::fields::parse_boolean;

/// Settings that let someone in. No command or agent is handed them.
pub const OWN_SECRETS: [&str; 2] = ["API_KEY", "UI_PASSWORD"];

#[derive(Clone, clap::Args)]
pub struct Config {
    /// The address to listen on [default: 127.0.0.1]
    #[arg(long, env = "HOST")]
    pub host: Option<String>,

    /// The port to listen on; 0 picks a free one [default: 3000]
    #[arg(long, env = "PORT")]
    pub port: Option<u16>,

    /// Where actions, projects and history are kept [default: quick-actions in the platform's data
    /// folder]
    #[arg(
        long,
        visible_alias = "data-dir",
        env = "FORGE_DATA_DIR",
        value_name = "FOLDER",
        global = true
    )]
    forge_data_dir: Option<PathBuf>,

    /// Projects must be inside this folder
    #[arg(long, env = "WORKSPACE_PATH", value_name = "FOLDER")]
    pub workspace_path: Option<PathBuf>,

    /// People may chat, but not run or define commands
    #[arg(long, env = "MINIMAL_UI", value_name = "BOOL", value_parser = boolean)]
    #[arg(action = clap::ArgAction::Set, num_args = 0..=1, default_value = "false", default_missing_value = "true")]
    pub minimal_ui: bool,

    /// Ask for no key; on loopback only
    #[arg(long, env = "NO_AUTH", value_name = "BOOL", value_parser = boolean)]
    #[arg(action = clap::ArgAction::Set, num_args = 0..=1, default_value = "false", default_missing_value = "true")]
    pub no_auth: bool,

    /// More environment variables for commands to see, split on commas or spaces
    #[arg(long, env = "TERMINAL_PASSTHROUGH_ENV", value_name = "NAMES")]
    terminal_passthrough_env: Option<String>,

    /// The key that lets people and programs in [default: a random one, in the file api-key]
    #[arg(long, env = "API_KEY", hide_env_values = true, value_name = "KEY")]
    pub api_key: Option<String>,

    /// A password that the sign-in page accepts beside the key
    #[arg(
        long,
        env = "UI_PASSWORD",
        hide_env_values = true,
        value_name = "PASSWORD"
    )]
    pub ui_password: Option<String>,

    /// Host names that the app is reached by, beside localhost, split on commas or spaces
    #[arg(long, env = "ALLOWED_HOSTS", value_name = "NAMES")]
    allowed_hosts: Option<String>,

    /// The command that starts an ACP agent, such as "opencode acp"
    #[arg(long, env = "AGENT_COMMAND", value_name = "COMMAND")]
    pub agent_command: Option<String>,

    /// off, error, warn, info, debug or trace
    #[arg(long, env = "LOG_LEVEL", value_name = "LEVEL", default_value = "info")]
    pub log_level: tracing::level_filters::LevelFilter,
}

impl Config {
    /// An empty flag counts as not set, as an empty variable does.
    pub fn without_blanks(mut self) -> Self {
        for setting in [
            &mut self.host,
            &mut self.api_key,
            &mut self.ui_password,
            &mut self.agent_command,
        ] {
            setting.take_if(|value| value.trim().is_empty());
        }
        self
    }

    pub fn data_dir(&self) -> anyhow::Result<PathBuf> {
        let default = || {
            Some(
                directories::BaseDirs::new()?
                    .data_dir()
                    .join("quick-actions"),
            )
        };
        let folder = self.forge_data_dir.clone().or_else(default);
        Ok(std::path::absolute(
            folder.context("There is no home folder. Set FORGE_DATA_DIR")?,
        )?)
    }

    pub fn passthrough(&self) -> Vec<String> {
        words(self.terminal_passthrough_env.as_deref())
    }

    pub fn allowed_hosts(&self) -> Vec<String> {
        words(self.allowed_hosts.as_deref())
    }

    /// The server's environment, less what lets someone in.
    pub fn environment() -> impl Iterator<Item = (std::ffi::OsString, std::ffi::OsString)> {
        std::env::vars_os().filter(|(name, _)| !OWN_SECRETS.iter().any(|secret| name == secret))
    }
}

fn words(list: Option<&str>) -> Vec<String> {
    list.unwrap_or_default()
        .replace(',', " ")
        .split_whitespace()
        .map(String::from)
        .collect()
}

fn boolean(text: &str) -> Result<bool, &'static str> {
    parse_boolean(text)
        .or(text.is_empty().then_some(false))
        .ok_or("use true/false, 1/0, yes/no or on/off")
}
