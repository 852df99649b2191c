//! Ready-made replies for rows that are asked for again and again, such as a top 100.
//!
//! Streaming a row takes eight appends to the client's buffer, which costs more than finding it.
//! The only ready-made bytes that the API will append are the reply to a command that the module
//! has called, so popular rows are streamed once by `LB.RENDER`, and that reply is kept.
//!
//! A kept reply is used only if the rows just read from the board equal those it was made from.
//! So it cannot be stale, and no write needs to know about it.

use std::cell::{Cell, RefCell};
use std::hash::BuildHasher;
use std::ptr::null_mut;

use redis_module::raw::RedisModuleCtx;

use super::context::Reply;
use super::{Ctx, Rows, config, info};
use crate::engine::value::Entry;
use crate::error::{Error, Result};

const SLOTS: usize = 256;
/// Fewer rows are streamed about as fast as they are compared.
const LEAST_ROWS: usize = 5;

#[derive(Default)]
struct Slot {
    /// Of the rows last seen here: their first and last, and how many.
    outline: u64,
    sightings: u32,
    /// Rows are kept once seen more than `2 << patience` times. Rows that keep changing before
    /// their reply pays off raise it.
    patience: u32,
    kept: Option<Kept>,
}

struct Kept {
    rows: Rows<'static>,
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
    /// A kept reply must not outlive the context of its call, so that one lives for ever.
    static CALLER: Cell<*mut RedisModuleCtx> = const { Cell::new(null_mut()) };
    static PENDING: RefCell<Option<Rows<'static>>> = const { RefCell::new(None) };
}

pub(super) fn start(ctx: Ctx) {
    // SAFETY: the context is valid.
    CALLER.set(unsafe { api!(RedisModule_GetDetachedThreadSafeContext)(ctx.0) });
    CACHE.with(|cache| cache.borrow_mut().slots.resize_with(SLOTS, Slot::default));
}

pub(super) fn fit_budget() {
    CACHE.with(|cache| cache.borrow_mut().shrink_to(config::REPLY_CACHE_BYTES.get() as usize));
}

/// The handler of `LB.RENDER`.
pub fn render_pending(ctx: Ctx) -> Result<()> {
    PENDING.with_borrow(|rows| rows.as_ref().map(|rows| rows.stream(ctx))).ok_or(Error::Internal)
}

/// Replies with `rows` if they are, or are now worth being, kept.
pub(super) fn reply(ctx: Ctx, rows: &Rows) -> bool {
    rows.entries.len() >= LEAST_ROWS && CACHE.with(|cache| cache.borrow_mut().reply(ctx, rows))
}

impl Cache {
    fn reply(&mut self, ctx: Ctx, rows: &Rows) -> bool {
        let ends =
            (rows.entries.first(), rows.entries.last(), rows.ranks.first(), rows.ranks.last());
        let outline = foldhash::fast::FixedState::default().hash_one((
            ends,
            rows.entries.len(),
            rows.with_time,
        ));
        let index = outline as usize % SLOTS;
        let budget = config::REPLY_CACHE_BYTES.get() as usize;

        let slot = &mut self.slots[index];
        if slot.outline != outline {
            // Rows that are read once wear down a popular slot, and do not take it at once.
            if slot.kept.is_some() && slot.sightings > 0 {
                slot.sightings /= 2;
                return false;
            }
            self.evict(index);
            self.slots[index] = Slot { outline, ..Slot::default() };
        } else if slot.kept.as_ref().is_some_and(|kept| kept.rows != *rows) {
            slot.patience = if slot.sightings < 2 { (slot.patience + 1).min(6) } else { 0 };
            self.evict(index);
        }

        let slot = &mut self.slots[index];
        slot.sightings = slot.sightings.saturating_add(1);
        if slot.kept.is_some() {
            info::REPLY_CACHE_HITS.add(1);
        } else if slot.sightings > 2 << slot.patience {
            self.keep(index, rows, budget);
        }
        // SAFETY: the context and the reply are valid. Rows are the same in RESP2 and RESP3.
        let send = |kept: &Kept| unsafe {
            api!(RedisModule_ReplyWithCallReply)(ctx.0, kept.reply.0.as_ptr())
        };
        self.slots[index].kept.as_ref().map(send).is_some()
    }

    fn keep(&mut self, index: usize, rows: &Rows, budget: usize) {
        // The entries, and the reply's text in a buffer that may be twice its size.
        let row_bytes = |entry: &Entry| 128 + 3 * entry.member.len() + 40 * entry.words.len();
        let bytes = rows.entries.iter().map(row_bytes).sum();
        if bytes > budget / 4 {
            return;
        }
        self.shrink_to(budget - bytes);
        let entries = rows.entries.iter().cloned().map(Entry::into_owned).collect();
        let (ranks, list_ranks) = (rows.ranks.clone(), rows.list_ranks.clone());
        PENDING.set(Some(Rows {
            order: rows.order,
            with_time: rows.with_time,
            ranks,
            list_ranks,
            entries,
        }));
        // SAFETY: the detached context is never freed, and this is the main thread.
        let reply = unsafe { Ctx::new(CALLER.get()) }.call(c"LB.RENDER", &[]);
        if let (Some(rows), Some(reply)) = (PENDING.take(), reply) {
            (self.slots[index].kept, self.slots[index].sightings) =
                (Some(Kept { rows, reply, bytes }), 0);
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
