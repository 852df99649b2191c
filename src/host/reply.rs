//! Replies, streamed straight into the client's buffer.

use std::ffi::{CString, c_long};

use super::Ctx;
use crate::engine::value::{Entry, Order};
use crate::error::Error;

/// `[rank, member, score]` for each entry, then its time and its rank in a list if wanted.
pub struct Rows<'a> {
    pub order: Order,
    pub with_time: bool,
    pub ranks: Vec<u64>,
    /// Empty unless the rows are from a list of members.
    pub list_ranks: Vec<u64>,
    pub entries: Vec<Entry<'a>>,
}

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

    pub fn score(self, order: Order, words: &[u64]) {
        match order.whole(words) {
            Some(whole) => self.bulk(itoa::Buffer::new().format(whole).as_bytes()),
            None => self.bulk(&order.text(words)),
        }
    }

    pub fn rows(self, rows: &Rows) {
        let width = 3 + usize::from(rows.with_time) + usize::from(!rows.list_ranks.is_empty());
        self.array(rows.entries.len());
        for (index, (entry, &rank)) in rows.entries.iter().zip(&rows.ranks).enumerate() {
            self.array(width);
            self.integer(rank);
            self.bulk(&entry.member);
            self.score(rows.order, &entry.words);
            if rows.with_time {
                self.bulk(&entry.time().text());
            }
            if let Some(&rank) = rows.list_ranks.get(index) {
                self.integer(rank);
            }
        }
    }
}
