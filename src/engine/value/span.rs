//! Ranges of ranks, and the percentiles that can stand for their ends.

use std::ops::Range;

use super::Decimal;

/// The entries from one end to the other, as users give them.
#[derive(Clone, Copy, Debug)]
pub struct Span {
    pub from: SpanEnd,
    pub to: SpanEnd,
}

#[derive(Clone, Copy, Debug)]
pub enum SpanEnd {
    /// This rank is included. 1 is the first, and -1 is the last.
    Rank(i64),
    /// The point after the last entry whose percentile is at most this.
    Percent(Percentile),
}

impl Span {
    pub const ALL: Self = Self::ranks(1, -1);

    pub const fn ranks(from: i64, to: i64) -> Self {
        Self { from: SpanEnd::Rank(from), to: SpanEnd::Rank(to) }
    }

    /// Whether it means the same on a board of any size.
    pub fn is_from_top(self) -> bool {
        matches!((self.from, self.to), (SpanEnd::Rank(0..), SpanEnd::Rank(0..)))
    }

    pub fn has_percent(self) -> bool {
        !matches!((self.from, self.to), (SpanEnd::Rank(_), SpanEnd::Rank(_)))
    }

    /// Its 0-based positions among `len` entries.
    #[inline]
    pub fn positions(self, len: u64) -> Range<u64> {
        let position = |end, is_start: bool| match end {
            SpanEnd::Rank(rank @ 0..) => len.min((rank as u64).saturating_sub(is_start.into())),
            SpanEnd::Rank(rank) => len.saturating_sub(rank.unsigned_abs() - u64::from(!is_start)),
            SpanEnd::Percent(percentile) => percentile.last_rank(len),
        };
        let start = position(self.from, true);
        start..position(self.to, false).max(start)
    }
}

/// How far down a board a rank lies, in hundredths of a percent.
#[derive(Clone, Copy, Debug)]
pub struct Percentile(u16);

impl Percentile {
    const WHOLE: u64 = 10_000;

    /// It is rounded up, so that the leader is never in the top 0%.
    pub fn of(rank: u64, count: u64) -> Self {
        Self((rank * Self::WHOLE).div_ceil(count.max(rank)) as u16)
    }

    /// The greatest that is at most `percent`, which must be from 0 to 100.
    pub fn at_most(percent: Decimal) -> Option<Self> {
        (Decimal::from(0)..=Decimal::from(100))
            .contains(&percent)
            .then(|| Self(percent.floor as u16 * 100 + (percent.nanos / 10_000_000) as u16))
    }

    pub fn percent(self) -> Decimal {
        Decimal::scaled(self.0.into(), 2)
    }

    /// The last of `count` ranks whose percentile is at most this one, or 0 if there is none.
    fn last_rank(self, count: u64) -> u64 {
        (u128::from(count) * u128::from(self.0) / u128::from(Self::WHOLE)) as u64
    }
}
