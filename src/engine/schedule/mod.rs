//! PeriodArg periods a board has at a given time, and which of them are kept and open.

mod calendar;
mod period;
mod seasons;
mod settings;

use std::ops::Range;

pub use calendar::{Calendar, Zone};
pub use period::{Kind, Period, PeriodArg};
pub use seasons::{Season, Seasons};
use serde::{Deserialize, Serialize};
pub use settings::Settings;

use super::value::Time;
use crate::error::{Error, Result};

/// What has happened to the periods of one kind for good, whatever the clock or the settings say
/// later. Both indexes only rise.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Marks {
    pub kept_from: i32,
    pub open_from: i32,
}

impl Marks {
    pub const NONE: Self = Self { kept_from: i32::MIN, open_from: i32::MIN };

    pub fn max(self, other: Self) -> Self {
        Self {
            kept_from: self.kept_from.max(other.kept_from),
            open_from: self.open_from.max(other.open_from),
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum State {
    Open,
    /// Over, but still taking late events.
    Ended,
    Sealed,
}

#[derive(Clone)]
pub struct Schedule {
    pub settings: Settings,
    /// False while the settings are the plain ones only because nobody has chosen any.
    pub configured: bool,
    pub seasons: Seasons,
    pub marks: [Marks; Kind::ALL.len()],
    /// The period of each kind at the last write, which spares most commands the zone table.
    recent: [(i32, Range<Time>); Kind::ALL.len()],
}

pub static PLAIN: Schedule = Schedule {
    settings: Settings::PLAIN,
    configured: false,
    seasons: Seasons::NONE,
    marks: [Marks::NONE; Kind::ALL.len()],
    recent: [const { (0, Time(0)..Time(0)) }; Kind::ALL.len()],
};

impl Schedule {
    pub fn configure(&mut self, settings: Settings) {
        (self.settings, self.configured, self.recent) = (settings, true, PLAIN.recent.clone());
    }

    pub fn remember(&mut self, now: Time) {
        for kind in self.settings.kinds().filter(|&kind| kind > Kind::Season) {
            if !self.recent[kind as usize].1.contains(&now) {
                let (period, [start, end]) = self.settings.calendar.locate(kind, now);
                self.recent[kind as usize] = (period.index, start..end);
            }
        }
    }

    /// The period of `kind` that has `time`.
    pub fn period_at(&self, kind: Kind, time: Time) -> Period {
        let index = match (kind, &self.recent[kind as usize]) {
            (Kind::Total, _) => 0,
            (Kind::Season, _) => self.seasons.index_at(time),
            (_, (index, span)) if span.contains(&time) => *index,
            _ => self.settings.calendar.locate(kind, time).0.index,
        };
        Period { kind, index }
    }

    /// The period of each kind that has `time`, longest first.
    pub fn periods_at(&self, time: Time) -> impl Iterator<Item = Period> {
        let periods = self.settings.kinds().map(move |kind| self.period_at(kind, time));
        periods.filter(|period| period.kind != Kind::Season || period.index >= 0)
    }

    /// Whether the board can hold entries in `period`.
    pub fn has(&self, period: Period) -> bool {
        self.settings.has_period(period, self.seasons.all().len())
    }

    /// The index of the oldest period of `kind` that is kept.
    pub fn kept_from(&self, kind: Kind, now: Time) -> i32 {
        let by_clock =
            self.period_at(kind, now).index - self.settings.keep[kind as usize] as i32 + 1;
        by_clock.max(self.marks[kind as usize].kept_from)
    }

    /// The index of the oldest period of `kind` that is not sealed.
    pub fn open_from(&self, kind: Kind, now: Time) -> i32 {
        let by_clock =
            self.settings.grace_ms.map(|grace| self.period_at(kind, now.minus_millis(grace)).index);
        by_clock.unwrap_or(i32::MIN).max(self.marks[kind as usize].open_from)
    }

    pub fn is_kept(&self, period: Period, now: Time) -> bool {
        period == Period::TOTAL || period.index >= self.kept_from(period.kind, now)
    }

    pub fn state(&self, period: Period, now: Time) -> State {
        if period.index < self.marks[period.kind as usize].open_from {
            State::Sealed
        } else if period.index >= self.period_at(period.kind, now).index {
            State::Open
        } else if period.index < self.open_from(period.kind, now) {
            State::Sealed
        } else {
            State::Ended
        }
    }

    /// Whether `period` takes scores without `FORCE`.
    pub fn takes_scores(&self, period: Period, now: Time) -> bool {
        period == Period::TOTAL
            || self.is_kept(period, now) && self.state(period, now) != State::Sealed
    }

    pub fn default_period(&self, now: Time) -> Period {
        self.period_at(self.settings.kinds().next().expect("a board has a kind"), now)
    }

    /// The kept period that `which` means. It may be one before the first season, which is empty.
    pub fn resolve(&self, which: &PeriodArg, now: Time) -> Result<Period> {
        let require = |kind| self.settings.has(kind).then_some(kind).ok_or(Error::NoSuchKind(kind));
        let period = match *which {
            PeriodArg::Default => self.default_period(now),
            PeriodArg::Back(kind, back) => {
                let current = self.period_at(require(kind)?, now);
                Period { index: current.index.saturating_sub_unsigned(back), ..current }
            }
            // Another board's time before its first season, which is empty on any board.
            PeriodArg::Exactly(period @ Period { kind: Kind::Season, index: ..0 }) => {
                return require(period.kind).map(|_| period);
            }
            PeriodArg::Exactly(period) => require(period.kind).map(|_| period)?,
            PeriodArg::Hour(minute) => {
                let index = minute.div_euclid(60).try_into().unwrap_or(i32::MAX);
                let hour = Period { kind: require(Kind::Hour)?, index };
                let start_minute = || self.settings.calendar.start(hour).0.div_euclid(60_000_000);
                if hour.is_in_range() && start_minute() != minute {
                    return Err(Error::NoSuchHour(self.label(hour)[..].into()));
                }
                hour
            }
            PeriodArg::Season(ref name) => {
                let kind = require(Kind::Season)?;
                let index = self
                    .seasons
                    .index_of(name)
                    .ok_or_else(|| Error::NoSuchSeason(name[..].into()))?;
                Period { kind, index }
            }
        };
        if !self.is_kept(period, now) {
            return Err(Error::NotKept(period.kind, self.settings.keep[period.kind as usize]));
        }
        let (recent, span) = &self.recent[period.kind as usize];
        let is_recent = period == Period::TOTAL || *recent == period.index && !span.is_empty();
        if is_recent || period.is_in_range() { Ok(period) } else { Err(Error::PeriodOutOfRange) }
    }

    /// A name for `period` that means the same at any time, and on any board of this calendar.
    pub fn pin(&self, period: Period) -> PeriodArg {
        match self.season(period) {
            Some(season) => PeriodArg::Season(season.name.to_vec()),
            None => PeriodArg::Exactly(period),
        }
    }

    pub fn season(&self, period: Period) -> Option<&Season> {
        (period.kind == Kind::Season).then(|| self.seasons.get(period.index))?
    }

    /// When a period that the board has starts, and when the next one does.
    pub fn bounds(&self, period: Period) -> [Option<Time>; 2] {
        [period, period.next()].map(|period| match period.kind {
            Kind::Total => None,
            Kind::Season => self.season(period).map(|season| season.start),
            _ => Some(self.settings.calendar.start(period)),
        })
    }

    /// The label of a period that the board has.
    pub fn label(&self, period: Period) -> Vec<u8> {
        match period.kind {
            Kind::Total => b"total".into(),
            Kind::Season => {
                [&b"season:"[..], self.season(period).map_or(&[][..], |season| &season.name)]
                    .concat()
            }
            Kind::Hour => self.settings.calendar.hour_label(period).into(),
            _ => period.date_label().into(),
        }
    }
}
