//! What `LB.CREATE` and `LB.ALTER` set.

use serde::{Deserialize, Serialize};

use super::{Calendar, Kind, Period};
use crate::engine::value::Order;
use crate::limits;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Settings {
    pub order: Order,
    pub calendar: Calendar,
    /// How many periods of each [`Kind`] are kept. 0 means that the board lacks the kind.
    pub keep: [u32; Kind::ALL.len()],
    pub grace_ms: Option<u64>,
    pub cap: Option<u64>,
    pub id_window_ms: u64,
}

impl Settings {
    /// Those of a board that a write has created.
    pub const PLAIN: Self = Self {
        order: Order::HIGH_FIRST,
        calendar: Calendar::DEFAULT,
        keep: [1, 0, 0, 0, 0, 0, 0],
        grace_ms: None,
        cap: None,
        id_window_ms: 3_600_000,
    };

    pub fn has(&self, kind: Kind) -> bool {
        self.keep[kind as usize] > 0
    }

    /// Whether a board with so many seasons can hold entries in `period`.
    pub fn has_period(&self, period: Period, seasons: usize) -> bool {
        self.has(period.kind)
            && period.is_in_range()
            && (period.kind != Kind::Season
                || usize::try_from(period.index).is_ok_and(|index| index < seasons))
    }

    /// The board's kinds, longest first.
    pub fn kinds(&self) -> impl Iterator<Item = Kind> {
        Kind::ALL.into_iter().filter(|&kind| self.has(kind))
    }

    pub fn is_valid(&self) -> bool {
        self.order.is_valid()
            && self.calendar.is_valid()
            && self.kinds().next().is_some()
            && self.keep[Kind::Total as usize] <= 1
            && self.keep.iter().all(|&keep| u64::from(keep) <= limits::KEPT_PERIODS)
            && self.grace_ms.unwrap_or(0).max(self.id_window_ms) <= limits::DURATION_MS
            && self.cap != Some(0)
    }

    /// The first setting that keeps entries of the two boards from being compared.
    pub fn ranking_difference(&self, other: &Self) -> Option<&'static str> {
        (self.order != other.order)
            .then_some("ORDER")
            .or_else(|| self.calendar.difference(&other.calendar))
    }

    /// The first setting in which the two differ, of those that `LB.ALTER` cannot change.
    pub fn fixed_difference(&self, other: &Self) -> Option<&'static str> {
        self.ranking_difference(other)
            .or((self.has(Kind::Total) != other.has(Kind::Total)).then_some("NOTOTAL"))
            .or((self.cap != other.cap).then_some("CAP"))
    }
}
