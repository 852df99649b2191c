//! Positions in a queue.

use std::fmt;

use super::{digits, split_once};
use crate::error::{Error, Result};

/// A Kafka offset, or the `ms-seq` id of a Redis Streams entry.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Offset {
    pub(crate) number: u64,
    pub(crate) sequence: Option<u64>,
}

impl Offset {
    #[inline]
    pub fn parse(text: &[u8]) -> Result<Self> {
        let stream_id = || {
            let (ms, seq) = split_once(text, b'-')?;
            Some(Self { number: digits(ms)?, sequence: Some(digits(seq)?) })
        };
        digits(text)
            .map(|number| Self { number, sequence: None })
            .or_else(stream_id)
            .ok_or_else(|| Error::NotAnOffset(text.into()))
    }

    /// Offsets of different forms come from different queues. Comparing them would pass every
    /// event of one off as a repeat.
    pub fn is_after(self, other: Self) -> Result<bool> {
        if self.sequence.is_some() != other.sequence.is_some() {
            return Err(Error::MixedOffsets(self.quoted(), other.quoted()));
        }
        Ok((self.number, self.sequence) > (other.number, other.sequence))
    }

    /// Whether no offset can lie between `earlier` and this one.
    pub fn directly_follows(self, earlier: Self) -> bool {
        match earlier.sequence {
            None => Some(self.number) == earlier.number.checked_add(1),
            Some(sequence) => {
                self.number == earlier.number && self.sequence == sequence.checked_add(1)
            }
        }
    }

    /// For an error message.
    pub fn quoted(self) -> Box<str> {
        self.to_string().into()
    }
}

impl fmt::Display for Offset {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.sequence {
            Some(sequence) => write!(f, "{}-{sequence}", self.number),
            None => write!(f, "{}", self.number),
        }
    }
}
