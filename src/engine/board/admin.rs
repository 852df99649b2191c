//! Settings and seasons.

use super::Writer;
use super::change::Change;
use crate::engine::schedule::{Kind, Marks, Season, Settings};
use crate::engine::value::Time;
use crate::error::{Error, Result};
use crate::limits;

impl Writer<'_> {
    /// Returns false, and changes nothing, if the board has settings already.
    pub fn create(&mut self, settings: Settings) -> Result<bool> {
        let held = self.board.settings();
        if settings.kinds().next().is_none() {
            return Err(Error::NoKinds);
        } else if self.board.schedule().configured {
            return held
                .fixed_difference(&settings)
                .map_or(Ok(false), |setting| Err(Error::FixedSetting(setting)));
        } else if self.board.entries() > 0 && held.order != settings.order {
            return Err(Error::CannotAdopt("another ORDER"));
        } else if self.board.entries() > 0 && !settings.has(Kind::Total) {
            return Err(Error::CannotAdopt("NOTOTAL"));
        }
        self.change(Change::Configure(settings.into()));
        Ok(true)
    }

    /// `settings` differ from the board's only in what may change.
    pub fn alter(&mut self, settings: Settings) -> Result<()> {
        let schedule = self.board.schedule();
        if self.board.is_void() {
            return Err(Error::NoSuchBoard);
        } else if schedule.configured && schedule.settings == settings {
            return Ok(());
        }
        // What the old settings have dropped or sealed stays so under more generous ones.
        let marks = |kind| Marks {
            // Nothing is dropped before the first season is.
            kept_from: Some(schedule.kept_from(kind, self.now))
                .filter(|&from| kind != Kind::Season || from > 0)
                .unwrap_or(i32::MIN),
            open_from: schedule.open_from(kind, self.now),
        };
        let kinds = schedule.settings.kinds().filter(|&kind| kind != Kind::Total);
        for (kind, marks) in kinds.map(|kind| (kind, marks(kind))).collect::<Vec<_>>() {
            self.mark(kind, marks);
        }
        self.change(Change::Configure(settings.into()));
        Ok(())
    }

    /// Starts a season at `at` or now, or moves the start of one that is still to come.
    pub fn start_season(&mut self, name: &[u8], at: Option<Time>) -> Result<()> {
        if !(1..=limits::SEASON_NAME_BYTES).contains(&name.len()) {
            return Err(Error::SeasonName);
        } else if !self.board.settings().has(Kind::Season) {
            return Err(Error::NoSuchKind(Kind::Season));
        }
        let seasons = &self.board.schedule().seasons;
        let (index, current) = (seasons.place_of(name), seasons.index_at(self.now));
        if index == current && at.is_none() {
            return Ok(());
        } else if index <= current {
            return Err(Error::SeasonUsed(name.into()));
        }

        let reach = seasons.get(index - 1).map(Season::reach);
        let start = at.unwrap_or(reach.map_or(self.now, |reach| reach.next().max(self.now)));
        let held = seasons.get(index);
        if let Some(reach) = reach.filter(|&reach| start <= reach) {
            return Err(Error::SeasonTooEarly(reach.text()[..].into()));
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
