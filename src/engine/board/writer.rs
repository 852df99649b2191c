//! One command's writing to one board.
//!
//! Every operation of a [`Writer`] checks all that can go wrong before its first change, so there
//! is never anything to roll back. The operations are in the neighbouring files, by subject.

use super::Board;
use super::change::{self, Action, Change};
use super::check::{Origin, Rehearsal};
use super::snapshot::{FORMAT, strip_format};
use crate::engine::value::Time;
use crate::engine::{Trash, codec};
use crate::error::{Error, Result};
use crate::limits;

#[derive(Clone, Copy)]
pub struct Clock {
    pub now: Time,
    /// No later than `now`. What cannot be undone, such as dropping a period, goes by this time.
    pub settled: Time,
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
    /// Whether its stamps went on from the server's last one, and not from a later one of the board.
    pub follows_server: bool,
}

impl Commit {
    pub(super) fn verbatim(action: Action, trash: Trash) -> Self {
        Self { action, journal: None, trash, follows_server: false }
    }
}

impl<'b> Writer<'b> {
    pub fn new(board: &'b mut Board, action: Action, clock: Clock) -> Result<Self> {
        board.require_whole()?;
        if let Some(extras) = &mut board.extras {
            extras.schedule.remember(clock.now);
        }
        let stamp = board.stamp.max(clock.last_stamp).max(Time(clock.now.0 - 1));
        let follows_server = board.stamp <= clock.last_stamp;
        let commit = Commit { action, journal: None, trash: Trash::new(), follows_server };
        Ok(Self { board, now: clock.now, stamp, drawn: false, remembered: 0, commit })
    }

    pub fn board(&self) -> &Board {
        self.board
    }

    /// Makes this write's stamps later than `stamp`, which is another board's.
    pub(super) fn follow(&mut self, stamp: Time) {
        self.commit.follows_server &= stamp <= self.stamp;
        self.stamp = self.stamp.max(stamp);
    }

    pub(super) fn draw_stamp(&mut self) {
        (self.stamp, self.drawn) = (self.stamp.next(), true);
    }

    /// Records a change that the caller applies.
    pub(super) fn record(&mut self, change: &Change) {
        let journal = self.commit.journal.get_or_insert_with(|| {
            let mut journal = Vec::with_capacity(80);
            codec::encode(&(FORMAT, self.commit.action), &mut journal);
            journal
        });
        codec::encode(change, journal);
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
        self.require_whole()?;
        let (action, changes) = postcard::take_from_bytes(strip_format(journal)?)
            .map_err(|_| Error::Damaged("the action is unknown"))?;
        Ok(Commit::verbatim(action, self.absorb(Origin::Journal, change::decode(changes))?))
    }

    /// Applies untrusted changes: all of them, or none.
    pub(super) fn absorb<'a>(
        &mut self,
        origin: Origin,
        changes: impl Iterator<Item = Result<Change<'a>>> + Clone,
    ) -> Result<Trash> {
        let mut rehearsal = Rehearsal::new(self, origin);
        changes.clone().try_for_each(|change| rehearsal.admit(&change?))?;
        let mut trash = Trash::new();
        changes.flatten().for_each(|change| self.apply(&change, &mut trash));
        self.shed_extras();
        Ok(trash)
    }
}
