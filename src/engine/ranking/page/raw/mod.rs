//! The accesses to a page that have no bounds check. Checks would be much of the work of a search.
//!
//! They rely on these invariants, which hold for every page that has bytes:
//!
//! 1. The header, the fields and `count + 1` slots come first, and at least [`OVERRUN`] bytes follow.
//! 2. Offsets rise from zero, and the last record begins after the last slot.
//! 3. The header's widths are the sums of the fields' widths, and each record has room for its key.
//!
//! Only a `Packer` makes a page. It checks every write, so stored bytes cannot break an invariant.
//! After that, only the edits in `moves` change counts and offsets. Every index that comes from
//! outside this module is checked, and a debug build checks every access as well.

#![allow(unsafe_code)]

mod moves;

use std::cmp::Ordering;
use std::hint::select_unpredictable;
use std::ops::Range;
use std::slice::from_raw_parts;

use bytemuck::{cast, pod_read_unaligned};
pub use moves::LEAD;
use wide::{i8x16, i16x16};

use super::{HEADER, Header, OVERRUN, Page, SLOT, View, slots_at};
use crate::engine::ranking::field::{EncodedField, Field, mask};

/// The slots that [`View::slots_tagged`] compares at once.
pub const TAG_LANES: usize = OVERRUN / SLOT;

/// # Safety
/// `range` lies within `bytes`.
#[inline(always)]
unsafe fn part(bytes: &[u8], range: Range<usize>) -> &[u8] {
    debug_assert!(bytes.get(range.clone()).is_some());
    // SAFETY: the caller's promise.
    unsafe { bytes.get_unchecked(range) }
}

/// An entry's record, with the bytes before it. A number is read by loading the eight bytes that end
/// with it, and the header makes sure that there are so many.
#[derive(Clone, Copy)]
pub struct Record<'a> {
    view: View<'a>,
    start: usize,
    end: usize,
}

impl<'a> Record<'a> {
    /// The eight bytes that end `width` bytes into the key, which has so many.
    #[inline(always)]
    fn load(self, width: usize) -> u64 {
        let end = self.start + width;
        // SAFETY: they end within the record (3), and the header precedes it (2).
        u64::from_be_bytes(pod_read_unaligned(unsafe { part(self.view.bytes, end - 8..end) }))
    }

    /// The head of the key, in the low bytes. The others are arbitrary.
    #[inline(always)]
    pub fn unmasked_head(self) -> u64 {
        self.load(self.view.header.head_bytes.into())
    }

    #[inline(always)]
    pub fn head(self) -> u64 {
        self.unmasked_head() & mask(self.view.header.head_bytes.into())
    }

    #[inline(always)]
    pub fn words(self) -> impl Iterator<Item = u64> {
        let mut end = 0;
        self.view.fields.iter().map(Field::decode).map(move |field| {
            end += field.width;
            field.base + (self.load(end) & mask(field.width))
        })
    }

    /// All that follows the key.
    #[inline(always)]
    pub fn contents(self) -> &'a [u8] {
        // SAFETY: the record lies within the page (2), and has room for its key (3).
        unsafe { part(self.view.bytes, self.start + self.view.key_bytes()..self.end) }
    }
}

/// # Safety
/// `bytes` are those of a page.
#[inline(always)]
unsafe fn view_of(bytes: &[u8]) -> View<'_> {
    // SAFETY: a page has these parts (1).
    unsafe {
        let header: &Header = bytemuck::from_bytes(part(bytes, 0..HEADER));
        let (words, slots) = (usize::from(header.words), usize::from(header.count) + 1);
        debug_assert!(slots_at(words) + SLOT * slots + OVERRUN <= bytes.len());
        let fields = from_raw_parts(bytes.as_ptr().add(HEADER).cast(), words);
        let slots = from_raw_parts(bytes.as_ptr().add(slots_at(words)).cast(), slots);
        View { header, bytes, fields, slots }
    }
}

impl Page {
    #[inline(always)]
    pub fn view(&self) -> View<'_> {
        static EMPTY: [u8; HEADER + SLOT + OVERRUN] = [0; _];
        // SAFETY: zeros are a page with no words and no entries.
        unsafe { view_of(if self.0.is_empty() { &EMPTY } else { &self.0 }) }
    }

    /// A quicker [`Page::view`] for a page that has entries.
    #[inline(always)]
    pub fn filled(&self) -> View<'_> {
        assert!(!self.0.is_empty());
        self.view()
    }
}

