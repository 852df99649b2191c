//! The form that rows have in a reply. All rows are sent through [`encode`].

use crate::engine::value::{Order, time_of};
use crate::host::Ctx;

/// How a command wants its rows.
#[derive(Clone, Copy, Default, Hash, PartialEq)]
pub struct Style {
    /// Equal scores share the best of their ranks.
    pub shared: bool,
    pub with_time: bool,
    pub reversed: bool,
}

/// Everything besides the rows themselves that decides the bytes of their reply.
#[derive(Clone, Copy, PartialEq)]
pub struct Format {
    pub order: Order,
    pub style: Style,
}

/// All that a row can show.
pub struct Row<'a> {
    pub rank: u64,
    pub words: &'a [u64],
    pub member: &'a [u8],
    pub payload: &'a [u8],
    /// The rank among the members that the command listed, if it listed any.
    pub list_rank: Option<u64>,
}

/// The rows of one reply, which need not have been read yet.
pub trait Rows {
    fn len(&self) -> usize;

    /// If `reversed`, the row with the worst rank comes first.
    fn for_each(&self, reversed: bool, visit: impl FnMut(Row));

    /// A number that is quick to get, and that tends to differ between requests for different rows.
    /// It only picks a slot of the reply cache.
    fn cache_key(&self) -> u64;

    /// Gives `feed` pieces that are the same only if the rows are, in every field.
    fn fingerprint(&self, mut feed: impl FnMut(&[u64], &[u8])) {
        self.for_each(false, |Row { rank, words, member, payload, list_rank }| {
            feed(words, member);
            feed(&[rank, list_rank.unwrap_or(0)], payload);
        });
    }
}

/// Takes the values of a reply, in order.
pub trait Encoder {
    /// `items` must write `len` values.
    fn array(&mut self, len: usize, items: impl FnOnce(&mut Self));
    fn integer(&mut self, number: u64);
    fn bulk(&mut self, bytes: &[u8]);
}

impl Encoder for Ctx<'_> {
    #[inline(always)]
    fn array(&mut self, len: usize, items: impl FnOnce(&mut Self)) {
        Ctx::array(*self, len);
        items(self);
    }

    fn integer(&mut self, number: u64) {
        Ctx::integer(*self, number);
    }

    fn bulk(&mut self, bytes: &[u8]) {
        Ctx::bulk(*self, bytes);
    }
}

/// Writes `[rank, member, score]` for each row, and then its time and its rank in a list if wanted.
pub fn encode(out: &mut impl Encoder, Format { order, style }: Format, rows: &impl Rows) {
    out.array(rows.len(), |out| {
        rows.for_each(style.reversed, |row| {
            let width = 3 + usize::from(style.with_time) + usize::from(row.list_rank.is_some());
            out.array(width, |out| {
                out.integer(row.rank);
                out.bulk(row.member);
                encode_score(out, order, row.words);
                if style.with_time {
                    out.bulk(&time_of(row.words).text());
                }
                if let Some(rank) = row.list_rank {
                    out.integer(rank);
                }
            });
        });
    });
}

#[inline(always)]
fn encode_score(out: &mut impl Encoder, order: Order, words: &[u64]) {
    match order.whole(words) {
        Some(whole) => out.bulk(itoa::Buffer::new().format(whole).as_bytes()),
        None => out.bulk(&order.text(words)),
    }
}

pub fn reply_score(mut ctx: Ctx, order: Order, words: &[u64]) {
    encode_score(&mut ctx, order, words);
}
