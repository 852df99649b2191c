//! The stored form of a leaf, which does not depend on how a page lies in memory.
//!
//! ```text
//! | count words stride key_bytes size | field | field | ... | row | row | ... | contents |
//!   4 bytes and a little-endian u32
//! ```
//!
//! There is a [`Field`] for each word of the key, and one for the member's length. If the top bit of
//! `words` is set, one more follows for the payload's length. A row has a value for each field, in
//! `stride` bytes, of which `key_bytes` belong to the words. The contents are each entry's member
//! and payload, back to back.
//!
//! A leaf of format 1 is such a leaf without payloads, so this reader serves both. The layout must
//! stay readable for ever.

use std::ops::Range;

use super::field::{EncodedField, Field, width_of, words_at};
use super::fill::Role;
use super::page::{Packer, Page, View};
use super::row::{MAX_MEMBER_BYTES, MAX_PAYLOAD_BYTES, MAX_WORDS};
use crate::engine::value::Entry;

const HEADER: usize = 8;
const HAS_PAYLOADS: u8 = 0x80;

/// Appends the stored form of the entries in `range`, of which there is at least one.
pub fn save(view: View, range: Range<usize>, out: &mut Vec<u8>) {
    let contents = range.clone().map(|index| view.member_and_payload(index));
    let (mut shortest, mut longest, mut longest_payload, mut content_bytes) = (usize::MAX, 0, 0, 0);
    for (member, payload) in contents.clone() {
        (shortest, longest) = (shortest.min(member.len()), longest.max(member.len()));
        longest_payload = longest_payload.max(payload.len());
        content_bytes += member.len() + payload.len();
    }
    let members = Field { width: width_of((longest - shortest) as u64), base: shortest as u64 };
    let payloads = Field { width: width_of(longest_payload as u64), base: 0 };
    let (key_bytes, has_payloads) = (view.key_bytes(), longest_payload > 0);
    let stride = key_bytes + members.width + payloads.width;
    let field_count = view.fields().len() + 1 + usize::from(has_payloads);
    let rows_at = HEADER + field_count * size_of::<EncodedField>();
    let contents_at = rows_at + range.len() * stride;
    let size = contents_at + content_bytes;

    let start = out.len();
    let words = view.fields().len() as u8 | if has_payloads { HAS_PAYLOADS } else { 0 };
    out.reserve(size);
    out.extend([range.len() as u8, words, stride as u8, key_bytes as u8]);
    out.extend((size as u32).to_le_bytes());
    out.extend_from_slice(view.fields().as_flattened());
    out.extend(members.encode());
    if has_payloads {
        out.extend(payloads.encode());
    }
    out.resize(start + size, 0);

    let (bytes, mut row, mut at) = (&mut out[start..], rows_at, contents_at);
    for (index, (member, payload)) in range.zip(contents) {
        bytes[row..row + key_bytes].copy_from_slice(view.key(index));
        if members.width > 0 {
            members.write(bytes, row + key_bytes + members.width, member.len() as u64);
        }
        bytes[at..at + member.len()].copy_from_slice(member);
        (row, at) = (row + stride, at + member.len());
        if has_payloads {
            payloads.write(bytes, row, payload.len() as u64);
            bytes[at..at + payload.len()].copy_from_slice(payload);
            at += payload.len();
        }
    }
}

/// A stored leaf whose layout is sound and whose entries are valid and in order.
#[derive(Clone, Copy)]
pub struct CheckedLeaf<'a> {
    bytes: &'a [u8],
    count: usize,
    key_fields: &'a [EncodedField],
    members: Field,
    payloads: Field,
    rows_at: usize,
    stride: usize,
    key_bytes: usize,
}

impl<'a> CheckedLeaf<'a> {
    /// Reads untrusted bytes: those of [`super::Ranking::save_leaf`], or a leaf of format 1.
    pub fn parse(bytes: &'a [u8], is_valid: impl Fn(&Entry) -> bool) -> Option<Self> {
        let leaf = Self::parse_layout(bytes)?;
        let mut entries = leaf.entries();
        let first = entries.next().filter(&is_valid)?;
        entries
            .try_fold(first, |last, entry| (last < entry && is_valid(&entry)).then_some(entry))?;
        Some(leaf)
    }

