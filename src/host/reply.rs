//! Replies, streamed straight into the client's buffer.

use std::ffi::{CString, c_long};

use super::{Ctx, Reply};
use crate::error::Error;

impl Ctx<'_> {
    pub fn ok(self) {
        // SAFETY: the context is valid, and the server copies what it is given.
        unsafe { api!(RedisModule_ReplyWithSimpleString)(self.0, c"OK".as_ptr()) };
    }

    pub fn error(self, error: &Error) {
        let line = CString::new(error.line()).expect("users' text is escaped");
        // SAFETY: as in `ok`.
        unsafe { api!(RedisModule_ReplyWithError)(self.0, line.as_ptr()) };
    }

    pub fn nil(self) {
        // SAFETY: as in `ok`.
        unsafe { api!(RedisModule_ReplyWithNull)(self.0) };
    }

    pub fn integer(self, number: u64) {
        // SAFETY: as in `ok`.
        unsafe { api!(RedisModule_ReplyWithLongLong)(self.0, number as i64) };
    }

    pub fn bulk(self, bytes: &[u8]) {
        // SAFETY: as in `ok`.
        unsafe {
            api!(RedisModule_ReplyWithStringBuffer)(self.0, bytes.as_ptr().cast(), bytes.len())
        };
    }

    /// The elements must follow.
    pub fn array(self, len: usize) {
        // SAFETY: as in `ok`.
        unsafe { api!(RedisModule_ReplyWithArray)(self.0, len as c_long) };
    }

    /// The keys and values must follow. RESP2 gets a flat array.
    pub fn map(self, len: usize) {
        // SAFETY: as in `ok`.
        unsafe { api!(RedisModule_ReplyWithMap)(self.0, len as c_long) };
    }

    pub fn integer_or_nil(self, number: Option<u64>) {
        number.map_or_else(|| self.nil(), |number| self.integer(number));
    }

    pub fn bulk_or_nil(self, bytes: Option<impl AsRef<[u8]>>) {
        bytes.map_or_else(|| self.nil(), |bytes| self.bulk(bytes.as_ref()));
    }

    /// Sends a reply that a command has given to the module.
    pub fn forward(self, reply: &Reply) {
        // SAFETY: the context and the reply are valid.
        unsafe { api!(RedisModule_ReplyWithCallReply)(self.0, reply.0.as_ptr()) };
    }
}
