//! What is printed after the shell has exited.
//!
//! A filter, as in `exec > >(ts)`, still has the command's output to pass on, and is waited for. A
//! server in the background is not. A filter is a process that reads a pipe, was not started with
//! `&`, and is no server or watcher that only happens to have a pipe.

use std::{
    fs::File,
    os::unix::fs::OpenOptionsExt,
    path::PathBuf,
    pin::pin,
    sync::LazyLock,
    time::{Duration, Instant},
};

use regex::Regex;
use rustix::event::{PollFd, PollFlags, Timespec, poll};

use super::{
    pipes::{Pipes, Sink},
    process, sockets,
};

/// How long and how much is read between two looks for a filter.
const ROUND: Duration = Duration::from_millis(50);
const ROUND_BYTES: usize = 2_000_000;
/// How long a filter may go without taking in more or printing.
const PATIENCE: Duration = Duration::from_secs(2);
/// How long it may print without taking in more. Most take in a buffer's worth at a time.
const PATIENCE_WHILE_PRINTING: Duration = Duration::from_secs(15);

/// A watcher may have been given an answer, as by `echo y |`. One with more to read is a filter.
const ANSWER_BYTES: u64 = 8;

/// Who has the output when the run is over.
#[derive(Clone, Copy, PartialEq)]
pub enum Leftover {
    Nobody,
    Quiet,
    /// It had more to print, or may have.
    Busy,
}

#[derive(Clone, Copy, PartialEq)]
enum Filters {
    None,
    /// A process in the background keeps their input open, so they keep what they have buffered.
    Waiting,
    /// With this many bytes still to take in.
    Working(u64),
}

/// Where to look for filters.
#[derive(Clone)]
pub struct Family {
    /// The shell, which led their process group or their session.
    pub leader: u32,
    /// The command's own input, which makes no filter of those that inherit it.
    pub input: Option<PathBuf>,
    pub command: String,
}

impl Family {
    /// As in `echo y | node watch.js &`, with no filter beside it.
    fn has_only_background_pipeline(&self) -> bool {
        static PIPELINE: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r"[^|]\|[^|].*[^&>]&(?:[^&>]|$)").expect("a valid pattern")
        });
        PIPELINE.is_match(&self.command) && !self.command.contains(">(")
    }
}

pub async fn read(pipes: &mut Pipes, family: Option<Family>, sink: &impl Sink) -> Leftover {
    let mut least = u64::MAX;
    let mut was_working = false;
    let mut has_taken_in = false;
    let mut took_in = Instant::now();
    let mut printed = Instant::now();
    loop {
        let before = pipes.total_bytes();
        let leftover = read_round(pipes, sink).await;
        if pipes.total_bytes() > before {
            printed = Instant::now();
        }
        let Some(family) = family.clone().filter(|_| leftover != Leftover::Nobody) else {
            return leftover;
        };
        let filters = tokio::task::spawn_blocking(move || filters(&family))
            .await
            .unwrap_or(Filters::None);
        let patience = if has_taken_in {
            PATIENCE_WHILE_PRINTING
        } else {
            PATIENCE
        };
        let is_stuck = took_in.max(printed).elapsed() > PATIENCE || took_in.elapsed() > patience;
        match filters {
            Filters::Working(bytes) if bytes < least => {
                has_taken_in = bytes == 0 || least < u64::MAX;
                least = bytes;
                took_in = Instant::now();
            }
            Filters::Working(_) if is_stuck => return Leftover::Busy,
            Filters::Working(_) => {}
            // A filter that has taken its last line gets one more round to print it.
            _ if was_working => {}
            // One that buffers has printed nothing, or has stopped where its buffer was full.
            Filters::Waiting if !pipes.is_at_line_end() => return Leftover::Busy,
            _ if leftover == Leftover::Busy => return leftover,
            _ => return read_waiting(pipes, sink).await,
        }
        was_working = matches!(filters, Filters::Working(_));
        // A slow reader is not the filter's fault.
        let waiting = Instant::now();
        sink.ready().await;
        took_in += waiting.elapsed();
    }
}

async fn read_round(pipes: &mut Pipes, sink: &impl Sink) -> Leftover {
    let patience = if pipes.is_threaded() {
        20 * ROUND
    } else {
        ROUND
    };
    read_for(patience, pipes, sink).await
}

/// A filter may have printed its last line, and gone, while it was being looked for.
async fn read_waiting(pipes: &mut Pipes, sink: &impl Sink) -> Leftover {
    read_for(Duration::from_millis(1), pipes, sink).await
}

async fn read_for(patience: Duration, pipes: &mut Pipes, sink: &impl Sink) -> Leftover {
    let mut deadline = pin!(tokio::time::sleep(patience));
    let mut bytes = 0;
    while bytes < ROUND_BYTES {
        let read = tokio::select! {
            biased;
            read = pipes.read() => read,
            () = &mut deadline => {
                if let Some((outlet, held)) = pipes.take_held() {
                    sink.print(outlet, held);
                }
                return Leftover::Quiet;
            }
        };
        let Some((outlet, read)) = read else {
            return Leftover::Nobody;
        };
        // Counting each read as a page also bounds the time that a slow, steady writer can take.
        bytes += read.len().max(4096);
        sink.print(outlet, read);
    }
    Leftover::Busy
}

/// Linux only.
fn filters(family: &Family) -> Filters {
    let everyone = std::fs::read_dir("/proc").into_iter().flatten().flatten();
    let pids = everyone.filter_map(|entry| entry.file_name().to_str()?.parse().ok());
    let filters = pids.filter(|&pid| {
        [process::group_of(pid), process::session_of(pid)].contains(&Some(family.leader))
            && process::input_file(pid)
                .is_some_and(|file| process::is_pipe(&file) && Some(file) != family.input)
            && !process::is_in_background_job(pid)
    });
    let mut filters: Vec<_> = filters.collect();
    // Node.js undoes what marks a background job. A server's parents share its input.
    let is_watcher = |pid| {
        (family.has_only_background_pipeline() || process::is_watching_files(pid))
            && unread_input(pid).is_none_or(|bytes| bytes < ANSWER_BYTES)
    };
    let servers = filters
        .iter()
        .filter(|&&pid| sockets::is_listening(pid) || is_watcher(pid));
    let inputs_of_servers: Vec<_> = servers.map(|&pid| process::input_file(pid)).collect();
    filters.retain(|&pid| !inputs_of_servers.contains(&process::input_file(pid)));
    let backlogs: Vec<_> = filters.into_iter().map(unread_input).collect();
    match backlogs
        .iter()
        .flatten()
        .copied()
        .reduce(|sum, bytes| sum + bytes)
    {
        Some(bytes) => Filters::Working(bytes),
        None if backlogs.is_empty() => Filters::None,
        None => Filters::Waiting,
    }
}

/// `None` if the pipe is empty and has not ended.
fn unread_input(pid: u32) -> Option<u64> {
    let input = File::options()
        .read(true)
        .custom_flags(libc::O_NONBLOCK)
        .open(format!("/proc/{pid}/fd/0"));
    // It has exited since, and its last line may still be on the way.
    let Ok(input) = input else { return Some(0) };
    let ready = poll(
        &mut [PollFd::new(&input, PollFlags::IN)],
        Some(&Timespec::default()),
    )
    .ok()?;
    rustix::io::ioctl_fionread(&input)
        .ok()
        .filter(|_| ready > 0)
}
