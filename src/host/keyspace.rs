//! Borrowing boards from the server.

use std::ffi::{CStr, c_int};
use std::ptr::null_mut;
use std::sync::atomic::{AtomicPtr, AtomicU64, Ordering::Relaxed};

use redis_module::raw::{self, RedisModuleKey, RedisModuleType};

use super::context::warn;
use super::info::Share;
use super::{Arg, Ctx, Reply, alloc, clock};
use crate::engine::Trash;
use crate::engine::board::Board;
use crate::error::{Error, Result};

/// The right to open keys, of which a callback has one.
///
/// Opening a key can expire it and run other modules' callbacks, and those can delete any key. So
/// every method takes `&mut self`, and the compiler checks that no board is borrowed meanwhile.
pub struct Keyspace<'a> {
    pub(super) ctx: Ctx<'a>,
}

/// The server's handle for the type whose values are boards.
static BOARD_TYPE: AtomicPtr<RedisModuleType> = AtomicPtr::new(null_mut());

pub(super) fn board_type() -> *mut RedisModuleType {
    BOARD_TYPE.load(Relaxed)
}

pub(super) fn set_board_type(handle: *mut RedisModuleType) {
    BOARD_TYPE.store(handle, Relaxed);
}

/// Rises whenever a board may have been freed.
static REMOVALS: AtomicU64 = AtomicU64::new(0);

pub(super) fn note_removal() {
    REMOVALS.fetch_add(1, Relaxed);
}

/// Stops the server if it is dropped. It guards a change to a board that a panic would leave half made.
pub(super) struct AbortOnPanic;

impl Drop for AbortOnPanic {
    fn drop(&mut self) {
        warn("a change failed halfway, so the server stops before the board is served or saved");
        std::process::abort();
    }
}

/// Changes what a board derives from its entries, such as its windows. That is not replicated.
#[inline(never)]
pub(super) fn derive(board: &mut Board, change: impl FnOnce(&mut Board, &mut Trash)) {
    let (share, mut trash) = (Share::of(board), Trash::new());
    // A window that is half moved would be wrong for good.
    let guard = AbortOnPanic;
    change(board, &mut trash);
    std::mem::forget(guard);
    share.change_to(Share::of(board));
    alloc::dispose(trash);
}

/// An open key. The handle is null if a key opened for reading is missing.
pub(super) struct Key(pub *mut RedisModuleKey);

impl Key {
    pub fn open(ctx: Ctx, name: &Arg, mode: u32) -> Self {
        // SAFETY: the context and the name are valid.
        Self(unsafe { api!(RedisModule_OpenKey)(ctx.0, name.0, mode as c_int) }.cast())
    }

    /// Opens a key for the timer, which must count neither as a use of the key nor as a hit. Redis
    /// 7.0 ignores `NOEFFECTS`, but counts no hit for a key that is opened for writing.
    pub fn open_unnoticed(ctx: Ctx, name: &Arg) -> Self {
        let flags = raw::REDISMODULE_OPEN_KEY_NOTOUCH | raw::REDISMODULE_OPEN_KEY_NOEFFECTS;
        Self::open(ctx, name, raw::REDISMODULE_READ | raw::REDISMODULE_WRITE | flags)
    }

    /// Compared as an integer, since newer servers have types that the bindings do not know.
    pub fn kind(&self) -> isize {
        // SAFETY: the handle is open or null, and the server takes either.
        unsafe { api!(RedisModule_KeyType)(self.0) as isize }
    }

    /// As [`Key::board`], with the board's windows moved up to the present if that is quick. No
    /// reference to the board may exist.
    #[inline]
    pub fn current_board(&self) -> Result<*mut Board> {
        #[inline(never)]
        fn catch_up(board: &mut Board) {
            let now = clock::now();
            if !board.is_caught_up(now) {
                derive(board, |board, trash| board.catch_up_if_quick(now, trash));
            }
        }
        let board = self.board()?;
        // SAFETY: keys are opened only through a keyspace, which lends no board meanwhile.
        if let Some(board) = unsafe { board.as_mut() }.filter(|board| board.has_derived_state()) {
            catch_up(board);
        }
        Ok(board)
    }

    /// Null if the key is missing.
    pub fn board(&self) -> Result<*mut Board> {
        // SAFETY: as in `kind`. A value of our type is always a `Board`.
        unsafe {
            if api!(RedisModule_ModuleTypeGetType)(self.0) == board_type() {
                return Ok(api!(RedisModule_ModuleTypeGetValue)(self.0).cast());
            }
        }
        if self.kind() == raw::REDISMODULE_KEYTYPE_EMPTY {
            Ok(null_mut())
        } else {
            Err(Error::WrongType)
        }
    }
}

impl Drop for Key {
    fn drop(&mut self) {
        // SAFETY: the handle is open or null, and is closed only here.
        unsafe { api!(RedisModule_CloseKey)(self.0) }
    }
}

impl<'a> Keyspace<'a> {
    /// # Safety
    /// The callback that got `ctx` makes no other keyspace.
    pub(super) unsafe fn new(ctx: Ctx<'a>) -> Self {
        Self { ctx }
    }

    /// Runs a command that only reads. `None` if the server will not run it, as when a key belongs
    /// to another node.
    pub fn call(&mut self, command: &CStr, args: &[&Arg]) -> Option<Reply> {
        self.ctx.call(command, args)
    }

    /// Moves a value to another key of its slot, in place of what is there.
    pub fn rename(&mut self, from: &Arg, to: &Arg) -> Result<()> {
        let is_renamed = self.ctx.call_to_write(c"RENAME", &[from, to]);
        is_renamed.ok_or_else(|| Error::CannotRename(from.bytes().into()))
    }

    /// The board under `name`. In a cluster, a command must ask only for keys of its own slot, since
    /// others look missing.
    #[inline]
    pub fn board(&mut self, name: &Arg) -> Result<Option<&Board>> {
        // SAFETY: a value outlives its handle, and nothing can free it while `self` is borrowed.
        let board =
            unsafe { Key::open(self.ctx, name, raw::REDISMODULE_READ).current_board()?.as_ref() };
        board.map(Board::require_whole).transpose()?;
        Ok(board)
    }

    /// The boards under `names`. After each key is opened, `check` gets its index and whether it exists.
    pub fn boards<'n>(
        &mut self,
        names: impl ExactSizeIterator<Item = &'n Arg> + Clone,
        mut check: impl FnMut(&mut Self, usize, bool) -> Result<()>,
    ) -> Result<Vec<Option<&Board>>> {
        let boards = self.without_removals(|keyspace| {
            let mut boards = Vec::with_capacity(names.len());
            for (index, name) in names.clone().enumerate() {
                let board = keyspace.board(name)?.map(std::ptr::from_ref);
                check(keyspace, index, board.is_some())?;
                boards.push(board);
            }
            Ok(boards)
        })?;
        // SAFETY: no board has been freed since it was found, and none can be while `self` is borrowed.
        Ok(boards.into_iter().map(|board| board.map(|board| unsafe { &*board })).collect())
    }

    /// Repeats `open` until no board was removed while it ran, so that all that it found still exist.
    pub(super) fn without_removals<T>(
        &mut self,
        mut open: impl FnMut(&mut Self) -> Result<T>,
    ) -> Result<T> {
        const TRIES: usize = 8;
        for _ in 0..TRIES {
            let before = REMOVALS.load(Relaxed);
            let opened = open(self)?;
            if REMOVALS.load(Relaxed) == before {
                return Ok(opened);
            }
        }
        Err(Error::TryAgain("boards kept being deleted while they were opened"))
    }
}
