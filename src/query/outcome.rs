//! The result of a read, and its reply.

use super::cache;
use super::rows::{Format, Row, Rows, reply_score};
use super::slice::{SharedRanks, Slice};
use crate::engine::value::{Decimal, Entry, Order, Words, time_of};
use crate::host::Ctx;

/// `S` is the kind of slice that the boards give.
pub enum Outcome<'a, S = Slice<'a>> {
    Nil,
    Integer(u64),
    Score(Order, Words),
    Details { order: Order, words: Words, rank: u64, count: u64, is_capped: bool },
    Rows(Format, Option<S>),
    List(Format, List<'a>),
    Page(String, Format, Option<S>),
}

impl<S: Rows> Outcome<'_, S> {
    #[inline]
    pub fn reply(&self, ctx: Ctx) {
        match self {
            Self::Nil => ctx.nil(),
            Self::Integer(number) => ctx.integer(*number),
            Self::Score(order, words) => reply_score(ctx, *order, words),
            Self::Details { order, words, rank, count, is_capped } => {
                // Rounded up, so that the leader is never in the top 0%.
                let percentile =
                    Decimal::scaled((rank * 10_000).div_ceil(*count.max(rank)) as i64, 2);
                ctx.map(5);
                ctx.bulk(b"rank");
                ctx.integer(*rank);
                ctx.bulk(b"score");
                reply_score(ctx, *order, words);
                ctx.bulk(b"time");
                ctx.bulk(&time_of(words).text());
                ctx.bulk(b"count");
                ctx.integer(*count);
                ctx.bulk(b"percentile");
                ctx.bulk_or_nil((!is_capped).then(|| percentile.text()));
            }
            Self::Rows(format, rows) => reply_rows(ctx, *format, rows.as_ref()),
            Self::List(format, rows) => cache::send(ctx, *format, rows),
            Self::Page(cursor, format, rows) => {
                ctx.array(2);
                ctx.bulk(cursor.as_bytes());
                reply_rows(ctx, *format, rows.as_ref());
            }
        }
    }
}

fn reply_rows(ctx: Ctx, format: Format, rows: Option<&impl Rows>) {
    rows.map_or_else(|| ctx.array(0), |rows| cache::send(ctx, format, rows));
}

/// The rows of members that a command has listed.
pub struct List<'a> {
    /// Each with its rank on the boards, in the order of the command.
    entries: Vec<(Entry<'a>, u64)>,
    /// For each row in board order: its index in `entries`, and its rank in the list.
    rows: Vec<(usize, u64)>,
}

impl<'a> List<'a> {
    pub fn new(entries: Vec<(Entry<'a>, u64)>, shared: bool) -> Self {
        // Entries are large, so their indexes are sorted in their place.
        let mut rows: Vec<_> = (0..entries.len()).map(|index| (index, 0)).collect();
        rows.sort_unstable_by_key(|&(index, _)| &entries[index].0);
        let mut ranks = SharedRanks::new(0, 0);
        for (unique, (index, rank)) in (1..).zip(&mut rows) {
            *rank = if shared { ranks.next(&entries[*index].0.words) } else { unique };
        }
        Self { entries, rows }
    }
}

impl Rows for List<'_> {
    fn len(&self) -> usize {
        self.rows.len()
    }

    fn for_each(&self, reversed: bool, mut visit: impl FnMut(Row)) {
        let mut rows = self.rows.iter();
        while let Some(&(index, list_rank)) = if reversed { rows.next_back() } else { rows.next() }
        {
            let (Entry { words, member, payload }, rank) = &self.entries[index];
            visit(Row { rank: *rank, words, member, payload, list_rank: Some(list_rank) });
        }
    }

    fn cache_key(&self) -> u64 {
        self.entries.iter().fold(0, |sum, (entry, _)| sum.wrapping_add(entry.time().0 as u64))
    }
}