impl<'a> View<'a> {
    #[inline(always)]
    pub(super) fn record(self, index: usize) -> Record<'a> {
        assert!(index < self.count());
        Record {
            view: self,
            start: self.record_at(index),
            end: self.bytes.len() - self.offset(index),
        }
    }

    #[inline(always)]
    pub(super) fn head_fields(self) -> &'a [EncodedField] {
        // SAFETY: the head is made of the first words (3).
        unsafe { self.fields.get_unchecked(..self.header.head_words.into()) }
    }

    /// Gives `visit` the record of each entry in `range`.
    #[inline(always)]
    pub(super) fn for_each_record(
        self,
        range: Range<usize>,
        reversed: bool,
        mut visit: impl FnMut(Record),
    ) {
        // With a copy of the header, the compiler knows that `visit` cannot change it.
        let header = *self.header;
        let (view, offset_mask) =
            (View { header: &header, ..self }, usize::from(self.offset_mask()));
        let slots = &self.slots[range.start..range.end + 1];
        let (mut index, step) = if reversed { (slots.len().wrapping_sub(2), -1) } else { (0, 1) };
        for _ in 1..slots.len() {
            // SAFETY: the index takes each value below that of the last slot.
            let [end, start] =
                unsafe { [*slots.get_unchecked(index), *slots.get_unchecked(index + 1)] };
            let at =
                |slot| self.bytes.len() - (usize::from(u16::from_ne_bytes(slot)) & offset_mask);
            visit(Record { view, start: at(start), end: at(end) });
            index = index.wrapping_add_signed(step);
        }
    }

    /// Runs `rare` out of line. A view that is passed on whole is put on the stack first, on the
    /// common path too.
    #[inline(always)]
    pub(super) fn rarely<T>(self, rare: impl FnOnce(Self) -> T) -> T {
        #[cold]
        #[inline(never)]
        fn run<'a, T>(bytes: &'a [u8], rare: impl FnOnce(View<'a>) -> T) -> T {
            // SAFETY: the bytes come from a view.
            rare(unsafe { view_of(bytes) })
        }
        run(self.bytes, rare)
    }

    /// The least and the greatest value of one word among the entries in `range`, which has some.
    #[inline(always)]
    pub(super) fn extremes(self, word: usize, range: Range<usize>) -> (u64, u64) {
        let field = Field::decode(&self.fields[word]);
        if field.width == 0 {
            return (field.base, field.base);
        }
        let end: usize = self.fields[..=word].iter().map(|field| Field::decode(field).width).sum();
        let distance = |slot| self.key_in(slot).load(end) & mask(field.width);
        let slots = &self.slots[range.start + 1..range.end + 1];
        let (mut least, mut most) = (distance(slots[0]), distance(slots[slots.len() - 1]));
        // Entries are sorted by the first word that varies.
        if end > field.width {
            for distance in slots.iter().copied().map(distance) {
                (least, most) = (least.min(distance), most.max(distance));
            }
        }
        (field.base + least, field.base + most)
    }

    /// The record of an entry's slot, cut off after its key.
    #[inline(always)]
    fn key_in(self, slot: [u8; SLOT]) -> Record<'a> {
        let start = self.bytes.len() - usize::from(u16::from_ne_bytes(slot) & self.offset_mask());
        Record { view: self, start, end: start + self.key_bytes() }
    }

    /// A bit for each of the [`TAG_LANES`] slots from `first` that has `tag`. Bits beyond the last
    /// entry are arbitrary.
    #[inline(always)]
    pub(super) fn slots_tagged(self, first: usize, tag: u16) -> u32 {
        assert!(first < self.count());
        let at = slots_at(self.fields.len()) + SLOT * (first + 1);
        // SAFETY: so many bytes follow any slot (1).
        let group: i16x16 = pod_read_unaligned(unsafe { part(self.bytes, at..at + OVERRUN) });
        let tags = group & i16x16::splat(!self.offset_mask() as i16);
        i8x16::from_i16x16_saturate(cast(tags.simd_eq(i16x16::splat(tag as i16)))).to_bitmask()
    }

    /// How many entries have a head less than `head`, found with no unpredictable branch. If the search
    /// meets an equal head, it stops and gives the range to which it has narrowed the answer.
    #[inline(always)]
    pub(super) fn count_heads_below(self, head: u64) -> Result<usize, Range<usize>> {
        let compare_last_of = |count: usize| {
            debug_assert!((1..=self.count()).contains(&count));
            // SAFETY: see the bounds of the answer below.
            self.key_in(*unsafe { self.slots.get_unchecked(count) }).head().cmp(&head)
        };
        let Some(levels) = self.count().checked_ilog2() else { return Ok(0) };
        let mut step = 1 << levels;
        let (mut low, mut next) = (0, self.count() + 1 - step);
        loop {
            let order = compare_last_of(next);
            if order == Ordering::Equal {
                return Err(low..(low + 2 * step).min(self.count() + 1));
            }
            low = select_unpredictable(order == Ordering::Less, next, low);
            // The answer is in `low..low + step`, which is within `0..=count`.
            step /= 2;
            if step == 0 {
                return Ok(low);
            }
            next = low + step;
        }
    }
}
