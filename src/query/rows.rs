//! The form that rows have in a reply.

use crate::engine::value::{Entry, Order};
use crate::host::Ctx;

/// `[rank, member, score]` for each entry, then its time and its rank in a list if wanted.
pub struct Rows<'a> {
    pub order: Order,
    pub with_time: bool,
    pub ranks: Vec<u64>,
    /// Empty unless the rows are from a list of members.
    pub list_ranks: Vec<u64>,
    pub entries: Vec<Entry<'a>>,
}

pub fn reply_score(ctx: Ctx, order: Order, words: &[u64]) {
    match order.whole(words) {
        Some(whole) => ctx.bulk(itoa::Buffer::new().format(whole).as_bytes()),
        None => ctx.bulk(&order.text(words)),
    }
}

impl Rows<'_> {
    pub fn reply(&self, ctx: Ctx) {
        let width = 3 + usize::from(self.with_time) + usize::from(!self.list_ranks.is_empty());
        ctx.array(self.entries.len());
        for (index, (entry, &rank)) in self.entries.iter().zip(&self.ranks).enumerate() {
            ctx.array(width);
            ctx.integer(rank);
            ctx.bulk(&entry.member);
            reply_score(ctx, self.order, &entry.words);
            if self.with_time {
                ctx.bulk(&entry.time().text());
            }
            if let Some(&rank) = self.list_ranks.get(index) {
                ctx.integer(rank);
            }
        }
    }
}
