//! Runs the login profile, and turns what it leaves into a `Shell`.

use std::{
    ffi::{OsStr, OsString},
    io::Write,
    os::unix::{ffi::OsStringExt, fs::OpenOptionsExt},
    path::{Path, PathBuf},
    process::Stdio,
    sync::atomic::AtomicBool,
    time::{Duration, Instant},
};

use anyhow::{Context, bail};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, BufReader};

use super::{Shell, Shells};
use crate::backend::{
    runner::{
        environment::{self, Variables},
        tree,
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
        self.0.iter().filter(move |record| record[0] == kind).map(|[_, name, value]| (&**name, &**value))
    }

    fn text(&self, kind: &str) -> String {
        self.all(kind).map(|(_, value)| value.to_string_lossy()).collect()
    }
}

impl Shells {
    pub(super) async fn capture(&self, folder: &Path) -> Shell {
        let mut shell = Shell {
            bash: self.bash.clone(),
            variables: self.policy.inherited(),
            script: None,
            failure: None,
            sources: Vec::new(),
            captured: Instant::now(),
            refreshing: AtomicBool::new(false),
        };
        let home = directories::BaseDirs::new().map(|dirs| dirs.home_dir().to_owned()).unwrap_or_default();
        let usual = ["/etc/profile", "/etc/profile.d", ".bash_profile", ".bash_login", ".profile", ".bashrc"];
        usual.into_iter().for_each(|file| watch(&mut shell, home.join(file)));

        let dump = tokio::time::timeout(TIME_LIMIT, self.dump(folder, &shell.variables)).await;
        let dump = dump.unwrap_or_else(|_| bail!("it did not finish in {} s", TIME_LIMIT.as_secs()));
        if let Err(cause) = dump.and_then(|dump| self.adopt(&mut shell, &dump, folder)) {
            shell.failure =
                Some(format!("The login profile failed, so the command ran without it: {cause:#}."));
        }
        shell.variables.insert("PWD".into(), folder.into());
        self.policy.make_unattended(&mut shell.variables);
        shell
    }

    async fn dump(&self, folder: &Path, variables: &Variables) -> anyhow::Result<Dump> {
        let mut command = tokio::process::Command::new(&self.bash);
        command.args(["--noprofile", "--norc", "-l", "-c", include_str!("capture.bash")]).arg("bash");
        command.current_dir(folder).env_clear().envs(variables);
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::null());
        tree::detach(&mut command);
        let mut child = command.spawn()?;
        let group = tree::KillOnDrop::new(child.id());

        // Read to the last record, not to the end: the profile may have left a daemon holding the pipe.
        let mut fields = BufReader::new(child.stdout.take().context("no pipe")?.take(SIZE_LIMIT)).split(0);
        let mut dump = Dump::default();
        while dump.0.last().is_none_or(|record| record[0] != "end") {
            let mut record = <[OsString; 3]>::default();
            for field in &mut record {
                *field =
                    OsString::from_vec(fields.next_segment().await?.context("it exited before its end")?);
            }
            dump.0.push(record);
        }
        group.spare();
        Ok(dump)
    }

    fn adopt(&self, shell: &mut Shell, dump: &Dump, folder: &Path) -> anyhow::Result<()> {
        for file in dump.text("files").lines().map(|file| folder.join(file)).filter(|file| file.is_file()) {
            watch(shell, file);
        }
        let admitted = |(name, _): &(&OsStr, &OsStr)| {
            self.policy.admits(name) && !PER_SHELL.iter().any(|own| name == own)
        };
        let mut variables: Variables =
            dump.all("export").filter(admitted).map(|(name, value)| (name.into(), value.into())).collect();
        let path =
            |of: &Variables| of.get(OsStr::new("PATH")).map(|path| path.to_string_lossy().into_owned());
        let (server, login) =
            (path(&shell.variables).unwrap_or_default(), path(&variables).unwrap_or_default());
        variables.insert(
            "PATH".into(),
            environment::merge_path(&server, &dump.text("system-path"), &login).into(),
        );

        let (before, options) = (dump.text("options-before"), dump.text("options"));
        let changed =
            options.lines().filter(|line| !line.is_empty() && !before.lines().any(|old| old == *line));
        let mut script: Vec<String> = dump
            .all("variable")
            .filter(admitted)
            .map(|(_, declare)| declare.to_string_lossy().into())
            .collect();
        // Functions may have been defined while extglob was on, and then only parse with it.
        let functions = Some(dump.text("functions")).filter(|functions| !functions.is_empty());
        script.extend(functions.map(|functions| format!("shopt -s extglob\n{functions}\nshopt -u extglob")));
        script.extend(changed.map(String::from));
        if !script.is_empty() {
            shell.script = Some(self.write_script(&script.join("\n"), &mut variables)?);
        }
        shell.variables = variables;
        Ok(())
    }

    /// Bash reads the file that `BASH_ENV` names before the command, which so stays exactly as typed.
    fn write_script(&self, script: &str, variables: &mut Variables) -> anyhow::Result<PathBuf> {
        let path = self.scripts.join(uuid::Uuid::new_v4().to_string());
        // Bash expands the value, so the path itself goes in a variable of its own.
        variables.insert("QUICK_ACTIONS_SCRIPT".into(), path.clone().into());
        let restore = match variables.insert("BASH_ENV".into(), "$QUICK_ACTIONS_SCRIPT".into()) {
            Some(own) => format!("BASH_ENV={}; . \"$BASH_ENV\"", shlex::try_quote(&own.to_string_lossy())?),
            None => "unset BASH_ENV".to_owned(),
        };
        let file = std::fs::File::options().write(true).create_new(true).mode(0o600).open(&path);
        file.and_then(|mut file| {
            file.write_all(format!("unset QUICK_ACTIONS_SCRIPT\n{script}\n{restore}\n").as_bytes())
        })
        .with_context(|| format!("its state could not be saved in {}", self.scripts.display()))?;
        Ok(path)
    }
}

fn watch(shell: &mut Shell, path: PathBuf) {
    if shell.sources.iter().all(|(known, _)| *known != path) {
        let stamp = Stamp::of(&path);
        shell.sources.push((path, stamp));
    }
}
