//! An entry as plain slices, which is how the ranking passes one around inside.

use crate::engine::value::Entry;

/// The limits of an entry. They keep every page within the reach of 16-bit offsets.
pub const MAX_WORDS: usize = 17;
pub const MAX_MEMBER_BYTES: usize = 8200;
pub const MAX_PAYLOAD_BYTES: usize = 4200;

#[derive(Clone, Copy)]
pub struct Row<'a> {
    pub words: &'a [u64],
    pub member: &'a [u8],
    pub payload: &'a [u8],
}

impl<'a> Row<'a> {
    #[inline(always)]
    pub fn of(entry: &'a Entry) -> Self {
        Self { words: &entry.words, member: &entry.member, payload: &entry.payload }
    }

    /// The least key that has these words.
    pub fn first_with(words: &'a [u64]) -> Self {
        Self { words, member: &[], payload: &[] }
    }
}
