//! Reads what a command prints: two pipes, or one terminal.

use std::{
    io,
    os::fd::{AsFd, OwnedFd},
    pin::pin,
    process::Stdio,
};

use futures::FutureExt;
use pty_process::Pty;
use tokio::{
    io::{AsyncRead, AsyncReadExt},
    net::unix::pipe::Receiver,
};

use crate::backend::{
    logging::OrLog,
    output::{Outlet, unfinished_char},
};

/// Most commands print little, so a source starts small and grows when a read fills it.
const FIRST_BUFFER: usize = 4096;
const LARGEST_BUFFER: usize = 131_072;
const FLOOD_BYTES: usize = 4_000_000;

/// More than a pipe and a read of it can hold.
const BACKLOG_BYTES: usize = 4 * LARGEST_BUFFER;

/// Where a command's output goes.
pub trait Sink: Sync {
    fn print(&self, outlet: Outlet, bytes: &[u8]);
    /// Resolves when it can take more. Until then the command waits, as for a slow reader.
    fn ready(&self) -> impl Future<Output = ()> + Send;
}

pub struct Pipes {
    stdout: Source,
    stderr: Source,
    /// While a read of stderr waits for stdout's backlog: how much more of that may go first.
    overtaking: Option<usize>,
}

impl Pipes {
    pub fn of_streams(stdout: Receiver, stderr: Receiver) -> Self {
        Self {
            stdout: Source::new(Outlet::Stdout, Some(Reader::Pipe(stdout))),
            stderr: Source::new(Outlet::Stderr, Some(Reader::Pipe(stderr))),
            overtaking: None,
        }
    }

    pub fn of_terminal(terminal: Pty) -> Self {
        Self {
            stdout: Source::new(Outlet::Terminal, Some(Reader::Terminal(terminal))),
            stderr: Source::new(Outlet::Stderr, None),
            overtaking: None,
        }
    }

    /// The next bytes, which may be none, or `None` when both streams have ended. Cancel-safe.
    ///
    /// When both have something, nothing tells which came first. Errors tend to come last, so what
    /// stdout has by then goes first.
    pub async fn read(&mut self) -> Option<(Outlet, &[u8])> {
        let Self {
            stdout,
            stderr,
            overtaking,
        } = self;
        if overtaking.is_none() {
            tokio::select! {
                biased;
                () = stderr.fill(), if stderr.reader.is_some() => *overtaking = Some(BACKLOG_BYTES),
                () = stdout.fill(), if stdout.reader.is_some() => return Some(stdout.last_read()),
                else => return None,
            }
        }
        if let Some(left) = overtaking.as_mut().filter(|left| **left > 0)
            && stdout.fill_if_behind().await
        {
            *left = left.saturating_sub(stdout.whole.max(1));
            return Some(stdout.last_read());
        }
        *overtaking = None;
        Some(stderr.last_read())
    }

    /// Hands the output to `sink` while `work` goes on.
    pub async fn read_during<T>(&mut self, work: impl Future<Output = T>, sink: &impl Sink) -> T {
        let mut work = pin!(work);
        loop {
            let read = async {
                sink.ready().await;
                self.read()
                    .await
                    .map(|(outlet, bytes)| sink.print(outlet, bytes))
            };
            tokio::select! {
                outcome = &mut work => return outcome,
                Some(()) = read => {}
            }
        }
    }

    /// What was read of stderr, and has not had its turn.
    pub fn take_held(&mut self) -> Option<(Outlet, &[u8])> {
        self.overtaking.take().map(|_| self.stderr.last_read())
    }

    pub fn total_bytes(&self) -> usize {
        self.stdout
            .total_bytes
            .saturating_add(self.stderr.total_bytes)
    }

    /// Whether something was printed, and no line is unfinished.
    pub fn is_at_line_end(&self) -> bool {
        let mut last = [self.stdout.last_byte, self.stderr.last_byte]
            .into_iter()
            .flatten()
            .peekable();
        last.peek().is_some() && last.all(|byte| byte == b'\n')
    }

    /// Whether reads go through another thread, and so may take a moment though the text is there.
    pub fn is_threaded(&self) -> bool {
        [&self.stdout, &self.stderr]
            .iter()
            .any(|source| matches!(source.reader, Some(Reader::Threaded(_))))
    }

