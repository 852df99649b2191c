//! A board's place in a bucket set.

use crate::error::{Error, Result};
use crate::limits;

#[derive(Clone, Debug, PartialEq)]
pub struct Bucket {
    /// Tells this set from any other that has had the same keys.
    pub set_id: u64,
    /// The keys of the set are this, followed by each number below `count`.
    pub prefix: Box<[u8]>,
    pub count: u16,
    pub number: u16,
}

impl Bucket {
    pub fn is_valid(&self) -> bool {
        (2..=limits::BOARDS).contains(&self.count.into())
            && self.number < self.count
            && self.prefix.len() <= limits::NAME_BYTES
    }

    /// The number of the bucket that `member` belongs to.
    pub fn number_of(&self, member: &[u8]) -> u16 {
        (crc32fast::hash(member) % u32::from(self.count)) as u16
    }

    pub fn key(&self, number: u16) -> Vec<u8> {
        [&self.prefix, itoa::Buffer::new().format(number).as_bytes()].concat()
    }

    /// Checks that `member` belongs to this bucket.
    pub fn require_own(&self, member: &[u8]) -> Result<()> {
        match self.number_of(member) {
            own if own == self.number => Ok(()),
            other => Err(Error::WrongBucket(
                self.key(other).escape_ascii().to_string().into(),
                self.count,
            )),
        }
    }
}
