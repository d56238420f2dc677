//! A running server, with short ways to do what most tests do.

use std::{
    fs,
    io::{BufRead, BufReader},
    ops::Deref,
    process::{Child, ExitStatus},
    sync::{OnceLock, mpsc},
    thread,
};

use rustix::process::{Pid, Resource, Rlimit, Signal, getrlimit, prlimit};
use serde_json::{Value, json};

use super::{Client, Json, PATIENCE, Reply, Scratch, signal, wait_for, wait_until};

/// It is a client that holds the key. Dropping it ends the server and all that the server left.
pub struct TestServer {
    pub scratch: Scratch,
    client: Client,
    child: Child,
    project: OnceLock<String>,
}

impl Deref for TestServer {
    type Target = Client;

    fn deref(&self) -> &Client {
        &self.client
    }
}

impl Drop for TestServer {
    fn drop(&mut self) {
        if thread::panicking() {
            eprintln!(
                "The server's exit: {:?}\n{}",
                self.child.try_wait(),
                self.scratch.read("server.log")
            );
        }
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

fn client_for(scratch: &Scratch, welcome: &str) -> Option<Client> {
    let (address, _) = welcome.split_once("http://")?.1.split_once('/')?;
    Some(Client::new(address).bearer(scratch.read("data/api-key").trim()))
}

fn launch(scratch: &Scratch) -> (Child, Client) {
    let mut child = scratch.spawn_server();
    let client = wait_for("the server's address", || {
        assert!(
            child.try_wait().unwrap().is_none(),
            "the server exited: {}",
            scratch.read("server.log")
        );
        client_for(scratch, &scratch.read("server.log"))
    });
    client.get("health").ok();
    (child, client)
}

/// Its life.
impl TestServer {
    pub fn start() -> Self {
        Scratch::new().start()
    }

    pub(super) fn start_in(scratch: Scratch) -> Self {
        let (child, client) = launch(&scratch);
        Self {
            scratch,
            client,
            child,
            project: OnceLock::new(),
        }
    }

    /// With a controlling terminal, as when a person starts it. Also gives the first line that it
    /// prints.
    pub fn start_on_terminal(scratch: Scratch) -> (Self, String) {
        let (terminal, device) = pty_process::blocking::open().unwrap();
        let binary = scratch.command(&[]);
        let child = pty_process::blocking::Command::new(binary.get_program())
            .env_clear()
            .envs(
                binary
                    .get_envs()
                    .filter_map(|(name, value)| Some((name, value?))),
            )
            .current_dir(scratch.path("project"))
            .spawn(device)
            .unwrap();
        let (sender, lines) = mpsc::channel();
        thread::spawn(move || {
            BufReader::new(terminal)
                .lines()
                .map_while(Result::ok)
                .for_each(|line| _ = sender.send(line))
        });
        let welcome = lines.recv_timeout(PATIENCE).unwrap();
        let client = client_for(&scratch, &welcome).unwrap();
        (
            Self {
                scratch,
                client,
                child,
                project: OnceLock::new(),
            },
            welcome,
        )
    }

    pub fn stop(&mut self, with: Signal) -> ExitStatus {
        if self.child.try_wait().unwrap().is_none() {
            signal(self.child.id(), with);
        }
        wait_for("the server to exit", || self.child.try_wait().unwrap())
    }

    pub fn restart(&mut self, with: Signal) {
        self.stop(with);
        (self.child, self.client) = launch(&self.scratch);
    }

    pub fn pid(&self) -> u32 {
        self.child.id()
    }

    pub fn key(&self) -> String {
        self.scratch.read("data/api-key").trim().into()
    }

    /// No file that the server writes may pass this size. `None` gives the room back.
    pub fn limit_files_to(&self, bytes: Option<u64>) {
        let usual = getrlimit(Resource::Fsize);
        let limit = Rlimit {
            current: bytes.or(usual.current),
            ..usual
        };
        prlimit(Some(Pid::from_child(&self.child)), Resource::Fsize, limit).unwrap();
    }

    #[track_caller]
    pub fn assert_peak_memory_below(&self, megabytes: u64) {
        let status = fs::read_to_string(format!("/proc/{}/status", self.child.id())).unwrap();
        let peak = status
            .split_once("VmHWM:")
            .unwrap()
            .1
            .split_whitespace()
            .next()
            .unwrap();
        let peak = peak.parse::<u64>().unwrap() / 1024;
        assert!(peak < megabytes, "the server's memory peaked at {peak} MB");
    }

    /// The command lines of the processes in the scratch folder, the server aside.
    pub fn others(&self) -> Vec<String> {
        let others = self
            .scratch
            .processes()
            .into_iter()
            .filter(|(pid, _)| *pid != self.child.id());
        others.map(|(_, command)| command).collect()
    }

    #[track_caller]
    pub fn wait_until_alone(&self) {
        wait_until("every other process to end", || self.others().is_empty());
    }
}

/// Its API.
impl TestServer {
    /// The id of the first project.
    pub fn project(&self) -> &str {
        self.project
            .get_or_init(|| self.get("projects").ok()["projects"][0]["id"].text().into())
    }

    #[track_caller]
    pub fn add_project(&self, folder: &str) -> String {
        self.post("projects", json!({"path": self.scratch.folder(folder)}))
            .is(201)["id"]
            .text()
            .into()
    }

    #[track_caller]
    pub fn session(&self) -> String {
        self.post("sessions", json!({"projectId": self.project()}))
            .is(201)["sessionId"]
            .text()
            .into()
    }

    /// Saves an action, given as its fields or as only a command, and gives its id.
    #[track_caller]
    pub fn action(&self, action: impl Into<Value>) -> String {
        let mut fields = match action.into() {
            Value::String(command) => json!({"command": command}),
            fields => fields,
        };
        fields
            .as_object_mut()
            .unwrap()
            .entry("name")
            .or_insert("Chip".into());
        self.post("quick-actions", fields).is(201)["id"]
            .text()
            .into()
    }

    #[track_caller]
    pub fn actions(&self) -> Value {
        self.get("quick-actions").ok()["actions"].take()
    }

    /// Runs a saved action in the first project.
    #[track_caller]
    pub fn press(&self, action: &str, options: Value) -> Reply {
        self.post(
            format!("quick-actions/{action}/run?projectId={}", self.project()),
            options,
        )
    }

    /// Saves an action, runs it to its end, and gives the result.
    #[track_caller]
    pub fn run(&self, action: impl Into<Value>) -> Value {
        self.press(&self.action(action), json!({})).ok()
    }

    #[track_caller]
    pub fn run_in(&self, session: &str, action: impl Into<Value>) -> Value {
        self.press(&self.action(action), json!({"sessionId": session}))
            .ok()
    }

    /// Saves an action, starts it, and gives the run's id.
    #[track_caller]
    pub fn begin(&self, session: Option<&str>, action: impl Into<Value>) -> String {
        let started = self.press(
            &self.action(action),
            json!({"sessionId": session, "wait": false}),
        );
        started.is(202)["runId"].text().into()
    }

    #[track_caller]
    pub fn result(&self, run: &str) -> Value {
        self.get(format!("runs/{run}")).ok()
    }

    #[track_caller]
    pub fn digest(&self, run: &str) -> String {
        self.get(format!("runs/{run}/digest")).ok()["digest"]
            .text()
            .into()
    }

    #[track_caller]
    pub fn wait_for_output(&self, run: &str, text: &str) {
        wait_until(text, || self.result(run)["stdout"].text().contains(text));
    }

    #[track_caller]
    pub fn wait_for_end(&self, run: &str) -> Value {
        wait_for("the run to end", || {
            Some(self.result(run)).filter(|run| run["status"] != "running")
        })
    }

    #[track_caller]
    /// Types to a run.
    pub fn send_keys(&self, run: &str, text: &str) {
        self.post(format!("runs/{run}/input"), json!({"text": text}))
            .is(204);
    }

    pub fn set_up(&self, setup: &str) {
        self.patch(
            format!("projects/{}", self.project()),
            json!({"setup": setup}),
        )
        .ok();
    }

    pub fn cancel(&self, run: &str) -> Value {
        self.post(format!("runs/{run}/cancel"), json!({})).ok();
        self.wait_for_end(run)
    }

    #[track_caller]
    pub fn log_of(&self, run: &Value) -> Reply {
        self.get(format!("runs/{}/log", run["runId"].text()))
    }

    #[track_caller]
    pub fn prompt(&self, session: &str, text: &str) {
        let reply = self.post(format!("sessions/{session}/prompt"), json!({"text": text}));
        assert_eq!(reply.is(202), json!({"accepted": true}));
    }

    #[track_caller]
    pub fn messages(&self, session: &str) -> Value {
        self.get(format!("sessions/{session}/messages")).ok()["messages"].take()
    }
}
