//! Scores, times, ranks and queue offsets as users write them, and the composite key made of them.

mod decimal;
mod entry;
mod offset;
mod payload;
mod score;
mod span;
mod time;

pub use decimal::Decimal;
pub use entry::{Entry, Words, repeated_words, score_of, time_of};
pub use offset::Offset;
pub use payload::Payload;
pub use score::{Order, Score};
pub use span::{Percentile, Span, SpanEnd};
pub use time::Time;

/// A number as printed for a reply. Nearly all fit without an allocation.
pub type Text = smallvec::SmallVec<u8, 32>;

/// Parses decimal digits and nothing else: no sign and no spaces.
#[inline]
pub fn digits<T: TryFrom<u64>>(text: &[u8]) -> Option<T> {
    let append = |number: u64, &digit: &u8| {
        number.checked_mul(10)?.checked_add(char::from(digit).to_digit(10)?.into())
    };
    text.iter().try_fold(0, append).filter(|_| !text.is_empty())?.try_into().ok()
}

/// Splits `text` around the first `separator`.
pub fn split_once(text: &[u8], separator: u8) -> Option<(&[u8], &[u8])> {
    let at = text.iter().position(|&byte| byte == separator)?;
    Some((&text[..at], &text[at + 1..]))
}
