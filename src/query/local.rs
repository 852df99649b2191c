//! Boards on this node, which answer at once.

use std::borrow::Cow;
use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::collections::binary_heap::PeekMut;

use smallvec::SmallVec;

use super::boards::{Boards, Counts, Found, Interval, Lookup, Pivot, RankMode};
use super::slice::{Anchor, Slice, SliceRequest};
use crate::engine::board::Board;
use crate::engine::ranking::{Ranking, SIDE_BY_SIDE, Spot};
use crate::engine::schedule::{Kind, Period, PeriodArg, Settings};
use crate::engine::value::{Entry, Order, Time};
use crate::error::{Error, Result};

#[derive(Default)]
pub struct Local<'a> {
    /// Those that exist, each with its own number for the period.
    boards: SmallVec<[(&'a Board, Period); 1]>,
    /// Those that have entries.
    rankings: SmallVec<[&'a Ranking; 1]>,
    /// Whether the first ranking is that of the command's key, where members are looked for first.
    starts_at_home: bool,
}

/// Where each ranking stands relative to some point in the order.
type Positions = Vec<u64>;

impl<'a> Local<'a> {
    pub fn one(
        board: Option<&'a Board>,
        which: &PeriodArg,
        now: impl Fn() -> Time,
    ) -> Result<Self> {
        let mut local = Self::default();
        if let Some(board) = board {
            local.add(board, which, now)?;
        }
        Ok(local)
    }

    pub fn many(
        home: Option<&'a Board>,
        others: &[&'a Board],
        which: &PeriodArg,
        now: Time,
    ) -> Result<Self> {
        let mut local = Self::one(home, which, || now)?;
        local.starts_at_home = !local.rankings.is_empty();
        local.boards.reserve(others.len());
        local.rankings.reserve(others.len());
        let mut pinned = local.period();
        for &board in others {
            let first = local.settings().unwrap_or(board.settings());
            if !std::ptr::eq(first, board.settings())
                && let Some(setting) = first.ranking_difference(board.settings())
            {
                return Err(Error::BoardsDiffer(setting));
            }
            // The first board says which period is meant.
            local.add(board, pinned.as_ref().unwrap_or(which), || now)?;
            pinned = pinned.or_else(|| local.period());
        }
        if local.boards.iter().any(|(board, _)| board.settings().cap.is_some()) {
            return Err(Error::CappedGlobal);
        }
        Ok(local)
    }

    fn add(&mut self, board: &'a Board, which: &PeriodArg, now: impl Fn() -> Time) -> Result<()> {
        let period = match which {
            // Reading the clock would be a twentieth of a rank.
            PeriodArg::Default if board.settings().has(Kind::Total) => Period::TOTAL,
            _ => board.schedule().resolve(which, now())?,
        };
        self.boards.push((board, period));
        if let Some(ranking) = board.ranking(period) {
            self.rankings.push(ranking);
        }
        Ok(())
    }

    pub fn settings(&self) -> Option<&'a Settings> {
        self.boards.first().map(|(board, _)| board.settings())
    }

    fn total(&self) -> u64 {
        self.rankings.iter().map(|ranking| ranking.len()).sum()
    }

    /// A key from another node may have been made for a board with other columns.
    fn require_fit(&self, key: &Entry) -> Result<()> {
        let fits = self.settings().is_none_or(|settings| key.words.len() == settings.order.words());
        if fits { Ok(()) } else { Err(Error::BoardsDiffer("ORDER")) }
    }

    fn count_before(&self, key: &Entry) -> u64 {
        let mut sum = 0;
        Ranking::count_before_each(&self.rankings, key, |count| sum += count);
        sum
    }

    fn positions(&self, anchor: Option<&Entry>, at_end: bool) -> Result<Positions> {
        let mut positions = Positions::with_capacity(self.rankings.len());
        match anchor {
            Some(key) => {
                self.require_fit(key)?;
                Ranking::count_before_each(&self.rankings, key, |count| positions.push(count));
            }
            None => positions
                .extend(self.rankings.iter().map(|ranking| if at_end { ranking.len() } else { 0 })),
        }
        Ok(positions)
    }

    /// The member's entry on the command's key, or else its best on any other board.
    fn locate(&self, member: &[u8]) -> Option<(&'a Ranking, Spot)> {
        let find = |&ranking: &&'a Ranking| Some((ranking, ranking.find(member)?));
        let (home, others) =
            self.rankings.split_at(usize::from(self.starts_at_home || self.rankings.len() == 1));
        home.first().and_then(find).or_else(|| {
            let groups = others.chunks(SIDE_BY_SIDE).inspect(|group| {
                Ranking::prepare_finds(group.iter().map(|&ranking| (ranking, member)))
            });
            groups.flatten().filter_map(find).min_by_key(|&(ranking, spot)| ranking.entry(spot))
        })
    }

    fn find(&self, member: &[u8], ranks: RankMode) -> Option<Found<'a>> {
        let Some((ranking, spot)) = self.locate(member) else {
            let concealed =
                self.boards.iter().find_map(|&(board, period)| board.concealed(period, member));
            return concealed.map(|entry| Found { entry, ahead: None });
        };
        let entry = ranking.entry(spot);
        let ahead = match ranks {
            RankMode::None => 0,
            RankMode::Unique if self.rankings.len() == 1 => ranking.position(spot),
            _ => self.count_before(&ranks.key(&entry)),
        };
        Some(Found { entry, ahead: Some(ahead) })
    }

    /// The first `count` entries met when going from `positions` by `step`, 1 or -1. The greatest
    /// `K` is met first.
    fn merge<K: Ord>(
        &self,
        positions: &[u64],
        (count, step): (u64, i64),
        wrap: impl Fn(Entry<'a>) -> K,
        unwrap: impl Fn(K) -> Entry<'a>,
    ) -> Vec<Entry<'a>> {
        let head = |index: usize, position: u64| {
            Some((wrap(self.rankings[index].at(position)?), index, position))
        };
        let starts = positions.iter().enumerate().filter(|_| count > 0);
        let mut heads: BinaryHeap<_> = starts
            .filter_map(|(index, position)| head(index, position.wrapping_add_signed(step.min(0))))
            .collect();
        let mut rows = Vec::with_capacity(count.min(self.total()) as usize);
        while (rows.len() as u64) < count
            && let Some(mut top) = heads.peek_mut()
        {
            let (key, ..) = match head(top.1, top.2.wrapping_add_signed(step)) {
                Some(next) => std::mem::replace(&mut *top, next),
                None => PeekMut::pop(top),
            };
            rows.push(unwrap(key));
        }
        rows
    }
}

impl<'a> Boards<'a> for Local<'a> {
    const DRIFT: u64 = 0;

    async fn order(&self) -> Result<Option<Order>> {
        Ok(self.settings().map(|settings| settings.order))
    }

    fn period(&self) -> Option<PeriodArg> {
        self.boards.first().map(|&(board, period)| board.schedule().pin(period))
    }

    fn is_capped(&self) -> bool {
        self.settings().is_some_and(|settings| settings.cap.is_some())
    }

    fn only(&self) -> Option<&'a Ranking> {
        if let [only] = self.rankings[..] { Some(only) } else { None }
    }

    async fn counts(&self, keys: &[Entry<'_>]) -> Result<Counts> {
        keys.iter().try_for_each(|key| self.require_fit(key))?;
        Ok(Counts {
            total: self.total(),
            ahead: keys.iter().map(|key| self.count_before(key)).collect(),
        })
    }

    async fn lookup(&self, members: &[Cow<'_, [u8]>], ranks: RankMode) -> Result<Lookup<'a>> {
        let mut found = SmallVec::with_capacity(members.len());
        for group in members.chunks(SIDE_BY_SIDE) {
            if let (Some(ranking), 2..) = (self.only(), group.len()) {
                Ranking::prepare_finds(group.iter().map(|member| (ranking, &**member)));
            }
            group.iter().for_each(|member| found.push(self.find(member, ranks)));
        }
        Ok(Lookup { total: self.total(), found })
    }

    async fn slice(&self, request: &SliceRequest<'_>) -> Result<Option<Slice<'a>>> {
        let SliceRequest { before, after, shared, .. } = *request;
        let positions = match &request.anchor {
            Anchor::Start => self.positions(None, false)?,
            Anchor::End => self.positions(None, true)?,
            Anchor::Key(key) => self.positions(Some(key), false)?,
            Anchor::Member(member) => match self.locate(member) {
                None => return Ok(None),
                Some((ranking, spot)) if self.only().is_some() => {
                    return Ok(Some(Slice::of(
                        ranking,
                        ranking.position(spot),
                        before,
                        after,
                        shared,
                    )));
                }
                Some((ranking, spot)) => self.positions(Some(&ranking.entry(spot)), false)?,
            },
        };
        let anchor = positions.iter().sum();
        if let Some(ranking) = self.only() {
            return Ok(Some(Slice::of(ranking, anchor, before, after, shared)));
        }
        let mut rows = self.merge(&positions, (before, -1), |entry| entry, |entry| entry);
        let first = anchor - rows.len() as u64;
        rows.reverse();
        rows.append(&mut self.merge(&positions, (after, 1), Reverse, |Reverse(entry)| entry));
        let better =
            rows.first().filter(|_| shared).map(|first| self.count_before(&first.tie_start()));
        Ok(Some(Slice { total: self.total(), anchor, first, better, rows }))
    }

    async fn pivot(
        &self,
        Interval { keys: [low, high], fraction }: &Interval<'_>,
    ) -> Result<Option<Pivot<'a>>> {
        let starts = self.positions(low.as_ref().map(Entry::successor).as_ref(), false)?;
        let spans = starts.into_iter().zip(self.positions(high.as_ref(), true)?);
        let pivots = self
            .rankings
            .iter()
            .zip(spans)
            .filter_map(|(ranking, (from, to))| Pivot::within(ranking, from, to, *fraction));
        Ok(Pivot::median(pivots.collect()))
    }
}
