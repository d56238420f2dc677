//! What the tests share: a scratch folder, a server in it, and a client for that server.

mod client;
mod namespace;
mod scratch;
mod server;
mod streams;
mod terminal;

use std::{
    fmt::Debug,
    thread::sleep,
    time::{Duration, Instant},
};

pub use client::{Client, Reply};
pub use namespace::Namespace;
pub use rustix::process::Signal;
pub use scratch::{Finished, Scratch, finish, signal};
pub use serde_json::{Value, json};
pub use server::TestServer;
pub use terminal::Terminal;

/// Long enough for a busy machine. Only a test that fails waits it out.
pub const PATIENCE: Duration = Duration::from_secs(30);
/// Tells "at once" from "waited for something that takes minutes", and no more than that.
pub const AT_ONCE: Duration = Duration::from_secs(10);

/// A command that runs until the test makes the file `go`.
pub const GATE: &str = "until [ -e go ]; do sleep .02; done";

#[track_caller]
pub fn wait_for<T>(what: &str, look: impl FnMut() -> Option<T>) -> T {
    wait_within(PATIENCE, what, look)
}

#[track_caller]
pub fn wait_within<T>(limit: Duration, what: &str, mut look: impl FnMut() -> Option<T>) -> T {
    let started = Instant::now();
    loop {
        if let Some(found) = look() {
            return found;
        }
        assert!(started.elapsed() < limit, "gave up waiting for {what}");
        sleep((started.elapsed() / 10).clamp(Duration::from_millis(5), Duration::from_millis(200)));
    }
}

#[track_caller]
pub fn wait_until(what: &str, mut holds: impl FnMut() -> bool) {
    wait_for(what, || holds().then_some(()));
}

#[track_caller]
pub fn at_once<T>(work: impl FnOnce() -> T) -> T {
    let started = Instant::now();
    let outcome = work();
    assert!(
        started.elapsed() < AT_ONCE,
        "it took {:?}",
        started.elapsed()
    );
    outcome
}

/// For a test that opens hundreds of connections.
pub fn allow_many_files() {
    let mut files = rustix::process::getrlimit(rustix::process::Resource::Nofile);
    files.current = files.maximum.or(files.current);
    rustix::process::setrlimit(rustix::process::Resource::Nofile, files).unwrap();
}

pub trait Json {
    fn text(&self) -> &str;
    fn items(&self) -> &[Value];
    /// One field of each item of an array.
    fn each(&self, field: &str) -> Vec<Value>;
    /// Asserts that every field of `expected` is here, at any depth. Other fields may be too.
    fn has(&self, expected: Value) -> &Self;
}

impl Json for Value {
    #[track_caller]
    fn text(&self) -> &str {
        let Value::String(text) = self else {
            panic!("not a string: {}", brief(self))
        };
        text
    }

    #[track_caller]
    fn items(&self) -> &[Value] {
        let Value::Array(items) = self else {
            panic!("not an array: {}", brief(self))
        };
        items
    }

    #[track_caller]
    fn each(&self, field: &str) -> Vec<Value> {
        self.items()
            .iter()
            .map(|item| item[field].clone())
            .collect()
    }

    #[track_caller]
    fn has(&self, expected: Value) -> &Self {
        assert!(
            covers(self, &expected),
            "expected {}\nin {}",
            brief(&expected),
            brief(self)
        );
        self
    }
}

pub fn covers(actual: &Value, expected: &Value) -> bool {
    match (actual, expected) {
        (Value::Object(_), Value::Object(fields)) => fields
            .iter()
            .all(|(key, value)| covers(&actual[key], value)),
        (Value::Array(actual), Value::Array(expected)) => {
            actual.len() == expected.len() && actual.iter().zip(expected).all(|(a, b)| covers(a, b))
        }
        _ => actual == expected,
    }
}

#[track_caller]
pub fn assert_contains(text: &str, part: &str) {
    assert!(text.contains(part), "{part:?} is not in {}", brief(&text));
}

#[track_caller]
pub fn assert_lacks(text: &str, part: &str) {
    assert!(!text.contains(part), "{part:?} is in {}", brief(&text));
}

fn brief(value: &impl Debug) -> String {
    format!("{value:?}").chars().take(3000).collect()
}
