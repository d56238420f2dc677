//! Finds and ends what a job started.
//!
//! A job's processes carry its id in their environment. That finds one that left the group with
//! `setsid` and was orphaned, also after a crash of the server, and never finds a stranger that
//! reused a pid.
//!
//! A daemon is spared, with its descendants: the first `tmux` or `gradle` to need one starts it,
//! and the person may be working in it since. It is a process that has left the job's session, let
//! go of the job's output, and had lost its parent before the stop began.

use std::{
    collections::HashSet,
    ffi::OsString,
    path::PathBuf,
    time::{Duration, Instant},
};

use rustix::{
    io::Errno,
    process::{Signal, kill_process, kill_process_group},
};
use serde::{Deserialize, Serialize};
use sysinfo::{ProcessRefreshKind, ProcessStatus, ProcessesToUpdate, System, UpdateKind};

use super::process::{self, pid};
use crate::{
    backend::logging::OrLog,
    model::{ids::JobId, run::Daemon},
};

pub const MARK: &str = "QUICK_ACTIONS_JOB";
const GRACE: Duration = Duration::from_secs(2);
/// A process that waits on a dead disk cannot be killed, and must not hold its run open.
const GIVE_UP: Duration = Duration::from_secs(3);
const DAEMONS_NAMED: usize = 10;

/// What tells a job's daemons from its other processes. With the default, there are none. It is
/// stored.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Origin {
    leader: Option<u32>,
    session: Option<u32>,
    outputs: Vec<PathBuf>,
    /// The leader's ordinary descendants at the last look. If it crashes they are orphans, but not
    /// daemons.
    children: Vec<u32>,
}

impl Origin {
    pub fn new(leader: Option<u32>, outputs: Vec<PathBuf>) -> Self {
        Self {
            leader,
            session: leader.and_then(process::session_of_child),
            outputs,
            children: Vec::new(),
        }
    }

    /// For a leader that has a session of its own.
    pub(super) fn leading_session(self) -> Self {
        Self {
            session: self.leader,
            ..self
        }
    }

    pub async fn note_children(&mut self, job: &JobId) {
        let Some(tree) = Tree::survey(job, None, self.clone()).await else {
            return;
        };
        self.children = tree.doomed().map(|member| member.pid).collect();
    }
}

/// Ends all but the daemons, and names those.
pub async fn end(job: &JobId, leader: Option<u32>, origin: Origin) -> Vec<Daemon> {
    match Tree::survey(job, leader, origin).await {
        Some(tree) => tree.end().await,
        None => Vec::new(),
    }
}

struct Member {
    pid: u32,
    parent: Option<u32>,
    group: u32,
    session: Option<u32>,
    name: String,
}

pub struct Tree {
    mark: OsString,
    system: Option<System>,
    groups: HashSet<u32>,
    members: Vec<Member>,
    spared: HashSet<u32>,
    /// What the leader prints through, as after `exec > >(ts)`. Left alone, each passes on what it
    /// has, and ends.
    filters: HashSet<u32>,
    daemons: Vec<Daemon>,
}

impl Tree {
    /// Settles which processes are daemons, so it comes before anything that could orphan another.
    ///
    /// `leader` finds a command that cleared its environment. It must be certain: a child that has
    /// not been reaped, or one that `recognise` gave.
    pub async fn survey(job: &JobId, leader: Option<u32>, origin: Origin) -> Option<Self> {
        let mark = format!("{MARK}={job}").into();
        let survey = move || {
            let mut tree = Self {
                mark,
                system: System::new().or_log("the system's processes cannot be listed"),
                groups: leader.into_iter().collect(),
                members: Vec::new(),
                spared: HashSet::new(),
                filters: HashSet::new(),
                daemons: Vec::new(),
            };
            tree.refresh();
            tree.find_daemons(&origin);
            tree.find_filters(leader);
            tree
        };
        tokio::task::spawn_blocking(survey)
            .await
            .or_log("a job's processes were not found")
    }

