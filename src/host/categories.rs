//! `-@write` and `-@dangerous` on Redis 7.0, which puts a module's commands in no ACL category.
//!
//! A user who got our commands through `+@all` may write boards only if it may run built-in writes.
//! A user who was given our commands by name is left to the server.
//!
//! Asking the server costs a fifth of a write, so clients that passed are remembered. No event tells
//! of a change to a client's rights, so a command filter watches for the commands that make one.

use std::ffi::CStr;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

use redis_module::raw::RedisModuleCommandFilterCtx;

use super::acl::{Shape, User};
use super::{Arg, Ctx, OwnedArg};
use crate::error::Result;

/// Nobody grants this internal command by name, so a user who may run it has `+@all`.
const GRANTED_ONLY_BY_ALL: &str = "LB.RENDER";
/// Most of these stand for `@write`. They are of three types, so a rule about one type decides nothing.
const WRITES: &[&str] = &["SETNX", "HSETNX", "LPUSHX"];
const DANGEROUS_WRITES: &[&str] = &["RESTORE"];

static IS_NEEDED: AtomicBool = AtomicBool::new(false);
/// Rises whenever any client's rights may have changed.
static EPOCH: AtomicU64 = AtomicU64::new(1);
/// The id of a client that may write and the epoch when it could, at an index given by the id.
static WRITERS: [[AtomicU64; 2]; 1024] = [const { [const { AtomicU64::new(0) }; 2] }; _];

/// Turns the checks on. Returns whether the server took the filter.
pub(super) fn emulate(ctx: Ctx) -> bool {
    unsafe extern "C" fn watch(command: *mut RedisModuleCommandFilterCtx) {
        // SAFETY: a command has a name, which lasts until the filter returns.
        let name = Arg(unsafe { api!(RedisModule_CommandFilterArgGet)(command, 0) });
        let name = name.bytes();
        // The filter sees a transaction's commands when they are queued, and not when they run.
        let changes_rights = [&b"acl"[..], b"auth", b"hello", b"reset", b"exec"];
        if changes_rights.iter().any(|known| known.eq_ignore_ascii_case(name)) {
            EPOCH.store(EPOCH.load(Relaxed) + 1, Relaxed);
        }
    }
    IS_NEEDED.store(true, Relaxed);
    // SAFETY: the context is that of the load.
    !unsafe { api!(RedisModule_RegisterCommandFilter)(ctx.0, Some(watch), 0) }.is_null()
}

/// Checks that the caller may run `command`, a write whose first argument is a key.
#[inline(always)]
pub(super) fn require_write(
    ctx: Ctx,
    command: &CStr,
    is_dangerous: bool,
    args: &[Arg],
) -> Result<()> {
    if IS_NEEDED.load(Relaxed) { check(ctx, command, is_dangerous, args) } else { Ok(()) }
}

#[inline(never)]
fn check(ctx: Ctx, command: &CStr, is_dangerous: bool, args: &[Arg]) -> Result<()> {
    let (id, epoch) = (ctx.client_id(), EPOCH.load(Relaxed));
    let [known_id, known_epoch] = &WRITERS[id as usize % WRITERS.len()];
    if !is_dangerous && (known_id.load(Relaxed), known_epoch.load(Relaxed)) == (id, epoch) {
        return Ok(());
    }
    let flags = ctx.flags();
    let user = if ctx.must_obey_with(flags) { None } else { User::calling(ctx, flags) };
    let (Some(user), Some(key)) = (user, args.first()) else { return Ok(()) };
    let may_run = |name: &str| user.may_run(ctx, &OwnedArg::new(name.as_bytes()), key);
    let stand_ins = if is_dangerous { DANGEROUS_WRITES } else { WRITES };
    let has_category = stand_ins.iter().filter(|name| may_run(name)).nth(stand_ins.len() / 2);
    if has_category.is_none() && may_run(GRANTED_ONLY_BY_ALL) {
        return Err(user.refuse_command(ctx, command));
    }
    // Scripts share one client, a transaction may go on to change rights, and with selectors the
    // answer depends on the key.
    if !is_dangerous && flags.can_block() && user.shape() != Shape::Selectors {
        known_id.store(id, Relaxed);
        known_epoch.store(epoch, Relaxed);
    }
    Ok(())
}
