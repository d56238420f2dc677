//! The time of day, in the two forms that the wire format uses.

use std::time::Duration;

use jiff::Timestamp;

pub fn now_ms() -> u64 {
    Timestamp::now().as_millisecond().unsigned_abs()
}

pub fn now_rfc3339() -> String {
    format!("{:.3}", Timestamp::now())
}

pub fn millis(duration: Duration) -> u64 {
    u64::try_from(duration.as_millis()).unwrap_or(u64::MAX)
}
