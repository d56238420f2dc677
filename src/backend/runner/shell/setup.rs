//! A project's own part of the state: what direnv or mise give its folder, and its set-up line.

use std::{
    ffi::OsStr,
    fs::File,
    io::{Read, Seek, SeekFrom},
    path::{Path, PathBuf},
    time::Duration,
};

use regex::Regex;
use tokio::task::block_in_place;

use super::{
    HookRefusal, Shell, Shells,
    capture::{Capture, Dump, Failure},
    hooks::{self, Hook},
    script::{State, quote},
    sources::{Context, Sources},
};
use crate::backend::{
    output::{self, Chunk, Outlet},
    secrets::Secret,
};
use crate::model::ids::JobId;

/// The first time, direnv may build a whole environment.
const TIME_LIMIT: Duration = Duration::from_mins(5);
const MESSAGE_BYTES: i64 = 8000;
/// These hold the other variables, encoded.
const ENCODED: [&str; 2] = ["DIRENV_DIFF", "__MISE_DIFF"];
/// A tool in the set-up may read these without their being named.
const USUAL_FILES: &str = ".env .nvmrc .node-version .python-version";

/// `[ -f .env ] && …` has not failed when there is no such file.
const EXIT_UNLESS_TEST: &str = r"{ __qa_status=$? __qa_failed=$__qa_before; [[ $__qa_status == 1 && $__qa_failed =~ ^(\[|test\ ) ]] || exit $__qa_status; }";

pub struct SetupFailure {
    pub exit_code: i32,
    /// Its last lines, and why it was given up on if it was.
    pub printed: String,
}

impl Shells {
    pub(super) async fn capture_setup(
        &self,
        login: &Shell,
        folder: &Path,
        line: Option<&str>,
        job: Option<JobId>,
    ) -> Result<Shell, SetupFailure> {
        let mut printed = None;
        let attempt = async {
            let messages = printed.insert(tempfile::tempfile_in(&self.scripts)?);
            let mut sources = Sources::default();
            let is_used = |hook: &&Hook| {
                login.hooks.contains(hook) || line.is_some_and(|line| line.contains(hook.tool))
            };
            let files = hooks::ALL
                .into_iter()
                .filter(is_used)
                .flat_map(|hook| hook.files_for(folder));
            block_in_place(|| sources.watch(files));
            let capture = Capture {
                command: self.bash_loading(&[], &load_script(login, line)),
                folder,
                variables: &login.variables,
                time_limit: TIME_LIMIT,
                stderr: messages.try_clone()?.into(),
                owner: Some(folder),
                job,
            };
            let dump = self.capture(capture).await?;
            block_in_place(|| {
                follow(&mut sources, &dump, folder, line);
                Ok(self.set_up(login, dump, sources, messages)?)
            })
        };
        attempt.await.map_err(|failure| {
            let (exit_code, cause) = match failure {
                Failure::Exited(exit) => (exit.code().filter(|&code| code != 0), String::new()),
                other => (None, format!("The set-up was ended: {other}.\n")),
            };
            let printed = printed.as_mut().map_or_default(last_words);
            SetupFailure {
                exit_code: exit_code.unwrap_or(1),
                printed: printed + &cause,
            }
        })
    }

    /// What a project exports is deliberate, so nothing of it is withheld.
    fn set_up(
        &self,
        login: &Shell,
        dump: Dump,
        sources: Sources,
        messages: &mut File,
    ) -> std::io::Result<Shell> {
        let mut shell = Shell {
            sources,
            ..login.clone()
        };
        let values = dump.variables("values");
        shell
            .secrets
            .extend(self.policy.secrets_in(dump.exports.iter().chain(&values)));
        for name in ENCODED {
            let value = dump.exports.get(OsStr::new(name));
            shell.secrets.extend(
                value
                    .into_iter()
                    .flat_map(|value| Secret::declared(name, &value.to_string_lossy())),
            );
        }
        shell
            .withheld
            .retain(|name| !dump.exports.contains_key(OsStr::new(name)));
        // As in a terminal, the command then runs without that tool's variables.
        let refused = hooks::ALL
            .into_iter()
            .find(|hook| dump.text("refused") == hook.tool);
        shell.refusal = refused.map(|hook| refusal_of(hook, last_words(messages)));
        shell.script = State::of(&dump, |_| true).write(&dump.exports, &self.scripts)?;
        shell.variables = dump.exports;
        Ok(shell)
    }
}

