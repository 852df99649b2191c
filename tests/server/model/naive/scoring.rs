//! What one set or increment does to a board.

use super::Refusal::Invalid;
use super::args::{Args, Options};
use super::board::{Board, Id};
use super::calendar::Period;
use super::entries::{Entry, Held};
use super::rows::Ties;
use super::{Bytes, HORIZON, Result, require, unspecified_if};

/// One score or delta for one member.
#[derive(Clone, Default)]
pub struct Event<'a> {
    pub amount: &'a str,
    pub member: &'a [u8],
    pub at: Option<i64>,
    /// What the entry's data becomes, if the event says so.
    pub data: Option<Option<Bytes>>,
}

/// How a command's events are to be written.
#[derive(Clone, Copy, Default)]
pub struct Mode<'a> {
    increment: bool,
    best: bool,
    force: bool,
    /// A forced batch restores an archive, whose times may be stamps from outside the period.
    restoring: bool,
    /// The one period that is named, if any.
    pub only: Option<&'a [u8]>,
    id: Option<&'a [u8]>,
    keep_time: bool,
    /// `XX` or `NX`: whether the member must be there, or must not.
    exists: Option<bool>,
    /// `None` if the reply gives no ranks.
    pub ties: Option<Ties>,
}

impl<'a> Mode<'a> {
    pub fn increment() -> Self {
        Self { increment: true, ..Self::default() }
    }

    pub fn set_in(period: &'a [u8]) -> Self {
        Self { only: Some(period), ..Self::default() }
    }

    pub fn parse(options: &Options<'a>, increment: bool, board: &Board) -> Result<Self> {
        options.exclusive("NX", "XX")?;
        let period = options.get("PERIOD", Args::next)?;
        let mode = Self {
            increment,
            best: options.has("BEST"),
            force: options.has("FORCE"),
            restoring: options.has("FORCE") && options.has("WITHTIME"),
            only: period.filter(|word| !word.eq_ignore_ascii_case(b"all")),
            id: options.get("ID", Args::name)?,
            keep_time: options.has("KEEPTIME"),
            exists: (options.has("NX") || options.has("XX")).then(|| options.has("XX")),
            ties: (board.bucket.is_none() || options.has("LOCAL")).then_some(Ties::parse(options)?),
        };
        let deliberate = increment || mode.best || period.is_some();
        require(deliberate || board.settings.kinds().len() == 1, "a set must say PERIOD")?;
        require(!mode.force || increment || mode.only.is_some(), "FORCE needs one period")?;
        require(!increment || board.settings.cap.is_none(), "a capped board takes no increments")?;
        Ok(mode)
    }
}

impl Board {
    /// Returns the periods that the event went to, or that a repeat would have gone to.
    pub(super) fn write(
        &mut self,
        event: &Event,
        mode: Mode,
        now: i64,
        stamp: i64,
    ) -> Result<Vec<Period>> {
        let amount = self.settings.shape.order.parse_score(event.amount)?;
        let when = event.at.unwrap_or(now);
        require(when <= now + HORIZON, "in the future")?;
        let mut periods = match mode.only {
            None => self.periods_at(when).into_iter().filter(|p| p.contains(when)).collect(),
            named => {
                let period = self.resolve(named, now)?.ok_or(Invalid("before the first season"))?;
                require(period.start <= now + HORIZON, "the period is in the future")?;
                vec![period]
            }
        };
        periods.retain(|period| self.is_kept(period) && (mode.force || !self.is_sealed(period)));
        let id = mode.id.map(|id| (event.member.to_vec(), id.to_vec()));
        if id.as_ref().and_then(|id| self.ids.get(id)).is_some_and(|id| !id.expired) {
            unspecified_if(
                event.at.is_some_and(|at| periods.iter().any(|period| !period.contains(at))),
            )?;
            return Ok(periods);
        }
        require(!periods.is_empty(), "no period takes it")?;
        let fits =
            |at| periods[0].contains(at) || (mode.restoring && at + HORIZON >= periods[0].start);
        require(event.at.is_none_or(fits), "AT is outside the period")?;
        let reported = self.resolve(mode.only, now)?;
        let is_counted = reported.as_ref().is_some_and(|period| periods.contains(period));
        require(mode.exists.is_none() || is_counted, "the condition is on another period")?;
        let exists = reported.is_some_and(|period| self.held(&period, event.member).is_some());
        if mode.exists == Some(!exists) {
            return Ok(periods);
        }
        self.ids.extend(id.map(|id| (id, Id { arrival: now, expired: false })));

        let time = event.at.unwrap_or(stamp);
        let entry = Entry { score: amount, time, member: event.member.to_vec() };
        for period in &periods {
            let old = self.held(period, event.member);
            let data = event.data.clone().unwrap_or_else(|| old?.data.clone());
            let offered = Held { entry: entry.clone(), data, as_of: time };
            let new = match old {
                None => offered,
                Some(old) => self.update(old, offered, mode, event.at.is_some())?,
            };
            // A zero from before `DROPZERO` stays until a write changes it or writes a zero.
            let is_touched = old != Some(&new) || self.drops(&entry.score);
            let changed = match self.drops(&new.entry.score) {
                true => old.is_some() && is_touched && self.evict(period, event.member).is_some(),
                false => self.put(period, new),
            };
            if changed {
                self.count_event(period, when);
            }
        }
        Ok(periods)
    }

    /// `dated` says that the time of `new` is an `AT`, and not a stamp.
    fn update(&self, old: &Held, mut new: Held, mode: Mode, dated: bool) -> Result<Held> {
        if mode.increment {
            new.entry.score = self.settings.shape.order.add(&old.entry.score, &new.entry.score)?;
            new.entry.time = new.entry.time.max(old.entry.time);
        }
        if mode.keep_time {
            new.entry.time = old.entry.time;
        }
        if mode.best || mode.increment {
            new.as_of = new.as_of.max(old.as_of);
        }
        let same_score = new.entry.score == old.entry.score;
        Ok(match () {
            () if mode.best => {
                if new.entry < old.entry {
                    new
                } else {
                    old.clone()
                }
            }
            () if same_score && (mode.increment || !dated) => {
                Held { data: new.data, ..old.clone() }
            }
            () if mode.increment || mode.force || !dated => new,
            () if new.as_of < old.as_of => old.clone(),
            () if same_score => Held { entry: old.entry.clone(), ..new },
            () => new,
        })
    }

    pub(super) fn count_event(&mut self, period: &Period, time: i64) {
        let season = self.seasons.iter_mut().find(|season| season.label == period.label);
        if let Some(season) = season.filter(|_| period.contains(time)) {
            season.last_event = season.last_event.max(Some(time));
        }
    }
}
