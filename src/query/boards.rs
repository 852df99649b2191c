//! The few questions that a read can put to its boards, and their answers.

use std::pin::{Pin, pin};
use std::task::{Context, Poll, Waker};

use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use super::rows::{Format, Style};
use super::slice::{Consecutive, SliceRequest};
use crate::engine::ranking::Ranking;
use crate::engine::schedule::PeriodArg;
use crate::engine::tracking::DenseRanks;
use crate::engine::value::{Entry, Order, Span, Words};
use crate::error::{Error, Result};

/// One or more boards in one period. Each answer reads each board at one instant.
pub trait Boards<'a> {
    type Slice: Consecutive;
    /// How many ranks an entry is expected to move between two answers.
    const DRIFT: u64;
    /// Reading this many extra rows costs about as much as one more step of a search.
    const NEAR: u64 = 384;

    /// `None` if none of the boards exists.
    async fn order(&self) -> Result<Option<Order>>;
    /// A name for the period that does not depend on the time. `None` until a board has answered.
    fn period(&self) -> Option<PeriodArg>;

    /// Whether there is a cap. A read of several boards allows none.
    fn is_capped(&self) -> bool {
        false
    }

    /// Whether a cap has dropped an entry that precedes `key`.
    fn is_below_floor(&self, _key: &Entry) -> bool {
        false
    }

    async fn counts(&self, keys: &[Entry<'_>]) -> Result<Counts>;
    /// Without `with_data`, the entries need not have their payloads.
    async fn lookup(
        &self,
        members: &[&[u8]],
        ranks: RankMode,
        with_data: bool,
    ) -> Result<Lookup<'a>>;

    /// Only one board has them.
    fn dense_ranks(&self) -> Result<DenseRanks<'a>> {
        Err(Error::DenseGlobal)
    }

    /// For each entry with its present rank: the rank that its member had when the hour, day or week
    /// of the boards' `MOVEMENT` began, or 0 if it had none.
    async fn earlier_ranks(&self, rows: &Ranked<'_>, ranks: RankMode) -> Result<Vec<u64>>;

    /// [`Boards::lookup`] for one member.
    async fn standing(&self, member: &[u8], ranks: RankMode) -> Result<Option<Standing>> {
        let mut found = self.lookup(&[member], ranks, false).await?.found;
        let Some(Found { entry, ahead }) = found.pop().flatten() else {
            return Ok(None);
        };
        let rank = ahead.map(|ahead| ahead + 1);
        Ok(self.order().await?.map(|order| Standing { order, words: entry.words, rank }))
    }

    /// Only the rank of [`Boards::standing`], for which one board need not read the score.
    async fn rank(&self, member: &[u8], ranks: RankMode) -> Result<Option<u64>> {
        Ok(self.standing(member, ranks).await?.and_then(|standing| standing.rank))
    }

    /// `None` if the anchor is a member who is not ranked. It may also be `None` if there are no entries.
    async fn slice(&self, request: &SliceRequest<'_>) -> Result<Option<Self::Slice>>;
    /// The rows of `span`. It may be `None` if there are none.
    async fn rows(&self, span: Span, style: Style) -> Result<Option<Self::Slice>>;

    /// `None` if no entry lies within the interval.
    async fn pivot(&self, interval: &Interval<'_>) -> Result<Option<Pivot<'a>>>;

    /// The format for rows of these boards. In a cluster, this costs nothing after another question.
    async fn format(&self, style: Style) -> Result<Format> {
        // Without a board there are no scores to print, so any order will do.
        Ok(Format { order: self.order().await?.unwrap_or(Order::HIGH_FIRST), style })
    }
}

/// How many entries there are, and how many precede each key.
#[derive(Serialize, Deserialize)]
pub struct Counts {
    pub total: u64,
    pub ahead: SmallVec<u64, 2>,
}

/// Entries, and the rank that each has.
#[derive(Default)]
pub struct Ranked<'a> {
    pub entries: Vec<Entry<'a>>,
    pub ranks: Vec<u64>,
}

/// Which ranks a read needs.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum RankMode {
    None,
    Unique,
    /// Equal scores share the best of their ranks.
    Shared,
}

impl From<Style> for RankMode {
    fn from(style: Style) -> Self {
        if style.shared { Self::Shared } else { Self::Unique }
    }
}

impl RankMode {
    /// The key to count up to: the rank of `entry` is one more than the entries before this key.
    pub fn key<'k>(self, entry: &'k Entry) -> Entry<'k> {
        if self == Self::Shared {
            entry.tie_start()
        } else {
            Entry::new(entry.words.clone(), &entry.member)
        }
    }
}

/// How many entries there are, and the entry of each member that was asked for.
#[derive(Serialize, Deserialize)]
pub struct Lookup<'a> {
    pub total: u64,
    #[serde(borrow)]
    pub found: SmallVec<Option<Found<'a>>, 1>,
}

#[derive(Serialize, Deserialize)]
pub struct Found<'a> {
    #[serde(borrow)]
    pub entry: Entry<'a>,
    /// How many entries rank higher, if ranks were asked for. `None` for a hidden member.
    pub ahead: Option<u64>,
}

/// A member's score, time and rank.
pub struct Standing {
    pub order: Order,
    pub words: Words,
    /// From 1, if ranks were asked for. `None` for a hidden member.
    pub rank: Option<u64>,
}

/// The entries strictly between two keys. A missing key is that end of the order.
#[derive(Clone, Serialize, Deserialize)]
pub struct Interval<'a> {
    #[serde(borrow)]
    pub keys: [Option<Entry<'a>>; 2],
    /// How far into the interval the pivot is wanted, in 65,536ths.
    pub fraction: u16,
}

/// An entry at which to split an interval.
#[derive(Serialize, Deserialize)]
pub struct Pivot<'a> {
    #[serde(borrow)]
    pub entry: Entry<'a>,
    /// How many entries the interval holds on the boards that the pivot was chosen from.
    pub weight: u64,
}

impl<'a> Pivot<'a> {
    /// From the entries of `ranking` at the positions `from..to`.
    pub fn within(ranking: &'a Ranking, from: u64, to: u64, fraction: u16) -> Option<Self> {
        let weight = to.checked_sub(from).filter(|&weight| weight > 0)?;
        let entry = ranking.at(from + ((weight * u64::from(fraction)) >> 16))?;
        Some(Self { entry: entry.without_payload(), weight })
    }

    /// The median by weight, with the weight of all.
    pub fn median(mut pivots: Vec<Self>) -> Option<Self> {
        pivots.sort_unstable_by(|a, b| a.entry.cmp(&b.entry));
        let weight = pivots.iter().map(|pivot| pivot.weight).sum();
        let mut passed = 0;
        let median = pivots.into_iter().find(|pivot| {
            passed += pivot.weight;
            2 * passed >= weight
        });
        Some(Self { weight, ..median? })
    }
}

/// Nothing needs a waker: whoever delivers an answer polls the read that it is for.
#[inline]
pub fn poll<F: Future + ?Sized>(read: Pin<&mut F>) -> Poll<F::Output> {
    read.poll(&mut Context::from_waker(Waker::noop()))
}

/// The result of a read of boards on this node.
#[inline(always)]
pub fn at_once<F: Future>(read: F) -> F::Output {
    match poll(pin!(read)) {
        Poll::Ready(result) => result,
        Poll::Pending => unreachable!("local boards never wait"),
    }
}
