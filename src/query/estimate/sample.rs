//! Samples of the buckets of a set: keys, each with the number of entries before it.
//!
//! The gaps between a bucket's samples grow with their depth, so that each leaves the same relative
//! doubt. The errors of many buckets mostly cancel, which lets the gaps be much wider than 1%.

use serde::{Deserialize, Serialize};

use super::key_list::KeyList;
use crate::engine::board::Board;
use crate::engine::ranking::Ranking;
use crate::engine::schedule::{Bucket, PeriodArg};
use crate::engine::value::{Entry, Order, Time};
use crate::error::{Error, Result};
use crate::limits::EXACT_RANKS;
use crate::query::sets::Topic;

/// A sample has only the start of a longer member, which bounds the memory of a summary.
const MEMBER_BYTES: usize = 48;

#[derive(Serialize, Deserialize)]
pub struct Samples {
    pub bucket: u16,
    /// The time of the bucket's last write. An entry with a later time is newer than the samples.
    pub stamp: Time,
    pub len: u32,
    /// In order, from the first entry to the last. They have members, to tell apart scores that tie.
    pub keys: KeyList,
    /// How many entries precede each key.
    pub ahead: Vec<u32>,
}

impl Samples {
    fn of(board: &Board, bucket: &Bucket, ranking: &Ranking) -> Self {
        // Nearly every sample misses the cache in each of these passes. Short loops let the misses overlap.
        let mut ahead = positions(bucket, ranking.len());
        let spots: Vec<_> =
            ahead.iter().map(|&position| ranking.spot_at(position.into())).collect();
        let entries: Vec<_> = spots.into_iter().map(|spot| ranking.entry(spot)).collect();
        let keys = entries.iter().map(|Entry { words, member, .. }| {
            (&words[..], &member[..member.len().min(MEMBER_BYTES)])
        });
        let keys = KeyList::of(board.settings().order.words(), keys);
        for (index, entry) in entries.iter().enumerate() {
            if entry.member.len() > MEMBER_BYTES {
                ahead[index] = ranking.count_before(&keys.entry(index)) as u32;
            }
        }
        Self { bucket: bucket.number, stamp: board.stamp(), len: ranking.len() as u32, keys, ahead }
    }

    /// Must hold of those that have come from another node.
    pub fn are_valid(&self, order: Order) -> bool {
        self.keys.is_valid(order.words())
            && self.ahead.len() == self.keys.len()
            && (0..self.keys.len()).all(|index| order.admits(self.keys.words(index)))
    }

    /// The first, and one in every `step` from there.
    pub fn thinned(&self, step: usize) -> Self {
        let keys = self.keys.select((0..self.keys.len()).step_by(step));
        Self { keys, ahead: self.ahead.iter().step_by(step).copied().collect(), ..*self }
    }
}

/// Asks for the samples of every `rounds`-th bucket, so that no one step takes long.
#[derive(Serialize, Deserialize)]
pub struct SampleRequest {
    pub period: PeriodArg,
    pub round: u16,
    pub rounds: u16,
}

impl Topic for SampleRequest {
    const NAME: &'static str = "samples";
    type Answer = Vec<Samples>;

    fn period(&self) -> PeriodArg {
        self.period.clone()
    }

    fn answer(&self, buckets: &[&Board], now: Time) -> Result<Vec<Samples>> {
        let mut all = Vec::new();
        for (board, bucket) in buckets.iter().filter_map(|board| Some((board, board.bucket()?))) {
            // Members that change buckets between two rounds would count twice, or not at all.
            if bucket.growth.is_some() {
                return Err(Error::TryAgain("the set is growing"));
            } else if bucket.number.checked_rem(self.rounds) == Some(self.round) {
                let ranking = board.view(&self.period, || now)?.ranking;
                all.push(Samples::of(board, bucket, ranking.unwrap_or(&Ranking::default())));
            }
        }
        Ok(all)
    }
}

/// Where a bucket of `len` entries is sampled.
fn positions(bucket: &Bucket, len: u64) -> Vec<u32> {
    let Some(last) = len.checked_sub(1) else { return Vec::new() };
    let count = f64::from(bucket.count);
    // A gap of `g` times the depth leaves a standard error of `g / sqrt(12 * count)` of the rank,
    // which this makes 0.2%. Much wider gaps would bias the estimate.
    let growth = 1.0 + (0.007 * count.sqrt()).min(0.16);
    // Gaps do not shrink to nothing at the top, where ranks are never estimated.
    let offset = EXACT_RANKS as f64 / count / 4.0;
    // They narrow again toward the bottom. Every bucket's last gap ends there, so those errors add up.
    let beyond = 1.1 * len as f64;
    // So what grows is the ratio of the distances to both ends. Buckets have their entries at like
    // depths, so their samples are staggered.
    let first = offset / beyond * growth.powf(f64::from(bucket.number) / count);
    let ratios = std::iter::successors(Some(first), |ratio| Some(ratio * growth));
    let inner = ratios.map(|ratio| (ratio * beyond - offset) / (1.0 + ratio));
    let inner = inner.take_while(|&depth| depth < len as f64).map(|depth| depth as u32);
    let mut positions: Vec<_> = [0].into_iter().chain(inner).chain([last as u32]).collect();
    positions.dedup();
    positions
}
