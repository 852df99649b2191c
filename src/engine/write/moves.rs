//! Moving a member to another board.

use super::scope::Force;
use super::writer::{Creation, Writer};
use crate::engine::board::{Change, Side};
use crate::engine::schedule::{Period, PeriodArg, Schedule};
use crate::engine::stored::schedule_changes;
use crate::error::{Error, Result};

impl Writer<'_> {
    /// Moves the member's entries, or that of one period, to the board of `to`. Returns whether there
    /// was anything to move.
    pub fn move_member(
        &mut self,
        to: &mut Writer,
        member: &[u8],
        only: Option<&PeriodArg>,
    ) -> Result<bool> {
        if self.board.is_void() {
            return Ok(false);
        }
        self.board.require_own(member)?;
        to.board.require_own(member)?;
        let (here, is_new) = (self.board.schedule(), to.board.is_void());
        // A missing destination is created like the source.
        let there = if is_new { here } else { to.board.schedule() };
        if is_new && here.settings.bucket.is_some() {
            let Creation::Refused(error) = to.creation else { return Err(Error::NoSuchBoard) };
            return Err(Error::clone(error));
        }
        let kinds_differ = only.is_none() && !here.settings.kinds().eq(there.settings.kinds());
        let difference = here.settings.ranking_difference(&there.settings);
        if let Some(setting) = difference.or(kinds_differ.then_some("their kinds of period")) {
            return Err(Error::BoardsDiffer(setting));
        }

        let held = self.kept_periods_of(member);
        let routes = match only {
            None => self.open_routes(&held, there)?,
            Some(arg) => {
                let from = here.resolve(arg, self.now)?;
                let into = there.resolve(&here.pin(from), self.now)?;
                self.require_writable(from, Force::No, None)?;
                if !is_new {
                    to.require_writable(into, Force::No, None)?;
                }
                held.contains(&from).then_some((from, into)).into_iter().collect()
            }
        };

        let is_hidden = self.board.side_of(member) == Side::Hidden;
        let is_hidden_there = to.board.side_of(member) == Side::Hidden;
        let (mut moves, mut bytes) = (Vec::with_capacity(routes.len()), 0);
        for (from, into) in routes {
            let entry = self.board.copy_entry(from, member).expect("the member is in the period");
            bytes += member.len() + entry.payload.len();
            Self::require_few_bytes(bytes, 1)?;
            let label = || there.label(into)[..].into();
            if to.board.standing(into, member).is_some() {
                return Err(Error::AlreadyThere(label()));
            } else if !is_hidden && !is_hidden_there && to.board.cap_would_drop(into, &entry) {
                return Err(Error::BelowCap(label()));
            }
            moves.push((from, into, entry));
        }
        let hide = is_hidden && !is_hidden_there;
        // While any entry stays behind, unhiding would give a banned member a rank there.
        let unhide = is_hidden && moves.len() == held.len();
        if moves.is_empty() && !hide && !unhide {
            return Ok(false);
        } else if !(here.configured && *to.creation == Creation::OnlyWithSettings) {
            to.require_growth()?;
        }

        if is_new {
            schedule_changes(self.board).for_each(|change| to.change(change));
            to.tend_periods();
        }
        if hide {
            to.change(Change::Hide(member));
        }
        to.follow(self.stamp);
        for (from, into, entry) in moves {
            let event = entry.time();
            self.change(Change::RemoveFrom(from, member));
            to.change(Change::Put(into, entry));
            to.count_in_season(into, event);
        }
        if unhide {
            self.change(Change::Unhide(member));
        }
        Ok(true)
    }

    /// Each of `periods` that takes scores on both boards, with its counterpart on the other.
    fn open_routes(&self, periods: &[Period], there: &Schedule) -> Result<Vec<(Period, Period)>> {
        let (here, mut routes) = (self.board.schedule(), Vec::new());
        for &from in periods.iter().filter(|&&period| here.takes_scores(period, self.now)) {
            // No argument can name a minute, and every board has the same ones.
            let into = if from.kind.is_named() {
                there.resolve(&here.pin(from), self.now)
            } else {
                Ok(from)
            };
            match into {
                Ok(into) if there.takes_scores(into, self.now) => routes.push((from, into)),
                Ok(_) | Err(Error::NotKept(..)) => {}
                Err(error) => return Err(error),
            }
        }
        Ok(routes)
    }
}