    /// Sends TERM, then KILL to what is left after the grace, and returns when all but the daemons
    /// is gone.
    pub async fn end(mut self) -> Vec<Daemon> {
        let ending = move || {
            // Time may have passed since the survey, and a pid may have changed hands.
            self.refresh();
            let started = Instant::now();
            let mut warned = HashSet::new();
            while started.elapsed() < GIVE_UP && self.doomed().next().is_some() {
                if started.elapsed() >= GRACE {
                    self.filters.clear();
                }
                let (new, known): (Vec<_>, Vec<_>) = self
                    .targets()
                    .into_iter()
                    .partition(|&target| warned.insert(target));
                terminate(&new);
                if started.elapsed() >= GRACE {
                    known.iter().for_each(|target| target.send(Signal::KILL));
                }
                std::thread::sleep(
                    (started.elapsed() / 2)
                        .clamp(Duration::from_millis(2), Duration::from_millis(100)),
                );
                self.refresh();
            }
            self.daemons
                .retain(|daemon| self.members.iter().any(|member| member.pid == daemon.pid));
            self.daemons
        };
        tokio::task::spawn_blocking(ending)
            .await
            .or_log("a job's processes were not ended")
            .unwrap_or_default()
    }

    /// The pid and the name of each.
    pub fn processes(&self) -> impl Iterator<Item = (u32, String)> {
        self.members
            .iter()
            .map(|member| (member.pid, member.name.clone()))
    }

    fn doomed(&self) -> impl Iterator<Item = &Member> {
        self.members
            .iter()
            .filter(|member| !self.spared.contains(&member.pid))
    }

    fn targets(&self) -> HashSet<Target> {
        let is_left = |member: &&Member| {
            self.spared.contains(&member.pid) || self.filters.contains(&member.pid)
        };
        let spared_groups: HashSet<_> = self
            .members
            .iter()
            .filter(is_left)
            .map(|member| member.group)
            .collect();
        let target = |member: &Member| {
            if spared_groups.contains(&member.group) {
                Target::Process(member.pid)
            } else {
                Target::Group(member.group)
            }
        };
        self.members
            .iter()
            .filter(|member| !is_left(member))
            .map(target)
            .collect()
    }

    fn find_filters(&mut self, leader: Option<u32>) {
        let mut writers = Vec::from_iter(leader);
        while let Some(writer) = writers.pop() {
            let outputs = process::output_files(writer);
            let reads_it = |pid: &u32| {
                process::input_file(*pid)
                    .is_some_and(|input| process::is_pipe(&input) && outputs.contains(&input))
            };
            let readers = self
                .members
                .iter()
                .map(|member| member.pid)
                .filter(reads_it);
            writers.extend(readers.filter(|&pid| self.filters.insert(pid)));
        }
    }

    fn find_daemons(&mut self, origin: &Origin) {
        let Some(session) = origin.session else {
            return;
        };
        let pids: HashSet<_> = self.members.iter().map(|member| member.pid).collect();
        let has_crashed = origin.leader.is_none_or(|leader| !pids.contains(&leader));
        let has_left = |member: &&Member| {
            member.session != Some(session)
                && member.parent.is_none_or(|parent| !pids.contains(&parent))
                && !(has_crashed && origin.children.contains(&member.pid))
        };
        let is_inside = |member: &&Member| member.session == Some(session);
        // Output also gets out by way of another process, as in `| tee log`.
        let relays: HashSet<_> = (self.members.iter().filter(is_inside))
            .flat_map(|member| {
                process::open_files(member.pid).filter(|file| process::is_pipe(file))
            })
            .collect();
        let has_let_go = |member: &&Member| {
            process::open_files(member.pid).all(|file| !origin.outputs.contains(&file))
                && process::output_files(member.pid)
                    .iter()
                    .all(|file| !relays.contains(file))
        };
        let daemons = self.members.iter().filter(has_left).filter(has_let_go);
        self.daemons = daemons
            .map(|member| Daemon {
                pid: member.pid,
                name: member.name.clone(),
            })
            .collect();
        self.daemons.sort_by_key(|daemon| daemon.pid);
        self.spared
            .extend(self.daemons.iter().map(|daemon| daemon.pid));
        self.daemons.truncate(DAEMONS_NAMED);
        self.spare_descendants(&HashSet::new());
    }

