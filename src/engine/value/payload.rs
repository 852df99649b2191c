//! What an entry holds besides its score, time and member.
//!
//! ```text
//! | flags, if needed | as-of time, if flagged | data |
//! ```
//!
//! The byte of flags has its top five bits set, as no byte of UTF-8 has. So text needs no flags before
//! it, and an entry with nothing to add has no bytes at all. These bytes are stored as they are, so a
//! new field takes a new flag.

use std::borrow::Cow;

use super::entry::time_of;
use super::time::Time;
use crate::limits;

const NO_FLAGS: u8 = 0xf8;
const HAS_AS_OF: u8 = NO_FLAGS | 1;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Payload<'a> {
    /// When the score was last known to hold, if that is not the entry's own time. A set with an
    /// earlier `AT` is stale. After "100 at 09:00" and "100 at 11:00", the entry's time is 09:00,
    /// and this is 11:00, so that a late "50 at 10:00" is ignored.
    pub as_of: Option<Time>,
    /// What `DATA` gave. Empty stands for none.
    pub data: &'a [u8],
}

/// Whether the first byte of `data` would be taken for flags.
fn needs_flags(data: &[u8]) -> bool {
    data.first().is_some_and(|&first| first >= NO_FLAGS)
}

impl<'a> Payload<'a> {
    /// `None` if the bytes are not a payload.
    pub fn parse(bytes: &'a [u8]) -> Option<Self> {
        let payload = match bytes {
            [] => return Some(Self::default()),
            data if !needs_flags(data) => Self { as_of: None, data },
            [NO_FLAGS, data @ ..] if needs_flags(data) => Self { as_of: None, data },
            [HAS_AS_OF, rest @ ..] => {
                let (time, data) = rest.split_first_chunk()?;
                Self { as_of: Some(Time(i64::from_le_bytes(*time))), data }
            }
            _ => return None,
        };
        (payload.as_of.is_none_or(Time::is_valid) && payload.data.len() <= limits::DATA_BYTES)
            .then_some(payload)
    }

    /// The payload of an entry that is on a board, and so has been checked.
    #[inline(always)]
    pub fn of(bytes: &'a [u8]) -> Self {
        if bytes.is_empty() { Self::default() } else { Self::parse(bytes).unwrap_or_default() }
    }

    /// Leaves out an as-of time that the entry's `words` have anyway.
    #[inline(always)]
    pub fn for_entry(self, words: &[u64]) -> Self {
        Self { as_of: self.as_of.filter(|&as_of| as_of != time_of(words)), ..self }
    }

    #[inline(always)]
    pub fn is_empty(self) -> bool {
        self.as_of.is_none() && self.data.is_empty()
    }

    #[inline(always)]
    pub fn to_bytes(self) -> Cow<'static, [u8]> {
        if self.is_empty() { Cow::Borrowed(&[]) } else { join(self.as_of, self.data).into() }
    }
}

#[inline(never)]
fn join(as_of: Option<Time>, data: &[u8]) -> Vec<u8> {
    match as_of {
        None if needs_flags(data) => [&[NO_FLAGS], data].concat(),
        None => data.to_vec(),
        Some(as_of) => [&[HAS_AS_OF], &as_of.0.to_le_bytes()[..], data].concat(),
    }
}
