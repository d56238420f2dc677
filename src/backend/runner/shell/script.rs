//! What a profile leaves beside its exports: variables, functions, options and limits.
//!
//! Bash reads the file that `BASH_ENV` names before the command, which so stays exactly as typed.

use std::{
    collections::HashSet,
    ffi::OsStr,
    fs::File,
    io::{self, Write},
    os::unix::fs::OpenOptionsExt,
    path::{Path, PathBuf},
    sync::Arc,
};

use super::capture::Dump;
use crate::backend::{logging::remove_file_or_log, runner::environment::Variables};

/// These can reach a function without naming it.
const INDIRECT_WORDS: [&str; 7] = [
    ".", "source", "eval", "declare", "typeset", "compgen", "set",
];
const INDIRECT_MARKS: [char; 6] = ['$', '`', '{', '*', '?', '['];

/// Bash calls it for a command that it cannot find.
const NOT_FOUND: &str = "command_not_found_handle";

#[derive(Default)]
pub struct State {
    variables: String,
    functions: String,
    pub function_names: HashSet<String>,
    alias_names: HashSet<String>,
    options: String,
}

impl State {
    /// With those of its variables that are `wanted`.
    pub fn of(dump: &Dump, wanted: impl Fn(&OsStr) -> bool) -> Self {
        let before = dump.text("options-before");
        let options = dump.text("options");
        let changed = options
            .split_inclusive('\n')
            .filter(|line| !before.split_inclusive('\n').any(|old| old == *line));
        let declarations = dump.variables("declarations");
        let declared = declarations.iter().filter(|(name, _)| wanted(name));
        let names = |section| dump.text(section).lines().map(String::from).collect();
        let mut state = Self {
            variables: declared
                .map(|(_, declare)| declare.to_string_lossy())
                .collect(),
            functions: dump.text("functions"),
            function_names: names("function-names"),
            alias_names: names("alias-names"),
            options: changed.collect(),
        };
        state.add_limits(dump, dump);
        state
    }

    /// Those that `dump` has, and `first` did not start with.
    pub fn add_limits(&mut self, dump: &Dump, first: &Dump) {
        let is_changed = |limit: &String| first.entries("limits-before").all(|old| old != *limit);
        for limit in dump.entries("limits").filter(is_changed) {
            self.options.extend(["{ ", &limit, "} 2>&- || :\n"]);
        }
    }

    /// `None` if there is nothing to write.
    pub fn write(self, exports: &Variables, folder: &Path) -> io::Result<Option<Arc<Script>>> {
        if self.variables.is_empty() && self.functions.is_empty() && self.options.is_empty() {
            return Ok(None);
        }

        let own_script = exports.get(OsStr::new("BASH_ENV"));
        let restore = own_script.map_or("unset BASH_ENV".into(), |own| {
            format!("BASH_ENV={}; . \"$BASH_ENV\"", quote(own))
        });
        let needs_all = own_script.is_some() || self.function_names.contains(NOT_FOUND);
        let whole = folder.join(uuid::Uuid::new_v4().to_string());
        let script = Script {
            lean: whole.with_extension("lean"),
            whole,
            callable: (!needs_all).then(|| &self.function_names | &self.alias_names),
        };
        // Functions may have been defined while extglob was on, and then only parse with it.
        let functions = format!("shopt -s extglob\n{}\nshopt -u extglob", self.functions);
        for (path, functions) in [(&script.whole, &*functions), (&script.lean, "")] {
            let parts = [
                "unset QUICK_ACTIONS_SCRIPT",
                &self.variables,
                functions,
                &self.options,
                &restore,
                "",
            ];
            let mut file = File::options()
                .write(true)
                .create_new(true)
                .mode(0o600)
                .open(path)?;
            file.write_all(parts.join("\n").as_bytes())?;
        }
        Ok(Some(Arc::new(script)))
    }
}

/// Parsing a version manager's functions takes five times as long as starting bash, so there are
/// two files, and a command that cannot call any function gets the one without them.
pub struct Script {
    pub(super) whole: PathBuf,
    lean: PathBuf,
    /// The words that may call a function. `None` when any command may.
    callable: Option<HashSet<String>>,
}

impl Script {
    /// The variables that have bash read it. Bash expands `BASH_ENV`, so the path goes in one of
    /// its own.
    pub fn variables(&self, command: &str) -> [(&str, &OsStr); 2] {
        let is_needed = self
            .callable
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

/// As one word of a shell.
pub fn quote(text: impl AsRef<OsStr>) -> String {
    let text = text.as_ref().to_string_lossy();
    shlex::try_quote(&text).unwrap_or_default().into_owned()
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
