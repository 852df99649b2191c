//! Starting and ending seasons.

use super::writer::Writer;
use crate::engine::board::Change;
use crate::engine::schedule::Season;
use crate::engine::value::Time;
use crate::error::{Error, Result};
use crate::limits;

impl Writer<'_> {
    /// Starts a season at `at` or now, or moves the start of one that is still to come. With `until`,
    /// the season ends then, which may also be said of the current one while it runs.
    pub fn start_season(
        &mut self,
        name: &[u8],
        at: Option<Time>,
        until: Option<Time>,
    ) -> Result<()> {
        if !(1..=limits::SEASON_NAME_BYTES).contains(&name.len()) {
            return Err(Error::SeasonName);
        }
        self.board.schedule().require_seasons()?;
        let seasons = self.board.schedule().seasons();
        let index = seasons.place_of(name);
        let held = seasons.get(index);
        // `UNTIL` alone changes only the end. It must not start a scheduled season early.
        let scheduled = held.map(|held| held.start).filter(|&start| start > self.now);
        let start = self.season_start(name, at.or(until.and(scheduled)))?;
        let (old_start, old_end) = (held.map(|held| held.start), held.and_then(|held| held.end));
        let end = until.or(old_end);
        let last_event = held.and_then(|held| held.last_event);
        if end != old_end && old_end.is_some_and(|end| end <= self.now) {
            return Err(Error::SeasonOver(name.into()));
        } else if let Some(taken) =
            Some(start).max(last_event).filter(|&taken| end.is_some_and(|end| end <= taken))
        {
            return Err(Error::SeasonEndsTooEarly(taken.text()[..].into()));
        }
        if old_start != Some(start) {
            self.change(Change::Season(name, start));
        }
        if let Some(end) = until.filter(|_| end != old_end) {
            self.change(Change::SeasonEnd(index, end));
        }
        Ok(())
    }

    /// The start that the season is to have.
    fn season_start(&self, name: &[u8], at: Option<Time>) -> Result<Time> {
        let seasons = self.board.schedule().seasons();
        let (index, current) = (seasons.place_of(name), seasons.index_at(self.now));
        let held = seasons.get(index);
        if let Some(held) = held
            .filter(|held| index >= current && at.map_or(index == current, |at| at == held.start))
        {
            return Ok(held.start);
        } else if index <= current {
            return Err(Error::SeasonUsed(name.into()));
        }
        let taken_until = seasons.get(index - 1).map(Season::latest_time);
        let start = at.unwrap_or(taken_until.map_or(self.now, |until| until.next().max(self.now)));
        if let Some(until) = taken_until.filter(|&until| start <= until) {
            Err(Error::SeasonTooEarly(until.text()[..].into()))
        } else if !seasons.admits(name, start)
            || held.is_some_and(|held| held.last_event.is_some() && start > held.start)
        {
            Err(Error::SeasonTooLate)
        } else {
            Ok(start)
        }
    }
}
