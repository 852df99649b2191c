//! Making a new page, from the entries of other pages or from a stored leaf.

use std::ops::Range;

use arrayvec::ArrayVec;
use bytemuck::bytes_of;

use super::{Header, Page, SLOT, View, capacity_for, offset_mask_for, size_for, slots_at, tag};
use crate::engine::ranking::bytes::copy;
use crate::engine::ranking::field::{
    EncodedField, Field, ShortKeys, key_difference, store, width_of, write_key,
};
use crate::engine::ranking::fill::Role;
use crate::engine::ranking::hash::hash;
use crate::engine::ranking::row::{MAX_WORDS, Row};

/// Consecutive entries, as material for a new page.
pub enum Run<'a> {
    Of(View<'a>, Range<usize>),
    One(Row<'a>),
}

impl Run<'_> {
    fn count(&self) -> usize {
        match self {
            Self::Of(_, range) => range.len(),
            Self::One(_) => 1,
        }
    }

    fn words(&self) -> usize {
        match self {
            Self::Of(view, _) => view.fields.len(),
            Self::One(row) => row.words.len(),
        }
    }

    #[inline(always)]
    fn extremes(&self, word: usize) -> (u64, u64) {
        match self {
            Self::Of(view, range) => view.extremes(word, range.clone()),
            Self::One(row) => (row.words[word], row.words[word]),
        }
    }

    fn longest_payload(&self) -> usize {
        match self {
            Self::Of(view, range) if view.has_payloads() => {
                let lengths = range.clone().map(|index| view.member_and_payload(index).1.len());
                lengths.max().unwrap_or(0)
            }
            Self::Of(..) => 0,
            Self::One(row) => row.payload.len(),
        }
    }

    /// The bytes of all members and payloads.
    fn content_bytes(&self) -> usize {
        match self {
            Self::Of(view, range) => {
                let overhead = view.key_bytes() + usize::from(view.header.trailer);
                view.records(range.clone()).len() - range.len() * overhead
            }
            Self::One(row) => row.member.len() + row.payload.len(),
        }
    }
}

/// The narrowest field for one word of `runs`. It is that of the `longest` run if possible, which
/// can then be copied whole.
#[inline(always)]
fn narrowest_field(runs: &[Run], longest: usize, word: usize) -> Field {
    let both = |a: (u64, u64), b: (u64, u64)| (a.0.min(b.0), a.1.max(b.1));
    let mut others = (u64::MAX, 0);
    for (_, run) in runs.iter().enumerate().filter(|&(at, run)| at != longest && run.count() > 0) {
        others = both(others, run.extremes(word));
    }
    let Run::Of(view, range) = &runs[longest] else {
        let (least, most) = both(others, runs[longest].extremes(word));
        return Field::around(least, most);
    };
    let held = Field::decode(&view.fields[word]);
    let serves = |(least, most)| {
        held.holds(least) && held.holds(most) && held.width <= Field::width_for(least, most)
    };
    // A few entries mostly show that the field cannot be narrower.
    if serves(both(others, view.extremes(word, range.start..range.end.min(range.start + 3)))) {
        return held;
    }
    let (least, most) = both(others, view.extremes(word, range.clone()));
    if serves((least, most)) { held } else { Field::around(least, most) }
}

