//! Scores of one or more columns, and how a board's order turns them into words of a key.

use std::fmt;
use std::ops::Bound;

use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use super::decimal::NANOS;
use super::{Decimal, Entry, Text, Time, Words, repeated_words};
use crate::error::{Error, Result};
use crate::limits;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Score(SmallVec<Decimal, 1>);

impl From<Decimal> for Score {
    fn from(column: Decimal) -> Self {
        Self(SmallVec::inline([column]))
    }
}

impl Score {
    #[inline(always)]
    pub fn parse(text: &[u8]) -> Result<Self> {
        // Looking for a second column would cost nearly every score a second pass.
        Decimal::parse_short(text).map_or_else(|| Self::parse_columns(text), |only| Ok(only.into()))
    }

    fn parse_columns(text: &[u8]) -> Result<Self> {
        let mut columns = SmallVec::new();
        for column in text.split(|&byte| byte == b'#') {
            if columns.len() == limits::COLUMNS {
                return Err(Error::TooMany("columns", limits::COLUMNS));
            }
            columns.push(Decimal::parse(column)?);
        }
        Ok(Self(columns))
    }

    #[inline]
    pub fn is_zero(&self) -> bool {
        self.0.iter().all(|&column| column == Decimal::from(0))
    }

    /// Whether any batch of such scores adds up to less than a quarter of the range of a column.
    pub fn is_small(&self) -> bool {
        self.0.iter().all(|column| column.floor.unsigned_abs() < 1 << 44)
    }
}

/// How many columns a board has, and which way each one counts.
///
/// A column becomes two words, the whole and the fraction of its distance from the best possible
/// value, so that smaller words always rank higher.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Order {
    pub(crate) columns: u8,
    /// Bit `i` is set if low scores lead in column `i`.
    pub(crate) ascending: u8,
}

/// A column's words after `whole` and `nanos` are added, or `None` if that is out of range. The words
/// are a fixed-point number, offset and perhaps negated, so they need no decoding.
#[inline(always)]
fn shifted([own_whole, own_nanos]: [u64; 2], whole: i128, nanos: i64) -> Option<[u64; 2]> {
    const ONE: i64 = NANOS as i64;
    let (mut whole, mut nanos) = (i128::from(own_whole) + whole, own_nanos as i64 + nanos);
    if !(0..ONE).contains(&nanos) {
        (whole, nanos) = (whole + i128::from(nanos.signum()), nanos - nanos.signum() * ONE);
    }
    let whole = u64::try_from(whole).ok()?;
    (whole < u64::MAX || nanos == 0).then_some([whole, nanos as u64])
}

impl Order {
    pub const HIGH_FIRST: Self = Self { columns: 1, ascending: 0 };

    pub fn parse(text: &[u8]) -> Result<Self> {
        let mut order = Self { columns: 0, ascending: 0 };
        for direction in text.split(|&byte| byte == b'#') {
            if usize::from(order.columns) == limits::COLUMNS {
                return Err(Error::TooMany("columns", limits::COLUMNS));
            } else if direction.eq_ignore_ascii_case(b"asc") {
                order.ascending |= 1 << order.columns;
            } else if !direction.eq_ignore_ascii_case(b"desc") {
                return Err(Error::expected("ORDER", "desc or asc, joined by #", text));
            }
            order.columns += 1;
        }
        Ok(order)
    }

    pub fn is_valid(self) -> bool {
        (1..=limits::COLUMNS).contains(&self.columns())
            && u32::from(self.ascending) >> self.columns == 0
    }

    fn columns(self) -> usize {
        self.columns.into()
    }

    /// How many words a key has: two for each column, then the time.
    pub fn words(self) -> usize {
        2 * self.columns() + 1
    }

    pub fn ascends(self, column: usize) -> bool {
        self.ascending >> column & 1 == 1
    }

    #[inline]
    pub fn check(self, score: &Score) -> Result<()> {
        match (score.0.len(), self.columns()) {
            (given, wanted) if given != wanted => Err(Error::Columns { given, wanted }),
            _ => Ok(()),
        }
    }

