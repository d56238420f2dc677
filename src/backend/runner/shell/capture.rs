//! Runs the login profile, and turns what it leaves into a `Shell`.

use std::{
    ffi::{OsStr, OsString},
    os::unix::ffi::OsStringExt,
    path::{Path, PathBuf},
    process::Stdio,
    sync::atomic::AtomicBool,
    time::{Duration, Instant},
};

use anyhow::{Context, bail};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, BufReader};

use super::{
    Shell, Shells,
    script::{Script, State},
};
use crate::backend::{
    runner::{
        environment::{self, Variables},
        process,
    },
    stamp::Stamp,
};

const TIME_LIMIT: Duration = Duration::from_secs(8);
const SIZE_LIMIT: u64 = 16_000_000;
/// These describe the shell that was captured, and the next one sets its own.
const PER_SHELL: [&str; 5] = ["_", "OLDPWD", "SHLVL", "SHELLOPTS", "BASHOPTS"];

/// What `capture.bash` printed.
#[derive(Default)]
struct Dump(Vec<[OsString; 3]>);

impl Dump {
    fn all(&self, kind: &str) -> impl Iterator<Item = (&OsStr, &OsStr)> {
        self.0
            .iter()
            .filter(move |record| record[0] == kind)
            .map(|[_, name, value]| (&**name, &**value))
    }

    fn text(&self, kind: &str) -> String {
        self.all(kind)
            .map(|(_, value)| value.to_string_lossy())
            .collect()
    }
}

impl Shells {
    pub(super) async fn capture(&self, folder: &Path, earlier: Option<&Shell>) -> Shell {
        let mut shell = Shell {
            bash: self.bash.clone(),
            variables: self.policy.inherited(),
            secrets: self.secrets_of_server(),
            script: None,
            failure: None,
            sources: Vec::new(),
            captured: Instant::now(),
            refreshing: AtomicBool::new(false),
        };
        let home = directories::BaseDirs::new()
            .map(|dirs| dirs.home_dir().to_owned())
            .unwrap_or_default();
        let usual = [
            "/etc/profile",
            "/etc/profile.d",
            ".bash_profile",
            ".bash_login",
            ".profile",
            ".bashrc",
        ];
        usual
            .into_iter()
            .for_each(|file| watch(&mut shell, home.join(file)));

        let dump = tokio::time::timeout(TIME_LIMIT, self.dump(folder, &shell.variables)).await;
        let dump =
            dump.unwrap_or_else(|_| bail!("it did not finish in {} s", TIME_LIMIT.as_secs()));
        if let Err(cause) = dump.and_then(|dump| self.adopt(&mut shell, &dump, folder)) {
            tracing::warn!(?folder, "the login profile failed");
            shell.failure = Some(format!(
                "The login profile failed, so the command ran without it: {cause:#}."
            ));
            // A command can still read the profile's files, so what they held stays masked.
            if let Some(earlier) = earlier {
                shell.secrets.clone_from(&earlier.secrets);
            }
        }
        shell.variables.insert("PWD".into(), folder.into());
        self.policy.make_unattended(&mut shell.variables);
        shell
    }

    async fn dump(&self, folder: &Path, variables: &Variables) -> anyhow::Result<Dump> {
        let mut command = tokio::process::Command::new(&self.bash);
        command
            .args([
                "--noprofile",
                "--norc",
                "-l",
                "-c",
                include_str!("capture.bash"),
            ])
            .arg("bash");
        command.current_dir(folder).env_clear().envs(variables);
        command
            .stdin(Stdio::null())
            .stdout(Stdio::piped())
            .stderr(Stdio::null());
        process::detach(&mut command);
        let mut child = command.spawn()?;
        let group = process::KillOnDrop::new(child.id());

        // Read to the last record, not to the end: the profile may have left a daemon holding the
        // pipe.
        let mut fields =
            BufReader::new(child.stdout.take().context("no pipe")?.take(SIZE_LIMIT)).split(0);
        let mut dump = Dump::default();
        while dump.0.last().is_none_or(|record| record[0] != "end") {
            let mut record = <[OsString; 3]>::default();
            for field in &mut record {
                *field = OsString::from_vec(
                    fields
                        .next_segment()
                        .await?
                        .context("it exited before its end")?,
                );
            }
            dump.0.push(record);
        }
        group.spare();
        Ok(dump)
    }

    fn adopt(&self, shell: &mut Shell, dump: &Dump, folder: &Path) -> anyhow::Result<()> {
        for file in dump
            .text("files")
            .lines()
            .map(|file| folder.join(file))
            .filter(|file| file.is_file())
        {
            watch(shell, file);
        }
        shell.secrets.extend(
            self.policy
                .secrets_in(dump.all("export").chain(dump.all("value"))),
        );
        let admitted = |(name, _): &(&OsStr, &OsStr)| {
            self.policy.admits(name) && !PER_SHELL.iter().any(|own| name == own)
        };
        let mut variables: Variables = dump
            .all("export")
            .filter(admitted)
            .map(|(name, value)| (name.into(), value.into()))
            .collect();
        let path = |of: &Variables| {
            of.get(OsStr::new("PATH"))
                .map(|path| path.to_string_lossy().into_owned())
        };
        let server = path(&shell.variables).unwrap_or_default();
        let login = path(&variables).unwrap_or_default();
        variables.insert(
            "PATH".into(),
            environment::merge_path(&server, &dump.text("system-path"), &login).into(),
        );

        let before = dump.text("options-before");
        let options = dump.text("options");
        let changed = options
            .lines()
            .filter(|line| !line.is_empty() && !before.lines().any(|old| old == *line));
        let declared = dump
            .all("variable")
            .filter(admitted)
            .map(|(_, declare)| declare.to_string_lossy());
        let state = State {
            variables: declared.collect::<Vec<_>>().join("\n"),
            functions: dump.text("functions"),
            function_names: dump
                .text("function-names")
                .lines()
                .map(String::from)
                .collect(),
            options: changed.collect::<Vec<_>>().join("\n"),
            own_script: variables
                .get(OsStr::new("BASH_ENV"))
                .map(|path| path.to_string_lossy().into()),
        };
        shell.script = Script::write(state, &self.scripts).with_context(|| {
            format!("its state could not be saved in {}", self.scripts.display())
        })?;
        shell.variables = variables;
        Ok(())
    }
}

fn watch(shell: &mut Shell, path: PathBuf) {
    if shell.sources.iter().all(|(known, _)| *known != path) {
        let stamp = Stamp::of(&path);
        shell.sources.push((path, stamp));
    }
}
