//! Earlier ranks, from a whole copy of the board as it was.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::calendar::{Kind, Period};
use super::entries::{Entry, Ranking};
use super::{Board, Bytes};

#[derive(Clone, Default)]
pub struct Past {
    /// The hour, day or week that had just begun.
    during: Option<Period>,
    /// By label, without the members that were hidden then or have been removed since.
    pub rankings: BTreeMap<Bytes, Arc<Ranking>>,
}

impl Past {
    pub fn emptied(&self) -> Self {
        Self { during: self.during.clone(), rankings: BTreeMap::new() }
    }
}

impl Board {
    /// Takes a new copy if another period has begun, or `MOVEMENT` is new.
    pub(super) fn renew_past(&mut self, now: i64) {
        let during = self.settings.movement.and_then(|kind| self.period_at(kind, now));
        if during != self.past.during {
            self.past = Past { during, rankings: self.rankings.clone() };
            for ranking in self.past.rankings.values_mut() {
                Arc::make_mut(ranking).entries.retain(|member, _| !self.hidden.contains(member));
            }
        }
    }

    pub(super) fn forget_past(&mut self, period: &Period, member: &[u8]) {
        let ranking = self.past.rankings.get_mut(&period.label);
        if let Some(ranking) = ranking.filter(|ranking| ranking.entries.contains_key(member)) {
            Arc::make_mut(ranking).entries.remove(member);
        }
    }

    pub fn has_past(&self, kind: Kind) -> bool {
        self.settings.movement.is_some_and(|movement| kind < movement)
    }

    /// The entries that count in earlier ranks, in no particular order.
    pub fn earlier(&self, period: &Period) -> impl Iterator<Item = &Entry> + use<'_> {
        self.shown(self.past.rankings.get(&period.label))
    }

    pub(super) fn earlier_entry(&self, period: &Period, member: &[u8]) -> Option<&Entry> {
        Some(&self.past.rankings.get(&period.label)?.entries.get(member)?.entry)
    }
}
