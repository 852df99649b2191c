//! `LB.PERIODS`: the kept periods that have entries.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{Overview, require_few_periods};
use crate::engine::board::{Board, Side};
use crate::engine::schedule::{Kind, Period, State};
use crate::engine::value::Time;
use crate::error::Result;
use crate::query::sets::{Inquirer, PeriodList, Topic};

#[derive(Serialize, Deserialize)]
pub struct Periods;

#[derive(Serialize, Deserialize)]
pub struct PeriodRow {
    pub label: Vec<u8>,
    pub bounds: [Option<Time>; 2],
    pub members: u64,
    pub state: State,
}

/// The periods of some boards.
#[derive(Default, Serialize, Deserialize)]
pub struct Listed {
    rows: BTreeMap<Period, PeriodRow>,
    /// For each kind, the index of the oldest period that all the boards keep.
    kept_from: BTreeMap<Kind, i32>,
}

impl Listed {
    /// A bucket that heard late of a season has started it later, so the bounds are the widest.
    fn add(&mut self, period: Period, row: PeriodRow) {
        let Some(sum) = self.rows.get_mut(&period) else {
            self.rows.insert(period, row);
            return;
        };
        sum.bounds = [sum.bounds[0].min(row.bounds[0]), sum.bounds[1].max(row.bounds[1])];
        sum.members = sum.members.saturating_add(row.members);
        sum.state = sum.state.min(row.state);
    }

    fn keep_from(&mut self, kind: Kind, index: i32) {
        self.kept_from.entry(kind).and_modify(|held| *held = index.max(*held)).or_insert(index);
    }

    fn into_rows(mut self) -> Result<Vec<PeriodRow>> {
        self.rows.retain(|period, _| self.kept_from.get(&period.kind) <= Some(&period.index));
        require_few_periods(self.rows.len(), 1).map(|()| self.rows.into_values().collect())
    }
}

impl Topic for Periods {
    const NAME: &'static str = "periods";
    type Answer = Listed;

    fn listed(&self) -> Option<PeriodList> {
        Some(PeriodList::Current)
    }

    fn answer(&self, boards: &[&Board], now: Time) -> Result<Listed> {
        let mut listed = Listed::default();
        for board in boards {
            let schedule = board.schedule();
            for kind in schedule.settings.kinds().filter(|&kind| kind != Kind::Total) {
                listed.keep_from(kind, schedule.kept_from(kind, now));
            }
            let kept: Vec<_> = board
                .rankings(Side::Ranked)
                .filter(|&(period, _)| period.kind.is_named() && schedule.is_kept(period, now))
                .collect();
            require_few_periods(kept.len(), boards.len())?;
            for (period, ranking) in kept {
                // Only a season's bounds can differ between buckets, and a calendar is slow to ask.
                match listed.rows.get_mut(&period).filter(|_| period.kind != Kind::Season) {
                    Some(row) => row.members += ranking.len(),
                    None => {
                        let (label, bounds) = (schedule.label(period), schedule.bounds(period));
                        let (members, state) = (ranking.len(), schedule.state(period, now));
                        listed.add(period, PeriodRow { label, bounds, members, state });
                    }
                }
            }
        }
        Ok(listed)
    }
}

impl Overview for Periods {
    type Reply = Vec<PeriodRow>;

    fn of_board(&self, board: &Board, now: Time) -> Result<Vec<PeriodRow>> {
        self.answer(&[board], now)?.into_rows()
    }

    async fn of_set(&self, set: &Inquirer<'_>) -> Result<Vec<PeriodRow>> {
        let mut all = Listed::default();
        for Listed { rows, kept_from } in set.ask(Self).await? {
            rows.into_iter().for_each(|(period, row)| all.add(period, row));
            kept_from.into_iter().for_each(|(kind, index)| all.keep_from(kind, index));
        }
        all.into_rows()
    }
}
