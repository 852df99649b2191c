//! One board, which answers at once and copies no rows.

use std::future::ready;
use std::ops::Range;

use smallvec::SmallVec;

use super::boards::{Boards, Counts, Found, Interval, Lookup, Pivot, RankMode, Ranked, Standing};
use super::rows::{Row, RowLimit, Rows, Style};
use super::slice::{Anchor, Consecutive, SliceRequest};
use crate::engine::board::{Board, View};
use crate::engine::ranking::{Hashed, Ranking, SIDE_BY_SIDE, Spot};
use crate::engine::schedule::PeriodArg;
use crate::engine::tracking::DenseRanks;
use crate::engine::value::{Entry, Order, Span, Time};
use crate::error::Result;
use crate::host;

/// One period or window of one board.
#[derive(Clone, Copy)]
pub struct Single<'a>(View<'a>);

impl<'a> std::ops::Deref for Single<'a> {
    type Target = View<'a>;

    fn deref(&self) -> &View<'a> {
        &self.0
    }
}

impl<'a> Single<'a> {
    #[inline(always)]
    pub fn new(board: &'a Board, period: &PeriodArg, now: impl Fn() -> Time) -> Result<Self> {
        board.view(period, now).map(Self)
    }

    fn total(&self) -> u64 {
        self.ranking.map_or(0, Ranking::len)
    }

    fn count_before(&self, key: &Entry) -> u64 {
        self.ranking.map_or(0, |ranking| ranking.count_before(key))
    }

    pub fn find_hidden(&self, member: &[u8]) -> Option<Found<'a>> {
        self.hidden_entry(member).map(|entry| Found { entry, ahead: None })
    }

    #[inline(always)]
    fn locate(&self, member: &[u8]) -> Option<(&'a Ranking, Spot)> {
        let ranking = self.ranking?;
        Some((ranking, ranking.find_hashed(Hashed::new(member))?))
    }
}

/// How many entries rank higher than the one at `spot`.
#[inline]
fn count_ahead(ranking: &Ranking, spot: Spot, ranks: RankMode) -> u64 {
    match ranks {
        RankMode::None => 0,
        RankMode::Unique => ranking.position(spot),
        RankMode::Shared => count_better(ranking, spot),
    }
}

/// How many entries have a better score than the one at `spot`.
#[inline(never)]
fn count_better(ranking: &Ranking, spot: Spot) -> u64 {
    ranking.count_before(&ranking.entry(spot).tie_start())
}

