//! Capped boards, which keep only the best entries of each period.
//!
//! The best entry that the cap has dropped is the period's floor. Whatever is no better than the
//! floor is dropped too, even when there is room, or it would hold a rank that a dropped entry
//! deserves.

use std::cmp::Ordering;

use super::change::Floor;
use super::side::Side;
use super::state::Board;
use crate::engine::Trash;
use crate::engine::schedule::Period;
use crate::engine::value::Entry;

impl Floor {
    pub(super) fn name_bytes(&self) -> usize {
        self.member.as_ref().map_or(0, |member| member.len())
    }
}

impl Board {
    pub(crate) fn floor(&self, period: Period) -> Option<&Floor> {
        self.extras.as_ref()?.floors.get(period)
    }

    /// The periods whose floor holds the member's name.
    pub(crate) fn floors_of(&self, member: &[u8]) -> Vec<Period> {
        let floors = self.extras.iter().flat_map(|extras| extras.floors.range(..));
        let named = floors.filter(|(_, floor)| floor.member.as_deref() == Some(member));
        named.map(|&(period, _)| period).collect()
    }

    /// A floor without a name is known only to follow every ranked entry, so it counts as lying
    /// right after the last one that has its score and time.
    fn compare_with_floor(&self, period: Period, key: &Entry) -> Option<Ordering> {
        let floor = self.floor(period)?;
        let precedes_ranked =
            || self.ranking(period).is_some_and(|ranked| ranked.count_before(key) < ranked.len());
        Some(key.words.cmp(&floor.words).then_with(|| match &floor.member {
            Some(member) => (*key.member).cmp(member),
            None if precedes_ranked() => Ordering::Less,
            None => Ordering::Greater,
        }))
    }

    /// Whether dropped entries may precede `key`, so that its rank is unknown.
    pub fn is_below_floor(&self, period: Period, key: &Entry) -> bool {
        self.compare_with_floor(period, key).is_some_and(Ordering::is_gt)
    }

    pub(crate) fn is_at_or_below_floor(&self, period: Period, entry: &Entry) -> bool {
        self.compare_with_floor(period, entry).is_some_and(Ordering::is_ge)
    }

    /// Whether the cap would drop the entry of a member who is new to `period`.
    pub(crate) fn cap_would_drop(&self, period: Period, entry: &Entry) -> bool {
        let position = || self.ranking(period).map_or(0, |ranked| ranked.count_before(entry));
        let drops = |cap| self.is_at_or_below_floor(period, entry) || position() >= cap;
        self.settings().cap.is_some_and(drops)
    }

    /// Drops the entries of `period` that lie beyond the cap.
    pub(super) fn enforce_cap(&mut self, period: Period, cap: u64, trash: &mut Trash) {
        let Some(Entry { words, member, .. }) = self.ranking(period).and_then(|all| all.at(cap))
        else {
            return;
        };
        self.set_floor(period, Floor { words, member: Some(member.into()) });
        let ranking = self.ranking(period).expect("it has an entry beyond the cap");
        if ranking.len() == cap + 1 {
            self.remove_ranked(period, ranking.spot_at(cap), trash);
        } else {
            // A plain board is being capped. Copying what stays is quicker than removing the rest.
            let all = self.edit(period, Side::Ranked, |ranking| {
                std::mem::replace(ranking, ranking.first(cap))
            });
            trash.push(Box::new(all));
        }
    }

    /// Drops the entries that the floor should have kept out. Only a damaged snapshot has any.
    pub(super) fn enforce_floor(&mut self, period: Period, trash: &mut Trash) {
        while let Some(ranked) = self.ranking(period)
            && let last = ranked.spot_at(ranked.len() - 1)
            && self.is_at_or_below_floor(period, &ranked.entry(last))
        {
            self.remove_ranked(period, last, trash);
        }
    }

    pub(super) fn set_floor(&mut self, period: Period, floor: Floor) {
        let extras = self.extras_mut();
        extras.name_bytes += floor.name_bytes();
        extras.name_bytes -= extras.floors.insert(period, floor).map_or(0, |old| old.name_bytes());
    }
}
