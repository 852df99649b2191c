//! Removing, hiding and moving members.

use super::Writer;
use super::change::Change;
use crate::engine::schedule::Period;
use crate::engine::value::time_of;
use crate::error::{Error, Result};
use crate::limits;

impl Writer<'_> {
    /// Each member is looked for in every period, so the limit is on the product.
    fn require_few(&self, members: &[&[u8]]) -> Result<()> {
        let most = (limits::LOOKUPS / self.board.ranking_count()).max(1);
        if members.len() > most {
            return Err(Error::TooMany("members at once for a board with so many periods", most));
        }
        Ok(())
    }

    /// Returns how many of `members` were on the board.
    pub fn remove(&mut self, members: &[&[u8]]) -> Result<u64> {
        self.require_few(members)?;
        let mut removed = 0;
        for &member in members {
            let entries = self.board.entries_of(member);
            if !entries.is_empty() {
                let is_kept =
                    |&(period, _): &(Period, _)| self.board.schedule().is_kept(period, self.now);
                removed += u64::from(entries.iter().any(is_kept));
                self.change(Change::Remove(member));
            }
        }
        Ok(removed)
    }

    /// Returns how many of `members` changed.
    pub fn set_hidden(&mut self, members: &[&[u8]], hide: bool) -> Result<u64> {
        self.require_few(members)?;
        if hide {
            self.board.require_room()?;
        }
        let mut changed = 0;
        for &member in members {
            if self.board.is_hidden(member) != hide {
                self.change(if hide { Change::Hide(member) } else { Change::Unhide(member) });
                changed += 1;
            }
        }
        Ok(changed)
    }

    /// Returns whether there was anything of `member` to move.
    pub fn move_member(&mut self, to: &mut Writer, member: &[u8]) -> Result<bool> {
        if self.board.is_void() {
            return Ok(false);
        }
        let is_new = to.board.is_void();
        let (here, now) = (self.board.schedule(), self.now);
        let there = if is_new { here } else { to.board.schedule() };
        let kinds_differ = !here.settings.kinds().eq(there.settings.kinds());
        if let Some(setting) = here
            .settings
            .ranking_difference(&there.settings)
            .or(kinds_differ.then_some("their kinds of period"))
        {
            return Err(Error::BoardsDiffer(setting));
        }
        to.board.require_room()?;

        let mut entries = self.board.entries_of(member);
        entries.retain(|&(period, _)| here.is_kept(period, now));
        let held = entries.len();
        let mut moves = Vec::new();
        for (from, words) in
            entries.into_iter().filter(|&(period, _)| here.takes_scores(period, now))
        {
            let period = match there.resolve(&here.pin(from), now) {
                Err(Error::NotKept(..)) => continue,
                Ok(period) if !there.takes_scores(period, now) => continue,
                other => other?,
            };
            if to.board.standing(period, member).is_some() {
                return Err(Error::AlreadyThere(there.label(period)[..].into()));
            }
            moves.push((from, period, words));
        }
        let hide = self.board.is_hidden(member) && !to.board.is_hidden(member);
        // Unhiding would put a banned member back into the sealed periods.
        let unhide = self.board.is_hidden(member) && moves.len() == held;
        if moves.is_empty() && !hide && !unhide {
            return Ok(false);
        }

        if is_new {
            self.board.schedule_changes().for_each(|change| to.change(change));
        }
        if hide {
            to.change(Change::Hide(member));
        }
        to.follow(self.stamp);
        for (from, period, words) in moves {
            let event = time_of(&words);
            self.change(Change::Take(from, member));
            to.change(Change::put(member, period, words));
            to.count_in_season(period, event);
        }
        if unhide {
            self.change(Change::Unhide(member));
        }
        Ok(true)
    }
}
