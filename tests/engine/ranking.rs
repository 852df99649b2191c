//! A ranking against a sorted vector, through splits, merges and changes of the index's size.

use std::collections::HashMap;

use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use rankboard::engine::ranking::{Builder, CheckedLeaf, Ranking};
use rankboard::engine::value::{Entry, Words};

/// A kind of keys.
#[derive(Clone, Copy)]
struct Keys {
    members: u64,
    member: fn(u64) -> Vec<u8>,
    words: fn(&mut StdRng, u64) -> Vec<u64>,
}

const SKEWED: Keys = Keys {
    members: 6000,
    member: |number| format!("player:{number}").into(),
    words: |rng, step| vec![(1 << 63) - rng.random_range(0..12_u64).pow(4), 0, step],
};

fn saved(ranking: &Ranking) -> Vec<Vec<u8>> {
    let (mut leaves, mut position) = (Vec::new(), 0);
    while position < ranking.len() {
        let mut leaf = Vec::new();
        position = ranking.save_leaf(position, &mut leaf);
        leaves.push(leaf);
    }
    leaves
}

#[derive(Default)]
struct Pair {
    ranking: Ranking,
    sorted: Vec<Entry<'static>>,
    words: HashMap<Vec<u8>, Words>,
}

impl Pair {
    fn forget(&mut self, member: &[u8]) -> Option<Words> {
        let words = self.words.remove(member)?;
        let position = self.sorted.binary_search(&Entry::new(words.clone(), member)).unwrap();
        self.sorted.remove(position);
        Some(words)
    }

    fn set(&mut self, entry: Entry<'static>) {
        self.forget(&entry.member);
        let position = self.sorted.binary_search(&entry).unwrap_err();
        assert_eq!(self.ranking.set(&entry, &mut Vec::new()), position as u64);
        self.words.insert(entry.member.to_vec(), entry.words.clone());
        self.sorted.insert(position, entry);
    }

    fn remove(&mut self, member: &[u8]) {
        assert_eq!(self.ranking.take(member, &mut Vec::new()), self.forget(member));
    }

    fn probe(&self, key: &Entry, position: usize) {
        let before = self.sorted.partition_point(|entry| entry < key) as u64;
        assert_eq!(self.ranking.count_before(key), before);
        let mut counts = Vec::new();
        let rankings = [&self.ranking, &Ranking::default(), &self.ranking];
        Ranking::count_before_each(&rankings, key, |count| counts.push(count));
        assert_eq!(counts, [before, 0, before]);

        let entry = self.sorted.get(position);
        assert_eq!(self.ranking.at(position as u64).as_ref(), entry);
        if let Some(entry) = entry {
            let spot = self.ranking.find(&entry.member).unwrap();
            assert_eq!(self.ranking.position(spot), position as u64);
            assert_eq!(self.ranking.count_before(entry), position as u64);
        }
    }

    fn compare_all(&self) {
        assert_eq!(self.ranking.check(), Ok(()));
        assert!(self.ranking.entries(0..u64::MAX).eq(self.sorted.iter().cloned()));
    }

    fn reload(&mut self) {
        let mut builder = Builder::default();
        for leaf in saved(&self.ranking) {
            builder.push(CheckedLeaf::parse(&leaf, |_| true).unwrap());
        }
        self.ranking = builder.finish().unwrap();
    }
}

/// Grows, churns, drains from one end, grows again, and drains at random until nothing is left.
fn exercise(seed: u64, keys: Keys) {
    let rng = &mut StdRng::seed_from_u64(seed);
    let (mut pair, mut step) = (Pair::default(), 0);
    for (phase, removals) in [0.05, 0.3, 0.95, 0.05, 1.0].into_iter().enumerate() {
        for _ in 0..2 * keys.members {
            step += 1;
            let member = (keys.member)(rng.random_range(0..keys.members));
            let entry = Entry {
                words: (keys.words)(rng, step).into(),
                member: member.into(),
                payload: Default::default(),
            };
            let position = rng.random_range(0..=pair.sorted.len());
            pair.probe(&entry, position);
            if rng.random_bool(removals) {
                let victim =
                    if phase == 2 { pair.sorted.last() } else { pair.sorted.get(position) };
                let member = victim.unwrap_or(&entry).member.to_vec();
                pair.remove(&member);
            } else {
                pair.set(entry);
            }
            if step % (keys.members / 8) == 0 {
                pair.compare_all();
            }
        }
        if (seed + phase as u64).is_multiple_of(2) {
            pair.reload();
            pair.compare_all();
        }
    }
    assert_eq!((pair.ranking.len(), pair.ranking.bytes()), (0, 0));
}

