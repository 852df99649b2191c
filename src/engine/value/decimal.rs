//! Exact decimals in the range of `i64`, with nine places.
//!
//! The parser is our own because the crates do not fit: `rust_decimal` rounds to 28 digits first
//! and so rounds twice, and `bigdecimal` takes time in proportion to an exponent.

use std::fmt::NumBuffer;

use super::{Text, split_once};
use crate::error::{Error, Result};

const PLACES: i64 = 9;
pub(super) const NANOS: u32 = 1_000_000_000;

/// `floor + nanos / 10^9`. Keeping the parts apart spares whole scores any 128-bit division.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Decimal {
    pub(super) floor: i64,
    pub(super) nanos: u32,
}

impl From<i64> for Decimal {
    fn from(floor: i64) -> Self {
        Self { floor, nanos: 0 }
    }
}

impl Decimal {
    pub const MIN: Self = Self { floor: i64::MIN, nanos: 0 };
    pub const MAX: Self = Self { floor: i64::MAX, nanos: 0 };

    #[inline(always)]
    fn new(floor: i128, nanos: u32) -> Option<Self> {
        let floor = floor.try_into().ok()?;
        Some(Self { floor, nanos }).filter(|&decimal| decimal <= Self::MAX)
    }

    /// `units / 10^places`, for up to nine places.
    pub fn scaled(units: i64, places: u32) -> Self {
        let one = 10_i64.pow(places);
        let nanos = units.rem_euclid(one) as u32 * (NANOS / one as u32);
        Self { floor: units.div_euclid(one), nanos }
    }

    /// Parses a whole number of up to 18 digits, as nearly every score is.
    #[inline]
    pub(super) fn parse_short(text: &[u8]) -> Option<Self> {
        let (negative, digits) = strip_sign(text);
        (1..=18).contains(&digits.len()).then_some(())?;
        let append = |whole: i64, digit: &u8| {
            digit.is_ascii_digit().then(|| whole * 10 + i64::from(digit - b'0'))
        };
        let whole = digits.iter().try_fold(0, append)?;
        Some(Self::from(if negative { -whole } else { whole }))
    }

    /// Parses a number as clients print it. Places beyond the ninth round half to even.
    pub fn parse(text: &[u8]) -> Result<Self> {
        if let Some(whole) = Self::parse_short(text) {
            return Ok(whole);
        }
        let (negative, unsigned) = strip_sign(text);
        let number = Scientific::parse(unsigned).ok_or_else(|| Error::not_a_number(text))?;
        let decimal = number.rounded_nanos().and_then(|nanos| {
            let nanos = if negative { -nanos } else { nanos };
            Self::new(nanos.div_euclid(NANOS.into()), nanos.rem_euclid(NANOS.into()) as u32)
        });
        decimal.ok_or_else(|| Error::OutOfRange(text.into()))
    }

    /// The number that users of a sorted set meant by `double`: itself if it is whole, else the
    /// shortest decimal that reads back as it.
    pub fn from_double(double: f64) -> Result<Self> {
        let text =
            if double.fract() == 0.0 { format!("{double:.0}") } else { format!("{double:e}") };
        Self::parse(text.as_bytes())
    }

    /// The sum of values, each times 1 or -1, or else the end of the range that it lies beyond.
    #[inline]
    pub fn saturating_sum(terms: impl Iterator<Item = (i64, Self)>) -> Self {
        let (floor, nanos) = terms.fold((0, 0), |(floor, nanos): (i128, i64), (sign, term)| {
            (
                floor + i128::from(sign) * i128::from(term.floor),
                nanos + sign * i64::from(term.nanos),
            )
        });
        let floor = floor + i128::from(nanos.div_euclid(NANOS.into()));
        let end = if floor < 0 { Self::MIN } else { Self::MAX };
        Self::new(floor, nanos.rem_euclid(NANOS.into()) as u32).unwrap_or(end)
    }

    /// Appends the shortest plain form.
    pub fn write(self, text: &mut Text) {
        if self.nanos == 0 {
            return text
                .extend_from_slice_copy(self.floor.format_into(&mut NumBuffer::new()).as_bytes());
        }
        let (whole, mut nanos) = if self.floor < 0 {
            text.push(b'-');
            (-(self.floor + 1), NANOS - self.nanos)
        } else {
            (self.floor, self.nanos)
        };
        text.extend_from_slice_copy(whole.format_into(&mut NumBuffer::new()).as_bytes());
        text.push(b'.');
        // A leading 1 keeps the zeros that start the fraction.
        nanos += NANOS;
        while nanos % 10 == 0 {
            nanos /= 10;
        }
        text.extend_from_slice_copy(&nanos.format_into(&mut NumBuffer::new()).as_bytes()[1..]);
    }

    pub fn text(self) -> Text {
        let mut text = Text::new();
        self.write(&mut text);
        text
    }
}

/// An unsigned `whole.fraction × 10^exponent`, its digits still text.
struct Scientific<'a> {
    whole: &'a [u8],
    fraction: &'a [u8],
    exponent: i64,
}

impl<'a> Scientific<'a> {
    /// Longer than any double printed in full.
    const LONGEST: usize = 2048;

    fn parse(text: &'a [u8]) -> Option<Self> {
        (text.len() <= Self::LONGEST).then_some(())?;
        let (mantissa, exponent) =
            split_once(text, b'e').or(split_once(text, b'E')).unwrap_or((text, b"0"));
        let (whole, fraction) = split_once(mantissa, b'.').unwrap_or((mantissa, b""));
        let (negative, exponent) = strip_sign(exponent);
        let sound = [whole, fraction, exponent].into_iter().all(all_digits)
            && whole.len() + fraction.len() > 0
            && !exponent.is_empty();
        sound.then(|| {
            // Past this size every exponent gives zero or overflows.
            let ceiling = 2 * Self::LONGEST as i64;
            let size = exponent.iter().fold(0, |n, d| ceiling.min(n * 10 + i64::from(d - b'0')));
            Self { whole, fraction, exponent: if negative { -size } else { size } }
        })
    }

    fn rounded_nanos(&self) -> Option<i128> {
        let Ok(kept) = usize::try_from(self.whole.len() as i64 + self.exponent + PLACES) else {
            return Some(0);
        };
        let mut digits = self.whole.iter().chain(self.fraction).map(|digit| digit - b'0');
        let mut nanos: i128 = 0;
        for _ in 0..kept {
            nanos = nanos * 10 + i128::from(digits.next().unwrap_or(0));
            (nanos < 1 << 100).then_some(())?;
        }
        let round_up = match digits.next().unwrap_or(0) {
            5 => nanos % 2 == 1 || digits.any(|digit| digit != 0),
            next => next > 5,
        };
        Some(nanos + i128::from(round_up))
    }
}

fn strip_sign(text: &[u8]) -> (bool, &[u8]) {
    match text {
        [sign @ (b'+' | b'-'), rest @ ..] => (*sign == b'-', rest),
        _ => (false, text),
    }
}

fn all_digits(text: &[u8]) -> bool {
    text.iter().all(u8::is_ascii_digit)
}
