//! Rows as one JSON string, which a server sends and a client parses much faster than nested arrays.

use wide::i8x16;

use super::rows::{self, Encoder, Format, RowLimit, Rows, data_of};
use crate::error::{Error, Result};

/// Each value is followed by a comma. The end of an array takes the place of the last one.
struct Json {
    text: Vec<u8>,
    most_bytes: usize,
    /// Whether a string has been left out, since it is not UTF-8 or the text is too long already.
    has_failed: bool,
}

pub fn encode(format: Format, rows: &impl Rows) -> Result<Vec<u8>> {
    // The text is held twice: here, and in the client's buffer.
    let most_bytes = RowLimit::configured().bytes() / 2;
    let room = if format.style.with_data { 96 } else { 48 } * rows.len() + 4;
    let mut json = Json { text: Vec::with_capacity(room), most_bytes, has_failed: false };
    rows::encode(&mut json, format, rows);
    json.text.pop();
    if json.text.len() > most_bytes {
        return Err(Error::ReplyTooLarge(most_bytes));
    }
    if json.has_failed {
        return Err(first_not_utf8(format, rows).unwrap_or(Error::ReplyTooLarge(most_bytes)));
    }
    Ok(json.text)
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

/// Whether `bytes` are at most 48 bytes of ASCII that a JSON string holds as it is. They are looked
/// at 16 at a time, in pieces that may overlap.
#[inline(always)]
fn is_short_and_plain(bytes: &[u8]) -> bool {
    let is_plain = |piece: [u8; 16]| {
        // As signed numbers, the bytes beyond ASCII are less than a space too.
        let piece: i8x16 = bytemuck::cast(piece);
        let [space, quote, backslash] = [b' ', b'"', b'\\'].map(|byte| i8x16::splat(byte as i8));
        (piece.simd_lt(space) | piece.simd_eq(quote) | piece.simd_eq(backslash)).none()
    };
    let len = bytes.len();
    match len {
        0 => true,
        1..4 => is_plain(bytemuck::cast([[bytes[0], bytes[len / 2], bytes[len - 1], b' ']; 4])),
        4..8 => is_plain(bytemuck::cast([ends::<4>(bytes); 2])),
        8..16 => is_plain(bytemuck::cast(ends::<8>(bytes))),
        16..=48 => {
            ends::<16>(bytes).into_iter().all(is_plain)
                && is_plain(ends::<16>(&bytes[len / 2 - 8..])[0])
        }
        _ => false,
    }
}

/// The first and the last `N` of at least as many bytes.
#[inline(always)]
fn ends<const N: usize>(bytes: &[u8]) -> [[u8; N]; 2] {
    [*bytes.first_chunk().expect("N bytes"), *bytes.last_chunk().expect("N bytes")]
}

impl Json {
    #[inline(never)]
    fn escape(&mut self, bytes: &[u8]) {
        let has_room = !self.has_failed && self.text.len() <= self.most_bytes;
        match has_room.then(|| str::from_utf8(bytes)) {
            Some(Ok(string)) => {
                serde_json::to_writer(&mut self.text, string).expect("a vector takes any bytes");
                self.text.push(b',');
            }
            _ => self.has_failed = true,
        }
    }
}

impl Encoder for Json {
    #[inline(always)]
    fn array(&mut self, _: usize, items: impl FnOnce(&mut Self)) {
        self.text.push(b'[');
        items(self);
        self.text.pop_if(|last| *last == b',');
        self.text.extend_from_slice(b"],");
    }

    #[inline(always)]
    fn integer(&mut self, number: u64) {
        self.text.extend_from_slice(itoa::Buffer::new().format(number).as_bytes());
        self.text.push(b',');
    }

    /// Most members are short and need no escapes. The library would take several times as long over them.
    #[inline(always)]
    fn bulk(&mut self, bytes: &[u8]) {
        if is_short_and_plain(bytes) { self.numeral(bytes) } else { self.escape(bytes) }
    }

    fn nil(&mut self) {
        self.text.extend_from_slice(b"null,");
    }

    #[inline(always)]
    fn numeral(&mut self, text: &[u8]) {
        self.text.push(b'"');
        self.text.extend_from_slice(text);
        self.text.extend_from_slice(b"\",");
    }
}
