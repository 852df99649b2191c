//! `LB.STANDINGS` and `LB.HISTORY`: one member's rank and score in several periods.

use serde::{Deserialize, Serialize};

use super::{Overview, most_rows, require_few_periods};
use crate::engine::board::{Board, LabelledStanding, Standing, View};
use crate::engine::value::{Entry, Order, Time, Words};
use crate::error::{Error, Result};
use crate::query::boards::RankMode;
use crate::query::cluster::MALFORMED;
use crate::query::sets::{Inquirer, PeriodList, Topic};

impl PeriodList {
    /// The periods on `board`, which is one of `boards` that are read.
    fn views(self, board: &Board, boards: usize, now: Time) -> Result<Vec<View<'_>>> {
        let (schedule, view) = (board.schedule(), |period| board.view_of(period));
        match self {
            Self::Current => Ok(schedule
                .current_periods(now)
                .map(view)
                .chain(board.window_views(now)?)
                .collect()),
            Self::Last(..) if board.is_void() => Ok(Vec::new()),
            Self::Last(kind, count) => {
                let count = count.min(most_rows() as u64 + 1) as usize;
                let views: Vec<_> =
                    schedule.last_periods(kind, now)?.take(count).map(view).collect();
                require_few_periods(views.len(), boards).map(|()| views)
            }
        }
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Standings {
    #[serde(with = "serde_bytes")]
    pub member: Vec<u8>,
    pub periods: PeriodList,
    pub shared: bool,
    pub dense: bool,
}

#[derive(Serialize, Deserialize)]
pub struct ByPeriod {
    pub order: Order,
    /// The label of each period, and the member's standing if it has an entry there.
    pub standings: Vec<LabelledStanding>,
}

impl Overview for Standings {
    type Reply = ByPeriod;

    fn of_board(&self, board: &Board, now: Time) -> Result<ByPeriod> {
        let mut standings = Vec::new();
        for view in self.periods.views(board, 1, now)? {
            let mut standing = view.standing(&self.member, self.shared);
            let dense = self.dense.then(|| view.dense_ranks()).transpose()?;
            if let (Some(dense), Some(standing)) = (dense, &mut standing) {
                standing.rank = standing.rank.map(|_| dense.rank(&standing.words));
            }
            standings.push((view.label(), standing));
        }
        Ok(ByPeriod { order: board.settings().order, standings })
    }

    async fn of_set(&self, set: &Inquirer<'_>) -> Result<ByPeriod> {
        if self.dense {
            return Err(Error::DenseGlobal);
        }
        let found = set.ask(self.clone()).await?;
        let ByPeriod { order, mut standings } =
            found.into_iter().flatten().next().ok_or(MALFORMED)?;
        let mut found = standings.iter().filter_map(|(_, standing)| standing.as_ref());
        if !order.is_valid() || !found.all(|standing| order.admits(&standing.words)) {
            return Err(MALFORMED);
        }

        let ranked = |own: &Standing| own.rank.map(|_| own.words.clone());
        let entries = standings.iter().map(|(_, own)| own.as_ref().and_then(ranked)).collect();
        let parts = set.ask(Ahead(self.clone(), entries)).await?;
        // A period counts only if every bucket still keeps it.
        standings.truncate(parts.iter().map(Vec::len).min().unwrap_or(0));
        for (index, (_, own)) in standings.iter_mut().enumerate() {
            if let Some(Standing { rank: Some(rank), .. }) = own {
                *rank = parts.iter().map(|ahead| ahead[index]).fold(1, u64::saturating_add);
            }
        }
        Ok(ByPeriod { order, standings })
    }
}

impl Standings {
    fn is_held_by(&self, board: &Board) -> bool {
        board.bucket().is_some_and(|bucket| bucket.holds(&self.member))
    }
}

impl Topic for Standings {
    const NAME: &'static str = "standings";
    type Answer = Option<ByPeriod>;

    /// The member's standings in its own bucket, if that is among `buckets`.
    fn answer(&self, buckets: &[&Board], now: Time) -> Result<Option<ByPeriod>> {
        let own = buckets.iter().find(|board| self.is_held_by(board));
        own.map(|board| self.of_board(board, now)).transpose()
    }

    fn listed(&self) -> Option<PeriodList> {
        Some(self.periods)
    }
}

/// Asks how many entries of other members precede the member's own entry in each period.
#[derive(Serialize, Deserialize)]
pub struct Ahead(Standings, Vec<Option<Words>>);

impl Topic for Ahead {
    const NAME: &'static str = "ahead";
    type Answer = Vec<u64>;

    fn listed(&self) -> Option<PeriodList> {
        self.0.listed()
    }

    /// The counts go as far as all `buckets` keep their periods. The member may have moved up since its
    /// entries were read, and must not count as ahead of itself.
    fn answer(&self, buckets: &[&Board], now: Time) -> Result<Vec<u64>> {
        let Self(read, entries) = self;
        let ranks = if read.shared { RankMode::Shared } else { RankMode::Unique };
        let mut sums = vec![0; entries.len()];
        for board in buckets {
            let (views, is_own) =
                (read.periods.views(board, buckets.len(), now)?, read.is_held_by(board));
            sums.truncate(views.len());
            for ((sum, view), words) in sums.iter_mut().zip(views).zip(entries) {
                let (Some(ranking), Some(words)) = (view.ranking, words) else { continue };
                if !board.settings().order.admits(words) {
                    return Err(MALFORMED);
                }
                let entry = Entry::new(words.clone(), &read.member);
                let key = ranks.key(&entry);
                let own = is_own.then(|| ranking.find(&read.member)).flatten();
                let has_moved_up = own.is_some_and(|spot| ranking.entry(spot) < key);
                *sum += ranking.count_before(&key) - u64::from(has_moved_up);
            }
        }
        Ok(sums)
    }
}
