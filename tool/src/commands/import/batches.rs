//! Gathering rows into one command for each bucket, within bounded memory.

use anyhow::Result;
use redis::{Cmd, FromRedisValue};

use crate::board::{Board, Row};
use crate::connection::Connection;

/// Small enough that other clients wait only a millisecond or two.
const BATCH_ROWS: usize = 2000;
const BATCH_BYTES: usize = 1 << 20;
const PENDING_BYTES: usize = 4 << 20;

/// At most one unsent command for each bucket, with its rows and bytes.
pub struct Batches<'a> {
    board: &'a Board,
    batches: Vec<Option<(Cmd, usize, usize)>>,
    bytes: usize,
    is_full: bool,
}

impl<'a> Batches<'a> {
    pub fn new(board: &'a Board) -> Self {
        Self { board, batches: vec![None; board.keys.len()], bytes: 0, is_full: false }
    }

    /// The command to which `row` must be appended.
    pub fn extend(
        &mut self,
        bucket: usize,
        row: &Row,
        start: impl FnOnce(&[u8]) -> Cmd,
    ) -> &mut Cmd {
        let (batch, rows, bytes) =
            self.batches[bucket].get_or_insert_with(|| (start(&self.board.keys[bucket]), 0, 0));
        let size = 64 + row.member.len() + row.score.len() + row.data.len();
        (*rows, *bytes, self.bytes) = (*rows + 1, *bytes + size, self.bytes + size);
        self.is_full |= *rows == BATCH_ROWS || *bytes > BATCH_BYTES || self.bytes > PENDING_BYTES;
        batch
    }

    /// Sends all the commands if one is full or the file has ended, and returns their replies.
    pub fn send<T: FromRedisValue>(
        &mut self,
        connection: &mut Connection,
        has_ended: bool,
    ) -> Result<Vec<T>> {
        if !self.is_full && !has_ended {
            return Ok(Vec::new());
        }
        let batches = std::mem::replace(self, Self::new(self.board)).batches;
        connection.call_all(&Vec::from_iter(batches.into_iter().flatten().map(|(batch, ..)| batch)))
    }
}
