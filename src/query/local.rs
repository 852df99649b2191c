//! Several boards on this node, which answer at once.

use super::boards::{Boards, Counts, Found, Interval, Lookup, Pivot, RankMode, Ranked};
use super::earlier::{Formers, Pasts};
use super::merge::Merge;
use super::rows::Style;
use super::search;
use super::single::Single;
use super::slice::{Anchor, Slice, SliceRequest};
use crate::engine::board::Board;
use crate::engine::ranking::{Ranking, SIDE_BY_SIDE, Spot};
use crate::engine::schedule::{Bucket, Kind, Period, PeriodArg, Settings};
use crate::engine::tracking::DenseRanks;
use crate::engine::value::{Entry, Order, Span, Time};
use crate::error::{Error, Result};

#[derive(Default)]
pub struct Local<'a> {
    /// The boards that exist.
    boards: Vec<Single<'a>>,
    /// The rankings of the boards that have entries in the period.
    rankings: Vec<&'a Ranking>,
    /// Whether the first ranking is that of the command's key, where members are looked for first.
    starts_at_home: bool,
    now: Time,
}

/// For each ranking, how many of its entries precede some point in the order.
type Positions = Vec<u64>;

impl<'a> Local<'a> {
    /// The first board decides which period `period` means, and the others must have that period.
    pub fn many(
        home: Option<&'a Board>,
        others: &[&'a Board],
        period: &PeriodArg,
        now: Time,
    ) -> Result<Self> {
        let mut all = home.iter().chain(others);
        let Some(first) = all.next() else {
            return Ok(Self::default());
        };
        let (settings, first) = (first.settings(), Single::new(first, period, || now)?);
        let pinned = first.pin();
        let is_total = pinned == PeriodArg::Exactly(Period::TOTAL);
        let mut boards = Vec::with_capacity(others.len() + 1);
        boards.push(first);
        for board in all {
            if !std::ptr::eq(settings, board.settings())
                && let Some(setting) = settings.ranking_difference(board.settings())
            {
                return Err(Error::BoardsDiffer(setting));
            }
            // The total is the default of any board that has one, and is found quicker that way.
            let is_default = is_total && board.settings().has(Kind::Total);
            let period = if is_default { &PeriodArg::Default } else { &pinned };
            boards.push(Single::new(board, period, || now)?);
        }
        if boards.iter().any(Single::is_capped) {
            return Err(Error::CappedGlobal);
        }
        let mut rankings = Vec::with_capacity(boards.len());
        rankings.extend(boards.iter().filter_map(|single| single.ranking));
        Ok(Self {
            boards,
            rankings,
            starts_at_home: home.is_some() && first.ranking.is_some(),
            now,
        })
    }

    pub fn settings(&self) -> Option<&'a Settings> {
        self.boards.first().map(|first| first.board.settings())
    }

