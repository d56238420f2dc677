//! What the user's own files give a new terminal: all the state of a bash login, and over it the
//! exports of their `$SHELL` as an interactive login.

use std::{
    ffi::{OsStr, OsString},
    path::{Path, PathBuf},
    process::Stdio,
    sync::atomic::{AtomicBool, Ordering},
    time::{Duration, SystemTime},
};

use anyhow::Context as _;
use tokio::{process::Command, task::block_in_place};

use super::{
    Shell, Shells,
    capture::{Capture, Dump, Failure},
    hooks,
    own::{BASH_FILES, FISH_FILES, Kind, LOAD_PROFILE, Own, ZSH_FILES, in_place_of_exec},
    script::State,
    sources::{Context, Sources},
};
use crate::backend::{
    config::Config,
    runner::environment::{self, TERM, Variables},
};

const TIME_LIMIT: Duration = Duration::from_secs(8);
const INTERACTIVE: &str = "The profile of your interactive shell";

/// Whether the user's files seem to load a folder's venv or `.env` by themselves, and it has one.
pub(super) fn may_run_files_of(folder: &Path) -> bool {
    const SIGNS: [&str; 6] = [
        "venv/bin/activate",
        " .env",
        "./.env",
        "$PWD/.env",
        "dotenv",
        "autoenv",
    ];
    let variables = Config::environment().collect();
    let home = std::env::home_dir().unwrap_or_default();
    let context = Context {
        variables: &variables,
        home: &home,
        project: None,
    };
    let loads = |line: &str| {
        let line = line.trim_start();
        !line.starts_with('#')
            && !line.starts_with("alias ")
            && SIGNS.iter().any(|sign| line.contains(sign))
    };
    let has_sign =
        |file: &PathBuf| std::fs::read_to_string(file).is_ok_and(|text| text.lines().any(loads));
    [".venv", "venv", ".env"]
        .iter()
        .any(|file| folder.join(file).exists())
        && context
            .named_in(&[BASH_FILES, ZSH_FILES, FISH_FILES].join(" "))
            .iter()
            .any(has_sign)
}

impl Shells {
    /// What fails is left out, unless `earlier` has it.
    pub(super) async fn capture_login(&self, folder: &Path, earlier: Option<&Shell>) -> Shell {
        let given = self.policy.inherited();
        let home = std::env::home_dir().unwrap_or_default();
        let own = Own::find(&given);
        let usual = format!(
            "{BASH_FILES} {}",
            own.as_ref().map_or("", |own| own.kind.files())
        );
        let mut shell = Shell {
            variables: given.clone(),
            secrets: self.secrets_of_server(),
            withheld: self.policy.withheld_of_server(),
            ..Shell::bare()
        };
        let context = Context {
            variables: &given,
            home: &home,
            project: None,
        };
        let start_in = block_in_place(|| {
            shell
                .sources
                .watch(["/etc/profile".into(), "/etc/profile.d".into()]);
            shell.sources.watch(context.named_in(&usual));
            // A hooked tool would run the folder's files, and only a run may have it do that.
            let mut files = hooks::ALL.iter().flat_map(|hook| hook.files_for(folder));
            if files.any(|file| file.exists()) {
                &home
            } else {
                folder
            }
        });

        let once = |command, variables| {
            self.capture(Capture {
                command,
                folder: start_in,
                variables,
                time_limit: TIME_LIMIT,
                stderr: Stdio::null(),
                owner: None,
                job: None,
            })
        };
        // What a shell started before its `exec` cannot always be found, so that is tried only
        // once.
        let capture =
            async |[usual, skipping_exec]: [Command; 2], variables, has_exec: &AtomicBool| {
                if !has_exec.load(Ordering::Relaxed) {
                    match once(usual, variables).await {
                        Err(Failure::Exited(_)) => {}
                        dump => return dump,
                    }
                }
                let dump = once(skipping_exec, variables).await;
                has_exec.store(dump.is_ok(), Ordering::Relaxed);
                dump
            };
        let [login_has_exec, own_has_exec] = &self.has_exec;
        let mut on_terminal = given.clone();
        on_terminal.insert(TERM.0.into(), TERM.1.into());
        let interactive = async {
            let own = own.as_ref()?;
            let commands =
                [false, true].map(|skips_exec| own.command(&self.bash, &home, skips_exec));
            Some(capture(commands, &on_terminal, own_has_exec).await)
        };
        let logins = [LOAD_PROFILE, &in_place_of_exec(":", LOAD_PROFILE)]
            .map(|load| self.bash_loading(&["-l"], load));
        let (login, interactive) =
            tokio::join!(capture(logins, &given, login_has_exec), interactive);

        let mut failure = None;
        let mut note =
            |what: &str, cause| _ = failure.get_or_insert(format!("{what} failed ({cause})"));
        let login = login.map_err(|cause| note("The login profile", cause)).ok();
        let interactive =
            interactive.and_then(|dump| dump.map_err(|cause| note(INTERACTIVE, cause)).ok());
        let dumps = Dumps {
            login,
            interactive,
            is_bash: own.is_some_and(|own| own.kind == Kind::Bash),
        };
        if let Err(cause) = block_in_place(|| self.adopt(&mut shell, &dumps, &on_terminal)) {
            failure = Some(format!("The login profile failed ({cause:#})"));
        }
        block_in_place(|| dumps.follow(&mut shell.sources, &usual, start_in, &context));
        match failure {
            Some(failure) => {
                tracing::warn!(?folder, "the login profile failed");
                shell.after_failure(&failure, earlier)
            }
            None => Shell {
                last_whole: Some(SystemTime::now()),
                ..shell
            },
        }
    }

