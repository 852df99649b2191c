//! Many updates in one command.

use arrayvec::ArrayVec;
use foldhash::HashMap;

use super::plan::Plan;
use super::scope::{Periods, ResolvedScope, Scope};
use super::update::{Operation, Update};
use super::writer::Writer;
use crate::engine::board::Side;
use crate::engine::ranking::{CACHED_ENTRIES, Ranking, SIDE_BY_SIDE};
use crate::engine::schedule::Period;
use crate::error::{Error, Result};

/// How many microseconds a batch's stamps may run ahead of the clock before its entries note the
/// clock's time. Each entry takes a microsecond's stamp and less than that to write, so a bulk load
/// gets ahead by itself, and its entries should not grow for that.
const STAMP_LEAD: i64 = 60_000_000;

impl Writer<'_> {
    /// Applies all of `updates` in order, or none. Returns how many members are new to the period
    /// that a reply would show.
    pub fn update_all(
        &mut self,
        updates: &[Update],
        operation: Operation,
        scope: &Scope,
    ) -> Result<u64> {
        let scope = self.resolve(scope, operation)?;
        let periods = self.check_batch(updates, scope)?;
        if operation == Operation::Increment && self.may_overflow(updates, &periods) {
            self.check_sums(updates, scope)?;
        }
        let mut added = 0;
        self.run_batch(updates.iter(), scope, |_, plan| {
            let steps = &plan.expect("the batch has been checked").steps;
            let reported = steps.iter().find(|step| step.period == scope.reported);
            added += u64::from(
                reported.is_some_and(|step| step.old.is_none() && step.position.is_some()),
            );
        });
        Ok(added)
    }

    /// Applies each update that can be applied. `report` gets its index, and its plan or its error.
    pub(super) fn run_batch<'u, 'a: 'u>(
        &mut self,
        updates: impl Iterator<Item = &'u Update<'a>> + Clone,
        scope: ResolvedScope,
        mut report: impl FnMut(usize, Result<&Plan, Error>),
    ) {
        let (mut plan, mut upcoming) = (Plan::new(), updates.clone());
        let is_large = self.board.entries() > CACHED_ENTRIES;
        for (index, update) in updates.enumerate() {
            if is_large && index.is_multiple_of(SIDE_BY_SIDE) {
                self.prefetch(
                    &upcoming.by_ref().take(SIDE_BY_SIDE).collect::<ArrayVec<_, SIDE_BY_SIDE>>(),
                    scope,
                );
            }
            plan.clear();
            let planned = self.plan(update, scope, STAMP_LEAD, &mut plan);
            if planned.is_ok() {
                self.carry_out(update, &mut plan);
            }
            report(index, planned.map(|()| &plan));
        }
        self.note_forced(scope);
    }

    /// Starts loading the entries of a group of updates, so that their cache misses overlap.
    fn prefetch(&self, group: &[&Update], scope: ResolvedScope) {
        let mut periods = Periods::new();
        _ = self.find_periods(scope, group[0].at, &mut periods);
        for ranking in self.board.rankings_following(&periods) {
            let members = group.iter().map(|update| update.member);
            ranking.prepare_updates(members, |index, old| self.likely_words(group[index], old));
        }
    }

    /// Checks all that can go wrong but a sum out of range. Returns the periods that will be written.
    fn check_batch(&self, updates: &[Update], scope: ResolvedScope) -> Result<Vec<Period>> {
        let bytes = updates.iter().map(Update::bytes).sum();
        Self::require_few_bytes(bytes, self.most_periods(scope))?;
        self.require_few_window_lookups(updates.len())?;
        let (order, mut all, mut last_at) = (self.board.settings().order, Vec::new(), None);
        for (index, update) in updates.iter().enumerate() {
            self.board.require_own(update.member)?;
            order.check(&update.value).map_err(|error| error.in_entry(index))?;
            if last_at.replace(update.at) != Some(update.at) {
                let mut periods = Periods::new();
                self.find_periods(scope, update.at, &mut periods)
                    .map_err(|error| error.in_entry(index))?;
                if !all.ends_with(&periods) {
                    all.extend(periods);
                }
            }
        }
        all.sort_unstable();
        all.dedup();
        Ok(all)
    }

    /// False if the deltas are small and the scores moderate, which spares a second lookup of each member.
    fn may_overflow(&self, updates: &[Update], periods: &[Period]) -> bool {
        let is_moderate = |ranking: &Ranking| {
            let [first, last] =
                [0, ranking.len() - 1].map(|end| ranking.words(ranking.spot_at(end)));
            self.board.settings().order.are_moderate([&first, &last])
        };
        let sides = periods.iter().flat_map(|&period| {
            [Side::Ranked, Side::Hidden].map(|side| self.board.entries_in(period, side))
        });
        !(updates.iter().all(|update| update.value.is_small()) && sides.flatten().all(is_moderate))
    }

    /// Adds up the increments beside the board, to find the first whose sum is out of range.
    fn check_sums(&self, updates: &[Update], scope: ResolvedScope) -> Result<()> {
        let (order, mut sums) = (self.board.settings().order, HashMap::default());
        for (index, update @ Update { member, .. }) in updates.iter().enumerate() {
            let mut periods = Periods::new();
            self.find_periods(scope, update.at, &mut periods)?;
            for period in periods {
                let sum = sums.entry((period, member)).or_insert_with(|| {
                    let found = self.board.find(period, self.board.side_of(member), member);
                    found.map(|(ranking, spot)| ranking.words(spot))
                });
                match sum {
                    Some(words) => {
                        order.add(words, &update.value).map_err(|error| error.in_entry(index))?;
                    }
                    None => *sum = Some(order.encode(&update.value, self.now)),
                }
            }
        }
        Ok(())
    }
}
