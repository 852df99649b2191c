//! Finding a member that is listed twice, without holding the members in memory.
//!
//! Their hashes are dealt into temporary files, and each file is then sorted by itself.

use std::fs::File;
use std::io::{self, BufWriter, Read, Seek, Write};

use anyhow::{Context, Result};
use xxhash_rust::xxh3::xxh3_128;

use crate::spool::{NO_ROOM, temporary_file};

const FILES: usize = 128;
/// A file is read this much at a time, and its repeats end the search before it is all in memory.
const STEP: u64 = 24 << 16;

/// Each entry is a hash of 16 bytes, then a line of 8.
pub struct Duplicates(Vec<BufWriter<File>>);

impl Duplicates {
    pub fn new() -> Result<Self> {
        (0..FILES).map(|_| temporary_file().map(BufWriter::new)).collect::<Result<_>>().map(Self)
    }

    pub fn add(&mut self, member: &[u8], line: u64) -> Result<()> {
        let hash = xxh3_128(member);
        let file = &mut self.0[hash as usize % FILES];
        file.write_all(&hash.to_be_bytes())
            .and_then(|()| file.write_all(&line.to_be_bytes()))
            .context(NO_ROOM)
    }

    /// Two lines that have the same member, if any do.
    pub fn find(self) -> Result<Option<(u64, u64)>> {
        let mut found = Vec::new();
        for file in self.0 {
            found.extend(find_in(file.into_inner().map_err(io::Error::from).context(NO_ROOM)?)?);
        }
        Ok(found.into_iter().min_by_key(|&(_, later)| later))
    }
}

fn find_in(mut file: File) -> Result<Option<(u64, u64)>> {
    file.rewind()?;
    let mut bytes = Vec::new();
    while (&file).take(STEP.max(bytes.len() as u64)).read_to_end(&mut bytes)? > 0 {
        let entries = bytes.as_chunks_mut::<24>().0;
        entries.sort_unstable_by_key(|entry| {
            (u128::from_be_bytes(*entry.first_chunk().unwrap()), line(entry))
        });
        let repeats = entries.array_windows().filter(|[one, next]| one[..16] == next[..16]);
        let lines = repeats.map(|[one, next]| (line(one), line(next)));
        if let Some(first) = lines.min_by_key(|&(_, later)| later) {
            return Ok(Some(first));
        }
    }
    Ok(None)
}

fn line(entry: &[u8; 24]) -> u64 {
    u64::from_be_bytes(*entry.last_chunk().unwrap())
}
