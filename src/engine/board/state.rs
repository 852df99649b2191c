//! What a board holds, and how it is read.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::ops::{Range, RangeBounds, RangeInclusive};

use super::capture::Capture;
use super::change::{Condition, Floor};
use super::side::Side;
use crate::engine::by_period::{ByPeriod, Rankings};
use crate::engine::ranking::{Ranking, Spot};
use crate::engine::schedule::{self, Bucket, Kind, Period, Schedule, Settings};
use crate::engine::tracking::{DistinctScores, Movement, RollingWindow};
use crate::engine::value::{Entry, Offset, Time, Words};
use crate::error::{Error, Result};
use crate::limits;

#[derive(Clone, Default)]
pub struct Board {
    pub(super) total: Ranking,
    /// The last stamp drawn. Every write draws one, so it also tells versions of a board apart.
    pub(super) stamp: Time,
    pub(super) extras: Option<Box<Extras>>,
}

// Many users have a million boards of ten members.
const _: () = assert!(size_of::<Board>() == 32);

/// The state that a plain board does not need.
#[derive(Clone, Default)]
pub(super) struct Extras {
    pub schedule: Schedule,
    pub condition: Condition,
    /// The ranked entries of every period but the total.
    pub ranked: Rankings,
    pub hidden_entries: Rankings,
    /// Keys without words, so they are in byte order.
    pub hidden_members: Ranking,
    pub floors: ByPeriod<Floor>,
    /// The hashes of recent increments' ids, with their arrival as the key. A ranking finds a repeat
    /// by hash and the oldest by position, and grows and shrinks without a stall.
    pub ids: Ranking,
    pub ids_expired_through: Time,
    pub sources: BTreeMap<Box<[u8]>, Source>,
    /// The bytes of the names in `floors` and `sources`.
    pub name_bytes: usize,
    /// The last boundary of a period that upkeep has seen to. Until then, the board's stamp stands in.
    pub announced_through: Option<Time>,
    /// While the present time and the settled time are in these ranges, no period needs upkeep.
    /// They are not stored.
    pub no_upkeep_during: [Range<Time>; 2],
    /// What [`Extras::bytes`] last gave.
    pub measured_bytes: Cell<usize>,
    pub trackers: Option<Box<Trackers>>,
    pub capture: Option<Box<Capture>>,
}

/// What follows the entries of a board that has `ROLLING`, `DENSE`, `MOVEMENT` or `WATCHTOP`.
#[derive(Clone, Default)]
pub(crate) struct Trackers {
    /// For each kind, whether a tracker follows its periods.
    pub follows: [bool; Kind::ALL.len()],
    pub windows: Vec<RollingWindow>,
    pub distinct_scores: Option<DistinctScores>,
    pub movement: Option<Movement>,
    /// Whether a watched row has changed during the present write.
    pub top_changed: bool,
}

/// A queue that feeds the board.
#[derive(Clone)]
pub(super) struct Source {
    pub offset: Offset,
    /// Whether a consumer has seen this offset on this server. It is neither stored nor replicated,
    /// since its purpose is to notice a restart or a failover.
    pub confirmed: Cell<bool>,
}

/// A member's score in one period.
#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
pub struct Standing {
    /// 1-based. A hidden member has none.
    pub rank: Option<u64>,
    pub words: Words,
}

/// The label of a period or window, and a member's score there if they have one.
pub type LabelledStanding = (Vec<u8>, Option<Standing>);

#[cold]
fn add_extras(place: &mut Option<Box<Extras>>) -> &mut Extras {
    place.insert(Box::default())
}

impl Board {
    #[inline]
    pub fn schedule(&self) -> &Schedule {
        self.extras.as_ref().map_or(&schedule::PLAIN, |extras| &extras.schedule)
    }

    #[inline]
    pub fn settings(&self) -> &Settings {
        &self.schedule().settings
    }

    #[inline(always)]
    pub(super) fn extras_mut(&mut self) -> &mut Extras {
        match &mut self.extras {
            Some(extras) => extras,
            none => add_extras(none),
        }
    }

    pub fn stamp(&self) -> Time {
        self.stamp
    }

    #[inline]
    pub fn condition(&self) -> Condition {
        self.extras.as_ref().map_or(Condition::Whole, |extras| extras.condition)
    }

    /// A board that lacks entries would give wrong ranks, so it gives none.
    #[inline]
    pub fn require_whole(&self) -> Result<()> {
        match self.condition() {
            Condition::Whole => Ok(()),
            Condition::Importing(_) => Err(Error::Importing),
            Condition::Diverged => Err(Error::Diverged),
        }
    }

    /// Refuses to add to a board whose counts are about to overflow.
    #[inline(always)]
    pub(crate) fn require_room(&self) -> Result<()> {
        let names =
            self.extras.as_ref().map_or(0, |extras| extras.hidden_members.len() + extras.ids.len());
        if self.entries() + names < limits::ENTRIES { Ok(()) } else { Err(Error::BoardFull) }
    }

