//! Putting and removing entries. Every change to a ranked entry passes through here, which is what
//! keeps the trackers in step.

use super::side::Side;
use super::state::{Board, Extras};
use crate::engine::Trash;
use crate::engine::ranking::{CheckedLeaf, Ranking, Spot};
use crate::engine::schedule::Period;
use crate::engine::tracking::Part;
use crate::engine::value::{Entry, Payload, Words};

impl Board {
    #[inline(always)]
    pub(super) fn edit<T>(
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

    /// Gives a period without ranked entries those that have been loaded.
    pub(crate) fn adopt(&mut self, period: Period, ranking: Ranking) {
        self.edit(period, Side::Ranked, |empty| *empty = ranking);
        self.with_trackers(|trackers, board| {
            if let Some(scores) =
                trackers.distinct_scores.as_mut().filter(|_| period.kind.is_named())
            {
                scores.adopt(period, board.settings().order.words());
            }
        });
    }

    pub(super) fn set(&mut self, period: Period, entry: &Entry, trash: &mut Trash) {
        let side = self.side_of(&entry.member);
        let old = self.find(period, side, &entry.member).map(|(_, spot)| spot);
        self.put(period, side, old, entry, trash);
    }

    /// As [`Board::set`], but the member keeps the data that it has.
    pub(super) fn rescore(&mut self, period: Period, entry: &Entry, trash: &mut Trash) {
        let old = self.find(period, self.side_of(&entry.member), &entry.member);
        let data = old
            .map_or(&[][..], |(ranking, spot)| Payload::of(ranking.words_and_payload(spot).1).data);
        let payload = Payload { data, ..Payload::of(&entry.payload) }.to_bytes();
        self.set(period, &Entry { payload, ..entry.clone() }, trash);
    }

    pub(super) fn set_all(&mut self, period: Period, leaf: CheckedLeaf, trash: &mut Trash) {
        let is_hidden = |entry: Entry| self.side_of(&entry.member) == Side::Hidden;
        let has_rules = self.settings().cap.is_some() || self.trackers().is_some();
        if has_rules || self.hidden().is_some() && leaf.entries().any(is_hidden) {
            leaf.entries().for_each(|entry| self.set(period, &entry, trash));
        } else {
            self.edit(period, Side::Ranked, |ranking| ranking.append(leaf, trash));
        }
    }

    /// Gives a member an entry, given where its present one is. Returns how many entries precede the
    /// new one, or `None` if the cap has dropped it.
    #[inline(always)]
    pub(crate) fn put(
        &mut self,
        period: Period,
        side: Side,
        old: Option<Spot>,
        entry: &Entry,
        trash: &mut Trash,
    ) -> Option<u64> {
        let has_rules = |extras: &Extras| {
            extras.schedule.settings.cap.is_some()
                || extras.trackers.as_ref().is_some_and(|it| it.follows[period.kind as usize])
        };
        if side == Side::Ranked && self.extras.as_deref().is_some_and(has_rules) {
            return self.put_under_rules(period, old, entry, trash);
        }
        Some(self.edit(
            period,
            side,
            #[inline(always)]
            |ranking| ranking.put(old, entry, trash),
        ))
    }

    /// [`Board::put`] for a ranked entry of a board with a cap or trackers.
    fn put_under_rules(
        &mut self,
        period: Period,
        old: Option<Spot>,
        entry: &Entry,
        trash: &mut Trash,
    ) -> Option<u64> {
        let cap = self.settings().cap;
        if cap.is_some() && self.is_at_or_below_floor(period, entry) {
            old.inspect(|&spot| self.remove_ranked(period, spot, trash));
            return None;
        }
        let replaced = old
            .filter(|_| self.trackers().is_some())
            .map(|spot| self.copy_ranked(period, spot, &entry.member));
        let position = self.edit(period, Side::Ranked, |ranking| ranking.put(old, entry, trash));
        let is_kept = cap.is_none_or(|cap| position < cap);
        let left = replaced.as_ref().map_or(u64::MAX, |(_, left)| *left);
        // An entry that is dropped at once has changed no row.
        let changed = if is_kept { position.min(left) } else { u64::MAX };
        self.track(period, [replaced.as_ref().map(|(old, _)| old), Some(entry)], changed, trash);
        cap.inspect(|&cap| self.enforce_cap(period, cap, trash));
        is_kept.then_some(position)
    }

    /// The member's ranked entry, which is at `spot`, and its position if that is watched.
    #[inline(always)]
    fn copy_ranked<'m>(&self, period: Period, spot: Spot, member: &'m [u8]) -> (Entry<'m>, u64) {
        let (ranking, settings) =
            (self.ranking(period).expect("it has the entry"), self.settings());
        let entry = ranking.copy_entry(spot, member);
        let position = settings.watch_top.map(|_| ranking.position(spot));
        (entry, position.filter(|&position| Some(position) != settings.cap).unwrap_or(u64::MAX))
    }

