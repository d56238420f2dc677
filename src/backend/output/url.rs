//! Finds the first address on this machine that a dev server prints.

use std::sync::LazyLock;

use regex::Regex;

use super::{Cursor, Reader, plain_lines};

/// A command that has printed this much with no URL is taken to be no server.
const GIVE_UP_BYTES: u64 = 8_000_000;

/// How much of an unfinished line is read again.
const LINE_BYTES: u64 = 4096;

static URL: LazyLock<Regex> = LazyLock::new(|| {
    let host = r"(localhost|127(\.[0-9]+){3}|0\.0\.0\.0|\[::1?\])";
    let url = format!(r"https?://{host}(:[0-9]+)?(/[A-Za-z0-9/?=&%#._~-]*)?");
    // What follows must not make it another host, as in `localhost.example.com` or
    // `localhost@example.com`.
    Regex::new(&format!(r"({url})($|[^A-Za-z0-9@.:-]|[.:]($|[ \t]))")).expect("a valid pattern")
});

#[derive(Default)]
pub struct UrlFinder {
    /// Where to read from next: the start of the line that is not finished yet.
    pub cursor: Cursor,
    /// An address on an unfinished line may still grow. One on a finished line is final.
    pub is_done: bool,
}

impl UrlFinder {
    pub fn read(&mut self, mut log: Reader) -> Option<String> {
        let mut finished_lines = 0;
        let mut line_number = 0;
        let mut found = None;
        let log = std::iter::from_fn(|| {
            let before = log.cursor;
            let chunk = log.next()?;
            let line_start = chunk
                .text
                .rfind('\n')
                .map_or(self.cursor.at, |end| chunk.at + end as u64 + 1);
            let from = line_start.max(chunk.end().saturating_sub(LINE_BYTES));
            self.cursor = if from >= chunk.at {
                before
            } else {
                self.cursor
            };
            self.cursor.at = from;
            finished_lines += chunk.text.matches('\n').count();
            Some(chunk)
        });
        plain_lines(log, |line| {
            if found.is_none() {
                line_number += 1;
                found = URL
                    .captures(line)
                    .map(|url| url[1].trim_end_matches('.').to_owned());
            }
        });
        self.is_done =
            (found.is_some() && line_number <= finished_lines) || self.cursor.at > GIVE_UP_BYTES;
        found.map(|url| {
            url.replacen("//0.0.0.0", "//localhost", 1)
                .replacen("//[::]", "//localhost", 1)
        })
    }
}
