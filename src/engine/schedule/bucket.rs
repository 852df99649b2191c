//! A board's place in a bucket set.

use std::fmt::NumBuffer;

use serde::{Deserialize, Serialize};

use super::growth::{Growth, Step};
use super::period::Period;
use crate::engine::value::Time;
use crate::error::{Error, Result};
use crate::limits;

#[derive(Clone, Debug, PartialEq)]
pub struct Bucket {
    /// Tells this set from any other that has had the same keys.
    pub set_id: u64,
    /// The keys of the set are this, followed by each number below `count`.
    pub prefix: Box<[u8]>,
    /// While the set grows, this is the count that it will have.
    pub count: u16,
    pub number: u16,
    pub growth: Option<Growth>,
    pub revision: Revision,
    pub last_clear: Option<Clear>,
}

/// Names the last change to the whole set that a bucket has taken.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Revision {
    /// It is 0 until every bucket has been made. A bucket that is missing after that is lost.
    pub number: u64,
    /// Tells apart two changes that were proposed at the same time.
    pub nonce: u64,
}

/// An `LB.CLEAR` of the whole set.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Clear {
    /// How many the set has had, with this one.
    pub number: u32,
    /// `None` stands for all periods.
    pub period: Option<Period>,
    pub at: Time,
    /// Whether its caller was told OK. Until then, the same command is a repeat and not a new clear.
    pub is_confirmed: bool,
}

impl Bucket {
    pub fn is_valid(&self) -> bool {
        (2..=limits::BOARDS).contains(&self.count.into())
            && self.number < self.count
            && self.prefix.len() <= limits::NAME_BYTES
            && self.prefix.last().is_none_or(|byte| !byte.is_ascii_digit())
            && self.growth.is_none_or(|growth| growth.is_valid(self.number, self.count))
            && self.revision.number < u64::MAX
            && self
                .last_clear
                .is_none_or(|clear| (1..u32::MAX).contains(&clear.number) && clear.at.is_valid())
    }

    /// The prefix and number of a key such as `game:7`, if a bucket could have that key.
    pub fn split_key(key: &[u8]) -> Option<(&[u8], u16)> {
        let (prefix, number) = Self::split_digits(key);
        (!matches!(number, [b'0', _, ..])).then_some(())?;
        Some((prefix, crate::engine::value::digits(number)?))
    }

    /// What precedes the digits at the end of `key`, and those digits.
    pub fn split_digits(key: &[u8]) -> (&[u8], &[u8]) {
        let digit_count = key.iter().rev().take_while(|byte| byte.is_ascii_digit()).count();
        key.split_at(key.len() - digit_count)
    }

    /// Clients work this out too, so it must never change.
    pub fn hash(member: &[u8]) -> u32 {
        crc32fast::hash(member)
    }

    /// The bucket of `member` in a set of `count`.
    pub fn pick(member: &[u8], count: u16) -> u16 {
        (Self::hash(member) % u32::from(count)) as u16
    }

    /// The count by which this bucket sends writers to a member's bucket.
    pub fn own_count(&self) -> u16 {
        match self.growth {
            Some(Growth { from, step: Step::Unsplit | Step::Paused | Step::Filling }) => from,
            _ => self.count,
        }
    }

    /// The number of the bucket that `member` belongs to, as far as this one knows.
    pub fn number_of(&self, member: &[u8]) -> u16 {
        Self::pick(member, self.own_count())
    }

    pub fn key(&self, number: u16) -> Vec<u8> {
        Self::numbered_key(&self.prefix, number.into())
    }

    pub fn numbered_key(prefix: &[u8], number: usize) -> Vec<u8> {
        [prefix, number.format_into(&mut NumBuffer::new()).as_bytes()].concat()
    }

    /// False if the board has been renamed or copied to `key`.
    #[inline]
    pub fn belongs_under(&self, key: &[u8]) -> bool {
        let Some(digits) = key.strip_prefix(&*self.prefix) else { return false };
        let (mut digits, mut number) = (digits.iter().rev(), self.number);
        while digits.next() == Some(&(b'0' + (number % 10) as u8)) {
            number /= 10;
            if number == 0 {
                return digits.next().is_none();
            }
        }
        false
    }

    #[inline]
    pub fn require_under(&self, key: &[u8]) -> Result<()> {
        if self.belongs_under(key) {
            return Ok(());
        }
        Err(Error::MisplacedBucket(key.into(), self.key(self.number)[..].into()))
    }

    /// Whether reads count this bucket's entries.
    pub fn is_counted(&self) -> bool {
        self.growth.is_none_or(|growth| !matches!(growth.step, Step::Filling | Step::Switching))
    }

    /// Whether it is new, and takes the chunks of a reshard.
    #[inline]
    pub fn is_receiving(&self) -> bool {
        !self.is_counted()
    }

    /// Whether reads find `member` here, if anywhere.
    pub fn holds(&self, member: &[u8]) -> bool {
        self.holds_hash(Self::hash(member))
    }

    #[inline]
    pub fn holds_hash(&self, hash: u32) -> bool {
        self.is_counted() && hash % u32::from(self.own_count()) == u32::from(self.number)
    }

    pub fn clears(&self) -> u32 {
        self.last_clear.map_or(0, |clear| clear.number)
    }

    /// Checks that clients may write to this bucket.
    pub fn require_open(&self) -> Result<()> {
        match self.growth.map(|growth| growth.step) {
            Some(Step::Paused | Step::Filling | Step::Switching) => {
                Err(Error::TryAgain("the bucket is being split, and takes no writes meanwhile"))
            }
            _ => Ok(()),
        }
    }

    /// Checks that clients may write `member` to this bucket.
    pub fn require_own(&self, member: &[u8]) -> Result<()> {
        match self.number_of(member) {
            own if own == self.number => self.require_open(),
            other => Err(Error::WrongBucket(
                self.key(other).escape_ascii().to_string().into(),
                self.own_count(),
            )),
        }
    }
}