impl Page {
    /// All the entries, as a run.
    pub fn run(&self) -> Run<'_> {
        Run::Of(self.view(), 0..self.count())
    }

    /// Packs `runs`, which follow each other in order, as tightly as they allow.
    pub fn pack(runs: &[Run], role: Role) -> Self {
        let (mut longest, mut count, mut content_bytes, mut trailer) = (0, 0, 0, 0);
        for (at, run) in runs.iter().enumerate().filter(|(_, run)| run.count() > 0) {
            longest = if run.count() > runs[longest].count() { at } else { longest };
            (count, content_bytes) = (count + run.count(), content_bytes + run.content_bytes());
            trailer = trailer.max(width_of(run.longest_payload() as u64));
        }
        if count == 0 {
            return Self::default();
        }
        let mut fields = ArrayVec::<_, MAX_WORDS>::new();
        for word in 0..runs[longest].words() {
            fields.push(narrowest_field(runs, longest, word).encode());
        }
        let mut packer = Packer::new(&fields, trailer, count, content_bytes, role);
        for run in runs.iter().filter(|run| run.count() > 0) {
            match run {
                Run::Of(view, range) => packer.push_range(*view, range.clone()),
                Run::One(row) => packer.push_row(row),
            }
        }
        packer.finish()
    }
}

/// Fills a page whose size is known, from its first entry to its last.
pub struct Packer<'a> {
    bytes: Box<[u8]>,
    fields: &'a [EncodedField],
    header: Header,
    count: usize,
    offset: usize,
}

impl<'a> Packer<'a> {
    /// The size of a page for `count` entries, whose members and payloads have `content_bytes`.
    /// The length of each payload takes `trailer` bytes.
    pub fn size(
        fields: &[EncodedField],
        trailer: usize,
        count: usize,
        content_bytes: usize,
    ) -> usize {
        let key_bytes: usize = fields.iter().map(|field| Field::decode(field).width).sum();
        size_for(fields.len(), count, count * (key_bytes + trailer) + content_bytes)
    }

    pub fn new(
        fields: &'a [EncodedField],
        trailer: usize,
        count: usize,
        content_bytes: usize,
        role: Role,
    ) -> Self {
        let capacity = capacity_for(
            Self::size(fields, trailer, count, content_bytes).max(role.least_capacity()),
        );
        let mut header = Header {
            count: count as u8,
            words: fields.len() as u8,
            trailer: trailer as u8,
            offset_mask: offset_mask_for(capacity).to_le_bytes(),
            ..bytemuck::Zeroable::zeroed()
        };
        assert!(fields.len() <= MAX_WORDS && trailer <= 2);
        for field in fields.iter().map(Field::decode) {
            assert!(field.width <= 8);
            header.key_bytes += field.width as u8;
            if header.key_bytes <= 8 {
                (header.head_words, header.head_bytes) = (header.head_words + 1, header.key_bytes);
            }
        }
        let mut bytes = Vec::with_capacity(capacity);
        bytes.extend_from_slice(bytes_of(&header));
        bytes.extend_from_slice(fields.as_flattened());
        bytes.resize(capacity, 0);
        Self { bytes: bytes.into(), fields, header, count: 0, offset: 0 }
    }

    pub fn finish(self) -> Page {
        // If all that was pushed fits, no record has overwritten a slot or the header.
        assert!(self.count == usize::from(self.header.count));
        assert!(size_for(self.fields.len(), self.count, self.offset) <= self.bytes.len());
        Page(self.bytes)
    }

    fn offset_mask(&self) -> u16 {
        u16::from_le_bytes(self.header.offset_mask)
    }

    fn key_bytes(&self) -> usize {
        self.header.key_bytes.into()
    }

    /// The next `count` slots.
    #[inline(always)]
    fn take_slots(&mut self, count: usize) -> &mut [[u8; SLOT]] {
        let first = slots_at(self.fields.len()) + SLOT * (self.count + 1);
        self.count += count;
        self.bytes[first..][..SLOT * count].as_chunks_mut().0
    }

    /// Adds a slot with the tag in `tag`. Returns where its key belongs, and the `length` bytes after it.
    #[inline(always)]
    fn push_slot(&mut self, length: usize, tag: u16) -> (usize, &mut [u8]) {
        let key_bytes = self.key_bytes();
        self.offset += key_bytes + length;
        let slot = self.offset as u16 | tag & !self.offset_mask();
        self.take_slots(1)[0] = slot.to_ne_bytes();
        let start = self.bytes.len() - self.offset;
        (start, &mut self.bytes[start + key_bytes..][..length])
    }

