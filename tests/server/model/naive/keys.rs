//! Keys that come and go, and what a server remembers of them outside its data.

use std::sync::Arc;

use super::{ANYTHING, Board, Model, Refusal, Result, require};
use crate::support::Reply;

/// Whether the server is known to remember a fact that is neither saved nor replicated.
#[derive(Clone, Copy)]
pub enum Doubt {
    Certain,
    Uncertain,
}

impl Doubt {
    pub(super) fn refusal(self, why: &'static str) -> Refusal {
        match self {
            Self::Certain => Refusal::Invalid(why),
            Self::Uncertain => Refusal::Unspecified,
        }
    }
}

impl Model {
    pub(super) fn delete(&mut self, key: &[u8]) -> Reply {
        if self.boards.remove(key).is_some_and(|board| board.created) {
            self.retired.insert(key.to_vec(), Doubt::Certain);
        }
        self.zsets.remove(key);
        ANYTHING
    }

    /// Whether the key is missing, and a write that makes a plain board there may be refused.
    pub(super) fn is_guarded(&self, key: &[u8]) -> bool {
        !self.boards.contains_key(key) && (self.create_only || self.retired.contains_key(key))
    }

    /// Judges the boards that `command` has made since `before`.
    pub(super) fn admit_new_boards(&mut self, before: &Self, command: &[u8]) -> Result<()> {
        let is_deliberate = command == b"LB.CREATE" || command == b"LB.STORE";
        for (key, board) in self.boards.iter().filter(|(key, _)| before.is_guarded(key)) {
            require(!self.create_only || is_deliberate, "a write makes no boards")?;
            if let Some(doubt) = self.retired.remove(key).filter(|_| !board.created) {
                return Err(doubt.refusal("the board had settings"));
            }
        }
        Ok(())
    }

    /// Puts a copy of a board under a missing key. `doubt` is whether its sources are unconfirmed.
    pub fn install(&mut self, key: &[u8], board: &Board, doubt: Doubt) {
        let mut board = board.clone();
        board.unconfirm_sources(doubt);
        self.retired.remove(key);
        self.boards.insert(key.to_vec(), Arc::new(board));
    }

    /// The data has been loaded again, or another server has taken over. `doubt` is whether all
    /// sources are unconfirmed.
    pub fn reload(&mut self, doubt: Doubt) {
        self.retired.values_mut().for_each(|doubt| *doubt = Doubt::Uncertain);
        self.boards.values_mut().for_each(|board| Arc::make_mut(board).unconfirm_sources(doubt));
    }
}
