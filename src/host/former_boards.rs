//! The names under which boards with settings have lately been deleted, expired, evicted or renamed.
//!
//! A write to such a name must not make a plain board, which would rank a race by its slowest lap.

use super::lasting;
use super::names::DatabaseNames;
use crate::engine::board::Board;

lasting!(pub static NAMES: DatabaseNames<()>);

pub fn contains(database: i32, name: &[u8]) -> bool {
    NAMES.with(|names| names.get(database, name).is_some())
}

/// Notes a board that is leaving its key.
pub fn note_unlink(database: i32, name: &[u8], board: &Board) {
    NAMES.with(|names| match board.schedule().configured {
        true => names.insert(database, name, ()),
        false => names.remove(database, name),
    });
}
