//! The timer, which makes boards follow the clock without a write.
//!
//! The server has no index of keys by type, and a scan would make every other key pay. So an
//! [`Agenda`] lists the boards that follow the clock, by name, with the time of each one's next visit.
//! Whatever may have changed what a name holds only makes that name due at once. The visit then finds
//! out what is there, so a stale name does no harm.
//!
//! The server's cron, which goes by a monotonic clock, looks at the head of the agenda. While work is
//! due, steps of a millisecond take turns with the clients' commands.

mod agenda;
mod renames;
mod visit;

use std::cell::Cell;
use std::ffi::c_void;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::ptr::null_mut;
use std::time::{Duration, Instant};

use redis_module::raw::{RedisModuleCtx, RedisModuleTimerID};

use self::agenda::AGENDA;
pub(super) use self::renames::note_free;
use self::visit::Step;
use super::{Arg, Ctx, Keyspace, OwnedArg, clock, context, info};
use crate::engine::board::Board;

const STEP: Duration = Duration::from_millis(1);

thread_local! {
    /// The server's timer for the next step.
    static NEXT_STEP: Cell<Option<RedisModuleTimerID>> = const { Cell::new(None) };
}

/// Notes a board that has come to a key, or whose work may now be due sooner.
#[cold]
pub(super) fn note(database: i32, name: &Arg, board: &Board) {
    if !board.follows_clock() {
        return;
    }
    if board.builds_in_background() && context::detached().flags().is_loading() {
        AGENDA.with(|agenda| agenda.loaded.insert((database, name.bytes().into())));
    }
    visit_soon(database, name);
}

/// Notes a board that is leaving its key, for good or for another.
pub(super) fn note_unlink(database: i32, name: &Arg, board: &Board) {
    if board.follows_clock() {
        // The name cannot just be forgotten: `RESTORE` and `COPY` note the new board before they
        // unlink the one that it replaces.
        visit_soon(database, name);
        renames::note_unlink(board);
    }
}

/// `None` stands for all databases.
pub(super) fn flush(database: Option<i32>) {
    AGENDA.with(|agenda| agenda.flush(database));
}

pub(super) fn swap(one: i32, other: i32) {
    AGENDA.with(|agenda| agenda.swap(one, other));
    renames::restart();
}

/// How many boards have work due. A replica leaves ticks to its master, so they do not count there.
pub(super) fn boards_due() -> u64 {
    let is_master = !context::detached().flags().is_replica();
    AGENDA.with(|agenda| agenda.count_due(clock::now(), is_master))
        + u64::from(renames::is_pending())
}

/// Starts the steps if work is due. The cron calls this, and so does a change of the clock's settings.
pub(super) fn poll() {
    if renames::poll()
        || AGENDA.with(|agenda| !agenda.is_empty() && agenda.has_due(clock::now(), may_write()))
    {
        // The server's timers go by the wall clock. One that is pending has stalled if that stepped back.
        if let Some(timer) = NEXT_STEP.take() {
            // SAFETY: the context is valid, and the timer has no data to hand back.
            unsafe { api!(RedisModule_StopTimer)(context::detached().0, timer, null_mut()) };
        }
        step_soon();
    }
}

fn visit_soon(database: i32, name: &Arg) {
    AGENDA.with(|agenda| agenda.make_due(database, name.bytes(), clock::now()));
    step_soon();
}

/// Whether this server may replicate a write of its own. Doing so in a pause would crash it.
fn may_write() -> bool {
    // SAFETY: the function takes no arguments.
    let is_paused = unsafe { api!(RedisModule_AvoidReplicaTraffic)() } != 0;
    !is_paused && !context::detached().flags().is_replica()
}

fn step_soon() {
    /// The server runs no timer while it loads, or in the middle of a script.
    unsafe extern "C" fn on_timer(ctx: *mut RedisModuleCtx, _: *mut c_void) {
        // SAFETY: the context is valid, and this is the only keyspace of the callback.
        let keyspace = unsafe { Keyspace::new(Ctx::new(ctx)) };
        let has_more = step(keyspace);
        NEXT_STEP.set(None);
        if has_more {
            step_soon();
        }
    }
    if NEXT_STEP.get().is_none() {
        let ctx = context::detached().0;
        // SAFETY: the context is valid.
        let timer = unsafe { api!(RedisModule_CreateTimer)(ctx, 0, Some(on_timer), null_mut()) };
        NEXT_STEP.set(Some(timer));
    }
}

/// Visits boards for the length of one step. Returns whether more may be due.
fn step(keyspace: Keyspace) -> bool {
    info::TIMER_STEPS.add(1);
    let mut step = Step {
        is_cluster: keyspace.ctx.flags().is_cluster(),
        keyspace,
        may_write: may_write(),
        deadline: Instant::now() + STEP,
    };
    for (database, name) in AGENDA.with(|agenda| std::mem::take(&mut agenda.loaded)) {
        step.finish_loading(database, &OwnedArg::new(&name));
    }
    loop {
        let now = clock::now();
        let Some(due) = AGENDA.with(|agenda| agenda.next_due(now, step.may_write)) else {
            return renames::search(step.keyspace.ctx, step.deadline)
                || AGENDA.with(|agenda| agenda.has_due(now, step.may_write));
        };
        // A panic in a change stops the server. After any other, the board is left to its writes.
        let plan = catch_unwind(AssertUnwindSafe(|| step.visit(&due, now))).unwrap_or(None);
        AGENDA.with(|agenda| agenda.plan(due.database, &due.name, plan, now));
        if step.is_over() {
            return true;
        }
    }
}