    fn adopt(&self, shell: &mut Shell, dumps: &Dumps, given: &Variables) -> anyhow::Result<()> {
        let mut variables = shell.variables.clone();
        let mut path = path_in(&variables);
        let mut system_path = path.clone();
        let mut state = State::default();
        if let Some(login) = &dumps.login {
            let values = login.variables("values");
            shell
                .secrets
                .extend(self.policy.secrets_in(login.exports.iter().chain(&values)));
            variables.clone_from(&login.exports);
            path = environment::merge_path(&path, &login.text("system-path"), &path_in(&variables));
            state = State::of(login, |name| {
                values
                    .get(name)
                    .is_some_and(|value| self.policy.admits(name, value))
            });
            if dumps.is_bash {
                system_path = login.text("system-path");
            }
        }
        if let Some(own) = &dumps.interactive {
            shell
                .secrets
                .extend(self.policy.secrets_in(own.exports.iter()));
            variables.retain(|name, _| own.exports.contains_key(name) || !given.contains_key(name));
            let changed = own.exports.clone().into_iter();
            variables.extend(
                changed.filter(|(name, value)| given.get(name) != Some(value) && name != TERM.0),
            );
            path = environment::merge_path(&path, &system_path, &path_in(&own.exports));
            dumps
                .login
                .iter()
                .for_each(|login| state.add_limits(own, login));
        }
        let is_hooked = |hook: &&hooks::Hook| {
            state.function_names.contains(hook.functions[0])
                || dumps
                    .interactive
                    .iter()
                    .flat_map(|own| own.entries("hooks"))
                    .any(|tool| tool == hook.tool)
        };
        shell.hooks = hooks::ALL.into_iter().filter(is_hooked).collect();
        variables.insert("PATH".into(), path.into());
        let withheld = variables.extract_if(.., |name, value| !self.policy.admits(name, value));
        shell
            .withheld
            .extend(withheld.map(|(name, _)| name.to_string_lossy().into_owned()));
        shell.variables = variables;
        shell.script = state
            .write(&shell.variables, &self.scripts)
            .with_context(|| {
                format!("its state could not be saved in {}", self.scripts.display())
            })?;
        Ok(())
    }
}

struct Dumps {
    login: Option<Dump>,
    interactive: Option<Dump>,
    /// The user's shell is bash, and so has read `/etc/profile` too.
    is_bash: bool,
}

impl Dumps {
    fn follow(&self, sources: &mut Sources, usual: &str, started_in: &Path, context: &Context) {
        let mut variables = context.variables.clone();
        for dump in self.login.iter().chain(&self.interactive) {
            sources.watch(dump.files_read(started_in));
            variables.extend(
                dump.variables("values")
                    .into_iter()
                    .chain(dump.exports.clone()),
            );
        }
        let last = self.interactive.as_ref().map(|dump| dump.text("shell"));
        let last = Kind::ALL
            .into_iter()
            .find(|kind| Some(kind.name()) == last.as_deref());
        sources.follow(
            &[usual, last.map_or("", Kind::files)].join(" "),
            &Context {
                variables: &variables,
                ..*context
            },
        );
    }
}

fn path_in(variables: &Variables) -> String {
    let path = variables.get(OsStr::new("PATH")).map(OsString::as_os_str);
    path.unwrap_or_default().to_string_lossy().into_owned()
}
