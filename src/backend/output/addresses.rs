//! Finds the addresses on this machine or its network that a dev server prints.

use std::sync::LazyLock;

use bstr::ByteSlice;
use regex::{Captures, Regex};

use super::{Cursor, Reader, plain_lines};

/// A server has said where it is by the time that it has printed this much.
const GIVE_UP_BYTES: u64 = 8_000_000;
/// How much of an unfinished line is read again.
const LINE_BYTES: u64 = 4096;
const MOST: usize = 10;
/// More are the requests in its log.
const MOST_FOR_A_PORT: usize = 4;

static ADDRESS: LazyLock<Regex> = LazyLock::new(|| {
    let own = r"(?:[a-z0-9-]+\.)*localhost|127(?:\.\d+){3}|0\.0\.0\.0|\[::1?\]";
    let network = r"(?:10\.\d+|192\.168|172\.(?:1[6-9]|2\d|3[01]))\.\d+\.\d+";
    let path = r"[/?#][!#-&(-;=?-\[\]_a-z|~]*";
    let address = format!(
        r"(?<scheme>https?://)?(?<host>{own}|(?<network>{network}))(?::(?<port>\d+))?(?<path>{path})?"
    );
    // Nothing around it may make it another host, as in `localhost.example.com` and
    // `localhost@example.com`, or another protocol's, as in `postgres://localhost:5432`.
    Regex::new(&format!(
        r"(?:^|[^A-Za-z0-9@./_-])(?<whole>{address})(?:$|[^A-Za-z0-9@.:-]|[.:]+(?:$|[ \t]))"
    ))
    .expect("a valid pattern")
});

#[derive(Clone, PartialEq)]
pub struct Address {
    pub url: String,
    pub port: u16,
}

impl Address {
    fn all_in(line: &str) -> impl Iterator<Item = Self> {
        let mut from = 0;
        let matches = std::iter::from_fn(move || {
            let found = ADDRESS.captures_at(line, from)?;
            // The character after one may be the character before the next.
            from = found.name("whole")?.end();
            Some(found)
        });
        matches.filter_map(|found| Self::of(&found))
    }

    fn of(found: &Captures) -> Option<Self> {
        let group = |name| found.name(name).map(|text| text.as_str());
        let port = match (group("scheme"), group("port")) {
            // With no scheme, it is more likely a client's address in a log.
            (None, _) if group("network").is_some() => return None,
            (_, Some(port)) => port.parse().ok()?,
            (Some("https://"), None) => 443,
            (scheme, None) => scheme.map(|_| 80)?,
        };
        let name = group("host").filter(|host| !["0.0.0.0", "[::]"].contains(host));
        let mut path = group("path")
            .unwrap_or_default()
            .trim_end_matches(['.', ',', ';', ':', '!', '|']);
        for (open, close) in [('(', ')'), ('[', ']')] {
            path = path
                .strip_suffix(close)
                .filter(|rest| !rest.contains(open))
                .unwrap_or(path);
        }
        let url = [
            group("scheme").unwrap_or("http://"),
            name.unwrap_or("localhost"),
            &group("port").map_or_default(|port| format!(":{port}")),
            path,
        ];
        Some(Self {
            url: url.concat(),
            port,
        })
    }
}

#[derive(Default)]
pub struct AddressFinder {
    /// Where to read from next: the start of the line that is not finished yet.
    pub cursor: Cursor,
    /// Those on finished lines. One on an unfinished line may still grow.
    settled: Vec<Address>,
}

impl AddressFinder {
    pub fn is_done(&self) -> bool {
        self.settled.len() >= MOST || self.cursor.at > GIVE_UP_BYTES
    }

    /// All that it has found so far, in the order printed.
    pub fn read(&mut self, mut log: Reader) -> Vec<Address> {
        let mut is_unfinished = false;
        let log = std::iter::from_fn(|| {
            let before = log.cursor;
            let chunk = log
                .next()
                .filter(|chunk| chunk.at <= GIVE_UP_BYTES + LINE_BYTES)?;
            let line_start = chunk
                .bytes
                .rfind_byte(b'\n')
                .map_or(self.cursor.at, |end| chunk.at + end as u64 + 1);
            let from = line_start.max(chunk.end().saturating_sub(LINE_BYTES));
            if from >= chunk.at {
                self.cursor = before;
            }
            self.cursor.at = from;
            is_unfinished = from < chunk.end();
            Some(chunk)
        });
        let mut found = self.settled.clone();
        let mut before_last_line = found.len();
        plain_lines(log, |line| {
            before_last_line = found.len();
            for address in Address::all_in(line) {
                let on_port = found
                    .iter()
                    .filter(|other| other.port == address.port)
                    .count();
                if found.len() < MOST && on_port < MOST_FOR_A_PORT && !found.contains(&address) {
                    found.push(address);
                }
            }
        });
        self.settled = found[..if is_unfinished {
            before_last_line
        } else {
            found.len()
        }]
            .to_vec();
        found
    }
}
