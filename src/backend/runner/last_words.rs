//! What is printed after the shell has exited.
//!
//! A filter, as in `exec > >(ts)`, still has the command's output to pass on, and is waited for. A server
//! in the background is not. The filter is told by its input: a pipe that has text in it, or has ended.

use std::{
    fs::File,
    os::unix::fs::OpenOptionsExt,
    pin::pin,
    time::{Duration, Instant},
};

use rustix::event::{PollFd, PollFlags, Timespec, poll};

use super::{pipes::Pipes, process};
use crate::model::log::Stream;

/// How long and how much is read between two looks for a filter.
const ROUND: Duration = Duration::from_millis(50);
const ROUND_BYTES: usize = 2_000_000;
/// How long a filter may go without taking in more.
const FILTER_PATIENCE: Duration = Duration::from_secs(2);

/// Who has the output when the run is over.
#[derive(Clone, Copy, PartialEq)]
pub enum Leftover {
    Nobody,
    Quiet,
    /// It had more to print.
    Busy,
}

/// `group` is the process group of the shell.
pub async fn read(pipes: &mut Pipes, group: Option<u32>, print: &mut impl FnMut(Stream, &str)) -> Leftover {
    let (mut least, mut progressed, mut was_filtering) = (u64::MAX, Instant::now(), false);
    loop {
        let leftover = read_round(pipes, print).await;
        let Some(group) = group.filter(|_| leftover != Leftover::Nobody) else { return leftover };
        let backlog = tokio::task::spawn_blocking(move || backlog(group)).await.ok().flatten();
        match backlog {
            Some(bytes) if bytes < least => (least, progressed) = (bytes, Instant::now()),
            Some(_) if progressed.elapsed() > FILTER_PATIENCE => return Leftover::Busy,
            // A filter that has taken its last line gets one more round to print it.
            None if !was_filtering && leftover == Leftover::Busy => return leftover,
            None if !was_filtering => return read_waiting(pipes, print).await,
            _ => {}
        }
        was_filtering = backlog.is_some();
    }
}

async fn read_round(pipes: &mut Pipes, print: &mut impl FnMut(Stream, &str)) -> Leftover {
    let patience = if pipes.is_threaded() { 20 * ROUND } else { ROUND };
    read_for(patience, pipes, print).await
}

/// A filter may have printed its last line, and gone, while it was being looked for.
async fn read_waiting(pipes: &mut Pipes, print: &mut impl FnMut(Stream, &str)) -> Leftover {
    read_for(Duration::from_millis(1), pipes, print).await
}

async fn read_for(patience: Duration, pipes: &mut Pipes, print: &mut impl FnMut(Stream, &str)) -> Leftover {
    let (mut deadline, mut bytes) = (pin!(tokio::time::sleep(patience)), 0);
    while bytes < ROUND_BYTES {
        let read = tokio::select! {
            biased;
            read = pipes.read() => read,
            () = &mut deadline => return Leftover::Quiet,
        };
        let Some((stream, text)) = read else { return Leftover::Nobody };
        // Counting each read as a page also bounds the time that a slow, steady writer can take.
        bytes += text.len().max(4096);
        print(stream, text);
    }
    Leftover::Busy
}

/// How much input waits for the group's filters, or `None` if no filter has work. Linux only.
fn backlog(group: u32) -> Option<u64> {
    let pids = std::fs::read_dir("/proc")
        .ok()?
        .flatten()
        .filter_map(|entry| entry.file_name().to_str()?.parse().ok());
    let is_member = |&pid: &u32| process::group_of(pid) == Some(group);
    pids.filter(is_member).filter_map(unread_input).reduce(|sum, bytes| sum + bytes)
}

fn unread_input(pid: u32) -> Option<u64> {
    let path = format!("/proc/{pid}/fd/0");
    std::fs::read_link(&path).ok().filter(|file| process::is_pipe(file))?;
    let input = File::options().read(true).custom_flags(libc::O_NONBLOCK).open(path).ok()?;
    let ready = poll(&mut [PollFd::new(&input, PollFlags::IN)], Some(&Timespec::default())).ok()?;
    rustix::io::ioctl_fionread(&input).ok().filter(|_| ready > 0)
}
