//! Single processes: how one is started apart from the server, and what the system says of one.

use std::{
    fmt::Display,
    os::fd::{AsRawFd, BorrowedFd, RawFd},
    path::PathBuf,
    sync::LazyLock,
};

use rustix::process::{Pid, Signal, kill_process_group};
use tokio::process::Command;

static HAS_TERMINAL: LazyLock<bool> = LazyLock::new(|| std::fs::File::open("/dev/tty").is_ok());

/// Gives the child a process group of its own, and no controlling terminal.
#[allow(unsafe_code)]
pub fn detach(command: &mut Command) {
    if *HAS_TERMINAL {
        // SAFETY: setsid is one system call, which is safe between fork and exec.
        unsafe { command.pre_exec(|| Ok(rustix::process::setsid().map(drop)?)) };
    } else {
        // With no terminal to leave, this keeps the child on posix_spawn, which is faster than
        // fork.
        command.process_group(0);
    }
}

/// Gives the child a session of its own, whose controlling terminal is its standard input.
#[allow(unsafe_code)]
pub(super) fn attach_to_terminal(command: &mut Command) {
    // SAFETY: these are two system calls, which are safe between fork and exec.
    unsafe {
        command.pre_exec(|| {
            rustix::process::setsid()?;
            Ok(rustix::process::ioctl_tiocsctty(BorrowedFd::borrow_raw(0))?)
        });
    }
}

/// The session that `detach` put this child in.
pub(super) fn session_of_child(child: u32) -> Option<u32> {
    if *HAS_TERMINAL {
        Some(child)
    } else {
        session_of(std::process::id())
    }
}

/// It is 0 for a kernel thread, and for a group from outside the container. rustix cannot return
/// that.
#[allow(unsafe_code)]
pub(super) fn group_of(pid: u32) -> Option<u32> {
    // SAFETY: it takes a number and gives a number.
    unsafe { libc::getpgid(pid.try_into().ok()?) }
        .try_into()
        .ok()
}

#[allow(unsafe_code)]
pub(super) fn session_of(pid: u32) -> Option<u32> {
    // SAFETY: as for `group_of`.
    unsafe { libc::getsid(pid.try_into().ok()?) }
        .try_into()
        .ok()
}

pub(super) fn pid(number: u32) -> Option<Pid> {
    Pid::from_raw(number.try_into().ok()?)
}

/// In ticks since the system started. `None` for one that has exited. Linux only.
pub(super) fn start_time(pid: u32) -> Option<u64> {
    let stat = std::fs::read_to_string(format!("/proc/{pid}/stat")).ok()?;
    let (_, fields) = stat
        .rsplit_once(") ")
        .filter(|(_, fields)| !fields.starts_with('Z'))?;
    fields.split(' ').nth(19)?.parse().ok()
}

/// Tells this process from any other that has had its pid.
pub fn fingerprint(pid: u32) -> Option<String> {
    let started = start_time(pid)?;
    let boot = std::fs::read_to_string("/proc/sys/kernel/random/boot_id").ok()?;
    Some(format!("{pid} {started} {}", boot.trim()))
}

/// The pid of the process with this fingerprint, if it still lives.
pub fn recognise(known: &str) -> Option<u32> {
    known
        .split(' ')
        .next()?
        .parse()
        .ok()
        .filter(|&pid| fingerprint(pid).as_deref() == Some(known))
}

/// What a descriptor is open on, such as `pipe:[4711]` or `/dev/pts/3`. Linux only, as those below.
pub(super) fn own_file(descriptor: &impl AsRawFd) -> Option<PathBuf> {
    file_of("self", descriptor.as_raw_fd())
}

fn file_of(process: impl Display, descriptor: RawFd) -> Option<PathBuf> {
    std::fs::read_link(format!("/proc/{process}/fd/{descriptor}")).ok()
}

pub(super) fn input_file(pid: u32) -> Option<PathBuf> {
    file_of(pid, 0)
}

/// Bash makes a job started with `&` ignore INT and QUIT. The job's children may not, so parents
/// are looked at too. True also for a process that has exited.
pub(super) fn is_in_background_job(pid: u32) -> bool {
    const BOTH: u64 = 1 << (libc::SIGINT - 1) | 1 << (libc::SIGQUIT - 1);
    let Ok(status) = std::fs::read_to_string(format!("/proc/{pid}/status")) else {
        return true;
    };
    let field = |name| status.lines().find_map(|line| line.strip_prefix(name));
    let ignored = field("SigIgn:\t").and_then(|signals| u64::from_str_radix(signals, 16).ok());
    let parent = field("PPid:\t").and_then(|parent| parent.parse().ok());
    ignored.is_some_and(|ignored| ignored & BOTH == BOTH)
        || parent
            .is_some_and(|parent| group_of(parent) == group_of(pid) && is_in_background_job(parent))
}

pub fn output_files(pid: u32) -> Vec<PathBuf> {
    [1, 2]
        .into_iter()
        .filter_map(|number| file_of(pid, number))
        .collect()
}

pub(super) fn open_files(pid: u32) -> impl Iterator<Item = PathBuf> {
    let descriptors = std::fs::read_dir(format!("/proc/{pid}/fd"))
        .into_iter()
        .flatten()
        .flatten();
    descriptors.filter_map(|descriptor| descriptor.path().read_link().ok())
}

pub(super) fn is_watching_files(pid: u32) -> bool {
    open_files(pid).any(|file| file.as_os_str() == "anon_inode:inotify")
}

pub(super) fn is_pipe(file: &std::path::Path) -> bool {
    file.to_string_lossy().starts_with("pipe:")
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

/// Has the kernel end the child if the server is killed. Elsewhere than on Linux, the next start
/// does it.
#[allow(unsafe_code)]
pub fn die_with_server(command: &mut Command) {
    // SAFETY: prctl is one system call, which is safe between fork and exec.
    #[cfg(target_os = "linux")]
    unsafe {
        command.pre_exec(|| {
            Ok(rustix::process::set_parent_process_death_signal(Some(
                Signal::TERM,
            ))?)
        });
    }
}