#[test]
fn skewed_scores() {
    (0..2).for_each(|seed| exercise(seed, SKEWED));
}

#[test]
fn boards_near_the_size_of_one_leaf() {
    (0..40).for_each(|seed| exercise(seed, Keys { members: 60 + 4 * seed, ..SKEWED }));
}

#[test]
fn rising_scores() {
    exercise(2, Keys { words: |_, step| vec![u64::MAX - step, 0, step], ..SKEWED });
}

#[test]
fn keys_that_differ_only_in_the_member() {
    let member =
        |number| vec![0; number as usize % 9].into_iter().chain(digits_of(number / 9)).collect();
    exercise(3, Keys { member, words: |_, _| vec![7, 7, 7], ..SKEWED });
    exercise(4, Keys { member, words: |_, _| vec![], members: 2000 });
}

fn digits_of(number: u64) -> Vec<u8> {
    number.to_string().trim_start_matches('0').into()
}

#[test]
fn eight_columns_of_any_width() {
    let words = |rng: &mut StdRng, _| {
        (0..17).map(|_| rng.random::<u64>().unbounded_shr(rng.random_range(0..100))).collect()
    };
    exercise(5, Keys { words, members: 3000, ..SKEWED });
}

/// Long members make small leaves, so that the tree has three levels of branches.
#[test]
fn long_members_in_a_deep_tree() {
    let member = |number| {
        let len = if number % 50 == 0 { 4096 } else { 200 + number as usize % 100 };
        format!("{number:>len$}").into()
    };
    exercise(6, Keys { member, members: 16_000, ..SKEWED });
}

#[test]
fn the_builder_refuses_repeated_members_and_leaves_out_of_order() {
    let leaf = |entries: &[(u64, &str)]| {
        let mut ranking = Ranking::default();
        for &(word, member) in entries {
            ranking.put(None, &Entry::new([word][..].into(), member.as_bytes()), &mut Vec::new());
        }
        saved(&ranking).remove(0)
    };
    let build = |leaves: &[&[(u64, &str)]]| {
        let mut builder = Builder::default();
        for entries in leaves {
            builder.push(CheckedLeaf::parse(&leaf(entries), |_| true).unwrap());
        }
        builder.finish().map(|ranking| ranking.len())
    };
    assert_eq!(build(&[&[(1, "a"), (2, "b")], &[(3, "c")]]), Some(3));
    assert_eq!(build(&[&[(1, "a"), (2, "a")]]), None);
    assert_eq!(build(&[&[(1, "a"), (2, "a")], &[(3, "c")]]), None);
    assert_eq!(build(&[&[(1, "a"), (2, "b")], &[(3, "a")]]), None);
    assert_eq!(build(&[&[(1, "a"), (4, "b")], &[(3, "c")]]), None);
}

/// A fresh page costs microseconds, so an index that took all of its pages at once would stall.
#[test]
fn a_growing_index_takes_fresh_pages_a_few_at_a_time() {
    let page_faults = || {
        let stat = std::fs::read_to_string("/proc/thread-self/stat").unwrap();
        stat.rsplit_once(") ").unwrap().1.split(' ').nth(7).unwrap().parse::<u64>().unwrap()
    };
    let mut ranking = Ranking::default();
    for first in (0..400_000_u64).step_by(20) {
        let before = page_faults();
        for number in first..first + 20 {
            ranking.set(&Entry::new([number][..].into(), &number.to_be_bytes()), &mut Vec::new());
        }
        let taken = page_faults() - before;
        assert!(taken < 150, "20 writes took {taken} pages at {first} members");
    }
    assert_eq!(ranking.check(), Ok(()));
}
