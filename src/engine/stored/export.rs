//! Exporting and importing a board in chunks that any supported server can read.
//!
//! ```text
//! | format | checksum of the chunk before, if any | records | is it the last? | checksum |
//! ```
//!
//! Each chunk names the one before it, so one that is lost, repeated or out of order is noticed.
//! The frame is the same in every format.

use serde::{Deserialize, Serialize};

use super::fields::FieldReader;
use super::format::Format;
use super::journal::{Action, Effects};
use super::snapshot::{ChunkWriter, Progress};
use crate::engine::board::{Board, Change, Condition, Origin};
use crate::engine::codec::{self, Cursor};
use crate::engine::value::Time;
use crate::error::{Error, Result};

#[derive(Serialize, Deserialize)]
pub struct ExportCursor {
    progress: Progress,
    checksum: u32,
    /// The board's stamp, which any write changes.
    version: Time,
}

impl Cursor for ExportCursor {
    const TAG: u8 = b'X';
}

/// The chunk at `cursor`, or the first, and the cursor of the next.
pub fn export(
    board: &Board,
    cursor: Option<&ExportCursor>,
) -> Result<(Vec<u8>, Option<ExportCursor>)> {
    let version = board.stamp();
    if cursor.is_some_and(|cursor| cursor.version != version) {
        return Err(Error::WrittenDuringExport);
    }
    let mut chunk = vec![Format::CURRENT as u8];
    codec::encode(&cursor.map(|cursor| cursor.checksum), &mut chunk);
    let progress = cursor.map(|cursor| cursor.progress).unwrap_or_default();
    let next = ChunkWriter { board, chunk: &mut chunk, as_leaves: true }.fill(progress);
    chunk.push(next.is_none().into());
    let checksum = codec::sign(&mut chunk);
    Ok((chunk, next.map(|progress| ExportCursor { progress, checksum, version })))
}

/// Takes the next chunk of an export: all of it, or nothing.
pub fn import(board: &mut Board, chunk: &[u8], effects: &mut Effects) -> Result<Action> {
    let (body, checksum) = codec::verify(chunk).ok_or(Error::Damaged("its checksum is wrong"))?;
    let fields = &mut FieldReader(body);
    let format = Format::read(fields)?;
    let Ok((previous, [records @ .., last @ (0 | 1)])) = postcard::take_from_bytes(fields.0) else {
        return Err(Error::Damaged("it is not a chunk from LB.EXPORT"));
    };
    match previous {
        None if !board.is_void() => return Err(Error::ImportNeedsNewKey),
        Some(previous) if board.condition() != Condition::Importing(previous) => {
            return Err(Error::ChunkOutOfOrder);
        }
        _ => {}
    }
    let mut changes = format.chunk_changes(records)?;
    // A last chunk has a condition of its own if the AOF was rewritten while the board was not whole.
    if *last == 0 {
        changes.push(Change::Condition(Condition::Importing(checksum)));
    } else if !matches!(changes.last(), Some(Change::Condition(_))) {
        changes.push(Change::Condition(Condition::Whole));
    }
    board.validate(Origin::Snapshot, changes.iter().map(Ok))?;
    effects.apply(board, changes.into_iter());
    // The export of a missing key leaves the key missing, which nobody needs to hear of.
    effects.changed = previous.is_some() || !board.is_void();
    Ok(Action::Import)
}
