//! When hours, days, weeks, months and years begin.

use jiff::civil::DateTime;
use jiff::tz::{AmbiguousOffset, Offset, TimeZone, TimeZoneDatabase};
use jiff::{SignedDuration, Timestamp};

use super::kind::Kind;
use super::period::{HOUR_MICROS, Period};
use crate::engine::value::{Time, digits, split_once};
use crate::error::{Error, Result};

/// A named zone from the bundled table, or a fixed offset. The host's own table is never read.
#[derive(Clone, Debug)]
pub struct Zone(TimeZone);

impl Zone {
    pub const UTC: Self = Self(TimeZone::UTC);

    pub fn parse(text: &[u8]) -> Result<Self> {
        let parse = || match text {
            [sign @ (b'+' | b'-'), rest @ ..] => {
                let (hours, minutes) = match rest.len() {
                    1 | 2 => (rest, &b"00"[..]),
                    _ => split_once(rest, b':').or(rest.split_at_checked(2))?,
                };
                let seconds = i32::from(minute_of_day(hours, minutes)?) * 60;
                let offset = Offset::from_seconds(if *sign == b'-' { -seconds } else { seconds });
                Some(TimeZone::fixed(offset.ok()?))
            }
            _ if [&b"z"[..], b"utc", b"etc/utc"]
                .iter()
                .any(|utc| utc.eq_ignore_ascii_case(text)) =>
            {
                Some(TimeZone::UTC)
            }
            _ => TimeZoneDatabase::bundled().get(str::from_utf8(text).ok()?).ok(),
        };
        let zone = (text.len() <= 64).then(parse).flatten().filter(|zone| !zone.is_unknown());
        zone.map(Self).ok_or_else(|| {
            Error::expected(
                "TZ",
                "an IANA name such as Europe/Paris, or an offset such as +08:00",
                text,
            )
        })
    }

    pub fn name(&self) -> String {
        if let Some(name) = self.0.iana_name() {
            return name.into();
        }
        let minutes = self.0.to_offset(Timestamp::UNIX_EPOCH).seconds() / 60;
        let sign = if minutes < 0 { '-' } else { '+' };
        format!("{sign}{}", clock_text(minutes.unsigned_abs() as u16))
    }
}

/// By name: comparing two zones' transitions is slow, and a global read does it for every board.
impl PartialEq for Zone {
    fn eq(&self, other: &Self) -> bool {
        match (self.0.iana_name(), other.0.iana_name()) {
            (None, None) => self.0 == other.0,
            (name, other_name) => name == other_name,
        }
    }
}

fn minute_of_day(hours: &[u8], minutes: &[u8]) -> Option<u16> {
    let hour = digits::<u16>(hours).filter(|&hour| hour < 24 && hours.len() <= 2)?;
    let minute = digits::<u16>(minutes).filter(|&minute| minute < 60 && minutes.len() == 2)?;
    Some(hour * 60 + minute)
}

fn clock_text(minute_of_day: u16) -> String {
    format!("{:02}:{:02}", minute_of_day / 60, minute_of_day % 60)
}

const WEEKDAYS: [&str; 7] =
    ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"];

#[derive(Clone, Debug, PartialEq)]
pub struct Calendar {
    pub zone: Zone,
    /// Minutes after local midnight.
    pub(crate) day_start_minutes: u16,
    /// Days after Monday.
    pub(crate) week_start_day: u8,
}

impl Calendar {
    pub const DEFAULT: Self = Self { zone: Zone::UTC, day_start_minutes: 0, week_start_day: 0 };

    pub fn set_day_start(&mut self, text: &[u8]) -> Result<()> {
        let minute =
            split_once(text, b':').and_then(|(hours, minutes)| minute_of_day(hours, minutes));
        self.day_start_minutes = minute
            .ok_or_else(|| Error::expected("DAYSTART", "hh:mm, from 00:00 to 23:59", text))?;
        Ok(())
    }

    pub fn set_week_start(&mut self, text: &[u8]) -> Result<()> {
        let day = WEEKDAYS.iter().position(|day| text.eq_ignore_ascii_case(day.as_bytes()));
        self.week_start_day = day
            .ok_or_else(|| Error::expected("WEEKSTART", "a day from monday to sunday", text))?
            as u8;
        Ok(())
    }

    pub fn day_start(&self) -> String {
        clock_text(self.day_start_minutes)
    }

    pub fn week_start(&self) -> &'static str {
        WEEKDAYS[usize::from(self.week_start_day)]
    }

    pub fn is_valid(&self) -> bool {
        self.day_start_minutes < 24 * 60 && self.week_start_day < 7
    }

    /// The first setting in which the two differ.
    pub fn difference(&self, other: &Self) -> Option<&'static str> {
        (self.zone != other.zone)
            .then_some("TZ")
            .or((self.day_start_minutes != other.day_start_minutes).then_some("DAYSTART"))
            .or((self.week_start_day != other.week_start_day).then_some("WEEKSTART"))
    }

    /// When `period` starts. It is in range, or follows one that is.
    pub fn start(&self, period: Period) -> Time {
        if period.kind == Kind::Hour {
            // The instant within that hour of UTC at which local clocks show a full hour.
            let utc = Time(i64::from(period.index) * HOUR_MICROS);
            let offset = i64::from(self.zone.0.to_offset(timestamp(utc)).seconds()) * 1_000_000;
            return Time(utc.0 + (-offset).rem_euclid(HOUR_MICROS));
        }
        // A week has the label of its fourth day, so it starts within three days of that Monday.
        let days = match period.kind {
            Kind::Week => (i64::from(self.week_start_day) + 3) % 7 - 3,
            _ => 0,
        };
        let shift = SignedDuration::from_mins(days * 24 * 60 + i64::from(self.day_start_minutes));
        let midnight = DateTime::from(period.date().expect("a period in range"));
        Time(self.first_instant(midnight + shift).as_microsecond())
    }

    /// The first instant at which local clocks show `local`, or have jumped past it.
    fn first_instant(&self, local: DateTime) -> Timestamp {
        let zone = &self.zone.0;
        let ambiguous = zone.to_ambiguous_timestamp(local);
        let earlier = ambiguous.earlier().expect("a period in range");
        match ambiguous.offset() {
            AmbiguousOffset::Gap { .. } => {
                zone.following(earlier).next().map_or(earlier, |jump| jump.timestamp())
            }
            _ => earlier,
        }
    }

    /// The hour, day, week, month or year that has `time`, and its start and end.
    pub fn locate(&self, kind: Kind, time: Time) -> (Period, [Time; 2]) {
        let mut period = match kind {
            Kind::Hour => Period { kind, index: time.0.div_euclid(HOUR_MICROS) as i32 },
            _ => Period::of_date(kind, self.zone.0.to_datetime(timestamp(time)).date()),
        };
        // The guess ignores DAYSTART, WEEKSTART and odd offsets, so it may be off by one.
        loop {
            match [self.start(period), self.start(period.next())] {
                [start, _] if time < start => period.index -= 1,
                [_, end] if time >= end => period.index += 1,
                bounds => return (period, bounds),
            }
        }
    }

    pub fn hour_label(&self, hour: Period) -> String {
        timestamp(self.start(hour)).strftime("%Y-%m-%dT%H:%MZ").to_string()
    }
}

fn timestamp(time: Time) -> Timestamp {
    Timestamp::from_microsecond(time.0).expect("times end before the year 9999 does")
}
