//! Applying changes. Nothing here can fail, and nothing here knows the time.

use std::mem::{replace, take};

use super::change::{Change, Placing};
use super::check::parse_leaf;
use super::{Board, Extras};
use crate::engine::Trash;
use crate::engine::ranking::{Ranking, Spot};
use crate::engine::schedule::Period;
use crate::engine::value::{Entry, Words};

impl Board {
    /// Applies a change that has passed its check, or that a writer has made.
    pub(super) fn apply(&mut self, change: &Change, trash: &mut Trash) {
        match *change {
            Change::Put(member, ref placings) => {
                for Placing(period, words) in placings {
                    self.set(*period, &Entry::new(Words::from_slice(words), member), trash);
                }
            }
            Change::Leaf(period, bytes) => {
                let leaf = parse_leaf(self.settings().order, bytes).expect("a checked change");
                leaf.entries().for_each(|entry| self.set(period, &entry, trash));
            }
            Change::Take(period, member) => {
                self.edit(period, self.is_hidden(member), |ranking| ranking.take(member, trash));
            }
            Change::Remove(member) => {
                for (period, _) in self.entries_of(member) {
                    self.apply(&Change::Take(period, member), trash);
                }
            }
            Change::Hide(member) => self.set_hidden(member, true, trash),
            Change::Unhide(member) => self.set_hidden(member, false, trash),
            Change::Floor(period, ref entry) => {
                self.raise_floor(period, entry.clone().into_owned());
                self.enforce_cap(period, trash);
            }
            Change::Drop(period) => {
                let sides = [false, true].map(|hidden| self.edit(period, hidden, take));
                if !sides.iter().all(Ranking::is_empty) {
                    trash.push(Box::new(sides));
                }
                let extras = self.extras();
                extras.name_bytes -=
                    extras.floors.remove(&period).map_or(0, |floor| floor.member.len());
            }
            Change::Configure(ref settings) => {
                self.extras().schedule.configure((**settings).clone());
                self.cut_to_cap(trash);
            }
            Change::Season(name, start) => self.extras().schedule.seasons.start(name, start),
            Change::Counted(season, time) => {
                self.extras().schedule.seasons.count_event(season, time)
            }
            Change::Mark(kind, marks) => {
                let held = &mut self.extras().schedule.marks[kind as usize];
                *held = held.max(marks);
            }
            Change::Remember(ref id) => _ = self.extras().ids.set(id, trash),
            Change::Forget(count) => {
                let ids = &mut self.extras().ids;
                for _ in 0..ids.len().min(count.into()) {
                    ids.remove(ids.spot_at(0), trash);
                }
            }
            Change::Offset(source, offset) => {
                let extras = self.extras();
                extras.name_bytes -= extras.offsets.remove(source).map_or(0, |_| source.len());
                if let Some(offset) = offset {
                    extras.offsets.insert(source.into(), offset);
                    extras.name_bytes += source.len();
                }
            }
            Change::Stamp(time) => self.stamp = self.stamp.max(time),
            Change::Importing(checksum) => self.extras().importing = checksum,
        }
    }

    fn extras(&mut self) -> &mut Extras {
        self.extras.get_or_insert_default()
    }

    /// Makes a board that no longer needs its extras as small and fast as one that never did.
    pub(super) fn shed_extras(&mut self) {
        self.extras.take_if(|extras| extras.is_void());
    }

    pub(super) fn edit<T>(
        &mut self,
        period: Period,
        hidden: bool,
        edit: impl FnOnce(&mut Ranking) -> T,
    ) -> T {
        match period {
            _ if hidden => self.extras().concealed.edit(period, edit),
            Period::TOTAL => edit(&mut self.total),
            _ => self.extras().ranked.edit(period, edit),
        }
    }

    fn set(&mut self, period: Period, entry: &Entry, trash: &mut Trash) {
        let hidden = self.is_hidden(&entry.member);
        let old = self.find(period, &entry.member, hidden).map(|(_, spot)| spot);
        self.put(period, hidden, old, entry, trash);
    }

    /// Applies a [`Change::Put`] for a caller who has found the member's present entry. Returns how
    /// many entries precede the new one, or `None` if the cap has dropped it.
    pub(super) fn put(
        &mut self,
        period: Period,
        hidden: bool,
        old: Option<Spot>,
        entry: &Entry,
        trash: &mut Trash,
    ) -> Option<u64> {
        let position = self.edit(period, hidden, |ranking| ranking.put(old, entry, trash));
        if hidden || self.settings().cap.is_none() {
            return Some(position);
        }
        self.enforce_cap(period, trash);
        self.ranking(period).is_some_and(|ranking| position < ranking.len()).then_some(position)
    }

    /// Drops what lies beyond the cap, or is no better than something dropped before. Without the
    /// second rule, an entry could hold a rank that a dropped one deserves.
    fn enforce_cap(&mut self, period: Period, trash: &mut Trash) {
        let (Some(cap), Some(ranking)) = (self.settings().cap, self.ranking(period)) else {
            return;
        };
        let above_floor =
            self.floor(period).map_or(ranking.len(), |floor| ranking.count_before(floor));
        let keep = above_floor.min(cap);
        let Some(best_dropped) = ranking.at(keep).map(Entry::into_owned) else {
            return;
        };
        self.raise_floor(period, best_dropped);
        self.edit(period, false, |ranking| {
            while ranking.len() > keep {
                ranking.remove(ranking.spot_at(ranking.len() - 1), trash);
            }
        });
    }

    /// Caps a plain board. Copying the entries that stay is quicker than removing all the others.
    fn cut_to_cap(&mut self, trash: &mut Trash) {
        if let Some(cap) = self.settings().cap
            && let Some(best_dropped) = self.total.at(cap).map(Entry::into_owned)
        {
            let kept = self.total.first(cap);
            trash.push(Box::new(replace(&mut self.total, kept)));
            self.raise_floor(Period::TOTAL, best_dropped);
        }
    }

    fn raise_floor(&mut self, period: Period, dropped: Entry<'static>) {
        if self.floor(period).is_none_or(|floor| dropped < *floor) {
            let extras = self.extras();
            extras.name_bytes += dropped.member.len();
            extras.name_bytes -=
                extras.floors.insert(period, dropped).map_or(0, |old| old.member.len());
        }
    }

    fn set_hidden(&mut self, member: &[u8], hide: bool, trash: &mut Trash) {
        if self.is_hidden(member) == hide {
            return;
        }
        let entries = self.entries_of(member);
        if hide {
            self.extras().hidden.put(None, &Entry::new(Words::new(), member), trash);
        } else {
            self.extras().hidden.take(member, trash);
        }
        for (period, words) in entries {
            self.edit(period, !hide, |ranking| ranking.take(member, trash));
            self.put(period, hide, None, &Entry::new(words, member), trash);
        }
    }
}
