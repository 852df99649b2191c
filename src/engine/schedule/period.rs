//! Periods, and the names that users give them.

use jiff::civil::{Date, ISOWeekDate, Weekday};
use jiff::tz::Offset;
use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use super::kind::{Kind, LAST_MINUTE};
use super::window::Window;
use crate::engine::value::{digits, split_once};
use crate::error::{Error, Result};

/// Consecutive periods of a kind have consecutive indexes:
///
/// | Kind | Index |
/// |---|---|
/// | total | 0 |
/// | season | its place among the board's seasons, from 0; -1 is the time before the first |
/// | year | the year |
/// | month | 12 × year + month − 1 |
/// | week | ISO weeks since 1970-W01 |
/// | day | days since 1970-01-01 |
/// | hour | the hour of UTC, since 1970, in which it starts |
/// | minute | minutes since 1970 |
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Period {
    pub kind: Kind,
    pub index: i32,
}

const EPOCH: Date = Date::constant(1970, 1, 1);
/// The epoch was a Thursday, three days into its week.
const EPOCH_WEEKDAY: i32 = 3;
pub(super) const HOUR_MICROS: i64 = 3_600_000_000;

fn day_number(date: Date) -> i32 {
    (date.duration_since(EPOCH).as_hours() / 24) as i32
}

impl Period {
    pub const TOTAL: Self = Self { kind: Kind::Total, index: 0 };

    /// No period comes after this one.
    pub const LAST: Self = Self { kind: Kind::ALL[Kind::ALL.len() - 1], index: i32::MAX };

    pub fn next(self) -> Self {
        Self { index: self.index + 1, ..self }
    }

    /// The year, month, ISO week or day that has `date`.
    pub(super) fn of_date(kind: Kind, date: Date) -> Self {
        let index = match kind {
            Kind::Year => date.year().into(),
            Kind::Month => i32::from(date.year()) * 12 + i32::from(date.month()) - 1,
            Kind::Week => (day_number(date) + EPOCH_WEEKDAY).div_euclid(7),
            _ => day_number(date),
        };
        Self { kind, index }
    }

    /// The first date of a year, month, ISO week or day, and the UTC date of an hour.
    pub(super) fn date(self) -> Option<Date> {
        let index = i64::from(self.index);
        let month = |months: i64| {
            Date::new(months.div_euclid(12).try_into().ok()?, months.rem_euclid(12) as i8 + 1, 1)
                .ok()
        };
        let day = |days: i64| EPOCH.checked_add(SignedDuration::from_hours(24 * days)).ok();
        match self.kind {
            Kind::Total | Kind::Season | Kind::Minute => None,
            Kind::Year => month(12 * index),
            Kind::Month => month(index),
            Kind::Week => day(7 * index - i64::from(EPOCH_WEEKDAY)),
            Kind::Day => day(index),
            Kind::Hour => day(index.div_euclid(24)),
        }
    }

    /// Whether a calendar can give both ends of it. Seasons are for their board to judge.
    pub(super) fn is_in_range(self) -> bool {
        match self.kind {
            Kind::Total => self.index == 0,
            Kind::Season => true,
            Kind::Minute => (0..=LAST_MINUTE).contains(&self.index),
            _ => self.date().is_some_and(|date| (1..=9998).contains(&date.year())),
        }
    }

    /// The label of a year, month, week or day that is in range.
    pub(super) fn date_label(self) -> String {
        let format = match self.kind {
            Kind::Year => "%Y",
            Kind::Month => "%Y-%m",
            Kind::Week => "%G-W%V",
            _ => "%Y-%m-%d",
        };
        self.date().expect("a period in range").strftime(format).to_string()
    }
}

/// The argument of `PERIOD`. PeriodArg period it means depends on the board and the time.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum PeriodArg {
    #[default]
    Default,
    /// So many before the current one.
    Back(Kind, u32),
    Exactly(Period),
    /// The hour that starts this many minutes after the epoch.
    Hour(i64),
    Season(Vec<u8>),
    Window(Window),
}

impl PeriodArg {
    pub fn parse(text: &[u8]) -> Result<Self> {
        if let Some(kind) = Kind::named(text) {
            return Ok(Self::Back(kind, 0));
        } else if let Some((prefix, window)) = text.split_first_chunk::<5>()
            && (prefix == b"last:" || prefix.eq_ignore_ascii_case(b"last:"))
        {
            return Window::parse(window).map(Self::Window);
        }
        Self::parse_relative(text)
            .or_else(|| Self::parse_season(text))
            .or_else(|| Self::parse_label(text))
            .ok_or_else(|| Error::NotAPeriod(text.into()))
    }

    fn parse_relative(text: &[u8]) -> Option<Self> {
        let (name, back) = split_once(text, b'-')?;
        let kind = Kind::named(name)?;
        let back = digits(back).filter(|&back| back == 0 || kind != Kind::Total)?;
        Some(Self::Back(kind, back))
    }

    fn parse_season(text: &[u8]) -> Option<Self> {
        let (prefix, name) = split_once(text, b':')?;
        let fits = name.len() <= crate::limits::SEASON_NAME_BYTES;
        (prefix.eq_ignore_ascii_case(b"season") && fits).then(|| Self::Season(name.into()))
    }

    fn parse_label(text: &[u8]) -> Option<Self> {
        let shape =
            |byte: &u8| if byte.is_ascii_digit() { b'0' } else { byte.to_ascii_uppercase() };
        let shape: Vec<u8> = text.iter().take(20).map(shape).collect();
        let year = digits(text.get(..4)?)?;
        let two = |at: usize| digits::<i8>(&text[at..at + 2]);
        let (kind, date) = match &shape[..] {
            b"0000" => (Kind::Year, Date::new(year, 1, 1)),
            b"0000-00" => (Kind::Month, Date::new(year, two(5)?, 1)),
            b"0000-W00" => {
                (Kind::Week, ISOWeekDate::new(year, two(6)?, Weekday::Monday).map(Date::from))
            }
            b"0000-00-00" => (Kind::Day, Date::new(year, two(5)?, two(8)?)),
            b"0000-00-00T00:00Z" => {
                let start =
                    jiff::civil::DateTime::new(year, two(5)?, two(8)?, two(11)?, two(14)?, 0, 0);
                let start: Timestamp = Offset::UTC.to_timestamp(start.ok()?).ok()?;
                return Some(Self::Hour(start.as_second() / 60));
            }
            _ => return None,
        };
        Some(Self::Exactly(Period::of_date(kind, date.ok()?)))
    }

    /// Whether this argument, such as `daily`, could at some time have meant the fixed period `pinned`.
    pub fn may_mean(&self, pinned: &Self) -> bool {
        match (self, pinned) {
            (Self::Default, _) => true,
            (Self::Back(kind, _), Self::Exactly(period)) => period.kind == *kind,
            (Self::Back(kind, _), Self::Season(_)) => *kind == Kind::Season,
            (Self::Hour(minute), Self::Exactly(period)) => {
                period.kind == Kind::Hour && minute.div_euclid(60) == i64::from(period.index)
            }
            _ => self == pinned,
        }
    }
}
