//! A board's settings and seasons, applied to the clock.

use std::ops::Range;

use super::kind::{Kind, MINUTE_MICROS, minute_of};
use super::period::Period;
use super::seasons::{Season, Seasons};
use super::settings::Settings;
use crate::engine::value::Time;

/// The periods of one kind that have been dropped or sealed for good, whatever the clock or the
/// settings say later. Both indexes only rise.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Cutoffs {
    pub kept_from: i32,
    pub open_from: i32,
}

impl Cutoffs {
    pub const NONE: Self = Self { kept_from: i32::MIN, open_from: i32::MIN };

    pub fn max(self, other: Self) -> Self {
        Self {
            kept_from: self.kept_from.max(other.kept_from),
            open_from: self.open_from.max(other.open_from),
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, serde::Serialize, serde::Deserialize)]
pub enum State {
    Open,
    /// Over, but still taking late events.
    Ended,
    Sealed,
}

/// A period's index, and the times that it covers.
type Located = (i32, Range<Time>);

const ALWAYS: Range<Time> = Time(i64::MIN)..Time(i64::MAX);
const NEVER: Range<Time> = Time(0)..Time(0);

#[derive(Clone)]
pub struct Schedule {
    pub settings: Settings,
    /// False while the settings are the plain ones only because nobody has chosen any.
    pub configured: bool,
    seasons: Seasons,
    cutoffs: [Cutoffs; Kind::ALL.len()],
    /// The period of each kind at the last write, which spares most commands the zone table.
    cached: [Located; Kind::ALL.len()],
    /// The times at which all of `cached` are current.
    cached_during: Range<Time>,
}

pub static PLAIN: Schedule = Schedule {
    settings: Settings::PLAIN,
    configured: false,
    seasons: Seasons::NONE,
    cutoffs: [Cutoffs::NONE; _],
    cached: {
        let mut cached = [const { (0, NEVER) }; _];
        cached[Kind::Total as usize].1 = ALWAYS;
        cached
    },
    cached_during: ALWAYS,
};

impl Default for Schedule {
    fn default() -> Self {
        PLAIN.clone()
    }
}

fn overlap(a: Range<Time>, b: Range<Time>) -> Range<Time> {
    a.start.max(b.start)..a.end.min(b.end)
}

impl Schedule {
    pub fn configure(&mut self, settings: Settings) {
        (self.settings, self.configured) = (settings, true);
        if !self.settings.has(Kind::Minute) {
            self.cutoffs[Kind::Minute as usize] = Cutoffs::NONE;
        }
        self.clear_cache();
    }

    pub fn seasons(&self) -> &Seasons {
        &self.seasons
    }

    pub fn start_season(&mut self, name: &[u8], start: Time) {
        self.seasons.start(name, start);
        self.clear_cache();
    }

    pub fn end_season(&mut self, index: i32, end: Time) {
        self.seasons.end(index, end);
    }

    pub fn count_event(&mut self, season: i32, time: Time) {
        self.seasons.count_event(season, time);
    }

    pub fn cutoffs(&self, kind: Kind) -> Cutoffs {
        self.cutoffs[kind as usize]
    }

    pub fn raise_cutoffs(&mut self, kind: Kind, cutoffs: Cutoffs) {
        self.cutoffs[kind as usize] = self.cutoffs(kind).max(cutoffs);
    }

    /// `cutoffs`, unless the kind's own are as high already.
    pub fn raised_cutoffs(&self, kind: Kind, cutoffs: Cutoffs) -> Option<Cutoffs> {
        Some(cutoffs).filter(|&cutoffs| self.cutoffs(kind).max(cutoffs) != self.cutoffs(kind))
    }

    /// The board's kinds, and that of its movement.
    fn followed_kinds(&self) -> impl Iterator<Item = Kind> + use<> {
        self.settings.kinds().chain(self.settings.movement)
    }

    /// The index of the period of `kind` that was current when the cache was last filled.
    pub fn cached_index(&self, kind: Kind) -> i32 {
        self.cached[kind as usize].0
    }

    fn clear_cache(&mut self) {
        (self.cached, self.cached_during) = (PLAIN.cached.clone(), NEVER);
    }

