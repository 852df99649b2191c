//! Reading the entries of a page.

use std::ops::Range;

use super::View;
use super::raw::Record;
use crate::engine::ranking::field::{ShortKeys, USUAL_WORDS, collect_words};
use crate::engine::ranking::row::MAX_WORDS;
use crate::engine::value::{Entry, Words};

impl<'a> Record<'a> {
    #[inline(always)]
    fn member_and_payload(self, trailer: u8) -> (&'a [u8], &'a [u8]) {
        let (rest, length) = match (trailer, self.contents()) {
            (0, member) => return (member, &[]),
            (1, [rest @ .., length]) => (rest, u16::from(*length)),
            (_, [rest @ .., low, high]) => (rest, u16::from_le_bytes([*low, *high])),
            _ => unreachable!("a record has its trailer"),
        };
        rest.split_at(rest.len() - usize::from(length))
    }
}

impl<'a> View<'a> {
    #[inline(always)]
    pub fn member_and_payload(self, index: usize) -> (&'a [u8], &'a [u8]) {
        self.record(index).member_and_payload(self.header.trailer)
    }

    #[inline(always)]
    pub fn member(self, index: usize) -> &'a [u8] {
        self.member_and_payload(index).0
    }

    #[inline(always)]
    pub fn members(self, range: Range<usize>) -> impl Iterator<Item = &'a [u8]> + Clone {
        range.map(
            #[inline(always)]
            move |index| self.member(index),
        )
    }

    #[inline(always)]
    pub fn for_each_member(self, range: Range<usize>, mut visit: impl FnMut(&[u8])) {
        let trailer = self.header.trailer;
        self.for_each_record(
            range,
            false,
            #[inline(always)]
            |record| visit(record.member_and_payload(trailer).0),
        );
    }

    #[inline(always)]
    pub fn words(self, index: usize) -> Words {
        if self.fields.len() == USUAL_WORDS {
            collect_words(USUAL_WORDS, self.record(index).words())
        } else {
            self.rarely(move |view| collect_words(view.fields.len(), view.record(index).words()))
        }
    }

    #[inline]
    pub fn entry(self, index: usize) -> Entry<'a> {
        let (member, payload) = self.member_and_payload(index);
        Entry { words: self.words(index), member: member.into(), payload: payload.into() }
    }

    /// Gives `visit` the words, member and payload of each entry in `range`.
    #[inline(always)]
    pub fn for_each_row(
        self,
        range: Range<usize>,
        reversed: bool,
        mut visit: impl FnMut(&[u64], &[u8], &[u8]),
    ) {
        let trailer = self.header.trailer;
        // Two loops, so that in the first the words stay in registers, and unused ones are not decoded.
        if let (Some(keys), 0) = (ShortKeys::new(self.fields, self.key_bytes()), trailer) {
            self.for_each_record(
                range,
                reversed,
                #[inline(always)]
                |record| visit(&keys.decode(record.unmasked_head()), record.contents(), &[]),
            );
        } else {
            let mut words = [0; MAX_WORDS];
            self.for_each_record(
                range,
                reversed,
                #[inline(always)]
                |record| {
                    words.iter_mut().zip(record.words()).for_each(|(place, word)| *place = word);
                    let (member, payload) = record.member_and_payload(trailer);
                    visit(&words[..self.fields.len()], member, payload);
                },
            );
        }
    }
}
