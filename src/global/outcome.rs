//! The result of a read, and its reply.

use crate::engine::value::{Decimal, Entry, Order};
use crate::host::{Ctx, Rows};

pub enum Outcome<'a> {
    Nil,
    Integer(u64),
    Score(Order, Entry<'a>),
    Details { order: Order, entry: Entry<'a>, rank: u64, count: u64, is_capped: bool },
    Rows(Rows<'a>),
    Page(String, Rows<'a>),
}

impl Outcome<'_> {
    pub fn reply(&self, ctx: Ctx) {
        match self {
            Self::Nil => ctx.nil(),
            Self::Integer(number) => ctx.integer(*number),
            Self::Score(order, entry) => ctx.bulk(&order.text(&entry.words)),
            Self::Details { order, entry, rank, count, is_capped } => {
                // Rounded up, so that the leader is never in the top 0%.
                let percentile =
                    Decimal::scaled((rank * 10_000).div_ceil(*count.max(rank)) as i64, 2);
                ctx.map(5);
                ctx.bulk(b"rank");
                ctx.integer(*rank);
                ctx.bulk(b"score");
                ctx.bulk(&order.text(&entry.words));
                ctx.bulk(b"time");
                ctx.bulk(&entry.time().text());
                ctx.bulk(b"count");
                ctx.integer(*count);
                ctx.bulk(b"percentile");
                ctx.bulk_or_nil((!is_capped).then(|| percentile.text()));
            }
            Self::Rows(rows) => ctx.rows(rows),
            Self::Page(cursor, rows) => {
                ctx.array(2);
                ctx.bulk(cursor.as_bytes());
                ctx.rows(rows);
            }
        }
    }
}