    /// Whether [`Order::encode`] can give these words for some order.
    #[inline]
    pub fn are_valid(words: &[u64]) -> bool {
        let in_range =
            |&[whole, nanos]: &[u64; 2]| nanos < NANOS.into() && (whole < u64::MAX || nanos == 0);
        match words.as_chunks() {
            (columns, &[time]) => columns.iter().all(in_range) && Time(time as i64).is_valid(),
            _ => false,
        }
    }

    /// Whether [`Order::encode`] can give these words for this order.
    pub fn admits(self, words: &[u64]) -> bool {
        words.len() == self.words() && Self::are_valid(words)
    }

    /// The words of `score`, which has passed [`Order::check`], reached at `time`.
    #[inline(always)]
    pub fn encode(self, score: &Score, time: Time) -> Words {
        let mut words = Words::inline([0, 0, time.0 as u64]);
        if self.columns > 1 {
            words = repeated_words(time.0 as u64, self.words());
        }
        for (column, (pair, &value)) in words.as_chunks_mut().0.iter_mut().zip(&score.0).enumerate()
        {
            *pair = self.encode_column(column, value);
        }
        words
    }

    /// Adds `delta`, which has passed [`Order::check`], to the score in `words`. Returns whether that
    /// has changed it.
    #[inline(always)]
    pub fn add(self, words: &mut [u64], delta: &Score) -> Result<bool> {
        let mut is_changed = false;
        for (column, (pair, &delta)) in words.as_chunks_mut().0.iter_mut().zip(&delta.0).enumerate()
        {
            let (whole, nanos) = (i128::from(delta.floor), i64::from(delta.nanos));
            let moved = match self.ascends(column) {
                true => shifted(*pair, whole, nanos),
                false => shifted(*pair, -whole, -nanos),
            };
            let Some(sum) = moved else { return Err(Error::Overflow) };
            (is_changed, *pair) = (is_changed || whole != 0 || nanos != 0, sum);
        }
        Ok(is_changed)
    }

    /// The sum of two entries' scores, reached at `time`.
    pub fn checked_sum(self, one: &[u64], other: &[u64], time: Time) -> Result<Words> {
        let mut words = Words::from(one);
        self.add(&mut words, &Score(self.decode_columns(other).collect()))?;
        words[one.len() - 1] = time.0 as u64;
        Ok(words)
    }

    /// The sum of entries' scores, each times 1 or -1, reached at `time`. A column that would be out of
    /// range stops at its end, since a window cannot refuse what its steps have taken.
    #[inline]
    pub fn sum<'w>(
        self,
        terms: impl Iterator<Item = (i64, &'w [u64])> + Clone,
        time: Time,
    ) -> Words {
        let mut words = Words::new();
        for column in 0..self.columns() {
            let values = terms.clone().map(|(sign, words)| {
                (sign, self.decode_column(column, [words[2 * column], words[2 * column + 1]]))
            });
            words.extend_from_slice_copy(
                &self.encode_column(column, Decimal::saturating_sum(values)),
            );
        }
        words.push(time.0 as u64);
        words
    }

    /// Gives the `sum` the term `new` in place of `old`, and the time of `new`. It fails, and spoils the
    /// sum, near an end of the range, where [`Order::sum`] may cut off.
    #[inline(always)]
    pub fn replace_term(self, sum: &mut [u64], old: Option<&[u64]>, new: &[u64]) -> bool {
        let (columns, [time]) = sum.as_chunks_mut::<2>() else { return false };
        for (column, (sum, new)) in columns.iter_mut().zip(new.as_chunks::<2>().0).enumerate() {
            let old = match old {
                Some(old) => old.as_chunks().0[column],
                None => self.encode_column(column, Decimal::from(0)),
            };
            let whole = i128::from(new[0]) - i128::from(old[0]);
            match shifted(*sum, whole, new[1] as i64 - old[1] as i64) {
                Some(moved) if (1..u64::MAX).contains(&sum[0]) => *sum = moved,
                _ => return false,
            }
        }
        *time = new[new.len() - 1];
        true
    }