    /// The entries that have a rank in `period`, if there are any.
    #[inline]
    pub fn ranking(&self, period: Period) -> Option<&Ranking> {
        self.entries_in(period, Side::Ranked)
    }

    #[inline(always)]
    pub(crate) fn entries_in(&self, period: Period, side: Side) -> Option<&Ranking> {
        match (period, side) {
            (Period::TOTAL, Side::Ranked) => Some(&self.total).filter(|total| !total.is_empty()),
            (_, Side::Ranked) => self.extras.as_ref()?.ranked.get(period),
            (_, Side::Hidden) => self.extras.as_ref()?.hidden_entries.get(period),
        }
    }

    /// The stored periods that have entries on that side, in order. Some may be no longer kept.
    pub fn rankings(&self, side: Side) -> impl Iterator<Item = (Period, &Ranking)> {
        let total = self.ranking(Period::TOTAL).filter(|_| side == Side::Ranked);
        let others = self.extras.iter().flat_map(move |extras| match side {
            Side::Ranked => extras.ranked.range(..),
            Side::Hidden => extras.hidden_entries.range(..),
        });
        let total = total.map(|total| (Period::TOTAL, total));
        total.into_iter().chain(others.map(|(period, ranking)| (*period, ranking)))
    }

    #[inline(always)]
    pub(crate) fn find(
        &self,
        period: Period,
        side: Side,
        member: &[u8],
    ) -> Option<(&Ranking, Spot)> {
        let ranking = self.entries_in(period, side)?;
        Some((ranking, ranking.find(member)?))
    }

    pub fn standing(&self, period: Period, member: &[u8]) -> Option<Standing> {
        self.view_of(period).standing(member, false)
    }

    /// The ranked entries of some periods of one kind.
    pub fn rankings_within(
        &self,
        periods: RangeInclusive<Period>,
    ) -> impl Iterator<Item = &Ranking> {
        let total = self.ranking(Period::TOTAL).filter(|_| periods.contains(&Period::TOTAL));
        let others =
            self.extras.iter().flat_map(move |extras| extras.ranked.range(periods.clone()));
        total.into_iter().chain(others.map(|(_, ranking)| ranking))
    }

    /// How many periods of `kind` with these indexes have ranked entries.
    pub(crate) fn ranked_periods(&self, kind: Kind, Range { start, end }: Range<i32>) -> usize {
        let periods = Period { kind, index: start }..Period { kind, index: end };
        self.extras.as_ref().map_or(0, |extras| extras.ranked.range(periods).len())
    }

    pub(crate) fn announced_through(&self) -> Option<Time> {
        self.extras.as_ref()?.announced_through
    }

    /// The board's place in a set, if it is a bucket.
    #[inline]
    pub fn bucket(&self) -> Option<&Bucket> {
        self.extras.as_ref()?.schedule.settings.bucket.as_deref()
    }

    /// Whether the board is a new bucket that takes the chunks of a reshard.
    #[inline]
    pub fn is_receiving(&self) -> bool {
        self.bucket().is_some_and(Bucket::is_receiving)
    }

    /// Checks that `member` belongs here, if the board is a bucket of a set.
    #[inline]
    pub fn require_own(&self, member: &[u8]) -> Result<()> {
        self.bucket().map_or(Ok(()), |bucket| bucket.require_own(member))
    }

    /// As [`Board::require_own`], for a command about two members.
    pub(crate) fn require_together(&self, one: &[u8], other: &[u8]) -> Result<()> {
        match &self.settings().bucket {
            Some(bucket) if bucket.number_of(one) != bucket.number_of(other) => {
                Err(Error::MembersApart)
            }
            _ => self.require_own(one),
        }
    }

