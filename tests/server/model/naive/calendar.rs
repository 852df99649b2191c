//! Calendar periods, found by stepping through local dates and clock readings.

use jiff::civil::{Date, ISOWeekDate, Time, Weekday};
use jiff::tz::{AmbiguousOffset, TimeZone};
use jiff::{Timestamp, ToSpan};

use super::Refusal::Invalid;
use super::{Bytes, MINUTE, Result, require};

/// Longest first, as replies list them.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    Total,
    Season,
    Year,
    Month,
    Week,
    Day,
    Hour,
    /// Only a window of minutes brings them, and no command names or shows one.
    Minute,
    /// The steps that a window covers at the moment.
    Window,
}

impl Kind {
    /// Those that a board keeps a number of, shortest first.
    pub const RECURRING: [Self; 6] =
        [Self::Hour, Self::Day, Self::Week, Self::Month, Self::Year, Self::Season];

    pub fn is_named(self) -> bool {
        self < Self::Minute
    }

    /// Its word after `PERIOD`.
    pub fn name(self) -> &'static str {
        ["total", "season", "yearly", "monthly", "weekly", "daily", "hourly"][self as usize]
    }

    /// Its keyword in `LB.CREATE`.
    pub fn setting(self) -> String {
        if self == Self::Season { "SEASONS".into() } else { self.name().to_uppercase() }
    }
}

/// From `start` up to `end`, where [`i64::MIN`] and [`i64::MAX`] mean no bound.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Period {
    pub kind: Kind,
    pub start: i64,
    pub end: i64,
    pub label: Bytes,
}

impl Period {
    pub fn total() -> Self {
        Self { kind: Kind::Total, start: i64::MIN, end: i64::MAX, label: b"total".into() }
    }

    pub fn contains(&self, time: i64) -> bool {
        (self.start..self.end).contains(&time)
    }
}

#[derive(Clone, PartialEq)]
pub struct Calendar {
    pub zone_name: String,
    zone: TimeZone,
    pub day_start: Time,
    pub week_start: Weekday,
}

impl Default for Calendar {
    fn default() -> Self {
        Self::new(None, None, None).unwrap()
    }
}

impl Calendar {
    pub fn new(
        zone: Option<&str>,
        day_start: Option<&str>,
        week_start: Option<&str>,
    ) -> Result<Self> {
        let zone_name = match zone {
            None | Some("Z" | "+00:00" | "Etc/UTC") => "UTC",
            Some(name) => name,
        };
        let offset = || jiff::fmt::strtime::parse("%:z", zone_name).ok()?.offset();
        let zone = TimeZone::get(zone_name).ok().or_else(|| offset().map(TimeZone::fixed));
        let day_start = Time::strptime("%H:%M", day_start.unwrap_or("00:00"));
        let named =
            |day: &Weekday| format!("{day:?}").eq_ignore_ascii_case(week_start.unwrap_or("monday"));
        Ok(Self {
            zone_name: zone_name.into(),
            zone: zone.ok_or(Invalid("no such zone"))?,
            day_start: day_start.or(Err(Invalid("not hh:mm")))?,
            week_start: Weekday::Monday
                .cycle_forward()
                .take(7)
                .find(named)
                .ok_or(Invalid("no such day"))?,
        })
    }

    pub fn period_at(&self, kind: Kind, time: i64) -> Period {
        if kind == Kind::Hour {
            return self.hour_at(time);
        } else if kind == Kind::Minute {
            let start = time - time % MINUTE;
            return Period {
                kind,
                start,
                end: start + MINUTE,
                label: format!("minute {start}").into(),
            };
        }
        let mut date = self.zone.to_datetime(instant(time)).date() + 1.day();
        while self.start_of(date) > time {
            date -= 1.day();
        }
        self.period_of(kind, date)
    }

    /// The period with this label: a date is read from it, and that date's period must spell it alike.
    pub fn labelled(&self, label: &str) -> Result<Period> {
        if let Some(start) = label.strip_prefix("minute ") {
            return Ok(self.period_at(Kind::Minute, start.parse().unwrap()));
        }
        let date = |suffix| format!("{label}{suffix}").parse::<Date>().ok();
        let period = match label.len() {
            4 => date("-01-01").map(|date| self.period_of(Kind::Year, date)),
            7 => date("-01").map(|date| self.period_of(Kind::Month, date)),
            8 => self.fourth_day(label).map(|date| self.period_of(Kind::Week, date)),
            10 => date("").map(|date| self.period_of(Kind::Day, date)),
            _ => label.parse().ok().map(|time: Timestamp| self.hour_at(time.as_microsecond())),
        };
        let period = period.ok_or(Invalid("not a period"))?;
        require(period.label == label.as_bytes() && period.start < period.end, "no such period")?;
        Ok(period)
    }

    fn fourth_day(&self, week: &str) -> Option<Date> {
        let (year, week) = week.split_once("-W")?;
        let weekday = self.week_start.wrapping_add(3);
        Some(ISOWeekDate::new(year.parse().ok()?, week.parse().ok()?, weekday).ok()?.date())
    }

    fn period_of(&self, kind: Kind, date: Date) -> Period {
        let (first, length, format) = match kind {
            Kind::Year => (date.first_of_year(), 1.year(), "%Y"),
            Kind::Month => (date.first_of_month(), 1.month(), "%Y-%m"),
            Kind::Week => (date - date.weekday().since(self.week_start).days(), 1.week(), "%G-W%V"),
            _ => (date, 1.day(), "%Y-%m-%d"),
        };
        let named_day = if kind == Kind::Week { first + 3.days() } else { first };
        let label = named_day.strftime(format).to_string().into();
        Period { kind, start: self.start_of(first), end: self.start_of(first + length), label }
    }

    /// The first instant at which the local clock has reached the day's start.
    fn start_of(&self, date: Date) -> i64 {
        let local = date.to_datetime(self.day_start);
        let readings = self.zone.to_ambiguous_timestamp(local);
        let skipped = matches!(readings.offset(), AmbiguousOffset::Gap { .. });
        let mut time = readings.earlier().unwrap();
        while skipped && self.zone.to_datetime(time) < local {
            time += 1.minute();
        }
        time.as_microsecond()
    }

    /// An hour starts whenever the local clock shows a full hour or jumps ahead from one.
    fn hour_at(&self, time: i64) -> Period {
        // Every offset in use is a multiple of this.
        const STEP: i64 = 15 * MINUTE;
        let local = |time| self.zone.to_datetime(instant(time));
        let starts_hour = |&time: &i64| {
            let (before, after) = (local(time - 1), local(time));
            after.minute() == 0 || (before.minute() == 59 && before < after)
        };
        let base = time - time % STEP;
        let start = (0..).map(|steps| base - steps * STEP).find(starts_hour).unwrap();
        let end = (1..).map(|steps| base + steps * STEP).find(starts_hour).unwrap();
        let label = instant(start).strftime("%Y-%m-%dT%H:%MZ").to_string().into();
        Period { kind: Kind::Hour, start, end, label }
    }
}

fn instant(micros: i64) -> Timestamp {
    Timestamp::from_microsecond(micros).unwrap()
}
