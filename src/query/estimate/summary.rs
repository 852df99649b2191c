//! The samples of all buckets, merged into a table from keys to ranks.

use std::time::Instant;

use super::sample::{Key, SampleRequest, Samples};
use crate::engine::ranking::Ranking;
use crate::engine::schedule::PeriodArg;
use crate::engine::value::{Entry, Order, Time};
use crate::error::Result;
use crate::limits::EXACT_RANKS;
use crate::query::cluster::MALFORMED;
use crate::query::sets::Inquirer;

/// No rank that must be exact can pass for one beyond this.
const LEAST_RANK: f64 = EXACT_RANKS as f64 * 1.05;
/// The greatest standard error of an estimate, as a share of the rank.
const MOST_ERROR: f64 = 0.003;
/// The ranks in one row of the table differ by at most this share.
const RESOLUTION: f64 = 0.002;
/// One in so many of a bucket's samples is kept, to show how far its entries have moved since.
const SAMPLES_PER_MARK: usize = 8;
/// They may have moved by one place in so many.
const PLACES_PER_DRIFT: u64 = 250;

pub struct Summary {
    /// When the first sample was asked for, by the monotonic clock and by the boards' clock.
    pub taken: (Instant, Time),
    /// How many entries the set had.
    pub total: u64,
    /// Each row has the rank of the keys that follow its own, unless that is too uncertain.
    rows: Vec<(Key, Option<u64>)>,
    /// A few samples of each bucket, by its number.
    marks: Vec<Samples>,
}

/// What changes in the estimate of a key, once it follows a sample.
struct Step {
    key: Key,
    ahead: f64,
    variance: f64,
}

impl Summary {
    pub async fn take(
        set: &Inquirer<'_>,
        buckets: u16,
        period: &PeriodArg,
        order: Order,
    ) -> Result<Self> {
        let (taken, rounds) = ((Instant::now(), set.now), buckets.isqrt().clamp(2, 16));
        let (mut steps, mut marks) = (Vec::new(), Vec::new());
        for round in 0..rounds {
            let request = SampleRequest { period: period.clone(), round, rounds };
            let start = steps.len();
            for samples in set.ask(request).await?.into_iter().flatten() {
                if !samples.keys.iter().all(|(key, _)| order.admits(&key.words)) {
                    return Err(MALFORMED);
                }
                let keys = samples.keys.iter().step_by(SAMPLES_PER_MARK).cloned().collect();
                marks.push(Samples { keys, ..samples });
                add_steps(samples, &mut steps);
            }
            // This leaves less for the last sort, which must be done in one piece.
            steps[start..].sort_by(|a: &Step, b| a.key.cmp(&b.key));
        }
        marks.sort_by_key(|samples| samples.bucket);
        if !marks.iter().map(|samples| samples.bucket).eq(0..buckets) {
            return Err(MALFORMED);
        }
        steps.sort_by(|a, b| a.key.cmp(&b.key));
        let total = marks.iter().map(|samples| u64::from(samples.len)).sum();
        Ok(Self { taken, total, rows: rows_of(steps), marks })
    }

    /// The rank that `key` had. `None` if it must be exact, or cannot be told well enough.
    #[inline]
    pub fn rank(&self, key: &Entry) -> Option<u64> {
        self.rows[self.rows.partition_point(|(row, _)| row.precedes(key)).checked_sub(1)?].1
    }

    /// Whether ranks around `key` are still about what they were. Members are spread by their hash,
    /// so one bucket's `ranking` is a fair sample of the set. `time` is that of the member's entry.
    pub fn still_holds(&self, bucket: u16, ranking: &Ranking, key: &Entry, time: Time) -> bool {
        let Samples { stamp, len, keys, .. } = &self.marks[usize::from(bucket)];
        let next = keys.partition_point(|(mark, _)| mark.precedes(key));
        let drift = |(mark, ahead): &(Key, u32)| (*ahead, ranking.count_before(&mark.as_entry()));
        let above = keys[..next].last().map_or((0, 0), drift);
        let below = keys.get(next).map_or((*len, ranking.len()), drift);
        // A member that has not moved did have the rank in the summary, so chance is allowed for.
        // One that has moved is judged strictly, which takes enough entries above it.
        let is_new = time > *stamp;
        if is_new && u64::from(above.0) < 2 * PLACES_PER_DRIFT {
            return false;
        }
        let slack = if is_new { 0 } else { 2 };
        [above, below].into_iter().all(|(then, now)| {
            now.abs_diff(then.into()) <= u64::from(then) / PLACES_PER_DRIFT + slack
        })
    }
}

/// A key between two samples may follow any number of the entries between them. It is taken to
/// follow half, and the doubt is that of a uniform distribution.
fn add_steps(Samples { len, keys, .. }: Samples, steps: &mut Vec<Step>) {
    let (mut keys, mut last) = (keys.into_iter().peekable(), [0.0; 2]);
    while let Some((key, ahead)) = keys.next() {
        let [from, to] = [ahead, keys.peek().map_or(len, |&(_, next)| next)].map(f64::from);
        let (ahead, variance) = ((from + 1.0 + to) / 2.0, (to - from).powi(2) / 12.0);
        steps.push(Step { key, ahead: ahead - last[0], variance: variance - last[1] });
        last = [ahead, variance];
    }
}

fn rows_of(steps: Vec<Step>) -> Vec<(Key, Option<u64>)> {
    let mut rows: Vec<(Key, Option<u64>)> = Vec::new();
    let (mut rank, mut variance, mut first_of_row) = (1.0, 0.0, 0.0);
    for step in steps {
        rank += step.ahead;
        variance += step.variance;
        let is_sure = variance <= (MOST_ERROR * rank).powi(2);
        match rows.last_mut() {
            Some((_, estimate)) if rank <= first_of_row * (1.0 + RESOLUTION) => {
                *estimate =
                    estimate.filter(|_| is_sure).map(|_| f64::midpoint(first_of_row, rank) as u64);
            }
            _ if rank >= LEAST_RANK => {
                rows.push((step.key, is_sure.then_some(rank as u64)));
                first_of_row = rank;
            }
            _ => {}
        }
    }
    rows.shrink_to_fit();
    rows
}