    /// One that was orphaned since the last look is known by its session.
    fn spare_descendants(&mut self, sessions: &HashSet<Option<u32>>) {
        let mut known = usize::MAX;
        while std::mem::replace(&mut known, self.spared.len()) != self.spared.len() {
            for member in &self.members {
                if member
                    .parent
                    .is_some_and(|parent| self.spared.contains(&parent))
                    || sessions.contains(&member.session)
                {
                    self.spared.insert(member.pid);
                }
            }
        }
    }

    fn refresh(&mut self) {
        let mut spared_sessions: HashSet<_> =
            self.members.iter().map(|member| member.session).collect();
        self.doomed()
            .for_each(|member| _ = spared_sessions.remove(&member.session));
        let Some(system) = &mut self.system else {
            return;
        };
        let details = ProcessRefreshKind::nothing()
            .without_tasks()
            .with_environ(UpdateKind::OnlyIfNotSet);
        system.refresh_processes_specifics(ProcessesToUpdate::All, true, details);
        let group_of =
            |process: sysinfo::Pid| process::group_of(process.as_u32()).filter(|group| *group != 0);
        let own = process::group_of(std::process::id());
        let living: Vec<_> = (system.processes().values())
            .filter(|process| process.status() != ProcessStatus::Zombie)
            .filter_map(|process| {
                Some((
                    process,
                    group_of(process.pid())?,
                    process.parent().and_then(group_of),
                ))
            })
            .filter(|(_, group, _)| Some(*group) != own)
            .collect();
        let mut known = usize::MAX;
        while std::mem::replace(&mut known, self.groups.len()) != self.groups.len() {
            for (process, group, parents) in &living {
                if process.environ().contains(&self.mark)
                    || parents.is_some_and(|up| self.groups.contains(&up))
                {
                    self.groups.insert(*group);
                }
            }
        }
        let members = living
            .iter()
            .filter(|(_, group, _)| self.groups.contains(group));
        let members = members.map(|(process, group, _)| Member {
            pid: process.pid().as_u32(),
            parent: process.parent().map(sysinfo::Pid::as_u32),
            group: *group,
            session: process::session_of(process.pid().as_u32()),
            name: process.name().to_string_lossy().into_owned(),
        });
        self.members = members.collect();
        self.groups = self.members.iter().map(|member| member.group).collect();
        self.spare_descendants(&spared_sessions);
    }
}

/// As if all at once, so that no shell sees its child end and goes on to its next command.
fn terminate(targets: &[Target]) {
    let singles = targets
        .iter()
        .filter(|target| matches!(target, Target::Process(_)));
    singles.for_each(|target| target.send(Signal::STOP));
    // A stopped process handles TERM only once it runs again.
    for signal in [Signal::TERM, Signal::CONT] {
        targets.iter().for_each(|target| target.send(signal));
    }
}

/// A whole group where possible, so that a process that forks at that moment takes its child along.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Target {
    Group(u32),
    Process(u32),
}

impl Target {
    fn send(self, signal: Signal) {
        let sent = match self {
            Self::Group(group) => pid(group).map(|group| kill_process_group(group, signal)),
            Self::Process(process) => pid(process).map(|process| kill_process(process, signal)),
        };
        // It may have ended by itself since the last look.
        if let Some(Err(error)) = sent.filter(|sent| *sent != Err(Errno::SRCH)) {
            tracing::debug!(target = ?self, %error, "a signal was not delivered");
        }
    }
}