    /// The entry that a hidden member has in `period`.
    pub fn hidden_entry(&self, period: Period, member: &[u8]) -> Option<Entry<'_>> {
        self.find(period, Side::Hidden, member).map(|(ranking, spot)| ranking.entry(spot))
    }

    /// Every stored period in which `member` has an entry.
    pub(crate) fn periods_of(&self, member: &[u8]) -> Vec<Period> {
        let rankings = self.rankings(self.side_of(member));
        rankings.filter_map(|(period, ranking)| ranking.find(member).map(|_| period)).collect()
    }

    /// A copy of the member's entry, for putting it elsewhere.
    pub(crate) fn copy_entry<'m>(&self, period: Period, member: &'m [u8]) -> Option<Entry<'m>> {
        let (ranking, spot) = self.find(period, self.side_of(member), member)?;
        Some(ranking.copy_entry(spot, member))
    }

    /// How many lookups a search for one member in every period may take.
    pub(crate) fn lookups_per_member(&self) -> usize {
        let count = |extras: &Extras| {
            extras.ranked.len() + extras.hidden_entries.len() + extras.floors.len()
        };
        1 + self.extras.as_deref().map_or(0, count)
    }

    /// The first and last of `periods` for which anything is stored.
    pub(crate) fn stored_within(
        &self,
        periods: impl RangeBounds<Period> + Clone,
    ) -> Option<[Period; 2]> {
        fn ends<T>(values: &[(Period, T)]) -> Option<[Period; 2]> {
            Some([values.first()?.0, values.last()?.0])
        }
        let total = self.ranking(Period::TOTAL).filter(|_| periods.contains(&Period::TOTAL));
        let others = self.extras.iter().flat_map(|extras| {
            [
                ends(extras.ranked.range(periods.clone())),
                ends(extras.hidden_entries.range(periods.clone())),
                ends(extras.floors.range(periods.clone())),
            ]
        });
        let parts = others.chain([total.map(|_| [Period::TOTAL; 2])]).flatten();
        parts.reduce(|a, b| [a[0].min(b[0]), a[1].max(b[1])])
    }

    /// The hidden members, in byte order.
    pub fn hidden(&self) -> Option<&Ranking> {
        self.extras.as_ref().map(|extras| &extras.hidden_members).filter(|all| !all.is_empty())
    }

    /// Where the member's entries are, or would go.
    #[inline(always)]
    pub fn side_of(&self, member: &[u8]) -> Side {
        match self.hidden() {
            Some(hidden) if hidden.find(member).is_some() => Side::Hidden,
            _ => Side::Ranked,
        }
    }

    /// Whether there is nothing left to keep the key for.
    #[inline(always)]
    pub fn is_void(&self) -> bool {
        self.total.is_empty() && self.extras.as_deref().is_none_or(Extras::is_void)
    }

    /// The entries of all periods together.
    #[inline]
    pub fn entries(&self) -> u64 {
        let count = |extras: &Extras| extras.ranked.entries() + extras.hidden_entries.entries();
        self.total.len() + self.extras.as_deref().map_or(0, count)
    }

    #[inline]
    pub fn bytes(&self) -> usize {
        size_of::<Self>() + self.total.bytes() + self.extras.as_deref().map_or(0, Extras::bytes)
    }

    /// What [`Board::bytes`] last gave, if the board has not changed since. It spares each write one
    /// of two sums over all of the board's parts.
    #[inline]
    pub fn measured_bytes(&self) -> usize {
        let extras = self.extras.as_deref().map_or(0, |extras| extras.measured_bytes.get());
        size_of::<Self>() + self.total.bytes() + extras
    }

    /// Brings the cache of current periods up to `now`, which spares commands the zone table.
    #[inline]
    pub fn cache_periods(&mut self, now: Time) {
        if let Some(extras) = &mut self.extras {
            extras.schedule.cache_periods(now);
        }
    }

    /// The times at which upkeep is known to have nothing to do. A plain board has no periods to tend.
    #[inline]
    pub(crate) fn no_upkeep_during(&mut self) -> Option<&mut [Range<Time>; 2]> {
        self.extras.as_mut().map(|extras| &mut extras.no_upkeep_during)
    }

    #[inline]
    pub fn capture(&self) -> Option<&Capture> {
        self.extras.as_ref()?.capture.as_deref()
    }

    #[inline]
    pub(crate) fn take_capture(&mut self) -> Option<Box<Capture>> {
        self.extras.as_mut()?.capture.take()
    }

    pub(crate) fn set_capture(&mut self, capture: Box<Capture>) {
        self.extras_mut().capture = Some(capture);
    }

    /// Adds the records of a write to the log of a board that is being copied.
    #[cold]
    pub(crate) fn log_write(&mut self, records: &[u8]) {
        let Some(mut capture) = self.take_capture() else { return };
        if capture.log.push(records) {
            self.set_capture(capture);
        }
    }
}

impl Extras {
    pub fn is_void(&self) -> bool {
        !self.schedule.configured
            && self.hidden_members.is_empty()
            && self.ids.is_empty()
            && self.sources.is_empty()
            && self.condition == Condition::Whole
    }

    #[inline(never)]
    fn bytes(&self) -> usize {
        // The nodes of a map are about half full.
        let sources = 2 * self.sources.len() * size_of::<(Box<[u8]>, Source)>();
        let entries = self.ranked.bytes() + self.hidden_entries.bytes() + self.floors.bytes();
        let names = self.hidden_members.bytes() + self.ids.bytes() + self.name_bytes;
        let bytes = size_of::<Self>()
            + entries
            + names
            + sources
            + self.schedule.seasons().bytes()
            + self.trackers.as_deref().map_or(0, Trackers::bytes);
        // A needless write would make a forked server copy the memory.
        if self.measured_bytes.get() != bytes {
            self.measured_bytes.set(bytes);
        }
        bytes
    }
}

impl Trackers {
    fn bytes(&self) -> usize {
        let windows: usize = self.windows.iter().map(RollingWindow::bytes).sum();
        let scores = self.distinct_scores.as_ref().map_or(0, DistinctScores::bytes);
        size_of::<Self>() + windows + scores + self.movement.as_ref().map_or(0, Movement::bytes)
    }
}
