//! The pieces that a log is made of.

use crate::model::{log::Stream, wording};

/// What a command prints to. The numbers are stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outlet {
    Stdout = 0,
    Stderr = 1,
    /// One terminal for both streams.
    Terminal = 2,
}

impl Outlet {
    pub const ALL: [Self; 3] = [Self::Stdout, Self::Stderr, Self::Terminal];

    /// The stream that it counts as.
    pub fn stream(self) -> Stream {
        match self {
            Self::Stdout | Self::Terminal => Stream::Stdout,
            Self::Stderr => Stream::Stderr,
        }
    }
}

/// Bytes of one stream, as they were printed. If they are text, they hold whole characters.
#[derive(Clone, Debug, PartialEq)]
pub struct Chunk {
    pub outlet: Outlet,
    /// How many bytes the run printed, on both streams, before these.
    pub at: u64,
    /// How many bytes of this stream were left out just before these.
    pub omitted: u64,
    pub bytes: Vec<u8>,
}

impl Chunk {
    pub fn new(outlet: Outlet, at: u64, bytes: impl Into<Vec<u8>>) -> Self {
        Self {
            outlet,
            at,
            omitted: 0,
            bytes: bytes.into(),
        }
    }

    pub fn stream(&self) -> Stream {
        self.outlet.stream()
    }

    pub fn end(&self) -> u64 {
        self.at + self.bytes.len() as u64
    }

    pub fn gap_notice(&self) -> Option<String> {
        (self.omitted > 0).then(|| format!("[… {} bytes omitted …]", wording::number(self.omitted)))
    }

    /// The bytes, after a line that says what was left out before them.
    pub fn into_marked(self) -> Vec<u8> {
        match self.gap_notice() {
            Some(notice) => [format!("\n{notice}\n").into_bytes(), self.bytes].concat(),
            None => self.bytes,
        }
    }
}

fn is_inside_char(bytes: &[u8], at: usize) -> bool {
    bytes.get(at).is_some_and(|byte| byte & 0xc0 == 0x80)
}

/// As `str::floor_char_boundary`, for bytes that may not be text.
pub fn floor_boundary(bytes: &[u8], at: usize) -> usize {
    let at = at.min(bytes.len());
    let mut near = (0..=at).rev().take(char::MAX_LEN_UTF8);
    near.find(|&at| !is_inside_char(bytes, at)).unwrap_or(at)
}

pub fn ceil_boundary(bytes: &[u8], at: usize) -> usize {
    let at = at.min(bytes.len());
    let mut near = (at..).take(char::MAX_LEN_UTF8);
    near.find(|&at| at == 0 || !is_inside_char(bytes, at))
        .unwrap_or(at)
}

/// How many bytes at the end of a read are the start of a character that the next may complete.
pub fn unfinished_char(read: &[u8]) -> usize {
    let last = &read[floor_boundary(read, read.len().saturating_sub(1))..];
    match str::from_utf8(last) {
        Err(error) if error.error_len().is_none() => last.len() - error.valid_up_to(),
        _ => 0,
    }
}
