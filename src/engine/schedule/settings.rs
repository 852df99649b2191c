//! What `LB.CREATE` and `LB.ALTER` set.

use super::calendar::Calendar;
use super::period::{Kind, Period};
use crate::engine::value::Order;
use crate::error::{Error, Result};
use crate::limits;

/// The kinds of period that a board has, and how many of each it keeps.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Retention {
    counts: [u32; Kind::ALL.len()],
    /// A bit for each kind with a count above 0, so that a write visits only those.
    kinds: u8,
}

impl Retention {
    pub const NONE: Self = Self { counts: [0; _], kinds: 0 };

    /// 0 if the board lacks the kind.
    #[inline]
    pub fn of(&self, kind: Kind) -> u32 {
        self.counts[kind as usize]
    }

    pub const fn set(&mut self, kind: Kind, count: u32) {
        self.counts[kind as usize] = count;
        self.kinds = self.kinds & !(1 << kind as u8) | ((count > 0) as u8) << kind as u8;
    }

    pub fn kind_count(&self) -> usize {
        self.kinds.count_ones() as usize
    }

    /// Longest first.
    #[inline]
    pub fn kinds(&self) -> impl Iterator<Item = Kind> + use<> {
        let mut rest = self.kinds;
        std::iter::from_fn(move || {
            let kind = Kind::ALL.get(rest.trailing_zeros() as usize)?;
            rest &= rest - 1;
            Some(*kind)
        })
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Settings {
    pub order: Order,
    pub calendar: Calendar,
    pub keep: Retention,
    pub grace_ms: Option<u64>,
    pub cap: Option<u64>,
    pub id_window_ms: u64,
}

impl Settings {
    /// Those of a board that a write has created.
    pub const PLAIN: Self = Self {
        order: Order::HIGH_FIRST,
        calendar: Calendar::DEFAULT,
        keep: {
            let mut keep = Retention::NONE;
            keep.set(Kind::Total, 1);
            keep
        },
        grace_ms: None,
        cap: None,
        id_window_ms: 3_600_000,
    };

    #[inline]
    pub fn has(&self, kind: Kind) -> bool {
        self.keep.of(kind) > 0
    }

    /// Whether a board with so many seasons can hold entries in `period`.
    pub fn has_period(&self, period: Period, seasons: usize) -> bool {
        self.has(period.kind)
            && period.is_in_range()
            && (period.kind != Kind::Season
                || usize::try_from(period.index).is_ok_and(|index| index < seasons))
    }

    /// The board's kinds, longest first.
    #[inline]
    pub fn kinds(&self) -> impl Iterator<Item = Kind> + use<> {
        self.keep.kinds()
    }

    pub fn is_valid(&self) -> bool {
        self.order.is_valid()
            && self.calendar.is_valid()
            && self.keep.kind_count() > 0
            && self.keep.of(Kind::Total) <= 1
            && self.kinds().all(|kind| u64::from(self.keep.of(kind)) <= limits::KEPT_PERIODS)
            && self.grace_ms.unwrap_or(0).max(self.id_window_ms) <= limits::DURATION_MS
            && self.cap != Some(0)
    }

    /// The first setting that keeps entries of the two boards from being compared.
    pub fn ranking_difference(&self, other: &Self) -> Option<&'static str> {
        (self.order != other.order)
            .then_some("ORDER")
            .or_else(|| self.calendar.difference(&other.calendar))
    }

    /// Checks that a board with these settings may take the `new` ones. A plain board, which is not
    /// `configured`, may take any that suit the entries that it has.
    pub fn check_change(&self, new: &Self, configured: bool, has_entries: bool) -> Result<()> {
        let total_differs = (self.has(Kind::Total) != new.has(Kind::Total)).then_some("NOTOTAL");
        let refusal = if configured {
            let lost_kind = self.kinds().find(|&kind| !new.has(kind)).map(Kind::setting);
            let cap_differs = (self.cap != new.cap).then_some("CAP");
            let setting =
                self.ranking_difference(new).or(total_differs).or(cap_differs).or(lost_kind);
            setting.map(Error::FixedSetting)
        } else {
            let setting = (self.order != new.order).then_some("another ORDER").or(total_differs);
            setting.filter(|_| has_entries).map(Error::CannotAdopt)
        };
        refusal.map_or(Ok(()), Err)
    }

    /// These settings, with whatever `wanted` has that they lack. No value that is set changes.
    pub fn extended_by(&self, wanted: &Self) -> Self {
        let mut extended = self.clone();
        for kind in wanted.kinds().filter(|&kind| kind != Kind::Total && !self.has(kind)) {
            extended.keep.set(kind, wanted.keep.of(kind));
        }
        extended
    }
}
