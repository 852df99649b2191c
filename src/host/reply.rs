//! Replies, streamed straight into the client's buffer.
//!
//! Nothing can be taken back out of that buffer. So the elements that a reply still lacks are
//! counted, and if it fails midway each of them becomes an error. The client then stays in step.

use std::ffi::{CString, c_long};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicIsize, Ordering::Relaxed};

use super::fault::{self, Point};
use super::{Ctx, OK, Reply};
use crate::error::{Error, Result};

/// How many elements the current reply lacks. Only the main thread uses it.
static MISSING: AtomicIsize = AtomicIsize::new(0);

/// Counts one element as sent, which announces `children` more.
#[inline(always)]
pub(super) fn count_element(children: usize) {
    MISSING.store(MISSING.load(Relaxed) + (children as isize - 1), Relaxed);
}

impl Ctx<'_> {
    /// Gives the client exactly one whole reply, even if `reply` fails or panics.
    #[inline(always)]
    pub(super) fn reply_with(self, reply: impl FnOnce() -> Result<()>) {
        // Commands nest when the module, or another that it has notified, calls one.
        let outer = MISSING.load(Relaxed);
        MISSING.store(1, Relaxed);
        let run = || {
            if let Err(error) = reply() {
                self.finish_with(error);
            }
        };
        if catch_unwind(AssertUnwindSafe(run)).is_err() {
            self.finish_with(Error::Panicked);
        }
        MISSING.store(outer, Relaxed);
    }

    #[cold]
    #[inline(never)]
    fn finish_with(self, error: Error) {
        (0..MISSING.load(Relaxed)).for_each(|_| self.error(&error));
    }

    #[inline]
    pub fn ok(self) {
        count_element(0);
        // SAFETY: the context is valid, and the server copies what it is given.
        unsafe { api!(RedisModule_ReplyWithSimpleString)(self.0, c"OK".as_ptr()) };
    }

    pub fn error(self, error: &Error) {
        let line = error.line().replace(['\0', '\r', '\n'], " ");
        let line = CString::new(line).expect("no NUL is left");
        count_element(0);
        // SAFETY: as in `ok`.
        unsafe { api!(RedisModule_ReplyWithError)(self.0, line.as_ptr()) };
    }

    #[inline]
    pub fn nil(self) {
        count_element(0);
        // SAFETY: as in `ok`.
        unsafe { api!(RedisModule_ReplyWithNull)(self.0) };
    }

    #[inline]
    pub fn integer(self, number: u64) {
        fault::inject(Point::Reply);
        count_element(0);
        // SAFETY: as in `ok`.
        unsafe { api!(RedisModule_ReplyWithLongLong)(self.0, number as i64) };
    }

    #[inline]
    pub fn bulk(self, bytes: &[u8]) {
        count_element(0);
        // SAFETY: as in `ok`.
        unsafe {
            api!(RedisModule_ReplyWithStringBuffer)(self.0, bytes.as_ptr().cast(), bytes.len())
        };
    }

    /// The elements must follow.
    #[inline]
    pub fn array(self, len: usize) {
        count_element(len);
        // SAFETY: as in `ok`.
        unsafe { api!(RedisModule_ReplyWithArray)(self.0, len as c_long) };
    }

    /// The keys and values must follow. RESP2 gets a flat array.
    pub fn map(self, len: usize) {
        count_element(2 * len);
        // SAFETY: as in `ok`.
        unsafe { api!(RedisModule_ReplyWithMap)(self.0, len as c_long) };
    }

    pub fn integer_or_nil(self, number: Option<u64>) {
        number.map_or_else(|| self.nil(), |number| self.integer(number));
    }

    pub fn bulk_or_nil(self, bytes: Option<impl AsRef<[u8]>>) {
        bytes.map_or_else(|| self.nil(), |bytes| self.bulk(bytes.as_ref()));
    }

    /// Sends a reply that a command has given to the module, as one element.
    pub fn forward(self, reply: &Reply) {
        // SAFETY: the context and the reply are valid.
        let sent = unsafe { api!(RedisModule_ReplyWithCallReply)(self.0, reply.0.as_ptr()) };
        assert!(sent == OK, "a reply in RESP3 goes only to a client that speaks it");
        count_element(0);
    }
}
