//! A scratch folder with `home`, `project` and `data` in it, and the settings for what runs there.

use std::{
    collections::BTreeMap,
    env,
    fs::{self, File},
    os::unix::fs::PermissionsExt,
    path::{Path, PathBuf},
    process::{Child, Command, Stdio},
    thread,
};

use rustix::process::{Pid, Signal, kill_process};
use tempfile::TempDir;

use super::{TestServer, wait_for};

pub struct Scratch {
    root: PathBuf,
    variables: BTreeMap<String, String>,
    flags: Vec<String>,
    prelude: String,
    _folder: TempDir,
}

impl Scratch {
    pub fn new() -> Self {
        let folder = TempDir::with_prefix("quick-actions-").unwrap();
        let root = folder.path().canonicalize().unwrap();
        for name in ["home", "project"] {
            fs::create_dir(root.join(name)).unwrap();
        }
        let mut scratch = Self {
            root,
            variables: BTreeMap::new(),
            flags: Vec::new(),
            prelude: String::new(),
            _folder: folder,
        };
        scratch.set(
            "PATH",
            &format!("{{root}}/bin:{}", env::var("PATH").unwrap()),
        );
        scratch
            .env("HOME", "{root}/home")
            .env("FORGE_DATA_DIR", "{root}/data")
            .env("PORT", "0")
    }

    /// Sets a variable for the next start. `{root}` stands for the scratch folder, here and in
    /// files.
    pub fn set(&mut self, name: &str, value: &str) {
        self.variables.insert(name.into(), self.expand(value));
    }

    pub fn env(mut self, name: &str, value: &str) -> Self {
        self.set(name, value);
        self
    }

    pub fn flag(mut self, flag: &str) -> Self {
        self.flags.push(self.expand(flag));
        self
    }

    /// Shell text that comes before each start of the server, in its own process.
    pub fn before_start(&mut self, script: &str) {
        self.prelude = self.expand(script);
    }

    pub fn file(self, name: &str, content: &str) -> Self {
        self.write(name, self.expand(content));
        self
    }

    /// A shell script that can be run. Those in `bin` are on the server's PATH.
    pub fn program(self, name: &str, script: &str) -> Self {
        self.write(name, format!("#!/bin/sh\n{}\n", self.expand(script)));
        fs::set_permissions(self.path(name), fs::Permissions::from_mode(0o755)).unwrap();
        self
    }

    pub fn expand(&self, text: &str) -> String {
        text.replace("{root}", self.root.to_str().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.root.join(name)
    }

    pub fn folder(&self, name: &str) -> PathBuf {
        fs::create_dir_all(self.path(name)).unwrap();
        self.path(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), content).unwrap();
    }

