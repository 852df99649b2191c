//! Applying changes. Nothing here can fail, and nothing here knows the time.

use std::mem::take;

use super::change::{Change, Floor};
use super::state::{Board, Extras, Side, Source};
use crate::engine::Trash;
use crate::engine::ranking::{CheckedLeaf, Ranking, Spot};
use crate::engine::schedule::Period;
use crate::engine::value::{Entry, Time, Words};

impl Board {
    /// Applies a change that has been validated, or that a writer has made.
    pub(crate) fn apply(&mut self, change: &Change, trash: &mut Trash) {
        match *change {
            Change::Put(period, ref entry) => self.set(period, entry, trash),
            Change::Leaf(period, leaf) => self.set_all(period, leaf, trash),
            Change::RemoveFrom(period, member) => self.remove(period, member, trash),
            Change::Remove(member) => {
                for period in self.periods_of(member) {
                    self.remove(period, member, trash);
                }
            }
            Change::Hide(member) => self.move_to_side(member, Side::Hidden, trash),
            Change::Unhide(member) => self.move_to_side(member, Side::Ranked, trash),
            Change::Floor(period, ref floor) => {
                self.set_floor(period, floor.clone());
                self.enforce_floor(period, trash);
            }
            Change::EraseFloor(period) => {
                if let Some(floor) = self.floor(period) {
                    self.set_floor(period, Floor { words: floor.words.clone(), member: None });
                }
            }
            Change::Drop(first, last) => self.drop_periods(first, last, trash),
            Change::Configure(ref settings) => {
                let extras = self.extras_mut();
                extras.schedule.configure((**settings).clone());
                extras.no_upkeep_during = Default::default();
                if let Some(cap) = settings.cap {
                    self.enforce_cap(Period::TOTAL, cap, trash);
                }
            }
            Change::Season(name, start) => {
                let extras = self.extras_mut();
                extras.schedule.start_season(name, start);
                extras.no_upkeep_during = Default::default();
            }
            Change::SeasonEvent(index, time) => self.extras_mut().schedule.count_event(index, time),
            Change::Cutoffs(kind, cutoffs) => {
                self.extras_mut().schedule.raise_cutoffs(kind, cutoffs)
            }
            Change::RememberId(id, arrival) => {
                let key = Entry::new(Words::from_slice(&[arrival.0 as u64]), &id.0);
                self.extras_mut().ids.set(&key, trash);
            }
            Change::ForgetIds(count) => {
                let ids = &mut self.extras_mut().ids;
                for _ in 0..ids.len().min(count.into()) {
                    ids.remove(ids.spot_at(0), trash);
                }
            }
            Change::ExpireIds(through) => self.extras_mut().ids_expired_through = through,
            Change::Offset(name, offset) => {
                let Extras { sources, name_bytes, .. } = self.extras_mut();
                let source = offset.map(|offset| Source { offset, confirmed: false.into() });
                match (sources.get_mut(name), source) {
                    (Some(held), Some(source)) => *held = source,
                    (Some(_), None) => {
                        *name_bytes -= sources.remove(name).map_or(0, |_| name.len())
                    }
                    (None, Some(source)) => {
                        sources.insert(name.into(), source);
                        *name_bytes += name.len();
                    }
                    (None, None) => {}
                }
            }
            Change::Stamp(time) => self.raise_stamp(time),
            Change::Condition(condition) => self.extras_mut().condition = condition,
        }
    }

    #[inline]
    pub(crate) fn raise_stamp(&mut self, stamp: Time) {
        self.stamp = self.stamp.max(stamp);
    }

    #[inline]
    pub(super) fn extras_mut(&mut self) -> &mut Extras {
        self.extras.get_or_insert_default()
    }

    /// Makes a board that no longer needs its extras as small and fast as one that never did.
    #[inline]
    pub(crate) fn shed_extras(&mut self) {
        self.extras.take_if(|extras| extras.is_void());
    }

    #[inline]
    pub(crate) fn edit<T>(
        &mut self,
        period: Period,
        side: Side,
        edit: impl FnOnce(&mut Ranking) -> T,
    ) -> T {
        let rankings = match (period, side) {
            (Period::TOTAL, Side::Ranked) => return edit(&mut self.total),
            (_, Side::Ranked) => &mut self.extras_mut().ranked,
            (_, Side::Hidden) => &mut self.extras_mut().hidden_entries,
        };
        rankings.edit(period, edit)
    }

    fn set(&mut self, period: Period, entry: &Entry, trash: &mut Trash) {
        let side = self.side_of(&entry.member);
        let old = self.find(period, side, &entry.member).map(|(_, spot)| spot);
        self.put(period, side, old, entry, trash);
    }

    fn set_all(&mut self, period: Period, leaf: CheckedLeaf, trash: &mut Trash) {
        let is_hidden = |entry: Entry| self.side_of(&entry.member) == Side::Hidden;
        if self.settings().cap.is_some() || self.hidden().is_some() && leaf.entries().any(is_hidden)
        {
            leaf.entries().for_each(|entry| self.set(period, &entry, trash));
        } else {
            self.edit(period, Side::Ranked, |ranking| ranking.append(leaf, trash));
        }
    }

    /// Applies a [`Change::Put`], given where the member's present entry is. Returns how many entries
    /// precede the new one, or `None` if the cap has dropped it.
    #[inline]
    pub(crate) fn put(
        &mut self,
        period: Period,
        side: Side,
        old: Option<Spot>,
        entry: &Entry,
        trash: &mut Trash,
    ) -> Option<u64> {
        let cap = self.settings().cap.filter(|_| side == Side::Ranked);
        if cap.is_some() && self.is_at_or_below_floor(period, entry) {
            self.remove(period, &entry.member, trash);
            return None;
        }
        let position = self.edit(period, side, |ranking| ranking.put(old, entry, trash));
        let Some(cap) = cap else { return Some(position) };
        self.enforce_cap(period, cap, trash);
        (position < cap).then_some(position)
    }

    fn remove(&mut self, period: Period, member: &[u8], trash: &mut Trash) {
        let side = self.side_of(member);
        if let Some((_, spot)) = self.find(period, side, member) {
            self.edit(period, side, |ranking| ranking.remove(spot, trash));
        }
    }

    fn drop_periods(&mut self, first: Period, last: Period, trash: &mut Trash) {
        if first == Period::TOTAL {
            trash.push(Box::new(take(&mut self.total)));
        }
        if let Some(extras) = &mut self.extras {
            let floors = extras.floors.remove_range(first..=last);
            extras.name_bytes -= floors.iter().map(|(_, floor)| floor.name_bytes()).sum::<usize>();
            let sides = [&mut extras.ranked, &mut extras.hidden_entries];
            trash.push(Box::new((sides.map(|side| side.remove_range(first..=last)), floors)));
        }
    }

    fn move_to_side(&mut self, member: &[u8], side: Side, trash: &mut Trash) {
        if self.side_of(member) == side {
            return;
        }
        let mut entries = Vec::new();
        for period in self.periods_of(member) {
            entries.extend(self.copy_entry(period, member).map(|entry| (period, entry)));
            self.remove(period, member, trash);
        }
        let hidden = &mut self.extras_mut().hidden_members;
        match side {
            Side::Hidden => _ = hidden.put(None, &Entry::new(Words::new(), member), trash),
            Side::Ranked => _ = hidden.take(member, trash),
        }
        for (period, entry) in entries {
            self.put(period, side, None, &entry, trash);
        }
    }
}
