//! Inserting, removing and moving one entry of a page.

use arrayvec::ArrayVec;

use super::pack::write_contents;
use super::raw::LEAD;
use super::search::Probe;
use super::{Header, Page, Run, View, capacity_for, offset_mask_for, size_for, slots_at, tag};
use crate::engine::ranking::field::{EncodedField, Field, store, write_key};
use crate::engine::ranking::fill::{LEAF_BYTES, Role};
use crate::engine::ranking::row::{MAX_WORDS, Row};

/// A page shrinks only if it would keep this much room, or one at the edge of a size class would
/// move on every write.
const SPARE_BYTES: usize = 40;

impl View<'_> {
    /// The bytes of the record that `row` would have.
    #[inline(always)]
    fn record_bytes(self, row: &Row) -> usize {
        self.key_bytes() + row.member.len() + row.payload.len() + usize::from(self.header.trailer)
    }

    /// The size with `row` added, unless the fields have to widen for it.
    #[inline(always)]
    fn size_with(self, row: &Row) -> usize {
        let record_bytes = self.offset(self.count()) + self.record_bytes(row);
        size_for(self.fields.len(), self.count() + 1, record_bytes)
    }

    /// Whether the page can encode `row` without new fields.
    #[inline(always)]
    fn can_encode(self, row: &Row, probe: Probe) -> bool {
        let holds = |(field, &word)| Field::decode(field).holds(word);
        probe.is_exact
            && (self.header.head_words == self.header.words
                || self.fields.iter().zip(row.words).all(holds))
            && row.payload.len() >> (8 * self.header.trailer) == 0
    }
}

impl Page {
    /// Inserts `row`, whose member has this hash, and returns its index. Does nothing if the page is
    /// full.
    #[inline(never)]
    pub fn insert(&mut self, row: &Row, hash: u64, role: Role) -> Option<usize> {
        let view = self.view();
        let size = view.size_with(row);
        if !role.fits(view.count() + 1, size) {
            return None;
        }
        if size > self.capacity() && view.count() > 0 {
            self.resize(size);
        }
        self.insert_in_place(row, hash).or_else(|| Some(self.repack_with(row, role)))
    }

    /// Does [`Page::insert`] if that needs no other allocation and no new fields. The caller knows
    /// that the page's role lets it be filled.
    #[inline(always)]
    pub fn insert_in_place(&mut self, row: &Row, hash: u64) -> Option<usize> {
        let view = (self.capacity() > 0).then(|| self.view())?;
        let probe = view.probe(row.words);
        view.can_encode(row, probe).then_some(())?;
        let (header, index) = (*view.header, view.count_before(row, probe));
        let (length, tag) = (view.record_bytes(row), tag(hash, 0));
        header.fill(self.open(index, length, tag)?, row, probe);
        self.finish_key(header, index, row);
        Some(index)
    }

    /// Writes the key of the entry at `index`, if there is more to it than the head.
    #[inline(always)]
    fn finish_key(&mut self, header: Header, index: usize, row: &Row) {
        if header.head_words != header.words {
            self.write_long_key(index, row.words);
        }
    }

    #[inline(never)]
    fn write_long_key(&mut self, index: usize, words: &[u64]) {
        let view = self.view();
        let fields: ArrayVec<EncodedField, MAX_WORDS> = view.fields.try_into().expect("few words");
        let start = view.record_at(index);
        write_key(&fields, &mut self.0, start, words.iter().copied());
    }

    /// Inserts a separator, which needs no tag.
    pub fn insert_separator(&mut self, separator: &Row) {
        self.insert(separator, 0, Role::Separators);
    }

    pub fn replace_separator(&mut self, index: usize, separator: &Row) {
        if self.try_replace(index, separator, self.view().probe(separator.words)).is_none() {
            self.remove(index, Role::Separators);
            self.insert_separator(separator);
        }
    }

    #[cold]
    fn repack_with(&mut self, row: &Row, role: Role) -> usize {
        let (view, index) = (self.view(), self.count_before(row) as usize);
        let runs = [Run::Of(view, 0..index), Run::One(*row), Run::Of(view, index..view.count())];
        *self = Self::pack(&runs, role);
        index
    }

    /// Removes an entry, and zeroes the bytes that it leaves free.
    pub fn remove(&mut self, index: usize, role: Role) {
        self.close(index);
        if self.count() == 0 {
            *self = Self::default();
        } else if self.capacity() > role.least_capacity() {
            self.shrink_if_roomy(role);
        }
    }

    /// Does [`Page::remove`] for a leaf of a tree, if its allocation can stay as it is.
    #[inline(always)]
    pub fn remove_in_place(&mut self, index: usize) -> bool {
        let is_usual = self.capacity() == LEAF_BYTES && self.count() > 1;
        if is_usual {
            self.close(index);
        }
        is_usual
    }

    fn shrink_if_roomy(&mut self, role: Role) {
        let size = self.view().size();
        let roomy = (size + SPARE_BYTES).max(role.least_capacity());
        if roomy < self.capacity() && capacity_for(roomy) < self.capacity() {
            self.shrink(roomy, role);
        }
    }

    /// Replaces the entry at `from` with `row`, and returns its index. It keeps the entry's tag.
    /// Does nothing if the record would change its size or need new fields.
    #[inline(always)]
    pub fn try_replace(&mut self, from: usize, row: &Row, probe: Probe) -> Option<usize> {
        let view = self.filled();
        let is_as_long =
            view.record_bytes(row) == view.key_bytes() + view.record(from).contents().len();
        if !(is_as_long && view.can_encode(row, probe)) {
            return None;
        }
        let (header, before) = (*view.header, view.count_before(row, probe));
        let (to, record) = self.reopen(from, before);
        header.fill(record, row, probe);
        self.finish_key(header, to, row);
        Some(to)
    }

    #[cold]
    fn shrink(&mut self, size: usize, role: Role) {
        if !self.resize(size) {
            *self = Self::pack(&[self.run()], role);
        }
    }

    /// Moves the page to an allocation that suits `size`, unless its slots would not be valid there.
    #[cold]
    fn resize(&mut self, size: usize) -> bool {
        let (view, capacity) = (self.view(), capacity_for(size));
        if offset_mask_for(capacity) != view.offset_mask() {
            return false;
        }
        let records = &view.bytes[view.records(0..view.count())];
        let mut bytes = Vec::with_capacity(capacity);
        bytes.extend_from_slice(
            &view.bytes[..slots_at(view.fields.len()) + size_of_val(view.slots)],
        );
        bytes.resize(capacity - records.len(), 0);
        bytes.extend_from_slice(records);
        self.0 = bytes.into();
        true
    }
}

impl Header {
    /// Writes the head, the member and the payload of a record, which follows its [`LEAD`].
    #[inline(always)]
    fn fill(self, record: &mut [u8], row: &Row, probe: Probe) {
        store(record, LEAD + usize::from(self.head_bytes), self.head_bytes.into(), probe.head);
        write_contents(&mut record[LEAD + usize::from(self.key_bytes)..], row.member, row.payload);
    }
}