    /// Removes the ranked entry at `spot`. Its earlier rank stays, as it should if a cap drops it.
    pub(super) fn remove_ranked(&mut self, period: Period, spot: Spot, trash: &mut Trash) {
        let member =
            self.ranking(period).expect("it has the entry").entry(spot).member.into_owned();
        let (old, position) = self.copy_ranked(period, spot, &member);
        self.edit(period, Side::Ranked, |ranking| ranking.remove(spot, trash));
        self.track(period, [Some(&old), None], position, trash);
    }

    /// Removes the member from one period, and from that period's past.
    pub(super) fn erase_from(&mut self, period: Period, member: &[u8], trash: &mut Trash) {
        let side = self.side_of(member);
        match self.find(period, side, member) {
            Some((_, spot)) if side == Side::Ranked => self.remove_ranked(period, spot, trash),
            Some((_, spot)) => self.edit(period, side, |ranking| ranking.remove(spot, trash)),
            None => {}
        }
        if let Some(movement) = self.movement_mut() {
            movement.forget(period, member, trash);
        }
    }

    pub(super) fn erase_range(
        &mut self,
        period: Period,
        start: u64,
        count: u32,
        trash: &mut Trash,
    ) {
        let positions = start..start.saturating_add(count.into());
        let ranking = self.ranking(period).into_iter();
        let members: Vec<Box<[u8]>> =
            ranking.flat_map(|ranking| ranking.members(positions.clone())).map(Box::from).collect();
        members.iter().for_each(|member| self.erase_from(period, member, trash));
    }

    /// Removes the member from every period, and returns the entries that it had.
    fn take_all<'m>(&mut self, member: &'m [u8], trash: &mut Trash) -> Vec<(Period, Entry<'m>)> {
        let side = self.side_of(member);
        let found = self
            .rankings(side)
            .filter_map(|(period, ranking)| Some((period, ranking.find(member)?)));
        let mut entries = Vec::new();
        for (period, spot) in found.collect::<Vec<_>>() {
            let (entry, position) = match side {
                Side::Ranked => self.copy_ranked(period, spot, member),
                Side::Hidden => (self.copy_entry(period, member).expect("it was just found"), 0),
            };
            self.edit(period, side, |ranking| ranking.remove(spot, trash));
            if side == Side::Ranked {
                self.track_period(period, [Some(&entry), None], position, trash);
            }
            entries.push((period, entry));
        }
        self.remove_from_windows(member, trash);
        entries
    }

    pub(super) fn erase(&mut self, member: &[u8], trash: &mut Trash) {
        self.take_all(member, trash);
        for period in self.periods_with_past_of(member) {
            self.erase_from(period, member, trash);
        }
    }

    pub(super) fn move_to_side(&mut self, member: &[u8], side: Side, trash: &mut Trash) {
        if self.side_of(member) == side {
            return;
        }
        let entries = self.take_all(member, trash);
        let hidden = &mut self.extras_mut().hidden_members;
        let (from, to) = match side {
            Side::Hidden => {
                hidden.put(None, &Entry::new(Words::new(), member), trash);
                (Part::Old, Part::Hidden)
            }
            Side::Ranked => {
                hidden.take(member, trash);
                (Part::Hidden, Part::Old)
            }
        };
        if let Some(movement) = self.movement_mut() {
            movement.transfer(member, from, to, trash);
        }
        for (period, entry) in entries {
            self.put(period, side, None, &entry, trash);
        }
    }
}