/// What a tool prints of a file that it has run may hold that file's secrets, so an agent reads
/// only that it is not allowed.
fn refusal_of(hook: &Hook, printed: String) -> HookRefusal {
    let why = if printed.contains(hook.not_allowed) {
        format!("To give it them, run {}.", hook.allowed_by)
    } else {
        "Settings → Project has its message.".into()
    };
    HookRefusal {
        notice: format!("{} gave this folder no variables. {why}", hook.tool),
        printed,
    }
}

fn load_script(login: &Shell, line: Option<&str>) -> String {
    let state = login
        .script
        .iter()
        .map(|script| format!(". {}", quote(&script.whole)));
    let hooks = login.hooks.iter().map(|hook| {
        let note = if *hook == &hooks::DIRENV {
            "; __qa_files+=$(direnv watch-print 2>/dev/null)$'\\n'"
        } else {
            ""
        };
        format!(
            r#"__qa_text=$({}) || __qa_refused={}; eval "$__qa_text"{note}"#,
            hook.load, hook.tool
        )
    });
    let own = line.into_iter().flat_map(steps).map(|step| {
        let on_failure = if step.contains("&&") {
            EXIT_UNLESS_TEST
        } else {
            "exit"
        };
        format!("eval {} || {on_failure}", quote(&step))
    });
    let lines: Vec<_> = state.chain(hooks).chain(own).collect();
    // A script's strictness is for itself, and would end commands without a word.
    let end = "set +eux +o pipefail; unset -f load_env_file __qa_unquote __qa_fill_in";
    [include_str!("env_file.bash"), &lines.join("\n"), end].join("\n")
}

/// Each line must succeed, unless some construct spans lines. Then only the end counts.
fn steps(setup: &str) -> Vec<String> {
    const OPENERS: [&str; 10] = [
        "if", "for", "while", "until", "case", "{", "(", "&&", "||", "|",
    ];
    let stands_alone = |line: &str| {
        let opens = |word: &String| OPENERS.contains(&word.as_str());
        let words = shlex::split(line).filter(|_| !line.contains("<<"));
        words.is_some_and(|words| {
            !words.first().is_some_and(opens)
                && !words.last().is_some_and(opens)
                && !line.ends_with(['(', '{'])
        })
    };
    if setup.lines().all(stands_alone) {
        setup.lines().map(String::from).collect()
    } else {
        vec![setup.to_owned()]
    }
}

fn follow(sources: &mut Sources, dump: &Dump, folder: &Path, line: Option<&str>) {
    let home: PathBuf = std::env::home_dir().unwrap_or_default();
    sources.watch(dump.files_read(folder));
    let context = Context {
        variables: &dump.exports,
        home: &home,
        project: Some(folder),
    };
    let [direnv, mise] = hooks::ALL.map(|hook| hook.allowed_in);
    sources.follow(
        &format!("{USUAL_FILES} {direnv} {mise} {}", line.unwrap_or_default()),
        &context,
    );
}

/// The end of what it printed, as plain lines.
fn last_words(messages: &mut File) -> String {
    let mut bytes = Vec::new();
    _ = messages
        .seek(SeekFrom::End(-MESSAGE_BYTES))
        .or_else(|_| messages.seek(SeekFrom::Start(0)));
    _ = messages
        .take(MESSAGE_BYTES.unsigned_abs())
        .read_to_end(&mut bytes);
    let text = output::plain_text([Chunk::new(Outlet::Stderr, 0, bytes)]);
    // The line that bash names is one of `capture.bash`.
    let place = Regex::new(r"(?m)^(?:bash|environment): (?:eval: )?line \d+: ")
        .expect("the pattern is valid");
    place.replace_all(&text, "").into_owned()
}
