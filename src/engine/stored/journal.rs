//! The changes of one write, as replicas and the AOF get them in `LB.APPLY`.
//!
//! ```text
//! | format | action | the board's stamp before the write | records |
//! ```
//!
//! The stamp lets a replica notice that it has missed a write. Format 1 does not have it.

use std::ffi::CStr;

use super::fields::{FieldReader, FieldWriter};
use super::format::Format;
use super::record;
use crate::engine::Trash;
use crate::engine::board::{Board, Change, Condition, Event, Origin};
use crate::engine::ranking::Ranking;
use crate::engine::schedule::Period;
use crate::engine::value::{Entry, Payload, Time};
use crate::error::{Error, Result};

macro_rules! actions {
    ($($action:ident $number:literal $event:expr,)*) => {
        /// The command that made a write. The numbers are stored.
        #[derive(Clone, Copy, Debug, serde::Serialize, serde::Deserialize)]
        pub enum Action { $($action = $number),* }

        impl Action {
            /// The name of its keyspace event, which replicas send too.
            pub fn event(self) -> Option<&'static CStr> {
                match self { $(Self::$action => $event.into()),* }
            }

            fn of(number: u8) -> Option<Self> {
                match number { $($number => Some(Self::$action),)* _ => None }
            }
        }
    };
}

actions! {
    Create 0 c"lb.create",
    Alter 1 c"lb.alter",
    Season 2 c"lb.season",
    Set 3 c"lb.set",
    IncrBy 4 c"lb.incrby",
    Feed 5 c"lb.feed",
    SetOffset 6 c"lb.setoffset",
    Rem 7 c"lb.rem",
    Hide 8 c"lb.hide",
    Unhide 9 c"lb.unhide",
    Move 10 c"lb.move",
    FromZset 11 c"lb.fromzset",
    Import 12 c"lb.import",
    RemFrom 13 c"lb.remfrom",
    Clear 14 c"lb.clear",
    SetData 15 c"lb.setdata",
    Merge 16 c"lb.merge",
    RemRange 17 c"lb.remrange",
    Store 18 c"lb.store",
    Tick 19 None,
}

impl Action {
    /// Whether it only changes or removes what a board has, and so does nothing to a missing one.
    #[inline]
    pub(crate) fn is_correction(self) -> bool {
        use Action::{Merge, Rem, RemFrom, RemRange, SetData, Unhide};
        matches!(self, Rem | RemFrom | RemRange | Unhide | SetData | Merge)
    }
}

/// What a write leaves for the server to do. One value can serve write after write, so that the
/// journal is not allocated each time.
#[derive(Default)]
pub struct Effects {
    /// Set just before the board's first change. Until then, a failure has done no harm.
    pub changed: bool,
    /// Empty if the changes came ready-made, so that the command can be replicated as it came.
    pub journal: Vec<u8>,
    /// To be sent after the event of the command.
    pub events: Vec<Event>,
    /// Whether the board may need the timer sooner than it did.
    pub reschedules: bool,
    pub trash: Trash,
}

impl Effects {
    /// Makes them ready for another write. The caller has seen to `changed` and the trash.
    #[inline(always)]
    pub fn clear(&mut self) {
        self.journal.clear();
        self.events.clear();
        self.reschedules = false;
    }

    /// Starts the journal of a write to `board`.
    #[inline(always)]
    pub(crate) fn begin(&mut self, action: Action, board: &Board) {
        let tags = [Format::CURRENT as u8, action as u8];
        FieldWriter(&mut self.journal).joined::<10>(&[&tags, &board.stamp().0.to_le_bytes()]);
    }

    /// The journal without what [`Effects::begin`] wrote.
    pub(crate) fn records(&self) -> &[u8] {
        &self.journal[2 + size_of::<Time>()..]
    }

    #[inline]
    pub(crate) fn record_and_apply(&mut self, board: &mut Board, change: &Change) {
        record::write(&mut self.journal, change);
        self.apply_one(board, change);
    }

    fn apply_one(&mut self, board: &mut Board, change: &Change) {
        if let Change::Announce(event) = change {
            self.events.push(*event);
        }
        self.reschedules |= board.is_rescheduled_by(change);
        board.apply(change, &mut self.trash);
    }

    /// Records a [`Change::Put`] without building one, or a [`Change::Rescore`] if the entry has data
    /// that it had before.
    #[inline(always)]
    pub(crate) fn record_put(&mut self, period: Period, entry: &Entry, keeps_data: bool) {
        if keeps_data && !Payload::of(&entry.payload).data.is_empty() {
            record::write_rescore(&mut self.journal, period, entry);
        } else {
            record::write_put(&mut self.journal, period, entry);
        }
    }

    /// Records the leaves of a ranking that a period without entries is given.
    pub(crate) fn record_ranking(&mut self, period: Period, ranking: &Ranking) {
        let mut done = 0;
        while done < ranking.len() {
            done = record::write_leaf(&mut self.journal, period, ranking, done);
        }
    }

    /// Records the [`Change::Stamp`] that ends every journal.
    #[inline(always)]
    pub(crate) fn record_stamp(&mut self, stamp: Time) {
        record::write_stamp(&mut self.journal, stamp);
    }

    /// Applies changes that have been validated.
    pub(super) fn apply<'a>(
        &mut self,
        board: &mut Board,
        changes: impl Iterator<Item = Change<'a>>,
    ) {
        self.changed = true;
        // These changes are not logged, so a copy of the board would miss them.
        board.take_capture();
        changes.for_each(|change| self.apply_one(board, &change));
        board.shed_extras();
        // Only the master decides whether a watched row has changed.
        board.take_top_changed();
        board.cache_periods(board.stamp());
    }
}

/// Repeats the write that left `journal`: all of it, or nothing.
pub fn replay(board: &mut Board, journal: &[u8], effects: &mut Effects) -> Result<Action> {
    board.require_whole()?;
    let fields = &mut FieldReader(journal);
    let format = Format::read(fields)?;
    let action = fields.u8().and_then(Action::of).ok_or(Error::Damaged("the action is unknown"))?;
    if format != Format::One && fields.time() != Some(board.stamp()) {
        return Err(Error::OtherVersion);
    }
    board.validate(Origin::Journal, format.changes(fields.0))?;
    effects.apply(board, format.changes(fields.0).flatten());
    Ok(action)
}

/// Stops a board from answering, after a write from its master or the AOF could not be applied.
pub fn mark_diverged(board: &mut Board, effects: &mut Effects) {
    effects.apply(board, [Change::Condition(Condition::Diverged)].into_iter());
}