    #[inline]
    pub fn cache_periods(&mut self, now: Time) {
        if !self.cached_during.contains(&now) {
            self.fill_cache(now);
        }
    }

    #[cold]
    fn fill_cache(&mut self, now: Time) {
        self.cached_during = ALWAYS;
        for kind in self.followed_kinds() {
            let (index, during) = self.locate(kind, now);
            self.cached_during = overlap(self.cached_during.clone(), during.clone());
            self.cached[kind as usize] = (index, during);
        }
    }

    /// The cached period of `kind`, if `time` is in it and it is sure to be open. A season may have ended early.
    #[inline(always)]
    pub fn open_cached_period(&self, kind: Kind, time: Time) -> Option<Period> {
        let ((index, during), Cutoffs { kept_from, open_from }) =
            (&self.cached[kind as usize], self.cutoffs(kind));
        (kind != Kind::Season && during.contains(&time) && *index >= kept_from.max(open_from))
            .then_some(Period { kind, index: *index })
    }

    /// Whether `period` is cached, which proves that the board can hold entries in it.
    #[inline]
    pub fn is_cached(&self, period: Period) -> bool {
        let (index, during) = &self.cached[period.kind as usize];
        *index == period.index
            && *index >= 0
            && !during.is_empty()
            && self.settings.has(period.kind)
    }

    #[inline]
    fn locate(&self, kind: Kind, time: Time) -> Located {
        match &self.cached[kind as usize] {
            cached if cached.1.contains(&time) => cached.clone(),
            _ => self.locate_uncached(kind, time),
        }
    }

    #[inline(never)]
    fn locate_uncached(&self, kind: Kind, time: Time) -> Located {
        match kind {
            Kind::Total => (0, ALWAYS),
            Kind::Season => {
                let index = self.seasons.index_at(time);
                let start = |index| self.seasons.get(index).map(|season| season.start);
                (
                    index,
                    start(index).unwrap_or(ALWAYS.start)..start(index + 1).unwrap_or(ALWAYS.end),
                )
            }
            Kind::Minute => {
                let start = |index: i32| Time(i64::from(index) * MINUTE_MICROS);
                let index = minute_of(time);
                (index, start(index)..start(index + 1))
            }
            _ => {
                let (period, [start, end]) = self.settings.calendar.locate(kind, time);
                (period.index, start..end)
            }
        }
    }

    /// The period of `kind` that has `time`.
    #[inline]
    pub fn period_at(&self, kind: Kind, time: Time) -> Period {
        Period { kind, index: self.locate(kind, time).0 }
    }

    /// The current period of each kind that users can name, longest first.
    pub fn current_periods(&self, now: Time) -> impl Iterator<Item = Period> {
        let periods = self
            .settings
            .kinds()
            .filter(|kind| kind.is_named())
            .map(move |kind| self.period_at(kind, now));
        periods.filter(|period| period.kind != Kind::Season || period.index >= 0)
    }

    /// Whether an event at `time` counts in `period`. After a season's end, none counts in it.
    #[inline]
    pub fn covers(&self, period: Period, time: Time) -> bool {
        self.period_at(period.kind, time) == period && !self.is_past_own_end(period, time)
    }

    #[inline]
    pub fn is_past_own_end(&self, period: Period, time: Time) -> bool {
        self.season(period).is_some_and(|season| season.end.is_some_and(|end| end <= time))
    }

    /// The index of the oldest period of `kind` that has not ended at `time`.
    #[inline]
    pub fn ended_before(&self, kind: Kind, time: Time) -> i32 {
        let current = self.period_at(kind, time);
        current.index + i32::from(self.is_past_own_end(current, time))
    }

    /// The times around `time` in which no period of `kind` starts or ends.
    fn steady_during(&self, kind: Kind, time: Time) -> Range<Time> {
        let (index, during) = self.locate(kind, time);
        match self.season(Period { kind, index }).and_then(|season| season.end) {
            Some(end) if end <= time => overlap(during, end..ALWAYS.end),
            Some(end) => overlap(during, ALWAYS.start..end),
            None => during,
        }
    }

