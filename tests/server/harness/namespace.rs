//! A mount namespace for the server, so that a test can give it a file system of its own.

use std::{
    io::{BufRead, BufReader, Write},
    process::{Child, ChildStdout, Command, Stdio},
};

use super::Scratch;

/// It lasts, with its mounts, for as long as its shell does.
pub struct Namespace {
    shell: Child,
    printed: BufReader<ChildStdout>,
}

impl Namespace {
    /// The server of this scratch folder will start inside.
    pub fn around(scratch: &mut Scratch) -> Self {
        let is_root = rustix::process::geteuid().is_root();
        let mut unshare = Command::new("unshare");
        unshare
            .arg("--mount")
            .args((!is_root).then_some("--map-root-user"))
            .args(["sh", "-e"]);
        let mut shell = unshare
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let mut namespace = Self {
            printed: BufReader::new(shell.stdout.take().unwrap()),
            shell,
        };
        namespace.run("true");
        let user = if is_root {
            ""
        } else {
            "--user --preserve-credentials"
        };
        scratch.before_start(&format!(
            r#"set -- nsenter --target {} --mount {user} --wd="$PWD" "$@""#,
            namespace.pid()
        ));
        namespace
    }

    pub fn pid(&self) -> u32 {
        self.shell.id()
    }

    #[track_caller]
    pub fn run(&mut self, script: &str) {
        _ = writeln!(self.shell.stdin.as_ref().unwrap(), "{script}\necho done");
        let mut said = String::new();
        self.printed.read_line(&mut said).unwrap();
        assert_eq!(
            said, "done\n",
            "this test needs a mount namespace in which `{script}` works"
        );
    }
}

impl Drop for Namespace {
    fn drop(&mut self) {
        _ = self.shell.kill();
        _ = self.shell.wait();
    }
}
