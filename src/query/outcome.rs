//! The result of a read, and its reply.

use std::hash::Hash;
use std::ops::Range;

use serde::Serialize;

use super::cache::{self, Repeatable};
use super::rows::{Rows, reply_score};
use super::slice::Slice;
use crate::engine::codec;
use crate::engine::ranking::Ranking;
use crate::engine::value::{Decimal, Entry, Order};
use crate::host::Ctx;

/// How a command wants its rows.
#[derive(Clone, Copy, Hash, Serialize)]
pub struct Style {
    pub shared: bool,
    pub with_time: bool,
    pub reversed: bool,
}

impl Style {
    pub(super) fn rows(self, order: Order, slice: Slice<'_>) -> Rows<'_> {
        let (mut ranks, mut entries) = (slice.ranks(), slice.rows);
        if self.reversed {
            ranks.reverse();
            entries.reverse();
        }
        Rows { order, with_time: self.with_time, ranks, list_ranks: Vec::new(), entries }
    }
}

/// Rows of one ranking. They are not read unless their reply has to be made afresh.
pub struct Stretch<'a> {
    pub ranking: &'a Ranking,
    pub span: Range<u64>,
    pub order: Order,
    pub style: Style,
}

impl Repeatable for Stretch<'_> {
    fn request(&self) -> impl Hash {
        (std::ptr::from_ref(self.ranking), self.span.clone(), self.style)
    }

    fn source(&self) -> Vec<u8> {
        let Self { ranking, span, order, style } = self;
        // A shared rank depends on entries above the leaves.
        let first = style.shared.then(|| ranking.at(span.start)).flatten();
        let better = first.map(|first| ranking.count_before(&first.tie_start()));
        let leaves: Vec<_> = ranking
            .leaves(span.clone())
            .map(|(leaf, end)| (serde_bytes::Bytes::new(leaf), end))
            .collect();
        let mut source =
            Vec::with_capacity(64 + leaves.iter().map(|(leaf, _)| leaf.len() + 16).sum::<usize>());
        codec::encode(&(span, order, style, better, leaves), &mut source);
        source
    }

    fn rows(&self) -> Rows<'_> {
        let Range { start, end } = self.span;
        self.style
            .rows(self.order, Slice::of(self.ranking, start, 0, end - start, self.style.shared))
    }
}

pub enum Outcome<'a> {
    Nil,
    Integer(u64),
    Score(Order, Entry<'a>),
    Details { order: Order, entry: Entry<'a>, rank: u64, count: u64, is_capped: bool },
    Rows(Rows<'a>),
    Stretch(Stretch<'a>),
    Page(String, Rows<'a>),
}

impl Outcome<'_> {
    pub fn reply(&self, ctx: Ctx) {
        match self {
            Self::Nil => ctx.nil(),
            Self::Integer(number) => ctx.integer(*number),
            Self::Score(order, entry) => reply_score(ctx, *order, &entry.words),
            Self::Details { order, entry, rank, count, is_capped } => {
                // Rounded up, so that the leader is never in the top 0%.
                let percentile =
                    Decimal::scaled((rank * 10_000).div_ceil(*count.max(rank)) as i64, 2);
                ctx.map(5);
                ctx.bulk(b"rank");
                ctx.integer(*rank);
                ctx.bulk(b"score");
                reply_score(ctx, *order, &entry.words);
                ctx.bulk(b"time");
                ctx.bulk(&entry.time().text());
                ctx.bulk(b"count");
                ctx.integer(*count);
                ctx.bulk(b"percentile");
                ctx.bulk_or_nil((!is_capped).then(|| percentile.text()));
            }
            Self::Rows(rows) => rows.reply(ctx),
            Self::Stretch(stretch) => cache::reply(ctx, stretch),
            Self::Page(cursor, rows) => {
                ctx.array(2);
                ctx.bulk(cursor.as_bytes());
                rows.reply(ctx);
            }
        }
    }
}
