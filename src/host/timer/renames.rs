//! Following a board through `RENAME` and `MOVE`.
//!
//! The type is told that the board has left its key, but only a keyspace event tells where it went. A
//! subscription costs every write on the server a little. So it is made only when a board that follows
//! the clock has left its key, and is ended at the next cron on servers that can end one.

use std::ffi::{CStr, c_char, c_int};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use redis_module::raw::{self, RedisModuleCtx, RedisModuleString};

use crate::host::{Arg, Ctx, OK, api, context};

const CLASS: c_int = raw::REDISMODULE_NOTIFY_GENERIC;

static IS_SUBSCRIBED: AtomicBool = AtomicBool::new(false);
static IS_EXPECTED: AtomicBool = AtomicBool::new(false);

/// Has the timer visit the key that is next renamed or moved to.
pub fn expect() {
    IS_EXPECTED.store(true, Relaxed);
    if !IS_SUBSCRIBED.swap(true, Relaxed) {
        let ctx = context::detached().0;
        // SAFETY: the context is valid.
        unsafe { api!(RedisModule_SubscribeToKeyspaceEvents)(ctx, CLASS, Some(on_event)) };
    }
}

/// Must be called between commands, when no board is on its way to another key.
pub fn stop_expecting() {
    if IS_EXPECTED.swap(false, Relaxed)
        && let Some(unsubscribe) = api::server().unsubscribe_from_keyspace_events
        // SAFETY: the context is valid, and the other arguments are those of the subscription.
        && unsafe { unsubscribe(context::detached().0, CLASS, Some(on_event)) } == OK
    {
        IS_SUBSCRIBED.store(false, Relaxed);
    }
}

unsafe extern "C" fn on_event(
    ctx: *mut RedisModuleCtx,
    _: c_int,
    event: *const c_char,
    key: *mut RedisModuleString,
) -> c_int {
    // SAFETY: the server's arguments are valid for the call, and the context has the key's database.
    let (ctx, event) = unsafe { (Ctx::new(ctx), CStr::from_ptr(event)) };
    if IS_EXPECTED.load(Relaxed) && [c"rename_to", c"move_to"].contains(&event) {
        super::visit_soon(ctx.database(), &Arg(key));
    }
    OK
}
