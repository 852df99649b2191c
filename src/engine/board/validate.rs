//! Validating changes that come from outside: from a master, a file or a client.
//!
//! Changes that pass cannot fail, cannot leave a board that would not load, and cost no more than a
//! command within the limits.

use std::borrow::Cow;

use super::change::{Change, Floor};
use super::state::Board;
use crate::engine::schedule::{Kind, Period, Seasons, Settings};
use crate::engine::value::{Entry, Order, Payload, Time};
use crate::error::{Error, Result};
use crate::limits;

/// Some changes occur only in journals, such as a removal, and some only in snapshots, such as a floor.
#[derive(Clone, Copy, PartialEq)]
pub enum Origin {
    Journal,
    Snapshot,
}

fn is_name(name: &[u8]) -> bool {
    name.len() <= limits::NAME_BYTES
}

/// Whether some board could hold `entry`.
pub fn is_valid_entry(entry: &Entry) -> bool {
    Order::are_valid(&entry.words)
        && is_name(&entry.member)
        && Payload::parse(&entry.payload).is_some()
}

impl Board {
    /// Checks that all of `changes` can be applied in turn.
    pub(crate) fn validate<'a>(
        &self,
        origin: Origin,
        mut changes: impl Iterator<Item = Result<impl std::borrow::Borrow<Change<'a>>>>,
    ) -> Result<()> {
        self.require_room()?;
        let mut validator = Validator {
            board: self,
            origin,
            settings: Cow::Borrowed(self.settings()),
            configured: self.schedule().configured,
            new_seasons: Seasons::NONE,
            has_moved_season: false,
            has_entries: self.entries() > 0,
            lookups_per_member: self.lookups_per_member(),
            lookups: 0,
            forgotten_ids: 0,
            removed: 0,
            events: 0,
            is_reset: false,
        };
        changes.try_for_each(|change| match validator.admit(change?.borrow()) {
            true => Ok(()),
            false => Err(Error::Damaged("a change does not fit the board")),
        })
    }
}

/// A board, and as much of the changes so far as decides whether the next is valid.
struct Validator<'b> {
    board: &'b Board,
    origin: Origin,
    settings: Cow<'b, Settings>,
    configured: bool,
    new_seasons: Seasons,
    has_moved_season: bool,
    has_entries: bool,
    lookups_per_member: usize,
    lookups: usize,
    forgotten_ids: usize,
    removed: u64,
    events: usize,
    /// Whether nothing of `board` is left.
    is_reset: bool,
}

impl Validator<'_> {
    fn admit(&mut self, change: &Change) -> bool {
        let is_journal = self.origin == Origin::Journal;
        match *change {
            Change::Put(period, ref entry) | Change::Rescore(period, ref entry) => {
                is_valid_entry(entry) && self.add(period, &entry.words)
            }
            Change::Leaf(period, leaf) => {
                leaf.entries().next().is_some_and(|first| self.add(period, &first.words))
            }
            Change::Floor(period, ref floor) => !is_journal && self.add_floor(period, floor),
            Change::RemoveFrom(period, _) | Change::EraseFloor(period) => {
                is_journal && self.has(period)
            }
            Change::Drop(first, last) => {
                is_journal && first <= last && (first == Period::TOTAL || self.has(first))
            }
            Change::RemoveRange(period, _, count) => {
                self.removed += u64::from(count);
                is_journal && self.has(period) && self.removed <= limits::RANGE_REMOVALS
            }
            Change::Reset => is_journal && self.reset(),
            Change::Moved(period, member, ref old) => {
                let fits = old.as_ref().is_none_or(|words| self.settings.order.admits(words));
                self.has_entries = true;
                let is_copied = self.settings.bucket.as_ref().is_some_and(|own| own.is_receiving());
                (!is_journal || is_copied)
                    && is_name(member)
                    && fits
                    && self.has(period)
                    && self.settings.has_movement_in(period.kind)
            }
            Change::MovementSince(_) => self.settings.movement.is_some(),
            Change::Announce(_) => {
                self.events += 1;
                is_journal && self.events <= limits::BATCH
            }
            Change::Hide(member) if !is_journal => is_name(member) && !self.has_entries,
            Change::Remove(member) | Change::Hide(member) | Change::Unhide(member) => {
                let is_first = self.lookups == 0;
                self.lookups += self.lookups_per_member;
                is_journal && is_name(member) && (is_first || self.lookups <= limits::LOOKUPS)
            }
            Change::ForgetIds(count) => {
                self.forgotten_ids += count as usize;
                is_journal && self.forgotten_ids <= limits::BATCH
            }
            Change::Configure(ref settings) => settings.is_valid() && self.configure(settings),
            Change::Season(name, start) => {
                self.settings.has(Kind::Season) && self.start_season(name, start)
            }
            Change::SeasonEvent(index, time) | Change::SeasonEnd(index, time) => {
                self.has(Period { kind: Kind::Season, index }) && time.is_valid()
            }
            Change::Cutoffs(kind, _) => kind != Kind::Total && self.settings.has(kind),
            Change::Offset(source, _) => is_name(source),
            Change::RememberId(_, time)
            | Change::ExpireIds(time)
            | Change::Stamp(time)
            | Change::Announced(time) => time.is_valid(),
            Change::Condition(_) => !is_journal,
        }
    }

    fn has(&self, period: Period) -> bool {
        let schedule = self.board.schedule();
        let seasons = schedule.seasons().all().len() + self.new_seasons.all().len();
        // Asking the calendar takes longer than the rest of a replayed write.
        schedule.is_cached(period) && matches!(self.settings, Cow::Borrowed(_))
            || self.settings.has_period(period, seasons)
    }

    fn add(&mut self, period: Period, words: &[u64]) -> bool {
        self.has_entries = true;
        self.lookups_per_member += 1;
        self.has(period) && words.len() == self.settings.order.words()
    }

    /// A floor follows every ranked entry of its period.
    fn add_floor(&mut self, period: Period, floor: &Floor) -> bool {
        let key = Entry::new(floor.words.clone(), floor.member.as_deref().unwrap_or_default());
        let ranked = self.board.ranking(period);
        let follows = |last: Entry| match floor.member {
            Some(_) => last < key,
            None => last.words <= key.words,
        };
        self.settings.cap.is_some()
            && is_valid_entry(&key)
            && self.add(period, &key.words)
            && ranked.and_then(|ranked| ranked.at(ranked.len() - 1)).is_none_or(follows)
    }

    fn reset(&mut self) -> bool {
        (self.settings, self.configured, self.has_entries) =
            (Cow::Owned(Settings::PLAIN), false, false);
        !std::mem::replace(&mut self.is_reset, true)
    }

    fn configure(&mut self, new: &Settings) -> bool {
        let old = std::mem::replace(&mut self.settings, Cow::Owned(new.clone()));
        let was_configured = std::mem::replace(&mut self.configured, true);
        // Seasons are judged by those of `board`, which a reset has removed.
        !(self.is_reset && new.has(Kind::Season))
            && old.check_change(new, was_configured, self.has_entries).is_ok()
    }

    /// One write either moves one season, or adds some.
    fn start_season(&mut self, name: &[u8], start: Time) -> bool {
        let (held, new) = (self.board.schedule().seasons(), &mut self.new_seasons);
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
