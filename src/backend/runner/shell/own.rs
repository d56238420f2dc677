//! The shells that a user may have, and how each is made to read its files and print its state.

use std::{
    ffi::OsStr,
    path::{Path, PathBuf},
};

use tokio::process::Command;

use super::{hooks, script::quote};
use crate::backend::runner::environment::Variables;

const BASH_PROFILES: [&str; 3] = [".bash_profile", ".bash_login", ".profile"];
/// As `bash -l` does it.
pub const LOAD_PROFILE: &str = r#"[ -r /etc/profile ] && . /etc/profile
__qa_system_path=$PATH
for __qa_file in ~/.bash_profile ~/.bash_login ~/.profile; do
  if [ -r "$__qa_file" ]; then . "$__qa_file"; break; fi
done"#;
/// As `zsh -l -i` does it, after the system's `zshenv`.
const LOAD_ZSH: &str = r"setopt rcs
for __qa_file in zshenv zprofile zshrc zlogin; do
  for __qa_etc in /etc/zsh /etc; do
    if [[ $__qa_file != zshenv && -r $__qa_etc/$__qa_file ]]; then . $__qa_etc/$__qa_file; break; fi
  done
  [[ ! -r ${ZDOTDIR:-~}/.$__qa_file ]] || . ${ZDOTDIR:-~}/.$__qa_file
done";
pub const BASH_FILES: &str = "~/.bash_profile ~/.bash_login ~/.profile ~/.bashrc";
pub const ZSH_FILES: &str = "~/.zshenv ${ZDOTDIR:-~}/.zshenv ${ZDOTDIR:-~}/.zprofile ${ZDOTDIR:-~}/.zshrc ${ZDOTDIR:-~}/.zlogin";
pub const FISH_FILES: &str =
    "${XDG_CONFIG_HOME:-~/.config}/fish/* ${XDG_CONFIG_HOME:-~/.config}/fish/conf.d/*";

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Bash,
    Zsh,
    Fish,
}

impl Kind {
    pub const ALL: [Self; 3] = [Self::Bash, Self::Zsh, Self::Fish];

    pub fn name(self) -> &'static str {
        match self {
            Self::Bash => "bash",
            Self::Zsh => "zsh",
            Self::Fish => "fish",
        }
    }

    pub fn files(self) -> &'static str {
        match self {
            Self::Bash => "",
            Self::Zsh => ZSH_FILES,
            Self::Fish => FISH_FILES,
        }
    }

    /// The flags with which it reads no files, and the lines that then read them. fish has no use
    /// for that, since its `exec` cannot be replaced.
    fn by_hand(self) -> Option<(&'static str, &'static str)> {
        match self {
            Self::Bash => Some(("--noprofile", LOAD_PROFILE)),
            Self::Zsh => Some(("--no-rcs", LOAD_ZSH)),
            Self::Fish => None,
        }
    }

    /// What makes it print its state as an interactive login. With `on_exec`, an `exec` in its
    /// files runs those lines instead. It ends in `exec`, so that no logout file runs.
    fn arguments(self, bash: &Path, home: &Path, on_exec: Option<&str>) -> Vec<String> {
        let names_bashrc = |file: &&str| {
            std::fs::read_to_string(home.join(file)).is_ok_and(|text| text.contains(".bashrc"))
        };
        let by_hand = self.by_hand().zip(on_exec);
        let mut lines = Vec::from_iter(by_hand.map(|((_, load), _)| load.to_owned()));
        // Most terminals start no login shell, and so read it even if no profile does.
        if self == Self::Bash && !BASH_PROFILES.iter().any(names_bashrc) {
            lines.push("[ ! -r ~/.bashrc ] || . ~/.bashrc".to_owned());
        }
        if let Some((_, on_exec)) = by_hand {
            lines = vec![in_place_of_exec(on_exec, &lines.join("\n"))];
        }
        for hook in hooks::ALL {
            let [function, in_fish] = hook.functions;
            let is_defined = match self {
                Self::Fish => format!("functions -q {in_fish}"),
                Self::Zsh => format!("typeset -f {function} >/dev/null"),
                // Debian's profile reads it before it adds `~/.local/bin`, so there the line fails.
                Self::Bash => format!(
                    "{{ typeset -f {function} || {{ grep '^[^#]*{}' ~/.bashrc && type {}; }}; }} >/dev/null",
                    hook.hooked_by, hook.tool
                ),
            };
            lines.push(format!(
                r"{is_defined} && printf '\000=hooks\000%s\000' {}",
                hook.tool
            ));
        }
        let (name, bash) = (self.name(), quote(bash));
        lines.push(format!(r#"printf '\000=shell\000{name}\000=exports\000'; /usr/bin/env -0 && exec {bash} -p -c "$QUICK_ACTIONS_CAPTURE""#));
        let flags = by_hand
            .map(|((flag, _), _)| flag)
            .into_iter()
            .chain(["-l", "-i", "-c"]);
        flags.map(String::from).chain([lines.join("\n")]).collect()
    }

    /// For `exec zsh` and its like: that shell is what a terminal would have.
    fn hand_over(self, bash: &Path, home: &Path) -> String {
        let cases = Self::ALL
            .into_iter()
            .filter(|other| *other != self)
            .map(|other| {
                let arguments: Vec<_> = other
                    .arguments(bash, home, Some(":"))
                    .iter()
                    .map(quote)
                    .collect();
                format!(
                    r#"{}) builtin exec "$__qa_word" {};;"#,
                    other.name(),
                    arguments.join(" ")
                )
            });
        let cases: Vec<_> = cases.collect();
        format!(
            r#"for __qa_word in "$@"; do case ${{__qa_word##*/}} in {} esac; done"#,
            cases.join(" ")
        )
    }
}

/// The user's `$SHELL`.
pub struct Own {
    program: PathBuf,
    pub kind: Kind,
}

impl Own {
    pub fn find(variables: &Variables) -> Option<Self> {
        let program = PathBuf::from(variables.get(OsStr::new("SHELL"))?);
        let kind = Kind::ALL
            .into_iter()
            .find(|kind| program.ends_with(kind.name()))?;
        program.exists().then_some(Self { program, kind })
    }

    pub fn command(&self, bash: &Path, home: &Path, skips_exec: bool) -> Command {
        let on_exec = skips_exec.then(|| self.kind.hand_over(bash, home));
        let mut command = Command::new(&self.program);
        command.args(self.kind.arguments(bash, home, on_exec.as_deref()));
        command
    }
}

/// It also undoes `exec 3>file`, so it is only for files that have ended the shell once.
pub fn in_place_of_exec(lines: &str, load: &str) -> String {
    format!("function exec {{ {lines}; }}\n{load}\nunset -f exec")
}
