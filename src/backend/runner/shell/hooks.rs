//! The tools that give a folder variables of its own, when the user has hooked them to their shell.

use std::path::{Path, PathBuf};

#[derive(PartialEq)]
pub struct Hook {
    pub tool: &'static str,
    /// What hooking it defines, in bash and zsh and in fish.
    pub functions: [&'static str; 2],
    /// It reads these in a folder and in those above.
    pub files: &'static [&'static str],
    /// The line that hooks it has this.
    pub hooked_by: &'static str,
    pub allowed_by: &'static str,
    /// Where it notes what the user has allowed.
    pub allowed_in: &'static str,
    /// Its message for a file that is not allowed has this.
    pub not_allowed: &'static str,
    /// Bash that applies it. Neither tool reads a file that the user has not allowed.
    pub load: &'static str,
}

pub const DIRENV: Hook = Hook {
    tool: "direnv",
    functions: ["_direnv_hook", "__direnv_export_eval"],
    files: &[".envrc"],
    hooked_by: "direnv hook",
    allowed_in: "${XDG_DATA_HOME:-~/.local/share}/direnv/allow",
    not_allowed: " is blocked",
    allowed_by: "direnv allow",
    load: "direnv export bash",
};

pub const MISE: Hook = Hook {
    tool: "mise",
    functions: ["_mise_hook", "__mise_env_eval"],
    files: &[
        "mise.toml",
        ".mise.toml",
        "mise.local.toml",
        ".mise.local.toml",
        "mise/config.toml",
        ".mise/config.toml",
        ".config/mise.toml",
        ".config/mise/config.toml",
        ".tool-versions",
    ],
    hooked_by: "mise activate",
    allowed_in: "${XDG_STATE_HOME:-~/.local/state}/mise/trusted-configs",
    not_allowed: " not trusted",
    allowed_by: "mise trust",
    load: "mise hook-env --shell bash",
};

pub const ALL: [&Hook; 2] = [&DIRENV, &MISE];

impl Hook {
    pub fn files_for(&self, folder: &Path) -> impl Iterator<Item = PathBuf> {
        folder
            .ancestors()
            .flat_map(|level| self.files.iter().map(|file| level.join(file)))
    }
}
