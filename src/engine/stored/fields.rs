//! The fields of records. Numbers have a fixed width and are little-endian, since a write's journal
//! is on the path of every command and varints take several times the instructions.

use bytes::Buf;

use crate::engine::schedule::{Kind, Period};
use crate::engine::value::{Time, Words};

/// A kind's stored number is its place here. A new kind goes at the end.
const KINDS: [Kind; 8] = [
    Kind::Total,
    Kind::Season,
    Kind::Year,
    Kind::Month,
    Kind::Week,
    Kind::Day,
    Kind::Hour,
    Kind::Minute,
];

/// The inverse of [`KINDS`].
const KIND_NUMBERS: [u8; KINDS.len()] = {
    let (mut numbers, mut number) = ([0; KINDS.len()], 0);
    while number < KINDS.len() {
        numbers[KINDS[number] as usize] = number as u8;
        number += 1;
    }
    numbers
};

pub struct FieldWriter<'a>(pub &'a mut Vec<u8>);

impl FieldWriter<'_> {
    #[inline]
    pub fn raw(&mut self, bytes: &[u8]) -> &mut Self {
        self.0.extend_from_slice(bytes);
        self
    }

    #[inline]
    pub fn u8(&mut self, number: u8) -> &mut Self {
        self.raw(&[number])
    }

    #[inline]
    pub fn u16(&mut self, number: u16) -> &mut Self {
        self.raw(&number.to_le_bytes())
    }

    #[inline]
    pub fn u32(&mut self, number: u32) -> &mut Self {
        self.raw(&number.to_le_bytes())
    }

    #[inline]
    pub fn i32(&mut self, number: i32) -> &mut Self {
        self.raw(&number.to_le_bytes())
    }

    #[inline]
    pub fn u64(&mut self, number: u64) -> &mut Self {
        self.raw(&number.to_le_bytes())
    }

    #[inline]
    pub fn time(&mut self, time: Time) -> &mut Self {
        self.raw(&time.0.to_le_bytes())
    }

    /// Up to 65,535 bytes, after their length.
    #[inline]
    pub fn bytes(&mut self, bytes: &[u8]) -> &mut Self {
        self.u16(bytes.len() as u16).raw(bytes)
    }

    #[inline]
    pub fn kind(&mut self, kind: Kind) -> &mut Self {
        self.u8(KIND_NUMBERS[kind as usize])
    }

    #[inline]
    pub fn period(&mut self, period: Period) -> &mut Self {
        self.kind(period.kind).i32(period.index)
    }

    /// Writes `parts`, which have `N` bytes in all, with one check for room.
    #[inline(always)]
    pub fn joined<const N: usize>(&mut self, parts: &[&[u8]]) -> &mut Self {
        let mut room = &mut self.raw(&[0; N]).0.last_chunk_mut::<N>().expect("just added")[..];
        for part in parts {
            room.split_off_mut(..part.len()).expect("N bytes").copy_from_slice(part);
        }
        self
    }

    /// A tag, and an entry's period, words and member. Those of a board with one column are joined.
    #[inline(always)]
    pub fn key(&mut self, tag: u8, period: Period, words: &[u64], member: &[u8]) -> &mut Self {
        let [a, b, c] = words else {
            return self.u8(tag).period(period).words(words).bytes(member);
        };
        self.joined::<33>(&[
            &[tag, KIND_NUMBERS[period.kind as usize]],
            &period.index.to_le_bytes(),
            &[3],
            &a.to_le_bytes(),
            &b.to_le_bytes(),
            &c.to_le_bytes(),
            &(member.len() as u16).to_le_bytes(),
        ])
        .raw(member)
    }

    pub fn words(&mut self, words: &[u64]) -> &mut Self {
        self.u8(words.len() as u8);
        self.0.extend(words.iter().flat_map(|word| word.to_le_bytes()));
        self
    }

    /// A flag, and then the value if there is one.
    pub fn option<T>(
        &mut self,
        value: Option<T>,
        write: fn(&mut Self, T) -> &mut Self,
    ) -> &mut Self {
        self.u8(value.is_some().into());
        value.into_iter().fold(self, write)
    }
}

/// Each method gives `None` if the bytes run out, or hold no such value.
#[derive(Clone)]
pub struct FieldReader<'a>(pub &'a [u8]);

impl<'a> FieldReader<'a> {
    pub fn raw(&mut self, len: usize) -> Option<&'a [u8]> {
        self.0.split_off(..len)
    }

    pub fn u8(&mut self) -> Option<u8> {
        self.0.try_get_u8().ok()
    }

    pub fn u16(&mut self) -> Option<u16> {
        self.0.try_get_u16_le().ok()
    }

    pub fn u32(&mut self) -> Option<u32> {
        self.0.try_get_u32_le().ok()
    }

    pub fn i32(&mut self) -> Option<i32> {
        self.0.try_get_i32_le().ok()
    }

    pub fn u64(&mut self) -> Option<u64> {
        self.0.try_get_u64_le().ok()
    }

    pub fn time(&mut self) -> Option<Time> {
        self.0.try_get_i64_le().ok().map(Time)
    }

    pub fn bytes(&mut self) -> Option<&'a [u8]> {
        let len = self.u16()?;
        self.raw(len.into())
    }

    pub fn kind(&mut self) -> Option<Kind> {
        KINDS.get(usize::from(self.u8()?)).copied()
    }

    pub fn period(&mut self) -> Option<Period> {
        Some(Period { kind: self.kind()?, index: self.i32()? })
    }

    pub fn words(&mut self) -> Option<Words> {
        let count = usize::from(self.u8()?);
        Some(self.raw(8 * count)?.as_chunks().0.iter().copied().map(u64::from_le_bytes).collect())
    }

    pub fn option<T>(&mut self, read: fn(&mut Self) -> Option<T>) -> Option<Option<T>> {
        match self.u8()? {
            0 => Some(None),
            1 => read(self).map(Some),
            _ => None,
        }
    }
}
