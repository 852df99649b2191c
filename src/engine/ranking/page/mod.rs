//! A slotted page: a few dozen entries, sorted and packed into one allocation. It holds the entries
//! of a leaf, or the separators of a branch.
//!
//! ```text
//! | header | field | field | ... | 0 | slot 0 | slot 1 | ...  zeros  ... | record 1 | record 0 |
//!
//! slot, 16 bits:  | tag | offset |        record:  | key | member | payload | payload's length |
//! ```
//!
//! Neighbours in a ranking have nearly equal words. So each word has a [`Field`], and a record's key
//! holds only the distances from the fields' bases. In a run of equal scores, a key is just a few
//! bytes of time. The first bytes of a key compare as a single integer.
//!
//! A slot's offset counts from the end of the page to the start of its record, and the slot before
//! it tells where the record ends. The bits that offsets do not need hold a tag from the member's
//! hash, so a member is found by comparing 16 slots at a time. Only a page in which some entry has a
//! payload stores the lengths of payloads.
//!
//! Records stay in order and without holes. Leaving each where it was first written would spare
//! moves, but would cost a length for each and a compaction later. As it is, an entry that changes
//! its place shifts only the records that it passes.

mod check;
mod edit;
mod pack;
mod raw;
mod read;
mod search;

use std::ops::Range;

pub use check::{Checked, ensure};
pub use pack::{Packer, Run};

use super::field::EncodedField;
use super::fill::LEAF_BYTES;
use super::prefetch::{prefetch_all, prefetch_bytes};

const SLOT: usize = 2;
/// Slots are read a vector at a time, so a page has at least this many bytes after the last.
const OVERRUN: usize = 32;

/// A page without entries has no bytes.
#[derive(Clone, Default)]
pub struct Page(pub(super) Box<[u8]>);

#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
struct Header {
    count: u8,
    words: u8,
    key_bytes: u8,
    /// The head of a key is as many of its words as fit in eight bytes.
    head_words: u8,
    head_bytes: u8,
    /// The bytes at the end of each record that hold its payload's length: none, one or two.
    trailer: u8,
    offset_mask: [u8; 2],
}

const HEADER: usize = size_of::<Header>();

/// Read access to a page.
#[derive(Clone, Copy)]
pub struct View<'a> {
    header: &'a Header,
    bytes: &'a [u8],
    fields: &'a [EncodedField],
    /// The zero that precedes the slots, and then the slots.
    slots: &'a [[u8; SLOT]],
}

/// Where the slots of a page begin, with the zero before them.
fn slots_at(words: usize) -> usize {
    HEADER + words * size_of::<EncodedField>()
}

/// The least size of a page with `count` records of `record_bytes` in all.
fn size_for(words: usize, count: usize, record_bytes: usize) -> usize {
    slots_at(words) + SLOT * (count + 1) + record_bytes.max(OVERRUN)
}

/// Rounds up to jemalloc's size classes, four to each doubling, since that room is paid for anyway.
fn capacity_for(size: usize) -> usize {
    size.next_multiple_of((size.next_power_of_two() / 8).max(16))
}

/// The bits of a slot that hold the offset. Pages of everyday sizes have the same mask, so their
/// slots stay valid when they grow and shrink.
fn offset_mask_for(capacity: usize) -> u16 {
    u16::try_from(capacity.next_power_of_two().max(1024) - 1).expect("a page of at most 64 KB")
}

/// The tag of a member with this hash. The index depends least on the bits that it is made of.
fn tag(hash: u64, offset_mask: u16) -> u16 {
    (hash >> 24) as u16 & !offset_mask
}

impl Page {
    #[inline(always)]
    pub fn count(&self) -> usize {
        self.0.first().map_or(0, |&count| count.into())
    }

    pub fn capacity(&self) -> usize {
        self.0.len()
    }

    #[inline(always)]
    pub fn prefetch(&self) {
        prefetch_all(&*self.0);
    }

    /// A quicker [`Page::prefetch`] for a leaf of a tree.
    #[inline(always)]
    pub fn prefetch_leaf(&self) {
        Self::prefetch_leaf_at(self.address());
    }

    #[inline(always)]
    pub fn prefetch_leaf_at(address: usize) {
        prefetch_bytes::<LEAF_BYTES>(address);
    }

    #[inline(always)]
    pub fn address(&self) -> usize {
        self.0.as_ptr().addr()
    }
}

impl<'a> View<'a> {
    #[inline(always)]
    pub fn count(self) -> usize {
        self.slots.len() - 1
    }

    /// The bytes in use.
    #[inline(always)]
    pub fn size(self) -> usize {
        size_for(self.fields.len(), self.count(), self.offset(self.count()))
    }

    pub fn fields(self) -> &'a [EncodedField] {
        self.fields
    }

    #[inline(always)]
    pub fn key_bytes(self) -> usize {
        self.header.key_bytes.into()
    }

    #[inline(always)]
    pub fn has_payloads(self) -> bool {
        self.header.trailer > 0
    }

    #[inline(always)]
    fn offset_mask(self) -> u16 {
        u16::from_le_bytes(self.header.offset_mask)
    }

    #[inline(always)]
    fn slot(self, index: usize) -> u16 {
        u16::from_ne_bytes(self.slots[index + 1])
    }

    /// The bytes in the first `count` records.
    #[inline(always)]
    fn offset(self, count: usize) -> usize {
        (u16::from_ne_bytes(self.slots[count]) & self.offset_mask()).into()
    }

    /// Where the records of the entries in `range` lie.
    #[inline(always)]
    fn records(self, range: Range<usize>) -> Range<usize> {
        self.bytes.len() - self.offset(range.end)..self.bytes.len() - self.offset(range.start)
    }

    #[inline(always)]
    fn record_at(self, index: usize) -> usize {
        self.bytes.len() - self.offset(index + 1)
    }

    /// The number of entries that take about half of the bytes.
    pub fn middle(self) -> usize {
        let half = self.offset(self.count()) / 2;
        (0..self.count()).take_while(|&index| self.offset(index + 1) <= half).count()
    }

    /// An entry's encoded key.
    #[inline(always)]
    pub fn key(self, index: usize) -> &'a [u8] {
        &self.bytes[self.record_at(index)..][..self.key_bytes()]
    }
}
