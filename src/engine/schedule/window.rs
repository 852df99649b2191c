//! The rolling windows that a board can have, such as `7d` or `60m:best`.

use std::fmt;
use std::ops::{Range, RangeInclusive};

use serde::{Deserialize, Serialize};

use super::kind::Kind;
use crate::engine::value::{Time, digits, split_once};
use crate::error::{Error, Result};

/// The current step and those before it.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Window {
    /// A day, an hour or a minute.
    pub step: Kind,
    pub steps: u16,
    /// Whether a member has the best of its entries in the steps, and not their sum.
    pub best: bool,
}

const UNITS: [(u8, Kind); 3] = [(b'd', Kind::Day), (b'h', Kind::Hour), (b'm', Kind::Minute)];
const STEPS: RangeInclusive<u16> = 2..=1440;

impl Window {
    pub fn parse(text: &[u8]) -> Result<Self> {
        let parse = || {
            let (span, best) = match split_once(text, b':') {
                Some((span, best)) => best.eq_ignore_ascii_case(b"best").then_some((span, true))?,
                None => (text, false),
            };
            let (unit, steps) = span.split_last()?;
            let &(_, step) = UNITS.iter().find(|(letter, _)| letter.eq_ignore_ascii_case(unit))?;
            Some(Self { step, steps: digits(steps)?, best }).filter(Self::is_valid)
        };
        let wanted = "2 to 1440 days, hours or minutes, such as 7d, 24h or 60m:best";
        parse().ok_or_else(|| Error::expected("a window", wanted, text))
    }

    pub fn is_valid(&self) -> bool {
        STEPS.contains(&self.steps) && UNITS.iter().any(|&(_, step)| step == self.step)
    }

    /// The indexes of its steps, when the one with index `last` is current.
    #[inline]
    pub fn steps_to(self, last: i32) -> Range<i32> {
        last + 1 - i32::from(self.steps)..last + 1
    }

    /// No later step can hold an entry with this time or an earlier one, in any calendar.
    pub fn last_step_with(self, time: Time) -> i32 {
        const HOUR: i64 = 3_600_000_000;
        // A day or an hour takes writes a little before its start, and a zone can be a day ahead.
        match self.step {
            Kind::Day => (time.horizon().0 / (24 * HOUR)) as i32 + 1,
            Kind::Hour => (time.horizon().0 / HOUR) as i32,
            _ => super::kind::minute_of(time),
        }
    }

    /// How `PERIOD` names it.
    pub fn label(self) -> Vec<u8> {
        format!("last:{self}").into()
    }
}

impl fmt::Display for Window {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let unit =
            UNITS.iter().find(|(_, step)| *step == self.step).map_or('?', |&(unit, _)| unit.into());
        write!(f, "{}{unit}{}", self.steps, if self.best { ":best" } else { "" })
    }
}
