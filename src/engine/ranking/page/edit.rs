//! Inserting, removing and moving one entry of a page.

use std::ops::Range;

use bytemuck::{bytes_of, pod_read_unaligned};
use wide::i16x8;

use super::search::Probe;
use super::{
    HEADER, Header, Page, Run, SLOT, View, capacity_for, offset_mask_for, size_for, slots_at, tag,
};
use crate::engine::ranking::field::{EncodedField, Field, store};
use crate::engine::ranking::fill::Role;
use crate::engine::ranking::row::Row;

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
    pub fn insert(&mut self, row: &Row, hash: u64, role: Role) -> Option<usize> {
        let view = self.view();
        let (count, size) = (view.count(), view.size_with(row));
        if !role.fits(count + 1, size) {
            return None;
        }
        let probe = view.probe(row.words);
        let (index, length) = (view.count_before(row, probe), view.record_bytes(row));
        let (before, total) = (view.offset(index), view.offset(count));
        let slot = (before + length) as u16 | tag(hash, view.offset_mask());
        if count == 0
            || !view.can_encode(row, probe)
            || size > self.capacity() && !self.resize(size)
        {
            self.repack_with(index, row, role);
            return Some(index);
        }
        let later = self.capacity() - total..self.capacity() - before;
        let mut editor = self.editor();
        editor.shift(later.clone(), -(length as isize), index..count, 1);
        editor.write(index, slot, later.end - length..later.end, row, probe);
        self.0[0] += 1;
        Some(index)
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
    #[inline]
    pub fn remove(&mut self, index: usize, role: Role) {
        let view = self.view();
        let count = view.count();
        if count == 1 {
            *self = Self::default();
            return;
        }
        let (length, later) =
            (view.records(index..index + 1).len(), view.records(index + 1..count));
        let size = size_for(view.fields.len(), count - 1, view.offset(count) - length);
        let mut editor = self.editor();
        editor.shift(later.clone(), length as isize, index + 1..count, -1);
        editor.set_slot(count - 1, 0);
        self.0[later.start..later.start + length].fill(0);
        self.0[0] -= 1;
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
        let length = view.record_bytes(row);
        if !view.can_encode(row, probe) || length != view.records(from..from + 1).len() {
            return None;
        }
        let before = view.count_before(row, probe);
        let (to, passed, step) = if before <= from {
            (before, before..from, 1)
        } else {
            (before - 1, from + 1..before, -1)
        };
        let offset = view.offset(before) + if before <= from { length } else { 0 };
        let slot = offset as u16 | view.slot(from) & !view.offset_mask();
        let (records, start) = (view.records(passed.clone()), view.bytes.len() - offset);
        let mut editor = self.editor();
        if !passed.is_empty() {
            editor.shift(records, -step * length as isize, passed, step);
        }
        editor.write(to, slot, start..start + length, row, probe);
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

    #[inline(always)]
    pub(super) fn editor(&mut self) -> Editor<'_> {
        let header: Header = pod_read_unaligned(&self.0[..HEADER]);
        Editor { header, first_slot: slots_at(header.words.into()) + SLOT, bytes: &mut self.0 }
    }
}

/// Write access to the slots and records of a page.
pub(super) struct Editor<'a> {
    header: Header,
    first_slot: usize,
    pub bytes: &'a mut [u8],
}

impl Editor<'_> {
    #[inline(always)]
    pub fn set_slot(&mut self, index: usize, slot: u16) {
        self.bytes[self.first_slot + SLOT * index..][..SLOT].copy_from_slice(&slot.to_ne_bytes());
    }

    /// Moves `records` by `distance` bytes, and their `slots` by `step` places.
    #[inline(always)]
    fn shift(&mut self, records: Range<usize>, distance: isize, slots: Range<usize>, step: isize) {
        const LANES: usize = 8;
        static FIRST_LANES: [i16; 2 * LANES] =
            [-1, -1, -1, -1, -1, -1, -1, -1, 0, 0, 0, 0, 0, 0, 0, 0];

        self.bytes.copy_within(records.clone(), records.start.wrapping_add_signed(distance));
        let from = self.first_slot + SLOT * slots.start;
        let to = from.wrapping_add_signed(SLOT as isize * step);
        self.bytes.copy_within(from..from + SLOT * slots.len(), to);

        let (whole, rest) = (slots.len() / LANES, slots.len() % LANES);
        let groups = self.bytes[to..][..SLOT * LANES * (whole + 1)].as_chunks_mut().0;
        let subtract = |group: &mut [u8; SLOT * LANES], amounts: i16x8| {
            let moved = pod_read_unaligned::<i16x8>(group) - amounts;
            group.copy_from_slice(bytes_of(&moved));
        };
        let amounts = i16x8::splat(distance as i16);
        let (last, groups) = groups.split_last_mut().expect("one group at least");
        groups.iter_mut().for_each(|group| subtract(group, amounts));
        let lanes = FIRST_LANES[LANES - rest..].first_chunk().expect("a vector of lanes");
        subtract(last, amounts & i16x8::from_array(*lanes));
    }

    /// Writes an entry's slot and its `record`.
    #[inline(always)]
    fn write(&mut self, index: usize, slot: u16, record: Range<usize>, row: &Row, probe: Probe) {
        self.set_slot(index, slot);
        if self.header.head_words == self.header.words {
            let width = self.header.head_bytes.into();
            store(self.bytes, record.start + width, width, probe.head);
        } else {
            self.write_key(record.start, row.words);
        }
        self.write_after_key(record, row.member, row.payload);
    }

    /// Encodes `words` as the key of the record at `start`.
    pub fn write_key(&mut self, start: usize, words: &[u64]) {
        let mut end = start;
        for (number, &word) in words.iter().enumerate() {
            let encoded = &self.bytes[HEADER + number * size_of::<EncodedField>()..];
            let field = Field::decode(encoded.first_chunk().expect("a field for each word"));
            if field.width > 0 {
                end += field.width;
                field.write(self.bytes, end, word);
            }
        }
    }

    #[inline(always)]
    pub fn write_after_key(&mut self, record: Range<usize>, member: &[u8], payload: &[u8]) {
        let rest = &mut self.bytes[record.start + usize::from(self.header.key_bytes)..record.end];
        let (for_member, rest) = rest.split_at_mut(member.len());
        for_member.copy_from_slice(member);
        if let Some((for_payload, length)) = rest.split_last_chunk_mut() {
            for_payload.copy_from_slice(payload);
            *length = (payload.len() as u16).to_ne_bytes();
        }
    }
}