    /// The first step to the earlier ranks of `rows`.
    pub async fn formers(&self, rows: &[Entry<'_>]) -> Result<Formers> {
        Pasts::new(&self.boards, self.now, rows.len())?.formers(rows)
    }

    /// The second step: how many entries preceded each key.
    pub async fn earlier_counts(&self, keys: &[Entry<'_>]) -> Result<Vec<u64>> {
        keys.iter().try_for_each(|key| self.require_fit(key))?;
        let pasts = Pasts::new(&self.boards, self.now, keys.len())?;
        Ok(keys.iter().map(|key| pasts.count_before(key)).collect())
    }

    fn total(&self) -> u64 {
        self.rankings.iter().map(|ranking| ranking.len()).sum()
    }

    /// A key from another node may have been made for a board with other columns.
    fn require_fit(&self, key: &Entry) -> Result<()> {
        let fits = self.settings().is_none_or(|settings| key.words.len() == settings.order.words());
        fits.ok_or(Error::BoardsDiffer("ORDER"))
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

    /// The member's entry in its own bucket of a set. Outside a set, it is that on the command's key,
    /// or else its best on any other board.
    fn locate(&self, member: &[u8]) -> Option<(&'a Ranking, Spot)> {
        let find = |&ranking: &&'a Ranking| Some((ranking, ranking.find(member)?));
        if self.boards.first()?.board.bucket().is_some() {
            let hash = Bucket::hash(member);
            let holds =
                |single: &&Single| single.board.bucket().is_some_and(|own| own.holds_hash(hash));
            return find(&self.boards.iter().find(holds)?.ranking?);
        }
        let (home, others) = self.rankings.split_at(usize::from(self.starts_at_home));
        home.first().and_then(find).or_else(|| {
            let groups = others.chunks(SIDE_BY_SIDE).inspect(|group| {
                Ranking::prepare_finds(group.iter().map(|&ranking| (ranking, member)))
            });
            groups.flatten().filter_map(find).min_by_key(|&(ranking, spot)| ranking.entry(spot))
        })
    }

    fn find(&self, member: &[u8], ranks: RankMode) -> Option<Found<'a>> {
        let Some((ranking, spot)) = self.locate(member) else {
            return self.boards.iter().find_map(|single| single.find_hidden(member));
        };
        let entry = ranking.entry(spot);
        let ahead = match ranks {
            RankMode::None => 0,
            _ => self.count_before(&ranks.key(&entry)),
        };
        Some(Found { entry, ahead: Some(ahead) })
    }
}

/// Data that no reply will show need not cross the cluster bus.
#[inline]
fn as_shown(entry: Entry, with_data: bool) -> Entry {
    if with_data || entry.payload.is_empty() { entry } else { entry.without_payload() }
}

impl<'a> Boards<'a> for Local<'a> {
    type Slice = Slice<'a>;
    const DRIFT: u64 = 0;

    async fn order(&self) -> Result<Option<Order>> {
        Ok(self.settings().map(|settings| settings.order))
    }

    fn period(&self) -> Option<PeriodArg> {
        self.boards.first()?.period()
    }

    async fn counts(&self, keys: &[Entry<'_>]) -> Result<Counts> {
        keys.iter().try_for_each(|key| self.require_fit(key))?;
        Ok(Counts {
            total: self.total(),
            ahead: keys.iter().map(|key| self.count_before(key)).collect(),
        })
    }

    /// A missing key reads as an empty board.
    fn dense_ranks(&self) -> Result<DenseRanks<'a>> {
        if self.boards.is_empty() { Ok(DenseRanks(None)) } else { Err(Error::DenseGlobal) }
    }

    async fn earlier_ranks(&self, rows: &Ranked<'_>, ranks: RankMode) -> Result<Vec<u64>> {
        let formers = self.formers(&rows.entries).await?;
        Ok(formers.ranks(&self.earlier_counts(&formers.keys(&rows.entries, ranks)).await?))
    }

    async fn lookup(
        &self,
        members: &[&[u8]],
        ranks: RankMode,
        with_data: bool,
    ) -> Result<Lookup<'a>> {
        let shown = |Found { entry, ahead }| Found { entry: as_shown(entry, with_data), ahead };
        let found = members.iter().map(|member| self.find(member, ranks).map(shown)).collect();
        Ok(Lookup { total: self.total(), found })
    }

    async fn slice(&self, request: &SliceRequest<'_>) -> Result<Option<Slice<'a>>> {
        let SliceRequest { before, after, shared, with_data, .. } = *request;
        let positions = match &request.anchor {
            Anchor::Start => self.positions(None, false)?,
            Anchor::End => self.positions(None, true)?,
            Anchor::Key(key) => self.positions(Some(key), false)?,
            Anchor::Member(member) => match self.locate(member) {
                None => return Ok(None),
                Some((ranking, spot)) => self.positions(Some(&ranking.entry(spot)), false)?,
            },
        };
        let anchor: u64 = positions.iter().sum();
        let total = self.total();
        let (before, after) = (before.min(anchor), after.min(total - anchor));
        let mut rows = Vec::with_capacity((before + after) as usize);
        for (count, backward) in [(before, true), (after, false)] {
            if count > 0 {
                let merged = Merge::new(&self.rankings, &positions, backward).take(count as usize);
                rows.extend(merged.map(|entry| as_shown(entry, with_data)));
            }
            if backward {
                rows.reverse();
            }
        }
        let better =
            rows.first().filter(|_| shared).map(|first| self.count_before(&first.tie_start()));
        Ok(Some(Slice { total, anchor, first: anchor - before, better, rows }))
    }

    async fn rows(&self, span: Span, style: Style) -> Result<Option<Slice<'a>>> {
        search::rows(self, span, style).await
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
