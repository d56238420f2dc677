//! Finds and ends everything that a job started.
//!
//! A job's processes carry its id in their environment. That finds one that left the group with `setsid`
//! and was orphaned, also after a crash of the server, and never finds a stranger that reused a pid.

use std::{
    collections::HashSet,
    ffi::OsString,
    sync::LazyLock,
    time::{Duration, Instant},
};

use rustix::process::{Pid, Signal, getpgid, getpgrp, kill_process_group};
use sysinfo::{ProcessRefreshKind, ProcessStatus, ProcessesToUpdate, System, UpdateKind};
use tokio::process::Command;

pub const MARK: &str = "QUICK_ACTIONS_JOB";
const GRACE: Duration = Duration::from_secs(2);
/// A process that waits on a dead disk cannot be killed, and must not hold its run open.
const GIVE_UP: Duration = Duration::from_secs(3);

/// Gives the child a process group of its own, and no controlling terminal.
#[allow(unsafe_code)]
pub fn detach(command: &mut Command) {
    static HAS_TERMINAL: LazyLock<bool> = LazyLock::new(|| std::fs::File::open("/dev/tty").is_ok());
    if *HAS_TERMINAL {
        // SAFETY: setsid is one system call, which is safe between fork and exec.
        unsafe { command.pre_exec(|| Ok(rustix::process::setsid().map(drop)?)) };
    } else {
        // With no terminal to leave, this keeps the child on posix_spawn, which is faster than fork.
        command.process_group(0);
    }
}

fn pid(number: u32) -> Option<Pid> {
    Pid::from_raw(number.try_into().ok()?)
}

/// Tells this process from any other that has had its pid. Linux only.
pub fn fingerprint(pid: u32) -> Option<String> {
    let stat = std::fs::read_to_string(format!("/proc/{pid}/stat")).ok()?;
    let started = stat.rsplit_once(") ")?.1.split(' ').nth(19)?;
    let boot = std::fs::read_to_string("/proc/sys/kernel/random/boot_id").ok()?;
    Some(format!("{pid} {started} {}", boot.trim()))
}

/// The pid of the process with this fingerprint, if it still lives.
pub fn recognise(known: &str) -> Option<u32> {
    known.split(' ').next()?.parse().ok().filter(|&pid| fingerprint(pid).as_deref() == Some(known))
}

/// Sends TERM, then KILL to what is left after the grace, and returns when all is gone.
///
/// `leader` finds a command that cleared its environment. It must be certain: a child that has not
/// been reaped, or one that `recognise` gave.
pub async fn end(job: String, leader: Option<u32>) {
    let ending = move || {
        let mut tree =
            Tree { mark: format!("{MARK}={job}").into(), groups: leader.and_then(pid).into_iter().collect() };
        let (started, mut warned, mut system) = (Instant::now(), HashSet::new(), System::new());
        while started.elapsed() < GIVE_UP {
            if let Ok(system) = &mut system {
                tree.refresh(system);
            }
            if tree.groups.is_empty() {
                break;
            }
            for &group in &tree.groups {
                let signals: &[_] = match started.elapsed() {
                    // A stopped process handles TERM only once it runs again.
                    _ if warned.insert(group) => &[Signal::TERM, Signal::CONT],
                    waited if waited >= GRACE => &[Signal::KILL],
                    _ => &[],
                };
                signals.iter().for_each(|&signal| _ = kill_process_group(group, signal));
            }
            std::thread::sleep(
                (started.elapsed() / 2).clamp(Duration::from_millis(2), Duration::from_millis(100)),
            );
        }
    };
    let _ = tokio::task::spawn_blocking(ending).await;
}

/// Whole groups are signalled, so a process that forks at that moment takes its child along.
struct Tree {
    mark: OsString,
    groups: HashSet<Pid>,
}

impl Tree {
    fn refresh(&mut self, system: &mut System) {
        let details = ProcessRefreshKind::nothing().without_tasks().with_environ(UpdateKind::OnlyIfNotSet);
        system.refresh_processes_specifics(ProcessesToUpdate::All, true, details);
        let group_of = |process: sysinfo::Pid| getpgid(Some(pid(process.as_u32())?)).ok();
        let own = getpgrp();
        let living: Vec<_> = (system.processes().values())
            .filter(|process| process.status() != ProcessStatus::Zombie)
            .filter_map(|process| {
                Some((process, group_of(process.pid())?, process.parent().and_then(group_of)))
            })
            .filter(|(_, group, _)| *group != own)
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
        self.groups.retain(|kept| living.iter().any(|(_, group, _)| group == kept));
    }
}

/// Kills a child's group when its owner gives up on it or is dropped.
pub struct KillOnDrop(Option<Pid>);

impl KillOnDrop {
    pub fn new(leader: Option<u32>) -> Self {
        Self(leader.and_then(pid))
    }

    pub fn spare(mut self) {
        self.0 = None;
    }
}

impl Drop for KillOnDrop {
    fn drop(&mut self) {
        if let Some(group) = self.0 {
            let _ = kill_process_group(group, Signal::KILL);
        }
    }
}

/// Has the kernel end the child if the server is killed. Elsewhere than on Linux, the next start does it.
#[allow(unsafe_code)]
pub fn die_with_server(command: &mut Command) {
    // SAFETY: prctl is one system call, which is safe between fork and exec.
    #[cfg(target_os = "linux")]
    unsafe {
        command.pre_exec(|| Ok(rustix::process::set_parent_process_death_signal(Some(Signal::TERM))?));
    }
}