    fn parse_layout(bytes: &'a [u8]) -> Option<Self> {
        let (&[count, words, stride, key_bytes, ref size @ ..], rest) =
            bytes.split_first_chunk::<HEADER>()?;
        let [count, stride, key_bytes] = [count, stride, key_bytes].map(usize::from);
        let has_payloads = words & HAS_PAYLOADS != 0;
        let words = usize::from(words & !HAS_PAYLOADS);
        let fields = rest.as_chunks().0.get(..words + 1 + usize::from(has_payloads))?;
        let width =
            |fields: &[_]| fields.iter().map(|field| Field::decode(field).width).sum::<usize>();
        let leaf = Self {
            bytes,
            count,
            key_fields: &fields[..words],
            members: Field::decode(&fields[words]),
            payloads: fields.get(words + 1).map(Field::decode).unwrap_or_default(),
            rows_at: HEADER + size_of_val(fields),
            stride,
            key_bytes,
        };
        let is_sound = u32::from_le_bytes(*size) as usize == bytes.len()
            && words <= MAX_WORDS
            && fields.iter().all(|field| Field::decode(field).is_sound())
            && width(fields) == stride
            && width(leaf.key_fields) == key_bytes
            && leaf.row_at(count) <= bytes.len();
        is_sound.then_some(())?;
        let end = (0..count).try_fold(leaf.row_at(count), |end, index| {
            let (member, payload) = leaf.lengths(index);
            (member <= MAX_MEMBER_BYTES && payload <= MAX_PAYLOAD_BYTES)
                .then(|| end + member + payload)
        })?;
        (end == bytes.len()).then_some(leaf)
    }

    #[inline(always)]
    fn row_at(&self, index: usize) -> usize {
        self.rows_at + index * self.stride
    }

    /// The lengths of an entry's member and payload.
    #[inline(always)]
    fn lengths(&self, index: usize) -> (usize, usize) {
        let end = self.row_at(index + 1);
        let member = self.members.read(self.bytes, end - self.payloads.width);
        (member as usize, self.payloads.read(self.bytes, end) as usize)
    }

    /// The member and payload of the entry whose contents begin `rest`, which is advanced past them.
    #[inline(always)]
    fn take_contents(&self, index: usize, rest: &mut &'a [u8]) -> (&'a [u8], &'a [u8]) {
        let (member, payload) = self.lengths(index);
        let contents;
        (contents, *rest) = rest.split_at(member + payload);
        contents.split_at(member)
    }

    pub fn entries(self) -> impl Iterator<Item = Entry<'a>> {
        let mut rest = &self.bytes[self.row_at(self.count)..];
        (0..self.count).map(move |index| {
            let (member, payload) = self.take_contents(index, &mut rest);
            let words = words_at(self.key_fields, self.bytes, self.row_at(index));
            Entry { words, member: member.into(), payload: payload.into() }
        })
    }

    /// Adds the entries to `pages`: as one page, or as several if they are too much for one.
    pub(super) fn unpack(&self, pages: &mut Vec<Page>) {
        self.unpack_range(0..self.count, &self.bytes[self.row_at(self.count)..], pages);
    }

    fn unpack_range(&self, range: Range<usize>, mut contents: &'a [u8], pages: &mut Vec<Page>) {
        let longest_payload = match self.payloads == Field::default() {
            true => 0,
            false => range.clone().map(|index| self.lengths(index).1).max().unwrap_or(0),
        };
        let (count, trailer) = (range.len(), width_of(longest_payload as u64));
        let size = Packer::size(self.key_fields, trailer, count, contents.len());
        if !Role::Leaf.fits(count, size) {
            let (middle, mut right) = (range.start + count / 2, contents);
            (range.start..middle).for_each(|index| _ = self.take_contents(index, &mut right));
            self.unpack_range(
                range.start..middle,
                &contents[..contents.len() - right.len()],
                pages,
            );
            return self.unpack_range(middle..range.end, right, pages);
        }
        let mut packer = Packer::new(self.key_fields, trailer, count, contents.len(), Role::Leaf);
        for index in range {
            let (member, payload) = self.take_contents(index, &mut contents);
            packer.push_encoded(
                &self.bytes[self.row_at(index)..][..self.key_bytes],
                member,
                payload,
            );
        }
        pages.push(packer.finish());
    }
}