    /// Whether a column of the score in `words` is at an end of its range.
    #[inline]
    pub fn is_extreme(self, words: &[u64]) -> bool {
        self.decode_columns(words).any(|value| value == Decimal::MIN || value == Decimal::MAX)
    }

    /// Whether the score in `words` is zero in every column.
    pub fn is_zero(self, words: &[u64]) -> bool {
        self.decode_columns(words).all(|value| value == Decimal::from(0))
    }

    /// Whether no score that ranks between these two can be beyond half of the range of a column.
    pub fn are_moderate(self, ends: [&[u64]; 2]) -> bool {
        let is_moderate = |value: Decimal| value.floor.unsigned_abs() < 1 << 62;
        // Only the first column is in order, so the ends say nothing of the others.
        self.columns == 1
            && ends.into_iter().flat_map(|end| self.decode_columns(end)).all(is_moderate)
    }

    #[inline]
    fn encode_column(self, column: usize, Decimal { floor, nanos }: Decimal) -> [u64; 2] {
        match nanos {
            _ if self.ascends(column) => [floor.abs_diff(i64::MIN), nanos.into()],
            0 => [floor.abs_diff(i64::MAX), 0],
            _ => [floor.abs_diff(i64::MAX) - 1, (NANOS - nanos).into()],
        }
    }

    #[inline]
    fn decode_column(self, column: usize, [whole, nanos]: [u64; 2]) -> Decimal {
        let (floor, nanos) = match nanos as u32 {
            nanos if self.ascends(column) => (i64::MIN.wrapping_add_unsigned(whole), nanos),
            0 => (i64::MAX.wrapping_sub_unsigned(whole), 0),
            nanos => ((i64::MAX - 1).wrapping_sub_unsigned(whole), NANOS - nanos),
        };
        Decimal { floor, nanos }
    }

    #[inline]
    fn decode_columns(self, words: &[u64]) -> impl Iterator<Item = Decimal> {
        let pairs = words.as_chunks().0.iter().enumerate();
        pairs.map(move |(column, &pair)| self.decode_column(column, pair))
    }

    /// The score in `words`, if it is a single whole number, as nearly all are.
    #[inline(always)]
    pub fn whole(self, words: &[u64]) -> Option<i64> {
        let first = self.decode_columns(words).next().filter(|_| self.columns == 1)?;
        (first.nanos == 0).then_some(first.floor)
    }

    /// The score in `words`, as users read it.
    pub fn text(self, words: &[u64]) -> Text {
        let mut text = Text::new();
        for value in self.decode_columns(words) {
            if !text.is_empty() {
                text.push(b'#');
            }
            value.write(&mut text);
        }
        text
    }

    /// Two keys that enclose the entries whose first column lies between `min` and `max`.
    pub fn enclose(self, min: Bound<Decimal>, max: Bound<Decimal>) -> [Entry<'static>; 2] {
        let edge = |bound, is_end: bool| {
            let outward = if is_end { u64::MAX } else { 0 };
            let (column, rest) = match bound {
                Bound::Included(value) => (self.encode_column(0, value), outward),
                Bound::Excluded(value) => (self.encode_column(0, value), !outward),
                Bound::Unbounded => ([outward; 2], outward),
            };
            let mut words = repeated_words(rest, self.words());
            words[..2].copy_from_slice(&column);
            Entry::new(words, &[])
        };
        let (best, worst) = if self.ascends(0) { (min, max) } else { (max, min) };
        [edge(best, false), edge(worst, true)]
    }
}

impl fmt::Display for Order {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let direction = |column| if self.ascends(column) { "asc" } else { "desc" };
        f.write_str(&(0..self.columns()).map(direction).collect::<Vec<_>>().join("#"))
    }
}

impl Default for Order {
    fn default() -> Self {
        Self::HIGH_FIRST
    }
}
