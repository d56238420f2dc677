//! The two streams that a command prints to: pipes, or pseudo-terminals.

use std::{
    io,
    os::fd::{AsFd, OwnedFd},
};

use tokio::io::{AsyncRead, AsyncReadExt};

use crate::{backend::output::Decoder, model::log::Stream};

/// Most commands print little, so a source starts small and grows when a read fills it.
const FIRST_BUFFER: usize = 4096;
const LARGEST_BUFFER: usize = 65_536;

pub struct Pipes {
    stdout: Source,
    stderr: Source,
}

impl Pipes {
    /// Also gives the ends that the child writes its stdout and stderr to.
    pub fn open(terminal: bool) -> io::Result<(Self, [OwnedFd; 2])> {
        let ((stdout, out), (stderr, err)) = (Source::open(terminal)?, Source::open(terminal)?);
        Ok((Self { stdout, stderr }, [out, err]))
    }

    /// The next text, which may be empty, or `None` when both streams have ended. Cancel-safe.
    ///
    /// When both have something, nothing tells which came first. Errors tend to come last, so stdout
    /// goes first, unless it is a flood that would keep stderr waiting.
    pub async fn read(&mut self) -> Option<(Stream, &str)> {
        let flooding = self.stdout.buffer.len() >= FIRST_BUFFER;
        let mut order = [(Stream::Stdout, &mut self.stdout), (Stream::Stderr, &mut self.stderr)];
        order.rotate_left(usize::from(flooding));
        let [(first, a), (second, b)] = order;
        tokio::select! {
            biased;
            text = a.read(), if a.reader.is_some() => Some((first, text)),
            text = b.read(), if b.reader.is_some() => Some((second, text)),
            else => None,
        }
    }

    /// Discards what is still to come. Closing a pipe would kill a background process at its next line.
    pub fn abandon(self) {
        for mut reader in [self.stdout.reader, self.stderr.reader].into_iter().flatten() {
            tokio::spawn(async move { tokio::io::copy(&mut reader, &mut tokio::io::sink()).await });
        }
    }
}

struct Source {
    /// `None` after the end.
    reader: Option<Box<dyn AsyncRead + Send + Unpin>>,
    buffer: Vec<u8>,
    decoder: Decoder,
}

impl Source {
    /// A pseudo-terminal here is never the child's controlling terminal, so nothing can wait for input on it.
    fn open(terminal: bool) -> io::Result<(Self, OwnedFd)> {
        let (reader, writer): (Box<dyn AsyncRead + Send + Unpin>, _) = if terminal {
            let (pty, pts) = pty_process::open().map_err(io::Error::other)?;
            pty.resize(pty_process::Size::new(40, 120)).map_err(io::Error::other)?;
            // Line ends stay as the command wrote them.
            let mut settings = rustix::termios::tcgetattr(&pts)?;
            settings.output_modes.remove(rustix::termios::OutputModes::OPOST);
            rustix::termios::tcsetattr(&pts, rustix::termios::OptionalActions::Now, &settings)?;
            (Box::new(pty), pts.as_fd().try_clone_to_owned()?)
        } else {
            let (reader, writer) = io::pipe()?;
            rustix::io::ioctl_fionbio(&reader, true)?;
            (
                Box::new(tokio::net::unix::pipe::Receiver::from_owned_fd_unchecked(reader.into())?),
                writer.into(),
            )
        };
        Ok((
            Self {
                reader: Some(reader),
                buffer: Vec::with_capacity(FIRST_BUFFER),
                decoder: Decoder::default(),
            },
            writer,
        ))
    }

    async fn read(&mut self) -> &str {
        let wanted = (self.buffer.len() * 4).min(LARGEST_BUFFER);
        self.buffer.clear();
        self.buffer.reserve_exact(wanted);
        // A pseudo-terminal reports its end as an error.
        if let Some(reader) = &mut self.reader
            && reader.read_buf(&mut self.buffer).await.unwrap_or(0) == 0
        {
            self.reader = None;
        }
        self.decoder.decode(&self.buffer)
    }
}
