//! Flushes and swaps of databases, which the type's callbacks are not told of.

use std::ffi::c_void;

use redis_module::raw::{self, RedisModuleCtx};

use super::{Ctx, former_boards, keyspace, known_sets, timer};

pub(super) fn watch(ctx: Ctx) {
    unsafe extern "C" fn flushed(
        _: *mut RedisModuleCtx,
        _: raw::RedisModuleEvent,
        _: u64,
        flush: *mut c_void,
    ) {
        keyspace::note_removal();
        // SAFETY: this is the data of the event. The database is -1 if all are flushed.
        let database = unsafe { (*flush.cast::<raw::RedisModuleFlushInfo>()).dbnum };
        let database = Some(database).filter(|&database| database >= 0);
        former_boards::NAMES.with(|names| names.flush(database));
        known_sets::SEEN.with(|sets| sets.flush(database));
        timer::flush(database);
    }
    unsafe extern "C" fn swapped(
        _: *mut RedisModuleCtx,
        _: raw::RedisModuleEvent,
        _: u64,
        swap: *mut c_void,
    ) {
        // SAFETY: this is the data of the event.
        let swap = unsafe { &*swap.cast::<raw::RedisModuleSwapDbInfo>() };
        let (one, other) = (swap.dbnum_first, swap.dbnum_second);
        former_boards::NAMES.with(|names| names.swap(one, other));
        known_sets::SEEN.with(|sets| sets.swap(one, other));
        timer::swap(one, other);
    }
    let event = |id| raw::RedisModuleEvent { id, dataver: 1 };
    // SAFETY: the context is that of the load.
    unsafe {
        api!(RedisModule_SubscribeToServerEvent)(
            ctx.0,
            event(raw::REDISMODULE_EVENT_FLUSHDB),
            Some(flushed),
        );
        api!(RedisModule_SubscribeToServerEvent)(
            ctx.0,
            event(raw::REDISMODULE_EVENT_SWAPDB),
            Some(swapped),
        );
    }
}