    /// The times around `now` in which no period starts, ends or is sealed.
    pub fn unchanged_during(&self, now: Time) -> Range<Time> {
        let grace = self.settings.grace_ms.unwrap_or(0) as i64 * 1000;
        let seals = self.settings.kinds().filter(|kind| grace > 0 && kind.is_named()).map(|kind| {
            let Range { start, end } = self.steady_during(kind, Time(now.0 - grace));
            Time(start.0.saturating_add(grace))..Time(end.0.saturating_add(grace))
        });
        self.followed_kinds()
            .map(|kind| self.steady_during(kind, now))
            .chain(seals)
            .fold(ALWAYS, overlap)
    }

    /// Whether the board can hold entries in `period`.
    pub fn has(&self, period: Period) -> bool {
        self.is_cached(period) || self.settings.has_period(period, self.seasons.all().len())
    }

    /// The index of the oldest period of `kind` that is kept.
    #[inline]
    pub fn kept_from(&self, kind: Kind, now: Time) -> i32 {
        let by_clock = self.period_at(kind, now).index - self.settings.keep.of(kind) as i32 + 1;
        by_clock.max(self.cutoffs(kind).kept_from)
    }

    /// The index of the oldest period of `kind` that is not sealed.
    pub fn open_from(&self, kind: Kind, now: Time) -> i32 {
        self.sealed_by_clock(kind, now).max(self.cutoffs(kind).open_from)
    }

    /// As [`Schedule::open_from`], by `GRACE` alone. A minute is never sealed, as nobody is paid from it.
    pub fn sealed_by_clock(&self, kind: Kind, now: Time) -> i32 {
        let grace = self.settings.grace_ms.filter(|_| kind.is_named());
        grace.map_or(i32::MIN, |grace| self.ended_before(kind, now.minus_millis(grace)))
    }

    /// The index of the oldest period of `kind` that must not be freed. A window needs the step that
    /// has just left it, to take that step's scores out.
    pub fn stored_from(&self, kind: Kind, now: Time) -> i32 {
        let current = self.period_at(kind, now).index;
        let windows = self.settings.windows.iter().filter(|window| window.step == kind);
        let needed = windows.map(|window| window.steps_to(current).start - 1).min();
        needed.unwrap_or(i32::MAX).min(self.kept_from(kind, now)).max(self.cutoffs(kind).kept_from)
    }

    #[inline]
    pub fn is_kept(&self, period: Period, now: Time) -> bool {
        period.index >= self.kept_from(period.kind, now)
    }

    pub fn state(&self, period: Period, now: Time) -> State {
        if period.index < self.cutoffs(period.kind).open_from {
            State::Sealed
        } else if period.index >= self.ended_before(period.kind, now) {
            State::Open
        } else if period.index < self.open_from(period.kind, now) {
            State::Sealed
        } else {
            State::Ended
        }
    }

    /// Whether `period` takes scores without `FORCE`.
    #[inline]
    pub fn takes_scores(&self, period: Period, now: Time) -> bool {
        let Cutoffs { kept_from, open_from } = self.cutoffs(period.kind);
        period.index >= kept_from.max(open_from)
            && (period.index >= self.ended_before(period.kind, now)
                || self.is_kept(period, now) && self.state(period, now) != State::Sealed)
    }

    #[inline(always)]
    pub fn default_period(&self, now: Time) -> Period {
        match self.settings.has(Kind::Total) {
            true => Period::TOTAL,
            false => self.period_at(self.settings.kinds().next().unwrap_or(Kind::Total), now),
        }
    }

    #[inline]
    pub fn season(&self, period: Period) -> Option<&Season> {
        (period.kind == Kind::Season).then(|| self.seasons.get(period.index))?
    }

    /// When a period that the board has starts and ends.
    pub fn bounds(&self, period: Period) -> [Option<Time>; 2] {
        match period.kind {
            Kind::Total => [None; 2],
            Kind::Season => {
                [self.season(period).map(|season| season.start), self.seasons.end_of(period.index)]
            }
            Kind::Minute => {
                [0, 1].map(|later| Some(Time(i64::from(period.index + later) * MINUTE_MICROS)))
            }
            _ => [period, period.next()].map(|period| Some(self.settings.calendar.start(period))),
        }
    }
}
