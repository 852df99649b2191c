//! Exporting and importing a board in chunks that any supported server can read.
//!
//! ```text
//! | format | checksum of the chunk before, if any | changes | is it the last? | checksum |
//! ```
//!
//! Each chunk names the one before it, so one that is lost, repeated or out of order is noticed.

use serde::{Deserialize, Serialize};

use super::change::{Action, Change};
use super::check::Origin;
use super::snapshot::{FORMAT, Place, decode_chunk, strip_format};
use super::{Board, Commit};
use crate::engine::codec::{self, Cursor};
use crate::engine::value::Time;
use crate::error::{Error, Result};

#[derive(Serialize, Deserialize)]
pub struct ExportCursor {
    place: Place,
    checksum: u32,
    /// The board's stamp, which any write changes.
    version: Time,
}

impl Cursor for ExportCursor {
    const TAG: u8 = b'E';
}

impl Board {
    /// The chunk at `cursor`, or the first, and the cursor of the next.
    pub fn export(&self, cursor: Option<&ExportCursor>) -> Result<(Vec<u8>, Option<ExportCursor>)> {
        if cursor.is_some_and(|cursor| cursor.version != self.stamp) {
            return Err(Error::WrittenDuringExport);
        }
        let mut chunk = Vec::new();
        codec::encode(&(FORMAT, cursor.map(|cursor| cursor.checksum)), &mut chunk);
        let next =
            self.write_chunk(cursor.map(|cursor| cursor.place).unwrap_or_default(), &mut chunk);
        chunk.push(next.is_none().into());
        let checksum = codec::sign(&mut chunk);
        Ok((chunk, next.map(|place| ExportCursor { place, checksum, version: self.stamp })))
    }

    pub fn import(&mut self, chunk: &[u8]) -> Result<Commit> {
        let (body, checksum) =
            codec::verify(chunk).ok_or(Error::Damaged("its checksum is wrong"))?;
        let Ok((previous, [changes @ .., last @ (0 | 1)])) =
            postcard::take_from_bytes::<Option<u32>>(strip_format(body)?)
        else {
            return Err(Error::Damaged("it is not a chunk from LB.EXPORT"));
        };
        match previous {
            None if !self.is_void() => return Err(Error::ImportNeedsNewKey),
            _ if previous != self.importing() => return Err(Error::ChunkOutOfOrder),
            _ => {}
        }
        let mut changes = decode_chunk(changes)?;
        if *last == 0 {
            changes.push(Change::Importing(Some(checksum)));
        } else if !matches!(changes.last(), Some(Change::Importing(_))) {
            // The exception is an AOF that was rewritten in the middle of an import.
            changes.push(Change::Importing(None));
        }
        let trash = self.absorb(Origin::Snapshot, changes.iter().cloned().map(Ok))?;
        Ok(Commit::verbatim(Action::Import, trash))
    }
}
