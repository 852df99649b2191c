//! The records of a CSV file, each with its line.

use std::fs::File;
use std::io::{self, Chain, Read, Seek, Take};

use anyhow::{Result, anyhow, ensure};
use csv::{ByteRecord, ReaderBuilder, StringRecord, Terminator};
use encoding_rs::Encoding;
use encoding_rs_io::{DecodeReaderBytes, DecodeReaderBytesBuilder};

/// Bounds the memory that a quote without an end can take.
const RECORD_BYTES: u64 = 1 << 20;
/// Follows the file. It comes out as a record of its own unless a quote was left open.
const END: &[u8] = b"\n\0end\n";

type Text<'a> = Chain<LineFeeds<DecodeReaderBytes<&'a File, Vec<u8>>>, &'static [u8]>;

pub struct Records<'a> {
    reader: csv::Reader<Take<Text<'a>>>,
    /// The last record, whose memory the next one takes over.
    record: Option<StringRecord>,
}

pub struct Record<'a> {
    pub line: u64,
    cells: &'a StringRecord,
}

impl<'a> Record<'a> {
    /// Without the space around it. A row may end before its last empty cells.
    pub fn cell(&self, position: usize) -> &'a str {
        self.cells.get(position).unwrap_or_default().trim()
    }

    pub fn cells(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        self.cells.iter().map(str::trim)
    }
}

impl<'a> Records<'a> {
    /// Reads from the start of the file.
    pub fn new(
        mut file: &'a File,
        encoding: Option<&'static Encoding>,
        delimiter: u8,
    ) -> Result<Self> {
        file.rewind()?;
        // UTF-8 passes through undecoded, so that a bad byte is an error and never a replacement.
        let text = DecodeReaderBytesBuilder::new()
            .encoding(encoding.filter(|&encoding| encoding != encoding_rs::UTF_8))
            .utf8_passthru(true)
            .strip_bom(true)
            .build(file);
        let reader = ReaderBuilder::new()
            .delimiter(delimiter)
            .terminator(Terminator::Any(b'\n'))
            .has_headers(false)
            .flexible(true)
            .from_reader(LineFeeds { text, after_return: false }.chain(END).take(0));
        Ok(Self { reader, record: None })
    }

    /// The next record that is not blank.
    pub fn advance(&mut self) -> Result<Option<Record<'_>>> {
        let mut cells =
            self.record.take().map_or_else(ByteRecord::new, StringRecord::into_byte_record);
        loop {
            let earliest = self.reader.position().line();
            self.reader.get_mut().set_limit(RECORD_BYTES);
            let is_read = self.reader.read_byte_record(&mut cells)?;
            let is_whole = self.reader.get_ref().limit() > 0 && !cells.as_slice().ends_with(END);
            ensure!(is_whole, "line {earliest}: a quote is never closed, or the row is over 1 MB");
            if !is_read || cells.as_slice() == END.trim_ascii() {
                return Ok(None);
            }
            // The reader's position at the start of a record may lie before empty lines.
            let breaks = cells.as_slice().iter().filter(|&&byte| byte == b'\n').count() as u64;
            let line = self.reader.position().line() - 1 - breaks;
            let text = StringRecord::from_byte_record(cells).map_err(|_| {
                anyhow!(
                    "line {line} is not UTF-8 text; save the file as CSV UTF-8, or name its \
                     encoding, as in --encoding windows-1252"
                )
            })?;
            if !text.as_slice().trim_start().is_empty() {
                return Ok(Some(Record { line, cells: self.record.insert(text) }));
            }
            cells = text.into_byte_record();
        }
    }
}

/// Turns CRLF and CR into LF, which is the only end of a line that the CSV reader counts.
struct LineFeeds<R> {
    text: R,
    after_return: bool,
}

impl<R: Read> Read for LineFeeds<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            let (length, mut kept) = (self.text.read(buffer)?, 0);
            for index in 0..length {
                let byte = buffer[index];
                if !(self.after_return && byte == b'\n') {
                    buffer[kept] = if byte == b'\r' { b'\n' } else { byte };
                    kept += 1;
                }
                self.after_return = byte == b'\r';
            }
            if kept > 0 || length == 0 {
                return Ok(kept);
            }
        }
    }
}
