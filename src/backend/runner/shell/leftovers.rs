//! What start-up files leave running, such as `ssh-agent`.
//!
//! A terminal would leave it too, and commands may need it. But the files are read every few
//! minutes, so only the first of each kind is kept for as long as it lives.

use std::{
    collections::HashMap,
    ffi::OsStr,
    path::{Path, PathBuf},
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
    /// that. `began` is the capture's `start_time`.
    pub async fn thin_out(
        &self,
        job: &JobId,
        began: Option<u64>,
        owner: Option<&Path>,
        exports: &mut Variables,
    ) {
        let tree = Tree::survey(job, None, Origin::default()).await;
        let mut left: HashMap<_, _> = tree.iter().flat_map(Tree::processes).collect();
        // It hides its environment, and so the job's mark.
        let agent = exports.get(OsStr::new(SSH_AGENT_VARIABLES[0]));
        let agent = agent.and_then(|pid| pid.to_str()?.parse().ok());
        let is_new = |pid: &u32| began.is_some() && process::start_time(*pid) >= began;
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
