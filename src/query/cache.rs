//! Ready-made replies for rows that are asked for again and again, such as a top 100.
//!
//! Streaming a row takes eight appends to the client's buffer, which costs more than finding it.
//! The only ready-made bytes that the API will append are the reply to a command that the module
//! has called, so popular rows are streamed once by `LB.RENDER`, and that reply is kept.
//!
//! A kept reply is used only if its source, the bytes of the leaves and whatever else it was made
//! from, is still the same. So it cannot be stale, and no write needs to know about it.

use std::cell::RefCell;
use std::hash::{BuildHasher, Hash};

use super::rows::Rows;
use crate::engine::value::Entry;
use crate::error::{Error, Result};
use crate::host::{self, Ctx, Reply, config, info};

const SLOTS: usize = 256;
const MOST_PATIENCE: u32 = 6;

#[derive(Default)]
struct Slot {
    /// A hash of the request last seen here.
    request: u64,
    /// Since the request came here, or since its reply was kept.
    sightings: u32,
    /// A reply is kept after more than `2 << patience` sightings. Rows that keep changing before
    /// their reply pays off raise it.
    patience: u32,
    kept: Option<Kept>,
}

struct Kept {
    source: Vec<u8>,
    reply: Reply,
    bytes: usize,
}

#[derive(Default)]
struct Cache {
    slots: Vec<Slot>,
    bytes: usize,
    /// The next slot to give way when the cache is over its budget.
    hand: usize,
}

thread_local! {
    /// Never dropped: the server may be gone by the time that the thread's values are.
    static CACHE: &'static RefCell<Cache> = Box::leak(Box::default());
    static PENDING: RefCell<Option<Rows<'static>>> = const { RefCell::new(None) };
}

pub fn fit_budget() {
    CACHE.with(|cache| cache.borrow_mut().shrink_to(config::REPLY_CACHE_BYTES.get() as usize));
}

/// The handler of `LB.RENDER`.
pub fn render_pending(ctx: Ctx) -> Result<()> {
    PENDING.take().map(|rows| rows.reply(ctx)).ok_or(Error::Internal)
}

/// Consecutive rows, before they are read.
pub trait Repeatable {
    /// Tells requests apart, and is cheap.
    fn request(&self) -> impl Hash;
    /// Bytes that are equal only if the rows are.
    fn source(&self) -> Vec<u8>;
    fn rows(&self) -> Rows<'_>;
}

pub fn reply(ctx: Ctx, rows: &impl Repeatable) {
    if !CACHE.with(|cache| cache.borrow_mut().reply(ctx, rows)) {
        rows.rows().reply(ctx);
    }
}

impl Cache {
    /// Replies with `rows` if they are, or are now worth being, kept.
    fn reply(&mut self, ctx: Ctx, rows: &impl Repeatable) -> bool {
        self.slots.resize_with(SLOTS, Slot::default);
        let request = foldhash::quality::FixedState::default().hash_one(rows.request());
        let index = request as usize % SLOTS;
        let slot = &mut self.slots[index];
        if slot.request != request {
            // Requests that come once wear down a popular slot, and do not take it at once.
            if slot.kept.is_some() && slot.sightings > 0 {
                slot.sightings /= 2;
                return false;
            }
            self.evict(index);
            self.slots[index] = Slot { request, ..Slot::default() };
        } else if slot.kept.as_ref().is_some_and(|kept| kept.source != rows.source()) {
            slot.patience =
                if slot.sightings < 2 { (slot.patience + 1).min(MOST_PATIENCE) } else { 0 };
            self.evict(index);
        }

        let slot = &mut self.slots[index];
        slot.sightings = slot.sightings.saturating_add(1);
        if slot.kept.is_some() {
            info::REPLY_CACHE_HITS.add(1);
        } else if slot.sightings > 2 << slot.patience {
            self.keep(index, rows);
        }
        self.slots[index].kept.as_ref().map(|kept| ctx.forward(&kept.reply)).is_some()
    }

    fn keep(&mut self, index: usize, rows: &impl Repeatable) {
        let budget = config::REPLY_CACHE_BYTES.get() as usize;
        let (source, rows) = (rows.source(), rows.rows());
        // The reply's text is in a buffer that may be twice its size.
        let row_bytes = |entry: &Entry| 2 * (40 + entry.member.len() + 16 * entry.words.len());
        let bytes = source.capacity() + rows.entries.iter().map(row_bytes).sum::<usize>();
        self.slots[index].sightings = 0;
        if bytes > budget / 4 {
            self.slots[index].patience = MOST_PATIENCE;
            return;
        }
        self.shrink_to(budget - bytes);
        let entries = rows.entries.into_iter().map(Entry::into_owned).collect();
        PENDING.set(Some(Rows { entries, ..rows }));
        let reply = host::call_own(c"LB.RENDER");
        // A command filter may have put another command in its place.
        if let (None, Some(reply)) = (PENDING.take(), reply) {
            self.slots[index].kept = Some(Kept { source, reply, bytes });
            self.bytes += bytes;
            info::REPLY_CACHE_BYTES.add(bytes as i64);
        }
    }

    fn shrink_to(&mut self, budget: usize) {
        while self.bytes > budget {
            self.hand = (self.hand + 1) % SLOTS;
            self.evict(self.hand);
        }
    }

    fn evict(&mut self, index: usize) {
        if let Some(kept) = self.slots[index].kept.take() {
            self.slots[index].sightings = 0;
            self.bytes -= kept.bytes;
            info::REPLY_CACHE_BYTES.add(-(kept.bytes as i64));
        }
    }
}
