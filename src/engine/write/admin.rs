//! Creating a board, and changing its settings.

use super::writer::Writer;
use crate::engine::board::{Change, Side};
use crate::engine::schedule::{Cutoffs, Kind, Period, Settings};
use crate::error::{Error, Result};

impl Writer<'_> {
    /// Gives a plain or missing board its settings, or adds those that a created one lacks. Returns
    /// whether anything changed.
    pub fn create(&mut self, wanted: Settings) -> Result<bool> {
        let (held, configured) = (self.board.settings(), self.board.schedule().configured);
        wanted.check()?;
        // A deploy that leaves out one of the board's kinds is no conflict.
        let mut asked = wanted.clone();
        for kind in held.kinds().filter(|&kind| configured && kind != Kind::Total) {
            asked.keep.set(kind, held.keep.of(kind));
        }
        held.check_change(&asked, configured, self.board.entries() > 0)?;
        let settings = if configured { held.extended_by(&wanted)? } else { wanted };
        let differs = !configured || settings != *held;
        if differs {
            // A new window can raise a retention.
            if held.kinds().any(|kind| settings.keep.of(kind) > held.keep.of(kind)) {
                self.fix_cutoffs();
            }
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
        }
        settings.check()?;
        if !force {
            self.require_nothing_dropped(&settings)?;
        }
        self.fix_cutoffs();
        self.configure(settings);
        Ok(())
    }

    /// What the present settings have dropped or sealed stays so under more generous ones.
    pub(super) fn fix_cutoffs(&mut self) {
        for kind in self.board.settings().kinds().filter(|&kind| kind != Kind::Total) {
            let schedule = self.board.schedule();
            // Nothing is dropped before the first season is.
            let kept_from = Some(schedule.kept_from(kind, self.settled))
                .filter(|&from| kind != Kind::Season || from > 0);
            let cutoffs = Cutoffs {
                kept_from: kept_from.unwrap_or(i32::MIN),
                open_from: schedule.open_from(kind, self.settled),
            };
            if let Some(cutoffs) = schedule.raised_cutoffs(kind, cutoffs) {
                self.change(Change::Cutoffs(kind, cutoffs));
            }
        }
    }

    pub(super) fn require_nothing_dropped(&self, new: &Settings) -> Result<()> {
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

    pub(super) fn configure(&mut self, settings: Settings) {
        // Expired ids are freed a few at a time, and a wider window must not revive the rest.
        if settings.id_window_ms > self.board.settings().id_window_ms && self.board.ids().is_some()
        {
            self.change(Change::ExpireIds(self.ids_expired_at(self.settled)));
        }
        self.change(Change::Configure(settings.into()));
    }
}
