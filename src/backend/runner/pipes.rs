//! The two streams that a command prints to: pipes, or pseudo-terminals.

use std::{
    io,
    os::fd::{AsFd, OwnedFd},
    pin::pin,
    process::Stdio,
};

use pty_process::Pty;
use tokio::{
    io::{AsyncRead, AsyncReadExt},
    net::unix::pipe::Receiver,
};

use crate::backend::logging::OrLog;
use crate::{backend::output::Decoder, model::log::Stream};

/// Most commands print little, so a source starts small and grows when a read fills it.
const FIRST_BUFFER: usize = 4096;
const LARGEST_BUFFER: usize = 131_072;
const FLOOD_BYTES: usize = 4_000_000;

pub struct Pipes {
    stdout: Source,
    stderr: Source,
}

impl Pipes {
    /// Also gives the ends that the child writes its stdout and stderr to.
    pub fn open(terminal: bool) -> io::Result<(Self, [OwnedFd; 2])> {
        let (stdout, out) = Source::open(terminal)?;
        let (stderr, err) = Source::open(terminal)?;
        Ok((Self { stdout, stderr }, [out, err]))
    }

    /// The next text, which may be empty, or `None` when both streams have ended. Cancel-safe.
    ///
    /// When both have something, nothing tells which came first. Errors tend to come last, so
    /// stdout goes first, unless it is a flood that would keep stderr waiting.
    pub async fn read(&mut self) -> Option<(Stream, &str)> {
        let flooding = self.stdout.buffer.len() >= FIRST_BUFFER;
        let mut order = [
            (Stream::Stdout, &mut self.stdout),
            (Stream::Stderr, &mut self.stderr),
        ];
        order.rotate_left(usize::from(flooding));
        let [(first, a), (second, b)] = order;
        tokio::select! {
            biased;
            text = a.read(), if a.reader.is_some() => Some((first, text)),
            text = b.read(), if b.reader.is_some() => Some((second, text)),
            else => None,
        }
    }

    /// Hands the output to `print` while `work` goes on.
    pub async fn read_during<T>(
        &mut self,
        work: impl Future<Output = T>,
        print: &mut impl FnMut(Stream, &str),
    ) -> T {
        let mut work = pin!(work);
        loop {
            tokio::select! {
                outcome = &mut work => return outcome,
                Some((stream, text)) = self.read() => print(stream, text),
            }
        }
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
    /// `None` after the end.
    reader: Option<Reader>,
    total_bytes: usize,
    last_byte: Option<u8>,
    buffer: Vec<u8>,
    decoder: Decoder,
}

impl Source {
    /// A pseudo-terminal here is never the child's controlling terminal, so nothing can wait for
    /// input on it.
    fn open(terminal: bool) -> io::Result<(Self, OwnedFd)> {
        let (reader, writer) = if terminal {
            let (pty, pts) = pty_process::open().map_err(io::Error::other)?;
            pty.resize(pty_process::Size::new(40, 120))
                .map_err(io::Error::other)?;
            // Line ends stay as the command wrote them.
            let mut settings = rustix::termios::tcgetattr(&pts)?;
            settings
                .output_modes
                .remove(rustix::termios::OutputModes::OPOST);
            rustix::termios::tcsetattr(&pts, rustix::termios::OptionalActions::Now, &settings)?;
            (Reader::Terminal(pty), pts.as_fd().try_clone_to_owned()?)
        } else {
            let (reader, writer) = io::pipe()?;
            rustix::io::ioctl_fionbio(&reader, true)?;
            (
                Reader::Pipe(Receiver::from_owned_fd_unchecked(reader.into())?),
                writer.into(),
            )
        };
        let buffer = Vec::with_capacity(FIRST_BUFFER);
        Ok((
            Self {
                reader: Some(reader),
                total_bytes: 0,
                last_byte: None,
                buffer,
                decoder: Decoder::default(),
            },
            writer,
        ))
    }

    async fn read(&mut self) -> &str {
        self.total_bytes = self.total_bytes.saturating_add(self.buffer.len());
        if self.total_bytes > FLOOD_BYTES {
            self.reader = self
                .reader
                .take()
                .and_then(|reader| reader.for_flood().or_log("a flood of output was cut off"));
        }
        let wanted = (self.buffer.len() * 4).min(LARGEST_BUFFER);
        self.buffer.clear();
        self.buffer.reserve_exact(wanted);
        // A pseudo-terminal reports its end as an error.
        if let Some(reader) = &mut self.reader
            && reader.bytes().read_buf(&mut self.buffer).await.unwrap_or(0) == 0
        {
            self.reader = None;
        }
        self.last_byte = self.buffer.last().copied().or(self.last_byte);
        self.decoder.decode(&self.buffer)
    }
}
