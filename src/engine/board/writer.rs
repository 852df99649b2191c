//! One command's writing to one board.
//!
//! Every operation of a [`Writer`] checks all that can go wrong before its first change, so there
//! is never anything to roll back. The operations are in the neighbouring files, by subject.

use super::Board;
use super::change::{self, Action, Change};
use super::snapshot::{FORMAT, strip_format};
use crate::engine::value::Time;
use crate::engine::{Trash, limits, token};
use crate::error::{Error, Result};

#[derive(Clone, Copy)]
pub struct Clock {
    pub now: Time,
    /// The server's last stamp, on any board.
    pub last_stamp: Time,
}

pub struct Writer<'b> {
    pub(super) board: &'b mut Board,
    pub(super) now: Time,
    /// The next stamp will be later than this.
    pub(super) stamp: Time,
    /// Whether this write has drawn `stamp`.
    drawn: bool,
    /// How many ids this write has added.
    pub(super) remembered: u32,
    pub(super) commit: Commit,
}

/// What a write that changed something leaves for the server to do.
pub struct Commit {
    pub action: Action,
    /// For [`Board::replay`] on replicas. `None` if the command itself has no clock in it, and can
    /// be replicated as it came.
    pub journal: Option<Vec<u8>>,
    pub trash: Trash,
}

impl<'b> Writer<'b> {
    pub fn new(board: &'b mut Board, action: Action, clock: Clock) -> Result<Self> {
        board.require_whole()?;
        if let Some(extras) = &mut board.extras {
            extras.schedule.remember(clock.now);
        }
        let stamp = board.stamp.max(clock.last_stamp).max(Time(clock.now.0 - 1));
        let commit = Commit { action, journal: None, trash: Trash::new() };
        Ok(Self { board, now: clock.now, stamp, drawn: false, remembered: 0, commit })
    }

    pub fn board(&self) -> &Board {
        self.board
    }

    pub(super) fn draw_stamp(&mut self) {
        (self.stamp, self.drawn) = (self.stamp.next(), true);
    }

    /// Records a change that the caller applies.
    pub(super) fn record(&mut self, change: &Change) {
        let journal = self.commit.journal.get_or_insert_with(|| {
            let mut journal = Vec::with_capacity(80);
            token::encode(&(FORMAT, self.commit.action), &mut journal);
            journal
        });
        token::encode(change, journal);
    }

    pub(super) fn change(&mut self, change: Change) {
        self.record(&change);
        self.board.apply(&change, &mut self.commit.trash);
    }

    /// `None` if nothing has changed.
    pub fn finish(mut self) -> Option<Commit> {
        self.commit.journal.as_ref()?;
        if self.board.extras.is_some() {
            self.do_upkeep();
            self.board.shed_extras();
        }
        if !self.drawn {
            self.draw_stamp();
        }
        self.change(Change::Stamp(self.stamp));
        Some(self.commit)
    }
}

impl Board {
    /// Refuses to add to a board whose counts are about to overflow.
    pub(super) fn require_room(&self) -> Result<()> {
        let names = self.extras.as_ref().map_or(0, |extras| extras.hidden.len() + extras.ids.len());
        if self.entries() + names < limits::ENTRIES { Ok(()) } else { Err(Error::BoardFull) }
    }

    /// Repeats the write that left `journal`.
    pub fn replay(&mut self, journal: &[u8]) -> Result<Commit> {
        let (action, changes) = postcard::take_from_bytes(strip_format(journal)?)
            .map_err(|_| Error::Damaged("the action is unknown"))?;
        self.absorb(action, &change::decode(changes)?)
    }

    /// Applies untrusted changes: all of them, or none.
    pub(super) fn absorb(&mut self, action: Action, changes: &[Change]) -> Result<Commit> {
        if changes.iter().any(|change| matches!(change, Change::Put(..) | Change::Leaf(..))) {
            self.require_room()?;
        }
        self.check(changes)?;
        let mut trash = Trash::new();
        changes.iter().for_each(|change| self.apply(change, &mut trash));
        self.shed_extras();
        Ok(Commit { action, journal: None, trash })
    }
}
