//! Rows as one JSON string, which a server sends and a client parses much faster than nested arrays.

use std::io;

use bytemuck::cast;
use serde::Serialize;
use wide::i8x16;

use super::digits::Digits;
use super::rows::{self, Encoder, Format, RowLimit, Rows, data_of};
use crate::error::{Error, Result};

/// The most bytes of a string that is copied without the library.
const SHORT: usize = 48;
/// Any piece that starts at the place of a `u8` fits, so writing a row takes no bounds checks.
type Room = [u8; 256 + SHORT + 3];

/// Each value is followed by a comma. The end of an array takes the place of the last one.
struct Json {
    /// The text, and then room for more. So a value takes one check of the room and a few stores.
    bytes: Vec<u8>,
    len: usize,
    most_bytes: usize,
    /// Whether a string has been left out for this reason.
    is_too_long: bool,
    is_not_utf8: bool,
}

pub fn encode(format: Format, rows: &impl Rows) -> Result<Vec<u8>> {
    // The text is held twice: here, and in the client's buffer.
    let most_bytes = RowLimit::configured().bytes() / 2;
    let guess = if format.style.with_data { 80 } else { 40 } * rows.len() + size_of::<Room>();
    let mut json =
        Json { bytes: vec![0; guess], len: 0, most_bytes, is_too_long: false, is_not_utf8: false };
    rows::encode(&mut json, format, rows);
    if json.is_too_long {
        return Err(Error::ReplyTooLarge(most_bytes));
    } else if json.is_not_utf8 {
        return Err(first_not_utf8(format, rows).expect("one was met"));
    }
    json.bytes.truncate(json.len - 1);
    Ok(json.bytes)
}

#[cold]
fn first_not_utf8(Format { style, .. }: Format, rows: &impl Rows) -> Option<Error> {
    let mut first = None;
    rows.for_each(style.reversed, |row| {
        let data = data_of(row.payload).filter(|_| style.with_data).unwrap_or_default();
        for (what, bytes) in [("name", row.member), ("data", data)] {
            if first.is_none() && str::from_utf8(bytes).is_err() {
                first = Some(Error::NotUtf8(what, row.member.into()));
            }
        }
    });
    first
}

/// Copies `text` if it is short, and is ASCII that a JSON string holds as it is. It goes in pieces of
/// fixed sizes, which may overlap. The library would take several times as long over such a member.
#[inline(always)]
fn copy_if_plain(text: &[u8], to: &mut [u8]) -> bool {
    let len = text.len();
    match len {
        8..16 => is_plain(cast([copy::<8>(text, to, 0), copy(text, to, len - 8)])),
        4..8 => is_plain(cast([[copy::<4>(text, to, 0), copy(text, to, len - 4)]; 2])),
        1..4 => is_plain(cast([[0, 0, len / 2, len - 1].map(|at| copy::<1>(text, to, at)); 4])),
        16..=SHORT => [0, len / 2 - 8, len - 16].iter().all(|&at| is_plain(copy(text, to, at))),
        _ => false,
    }
}

/// Copies the `N` bytes from `at` on, and returns them.
#[inline(always)]
fn copy<const N: usize>(from: &[u8], to: &mut [u8], at: usize) -> [u8; N] {
    let piece = *from[at..].first_chunk().expect("the piece lies within the text");
    to[at..at + N].copy_from_slice(&piece);
    piece
}

#[inline(always)]
fn is_plain(piece: [u8; 16]) -> bool {
    // As signed numbers, the bytes beyond ASCII are less than a space too.
    let piece: i8x16 = cast(piece);
    let [space, quote, backslash] = br#" "\"#.map(|byte| i8x16::splat(byte as i8));
    (piece.simd_lt(space) | piece.simd_eq(quote) | piece.simd_eq(backslash)).none()
}

impl Json {
    /// Has `fill` write at the end of the text, and say how many bytes count.
    #[inline(always)]
    fn put(&mut self, fill: impl FnOnce(&mut Room) -> usize) {
        let len = self.len;
        let added = match self.bytes.get_mut(len..len + size_of::<Room>()) {
            Some(room) => room.try_into(),
            None => self.grow(size_of::<Room>()).try_into(),
        };
        self.len = len + fill(added.expect("it has that size"));
    }

