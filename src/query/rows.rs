//! The form that rows have in a reply. All rows are sent through [`encode`].

use std::fmt::NumBuffer;
use std::ops::Range;

use super::digits::Digits;
use crate::engine::value::{Order, Payload, Words, time_of};
use crate::error::{Error, Result};
use crate::host::{Ctx, config};
use crate::limits;

/// How a command wants its rows.
#[derive(Clone, Copy, Default, Hash, PartialEq)]
pub struct Style {
    /// Equal scores share the best of their ranks.
    pub shared: bool,
    /// Equal scores share a rank, and the next score takes the next rank.
    pub dense: bool,
    pub with_time: bool,
    pub with_move: bool,
    pub with_data: bool,
    pub reversed: bool,
    pub json: bool,
    /// A deep rank may be an estimate, so the reply says whether it is one.
    pub estimate: bool,
}

/// Everything besides the rows themselves that decides the bytes of their reply.
#[derive(Clone, Copy, PartialEq)]
pub struct Format {
    pub order: Order,
    pub style: Style,
}

/// All that a row can show. A new field must also go into each [`Rows::fingerprint`].
pub struct Row<'a> {
    pub rank: u64,
    pub words: &'a [u64],
    pub member: &'a [u8],
    pub payload: &'a [u8],
    /// The earlier rank, if that was asked for and the member had one.
    pub was: Option<u64>,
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
        self.for_each(false, |Row { rank, words, member, payload, was, list_rank }| {
            feed(words, member);
            feed(&[rank, was.unwrap_or(0), list_rank.unwrap_or(0)], payload);
        });
    }
}

/// The most rows that a reply may have.
#[derive(Clone, Copy)]
pub struct RowLimit(u64);

impl RowLimit {
    pub fn configured() -> Self {
        Self(config::MAX_REPLY_ROWS.get())
    }

    pub fn clip(self, rows: u64) -> u64 {
        rows.min(self.0)
    }

    /// The most bytes of members and data in a reply. It is what the longest members alone can
    /// take, so data makes no reply larger than it could be without. A low limit on rows leaves it alone.
    pub fn bytes(self) -> usize {
        (self.0 as usize).max(limits::BATCH) * limits::NAME_BYTES
    }

    pub fn check(self, span: Range<u64>) -> Result<Range<u64>> {
        let is_few = span.end.saturating_sub(span.start) <= self.0;
        if is_few { Ok(span) } else { Err(Error::TooManyRows(self.0)) }
    }
}

/// Numbers consecutive entries from the best down, so that equal scores share a rank: 1, 2, 2, 4.
pub struct SharedRanks {
    position: u64,
    rank: u64,
    /// The score of the last entry, or empty before the first.
    score: Words,
}

impl SharedRanks {
    /// The first entry is at `position`, and `better` entries have a better score than it.
    pub fn new(position: u64, better: u64) -> Self {
        Self { position, rank: better + 1, score: Words::new() }
    }

    pub fn next(&mut self, words: &[u64]) -> u64 {
        let score = &words[..words.len() - 1];
        self.position += 1;
        if self.score[..] != *score {
            if !self.score.is_empty() {
                self.rank = self.position;
            }
            self.score = Words::from(score);
        }
        self.rank
    }
}

/// Takes the values of a reply, in order: to send them, or to keep them for later.
pub trait Encoder {
    /// `items` must write `len` values.
    fn array(&mut self, len: usize, items: impl FnOnce(&mut Self));
    fn integer(&mut self, number: u64);
    fn bulk(&mut self, bytes: &[u8]);
    fn nil(&mut self);

    /// As [`Encoder::bulk`], for the digits of a score.
    #[inline(always)]
    fn digits(&mut self, digits: Digits) {
        self.bulk(&digits.bytes[..digits.len]);
    }

    /// Writes a row that has only these three values, if the encoder has a quicker way than one by one.
    #[inline(always)]
    fn try_short_row(&mut self, _rank: u64, _member: &[u8], _score: Option<i64>) -> bool {
        false
    }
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

    fn nil(&mut self) {
        Ctx::nil(*self);
    }
}

/// Writes `[rank, member, score]` for each row, and then those that are wanted of its time, its
/// earlier rank, its data and its rank in a list.
pub fn encode(out: &mut impl Encoder, format: Format, rows: &impl Rows) {
    let Style { with_time, with_move, with_data, reversed, .. } = format.style;
    out.array(rows.len(), |out| {
        // The usual format gets a loop of its own, from which the compiler drops all else.
        if format.order == Order::HIGH_FIRST && !(with_time || with_move || with_data) {
            rows.for_each(
                reversed,
                #[inline(always)]
                |row| {
                    encode_row(
                        out,
                        Format { order: Order::HIGH_FIRST, style: Style::default() },
                        row,
                    )
                },
            );
        } else {
            rows.for_each(reversed, |row| encode_row(out, format, row));
        }
    });
}

#[inline(always)]
fn encode_row(out: &mut impl Encoder, Format { order, style }: Format, row: Row) {
    let extras = [style.with_time, style.with_move, style.with_data, row.list_rank.is_some()];
    let extras: usize = extras.map(usize::from).iter().sum();
    if extras == 0 && out.try_short_row(row.rank, row.member, order.whole(row.words)) {
        return;
    }
    out.array(
        3 + extras,
        #[inline(always)]
        |out| {
            out.integer(row.rank);
            out.bulk(row.member);
            encode_score(out, order, row.words);
            encode_extras(out, style, &row);
        },
    );
}

#[inline(always)]
fn encode_extras(out: &mut impl Encoder, style: Style, row: &Row) {
    if style.with_time {
        out.bulk(&time_of(row.words).text());
    }
    if style.with_move {
        match row.was {
            Some(rank) => out.integer(rank),
            None => out.nil(),
        }
    }
    if style.with_data {
        match data_of(row.payload) {
            Some(data) => out.bulk(data),
            None => out.nil(),
        }
    }
    if let Some(rank) = row.list_rank {
        out.integer(rank);
    }
}

#[inline]
pub fn data_of(payload: &[u8]) -> Option<&[u8]> {
    Some(Payload::of(payload).data).filter(|data| !data.is_empty())
}

#[inline(always)]
fn encode_score(out: &mut impl Encoder, order: Order, words: &[u64]) {
    match order.whole(words).and_then(|whole| Digits::of(whole as u64)) {
        Some(digits) => out.digits(digits),
        // A copy, so that the words of the usual row can stay in registers.
        None if words.len() == 3 => encode_long_score(out, order, &[words[0], words[1]]),
        None => encode_long_score(out, order, words),
    }
}

#[inline(never)]
fn encode_long_score(out: &mut impl Encoder, order: Order, words: &[u64]) {
    match order.whole(words) {
        Some(whole) => out.bulk(whole.format_into(&mut NumBuffer::new()).as_bytes()),
        None => out.bulk(&order.text(words)),
    }
}

#[inline]
pub fn reply_score(mut ctx: Ctx, order: Order, words: &[u64]) {
    encode_score(&mut ctx, order, words);
}
