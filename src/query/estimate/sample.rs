//! Samples of the buckets of a set: keys, each with the number of entries before it.
//!
//! The gaps between a bucket's samples grow with their depth, so that each leaves the same relative
//! doubt. The errors of many buckets mostly cancel, which lets the gaps be much wider than 1%.

use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

use crate::engine::board::Board;
use crate::engine::ranking::Ranking;
use crate::engine::schedule::{Bucket, PeriodArg};
use crate::engine::value::{Entry, Time, Words};
use crate::error::{Error, Result};
use crate::limits::EXACT_RANKS;
use crate::query::sets::Topic;

/// A sample has only the start of a longer member, which bounds the memory of a summary.
const MEMBER_BYTES: usize = 48;

/// A whole key, so that it tells apart members whose scores tie.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Key {
    pub words: Words,
    member: ByteBuf,
}

impl Key {
    #[inline]
    pub fn precedes(&self, entry: &Entry) -> bool {
        (&self.words[..], &self.member[..]) < (&entry.words[..], &entry.member[..])
    }

    pub fn as_entry(&self) -> Entry<'_> {
        Entry::new(self.words.clone(), &self.member)
    }
}

#[derive(Serialize, Deserialize)]
pub struct Samples {
    pub bucket: u16,
    /// The time of the bucket's last write. An entry with a later time is newer than the samples.
    pub stamp: Time,
    pub len: u32,
    /// In order, from the first entry to the last.
    pub keys: Vec<(Key, u32)>,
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
                let len = ranking.map_or(0, Ranking::len) as u32;
                let keys = ranking.map(|ranking| keys_of(ranking, bucket)).unwrap_or_default();
                all.push(Samples { bucket: bucket.number, stamp: board.stamp(), len, keys });
            }
        }
        Ok(all)
    }
}

fn keys_of(ranking: &Ranking, bucket: &Bucket) -> Vec<(Key, u32)> {
    let sample = |position| {
        let Entry { words, member, .. } = ranking.entry(ranking.spot_at(position));
        let key = Key { words, member: member[..member.len().min(MEMBER_BYTES)].to_vec().into() };
        let is_cut = key.member.len() < member.len();
        let ahead = if is_cut { ranking.count_before(&key.as_entry()) } else { position };
        (key, ahead as u32)
    };
    positions(bucket, ranking.len()).into_iter().map(sample).collect()
}

/// Where a bucket of `len` entries is sampled. There is at least one.
fn positions(bucket: &Bucket, len: u64) -> Vec<u64> {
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
    let inner = inner.take_while(|&depth| depth < len as f64).map(|depth| depth as u64);
    let mut positions: Vec<_> = [0].into_iter().chain(inner).chain([len - 1]).collect();
    positions.dedup();
    positions
}
