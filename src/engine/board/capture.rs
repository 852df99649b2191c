//! What a master remembers while a board is copied into new buckets.
//!
//! It is neither stored nor replicated. After a failover or a restart, the copy starts again.

use std::collections::VecDeque;

use super::side::Side;
use crate::engine::schedule::{Period, Settings};
use crate::engine::value::{Entry, Time};

/// Writes are appended to a block of the log until it has this size.
const BLOCK_BYTES: usize = 64 << 10;
/// A copy that falls this far behind the writes is given up.
const LOG_BYTES: usize = 64 << 20;

#[derive(Clone)]
pub struct Capture {
    /// The board's settings when the copy began.
    pub settings: Settings,
    /// A member goes to the chunk `CRC-32 mod count / from`.
    pub count: u16,
    pub from: u16,
    pub log: Log,
    /// `None` once the whole board has been read.
    pub scan: Option<Scan>,
    /// About how many entries the scan has still to read.
    pub unread: u64,
    /// The stamp of the last chunks.
    pub cursor: Time,
    /// When the pause ends, if the board is paused. Otherwise it is when the copy is given up.
    pub deadline: Time,
    /// Whether the last chunks were taken in a pause, and left nothing to send.
    pub is_complete: bool,
}

/// The records of the writes that have not been sent on, in blocks of whole records.
#[derive(Clone, Default)]
pub struct Log {
    blocks: VecDeque<Vec<u8>>,
    /// How much of the first block has been read.
    read: usize,
    bytes: usize,
}

/// How far the board has been read. It goes by key and not by position, which writes would shift.
#[derive(Clone)]
pub struct Scan {
    pub section: Section,
    pub last: Option<Entry<'static>>,
}

#[derive(Clone, Copy)]
pub enum Section {
    HiddenMembers,
    Ids,
    Entries(Period, Side),
}

impl Log {
    pub fn bytes(&self) -> usize {
        self.bytes
    }

    /// Returns false if the log is full.
    pub(super) fn push(&mut self, records: &[u8]) -> bool {
        if self.bytes + records.len() > LOG_BYTES {
            return false;
        }
        match self.blocks.back_mut().filter(|block| block.len() < BLOCK_BYTES) {
            Some(block) => block.extend_from_slice(records),
            None => self.blocks.push_back(records.into()),
        }
        self.bytes += records.len();
        true
    }

    /// The oldest unread records, if there are any.
    pub fn front(&self) -> Option<&[u8]> {
        Some(&self.blocks.front()?[self.read..])
    }

    /// Forgets so many bytes of [`Log::front`].
    pub fn advance(&mut self, bytes: usize) {
        (self.read, self.bytes) = (self.read + bytes, self.bytes - bytes);
        if self.front().is_some_and(<[u8]>::is_empty) {
            self.blocks.pop_front();
            self.read = 0;
        }
    }
}
