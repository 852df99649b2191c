//! Instants: microseconds inside, milliseconds with three decimals for users.

use serde::{Deserialize, Serialize};

use super::{Decimal, Text};
use crate::error::{Error, Result};

/// Microseconds since the Unix epoch.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Time(pub i64);

impl Time {
    /// The start of the year 9998, which leaves calendars room to find the end of any period.
    pub const MAX: Self = Self(253_339_228_800_000_000);
    /// Below this many milliseconds (early 1973), a time is far more likely to be in seconds.
    const LEAST_MILLIS: i64 = 100_000_000_000;
    /// How far a client's clock may run ahead of the server's.
    const LEAD_MILLIS: u64 = 10 * 60_000;

    /// Parses any time, however far ahead.
    pub fn parse(text: &[u8]) -> Result<Self> {
        let millis = Decimal::parse(text).map_err(|_| Error::NotATime(text.into()))?;
        if millis.floor < Self::LEAST_MILLIS {
            return Err(Error::TimeInSeconds(text.into()));
        }
        // A time computed as a double comes with more places than it means.
        let micros = i64::from((millis.nanos + 500_000) / 1_000_000);
        let time = Self(millis.floor.saturating_mul(1000).saturating_add(micros));
        if time > Self::MAX {
            return Err(Error::TimeAhead(text.into()));
        }
        Ok(time)
    }

    /// Parses the time of something that has happened.
    pub fn parse_event(text: &[u8], horizon: Self) -> Result<Self> {
        match Self::parse(text)? {
            time if time > horizon => Err(Error::TimeAhead(text.into())),
            time => Ok(time),
        }
    }

    /// The latest time that an event may claim while the clock shows `self`.
    pub fn horizon(self) -> Self {
        self.plus_millis(Self::LEAD_MILLIS).min(Self::MAX)
    }

    pub fn is_valid(self) -> bool {
        (0..=Self::MAX.0).contains(&self.0)
    }

    pub fn next(self) -> Self {
        Self(self.0 + 1).min(Self::MAX)
    }

    pub fn plus_millis(self, millis: u64) -> Self {
        Self(self.0 + millis as i64 * 1000)
    }

    pub fn minus_millis(self, millis: u64) -> Self {
        Self(self.0 - millis as i64 * 1000)
    }

    pub fn text(self) -> Text {
        Decimal::scaled(self.0, 3).text()
    }
}
