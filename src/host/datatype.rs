//! The callbacks of the `rankboard` type. A value is a boxed [`Board`].
//!
//! Saving may run in a forked child, and freeing on a background thread, so neither takes a lock.

use std::ffi::{c_int, c_ulong, c_void};
use std::panic::catch_unwind;
use std::ptr::{null_mut, slice_from_raw_parts_mut};

use redis_module::raw::{
    self, RedisModuleDefragCtx, RedisModuleDigest, RedisModuleIO, RedisModuleString,
};

use super::context::warn;
use super::info::Share;
use super::{Arg, Ctx, NAME, OK, clock, former_boards, keyspace, known_sets, timer};
use crate::engine::board::Board;
use crate::engine::stored::{self, Format, Loader};
use crate::error::{Error, Result};

pub fn register(ctx: Ctx) -> bool {
    let mut methods = raw::RedisModuleTypeMethods {
        version: raw::REDISMODULE_TYPE_METHOD_VERSION.into(),
        rdb_load: Some(rdb_load),
        rdb_save: Some(rdb_save),
        aof_rewrite: Some(aof_rewrite),
        mem_usage: Some(mem_usage),
        digest: Some(digest),
        free: Some(free),
        free_effort: Some(free_effort),
        unlink2: Some(unlink),
        copy2: Some(copy),
        defrag: Some(defrag),
        // SAFETY: the other fields are optional callbacks and an integer, for which zero means none.
        ..unsafe { std::mem::zeroed() }
    };
    // SAFETY: the context is that of the load, and the server copies the methods.
    let handle = unsafe {
        api!(RedisModule_CreateDataType)(
            ctx.0,
            NAME.as_ptr(),
            Format::CURRENT as c_int,
            &mut methods,
        )
    };
    keyspace::set_board_type(handle);
    !handle.is_null()
}

pub fn into_value(board: Board) -> *mut c_void {
    Share::default().change_to(Share::of(&board));
    board.bucket().inspect(|bucket| known_sets::remember(&bucket.prefix, bucket.count));
    Box::into_raw(Box::new(board)).cast()
}

/// # Safety
/// `value` came from [`into_value`], and is neither written nor freed during `'a`.
unsafe fn board<'a>(value: *const c_void) -> &'a Board {
    // SAFETY: the caller vouches for it.
    unsafe { &*value.cast() }
}

unsafe extern "C" fn free(value: *mut c_void) {
    // SAFETY: the server frees each value once.
    let board = unsafe { Box::from_raw(value.cast::<Board>()) };
    timer::note_free(&board);
    Share::of(&board).change_to(Share::default());
}

/// Called on the main thread whenever a board leaves its key, except in a flush.
unsafe extern "C" fn unlink(key: *mut raw::RedisModuleKeyOptCtx, value: *const c_void) {
    keyspace::note_removal();
    // SAFETY: the server passes a value of this type, and a key that lasts for the call.
    let (board, database, name) = unsafe {
        let name = Arg(api!(RedisModule_GetKeyNameFromOptCtx)(key).cast_mut());
        (board(value), api!(RedisModule_GetDbIdFromOptCtx)(key), name)
    };
    timer::note_unlink(database, &name, board);
    board.bucket().inspect(|bucket| known_sets::note_unlink(database, name.bytes(), bucket));
    former_boards::note_unlink(database, name.bytes(), board);
}

unsafe extern "C" fn free_effort(_: *mut RedisModuleString, value: *const c_void) -> usize {
    // SAFETY: the server passes a value of this type.
    unsafe { board(value) }.allocations()
}

unsafe extern "C" fn mem_usage(value: *const c_void) -> usize {
    // SAFETY: the server passes a value of this type.
    unsafe { board(value) }.bytes()
}

unsafe extern "C" fn copy(
    key: *mut raw::RedisModuleKeyOptCtx,
    value: *const c_void,
) -> *mut c_void {
    // SAFETY: the server passes a value of this type, and keys that last for the call.
    let (board, database, name) = unsafe {
        let name = Arg(api!(RedisModule_GetToKeyNameFromOptCtx)(key).cast_mut());
        (board(value), api!(RedisModule_GetToDbIdFromOptCtx)(key), name)
    };
    timer::note(database, &name, board);
    into_value(board.clone())
}

unsafe extern "C" fn digest(digest: *mut RedisModuleDigest, value: *mut c_void) {
    // SAFETY: the server passes a value of this type, and a digest that lasts for the call.
    unsafe {
        stored::digest(board(value), |bytes| {
            api!(RedisModule_DigestAddStringBuffer)(digest, bytes.as_ptr().cast(), bytes.len())
        });
        api!(RedisModule_DigestEndSequence)(digest);
    }
}

/// Each chunk is followed by 1 if it is the last, or else by 0.
unsafe extern "C" fn rdb_save(io: *mut RedisModuleIO, value: *mut c_void) {
    // SAFETY: the server passes a value of this type, and a stream that lasts for the call.
    unsafe {
        stored::save(board(value), |chunk, is_last| {
            api!(RedisModule_SaveStringBuffer)(io, chunk.as_ptr().cast(), chunk.len());
            api!(RedisModule_SaveUnsigned)(io, is_last.into());
        });
    }
}