    /// Makes room for `more` bytes, and returns it. The vector doubles its capacity as it must.
    #[cold]
    fn grow(&mut self, more: usize) -> &mut [u8] {
        if self.bytes.len() < self.len + more {
            self.bytes.resize(self.len + more + 4096, 0);
        }
        &mut self.bytes[self.len..self.len + more]
    }

    /// Has the library write a value.
    #[inline(never)]
    fn serialize(&mut self, value: impl Serialize) {
        serde_json::to_writer(&mut *self, &value).expect("the text takes any bytes");
        self.put(|room| write(room, b","));
    }

    #[inline(never)]
    fn escape(&mut self, bytes: &[u8]) {
        self.is_too_long |= self.len + bytes.len() > self.most_bytes;
        if !self.is_too_long {
            match str::from_utf8(bytes) {
                Ok(string) => self.serialize(string),
                Err(_) => self.is_not_utf8 = true,
            }
        }
    }
}

#[inline(always)]
fn write<const N: usize>(to: &mut [u8], bytes: &[u8; N]) -> usize {
    to[..N].copy_from_slice(bytes);
    N
}

impl io::Write for Json {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.grow(bytes.len()).copy_from_slice(bytes);
        self.len += bytes.len();
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Encoder for Json {
    #[inline(always)]
    fn array(&mut self, len: usize, items: impl FnOnce(&mut Self)) {
        self.put(|room| write(room, b"["));
        items(self);
        self.len -= usize::from(len > 0);
        self.put(|room| write(room, b"],"));
    }

    #[inline(always)]
    fn integer(&mut self, number: u64) {
        let Some(digits) = Digits::of(number) else {
            return self.serialize(number);
        };
        self.put(|room| number_and_comma(room, digits));
    }

    #[inline(always)]
    fn bulk(&mut self, bytes: &[u8]) {
        let mut is_copied = false;
        self.put(
            #[inline(always)]
            |room| {
                is_copied = copy_if_plain(bytes, &mut room[1..]);
                if is_copied { quote(room, bytes.len()) } else { 0 }
            },
        );
        if !is_copied {
            self.escape(bytes);
        }
    }

    fn nil(&mut self) {
        self.put(|room| write(room, b"null,"));
    }

    #[inline(always)]
    fn digits(&mut self, digits: Digits) {
        self.put(|room| quoted_number(room, digits));
    }

    /// The whole row takes one check of the room.
    #[inline(always)]
    fn try_short_row(&mut self, rank: u64, member: &[u8], score: Option<i64>) -> bool {
        let Some(score) = score else { return false };
        let start = self.len;
        self.put(
            #[inline(always)]
            |room| {
                let mut len = write(room, b"[") as u8;
                let Some(rank) = Digits::of(rank) else { return 0 };
                len += number_and_comma(&mut room[len.into()..], rank) as u8;
                if !copy_if_plain(member, &mut room[usize::from(len) + 1..]) {
                    return 0;
                }
                len += quote(&mut room[len.into()..], member.len()) as u8;
                let Some(score) = Digits::of(score as u64) else { return 0 };
                len += quoted_number(&mut room[len.into()..], score) as u8 - 1;
                usize::from(len) + write(&mut room[len.into()..], b"],")
            },
        );
        self.len > start
    }
}

#[inline(always)]
fn number_and_comma(room: &mut [u8], Digits { bytes, len }: Digits) -> usize {
    write(room, &bytes);
    len + write(&mut room[len..], b",")
}

#[inline(always)]
fn quoted_number(room: &mut [u8], Digits { bytes, len }: Digits) -> usize {
    write(&mut room[1..], &bytes);
    quote(room, len)
}

/// Makes a value of the `len` bytes that follow the first, and returns its length.
#[inline(always)]
fn quote(room: &mut [u8], len: usize) -> usize {
    write(room, b"\"") + len + write(&mut room[1 + len..], b"\",")
}