impl<'a> Boards<'a> for Single<'a> {
    type Slice = RankingSlice<'a>;
    const DRIFT: u64 = 0;
    /// A slice reads no rows until they are sent, so a wide one costs nothing.
    const NEAR: u64 = u64::MAX;

    async fn order(&self) -> Result<Option<Order>> {
        Ok(Some(self.board.settings().order))
    }

    fn period(&self) -> Option<PeriodArg> {
        Some(self.pin())
    }

    fn is_capped(&self) -> bool {
        self.board.settings().cap.is_some()
    }

    fn is_below_floor(&self, key: &Entry) -> bool {
        self.0.is_below_floor(key)
    }

    async fn counts(&self, keys: &[Entry<'_>]) -> Result<Counts> {
        let ahead = keys.iter().map(|key| self.count_before(key)).collect();
        Ok(Counts { total: self.total(), ahead })
    }

    fn dense_ranks(&self) -> Result<DenseRanks<'a>> {
        self.0.dense_ranks()
    }

    async fn earlier_ranks(&self, rows: &Ranked<'_>, ranks: RankMode) -> Result<Vec<u64>> {
        let past = self.past(host::now())?;
        let earlier = |(entry, &rank): (&Entry, &u64)| {
            let former = Entry::new(past.words_of(&entry.words, &entry.member)?, &entry.member);
            let key = ranks.key(&former);
            // The present rank of an entry that has not moved spares one of the three searches.
            Some(
                1 + match former.words == entry.words {
                    true => past.count_before_given(rank - 1, &key),
                    false => past.count_before(&key),
                },
            )
        };
        Ok(rows.entries.iter().zip(&rows.ranks).map(|row| earlier(row).unwrap_or(0)).collect())
    }

    async fn lookup(&self, members: &[&[u8]], ranks: RankMode, _: bool) -> Result<Lookup<'a>> {
        let mut found = SmallVec::with_capacity(members.len());
        for group in members.chunks(SIDE_BY_SIDE) {
            if let Some(ranking) = self.ranking {
                Ranking::prepare_finds(group.iter().map(|&member| (ranking, member)));
            }
            found.extend(group.iter().map(|member| match self.locate(member) {
                Some((ranking, spot)) => {
                    let ahead = Some(count_ahead(ranking, spot, ranks));
                    Some(Found { entry: ranking.entry(spot), ahead })
                }
                None => self.find_hidden(member),
            }));
        }
        Ok(Lookup { total: self.total(), found })
    }

    /// The future is ready-made, so that this is compiled into each read that calls it.
    #[inline(always)]
    fn standing(
        &self,
        member: &[u8],
        ranks: RankMode,
    ) -> impl Future<Output = Result<Option<Standing>>> {
        let order = self.board.settings().order;
        let standing = |words, rank| Standing { order, words, rank };
        ready(Ok(match self.locate(member) {
            Some((ranking, spot)) => {
                Some(standing(ranking.words(spot), Some(count_ahead(ranking, spot, ranks) + 1)))
            }
            None => self.find_hidden(member).map(|found| standing(found.entry.words, None)),
        }))
    }

    async fn rank(&self, member: &[u8], ranks: RankMode) -> Result<Option<u64>> {
        Ok(self.locate(member).map(|(ranking, spot)| count_ahead(ranking, spot, ranks) + 1))
    }

    async fn slice(&self, request: &SliceRequest<'_>) -> Result<Option<RankingSlice<'a>>> {
        let Some(ranking) = self.ranking else {
            return Ok(None);
        };
        let anchor = match &request.anchor {
            Anchor::Start => Some(0),
            Anchor::End => Some(ranking.len()),
            Anchor::Key(key) => Some(ranking.count_before(key)),
            Anchor::Member(member) => ranking.find(member).map(|spot| ranking.position(spot)),
        };
        Ok(anchor.map(|anchor| RankingSlice {
            ranking,
            anchor,
            span: anchor.saturating_sub(request.before)..ranking.len().min(anchor + request.after),
            shared: request.shared,
        }))
    }

    /// One ranking needs no search.
    #[inline(always)]
    fn rows(
        &self,
        span: Span,
        style: Style,
    ) -> impl Future<Output = Result<Option<RankingSlice<'a>>>> {
        let slice = |ranking: &'a Ranking| {
            let span = RowLimit::configured().check(span.positions(ranking.len()))?;
            Ok(RankingSlice { ranking, anchor: span.start, span, shared: style.shared })
        };
        ready(self.ranking.map(slice).transpose())
    }

    async fn pivot(&self, interval: &Interval<'_>) -> Result<Option<Pivot<'a>>> {
        let [low, high] = &interval.keys;
        let from = low.as_ref().map_or(0, |low| self.count_before(&low.successor()));
        let to = high.as_ref().map_or(self.total(), |high| self.count_before(high));
        Ok(self.ranking.and_then(|ranking| Pivot::within(ranking, from, to, interval.fraction)))
    }
}

/// Consecutive rows of one ranking, which are read only as they are sent.
pub struct RankingSlice<'a> {
    ranking: &'a Ranking,
    anchor: u64,
    span: Range<u64>,
    shared: bool,
}

impl Consecutive for RankingSlice<'_> {
    fn total(&self) -> u64 {
        self.ranking.len()
    }

    fn anchor(&self) -> u64 {
        self.anchor
    }

    fn span(&self) -> Range<u64> {
        self.span.clone()
    }

    #[inline]
    fn better(&self) -> Option<u64> {
        let has_first = self.shared && !self.span.is_empty();
        has_first.then(|| count_better(self.ranking, self.ranking.spot_at(self.span.start)))
    }

    fn entry(&self, position: u64) -> Option<Entry<'_>> {
        self.span.contains(&position).then(|| self.ranking.at(position))?
    }

    #[inline(always)]
    fn for_each_entry(&self, reversed: bool, visit: impl FnMut(&[u64], &[u8], &[u8])) {
        self.ranking.for_each_row(self.span(), reversed, visit);
    }

    fn narrow(&mut self, span: Range<u64>) {
        self.span = span;
    }
}

impl Rows for RankingSlice<'_> {
    fn len(&self) -> usize {
        (self.span.end - self.span.start) as usize
    }

    fn for_each(&self, reversed: bool, visit: impl FnMut(Row)) {
        self.for_each_ranked(reversed, visit);
    }

    fn cache_key(&self) -> u64 {
        std::ptr::from_ref(self.ranking).addr() as u64 ^ self.span.start.rotate_left(32)
    }

    /// Whole leaves are much quicker to compare than rows. They hold all that a row shows except its
    /// rank, which follows from where each leaf ends and from how many entries beat the first row.
    fn fingerprint(&self, mut feed: impl FnMut(&[u64], &[u8])) {
        feed(&[self.span.start, self.span.end, self.better().unwrap_or(0)], &[]);
        self.ranking.leaves(self.span()).for_each(|(leaf, end)| feed(&[end], leaf));
    }
}
