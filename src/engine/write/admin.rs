//! Settings and seasons.

use super::writer::Writer;
use crate::engine::board::{Change, Side};
use crate::engine::schedule::{Cutoffs, Kind, Period, Season, Settings};
use crate::engine::value::Time;
use crate::error::{Error, Result};
use crate::limits;

impl Writer<'_> {
    /// Gives a plain or missing board its settings, or adds those that a created one lacks. Returns
    /// whether anything changed.
    pub fn create(&mut self, wanted: Settings) -> Result<bool> {
        let (held, configured) = (self.board.settings(), self.board.schedule().configured);
        if wanted.kinds().next().is_none() {
            return Err(Error::NoKinds);
        }
        // A deploy that leaves out one of the board's kinds is no conflict.
        let asked = if configured { wanted.extended_by(held) } else { wanted };
        held.check_change(&asked, configured, self.board.entries() > 0)?;
        let settings = if configured { held.extended_by(&asked) } else { asked };
        let differs = !configured || settings != *held;
        if differs {
            self.configure(settings);
        }
        Ok(differs)
    }

    /// `settings` differ from the board's only in what may change.
    pub fn alter(&mut self, settings: Settings, force: bool) -> Result<()> {
        let schedule = self.board.schedule();
        if self.board.is_void() {
            return Err(Error::NoSuchBoard);
        } else if schedule.configured && schedule.settings == settings {
            return Ok(());
        } else if !force {
            self.require_nothing_dropped(&settings)?;
        }
        // What the old settings have dropped or sealed stays so under more generous ones.
        let cutoffs = |kind| Cutoffs {
            // Nothing is dropped before the first season is.
            kept_from: Some(schedule.kept_from(kind, self.settled))
                .filter(|&from| kind != Kind::Season || from > 0)
                .unwrap_or(i32::MIN),
            open_from: schedule.open_from(kind, self.settled),
        };
        let kinds = schedule.settings.kinds().filter(|&kind| kind != Kind::Total);
        for (kind, cutoffs) in kinds.map(|kind| (kind, cutoffs(kind))).collect::<Vec<_>>() {
            self.raise_cutoffs(kind, cutoffs);
        }
        self.configure(settings);
        Ok(())
    }

    fn require_nothing_dropped(&self, new: &Settings) -> Result<()> {
        let schedule = self.board.schedule();
        for kind in schedule.settings.kinds() {
            let oldest = Period { kind, index: schedule.kept_from(kind, self.settled) };
            let current = schedule.period_at(kind, self.settled);
            let dropped =
                oldest..Period { index: current.index + 1 - new.keep.of(kind) as i32, kind };
            let rankings =
                [Side::Ranked, Side::Hidden].into_iter().flat_map(|side| self.board.rankings(side));
            if let Some(period) =
                rankings.map(|(period, _)| period).filter(|period| dropped.contains(period)).max()
            {
                return Err(Error::WouldDrop(schedule.label(period)[..].into()));
            }
        }
        Ok(())
    }

    fn configure(&mut self, settings: Settings) {
        // Expired ids are freed a few at a time, and a wider window must not revive the rest.
        if settings.id_window_ms > self.board.settings().id_window_ms && self.board.ids().is_some()
        {
            self.change(Change::ExpireIds(self.ids_expired_at(self.settled)));
        }
        self.change(Change::Configure(settings.into()));
    }

    /// Starts a season at `at` or now, or moves the start of one that is still to come.
    pub fn start_season(&mut self, name: &[u8], at: Option<Time>) -> Result<()> {
        if !(1..=limits::SEASON_NAME_BYTES).contains(&name.len()) {
            return Err(Error::SeasonName);
        }
        self.board.schedule().require_seasons()?;
        let seasons = self.board.schedule().seasons();
        let (index, current) = (seasons.place_of(name), seasons.index_at(self.now));
        if index == current && at.is_none() {
            return Ok(());
        } else if index <= current {
            return Err(Error::SeasonUsed(name.into()));
        }

        let taken_until = seasons.get(index - 1).map(Season::latest_time);
        let start = at.unwrap_or(taken_until.map_or(self.now, |until| until.next().max(self.now)));
        let held = seasons.get(index);
        if let Some(until) = taken_until.filter(|&until| start <= until) {
            return Err(Error::SeasonTooEarly(until.text()[..].into()));
        } else if held.is_some_and(|held| held.start == start) {
            return Ok(());
        } else if !seasons.admits(name, start)
            || held.is_some_and(|held| held.last_event.is_some() && start > held.start)
        {
            return Err(Error::SeasonTooLate);
        }
        self.change(Change::Season(name, start));
        Ok(())
    }
}
