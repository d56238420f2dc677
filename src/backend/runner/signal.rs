//! The names of the signals that programs die of. Their numbers differ between systems.

const NAMES: [(i32, &str); 14] = [
    (libc::SIGHUP, "SIGHUP"),
    (libc::SIGINT, "SIGINT"),
    (libc::SIGQUIT, "SIGQUIT"),
    (libc::SIGILL, "SIGILL"),
    (libc::SIGTRAP, "SIGTRAP"),
    (libc::SIGABRT, "SIGABRT"),
    (libc::SIGBUS, "SIGBUS"),
    (libc::SIGFPE, "SIGFPE"),
    (libc::SIGKILL, "SIGKILL"),
    (libc::SIGSEGV, "SIGSEGV"),
    (libc::SIGPIPE, "SIGPIPE"),
    (libc::SIGALRM, "SIGALRM"),
    (libc::SIGTERM, "SIGTERM"),
    (libc::SIGXCPU, "SIGXCPU"),
];
/// A shell adds this to a signal's number to make an exit code.
const SHELLS_OFFSET: i32 = 128;

fn known(number: i32) -> Option<&'static str> {
    NAMES
        .iter()
        .find(|(own, _)| *own == number)
        .map(|(_, name)| *name)
}

pub(super) fn name(number: i32) -> String {
    known(number).map_or_else(|| format!("signal {number}"), String::from)
}

/// git exits with 129 for a wrong option, and 130 follows a Ctrl+C that the person knows of.
pub(super) fn behind_exit_code(code: i32) -> Option<&'static str> {
    known(code - SHELLS_OFFSET).filter(|_| code > 130)
}

/// What a shell would exit with after the signal of this `name`.
pub fn exit_code(name: &str) -> Option<i32> {
    (1..SHELLS_OFFSET)
        .find(|&number| self::name(number) == name)
        .map(|number| SHELLS_OFFSET + number)
}
