//! The clock, and the stamps that put the writes of one server in order.

use std::sync::atomic::{AtomicI64, Ordering::Relaxed};
use std::time::SystemTime;

use super::config;
use crate::engine::board::Clock;
use crate::engine::value::Time;

/// A board whose stamps are further ahead than this, such as one restored from a machine with a
/// wrong clock, keeps them to itself. The lead covers a clock that was set to the wrong zone.
const LEAD_MILLIS: u64 = 25 * 3_600_000;

static LAST_STAMP: AtomicI64 = AtomicI64::new(0);

pub fn now() -> Time {
    let micros = match config::TEST_CLOCK.get() {
        0 => SystemTime::UNIX_EPOCH
            .elapsed()
            .map_or(0, |age| age.as_secs() * 1_000_000 + u64::from(age.subsec_micros())),
        frozen => frozen,
    };
    Time(micros as i64).min(Time::MAX)
}

/// The latest time that an event may claim, given the result of [`now`].
pub fn horizon(now: Time) -> Time {
    now.horizon()
}

/// The time by which periods are dropped and sealed for good, given the result of [`now`].
pub fn settled(now: Time) -> Time {
    now
}

pub fn at(now: Time) -> Clock {
    Clock { now, settled: settled(now), last_stamp: Time(LAST_STAMP.load(Relaxed)) }
}

/// Makes later stamps follow a board's, whether it was written here, replicated or loaded.
pub fn observe(stamp: Time, now: Time) {
    if stamp <= now.plus_millis(LEAD_MILLIS) {
        advance(stamp);
    }
}

/// Notes a stamp that follows from the server's own, however far the clock has stepped back.
pub fn advance(stamp: Time) {
    LAST_STAMP.store(stamp.0.max(LAST_STAMP.load(Relaxed)), Relaxed);
}
