//! The module's time, and the stamps that put the writes of one server in order.
//!
//! A [`Keeper`] compares the wall clock with a steady clock every 10 ms. What it decides is copied to
//! atomics, so that a usual call costs one read of the steady clock and an addition. The test clock
//! stands for the ordinary passing of time, so it bypasses the keeper.

mod keeper;

use std::sync::atomic::{AtomicBool, AtomicI64, Ordering::Relaxed};
use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};

use jiff::SignedDuration;
use redis_module::raw;

use self::keeper::{Event, Keeper, Reading};
use super::config;
use super::context::warn;
use crate::engine::value::Time;
use crate::engine::write::Clock;

const CHECK_INTERVAL_MICROS: i64 = 10_000;

static KEEPER: LazyLock<Mutex<Keeper>> = LazyLock::new(|| Mutex::new(Keeper::new(read_both())));
/// When, by the steady clock, the wall clock is next read.
static NEXT_CHECK: AtomicI64 = AtomicI64::new(0);
static OFFSET: AtomicI64 = AtomicI64::new(0);
static WALL_LEAD: AtomicI64 = AtomicI64::new(0);
static DOUBT: AtomicI64 = AtomicI64::new(0);
/// Set once a board has been seen to arrive in another way than by loading.
static HAS_LOADED: AtomicBool = AtomicBool::new(false);
static LAST_STAMP: AtomicI64 = AtomicI64::new(0);

#[inline]
pub fn now() -> Time {
    if let frozen @ 1.. = config::TEST_CLOCK.get() {
        return Time(frozen as i64);
    }
    let mut steady = read(libc::CLOCK_BOOTTIME);
    if steady >= NEXT_CHECK.load(Relaxed) {
        steady = check();
    }
    Time(steady + OFFSET.load(Relaxed))
}

/// The latest time that an event may claim, given the result of [`now`]. It follows a leap of the
/// wall clock at once, since the leap may be right, and events would then be rejected for an hour.
pub fn horizon(now: Time) -> Time {
    Time(now.0 + WALL_LEAD.load(Relaxed)).horizon()
}

/// The time by which periods are dropped and sealed for good, given the result of [`now`]. It lags
/// only soon after start-up, when the clock may have leaped while the server was down.
pub fn settled(now: Time) -> Time {
    Time(now.0 - DOUBT.load(Relaxed))
}

pub fn at(now: Time) -> Clock {
    Clock { now, settled: settled(now), last_stamp: Time(LAST_STAMP.load(Relaxed)) }
}

/// Makes later stamps follow a board's, whether it was written here, replicated or loaded. A board
/// that is far ahead, such as one from a machine with a wrong clock, keeps its stamps to itself.
pub fn observe(stamp: Time, now: Time) {
    if stamp <= now.horizon() {
        advance(stamp);
    }
    if !HAS_LOADED.load(Relaxed) {
        note_if_loading(stamp);
    }
}

/// Notes a stamp that follows from the server's own, however far the clock has stepped back.
pub fn advance(stamp: Time) {
    LAST_STAMP.store(stamp.0.max(LAST_STAMP.load(Relaxed)), Relaxed);
}

/// Has the keeper judge the wall clock, and returns the steady time at which it did. A change of a
/// setting calls this too, so that a patience of 0 takes effect even if no command follows it.
#[cold]
pub(super) fn check() -> i64 {
    let (mut keeper, reading) = (keeper(), read_both());
    let patience = config::CLOCK_PATIENCE_SECONDS.get() as i64 * 1_000_000;
    if let Some(event) = keeper.update(reading, patience) {
        warn(&describe(event));
        if matches!(event, Event::StartedAhead(_)) && config::TEST_CLOCK.get() == 0 {
            LAST_STAMP.fetch_min(reading.wall, Relaxed);
        }
    }
    publish(&keeper);
    NEXT_CHECK.store(reading.after + CHECK_INTERVAL_MICROS, Relaxed);
    reading.after
}

#[cold]
fn note_if_loading(stamp: Time) {
    // SAFETY: without a context, the server gives the flags of the server as a whole.
    let flags = unsafe { api!(RedisModule_GetContextFlags)(std::ptr::null_mut()) } as u32;
    if flags & (raw::REDISMODULE_CTX_FLAGS_LOADING | raw::REDISMODULE_CTX_FLAGS_ASYNC_LOADING) == 0
    {
        return HAS_LOADED.store(true, Relaxed);
    }
    let mut keeper = keeper();
    keeper.note_loaded(stamp.0);
    publish(&keeper);
}

fn keeper() -> MutexGuard<'static, Keeper> {
    KEEPER.lock().unwrap_or_else(PoisonError::into_inner)
}

fn publish(keeper: &Keeper) {
    let is_real = config::TEST_CLOCK.get() == 0;
    OFFSET.store(keeper.offset(), Relaxed);
    WALL_LEAD.store(if is_real { keeper.wall_lead() } else { 0 }, Relaxed);
    DOUBT.store(if is_real { keeper.doubt() } else { 0 }, Relaxed);
}

fn describe(event: Event) -> String {
    let span =
        |micros: i64| format!("{:#}", SignedDuration::from_secs((micros + 500_000) / 1_000_000));
    match event {
        Event::Leaped(lead) => format!(
            "the system clock has leaped {} ahead; boards will not follow until that has lasted {} \
             seconds. If the clock is right, set rankboard.clock-patience to 0 and then back",
            span(lead),
            config::CLOCK_PATIENCE_SECONDS.get()
        ),
        Event::Accepted(step) => {
            format!("the system clock's leap is accepted; boards have moved {} ahead", span(step))
        }
        Event::PutRight => "the system clock is put right; boards never followed its leap".into(),
        Event::SteppedBack(step) | Event::StartedAhead(step) => {
            format!("the system clock has stepped {} back; boards follow it", span(step))
        }
    }
}

/// `CLOCK_BOOTTIME` is the steady clock because it goes on while the machine is suspended.
fn read_both() -> Reading {
    let before = read(libc::CLOCK_BOOTTIME);
    // Every server but Redis 7.0 gives its own wall clock. That one is preferred because libfaketime
    // cannot reach into a module on Valkey, which binds a module's calls straight to the C library.
    // SAFETY: the API is bound before the first call, and this function takes no arguments.
    let wall = unsafe { raw::RedisModule_Microseconds.map(|micros| micros()) };
    let wall = wall.unwrap_or_else(|| read(libc::CLOCK_REALTIME));
    let after = read(libc::CLOCK_BOOTTIME);
    Reading { before, wall, after }
}

/// In microseconds. Linux keeps its wall clock between 1970 and 2262, so that is a valid [`Time`].
#[inline]
fn read(clock: libc::clockid_t) -> i64 {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: the call only fills `time`. It cannot fail, as Linux has had both clocks since 2.6.39.
    unsafe { libc::clock_gettime(clock, &mut time) };
    time.tv_sec * 1_000_000 + i64::from(time.tv_nsec as u32 / 1000)
}
