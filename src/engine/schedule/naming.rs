//! From the names that users give periods to a board's own, and back.

use super::kind::Kind;
use super::period::{Period, PeriodArg};
use super::timeline::Schedule;
use crate::engine::value::Time;
use crate::error::{Error, Result};

impl Schedule {
    /// The kept periods of `kind`, from the current one back.
    pub fn last_periods(&self, kind: Kind, now: Time) -> Result<impl Iterator<Item = Period>> {
        let indexes = self.kept_from(self.require(kind)?, now)..=self.period_at(kind, now).index;
        Ok(indexes
            .rev()
            .map(move |index| Period { kind, index })
            .take_while(|&period| self.has(period)))
    }

    #[inline]
    fn require(&self, kind: Kind) -> Result<Kind> {
        match kind {
            _ if self.settings.has(kind) && kind.is_named() => Ok(kind),
            Kind::Total => Err(Error::NoTotal),
            _ => Err(Error::NoSuchKind { name: kind.name(), setting: kind.setting() }),
        }
    }

    pub fn require_seasons(&self) -> Result<()> {
        self.require(Kind::Season).map(drop)
    }

    /// The kept period that `arg` means. It may be the time before the first season, which is empty.
    #[inline]
    pub fn resolve(&self, arg: &PeriodArg, now: Time) -> Result<Period> {
        let period = match *arg {
            PeriodArg::Default => self.default_period(now),
            PeriodArg::Back(kind, back) => {
                let current = self.period_at(self.require(kind)?, now);
                Period { index: current.index.saturating_sub_unsigned(back), ..current }
            }
            // A global read asks this when its first board has had no season yet.
            PeriodArg::Exactly(period @ Period { kind: Kind::Season, index: ..0 }) => {
                return self.require(period.kind).map(|_| period);
            }
            PeriodArg::Exactly(period) => self.require(period.kind).map(|_| period)?,
            PeriodArg::Hour(minute) => self.hour_starting_at(minute)?,
            PeriodArg::Season(ref name) => self.season_named(name)?,
            PeriodArg::Window(_) => return Err(Error::WindowNamed),
        };
        if !self.is_kept(period, now) {
            Err(Error::NotKept(period.kind.name(), self.settings.keep.of(period.kind)))
        } else if self.is_cached(period) || period.is_in_range() {
            Ok(period)
        } else {
            Err(Error::PeriodOutOfRange)
        }
    }

    fn hour_starting_at(&self, minute: i64) -> Result<Period> {
        let index = minute.div_euclid(60).try_into().unwrap_or(i32::MAX);
        let hour = Period { kind: self.require(Kind::Hour)?, index };
        if hour.is_in_range()
            && self.settings.calendar.start(hour).0.div_euclid(60_000_000) != minute
        {
            return Err(Error::NoSuchHour(self.label(hour)[..].into()));
        }
        Ok(hour)
    }

    fn season_named(&self, name: &[u8]) -> Result<Period> {
        let kind = self.require(Kind::Season)?;
        let index =
            self.seasons().index_of(name).ok_or_else(|| Error::NoSuchSeason(name.into()))?;
        Ok(Period { kind, index })
    }

    /// A name for `period` that means the same at any time, and on any board of this calendar.
    pub fn pin(&self, period: Period) -> PeriodArg {
        match self.season(period) {
            Some(season) => PeriodArg::Season(season.name.to_vec()),
            None => PeriodArg::Exactly(period),
        }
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
            Kind::Minute => b"a minute of a window".into(),
            _ => period.date_label().into(),
        }
    }
}
