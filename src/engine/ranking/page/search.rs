//! Finding an entry in a page, by member or by key.

use std::cmp::Ordering;
use std::hint::select_unpredictable;

use bytemuck::{cast, pod_read_unaligned};
use wide::{i8x16, i16x16};

use super::{Page, SLOT, View, slots_at, tag};
use crate::engine::ranking::field::{EncodedField, Field, USUAL_WORDS, load, mask};
use crate::engine::ranking::hash::hash;
use crate::engine::ranking::row::Row;

/// A key in the terms of one page.
#[derive(Clone, Copy)]
pub struct Probe {
    /// The head that the key's record would have. If a field cannot hold its word, that word and
    /// those after it are clamped, so a greater key never has a smaller head.
    pub(super) head: u64,
    /// Whether no word of the head was clamped.
    pub(super) is_exact: bool,
}

#[inline(always)]
fn encode_head(fields: &[EncodedField], words: &[u64]) -> Probe {
    let (mut head, mut clamp) = (0_u64, None);
    for (field, &word) in fields.iter().map(Field::decode).zip(words) {
        let (distance, most) = (word.wrapping_sub(field.base), mask(field.width));
        if clamp.is_none() && distance > most {
            clamp = Some(if word < field.base { 0 } else { u64::MAX });
        }
        head = head.wrapping_mul(most.wrapping_add(1)) | clamp.map_or(distance, |bits| bits & most);
    }
    Probe { head, is_exact: clamp.is_none() }
}

impl Page {
    /// The index of `member`.
    #[inline(never)]
    pub fn find(&self, member: &[u8]) -> Option<usize> {
        self.prefetch();
        self.view().find(member, hash(member))
    }

    /// How many entries are less than `key`.
    pub fn count_before(&self, key: &Row) -> u64 {
        let view = self.view();
        view.count_before(key, view.probe(key.words)) as u64
    }
}

impl View<'_> {
    /// The index of `member`, which has this hash.
    #[inline(always)]
    pub fn find(self, member: &[u8], hash: u64) -> Option<usize> {
        const LANES: usize = 16;
        let wanted = i16x16::splat(tag(hash, self.offset_mask()) as i16);
        let tag_bits = i16x16::splat(!self.offset_mask() as i16);
        let slots = &self.bytes[slots_at(self.fields.len()) + SLOT..];
        let mut first = 0;
        while first < self.count() {
            let group: i16x16 = pod_read_unaligned(&slots[SLOT * first..][..SLOT * LANES]);
            let equal: i16x16 = cast((group & tag_bits).simd_eq(wanted));
            let mut lanes = i8x16::from_i16x16_saturate(equal).to_bitmask();
            while lanes != 0 {
                let index = first + lanes.trailing_zeros() as usize;
                if index < self.count() && self.member(index) == member {
                    return Some(index);
                }
                lanes &= lanes - 1;
            }
            first += LANES;
        }
        None
    }

    #[inline(always)]
    pub fn probe(self, words: &[u64]) -> Probe {
        match (self.fields.first_chunk::<USUAL_WORDS>(), words.first_chunk::<USUAL_WORDS>()) {
            (Some(fields), Some(words)) if usize::from(self.header.head_words) == USUAL_WORDS => {
                encode_head(fields, words)
            }
            _ => encode_head(&self.fields[..self.header.head_words.into()], words),
        }
    }

    #[inline(always)]
    fn head(self, index: usize) -> u64 {
        let width = self.header.head_bytes.into();
        load(self.bytes, self.record_at(index) + width) & mask(width)
    }

    /// Whether the key surely lies between the first entry and the last.
    #[inline(always)]
    pub fn surrounds(self, probe: Probe) -> bool {
        self.head(0) < probe.head && probe.head < self.head(self.count() - 1)
    }

    /// How many entries are less than `key`.
    #[inline(always)]
    pub fn count_before(self, key: &Row, probe: Probe) -> usize {
        self.partition(key, probe, Ordering::Less)
    }

    /// How many entries are less than `key`, or equal to it.
    #[inline(always)]
    pub fn count_through(self, key: &Row, probe: Probe) -> usize {
        self.partition(key, probe, Ordering::Equal)
    }

    /// How many entries compare with `key` as `most` or less. The search has no unpredictable
    /// branch, unless heads are equal.
    #[inline(always)]
    fn partition(self, key: &Row, probe: Probe, most: Ordering) -> usize {
        // The answer is at least `low`, and less than `low + size`.
        let (mut low, mut size) = (0, self.count() + 1);
        while size > 1 {
            let half = size / 2;
            let head = self.head(low + half - 1);
            if head == probe.head {
                return self.partition_in_full(key, most, low, size);
            }
            low = select_unpredictable(head < probe.head, low + half, low);
            size -= half;
        }
        low
    }

    /// Goes on with [`View::partition`], and compares whole keys.
    #[cold]
    fn partition_in_full(
        self,
        key: &Row,
        most: Ordering,
        mut low: usize,
        mut size: usize,
    ) -> usize {
        while size > 1 {
            let half = size / 2;
            if self.compare(low + half - 1, key) <= most {
                low += half;
            }
            size -= half;
        }
        low
    }

    #[inline(always)]
    fn compare(self, index: usize, key: &Row) -> Ordering {
        let mut end = self.record_at(index);
        for (field, word) in self.fields.iter().map(Field::decode).zip(key.words) {
            end += field.width;
            let held = field.read(self.bytes, end);
            if held != *word {
                return held.cmp(word);
            }
        }
        self.member(index).cmp(key.member)
    }
}
