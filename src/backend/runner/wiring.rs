//! What a command's three streams are connected to.

use std::{
    io,
    os::fd::{AsFd, OwnedFd},
    path::PathBuf,
    process::Stdio,
};

use rustix::termios::{self, LocalModes, OptionalActions, OutputModes, SpecialCodeIndex};
use tokio::net::unix::pipe::{Receiver, Sender};

use super::{pipes::Pipes, process};
use crate::model::{
    limits::{TERMINAL_COLUMNS, TERMINAL_ROWS},
    run::Awaited,
};

#[derive(Clone, Copy, PartialEq)]
pub enum Stdin {
    /// A read ends at once.
    Empty,
    /// A read waits until something is written, or the pipe is closed.
    Pipe,
    /// The terminal, which is then also the controlling one.
    Keys,
}

pub(super) struct Wiring {
    pub pipes: Pipes,
    pub input: Option<Input>,
    /// The child's ends: stdin, stdout and stderr.
    pub ends: [Stdio; 3],
    /// What the system calls its outputs, and its input if that is a pipe.
    pub output_files: Vec<PathBuf>,
    pub input_file: Option<PathBuf>,
}

impl Wiring {
    pub fn open(on_terminal: bool, stdin: Stdin) -> io::Result<Self> {
        let mut keyboard = None;
        let (pipes, stdout, stderr) = if on_terminal {
            let (terminal, end) = open_terminal()?;
            if stdin == Stdin::Keys {
                keyboard = Some((end.try_clone()?, terminal.as_fd().try_clone_to_owned()?));
            }
            (Pipes::of_terminal(terminal), end.try_clone()?, end)
        } else {
            let (stdout, out) = open_pipe()?;
            let (stderr, err) = open_pipe()?;
            (Pipes::of_streams(stdout, stderr), out, err)
        };
        let pipe = (stdin == Stdin::Pipe).then(io::pipe).transpose()?;
        let input_file = pipe.as_ref().and_then(|(end, _)| process::own_file(end));
        let (end, ours) = pipe
            .map(|(end, ours)| (end.into(), ours.into()))
            .or(keyboard)
            .unzip();
        Ok(Self {
            pipes,
            input: ours.map(Input::new).transpose()?,
            output_files: [&stdout, &stderr]
                .into_iter()
                .filter_map(process::own_file)
                .collect(),
            input_file,
            ends: [
                end.map_or_else(Stdio::null, Stdio::from),
                stdout.into(),
                stderr.into(),
            ],
        })
    }
}

fn open_pipe() -> io::Result<(Receiver, OwnedFd)> {
    let (reader, writer) = io::pipe()?;
    rustix::io::ioctl_fionbio(&reader, true)?;
    Ok((
        Receiver::from_owned_fd_unchecked(reader.into())?,
        writer.into(),
    ))
}

fn open_terminal() -> io::Result<(pty_process::Pty, OwnedFd)> {
    let (terminal, end) = pty_process::open().map_err(io::Error::other)?;
    let size = pty_process::Size::new(TERMINAL_ROWS, TERMINAL_COLUMNS);
    terminal.resize(size).map_err(io::Error::other)?;
    let mut settings = termios::tcgetattr(&end)?;
    // Line ends stay as the command wrote them.
    settings.output_modes.remove(OutputModes::OPOST);
    // Erasing takes back a whole character.
    settings.input_modes.insert(termios::InputModes::IUTF8);
    // Nothing could resume a command after Ctrl+Z.
    settings.special_codes[SpecialCodeIndex::VSUSP] = libc::_POSIX_VDISABLE;
    termios::tcsetattr(&end, OptionalActions::Now, &settings)?;
    Ok((terminal, end.as_fd().try_clone_to_owned()?))
}

/// Our end of a command's input. To drop it ends a pipe.
pub struct Input(Sender);

impl Input {
    fn new(ours: OwnedFd) -> io::Result<Self> {
        rustix::io::ioctl_fionbio(&ours, true)?;
        Sender::from_owned_fd_unchecked(ours).map(Self)
    }

    /// Waits while the command does not read.
    pub async fn write(&self, mut bytes: &[u8]) -> io::Result<()> {
        while !bytes.is_empty() {
            self.0.writable().await?;
            match self.0.try_write(bytes) {
                Err(error) if error.kind() == io::ErrorKind::WouldBlock => {}
                written => bytes = &bytes[written?..],
            }
        }
        Ok(())
    }

    /// For a few bytes that are not worth waiting for.
    pub fn write_if_room(&self, bytes: &[u8]) {
        _ = rustix::io::write(&self.0, bytes);
    }

    /// What a command on a terminal is waiting for.
    pub fn awaited(&self) -> Option<Awaited> {
        let modes = termios::tcgetattr(&self.0).ok()?.local_modes;
        match (
            modes.contains(LocalModes::ICANON),
            modes.contains(LocalModes::ECHO),
        ) {
            (true, false) => Some(Awaited::Secret),
            // It takes single keys, as a menu does, and shows them itself.
            (false, _) => Some(Awaited::Answer),
            (true, true) => self.is_being_read().then_some(Awaited::Answer),
        }
    }

    /// Linux lets one process read a terminal at a time, so a read of nothing fails while another
    /// waits.
    #[cfg(target_os = "linux")]
    fn is_being_read(&self) -> bool {
        use rustix::{io, pty};
        let flags = pty::OpenptFlags::RDWR | pty::OpenptFlags::NOCTTY | pty::OpenptFlags::CLOEXEC;
        let read = pty::ioctl_tiocgptpeer(&self.0, flags).and_then(|end| {
            io::ioctl_fionbio(&end, true)?;
            io::read(&end, &mut [0; 0])
        });
        read == Err(io::Errno::AGAIN)
    }

    #[cfg(not(target_os = "linux"))]
    fn is_being_read(&self) -> bool {
        false
    }
}
