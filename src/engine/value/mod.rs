//! Scores, times, ranks and queue offsets as users write them, and the composite key made of them.

mod decimal;
mod entry;
mod offset;
mod payload;
mod score;
mod span;
mod time;

pub use decimal::Decimal;
pub use entry::{Entry, Words, score_of, time_of};
pub use offset::Offset;
pub use payload::Payload;
pub use score::{Order, Score};
pub use span::{Percentile, Span, SpanEnd};
pub use time::Time;

/// A number as printed for a reply. Nearly all fit without an allocation.
pub type Text = smallvec::SmallVec<[u8; 32]>;

/// Parses decimal digits and nothing else: no sign and no spaces.
pub fn digits<T: std::str::FromStr>(text: &[u8]) -> Option<T> {
    text.first()?.is_ascii_digit().then_some(())?;
    std::str::from_utf8(text).ok()?.parse().ok()
}

/// Splits `text` around the first `separator`.
pub fn split_once(text: &[u8], separator: u8) -> Option<(&[u8], &[u8])> {
    let at = text.iter().position(|&byte| byte == separator)?;
    Some((&text[..at], &text[at + 1..]))
}
