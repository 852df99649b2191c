//! One period or window of a board, as a read sees it.

use super::side::Side;
use super::state::{Board, Standing};
use crate::engine::ranking::Ranking;
use crate::engine::schedule::{Kind, Period, PeriodArg, Window};
use crate::engine::tracking::{DenseRanks, Past, RollingWindow, fold_steps};
use crate::engine::value::{Entry, Time};
use crate::error::{Error, Result};

#[derive(Clone, Copy)]
pub struct View<'a> {
    pub board: &'a Board,
    /// `None` if there are no ranked entries.
    pub ranking: Option<&'a Ranking>,
    /// For a window, its last step.
    period: Period,
    window: Option<Window>,
}

const BUILDING: Error =
    Error::TryAgain("the board is still building that window or its dense ranks");

impl Board {
    /// What `arg` means at the time that `now` gives.
    #[inline(always)]
    pub fn view(&self, arg: &PeriodArg, now: impl FnOnce() -> Time) -> Result<View<'_>> {
        match *arg {
            // The total is the same at any time, so the clock need not be read.
            PeriodArg::Default if self.settings().has(Kind::Total) => {
                Ok(self.view_of(Period::TOTAL))
            }
            _ => self.view_at(arg, now()),
        }
    }

    #[inline(never)]
    fn view_at(&self, arg: &PeriodArg, now: Time) -> Result<View<'_>> {
        match *arg {
            PeriodArg::Window(window) => self.view_of_window(window, now),
            _ => Ok(self.view_of(self.schedule().resolve(arg, now)?)),
        }
    }

    #[inline]
    pub fn view_of(&self, period: Period) -> View<'_> {
        View { board: self, ranking: self.ranking(period), period, window: None }
    }

    #[inline(always)]
    fn rolling(&self, window: Window) -> Result<&RollingWindow> {
        let windows = self.trackers().map_or(&[][..], |trackers| &trackers.windows);
        let rolling = windows.iter().find(|rolling| rolling.window == window);
        rolling.ok_or_else(|| Error::NoSuchWindow(window.to_string().into()))
    }

    #[inline(always)]
    fn view_of_window(&self, window: Window, now: Time) -> Result<View<'_>> {
        let period = self.schedule().period_at(window.step, now);
        let Some(ranking) = self.rolling(window)?.at(period.index) else { return Err(BUILDING) };
        let ranking = Some(ranking).filter(|ranking| !ranking.is_empty());
        Ok(View { board: self, ranking, period, window: Some(window) })
    }

    /// Each window, in the order of the setting.
    pub fn window_views(&self, now: Time) -> Result<Vec<View<'_>>> {
        self.settings().windows.iter().map(|&window| self.view_of_window(window, now)).collect()
    }
}

impl<'a> View<'a> {
    /// `None` for a window.
    pub fn period(&self) -> Option<Period> {
        self.window.is_none().then_some(self.period)
    }

    /// Tells it from any other period or window of the board, and a window from itself a step later.
    pub fn id(&self) -> (Period, Option<Window>) {
        (self.period, self.window)
    }

    pub fn label(&self) -> Vec<u8> {
        self.window.map_or_else(|| self.board.schedule().label(self.period), Window::label)
    }

    /// A name that means the same on any board of this calendar. That of a period means the same at
    /// any time too, but a window has no past, so its name rolls on.
    pub fn pin(&self) -> PeriodArg {
        self.window.map_or_else(|| self.board.schedule().pin(self.period), PeriodArg::Window)
    }

    /// The entry of a hidden member.
    pub fn hidden_entry(&self, member: &[u8]) -> Option<Entry<'a>> {
        let Some(window) = self.window else {
            return self.board.hidden_entry(self.period, member);
        };
        (self.board.side_of(member) == Side::Hidden).then_some(())?;
        let (steps, range) =
            (self.board.steps(window, Side::Hidden), window.steps_to(self.period.index));
        let entries = steps.entries(range.start, range.end - 1, member).map(|(_, entry)| entry);
        fold_steps(window, steps.settings, member, entries).map(Entry::into_owned)
    }

    /// Whether entries that a cap has dropped may precede `key`, so that its rank is unknown.
    pub fn is_below_floor(&self, key: &Entry) -> bool {
        self.board.is_below_floor(self.period, key)
    }

    /// With `shared`, equal scores share the best of their ranks.
    pub fn standing(&self, member: &[u8], shared: bool) -> Option<Standing> {
        let Some((ranking, spot)) =
            self.ranking.and_then(|ranking| Some((ranking, ranking.find(member)?)))
        else {
            return self
                .hidden_entry(member)
                .map(|entry| Standing { rank: None, words: entry.words });
        };
        let ahead = if shared {
            ranking.count_before(&ranking.entry(spot).tie_start())
        } else {
            ranking.position(spot)
        };
        Some(Standing { rank: Some(ahead + 1), words: ranking.words(spot) })
    }

    pub fn dense_ranks(&self) -> Result<DenseRanks<'a>> {
        let scores = self.board.trackers().and_then(|trackers| trackers.distinct_scores.as_ref());
        let scores = scores.ok_or(Error::NotDense)?;
        match self.window {
            Some(window) => {
                self.board.rolling(window)?.dense_ranks(self.period.index).ok_or(BUILDING)
            }
            None => scores.ranks(self.period).ok_or(BUILDING),
        }
    }

    /// The ranking as it was when the hour, day or week of `now` began.
    pub fn past(&self, now: Time) -> Result<Past<'a>> {
        let settings = self.board.settings();
        let kind = settings.movement.ok_or(Error::NoMovement)?;
        if self.window.is_some() || !settings.has_movement_in(self.period.kind) {
            return Err(Error::NoMovementIn(kind.name()));
        }
        let current = self.board.schedule().period_at(kind, now).index;
        let movement = self.board.movement().filter(|movement| movement.since >= current);
        Ok(Past::new(self.ranking, movement, self.period))
    }
}
