//! Applying changes. Nothing here can fail, and nothing here knows the time.

use std::mem::take;

use super::change::{Change, Floor};
use super::side::Side;
use super::state::{Board, Extras, Source};
use crate::engine::Trash;
use crate::engine::schedule::{Kind, Period, Schedule, Settings};
use crate::engine::tracking::{Movement, Part};
use crate::engine::value::{Entry, Offset, Time, Words};

impl Board {
    /// Applies a change that has been validated, or that a writer has made.
    pub(crate) fn apply(&mut self, change: &Change, trash: &mut Trash) {
        match *change {
            Change::Put(period, ref entry) => self.set(period, entry, trash),
            Change::Rescore(period, ref entry) => self.rescore(period, entry, trash),
            Change::Leaf(period, leaf) => self.set_all(period, leaf, trash),
            Change::RemoveFrom(period, member) => self.erase_from(period, member, trash),
            Change::RemoveRange(period, start, count) => {
                self.erase_range(period, start, count, trash)
            }
            Change::Remove(member) => self.erase(member, trash),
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
            Change::Reset => {
                let stamp = self.stamp;
                trash.push(Box::new(std::mem::replace(self, Self { stamp, ..Self::default() })));
            }
            Change::Configure(ref settings) => self.configure(settings, trash),
            Change::Season(name, start) => self.reschedule().start_season(name, start),
            Change::SeasonEnd(index, end) => self.reschedule().end_season(index, end),
            Change::SeasonEvent(index, time) => self.extras_mut().schedule.count_event(index, time),
            Change::Cutoffs(kind, cutoffs) => {
                self.extras_mut().schedule.raise_cutoffs(kind, cutoffs)
            }
            Change::Announced(through) => self.extras_mut().announced_through = Some(through),
            Change::Announce(_) => {}
            Change::MovementSince(index) => self.with_trackers(|trackers, _| {
                trash.push(Box::new(trackers.movement.replace(Movement::since(index))));
            }),
            Change::Moved(period, member, ref old) => {
                self.note_moved(period, member, old.as_deref(), trash)
            }
            Change::RememberId(id, arrival) => {
                let key = Entry::new(Words::inline([arrival.0 as u64]), &id.0);
                self.extras_mut().ids.set(&key, trash);
            }
            Change::ForgetIds(count) => {
                let ids = &mut self.extras_mut().ids;
                for _ in 0..ids.len().min(count.into()) {
                    ids.remove(ids.spot_at(0), trash);
                }
            }
            Change::ExpireIds(through) => self.extras_mut().ids_expired_through = through,
            Change::Offset(source, offset) => self.set_offset(source, offset),
            Change::Stamp(time) => self.raise_stamp(time),
            Change::Condition(condition) => self.extras_mut().condition = condition,
        }
    }

    #[inline]
    pub(crate) fn raise_stamp(&mut self, stamp: Time) {
        self.stamp = self.stamp.max(stamp);
    }

    /// Makes a board that no longer needs its extras as small and fast as one that never did.
    #[inline]
    pub(crate) fn shed_extras(&mut self) {
        if self.extras.as_ref().is_some_and(|extras| extras.is_void() && extras.capture.is_none()) {
            self.extras = None;
        }
    }

    /// The schedule, for a change that moves the boundaries of periods.
    fn reschedule(&mut self) -> &mut Schedule {
        let extras = self.extras_mut();
        extras.no_upkeep_during = Default::default();
        &mut extras.schedule
    }

    fn configure(&mut self, settings: &Settings, trash: &mut Trash) {
        let old = self.settings().clone();
        if old.has(Kind::Minute) && !settings.has(Kind::Minute) {
            self.drop_periods(Period { kind: Kind::Minute, index: i32::MIN }, Period::LAST, trash);
        }
        self.reschedule().configure(settings.clone());
        // A plain board is cut down before it gets any trackers.
        if let Some(cap) = settings.cap {
            self.enforce_cap(Period::TOTAL, cap, trash);
        }
        self.configure_trackers(&old, trash);
    }

    fn drop_periods(&mut self, first: Period, last: Period, trash: &mut Trash) {
        self.track_drop(first, last, trash);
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

    fn note_moved(
        &mut self,
        period: Period,
        member: &[u8],
        old: Option<&[u64]>,
        trash: &mut Trash,
    ) {
        let present =
            self.find(period, Side::Ranked, member).map(|(ranking, spot)| ranking.words(spot));
        let old_part = if self.side_of(member) == Side::Hidden { Part::Hidden } else { Part::Old };
        let Some(movement) = self.movement_mut() else { return };
        for (part, words) in [(Part::Present, present.as_deref()), (old_part, old)] {
            words.inspect(|words| movement.set(part, period, words, member, trash));
        }
    }

    fn set_offset(&mut self, name: &[u8], offset: Option<Offset>) {
        let Extras { sources, name_bytes, .. } = self.extras_mut();
        let source = offset.map(|offset| Source { offset, confirmed: false.into() });
        match (sources.get_mut(name), source) {
            (Some(held), Some(source)) => *held = source,
            (Some(_), None) => *name_bytes -= sources.remove(name).map_or(0, |_| name.len()),
            (None, Some(source)) => {
                sources.insert(name.into(), source);
                *name_bytes += name.len();
            }
            (None, None) => {}
        }
    }
}
