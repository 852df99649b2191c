//! How a read checks that its buckets hold every member exactly once, even while their set grows.
//!
//! The read thinks of the members as lying in `count` *shares*, by `CRC-32 mod count`, and gives each
//! share a random weight. A split bucket holds one share, a parent that is not split holds those of its
//! family, and a bucket that counts as empty holds none. Each answer carries the weight that its buckets
//! hold, and the weights must add up to that of all shares. Otherwise the reply is `TRYAGAIN`.

use serde::{Deserialize, Serialize};

use super::bucket::Bucket;

/// The shares that a read is about: all of `count`, or only that of one member.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Shares {
    pub count: u16,
    pub only: Option<u16>,
}

impl Shares {
    /// The weight of all these shares.
    pub fn weight(self) -> u64 {
        self.weight_of_every(1, 0)
    }

    /// The weight of those that `bucket` holds. One that is split into more buckets than the reader
    /// knows of holds no whole share.
    #[inline]
    pub fn weight_in(self, bucket: &Bucket) -> u64 {
        let step = bucket.own_count();
        if bucket.is_counted() && self.count.is_multiple_of(step) {
            self.weight_of_every(step, bucket.number)
        } else {
            0
        }
    }

    /// The weight of the share that has `member`.
    pub fn weight_of(self, member: &[u8]) -> u64 {
        weight(Bucket::pick(member, self.count))
    }

    #[inline]
    fn weight_of_every(self, step: u16, first: u16) -> u64 {
        match self.only {
            Some(share) if share % step == first => weight(share),
            Some(_) => 0,
            None if step == self.count => weight(first),
            None => (first..self.count).step_by(step.into()).map(weight).fold(0, u64::wrapping_add),
        }
    }
}

/// The SplitMix64 generator, since every node must give a share the same weight.
#[inline]
fn weight(share: u16) -> u64 {
    let mixed = (u64::from(share) + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    let mixed = (mixed ^ mixed >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    mixed ^ mixed >> 31
}

#[cfg(test)]
mod tests {
    use super::super::{Growth, Revision, Step};
    use super::*;
    use crate::error::Error;

    const FROM: u16 = 2;
    const TO: u16 = 6;

    fn bucket(number: u16, count: u16, step: Option<Step>) -> Bucket {
        let growth = step.map(|step| Growth { from: FROM, step });
        let (prefix, revision) = (b"k:"[..].into(), Revision { number: 1, nonce: 0 });
        let bucket =
            Bucket { set_id: 1, prefix, count, number, growth, revision, last_clear: None };
        assert!(bucket.is_valid());
        bucket
    }

    /// The set after each change to one bucket, from line 1 on, and whether a family is half switched.
    fn stages() -> Vec<(Vec<Bucket>, bool)> {
        let parents = (0..FROM).map(|number| bucket(number, FROM, None));
        let children = (FROM..TO).map(|number| bucket(number, TO, Some(Step::Filling)));
        let mut stages = vec![(parents.chain(children).collect::<Vec<_>>(), false)];
        let mut set = |number: u16, step, is_half_switched| {
            let mut buckets = stages.last().unwrap().0.clone();
            buckets[usize::from(number)] = bucket(number, TO, step);
            stages.push((buckets, is_half_switched));
        };
        (0..FROM).for_each(|parent| set(parent, Some(Step::Unsplit), false));
        for parent in 0..FROM {
            let children = [parent + FROM, parent + 2 * FROM];
            set(parent, Some(Step::Paused), false);
            children.into_iter().for_each(|child| set(child, Some(Step::Switching), false));
            set(parent, Some(Step::Switching), true);
            set(parent, Some(Step::Split), true);
            set(children[0], Some(Step::Split), true);
            set(children[1], Some(Step::Split), false);
        }
        (0..TO).for_each(|number| set(number, None, false));
        stages
    }

    fn members() -> impl Iterator<Item = [u8; 1]> {
        (0..=u8::MAX).map(|byte| [byte])
    }

    fn passes<'a>(shares: Shares, buckets: impl IntoIterator<Item = &'a Bucket>) -> bool {
        let weights = buckets.into_iter().map(|bucket| shares.weight_in(bucket));
        weights.fold(0, u64::wrapping_add) == shares.weight()
    }

    #[test]
    fn a_read_through_any_bucket_fails_only_while_a_family_is_half_switched() {
        for (buckets, is_half_switched) in stages() {
            for &Bucket { count, .. } in &buckets {
                let opened = &buckets[..count.into()];
                assert_eq!(passes(Shares { count, only: None }, opened), !is_half_switched);
            }
        }
    }

    #[test]
    fn buckets_read_at_different_times_pass_only_if_they_hold_each_member_once() {
        let stages = stages();
        for ((one, _), (other, _)) in stages.iter().flat_map(|a| stages.iter().map(move |b| (a, b)))
        {
            for (count, from_other) in [FROM, TO].into_iter().flat_map(|count| {
                (0..1 << count).step_by(3).map(move |from_other| (count, from_other))
            }) {
                let pick =
                    |at: usize| if from_other >> at & 1 == 1 { &other[at] } else { &one[at] };
                let read: Vec<_> = (0..count.into()).map(pick).collect();
                let is_held_once = |member: [u8; 1]| {
                    read.iter().filter(|bucket| bucket.holds(&member)).count() == 1
                };
                let passes = passes(Shares { count, only: None }, read.iter().copied());
                assert_eq!(passes, members().take(32).all(is_held_once));
            }
        }
    }

    #[test]
    fn a_lookup_passes_only_with_the_bucket_that_holds_the_member() {
        for (buckets, _) in stages() {
            for member in members() {
                let shares = Shares { count: TO, only: Some(Bucket::pick(&member, TO)) };
                for bucket in &buckets {
                    assert_eq!(passes(shares, [bucket]), bucket.holds(&member));
                }
            }
        }
    }

    #[test]
    fn a_writer_that_follows_wrongbucket_reaches_the_holder_or_is_told_to_wait() {
        for (buckets, _) in stages() {
            for (member, start) in members().flat_map(|member| (0..TO).map(move |at| (member, at)))
            {
                let mut at = &buckets[usize::from(start)];
                for _ in 0..3 {
                    at = &buckets[usize::from(at.number_of(&member))];
                }
                let is_waiting = |bucket: &Bucket| {
                    matches!(
                        bucket.growth,
                        Some(Growth { step: Step::Paused | Step::Switching, .. })
                    )
                };
                match at.require_own(&member) {
                    Ok(()) => assert!(at.holds(&member) && !is_waiting(at)),
                    Err(error) => assert!(matches!(error, Error::TryAgain(_)) && is_waiting(at)),
                }
            }
        }
    }
}
