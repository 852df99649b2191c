//! Panics on demand, so that tests can see what each kind of panic does to a server.

use std::ffi::{CStr, c_char, c_int, c_void};
use std::sync::atomic::{AtomicI32, Ordering::Relaxed};

use redis_module::raw::{self, RedisModuleString};

use super::{Ctx, OK};

/// A place where `CONFIG SET rankboard.test-panic` can make the module panic.
#[derive(Clone, Copy, Debug)]
pub enum Point {
    /// A command has not read its arguments yet.
    Parse = 1,
    /// A board is open for writing, and unchanged.
    Validate,
    /// A board is changed, and the change is not committed.
    Write,
    /// An integer of a reply is about to be sent.
    Reply,
    /// A node is about to use the answers of other nodes.
    Round,
    /// A node is about to answer a request from the cluster bus.
    Serve,
}

/// The values of the setting. The index of each is the number of its [`Point`].
const NAMES: [&CStr; 7] = [c"no", c"parse", c"validate", c"write", c"reply", c"round", c"serve"];

static CHOSEN: AtomicI32 = AtomicI32::new(0);

/// Panics if the setting names `point`.
#[inline(always)]
pub fn inject(point: Point) {
    #[cold]
    fn fail(point: Point) -> ! {
        panic!("rankboard.test-panic is set to {point:?}")
    }
    if CHOSEN.load(Relaxed) == point as i32 {
        fail(point);
    }
}

/// Adds the setting, which only a module loaded for tests has.
pub(super) fn register(ctx: Ctx) -> bool {
    extern "C" fn get(_: *const c_char, _: *mut c_void) -> c_int {
        CHOSEN.load(Relaxed)
    }
    extern "C" fn set(
        _: *const c_char,
        point: c_int,
        _: *mut c_void,
        _: *mut *mut RedisModuleString,
    ) -> c_int {
        CHOSEN.store(point, Relaxed);
        OK
    }
    let mut names = NAMES.map(CStr::as_ptr);
    let numbers: [c_int; NAMES.len()] = std::array::from_fn(|index| index as c_int);
    // SAFETY: the context is that of the load, and the server copies both arrays.
    unsafe {
        api!(RedisModule_RegisterEnumConfig)(
            ctx.0,
            c"test-panic".as_ptr(),
            0,
            raw::REDISMODULE_CONFIG_DEFAULT,
            names.as_mut_ptr(),
            numbers.as_ptr(),
            NAMES.len() as c_int,
            Some(get),
            Some(set),
            None,
            std::ptr::null_mut(),
        ) == OK
    }
}