    /// Discards what is still to come. Closing a pipe would kill a background process at its next
    /// line.
    ///
    /// A `cat` does it, and ends with the last writer. So it costs the server no descriptor, and
    /// the background process outlives the server too.
    pub fn abandon(self) {
        for reader in [self.stdout.reader, self.stderr.reader]
            .into_iter()
            .flatten()
        {
            let drained = reader.descriptor().and_then(|descriptor| {
                rustix::io::ioctl_fionbio(&descriptor, false)?;
                let mut cat = tokio::process::Command::new("cat");
                cat.stdin(descriptor)
                    .stdout(Stdio::null())
                    .stderr(Stdio::null());
                cat.current_dir("/").process_group(0).spawn()
            });
            if let Err(error) = drained {
                tracing::warn!(%error, "the output of a background process was closed");
            }
        }
    }
}

enum Reader {
    Pipe(Receiver),
    /// A pipe that has flooded. The runtime would wake for each small write; a thread reads them in
    /// bulk.
    Threaded(tokio::fs::File),
    Terminal(Pty),
}

impl Reader {
    fn bytes(&mut self) -> &mut (dyn AsyncRead + Send + Unpin) {
        match self {
            Self::Pipe(pipe) => pipe,
            Self::Threaded(file) => file,
            Self::Terminal(pty) => pty,
        }
    }

    fn has_unread(&self) -> bool {
        let unread = match self {
            Self::Pipe(pipe) => rustix::io::ioctl_fionread(pipe),
            Self::Threaded(file) => rustix::io::ioctl_fionread(file),
            Self::Terminal(pty) => rustix::io::ioctl_fionread(pty),
        };
        unread.is_ok_and(|bytes| bytes > 0)
    }

    fn descriptor(self) -> io::Result<OwnedFd> {
        match self {
            Self::Pipe(pipe) => pipe.into_nonblocking_fd(),
            Self::Threaded(file) => file.as_fd().try_clone_to_owned(),
            Self::Terminal(pty) => Ok(pty.into()),
        }
    }

    fn for_flood(self) -> io::Result<Self> {
        let Self::Pipe(pipe) = self else {
            return Ok(self);
        };
        let pipe = pipe.into_blocking_fd()?;
        #[cfg(target_os = "linux")]
        let _ = rustix::pipe::fcntl_setpipe_size(&pipe, 2 * LARGEST_BUFFER);
        Ok(Self::Threaded(std::fs::File::from(pipe).into()))
    }
}

struct Source {
    outlet: Outlet,
    /// `None` after the end.
    reader: Option<Reader>,
    total_bytes: usize,
    last_byte: Option<u8>,
    buffer: Vec<u8>,
    /// How much of the buffer is the last read. The rest begins a character that the next ends.
    whole: usize,
}

impl Source {
    fn new(outlet: Outlet, reader: Option<Reader>) -> Self {
        Self {
            outlet,
            reader,
            total_bytes: 0,
            last_byte: None,
            buffer: Vec::new(),
            whole: 0,
        }
    }

    fn last_read(&self) -> (Outlet, &[u8]) {
        (self.outlet, &self.buffer[..self.whole])
    }

    async fn fill(&mut self) {
        if self.total_bytes > FLOOD_BYTES {
            self.reader = self
                .reader
                .take()
                .and_then(|reader| reader.for_flood().or_log("a flood of output was cut off"));
        }
        let wanted = (self.whole * 4).clamp(FIRST_BUFFER, LARGEST_BUFFER);
        self.buffer.drain(..std::mem::take(&mut self.whole));
        self.buffer.reserve_exact(wanted);
        let Some(reader) = &mut self.reader else {
            return;
        };
        // A pseudo-terminal reports its end as an error.
        if reader.bytes().read_buf(&mut self.buffer).await.unwrap_or(0) == 0 {
            self.reader = None;
        }
        let held = self
            .reader
            .as_ref()
            .map_or(0, |_| unfinished_char(&self.buffer));
        self.whole = self.buffer.len() - held;
        self.total_bytes = self.total_bytes.saturating_add(self.whole);
        self.last_byte = self.buffer.last().copied().or(self.last_byte);
    }

    /// Reads only if something has been printed and not read, and says whether it has.
    async fn fill_if_behind(&mut self) -> bool {
        let Some(reader) = &self.reader else {
            return false;
        };
        if reader.has_unread() {
            self.fill().await;
            return true;
        }
        // A thread may have read it already.
        matches!(reader, Reader::Threaded(_)) && self.fill().now_or_never().is_some()
    }
}
