//! What `LB.CREATE` and `LB.ALTER` set.

use arrayvec::ArrayVec;

use super::bucket::Bucket;
use super::calendar::Calendar;
use super::kind::Kind;
use super::period::Period;
use super::window::Window;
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
    pub windows: ArrayVec<Window, { limits::WINDOWS }>,
    /// The kind of period at whose start the earlier ranks held.
    pub movement: Option<Kind>,
    /// How many leading rows send an event when they change.
    pub watch_top: Option<u32>,
    pub drop_zero: bool,
    pub dense: bool,
    pub bucket: Option<Box<Bucket>>,
}

impl Settings {
    pub const MOVEMENT_KINDS: [Kind; 3] = [Kind::Hour, Kind::Day, Kind::Week];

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
        windows: ArrayVec::new_const(),
        movement: None,
        watch_top: None,
        drop_zero: false,
        dense: false,
        bucket: None,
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
            && self.check().is_ok()
            && self.keep.of(Kind::Total) <= 1
            && self.kinds().all(|kind| u64::from(self.keep.of(kind)) <= limits::KEPT_PERIODS)
            && self.grace_ms.unwrap_or(0).max(self.id_window_ms) <= limits::DURATION_MS
            && self.cap != Some(0)
            && self
                .windows
                .iter()
                .all(|window| window.is_valid() && self.keep.of(window.step) >= window.steps.into())
            && self.movement.is_none_or(|kind| Self::MOVEMENT_KINDS.contains(&kind))
            && self.bucket.as_deref().is_none_or(Bucket::is_valid)
    }

    /// Checks that the settings go together.
    pub fn check(&self) -> Result<()> {
        if !self.kinds().any(Kind::is_named) {
            Err(Error::NoKinds)
        } else if self.cap.is_some() && !self.windows.is_empty() {
            Err(Error::Conflict("CAP", "ROLLING"))
        } else if self.cap.is_some() && self.bucket.is_some() {
            Err(Error::Conflict("CAP", "BUCKETS"))
        } else {
            Ok(())
        }
    }

    /// Adds a window unless the board has it. [`Settings::cover_windows`] must follow.
    pub fn add_window(&mut self, window: Window) -> Result<()> {
        if !self.windows.contains(&window) {
            self.windows
                .try_push(window)
                .map_err(|_| Error::TooMany("windows", limits::WINDOWS))?;
        }
        Ok(())
    }

    /// Keeps enough days, hours and minutes for the windows. Minutes serve nothing else.
    pub fn cover_windows(&mut self) {
        self.keep.set(Kind::Minute, 0);
        for &Window { step, steps, .. } in &self.windows {
            self.keep.set(step, self.keep.of(step).max(steps.into()));
        }
    }

    /// Whether periods of `kind` have earlier ranks.
    pub fn has_movement_in(&self, kind: Kind) -> bool {
        self.movement.is_some_and(|movement| kind < movement)
    }

    /// Whether anything has to follow the board's entries.
    pub fn has_trackers(&self) -> bool {
        !self.windows.is_empty()
            || self.movement.is_some()
            || self.watch_top.is_some()
            || self.dense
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
            let lost_kind =
                self.kinds().find(|&kind| kind.is_named() && !new.has(kind)).map(Kind::setting);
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
    pub fn extended_by(&self, wanted: &Self) -> Result<Self> {
        let mut extended = self.clone();
        for kind in wanted.kinds().filter(|&kind| kind != Kind::Total && !self.has(kind)) {
            extended.keep.set(kind, wanted.keep.of(kind));
        }
        wanted.windows.iter().try_for_each(|&window| extended.add_window(window))?;
        extended.cover_windows();
        extended.movement = self.movement.or(wanted.movement);
        extended.watch_top = self.watch_top.or(wanted.watch_top);
        extended.drop_zero |= wanted.drop_zero;
        extended.dense |= wanted.dense;
        Ok(extended)
    }
}
