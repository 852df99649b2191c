//! One command's writing to one board: its clock, its stamps and its journal.

use crate::engine::board::{Board, Change};
use crate::engine::schedule::Window;
use crate::engine::stored::{Action, Effects};
use crate::engine::value::Time;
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

/// Whether a write other than `LB.CREATE` may add to the board, which makes it if its key is missing.
#[derive(Default, PartialEq)]
pub enum Creation {
    #[default]
    Allowed,
    /// The key held a board with settings, and a plain one would rank by other rules.
    OnlyWithSettings,
    /// The server's settings forbid it.
    Forbidden,
    /// The key belongs to a bucket set that would not count the write, for this reason.
    Refused(Box<Error>),
}

impl Creation {
    /// Checks that a plain board may be made.
    #[inline]
    pub fn check(&self) -> Result<()> {
        match self {
            Self::Allowed => Ok(()),
            Self::OnlyWithSettings => Err(Error::SettingsLost),
            Self::Forbidden => Err(Error::PlainBoardsOff),
            Self::Refused(error) => Err(Error::clone(error)),
        }
    }
}

pub struct Writer<'b> {
    pub(super) board: &'b mut Board,
    pub(super) effects: &'b mut Effects,
    pub(super) now: Time,
    pub(super) settled: Time,
    pub(super) creation: &'b Creation,
    /// The next stamp will be later than this.
    pub(super) stamp: Time,
    /// Whether this write has drawn `stamp`.
    has_drawn: bool,
    /// Whether `stamp` went on from the server's last one, and not from a later one of some board.
    follows_server: bool,
}

impl<'b> Writer<'b> {
    /// `effects` starts empty.
    #[inline(always)]
    pub fn new(
        board: &'b mut Board,
        effects: &'b mut Effects,
        action: Action,
        Clock { now, settled, last_stamp }: Clock,
        creation: &'b Creation,
    ) -> Result<Self> {
        board.require_whole()?;
        // A removal that misnames a set would otherwise reply as if the member were gone.
        if let Creation::Refused(error) = creation
            && matches!(**error, Error::NameOfSet(..))
            && action.is_correction()
        {
            return Err(Error::clone(error));
        }
        board.cache_periods(now);
        effects.begin(action, board);
        let stamp = board.stamp().max(last_stamp).max(Time(now.0 - 1));
        let follows_server = board.stamp() <= last_stamp;
        Ok(Self { board, effects, now, settled, creation, stamp, has_drawn: false, follows_server })
    }

    pub fn board(&self) -> &Board {
        self.board
    }

    /// Checks that the write may add something to the board.
    #[inline(always)]
    pub(super) fn require_growth(&self) -> Result<()> {
        self.creation.check()?;
        self.board.require_room()
    }

    /// Bounds the work of a write, and the size of its journal, by the bytes that it handles.
    pub(super) fn require_few_bytes(member_bytes: usize, periods: usize) -> Result<()> {
        if member_bytes.saturating_mul(periods) > limits::WRITE_BYTES {
            return Err(Error::TooManyBytes);
        }
        Ok(())
    }

    /// Bounds a write of so many entries by the work that it can cause in windows. A member's best entry
    /// that gets worse, or a sum that was left out for being zero, is looked for again in every step.
    pub(super) fn require_few_window_lookups(&self, entries: usize) -> Result<()> {
        let settings = self.board.settings();
        let searched = settings.windows.iter().filter(|window| window.best || settings.drop_zero);
        let stored = |window: &Window| {
            self.board.ranked_periods(window.step, i32::MIN..i32::MAX).min(window.steps.into())
        };
        let most = limits::WINDOW_LOOKUPS / searched.map(stored).sum::<usize>().max(1);
        if entries > most {
            return Err(Error::TooMany("entries at once for windows of so many steps", most));
        }
        Ok(())
    }

    /// Makes this write's stamps later than `stamp`, which is another board's.
    pub(super) fn follow(&mut self, stamp: Time) {
        self.follows_server &= stamp <= self.stamp;
        self.stamp = self.stamp.max(stamp);
    }

    #[inline]
    pub(super) fn draw_stamp(&mut self) {
        (self.stamp, self.has_drawn) = (self.stamp.next(), true);
    }

    /// Must precede each change. Before the first, it brings the board up to the present.
    #[inline]
    pub(super) fn start_changing(&mut self) {
        if !self.effects.changed {
            self.effects.changed = true;
            self.tend_periods();
        }
    }

    pub(super) fn change(&mut self, change: Change) {
        self.start_changing();
        self.effects.record_and_apply(self.board, &change);
    }

    /// Ends the journal, if anything has changed. Returns whether the board's stamp went on from the
    /// server's own.
    #[inline(always)]
    pub fn finish(&mut self) -> bool {
        if self.effects.changed {
            self.finish_upkeep();
            if !self.has_drawn {
                self.draw_stamp();
            }
            self.effects.record_stamp(self.stamp);
            self.board.raise_stamp(self.stamp);
            if self.board.capture().is_some() {
                self.board.log_write(self.effects.records());
            }
        }
        self.follows_server
    }
}
