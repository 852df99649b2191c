//! Making room for a record, and closing the gap that one leaves.

use std::ops::Range;

use bytemuck::{bytes_of, pod_read_unaligned};
use wide::i16x8;

use super::{Record, part};
use crate::engine::ranking::fill::MAX_ENTRIES;
use crate::engine::ranking::page::{Page, SLOT, size_for, slots_at};

/// The bytes that an edit hands out before a record, so that its key can be written eight bytes at a
/// time. They must stay as they are.
pub const LEAD: usize = 8;

/// # Safety
/// `range` lies within `bytes`.
#[inline(always)]
unsafe fn part_mut(bytes: &mut [u8], range: Range<usize>) -> &mut [u8] {
    debug_assert!(bytes.get(range.clone()).is_some());
    // SAFETY: the caller's promise.
    unsafe { bytes.get_unchecked_mut(range) }
}

impl Page {
    /// Adds a record of `length` bytes at `index`, if the page has room. Returns its [`LEAD`] and the
    /// record, for the caller to fill.
    #[inline(always)]
    pub(in super::super) fn open(
        &mut self,
        index: usize,
        length: usize,
        tag: u16,
    ) -> Option<&mut [u8]> {
        let view = self.filled();
        let (count, capacity) = (view.count(), self.capacity());
        let (before, total) = (view.offset(index), view.offset(count));
        assert!(length >= view.key_bytes());
        if count >= MAX_ENTRIES || size_for(view.fields.len(), count + 1, total + length) > capacity
        {
            return None;
        }
        let (slot, mut editor) =
            ((before + length) as u16 | tag & !view.offset_mask(), self.editor());
        editor.bytes[0] += 1;
        // SAFETY: there is room for one more slot, and for the later records to move by `length`.
        unsafe {
            editor.shift::<true>(capacity - total..capacity - before, length, index..count);
            Some(editor.claim(index, slot, capacity - before - length, length))
        }
    }

    /// Removes the entry at `index`, and zeroes the bytes that it leaves free.
    #[inline(always)]
    pub(in super::super) fn close(&mut self, index: usize) {
        let view = self.filled();
        let (count, Record { start, end, .. }) = (view.count(), view.record(index));
        let (last, mut editor) = (view.record_at(count - 1), self.editor());
        // SAFETY: the later records and slots move into the place of this entry's.
        unsafe {
            editor.shift::<false>(last..start, end - start, index + 1..count);
            editor.set_slot(count - 1, 0);
            part_mut(editor.bytes, last..last + (end - start)).fill(0);
        }
        editor.bytes[0] -= 1;
    }

    /// Moves the entry at `from` to just before the one now at `before`, or to the end. Returns its
    /// new index, and what [`Page::open`] returns.
    #[inline(always)]
    pub(in super::super) fn reopen(&mut self, from: usize, before: usize) -> (usize, &mut [u8]) {
        let view = self.filled();
        let (Record { start, end, .. }, offset) = (view.record(from), view.offset(before));
        let (length, edge) = (end - start, view.bytes.len() - offset);
        let (tag, mut editor) = (view.slot(from) & !view.offset_mask(), self.editor());
        // SAFETY: the records and slots that the entry passes move into its place, and it takes the
        // place that they leave.
        unsafe {
            if before <= from {
                if before < from {
                    editor.shift::<true>(end..edge, length, before..from);
                }
                (
                    before,
                    editor.claim(before, (offset + length) as u16 | tag, edge - length, length),
                )
            } else {
                editor.shift::<false>(edge..start, length, from + 1..before);
                (before - 1, editor.claim(before - 1, offset as u16 | tag, edge, length))
            }
        }
    }

    #[inline(always)]
    fn editor(&mut self) -> Editor<'_> {
        Editor { first_slot: slots_at(self.filled().fields.len()) + SLOT, bytes: &mut self.0 }
    }
}

struct Editor<'a> {
    first_slot: usize,
    bytes: &'a mut [u8],
}

impl<'a> Editor<'a> {
    /// # Safety
    /// The page has room for this slot.
    #[inline(always)]
    unsafe fn set_slot(&mut self, index: usize, slot: u16) {
        let at = self.first_slot + SLOT * index;
        // SAFETY: the caller's promise.
        unsafe { part_mut(self.bytes, at..at + SLOT) }.copy_from_slice(&slot.to_ne_bytes());
    }

    /// # Safety
    /// The page has room for this slot, and the record lies after the slots and within the page.
    #[inline(always)]
    unsafe fn claim(
        mut self,
        index: usize,
        slot: u16,
        start: usize,
        length: usize,
    ) -> &'a mut [u8] {
        // SAFETY: the caller's promise. The header has eight bytes.
        unsafe {
            self.set_slot(index, slot);
            part_mut(self.bytes, start - LEAD..start + length)
        }
    }

    /// Moves the entries in `slots`, which have `records`, one place later or earlier, past a record
    /// of `length` bytes.
    ///
    /// # Safety
    /// The records lie within the page before and after, and `OVERRUN` bytes follow the slots.
    #[inline(always)]
    unsafe fn shift<const LATER: bool>(
        &mut self,
        records: Range<usize>,
        length: usize,
        slots: Range<usize>,
    ) {
        const LANES: usize = 8;
        static FIRST_LANES: [i16; 2 * LANES] =
            [-1, -1, -1, -1, -1, -1, -1, -1, 0, 0, 0, 0, 0, 0, 0, 0];

        let to = if LATER { records.start - length } else { records.start + length };
        let bytes = records.end - records.start;
        debug_assert!(records.start.max(to) + bytes <= self.bytes.len());
        let page = self.bytes.as_mut_ptr();
        // SAFETY: the caller's promise.
        unsafe { page.add(to).copy_from(page.add(records.start), bytes) };

        let amount =
            i16x8::splat(if LATER { length as i16 } else { (length as i16).wrapping_neg() });
        // Moves the slots from `first` on that are in `lanes`.
        let mut move_group = |first: usize, lanes: i16x8| {
            let from = self.first_slot + SLOT * first;
            let to = if LATER { from + SLOT } else { from - SLOT };
            // SAFETY: a group begins at most one slot after the last, and is half of `OVERRUN`.
            unsafe {
                let load =
                    |at| pod_read_unaligned::<i16x8>(part(self.bytes, at..at + SLOT * LANES));
                let moved = (load(from) + amount) & lanes | load(to) & !lanes;
                part_mut(self.bytes, to..to + SLOT * LANES).copy_from_slice(bytes_of(&moved));
            }
        };
        let Range { mut start, mut end } = slots;
        while end - start >= LANES {
            if LATER {
                end -= LANES;
                move_group(end, i16x8::splat(-1));
            } else {
                move_group(start, i16x8::splat(-1));
                start += LANES;
            }
        }
        let lanes = FIRST_LANES[LANES - (end - start)..].first_chunk().expect("a vector of lanes");
        move_group(start, i16x8::from_array(*lanes));
    }
}
