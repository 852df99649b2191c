//! Inserting, removing and moving one entry of a page.

use arrayvec::ArrayVec;

use super::raw::LEAD;
use super::search::Probe;
use super::{Header, Page, Run, View, capacity_for, offset_mask_for, size_for, slots_at, tag};
use crate::engine::ranking::bytes::copy;
use crate::engine::ranking::field::{EncodedField, Field, store, write_key};
use crate::engine::ranking::fill::Role;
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
            && (row.payload.is_empty() || self.has_payloads())
    }
}

impl Page {
    /// Inserts `row`, whose member has this hash, and returns its index. Does nothing if the page is
    /// full.
    #[inline(always)]
    pub fn insert(&mut self, row: &Row, hash: u64, role: Role) -> Option<usize> {
        let view = self.view();
        let (count, size, length) = (view.count(), view.size_with(row), view.record_bytes(row));
        if !role.fits(count + 1, size) {
            return None;
        }
        let (probe, tag) = (view.probe(row.words), tag(hash, view.offset_mask()));
        let index = view.count_before(row, probe);
        if !view.can_encode(row, probe)
            || size > self.capacity() && (count == 0 || !self.resize(size))
        {
            self.repack_with(index, row, role);
            return Some(index);
        }
        let header = *self.view().header;
        header.fill(self.open(index, length, tag), row, probe);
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

    #[cold]
    fn repack_with(&mut self, index: usize, row: &Row, role: Role) {
        let view = self.view();
        let runs = [Run::Of(view, 0..index), Run::One(*row), Run::Of(view, index..view.count())];
        *self = Self::pack(&runs, role);
    }

    /// Removes an entry, and zeroes the bytes that it leaves free.
    #[inline(always)]
    pub fn remove(&mut self, index: usize, role: Role) {
        self.close(index);
        if self.count() == 0 {
            *self = Self::default();
        } else if self.capacity() > role.least_capacity() {
            self.shrink_if_roomy(role);
        }
    }

    #[inline(never)]
    fn shrink_if_roomy(&mut self, role: Role) {
        let size = self.view().size();
        let roomy = (size + SPARE_BYTES).max(role.least_capacity());
        if roomy < self.capacity() && capacity_for(roomy) < self.capacity() {
            self.shrink(roomy, role);
        }
    }

    /// Replaces the entry at `from` with `row`, which has the same member, and returns its index.
    /// Does nothing if the record would change its size or need new fields.
    #[inline(always)]
    pub fn try_replace(&mut self, from: usize, row: &Row, probe: Probe) -> Option<usize> {
        let view = self.view();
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

/// Fills all that follows the key of a record.
#[inline(always)]
pub(super) fn write_contents(contents: &mut [u8], member: &[u8], payload: &[u8]) {
    copy(contents, member);
    if let Some((for_payload, length)) = contents[member.len()..].split_last_chunk_mut() {
        for_payload.copy_from_slice(payload);
        *length = (payload.len() as u16).to_ne_bytes();
    }
}
