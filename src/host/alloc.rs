//! Memory comes from the server, so that `maxmemory`, `INFO` and the defragmenter see it.

use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::LazyLock;
use std::sync::mpsc::{Sender, channel};

use redis_module::raw::{
    RedisModule_Alloc, RedisModule_Calloc, RedisModule_Free, RedisModule_Realloc,
};

use crate::engine::Trash;

struct ServerAllocator;

#[global_allocator]
static ALLOCATOR: ServerAllocator = ServerAllocator;

/// The server's allocator has a size field in front of each block on some builds, so it promises
/// no more than this. Nothing large of ours asks for more.
const SERVER_ALIGN: usize = 8;

/// An unwinder may take a panic's exception to be aligned to 16 bytes, though Rust asks only for 8.
/// The server's allocator gives that to a block whose size is a multiple of 16.
#[inline(always)]
fn size_for(layout: Layout) -> usize {
    if std::thread::panicking() { layout.size().next_multiple_of(16) } else { layout.size() }
}

// SAFETY: a block goes back to the allocator that it came from. Which one that is depends on its
// alignment, and on whether there is a server. In a server, the API is bound before the module's
// first allocation and never changes; in tests and benchmarks it is never bound.
unsafe impl GlobalAlloc for ServerAllocator {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: see above.
        unsafe {
            match RedisModule_Alloc {
                Some(alloc) if layout.align() <= SERVER_ALIGN => alloc(size_for(layout)).cast(),
                _ => System.alloc(layout),
            }
        }
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: see above.
        unsafe {
            match RedisModule_Calloc {
                Some(calloc) if layout.align() <= SERVER_ALIGN => calloc(1, layout.size()).cast(),
                _ => System.alloc_zeroed(layout),
            }
        }
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: see above.
        unsafe {
            match RedisModule_Realloc {
                Some(realloc) if layout.align() <= SERVER_ALIGN => {
                    realloc(block.cast(), size).cast()
                }
                _ => System.realloc(block, layout, size),
            }
        }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: see above.
        unsafe {
            match RedisModule_Free {
                Some(free) if layout.align() <= SERVER_ALIGN => free(block.cast()),
                _ => System.dealloc(block, layout),
            }
        }
    }
}

/// Frees `trash` on another thread. The server's lazy freeing covers only whole keys.
pub fn dispose(trash: Trash) {
    static SWEEPER: LazyLock<Sender<Trash>> = LazyLock::new(|| {
        let (sender, receiver) = channel();
        // If no thread can be had, sending fails, and that frees the trash on the spot.
        _ = std::thread::Builder::new()
            .name("rankboard-free".into())
            .spawn(|| receiver.into_iter().for_each(drop));
        sender
    });
    if !trash.is_empty() {
        _ = SWEEPER.send(trash);
    }
}
