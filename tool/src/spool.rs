//! Rows in a temporary file, so that memory does not grow with a board.

use std::fs::File;
use std::io::{self, BufRead, BufReader, BufWriter, Read, Seek, SeekFrom, Write};
use std::ops::Range;
use std::os::unix::fs::FileExt;

use anyhow::{Context, Result};

use crate::board::Row;

pub const NO_ROOM: &str = "cannot write a temporary file; TMPDIR chooses its folder";

/// A file without a name, which goes away however the program ends.
pub fn temporary_file() -> Result<File> {
    tempfile::tempfile().context(NO_ROOM)
}

pub struct Spool {
    file: BufWriter<File>,
    end: u64,
}

impl Spool {
    pub fn new() -> Result<Self> {
        Ok(Self { file: BufWriter::with_capacity(1 << 16, temporary_file()?), end: 0 })
    }

    /// The position at which the next row will start.
    pub fn end(&self) -> u64 {
        self.end
    }

    pub fn push(&mut self, row: &Row) -> Result<()> {
        let texts = [&row.member[..], row.score.as_bytes(), &row.data];
        let [member, score, data] = texts.map(|text| text.len() as u64);
        let header = [row.time as u64, row.line, member | score << 16 | data << 32];
        for part in [header.map(u64::to_le_bytes).as_flattened()].into_iter().chain(texts) {
            self.file.write_all(part).context(NO_ROOM)?;
            self.end += part.len() as u64;
        }
        Ok(())
    }

    /// Forgets the rows from this position on.
    pub fn truncate(&mut self, position: u64) -> Result<()> {
        self.end = self.file.seek(SeekFrom::Start(position)).context(NO_ROOM)?;
        Ok(())
    }

    /// Ends the writing.
    pub fn finish(self) -> Result<Spooled> {
        let file = self.file.into_inner().map_err(io::Error::from).context(NO_ROOM)?;
        Ok(Spooled { file, end: self.end })
    }
}

pub struct Spooled {
    file: File,
    end: u64,
}

impl Spooled {
    pub fn rows(&self) -> Rows<'_> {
        self.rows_in(0..self.end)
    }

    /// Several spans can be read side by side.
    pub fn rows_in(&self, span: Range<u64>) -> Rows<'_> {
        Rows { reader: BufReader::new(Span { file: &self.file, span }), row: Row::default() }
    }
}

pub struct Rows<'a> {
    reader: BufReader<Span<'a>>,
    row: Row,
}

impl Rows<'_> {
    /// Moves to the next row, if there is one. It takes over the memory of the one before.
    pub fn advance(&mut self) -> Result<Option<&Row>> {
        if self.reader.fill_buf()?.is_empty() {
            return Ok(None);
        }
        let mut header = [[0; 8]; 3];
        self.reader.read_exact(header.as_flattened_mut())?;
        let [time, line, lengths] = header.map(u64::from_le_bytes);
        let mut score = std::mem::take(&mut self.row.score).into_bytes();
        for (text, shift) in [(&mut self.row.member, 0), (&mut score, 16), (&mut self.row.data, 32)]
        {
            text.resize(usize::from((lengths >> shift) as u16), 0);
            self.reader.read_exact(text)?;
        }
        (self.row.score, self.row.time, self.row.line) =
            (String::from_utf8(score)?, time as i64, line);
        Ok(Some(&self.row))
    }

    pub fn current(&self) -> &Row {
        &self.row
    }
}

struct Span<'a> {
    file: &'a File,
    span: Range<u64>,
}

impl Read for Span<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let wanted = (self.span.end - self.span.start).min(buffer.len() as u64) as usize;
        let length = self.file.read_at(&mut buffer[..wanted], self.span.start)?;
        self.span.start += length as u64;
        Ok(length)
    }
}