    /// Adds an entry but for its key, and returns where the key belongs.
    #[inline(always)]
    fn push(&mut self, member: &[u8], payload: &[u8]) -> usize {
        let length = member.len() + payload.len() + usize::from(self.header.trailer);
        let (start, contents) = self.push_slot(length, tag(hash(member), self.offset_mask()));
        write_contents(contents, member, payload);
        start
    }

    /// Adds an entry whose key is already encoded with the page's fields.
    #[inline(always)]
    pub fn push_encoded(&mut self, key: &[u8], member: &[u8], payload: &[u8]) {
        let start = self.push(member, payload);
        self.bytes[start..start + key.len()].copy_from_slice(key);
    }

    fn push_row(&mut self, row: &Row) {
        let start = self.push(row.member, row.payload);
        write_key(self.fields, &mut self.bytes, start, row.words.iter().copied());
    }

    fn push_range(&mut self, view: View, range: Range<usize>) {
        if view.header.trailer != self.header.trailer || view.offset_mask() > self.offset_mask() {
            view.for_each_row(range, false, |words, member, payload| {
                self.push_row(&Row { words, member, payload });
            });
        } else if view.fields == self.fields {
            self.copy_range(view, range);
        } else if let Some(rebase) = key_difference(view.fields, self.fields) {
            self.copy_range(view, range.clone());
            let (key_bytes, mut end) = (self.key_bytes(), self.bytes.len() - self.offset);
            view.for_each_record(range, true, |record| {
                store(
                    &mut self.bytes,
                    end + key_bytes,
                    key_bytes,
                    record.head().wrapping_add(rebase),
                );
                end += key_bytes + record.contents().len();
            });
        } else {
            self.recode_range(view, range);
        }
    }

    /// Adds entries whose records and tags can stay as they are.
    fn copy_range(&mut self, view: View, range: Range<usize>) {
        let records = &view.bytes[view.records(range.clone())];
        let moved = (self.offset as u16).wrapping_sub(view.offset(range.start) as u16);
        self.offset += records.len();
        let start = self.bytes.len() - self.offset;
        self.bytes[start..][..records.len()].copy_from_slice(records);
        let (offset_bits, tag_bits) = (view.offset_mask(), !self.offset_mask());
        let old = &view.slots[range.start + 1..range.end + 1];
        for (new, &old) in self.take_slots(old.len()).iter_mut().zip(old) {
            let old = u16::from_ne_bytes(old);
            *new = ((old & offset_bits).wrapping_add(moved) | old & tag_bits).to_ne_bytes();
        }
    }

    /// Adds entries of which only the keys change.
    #[inline(never)]
    fn recode_range(&mut self, view: View, range: Range<usize>) {
        let key_bytes = self.key_bytes();
        let short_keys = ShortKeys::new(view.fields, view.key_bytes())
            .zip(ShortKeys::new(self.fields, key_bytes));
        for index in range {
            let record = view.record(index);
            let (start, contents) = self.push_slot(record.contents().len(), view.slot(index));
            copy(contents, record.contents());
            if let Some((old, new)) = &short_keys {
                let key = new.encode(old.decode(record.unmasked_head()));
                store(&mut self.bytes, start + key_bytes, key_bytes, key);
            } else {
                write_key(self.fields, &mut self.bytes, start, record.words());
            }
        }
    }
}

/// Fills all that follows the key of a record.
#[inline(always)]
pub(super) fn write_contents(contents: &mut [u8], member: &[u8], payload: &[u8]) {
    copy(contents, member);
    if contents.len() > member.len() {
        let (for_payload, trailer) = contents[member.len()..].split_at_mut(payload.len());
        for_payload.copy_from_slice(payload);
        trailer.iter_mut().zip(payload.len().to_le_bytes()).for_each(|(to, byte)| *to = byte);
    }
}
