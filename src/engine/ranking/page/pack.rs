//! Making a new page, from the entries of other pages or from a stored leaf.

use std::ops::Range;

use bytemuck::bytes_of;
use smallvec::SmallVec;

use super::{Header, PAYLOAD_LENGTH, Page, View, capacity_for, offset_mask_for, size_for, tag};
use crate::engine::ranking::field::{EncodedField, Field, USUAL_WORDS};
use crate::engine::ranking::fill::Role;
use crate::engine::ranking::hash::hash;
use crate::engine::ranking::row::Row;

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

    fn extremes(&self, word: usize) -> (u64, u64) {
        match self {
            Self::Of(view, range) => view.extremes(word, range.clone()),
            Self::One(row) => (row.words[word], row.words[word]),
        }
    }

    fn has_payloads(&self) -> bool {
        match self {
            Self::Of(view, range) => {
                let has_payload = |index| !view.member_and_payload(index).1.is_empty();
                view.has_payloads() && range.clone().any(has_payload)
            }
            Self::One(row) => !row.payload.is_empty(),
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

impl Page {
    /// All the entries, as a run.
    pub fn run(&self) -> Run<'_> {
        Run::Of(self.view(), 0..self.count())
    }

    /// Packs `runs`, which follow each other in order, as tightly as they allow.
    pub fn pack(runs: &[Run], role: Role) -> Self {
        let runs = runs.iter().filter(|run| run.count() > 0);
        let Some(longest) = runs.clone().max_by_key(|run| run.count()) else {
            return Self::default();
        };
        let narrowest = |word| {
            let extremes = runs.clone().map(|run| run.extremes(word));
            let (least, most) = extremes.fold((u64::MAX, 0), |a, b| (a.0.min(b.0), a.1.max(b.1)));
            let fresh = Field::around(least, most);
            let Run::Of(view, _) = longest else { return fresh.encode() };
            // With its own fields, the longest run is copied whole.
            let held = Field::decode(&view.fields[word]);
            let serves = held.width <= fresh.width && held.holds(least) && held.holds(most);
            if serves { held } else { fresh }.encode()
        };
        let fields: SmallVec<[_; USUAL_WORDS]> = (0..longest.words()).map(narrowest).collect();
        let mut packer = Packer::new(
            &fields,
            runs.clone().any(Run::has_payloads),
            runs.clone().map(Run::count).sum(),
            runs.clone().map(Run::content_bytes).sum(),
            role,
        );
        for run in runs {
            match run {
                Run::Of(view, range) => packer.push_range(*view, range.clone(), &fields),
                Run::One(row) => packer.push_row(row, hash(row.member)),
            }
        }
        packer.finish()
    }
}

/// Fills a page whose size is known, from its first entry to its last.
pub struct Packer {
    page: Page,
    header: Header,
    count: usize,
    offset: usize,
}

impl Packer {
    /// The size of a page for `count` entries, whose members and payloads have `content_bytes`.
    pub fn size(
        fields: &[EncodedField],
        has_payloads: bool,
        count: usize,
        content_bytes: usize,
    ) -> usize {
        let key_bytes: usize = fields.iter().map(|field| Field::decode(field).width).sum();
        let overhead = key_bytes + if has_payloads { PAYLOAD_LENGTH } else { 0 };
        size_for(fields.len(), count, count * overhead + content_bytes)
    }

    pub fn new(
        fields: &[EncodedField],
        has_payloads: bool,
        count: usize,
        content_bytes: usize,
        role: Role,
    ) -> Self {
        let capacity = capacity_for(
            Self::size(fields, has_payloads, count, content_bytes).max(role.least_capacity()),
        );
        let mut header = Header {
            count: count as u8,
            words: fields.len() as u8,
            trailer: if has_payloads { PAYLOAD_LENGTH as u8 } else { 0 },
            offset_mask: offset_mask_for(capacity).to_le_bytes(),
            ..bytemuck::Zeroable::zeroed()
        };
        for field in fields.iter().map(Field::decode) {
            header.key_bytes += field.width as u8;
            if header.key_bytes <= 8 {
                (header.head_words, header.head_bytes) = (header.head_words + 1, header.key_bytes);
            }
        }
        let mut bytes = Vec::with_capacity(capacity);
        bytes.extend_from_slice(bytes_of(&header));
        bytes.extend_from_slice(fields.as_flattened());
        bytes.resize(capacity, 0);
        Self { page: Page(bytes.into()), header, count: 0, offset: 0 }
    }

    pub fn finish(self) -> Page {
        self.page
    }

    fn offset_mask(&self) -> u16 {
        u16::from_le_bytes(self.header.offset_mask)
    }

    /// Adds an entry but for its key, and returns where the key belongs.
    #[inline(always)]
    fn push(&mut self, member: &[u8], payload: &[u8], hash: u64) -> usize {
        let overhead = usize::from(self.header.key_bytes + self.header.trailer);
        let end = self.page.capacity() - self.offset;
        self.offset += overhead + member.len() + payload.len();
        let start = self.page.capacity() - self.offset;
        let slot = self.offset as u16 | tag(hash, self.offset_mask());
        let mut editor = self.page.editor();
        editor.set_slot(self.count, slot);
        editor.write_after_key(start..end, member, payload);
        self.count += 1;
        start
    }

    /// Adds an entry whose key is already encoded with the page's fields.
    #[inline(always)]
    pub fn push_encoded(&mut self, key: &[u8], member: &[u8], payload: &[u8]) {
        let start = self.push(member, payload, hash(member));
        self.page.0[start..start + key.len()].copy_from_slice(key);
    }

    #[inline(always)]
    fn push_row(&mut self, row: &Row, hash: u64) {
        let start = self.push(row.member, row.payload, hash);
        self.page.editor().write_key(start, row.words);
    }

    fn push_range(&mut self, view: View, range: Range<usize>, fields: &[EncodedField]) {
        let offset_mask = self.offset_mask();
        let is_alike = view.fields == fields
            && view.header.trailer == self.header.trailer
            && view.offset_mask() <= offset_mask;
        if !is_alike {
            return view.for_each_row(range, false, |words, member, payload| {
                self.push_row(&Row { words, member, payload }, hash(member));
            });
        }
        let records = &view.bytes[view.records(range.clone())];
        let end = self.page.capacity() - self.offset;
        let mut editor = self.page.editor();
        editor.bytes[end - records.len()..end].copy_from_slice(records);
        let skipped = view.offset(range.start);
        for index in range {
            let offset = self.offset + view.offset(index + 1) - skipped;
            editor.set_slot(self.count, offset as u16 | view.slot(index) & !offset_mask);
            self.count += 1;
        }
        self.offset += records.len();
    }
}
