//! The kinds of period.

use serde::{Deserialize, Serialize};

use crate::engine::value::Time;

/// Longest first, which is the order of replies.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Kind {
    Total,
    Season,
    Year,
    Month,
    Week,
    Day,
    Hour,
    /// Only the steps of windows. No command can name a minute, and no reply shows one.
    Minute,
}

impl Kind {
    pub const ALL: [Self; 8] = [
        Self::Total,
        Self::Season,
        Self::Year,
        Self::Month,
        Self::Week,
        Self::Day,
        Self::Hour,
        Self::Minute,
    ];
    /// Those that users can name.
    pub const NAMED: &[Self] = Self::ALL.split_at(Self::Minute as usize).0;

    pub fn is_named(self) -> bool {
        self != Self::Minute
    }

    /// The kind that `name` stands for, in any case.
    #[inline]
    pub fn named(name: &[u8]) -> Option<Self> {
        // Names have only letters, and the two cases of a letter differ in one bit.
        let is_named = |kind: &Self| {
            let own = kind.name().as_bytes();
            own.len() == name.len() && own.iter().zip(name).all(|(&own, byte)| own == byte | 0x20)
        };
        Self::NAMED.iter().copied().find(is_named)
    }

    /// How `PERIOD` names the current period of this kind.
    #[inline]
    pub fn name(self) -> &'static str {
        ["total", "season", "yearly", "monthly", "weekly", "daily", "hourly", "minute"]
            [self as usize]
    }

    /// The setting that says how many of them are kept.
    pub fn setting(self) -> &'static str {
        if self == Self::Season { "seasons" } else { self.name() }
    }
}

pub(super) const MINUTE_MICROS: i64 = 60_000_000;
/// The index of a minute in the year 5973, which stands for all later ones, so that indexes fit.
pub(super) const LAST_MINUTE: i32 = 2_105_000_000;

pub(super) fn minute_of(time: Time) -> i32 {
    time.0.div_euclid(MINUTE_MICROS).clamp(-1, LAST_MINUTE.into()) as i32
}
