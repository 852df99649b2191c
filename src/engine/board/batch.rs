//! Many updates in one command. They are taken in groups, whose cache misses overlap.

use foldhash::HashMap;
use smallvec::SmallVec;

use super::Writer;
use super::scoring::{Aim, Operation, Target, Update};
use crate::engine::ranking::{Ranking, SIDE_BY_SIDE};
use crate::engine::schedule::Period;
use crate::engine::value::Words;
use crate::error::Result;

impl Writer<'_> {
    pub(super) fn prepare_finds(&self, periods: &[Period], members: &[&[u8]]) {
        let rankings = periods.iter().filter_map(|&period| self.board.ranking(period));
        Ranking::prepare_finds(
            rankings.flat_map(|ranking| members.iter().map(move |&member| (ranking, member))),
        );
    }

    /// Starts loading the entries of the next few updates, if `index` is where a group begins.
    pub(super) fn look_ahead<'a>(
        &self,
        index: usize,
        rest: impl Iterator<Item = &'a Update<'a>>,
        aim: &Aim,
        target: Target,
    ) {
        if index.is_multiple_of(SIDE_BY_SIDE) {
            let mut group = rest.take(SIDE_BY_SIDE).peekable();
            let periods = self.periods(aim, target, group.peek().and_then(|update| update.at));
            let members: SmallVec<[_; SIDE_BY_SIDE]> = group.map(|update| update.member).collect();
            self.prepare_finds(&periods.unwrap_or_default(), &members);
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
            if operation == Operation::Increment {
                self.look_ahead(index, updates[index..].iter(), aim, target);
            }
            self.rehearse(update, aim, target, &mut sums).map_err(|error| error.in_entry(index))?;
        }
        let mut added = 0;
        for (index, update) in updates.iter().enumerate() {
            self.look_ahead(index, updates[index..].iter(), aim, target);
            let mut plan = self.plan_new(update, aim, target).expect("a rehearsed update");
            self.execute(&mut plan);
            added += u64::from(plan.has_added(target.shown));
        }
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
