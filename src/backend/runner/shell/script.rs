//! What a profile leaves beside its exports: variables, functions, options and the umask.
//!
//! Bash reads the file that `BASH_ENV` names before the command, which so stays exactly as typed.

use std::{
    collections::HashSet,
    ffi::OsStr,
    fs::File,
    io::Write,
    os::unix::fs::OpenOptionsExt,
    path::{Path, PathBuf},
};

use crate::backend::logging::remove_file_or_log;

/// These can reach a function without naming it.
const INDIRECT_WORDS: [&str; 7] = [
    ".", "source", "eval", "declare", "typeset", "compgen", "set",
];
const INDIRECT_MARKS: [char; 6] = ['$', '`', '{', '*', '?', '['];

#[derive(Default)]
pub struct State {
    pub variables: String,
    pub functions: String,
    pub function_names: HashSet<String>,
    pub options: String,
    /// The profile's own `BASH_ENV`.
    pub own_script: Option<String>,
}

/// Parsing a version manager's functions takes five times as long as starting bash, so there are
/// two files, and a command that cannot call any function gets the one without them.
pub struct Script {
    whole: PathBuf,
    lean: PathBuf,
    /// `None` when any command may call a function.
    function_names: Option<HashSet<String>>,
}

impl Script {
    pub fn write(state: State, folder: &Path) -> anyhow::Result<Option<Self>> {
        let State {
            variables,
            functions,
            function_names,
            options,
            own_script,
        } = state;
        if variables.is_empty() && functions.is_empty() && options.is_empty() {
            return Ok(None);
        }
        let has_hooks = own_script.is_some()
            || options.contains("expand_aliases")
            || function_names.contains("command_not_found_handle");
        let whole = folder.join(uuid::Uuid::new_v4().to_string());
        let script = Self {
            lean: whole.with_extension("lean"),
            whole,
            function_names: (!has_hooks).then_some(function_names),
        };
        let restore = match own_script {
            Some(own) => format!("BASH_ENV={}; . \"$BASH_ENV\"", shlex::try_quote(&own)?),
            None => "unset BASH_ENV".to_owned(),
        };
        // Functions may have been defined while extglob was on, and then only parse with it.
        let functions = format!("shopt -s extglob\n{functions}\nshopt -u extglob");
        for (path, functions) in [(&script.whole, &*functions), (&script.lean, "")] {
            let text = [
                "unset QUICK_ACTIONS_SCRIPT",
                &variables,
                functions,
                &options,
                &restore,
                "",
            ]
            .join("\n");
            File::options()
                .write(true)
                .create_new(true)
                .mode(0o600)
                .open(path)?
                .write_all(text.as_bytes())?;
        }
        Ok(Some(script))
    }

    /// The variables that have bash read it. Bash expands `BASH_ENV`, so the path goes in one of
    /// its own.
    pub fn variables(&self, command: &str) -> [(&str, &OsStr); 2] {
        let is_needed = self
            .function_names
            .as_ref()
            .is_none_or(|names| may_call(command, names));
        let path = if is_needed { &self.whole } else { &self.lean };
        [
            ("BASH_ENV", "$QUICK_ACTIONS_SCRIPT".as_ref()),
            ("QUICK_ACTIONS_SCRIPT", path.as_ref()),
        ]
    }
}

impl Drop for Script {
    fn drop(&mut self) {
        remove_file_or_log(&self.whole);
        remove_file_or_log(&self.lean);
    }
}

fn may_call(command: &str, functions: &HashSet<String>) -> bool {
    let unquoted = command.replace("\\\n", "").replace(['\'', '"', '\\'], "");
    let mut words = unquoted.split(|c: char| c.is_whitespace() || ";&|()<>=".contains(c));
    command.contains(INDIRECT_MARKS)
        || words.any(|word| functions.contains(word) || INDIRECT_WORDS.contains(&word))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn functions_are_left_out_only_where_none_can_be_reached() {
        let functions = HashSet::from(["nvm".to_owned()]);
        for command in [
            "nvm use",
            "a&&nvm",
            "(n'v'm)",
            "trap 'nvm x' EXIT",
            ". ./env",
            "$TOOL",
            "`cat f`",
            "declare -F",
        ] {
            assert!(may_call(command, &functions), "{command}");
        }
        for command in [
            "npm test",
            "cargo build --release 2>&1 | tee nvm.log",
            "./scripts/test",
        ] {
            assert!(!may_call(command, &functions), "{command}");
        }
    }
}
