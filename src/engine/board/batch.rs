//! Many updates in one command. They are taken in groups, whose cache misses overlap.

use foldhash::HashMap;
use smallvec::SmallVec;

use super::Writer;
use super::scoring::{Aim, Operation, Plan, Target, Update};
use crate::engine::ranking::{Ranking, SIDE_BY_SIDE as GROUP};
use crate::engine::schedule::Period;
use crate::engine::value::Words;
use crate::error::Result;

type Group<'u, 'a> = SmallVec<[&'u Update<'a>; GROUP]>;

impl Writer<'_> {
    /// Starts loading the entries of `group` in the periods of its first update, which the others
    /// are likely to share.
    fn prepare_group(&self, group: &Group, aim: &Aim, target: Target) {
        let periods = self.periods(aim, target, group[0].at).unwrap_or_default();
        let rankings = periods.iter().filter_map(|&period| self.board.ranking(period));
        Ranking::prepare_finds(
            rankings.flat_map(|ranking| group.iter().map(move |update| (ranking, update.member))),
        );
    }

    /// Applies each of `updates` that can be, and reports its plan or why it has none.
    pub(super) fn update_each<'u, 'a: 'u>(
        &mut self,
        mut updates: impl Iterator<Item = &'u Update<'a>>,
        aim: &Aim,
        target: Target,
        mut report: impl FnMut(Result<&Plan>),
    ) {
        while let group = updates.by_ref().take(GROUP).collect::<Group>()
            && !group.is_empty()
        {
            self.prepare_group(&group, aim, target);
            for update in group {
                match self.plan_new(update, aim, target) {
                    Ok(mut plan) => {
                        self.execute(&mut plan);
                        report(Ok(&plan));
                    }
                    Err(error) => report(Err(error)),
                }
            }
        }
    }

    /// Applies all of `updates` in order, or none. Returns how many members are new to the period
    /// that a reply would show.
    pub fn update_all(
        &mut self,
        updates: &[Update],
        operation: Operation,
        aim: &Aim,
    ) -> Result<u64> {
        let target = self.target(aim, operation)?;
        let mut sums = HashMap::default();
        for (index, update) in updates.iter().enumerate() {
            if operation == Operation::Increment && index.is_multiple_of(GROUP) {
                self.prepare_group(&updates[index..].iter().take(GROUP).collect(), aim, target);
            }
            self.rehearse(update, aim, target, &mut sums).map_err(|error| error.in_entry(index))?;
        }
        let mut added = 0;
        self.update_each(updates.iter(), aim, target, |plan| {
            added += u64::from(plan.expect("a rehearsed update").has_added(target.shown));
        });
        Ok(added)
    }

    /// Fails if [`Writer::plan_new`] will, once the updates that are added up in `sums` are applied.
    fn rehearse<'a>(
        &self,
        update: &Update<'a>,
        aim: &Aim,
        target: Target,
        sums: &mut HashMap<(Period, &'a [u8]), Words>,
    ) -> Result<()> {
        let order = self.board.settings().order;
        order.check(&update.value)?;
        let periods = self.periods(aim, target, update.at)?;
        for &period in periods.iter().filter(|_| update.operation == Operation::Increment) {
            let key = (period, update.member);
            let old = sums.get(&key).cloned().or_else(|| {
                let hidden = self.board.is_hidden(update.member);
                let (ranking, spot) = self.board.find(period, update.member, hidden)?;
                Some(ranking.words(spot))
            });
            if let Some(sum) = update.revise(order, old.as_deref(), self.now)? {
                sums.insert(key, sum);
            }
        }
        Ok(())
    }
}
