//! `CONFIG GET rankboard.*`. No setting affects what a replicated write does, so replicas may differ
//! in them.

use std::ffi::{CStr, c_char, c_int, c_longlong, c_void};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

use redis_module::raw::{self, RedisModuleString};

use super::{Ctx, OK};
use crate::engine::value::Time;
use crate::limits;

/// Called after any setting has changed.
static ON_CHANGE: OnceLock<[fn(); 2]> = OnceLock::new();

pub struct Setting {
    name: &'static CStr,
    value: AtomicU64,
    range: [i64; 2],
    flags: u32,
}

pub static MAX_REPLY_ROWS: Setting =
    Setting::new(c"max-reply-rows", 10_000, [1, limits::REPLY_ROWS as i64]);
pub static CLUSTER_TIMEOUT_MS: Setting = Setting::new(c"cluster-timeout", 1000, [1, 3_600_000]);
/// What the reads that wait for other nodes may hold in all.
pub static CLUSTER_MEMORY: Setting = Setting {
    flags: raw::REDISMODULE_CONFIG_MEMORY,
    ..Setting::new(c"cluster-memory", 8 << 20, [1 << 20, 1 << 40])
};
pub static REPLY_CACHE_BYTES: Setting = Setting {
    flags: raw::REDISMODULE_CONFIG_MEMORY,
    ..Setting::new(c"reply-cache-bytes", 4 << 20, [0, 1 << 30])
};
/// How long a leap of the wall clock must last before the module follows it.
pub static CLOCK_PATIENCE_SECONDS: Setting = Setting::new(c"clock-patience", 3600, [0, 7 * 86_400]);
/// Unix microseconds at which the clock stands still, or 0. A leap of the clock drops periods, so
/// this exists only if the module is loaded with the argument `test-clock`.
pub static TEST_CLOCK: Setting = Setting::new(c"test-clock", 0, [0, Time::MAX.0]);

impl Setting {
    const fn new(name: &'static CStr, default: u64, range: [i64; 2]) -> Self {
        Self { name, value: AtomicU64::new(default), range, flags: raw::REDISMODULE_CONFIG_DEFAULT }
    }

    pub fn get(&self) -> u64 {
        self.value.load(Relaxed)
    }

    fn register(&'static self, ctx: Ctx) -> bool {
        unsafe extern "C" fn get(_: *const c_char, setting: *mut c_void) -> c_longlong {
            // SAFETY: this is the static that was registered below.
            unsafe { &*setting.cast::<Setting>() }.get() as c_longlong
        }
        unsafe extern "C" fn set(
            _: *const c_char,
            value: c_longlong,
            setting: *mut c_void,
            _: *mut *mut RedisModuleString,
        ) -> c_int {
            // SAFETY: as in `get`.
            unsafe { &*setting.cast::<Setting>() }.value.store(value as u64, Relaxed);
            ON_CHANGE.get().into_iter().flatten().for_each(|on_change| on_change());
            OK
        }
        let (name, default, [min, max]) =
            (self.name.as_ptr(), self.get() as c_longlong, self.range);
        let setting = std::ptr::from_ref(self).cast_mut().cast();
        // SAFETY: the context is that of the load, and the name and the setting are static.
        unsafe {
            api!(RedisModule_RegisterNumericConfig)(
                ctx.0,
                name,
                default,
                self.flags,
                min,
                max,
                Some(get),
                Some(set),
                None,
                setting,
            ) == OK
        }
    }
}

static PLAIN_BOARDS: AtomicBool = AtomicBool::new(true);

/// Whether a client's write to a missing key may make a board.
pub(super) fn plain_boards() -> bool {
    PLAIN_BOARDS.load(Relaxed)
}

fn register_plain_boards(ctx: Ctx) -> bool {
    extern "C" fn get(_: *const c_char, _: *mut c_void) -> c_int {
        plain_boards().into()
    }
    extern "C" fn set(
        _: *const c_char,
        value: c_int,
        _: *mut c_void,
        _: *mut *mut RedisModuleString,
    ) -> c_int {
        PLAIN_BOARDS.store(value != 0, Relaxed);
        OK
    }
    let (name, flags) = (c"plain-boards".as_ptr(), raw::REDISMODULE_CONFIG_DEFAULT);
    // SAFETY: the context is that of the load, and the name is static.
    unsafe {
        api!(RedisModule_RegisterBoolConfig)(
            ctx.0,
            name,
            1,
            flags,
            Some(get),
            Some(set),
            None,
            std::ptr::null_mut(),
        ) == OK
    }
}

pub(super) fn register(ctx: Ctx, test_clock: bool, on_change: [fn(); 2]) -> bool {
    ON_CHANGE.get_or_init(|| on_change);
    let settings = [
        &MAX_REPLY_ROWS,
        &CLUSTER_TIMEOUT_MS,
        &CLUSTER_MEMORY,
        &REPLY_CACHE_BYTES,
        &CLOCK_PATIENCE_SECONDS,
    ];
    let mut settings = settings.into_iter().chain(test_clock.then_some(&TEST_CLOCK));
    // SAFETY: the context is that of the load.
    settings.all(|setting| setting.register(ctx))
        && register_plain_boards(ctx)
        && unsafe { api!(RedisModule_LoadConfigs)(ctx.0) == OK }
}
