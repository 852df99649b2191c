//! The formats that this module can read.

use super::fields::FieldReader;
use super::{format1, record};
use crate::engine::board::Change;
use crate::error::{Error, Result};

/// A chunk ends with the change that takes it to this size.
pub const CHUNK_BYTES: usize = 64 << 10;

#[derive(Clone, Copy, PartialEq)]
pub enum Format {
    One = 1,
    Two = 2,
}

impl Format {
    /// The format that is written.
    pub const CURRENT: Self = Self::Two;

    pub fn of(number: i32) -> Result<Self> {
        let known = [Self::One, Self::Two].into_iter().find(|&format| format as i32 == number);
        known.ok_or(Error::UnknownFormat(number))
    }

    /// Takes the format's number off the front of a journal or an exported chunk.
    pub(super) fn read(fields: &mut FieldReader) -> Result<Self> {
        Self::of(fields.u8().ok_or(Error::Damaged("it is empty"))?.into())
    }

    /// The changes in `records`, which are yet to be validated. They are not collected, since a
    /// change takes several times the memory of its record.
    pub(super) fn changes(self, records: &[u8]) -> impl Iterator<Item = Result<Change<'_>>> {
        let (mut fields, mut upgraded) = (FieldReader(records), Vec::new().into_iter());
        std::iter::from_fn(move || {
            let change = match self {
                _ if upgraded.len() > 0 => upgraded.next(),
                _ if fields.0.is_empty() => return None,
                Self::One => format1::read(&mut fields.0).and_then(|changes| {
                    upgraded = changes.into_iter();
                    upgraded.next()
                }),
                Self::Two => record::read(&mut fields),
            };
            Some(change.ok_or_else(|| {
                fields.0 = &[];
                Error::Damaged("a change cannot be read, or is from a later version")
            }))
        })
    }

    /// The changes in one chunk of a snapshot.
    pub(super) fn chunk_changes(self, chunk: &[u8]) -> Result<Vec<Change<'_>>> {
        // This is more than a chunk that ends with a leaf of the longest members.
        if chunk.len() > 16 * CHUNK_BYTES {
            return Err(Error::Damaged("a chunk is too large"));
        }
        self.changes(chunk).collect()
    }
}
