//! The samples of all buckets, merged into a table from keys to ranks.

use std::num::NonZero;
use std::time::Instant;

use super::key_list::KeyList;
use super::sample::{SampleRequest, Samples};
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
    /// The keys at which the estimate changes, in order.
    rows: KeyList,
    /// For each row, the rank of the keys that follow its own, unless that is too uncertain.
    ranks: Vec<Option<NonZero<u64>>>,
    /// A few samples of each bucket, by its number.
    marks: Vec<Samples>,
}

impl Summary {
    pub async fn take(
        set: &Inquirer<'_>,
        buckets: u16,
        period: &PeriodArg,
        order: Order,
    ) -> Result<Self> {
        let (taken, rounds) = ((Instant::now(), set.now), (buckets.isqrt() / 2).clamp(2, 16));
        let (mut steps, mut marks) = (Steps::new(order), Vec::new());
        for round in 0..rounds {
            let start = steps.order.len();
            let request = SampleRequest { period: period.clone(), round, rounds };
            for samples in set.ask(request).await?.iter().flatten() {
                if !samples.are_valid(order) {
                    return Err(MALFORMED);
                }
                marks.push(samples.thinned(SAMPLES_PER_MARK));
                steps.add(samples);
            }
            // This leaves less for the last sort, which must be done in one piece.
            steps.sort_from(start);
        }
        marks.sort_by_key(|samples| samples.bucket);
        if !marks.iter().map(|samples| samples.bucket).eq(0..buckets) {
            return Err(MALFORMED);
        }
        steps.sort_from(0);
        let total = marks.iter().map(|samples| u64::from(samples.len)).sum();
        let (rows, ranks) = steps.rows();
        Ok(Self { taken, total, rows, ranks, marks })
    }

    /// The rank that `key` had. `None` if it must be exact, or cannot be told well enough.
    #[inline]
    pub fn rank(&self, key: &Entry) -> Option<u64> {
        self.ranks[self.rows.count_before(key).checked_sub(1)?].map(NonZero::get)
    }

    /// Whether `bucket` has had no write since it was sampled, given its present `stamp`.
    #[inline]
    pub fn is_unwritten(&self, bucket: u16, stamp: Time) -> bool {
        self.marks[usize::from(bucket)].stamp == stamp
    }

    /// Whether ranks around `key` are still about what they were. Members are spread by their hash,
    /// so one bucket's `ranking` is a fair sample of the set. `time` is that of the member's entry.
    pub fn still_holds(&self, bucket: u16, ranking: &Ranking, key: &Entry, time: Time) -> bool {
        let Samples { stamp, len, keys, ahead, .. } = &self.marks[usize::from(bucket)];
        let below = keys.count_before(key);
        let above = below.checked_sub(1);
        // A member that has not moved did have the rank in the summary, so chance is allowed for.
        // One that has moved is judged strictly, which takes enough entries above it.
        let is_new = time > *stamp;
        if is_new && above.is_none_or(|above| u64::from(ahead[above]) < 2 * PLACES_PER_DRIFT) {
            return false;
        }
        let near = |then: u32| {
            let drift = u64::from(then) / PLACES_PER_DRIFT + if is_new { 0 } else { 2 };
            u64::from(then).saturating_sub(drift)..=u64::from(then) + drift
        };
        let holds = |mark: usize| match ahead.get(mark) {
            Some(&then) => ranking.is_count_before_within(&keys.entry(mark), near(then)),
            None => near(*len).contains(&ranking.len()),
        };
        above.is_none_or(holds) && holds(below)
    }
}

/// The samples of all buckets, and what changes in the estimate of a key once it follows each.
struct Steps {
    keys: KeyList,
    /// For each key, what it adds to the rank and to its variance.
    changes: Vec<[f64; 2]>,
    /// The first word of each key, which decides most comparisons, and its index.
    order: Vec<(u64, usize)>,
}

impl Steps {
    fn new(order: Order) -> Self {
        Self { keys: KeyList::new(order.words()), changes: Vec::new(), order: Vec::new() }
    }

    /// A key between two samples may follow any number of the entries between them. It is taken to
    /// follow half, and the doubt is that of a uniform distribution.
    fn add(&mut self, Samples { len, keys, ahead, .. }: &Samples) {
        let (start, mut last) = (self.keys.len(), [0.0; 2]);
        self.keys.append(keys);
        self.order.extend((0..keys.len()).map(|index| (keys.words(index)[0], start + index)));
        self.changes.extend((0..keys.len()).map(|index| {
            let [from, to] = [ahead[index], *ahead.get(index + 1).unwrap_or(len)].map(f64::from);
            let next = [(from + 1.0 + to) / 2.0, (to - from).powi(2) / 12.0];
            let last = std::mem::replace(&mut last, next);
            [next[0] - last[0], next[1] - last[1]]
        }));
    }

    /// The stable sort merges the runs that are in order already.
    fn sort_from(&mut self, start: usize) {
        self.order[start..].sort_by(|a, b| a.0.cmp(&b.0).then_with(|| self.keys.compare(a.1, b.1)));
    }

    /// The table, once all are sorted.
    fn rows(&self) -> (KeyList, Vec<Option<NonZero<u64>>>) {
        let (mut rows, mut ranks) = (Vec::new(), Vec::<Option<NonZero<u64>>>::new());
        let (mut rank, mut variance, mut first_of_row) = (1.0, 0.0, 0.0);
        for &(_, index) in &self.order {
            rank += self.changes[index][0];
            variance += self.changes[index][1];
            let is_sure = variance <= (MOST_ERROR * rank).powi(2);
            let estimate = |rank: f64| NonZero::new(rank as u64).filter(|_| is_sure);
            match ranks.last_mut() {
                Some(last) if rank <= first_of_row * (1.0 + RESOLUTION) => {
                    *last = last.and(estimate(f64::midpoint(first_of_row, rank)));
                }
                _ if rank >= LEAST_RANK => {
                    rows.push(index);
                    ranks.push(estimate(rank));
                    first_of_row = rank;
                }
                _ => {}
            }
        }
        ranks.shrink_to_fit();
        (self.keys.select(rows.into_iter()), ranks)
    }
}
