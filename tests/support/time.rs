//! Instants written as text, and waiting for a condition.

use std::thread::sleep;
use std::time::{Duration, Instant};

/// Long enough for a loaded machine: it only decides how soon a broken test gives up.
pub const PATIENCE: Duration = Duration::from_secs(240);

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

/// It looks less often as the wait goes on, so that waiting leaves the processor to other tests.
#[track_caller]
pub fn wait_until(what: &str, mut holds: impl FnMut() -> bool) {
    let started = Instant::now();
    while !holds() {
        let waited = started.elapsed();
        assert!(waited < PATIENCE, "gave up waiting until {what}");
        sleep((waited / 8).clamp(Duration::from_millis(1), Duration::from_millis(25)));
    }
}
