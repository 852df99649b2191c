//! A board: everything under one key.
//!
//! A board changes only through a [`Change`](change::Change), a plain value in which every clock
//! reading is resolved. A [`Writer`] turns a command into changes, and records them for replicas as
//! it applies them. A snapshot is the changes that build the board from nothing.

mod admin;
mod apply;
mod batch;
mod change;
mod check;
mod defrag;
mod delivery;
mod members;
mod scoring;
mod shelf;
mod snapshot;
mod transfer;
mod upkeep;
mod writer;

use std::collections::BTreeMap;
use std::ops::RangeBounds;

pub use change::Action;
pub use delivery::{Event, Fed};
pub use scoring::{Aim, Force, Operation, Plan, Update};
use shelf::Shelf;
pub use snapshot::{FORMAT, Loader};
pub use transfer::ExportCursor;
pub use writer::{Clock, Commit, Writer};

use super::ranking::{Ranking, Spot};
use super::schedule::{self, Period, Schedule, Settings};
use super::value::{Entry, Offset, Time, Words};
use crate::error::{Error, Result};

#[derive(Clone, Default)]
pub struct Board {
    total: Ranking,
    /// The last stamp drawn. Every write draws one, so it also tells versions of a board apart.
    stamp: Time,
    extras: Option<Box<Extras>>,
}

// Many users have a million boards of ten members.
const _: () = assert!(size_of::<Board>() == 32);

/// What a plain board does without.
#[derive(Clone)]
struct Extras {
    schedule: Schedule,
    /// The ranked entries of every period but the total.
    ranked: Shelf,
    /// The entries of hidden members.
    concealed: Shelf,
    /// The best entry that a cap has dropped from each period.
    floors: BTreeMap<Period, Entry<'static>>,
    /// The hidden members, as keys without words.
    hidden: Ranking,
    /// The ids of recent increments, oldest first. See [`delivery`].
    ids: Ranking,
    offsets: BTreeMap<Box<[u8]>, Offset>,
    /// The bytes of the names in `floors` and `offsets`.
    name_bytes: usize,
    /// During an import, the checksum of the last chunk taken.
    importing: Option<u32>,
}

impl Default for Extras {
    fn default() -> Self {
        Self {
            schedule: schedule::PLAIN.clone(),
            ranked: Shelf::default(),
            concealed: Shelf::default(),
            floors: BTreeMap::new(),
            hidden: Ranking::default(),
            ids: Ranking::default(),
            offsets: BTreeMap::new(),
            name_bytes: 0,
            importing: None,
        }
    }
}

/// A member's score in one period.
#[derive(Clone, Debug)]
pub struct Standing {
    /// 1-based. A hidden member has none.
    pub rank: Option<u64>,
    pub words: Words,
}

impl Board {
    pub fn schedule(&self) -> &Schedule {
        self.extras.as_ref().map_or(&schedule::PLAIN, |extras| &extras.schedule)
    }

    pub fn settings(&self) -> &Settings {
        &self.schedule().settings
    }

    pub fn stamp(&self) -> Time {
        self.stamp
    }

    /// Part of a board would give ranks that are too good, so it gives none.
    pub fn require_whole(&self) -> Result<()> {
        self.importing().map_or(Ok(()), |_| Err(Error::Importing))
    }

    fn importing(&self) -> Option<u32> {
        self.extras.as_ref()?.importing
    }

    /// The entries that have a rank in `period`, if there are any.
    pub fn ranking(&self, period: Period) -> Option<&Ranking> {
        match period {
            Period::TOTAL => Some(&self.total).filter(|total| !total.is_empty()),
            _ => self.extras.as_ref()?.ranked.get(period),
        }
    }

    /// The stored periods that have ranked entries, in order. Some may be no longer kept.
    pub fn rankings(&self) -> impl Iterator<Item = (Period, &Ranking)> {
        let total = self.ranking(Period::TOTAL).map(|total| (Period::TOTAL, total));
        total.into_iter().chain(self.extras.iter().flat_map(|extras| extras.ranked.range(..)))
    }

    /// Where the entries of hidden members are, or else those of the others.
    fn side(&self, period: Period, hidden: bool) -> Option<&Ranking> {
        if hidden { self.extras.as_ref()?.concealed.get(period) } else { self.ranking(period) }
    }

    fn find(&self, period: Period, member: &[u8], hidden: bool) -> Option<(&Ranking, Spot)> {
        let ranking = self.side(period, hidden)?;
        Some((ranking, ranking.find(member)?))
    }

