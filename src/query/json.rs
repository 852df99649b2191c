//! Rows as one JSON string, which a server sends and a client parses much faster than nested arrays.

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

/// Whether `bytes` are ASCII that a JSON string holds as it is.
#[inline(always)]
fn is_plain(bytes: &[u8]) -> bool {
    bytes.iter().all(|&byte| matches!(byte, b' '..=b'~') && byte != b'"' && byte != b'\\')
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
        if bytes.len() <= 64 && is_plain(bytes) { self.numeral(bytes) } else { self.escape(bytes) }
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
