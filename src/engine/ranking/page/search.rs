//! Finding an entry in a page, by member or by key.

use std::cmp::Ordering;
use std::ops::Range;

use super::raw::TAG_LANES;
use super::{Page, View, tag};
use crate::engine::ranking::bytes::equal;
use crate::engine::ranking::field::{EncodedField, Field, USUAL_WORDS, mask};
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
fn encode_head(fields: &[EncodedField], head_bytes: usize, words: &[u64]) -> Probe {
    let (mut head, mut rest) = (0, head_bytes);
    for (field, &word) in fields.iter().map(Field::decode).zip(words) {
        if !field.holds(word) {
            let clamped = if word < field.base { 0 } else { mask(rest) };
            return Probe { head: head | clamped, is_exact: false };
        }
        rest -= field.width;
        head |= (word - field.base).wrapping_shl(8 * rest as u32);
    }
    Probe { head, is_exact: true }
}

impl Page {
    /// The index of `member`, which has this hash.
    #[inline(never)]
    pub fn find(&self, member: &[u8], hash: u64) -> Option<usize> {
        let view = (self.capacity() > 0).then(|| self.view())?;
        self.prefetch();
        view.find(member, hash)
    }

    /// Whether a key with these words surely lies between the first entry and the last.
    #[inline]
    pub fn surrounds(&self, words: &[u64]) -> bool {
        self.capacity() > 0 && self.filled().surrounds(self.filled().probe(words))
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
        let (tag, mut first) = (tag(hash, self.offset_mask()), 0);
        while first < self.count() {
            let mut lanes = self.slots_tagged(first, tag);
            while lanes != 0 {
                let index = first + lanes.trailing_zeros() as usize;
                if index < self.count() && equal(self.member(index), member) {
                    return Some(index);
                }
                lanes &= lanes - 1;
            }
            first += TAG_LANES;
        }
        None
    }

    #[inline(always)]
    pub fn probe(self, words: &[u64]) -> Probe {
        let fields = self.head_fields();
        let head_bytes = self.header.head_bytes.into();
        if fields.len() == USUAL_WORDS && words.len() >= USUAL_WORDS {
            encode_head(&fields[..USUAL_WORDS], head_bytes, &words[..USUAL_WORDS])
        } else {
            encode_head(fields, head_bytes, words)
        }
    }

    /// Whether the key surely lies between the first entry and the last.
    #[inline(always)]
    pub fn surrounds(self, probe: Probe) -> bool {
        self.record(0).head() < probe.head && probe.head < self.record(self.count() - 1).head()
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

    /// How many entries compare with `key` as `most` or less.
    #[inline(always)]
    fn partition(self, key: &Row, probe: Probe, most: Ordering) -> usize {
        match self.count_heads_below(probe.head) {
            Ok(count) => count,
            Err(range) => {
                self.rarely(move |view| view.partition_in_full(key, probe.head, most, range))
            }
        }
    }

    /// Goes on with [`View::partition`] when heads are equal. The answer is in `range`.
    fn partition_in_full(self, key: &Row, head: u64, most: Ordering, range: Range<usize>) -> usize {
        let (mut low, mut size) = (range.start, range.len());
        while size > 1 {
            let (half, index) = (size / 2, low + size / 2 - 1);
            let record = self.record(index);
            let order = record.head().cmp(&head).then_with(|| {
                let words = record.words().cmp(key.words.iter().copied());
                words.then_with(|| self.member(index).cmp(key.member))
            });
            low += if order <= most { half } else { 0 };
            size -= half;
        }
        low
    }
}