unsafe extern "C" fn rdb_load(io: *mut RedisModuleIO, format: c_int) -> *mut c_void {
    let load = || -> Result<Board> {
        let mut loader = Loader::new(Format::of(format)?);
        loop {
            let mut len = 0;
            // SAFETY: the stream lasts for the call. The chunk is ours to free, and is
            // null after a failed read.
            let (chunk, is_last) = unsafe {
                let start = api!(RedisModule_LoadStringBuffer)(io, &mut len).cast::<u8>();
                let chunk = (!start.is_null()).then(|| Chunk(start, len));
                let is_last = api!(RedisModule_LoadUnsigned)(io) != 0;
                (chunk.filter(|_| api!(RedisModule_IsIOError)(io) == 0), is_last)
            };
            loader.read(chunk.ok_or(Error::Damaged("it is cut short"))?.bytes())?;
            if is_last {
                return loader.finish();
            }
        }
    };
    match catch_unwind(load).unwrap_or(Err(Error::Panicked)) {
        Ok(mut board) => {
            let now = clock::now();
            clock::observe(board.stamp(), now);
            board.catch_up_now(now);
            // SAFETY: the stream and its key last for the call. There is no key if another module loads.
            let (database, name) = unsafe {
                (api!(RedisModule_GetDbIdFromIO)(io), api!(RedisModule_GetKeyNameFromIO)(io))
            };
            if !name.is_null() {
                let name = Arg(name.cast_mut());
                timer::note(database, &name, &board);
                board
                    .bucket()
                    .inspect(|bucket| known_sets::note_arrival(database, name.bytes(), bucket));
            }
            into_value(board)
        }
        Err(error) => {
            warn(&format!("cannot load a board: {error}"));
            null_mut()
        }
    }
}

/// A buffer that the server has loaded for us.
struct Chunk(*mut u8, usize);

impl Chunk {
    fn bytes(&self) -> &[u8] {
        // SAFETY: the buffer has that length, and lives until `drop`.
        unsafe { std::slice::from_raw_parts(self.0, self.1) }
    }
}

impl Drop for Chunk {
    fn drop(&mut self) {
        // SAFETY: the server allocated the buffer, and leaves it to us to free.
        unsafe { api!(RedisModule_Free)(self.0.cast()) }
    }
}

/// Valkey's slot migration sends a board this way too.
unsafe extern "C" fn aof_rewrite(
    io: *mut RedisModuleIO,
    key: *mut RedisModuleString,
    value: *mut c_void,
) {
    // SAFETY: the server passes a value of this type.
    let board = unsafe { board(value) };
    let mut cursor = None;
    loop {
        let (chunk, next) =
            stored::export(board, cursor.as_ref()).expect("nothing writes during a rewrite");
        // SAFETY: the stream and key last for the call. `sb` takes a string, a buffer and its length.
        unsafe {
            api!(RedisModule_EmitAOF)(
                io,
                c"LB.IMPORT".as_ptr(),
                c"sb".as_ptr(),
                key,
                chunk.as_ptr(),
                chunk.len(),
            )
        };
        let Some(next) = next else { return };
        cursor = Some(next);
    }
}

/// Returns 1 if there is more to do. The key is unusable here on some servers.
unsafe extern "C" fn defrag(
    ctx: *mut RedisModuleDefragCtx,
    _: *mut RedisModuleString,
    value: *mut *mut c_void,
) -> c_int {
    // SAFETY: the server passes a value of this type that nothing else is using. `DefragAlloc` takes
    // the start of one of its allocations, which a box that is not empty is, and returns null or a
    // copy that replaces it.
    unsafe {
        let relocate = |start: *mut c_void| {
            Some(api!(RedisModule_DefragAlloc)(ctx, start))
                .filter(|moved| !moved.is_null())
                .unwrap_or(start)
        };
        let mut cursor: c_ulong = 0;
        // Only a large board gets a cursor. A small one must be finished in one call.
        let may_pause = api!(RedisModule_DefragCursorGet)(ctx, &mut cursor) == OK;
        if cursor == 0 {
            *value = relocate(*value);
        }
        let mut visits = 0_u32;
        let cursor = (*(*value).cast::<Board>()).defragment(cursor, |bytes| {
            if !bytes.is_empty() {
                let block = Box::into_raw(std::mem::take(bytes));
                *bytes = Box::from_raw(slice_from_raw_parts_mut(
                    relocate(block.cast()).cast(),
                    block.len(),
                ));
            }
            visits += 1;
            !(may_pause
                && visits.is_multiple_of(16)
                && api!(RedisModule_DefragShouldStop)(ctx) != 0)
        });
        api!(RedisModule_DefragCursorSet)(ctx, cursor);
        (cursor != 0).into()
    }
}
