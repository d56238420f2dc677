//! What start-up files leave running, such as `ssh-agent`.
//!
//! A terminal would leave it too, and commands may need it. But the files are read every few
//! minutes, so only the first of each kind is kept for as long as it lives.

use std::{
    collections::HashMap,
    ffi::OsStr,
    path::{Path, PathBuf},
    time::Duration,
};

use parking_lot::Mutex;
use rustix::process::{Signal, kill_process};

use crate::{
    backend::runner::{
        environment::Variables,
        process,
        tree::{Origin, Tree},
    },
    model::ids::JobId,
};

const SSH_AGENT: &str = "ssh-agent";
const SSH_AGENT_VARIABLES: [&str; 2] = ["SSH_AGENT_PID", "SSH_AUTH_SOCK"];

/// A process that was only just forked still has the shell's name.
const NAMED_AFTER: Duration = Duration::from_millis(50);

/// The shell that was captured.
#[derive(Clone, Copy)]
pub struct Leader {
    pid: u32,
    start_time: u64,
}

impl Leader {
    pub fn of(pid: u32) -> Option<Self> {
        Some(Self {
            pid,
            start_time: process::start_time(pid)?,
        })
    }
}

struct Kept {
    fingerprint: String,
    /// How commands find it.
    variables: Variables,
}

/// By owner and name.
#[derive(Default)]
pub struct Leftovers(Mutex<HashMap<(Option<PathBuf>, String), Kept>>);

impl Leftovers {
    /// Ends what this capture left if an earlier one has left the like, and points `exports` at
    /// that.
    pub async fn thin_out(
        &self,
        job: &JobId,
        leader: Option<Leader>,
        owner: Option<&Path>,
        exports: &mut Variables,
    ) {
        let survey = async || -> HashMap<_, _> {
            let tree = Tree::survey(job, leader.map(|leader| leader.pid), Origin::default()).await;
            tree.iter().flat_map(Tree::processes).collect()
        };
        let mut left = survey().await;
        if !left.is_empty() {
            tokio::time::sleep(NAMED_AFTER).await;
            left = survey().await;
        }
        // It hides its environment, and so the job's mark.
        let agent = exports.get(OsStr::new(SSH_AGENT_VARIABLES[0]));
        let agent = agent.and_then(|pid| pid.to_str()?.parse().ok());
        let is_new = |pid: &u32| {
            leader.is_some_and(|leader| process::start_time(*pid) >= Some(leader.start_time))
        };
        left.extend(agent.filter(is_new).map(|pid| (pid, SSH_AGENT.into())));

        let mut kept = self.0.lock();
        kept.retain(|_, kept| process::recognise(&kept.fingerprint).is_some());
        let mut firsts = Vec::new();
        for (pid, name) in left {
            let key = (owner.map(Path::to_owned), name);
            let fingerprint = process::fingerprint(pid);
            match kept.get(&key) {
                Some(earlier) if Some(&earlier.fingerprint) == fingerprint.as_ref() => {}
                Some(earlier) => {
                    _ = process::pid(pid).map(|pid| kill_process(pid, Signal::TERM));
                    exports.extend(earlier.variables.clone());
                }
                // The capture failed, so nothing says where it listens.
                None if key.1 == SSH_AGENT && exports.is_empty() => {
                    _ = process::pid(pid).map(|pid| kill_process(pid, Signal::TERM));
                }
                None => {
                    let mut variables = exports.clone();
                    variables.retain(|name, _| {
                        agent == Some(pid) && SSH_AGENT_VARIABLES.iter().any(|own| name == own)
                    });
                    firsts.extend(fingerprint.map(|fingerprint| {
                        (
                            key,
                            Kept {
                                fingerprint,
                                variables,
                            },
                        )
                    }));
                }
            }
        }
        kept.extend(firsts);
    }
}
