//! The check that makes untrusted changes safe to apply: they cannot fail, cannot leave a board that
//! would not load, and cost no more than a command within the limits.

use std::borrow::Cow;

use super::Board;
use super::change::{Change, Placing};
use super::delivery::ID_KEY_BYTES;
use crate::engine::ranking::CheckedLeaf;
use crate::engine::schedule::{Kind, Period, Seasons, Settings};
use crate::engine::value::{Order, Time};
use crate::error::{Error, Result};
use crate::limits;

/// Each takes only the changes that it is made of.
#[derive(Clone, Copy, PartialEq)]
pub enum Origin {
    Journal,
    Snapshot,
}

fn is_name(name: &[u8]) -> bool {
    name.len() <= limits::NAME_BYTES
}

pub fn parse_leaf(order: Order, bytes: &[u8]) -> Result<CheckedLeaf<'_>> {
    CheckedLeaf::parse(bytes, |entry| order.admits(&entry.words) && is_name(&entry.member))
        .ok_or(Error::Damaged("a leaf is unsound"))
}

/// A board, and as much of the changes so far as decides whether the next is valid.
pub struct Rehearsal<'b> {
    board: &'b Board,
    origin: Origin,
    settings: Cow<'b, Settings>,
    configured: bool,
    new_seasons: Seasons,
    has_moved_season: bool,
    has_entries: bool,
    rankings: usize,
    lookups: usize,
    forgotten: usize,
}

impl<'b> Rehearsal<'b> {
    pub fn new(board: &'b Board, origin: Origin) -> Self {
        Self {
            board,
            origin,
            settings: Cow::Borrowed(board.settings()),
            configured: board.schedule().configured,
            new_seasons: Seasons::NONE,
            has_moved_season: false,
            has_entries: board.entries() > 0,
            rankings: board.ranking_count(),
            lookups: 0,
            forgotten: 0,
        }
    }

    pub fn admit(&mut self, change: &Change) -> Result<()> {
        let (order, is_journal) = (self.settings.order, self.origin == Origin::Journal);
        let valid = match *change {
            Change::Put(member, ref placings) => {
                self.add_entries(placings.len())?;
                let is_valid =
                    |Placing(period, words): &Placing| self.has(*period) && order.admits(words);
                is_name(member)
                    && placings.len() <= Kind::ALL.len()
                    && placings.iter().all(is_valid)
            }
            Change::Leaf(period, bytes) => {
                self.add_entries(1)?;
                parse_leaf(order, bytes).map(|_| !is_journal && self.has(period))?
            }
            Change::Floor(period, ref floor) => {
                self.has_entries = true;
                let is_valid =
                    self.has(period) && order.admits(&floor.words) && is_name(&floor.member);
                let drops_nothing = || {
                    self.board
                        .ranking(period)
                        .is_none_or(|held| held.count_before(floor) == held.len())
                };
                !is_journal && self.settings.cap.is_some() && is_valid && drops_nothing()
            }
            Change::Take(period, _) | Change::Drop(period) => is_journal && self.has(period),
            Change::Hide(member) if !is_journal => is_name(member) && !self.has_entries,
            Change::Remove(member) | Change::Hide(member) | Change::Unhide(member) => {
                let is_first = self.lookups == 0;
                self.lookups += self.rankings;
                is_journal && is_name(member) && (is_first || self.lookups <= limits::LOOKUPS)
            }
            Change::Forget(count) => {
                self.forgotten += count as usize;
                is_journal && self.forgotten <= limits::BATCH
            }
            Change::Configure(ref settings) => settings.is_valid() && self.configure(settings),
            Change::Season(name, start) => {
                self.settings.has(Kind::Season) && self.start_season(name, start)
            }
            Change::Counted(index, time) => {
                self.has(Period { kind: Kind::Season, index }) && time.is_valid()
            }
            Change::Mark(kind, _) => kind != Kind::Total && self.settings.has(kind),
            Change::Remember(ref id) => {
                id.words.len() == 1 && id.time().is_valid() && id.member.len() <= ID_KEY_BYTES
            }
            Change::Offset(source, _) => is_name(source),
            Change::Stamp(time) => time.is_valid(),
            Change::Importing(_) => !is_journal,
        };
        valid.then_some(()).ok_or(Error::Damaged("a change does not fit the board"))
    }

    fn has(&self, period: Period) -> bool {
        let seasons = self.board.schedule().seasons.all().len() + self.new_seasons.all().len();
        self.settings.has_period(period, seasons)
    }

    fn add_entries(&mut self, periods: usize) -> Result<()> {
        self.has_entries = true;
        self.rankings += periods;
        self.board.require_room()
    }

    fn configure(&mut self, new: &Settings) -> bool {
        let old = std::mem::replace(&mut self.settings, Cow::Owned(new.clone()));
        let keeps_kinds = old.kinds().all(|kind| new.has(kind));
        if std::mem::replace(&mut self.configured, true) {
            keeps_kinds && old.fixed_difference(new).is_none()
        } else {
            !self.has_entries || keeps_kinds && old.order == new.order
        }
    }

    /// One write either moves one season, or adds some.
    fn start_season(&mut self, name: &[u8], start: Time) -> bool {
        let (held, new) = (&self.board.schedule().seasons, &mut self.new_seasons);
        let moves = held.index_of(name).is_some();
        let valid = !std::mem::replace(&mut self.has_moved_season, moves)
            && held.admits(name, start)
            && if moves {
                new.all().is_empty()
            } else {
                new.index_of(name).is_none() && new.admits(name, start)
            };
        if valid && !moves {
            new.start(name, start);
        }
        valid
    }
}