    /// Empty if there is no such file.
    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap_or_default()
    }

    pub fn mode(&self, name: &str) -> u32 {
        self.path(name).metadata().unwrap().permissions().mode() & 0o777
    }

    /// The binary, in `project`, with none of this process's environment.
    pub fn command(&self, arguments: &[&str]) -> Command {
        let binary =
            env::var_os("QUICK_ACTIONS_BIN").unwrap_or(env!("CARGO_BIN_EXE_quick-actions").into());
        let mut command = Command::new(Path::new(&binary).canonicalize().unwrap());
        command
            .args(&self.flags)
            .args(arguments)
            .env_clear()
            .envs(&self.variables);
        command
            .current_dir(self.path("project"))
            .stdin(Stdio::null());
        command.stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    pub fn cli(&self, arguments: &[&str]) -> Finished {
        finish(self.command(arguments).spawn().unwrap())
    }

    /// The binary, started in this folder.
    pub fn cli_in(&self, folder: &str, arguments: &[&str]) -> Finished {
        finish(
            self.command(arguments)
                .current_dir(self.folder(folder))
                .spawn()
                .unwrap(),
        )
    }

    /// Runs a shell script in the scratch folder, and gives what it printed.
    #[track_caller]
    pub fn shell(&self, script: &str) -> String {
        let mut shell = Command::new("bash");
        let output = shell
            .args(["-ec", script])
            .env_clear()
            .envs(&self.variables)
            .current_dir(&self.root)
            .output()
            .unwrap();
        assert!(
            output.status.success(),
            "{script}: {}",
            String::from_utf8_lossy(&output.stderr)
        );
        String::from_utf8(output.stdout).unwrap()
    }

    /// Runs a script in `project`, where `commit` commits all that is there.
    #[track_caller]
    pub fn in_project(&self, script: &str) -> String {
        let commit = "git add -A; git -c user.name=Test -c user.email=test@example.com commit -q --allow-empty -m next";
        self.shell(&format!("commit() {{ {commit}; }}; cd project; {script}"))
    }

    /// Makes `project` a repository on the branch `main`, and runs a script there.
    #[track_caller]
    pub fn repository(self, script: &str) -> Self {
        self.in_project(&format!("git init -q -b main; {script}"));
        self
    }

    /// The files in the data folder that hold this text.
    pub fn files_holding(&self, text: &str) -> String {
        self.shell(&format!("grep -rlaF '{text}' data/ || true"))
    }

    pub fn start(self) -> TestServer {
        TestServer::start_in(self)
    }

    pub(super) fn spawn_server(&self) -> Child {
        // With SIGXFSZ ignored, a limit on file size makes writes fail as a full disk does.
        let binary = self.command(&[]);
        let mut command = Command::new("/bin/sh");
        command
            .args([
                "-c",
                &format!("trap '' XFSZ\n{}\nexec \"$@\"", self.prelude),
                "sh",
            ])
            .arg(binary.get_program());
        let folder = Some(self.path("project"))
            .filter(|project| project.exists())
            .unwrap_or(self.root.clone());
        command
            .args(binary.get_args())
            .env_clear()
            .envs(&self.variables)
            .current_dir(folder);
        let log = File::create(self.path("server.log")).unwrap();
        command
            .stdin(Stdio::null())
            .stdout(log.try_clone().unwrap())
            .stderr(log)
            .spawn()
            .unwrap()
    }

    /// What the server says as it declines to start.
    #[track_caller]
    pub fn refusal(&self) -> String {
        let Finished {
            code,
            stdout,
            stderr,
        } = self.cli(&[]);
        assert!(
            matches!(code, Some(1 | 2)) && stdout.is_empty(),
            "{code:?} {stdout} {stderr}"
        );
        stderr
    }

    /// As `refusal`, after what `before_start` was given.
    pub fn failed_start(&self) -> String {
        assert_eq!(finish(self.spawn_server()).code, Some(1));
        self.read("server.log")
    }

    /// The id and command line of each living process that works in this folder.
    pub fn processes(&self) -> Vec<(u32, String)> {
        let ours = |entry: fs::DirEntry| {
            let pid = entry.file_name().to_str()?.parse().ok()?;
            entry
                .path()
                .join("cwd")
                .read_link()
                .ok()
                .filter(|cwd| cwd.starts_with(&self.root))?;
            Some((
                pid,
                fs::read_to_string(entry.path().join("cmdline"))
                    .ok()?
                    .replace('\0', " "),
            ))
        };
        fs::read_dir("/proc")
            .unwrap()
            .flatten()
            .filter_map(ours)
            .collect()
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        for _ in 0..100 {
            let left = self.processes();
            if left.is_empty() {
                break;
            }
            left.into_iter()
                .for_each(|(pid, _)| signal(pid, Signal::KILL));
            thread::sleep(std::time::Duration::from_millis(5));
        }
    }
}

pub fn signal(pid: u32, signal: Signal) {
    let _ = kill_process(Pid::from_raw(pid.try_into().unwrap()).unwrap(), signal);
}

#[derive(Debug)]
pub struct Finished {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

#[track_caller]
pub fn finish(child: Child) -> Finished {
    let reader = thread::spawn(|| child.wait_with_output().unwrap());
    wait_for("the program to exit", || reader.is_finished().then_some(()));
    let output = reader.join().unwrap();
    let [stdout, stderr] =
        [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    Finished {
        code: output.status.code(),
        stdout,
        stderr,
    }
}
