//! Instants written as text, and waiting for a condition.

use std::thread::sleep;
use std::time::{Duration, Instant};

/// Long enough for a loaded machine: it only decides how soon a broken test gives up.
pub(super) const PATIENCE: Duration = Duration::from_secs(120);

/// Unix microseconds of an instant such as `2026-03-09T04:00Z` or `2026-03-09T00:00-04:00`.
#[track_caller]
pub fn micros(instant: &str) -> i64 {
    match instant.parse::<jiff::Timestamp>() {
        Ok(time) => time.as_microsecond(),
        Err(error) => panic!("{instant} is not an instant: {error}"),
    }
}

/// Unix microseconds in the form that commands take and give: plain decimal milliseconds.
pub fn millis(micros: i64) -> String {
    let text = format!("{}.{:03}", micros / 1000, micros % 1000);
    text.trim_end_matches('0').trim_end_matches('.').to_owned()
}

#[track_caller]
pub fn wait_until(what: &str, mut holds: impl FnMut() -> bool) {
    let deadline = Instant::now() + PATIENCE;
    while !holds() {
        assert!(Instant::now() < deadline, "gave up waiting until {what}");
        sleep(Duration::from_millis(5));
    }
}
