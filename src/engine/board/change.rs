//! The changes that a board can undergo. [`stored`](crate::engine::stored) turns them into bytes.

use std::ffi::CString;
use std::hash::Hasher;

use siphasher::sip128::{Hasher128, SipHasher13};

use crate::engine::ranking::CheckedLeaf;
use crate::engine::schedule::{Cutoffs, Kind, Period, Settings};
use crate::engine::value::{Entry, Offset, Time, Words};

#[derive(Clone)]
pub enum Change<'a> {
    /// Gives a member its entry in a period, subject to hiding and the cap.
    Put(Period, Entry<'a>),
    /// As [`Change::Put`], but the member keeps the data that it has, which spares the journal a copy.
    Rescore(Period, Entry<'a>),
    /// Puts every entry of a stored leaf.
    Leaf(Period, CheckedLeaf<'a>),
    /// Removes a member from one period.
    RemoveFrom(Period, &'a [u8]),
    /// Removes so many ranked entries of a period, from this position on.
    RemoveRange(Period, u64, u32),
    /// Removes a member from every period.
    Remove(&'a [u8]),
    Hide(&'a [u8]),
    Unhide(&'a [u8]),
    Floor(Period, Floor),
    /// Takes the member's name out of a period's floor.
    EraseFloor(Period),
    /// Frees all that is stored for the periods from the first to the second.
    Drop(Period, Period),
    /// Leaves nothing of the board but its stamp.
    Reset,
    Configure(Box<Settings>),
    /// Adds a season, or moves its start.
    Season(&'a [u8], Time),
    /// Gives the season with this index an end.
    SeasonEnd(i32, Time),
    /// Notes that the season with this index has counted an event at this time.
    SeasonEvent(i32, Time),
    Cutoffs(Kind, Cutoffs),
    /// Sends a keyspace event, and changes nothing.
    Announce(Event),
    /// Notes that the ends and seals of periods up to this time have been announced.
    Announced(Time),
    /// Makes the present ranks the earlier ones, for the hour, day or week with this index.
    MovementSince(i32),
    /// Notes a member who has been written since then, with the words that it had in the period.
    Moved(Period, &'a [u8], Option<Words>),
    /// Notes when an increment's id arrived.
    RememberId(IdHash, Time),
    /// Forgets this many of the oldest ids.
    ForgetIds(u32),
    /// Notes that the ids that arrived up to this time have expired, whatever `IDWINDOW` becomes.
    ExpireIds(Time),
    /// Sets a source's last offset, or forgets the source.
    Offset(&'a [u8], Option<Offset>),
    Stamp(Time),
    Condition(Condition),
}

/// A keyspace event other than that of the command.
#[derive(Clone, Copy)]
pub enum Event {
    Ended(Kind),
    Sealed(Kind),
    Top,
}

impl Event {
    pub fn name(self) -> CString {
        let name = match self {
            Self::Ended(kind) => format!("lb.ended.{}", kind.name()),
            Self::Sealed(kind) => format!("lb.sealed.{}", kind.name()),
            Self::Top => "lb.top".into(),
        };
        CString::new(name).expect("no NUL")
    }
}

/// The best entry that a cap has dropped from a period.
#[derive(Clone)]
pub struct Floor {
    pub words: Words,
    /// `None` once the member has been erased.
    pub member: Option<Box<[u8]>>,
}

/// Whether a board can be trusted. Only a whole one answers commands.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Condition {
    #[default]
    Whole,
    /// More chunks are to come. The last one taken had this checksum.
    Importing(u32),
    /// A write from the master or the AOF could not be applied.
    Diverged,
}

/// Stands for an increment's id and member. A hash is small, and leaves no name to erase.
#[derive(Clone, Copy)]
pub struct IdHash(pub [u8; 16]);

impl IdHash {
    /// Hashes are stored, so this function must never change.
    pub fn of(id: &[u8], member: &[u8]) -> Self {
        let mut hasher = SipHasher13::new();
        // The length keeps ("ab", "c") apart from ("a", "bc").
        for part in [&(id.len() as u16).to_le_bytes(), id, member] {
            hasher.write(part);
        }
        Self(hasher.finish128().as_u128().to_le_bytes())
    }
}