    pub fn standing(&self, period: Period, member: &[u8]) -> Option<Standing> {
        let hidden = self.is_hidden(member);
        let (ranking, spot) = self.find(period, member, hidden)?;
        Some(Standing {
            rank: (!hidden).then(|| ranking.position(spot) + 1),
            words: ranking.words(spot),
        })
    }

    /// The entry that a hidden member has in `period`.
    pub fn concealed(&self, period: Period, member: &[u8]) -> Option<Entry<'_>> {
        self.find(period, member, true).map(|(ranking, spot)| ranking.entry(spot))
    }

    /// Every stored period in which `member` has an entry, with its words there.
    fn entries_of(&self, member: &[u8]) -> Vec<(Period, Words)> {
        let words = |(period, ranking): (Period, &Ranking)| {
            Some((period, ranking.words(ranking.find(member)?)))
        };
        match &self.extras {
            Some(extras) if self.is_hidden(member) => {
                extras.concealed.range(..).filter_map(words).collect()
            }
            _ => self.rankings().filter_map(words).collect(),
        }
    }

    /// How many rankings a search for one member in every period may look at.
    fn ranking_count(&self) -> usize {
        1 + self.extras.as_ref().map_or(0, |extras| extras.ranked.len() + extras.concealed.len())
    }

    /// The first and last period of `range` for which anything is stored.
    fn stored_within(&self, range: impl RangeBounds<Period> + Clone) -> Option<[Period; 2]> {
        fn ends(mut periods: impl DoubleEndedIterator<Item = Period>) -> Option<[Period; 2]> {
            periods.next().map(|first| [first, periods.next_back().unwrap_or(first)])
        }
        let Extras { ranked, concealed, floors, .. } = self.extras.as_deref()?;
        let total = self.ranking(Period::TOTAL).filter(|_| range.contains(&Period::TOTAL));
        let parts = [
            total.map(|_| [Period::TOTAL; 2]),
            ends(ranked.range(range.clone()).map(|(period, _)| period)),
            ends(concealed.range(range.clone()).map(|(period, _)| period)),
            ends(floors.range(range).map(|(&period, _)| period)),
        ];
        parts.into_iter().flatten().reduce(|a, b| [a[0].min(b[0]), a[1].max(b[1])])
    }

    fn floor(&self, period: Period) -> Option<&Entry<'static>> {
        self.extras.as_ref()?.floors.get(&period)
    }

    /// Whether `key` comes after an entry that the cap has dropped, so that its rank is unknown.
    pub fn is_below_floor(&self, period: Period, key: &Entry) -> bool {
        self.floor(period).is_some_and(|floor| key > floor)
    }

    /// The hidden members, in byte order.
    pub fn hidden(&self) -> Option<&Ranking> {
        self.extras.as_ref().map(|extras| &extras.hidden)
    }

    pub fn is_hidden(&self, member: &[u8]) -> bool {
        self.hidden().is_some_and(|hidden| hidden.find(member).is_some())
    }

    pub fn offset(&self, source: &[u8]) -> Option<Offset> {
        self.extras.as_ref()?.offsets.get(source).copied()
    }

    pub fn offsets(&self) -> impl Iterator<Item = (&[u8], Offset)> {
        let offsets = self.extras.iter().flat_map(|extras| &extras.offsets);
        offsets.map(|(source, &offset)| (&**source, offset))
    }

    /// Whether there is nothing left to keep the key for.
    pub fn is_void(&self) -> bool {
        self.total.is_empty() && self.extras.as_deref().is_none_or(Extras::is_void)
    }

    /// The entries of all periods together.
    pub fn entries(&self) -> u64 {
        let extras = self.extras.as_ref();
        self.total.len()
            + extras.map_or(0, |extras| extras.ranked.entries() + extras.concealed.entries())
    }

    pub fn bytes(&self) -> usize {
        size_of::<Self>() + self.total.bytes() + self.extras.as_deref().map_or(0, Extras::bytes)
    }
}

impl Extras {
    fn is_void(&self) -> bool {
        !self.schedule.configured
            && self.hidden.is_empty()
            && self.ids.is_empty()
            && self.offsets.is_empty()
            && self.importing.is_none()
    }

    fn bytes(&self) -> usize {
        let slots = self.floors.len() * size_of::<(Period, Entry)>()
            + self.offsets.len() * size_of::<(Box<[u8]>, Offset)>();
        let rankings =
            self.ranked.bytes() + self.concealed.bytes() + self.hidden.bytes() + self.ids.bytes();
        size_of::<Self>() + rankings + 2 * slots + self.name_bytes + self.schedule.seasons.bytes()
    }
}
