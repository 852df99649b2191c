//! `INFO rankboard`. It also runs in crash reports, where it only reads counters.

use std::ffi::c_int;

use redis_module::raw::RedisModuleInfoCtx;

use super::{info, timer};

pub(super) unsafe extern "C" fn report(ctx: *mut RedisModuleInfoCtx, crashed: c_int) {
    // SAFETY: the server passes a valid context. An empty name gives the module's own section.
    unsafe {
        api!(RedisModule_InfoAddSection)(ctx, c"".as_ptr());
        for counter in info::ALL {
            api!(RedisModule_InfoAddFieldLongLong)(ctx, counter.field().as_ptr(), counter.get());
        }
        if crashed == 0 {
            let due = timer::boards_due() as i64;
            api!(RedisModule_InfoAddFieldLongLong)(ctx, c"boards_due".as_ptr(), due);
        }
    }
}
