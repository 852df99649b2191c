//! Following a board through `RENAME` and `MOVE`.
//!
//! The type is told that the board has left its key, but not where it went. A keyspace event would
//! tell. But Valkey runs a subscriber as the calling client, and leaves that client in the event's
//! database, so a `MOVE` of any key would switch it. Instead, when a board has left its key and has not
//! been freed, the timer scans the keys for boards that its agenda lacks.

use std::collections::BTreeSet;
use std::ffi::c_void;
use std::mem::{ManuallyDrop, take};
use std::ptr::{from_ref, null_mut};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Instant;

use redis_module::raw::{RedisModuleCtx, RedisModuleKey, RedisModuleScanCursor, RedisModuleString};

use super::agenda::AGENDA;
use crate::engine::board::Board;
use crate::host::keyspace::Key;
use crate::host::{Arg, Ctx, clock, lasting};

/// Spares the freeing of other boards a lock.
static ANY_UNLINKED: AtomicBool = AtomicBool::new(false);

lasting!(static SEARCH: Option<Search>);

/// The addresses of the boards that have left their keys since the last search began, and are alive.
fn unlinked() -> MutexGuard<'static, BTreeSet<usize>> {
    static ADDRESSES: Mutex<BTreeSet<usize>> = Mutex::new(BTreeSet::new());
    ADDRESSES.lock().unwrap_or_else(PoisonError::into_inner)
}

pub fn note_unlink(board: &Board) {
    unlinked().insert(from_ref(board).addr());
    ANY_UNLINKED.store(true, Relaxed);
}

/// Any thread may call this.
pub fn note_free(board: &Board) {
    if ANY_UNLINKED.load(Relaxed) {
        unlinked().remove(&from_ref(board).addr());
    }
}

/// Whether some board may still have to be found.
pub fn is_pending() -> bool {
    SEARCH.with(|search| search.is_some()) || !unlinked().is_empty()
}

/// Starts a search if one is needed. Returns whether one is under way. The cron calls this, by when a
/// deleted board has nearly always been freed.
pub fn poll() -> bool {
    SEARCH.with(|search| {
        if search.is_none()
            && ANY_UNLINKED.swap(false, Relaxed)
            && !take(&mut *unlinked()).is_empty()
        {
            *search = Some(Search::of(0));
        }
        search.is_some()
    })
}

/// A swap of databases may put the board behind the search, which must then start again.
pub fn restart() {
    SEARCH.with(|search| search.iter_mut().for_each(|search| *search = Search::of(0)));
}

/// Goes on with the search, if there is one, until `deadline`. Returns whether more is left.
pub fn search(ctx: Ctx, deadline: Instant) -> bool {
    SEARCH.with(|slot| {
        while let Some(search) = &mut *slot {
            if !ctx.select(search.database) {
                *slot = None;
            // SAFETY: the context and the cursor are valid, and the callback takes no data.
            } else if unsafe {
                api!(RedisModule_Scan)(ctx.0, search.cursor, Some(on_key), null_mut())
            } == 0
            {
                *search = Search::of(search.database + 1);
            }
            if Instant::now() >= deadline {
                break;
            }
        }
        slot.is_some()
    })
}

/// A pass over one database. The next ones follow.
struct Search {
    database: i32,
    cursor: *mut RedisModuleScanCursor,
}

impl Search {
    fn of(database: i32) -> Self {
        // SAFETY: the function takes no arguments.
        Self { database, cursor: unsafe { api!(RedisModule_ScanCursorCreate)() } }
    }
}

impl Drop for Search {
    fn drop(&mut self) {
        // SAFETY: the cursor is this search's own.
        unsafe { api!(RedisModule_ScanCursorDestroy)(self.cursor) };
    }
}

unsafe extern "C" fn on_key(
    ctx: *mut RedisModuleCtx,
    name: *mut RedisModuleString,
    key: *mut RedisModuleKey,
    _: *mut c_void,
) {
    // The server closes the key itself.
    let Ok(board) = ManuallyDrop::new(Key(key)).board() else { return };
    // SAFETY: the server's arguments and the key's value are valid for the call.
    let (database, board) = unsafe { (Ctx::new(ctx).database(), board.as_ref()) };
    if board.is_some_and(Board::follows_clock) {
        AGENDA.with(|agenda| agenda.add_if_missing(database, Arg(name).bytes(), clock::now()));
    }
}
