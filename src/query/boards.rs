//! The few questions that a read can put to its boards, and their answers.

use std::borrow::Cow;
use std::pin::{Pin, pin};
use std::task::{Context, Poll, Waker};

use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use super::slice::{Slice, SliceRequest};
use crate::engine::ranking::Ranking;
use crate::engine::schedule::PeriodArg;
use crate::engine::value::{Entry, Order};
use crate::error::Result;

/// Several boards in one period. Each answer reads each board at one instant.
pub trait Boards<'a> {
    /// How far the boards are expected to move between two answers, in ranks.
    const DRIFT: u64;

    /// `None` if none of the boards exists.
    async fn order(&self) -> Result<Option<Order>>;
    /// The period, pinned, once an answer has met a board.
    fn period(&self) -> Option<PeriodArg>;
    /// Whether entries have been, or may be, dropped.
    fn is_capped(&self) -> bool;
    /// The ranking, if all the entries are in one that is at hand.
    fn only(&self) -> Option<&'a Ranking>;

    async fn counts(&self, keys: &[Entry<'_>]) -> Result<Counts>;
    async fn lookup(&self, members: &[Cow<'_, [u8]>], ranks: RankMode) -> Result<Lookup<'a>>;
    /// `None` if the request is anchored on a member who is not ranked.
    async fn slice(&self, request: &SliceRequest<'_>) -> Result<Option<Slice<'a>>>;
    /// `None` if no entry lies within the interval.
    async fn pivot(&self, interval: &Interval<'_>) -> Result<Option<Pivot<'a>>>;
}

/// How many entries there are, and how many precede each key.
#[derive(Serialize, Deserialize)]
pub struct Counts {
    pub total: u64,
    pub ahead: SmallVec<[u64; 2]>,
}

/// Which ranks a read needs.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum RankMode {
    None,
    Unique,
    /// Equal scores share the best of their ranks.
    Shared,
}

impl RankMode {
    /// The key whose predecessors give `entry` its rank.
    pub fn key<'k>(self, entry: &'k Entry) -> Entry<'k> {
        if self == Self::Shared {
            entry.tie_start()
        } else {
            Entry::new(entry.words.clone(), &entry.member)
        }
    }
}

/// How many entries there are, and each member's if it has one.
#[derive(Serialize, Deserialize)]
pub struct Lookup<'a> {
    pub total: u64,
    #[serde(borrow)]
    pub found: SmallVec<[Option<Found<'a>>; 1]>,
}

#[derive(Serialize, Deserialize)]
pub struct Found<'a> {
    #[serde(borrow)]
    pub entry: Entry<'a>,
    /// How many entries rank higher, if ranks were asked for. `None` for a hidden member.
    pub ahead: Option<u64>,
}

/// The entries strictly between two keys. A missing key is that end of the order.
#[derive(Clone, Serialize, Deserialize)]
pub struct Interval<'a> {
    #[serde(borrow)]
    pub keys: [Option<Entry<'a>>; 2],
    /// Of 2^16.
    pub fraction: u16,
}

#[derive(Serialize, Deserialize)]
pub struct Pivot<'a> {
    #[serde(borrow)]
    pub entry: Entry<'a>,
    /// How many entries within the interval it speaks for.
    pub weight: u64,
}

impl<'a> Pivot<'a> {
    /// From the entries of `ranking` at the positions `from..to`.
    pub fn within(ranking: &'a Ranking, from: u64, to: u64, fraction: u16) -> Option<Self> {
        let weight = to.checked_sub(from).filter(|&weight| weight > 0)?;
        Some(Self { entry: ranking.at(from + ((weight * u64::from(fraction)) >> 16))?, weight })
    }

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
pub fn poll<F: Future + ?Sized>(read: Pin<&mut F>) -> Poll<F::Output> {
    read.poll(&mut Context::from_waker(Waker::noop()))
}

/// The result of a read of local boards.
pub fn at_once<F: Future>(read: F) -> F::Output {
    match poll(pin!(read)) {
        Poll::Ready(result) => result,
        Poll::Pending => unreachable!("local boards never wait"),
    }
}
