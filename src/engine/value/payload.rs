//! What an entry holds besides its score, time and member.
//!
//! ```text
//! | flags | as-of time, if flagged |
//! ```
//!
//! An entry with nothing to add has no bytes at all. These bytes are stored as they are, so a new
//! field takes a new flag.

use std::borrow::Cow;

use super::Time;

const HAS_AS_OF: u8 = 1;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Payload {
    /// When the score was last known to hold, if that is not the entry's own time. A set with an
    /// earlier `AT` is stale. After "100 at 09:00" and "100 at 11:00", the entry's time is 09:00,
    /// and this is 11:00, so that a late "50 at 10:00" is ignored.
    pub as_of: Option<Time>,
}

impl Payload {
    /// `None` if the bytes are not a payload.
    #[inline]
    pub fn parse(bytes: &[u8]) -> Option<Self> {
        match bytes {
            [] => Some(Self::default()),
            [HAS_AS_OF, time @ ..] => {
                let as_of = Time(i64::from_le_bytes(time.try_into().ok()?));
                as_of.is_valid().then_some(Self { as_of: Some(as_of) })
            }
            _ => None,
        }
    }

    /// The payload of an entry that is on a board, and so has been checked.
    #[inline]
    pub fn of(bytes: &[u8]) -> Self {
        Self::parse(bytes).unwrap_or_default()
    }

    #[inline]
    pub fn to_bytes(self) -> Cow<'static, [u8]> {
        match self.as_of {
            None => Cow::Borrowed(&[]),
            Some(as_of) => [&[HAS_AS_OF][..], &as_of.0.to_le_bytes()].concat().into(),
        }
    }
}
