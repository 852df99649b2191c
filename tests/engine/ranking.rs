//! A ranking against a sorted vector, through splits, merges and changes of the index's size.

use std::collections::HashMap;

use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use rankboard::engine::ranking::{
    Builder, CheckedLeaf, MAX_MEMBER_BYTES, MAX_PAYLOAD_BYTES, MAX_WORDS, Ranking, SIDE_BY_SIDE,
};
use rankboard::engine::value::{Entry, Words};

/// A kind of keys.
#[derive(Clone, Copy)]
struct Keys {
    members: u64,
    member: fn(u64) -> Vec<u8>,
    words: fn(&mut StdRng, u64) -> Vec<u64>,
    payload: fn(&mut StdRng) -> Vec<u8>,
}

const SKEWED: Keys = Keys {
    members: 6000,
    member: |number| format!("player:{number}").into(),
    words: |rng, step| vec![(1 << 63) - rng.random_range(0..12_u64).pow(4), 0, step],
    payload: |_| Vec::new(),
};

fn random_bytes(rng: &mut StdRng, most: usize) -> Vec<u8> {
    (0..rng.random_range(0..=most)).map(|_| rng.random()).collect()
}

/// All of an entry. Entries themselves compare without their payloads.
fn parts<'a>(entry: &'a Entry) -> (&'a [u64], &'a [u8], &'a [u8]) {
    (&entry.words, &entry.member, &entry.payload)
}

fn assert_holds(ranking: &Ranking, expected: &[Entry]) {
    assert_eq!(ranking.check(), Ok(()));
    let entries: Vec<_> = ranking.entries(0..u64::MAX).collect();
    assert!(entries.iter().map(parts).eq(expected.iter().map(parts)));
}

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
        let is_within = |counts| self.ranking.is_count_before_within(key, counts);
        assert!(is_within(before..=before) && is_within(0..=u64::MAX));
        assert!(!is_within(before + 1..=u64::MAX) && (before == 0 || !is_within(0..=before - 1)));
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
            assert_eq!(self.ranking.words(spot), entry.words);
            assert_eq!(self.ranking.words_and_payload(spot).1, &*entry.payload);
        }

        let (end, reversed) = (position + before as usize % 150, position.is_multiple_of(2));
        let mut rows = self.sorted[position..end.min(self.sorted.len())].iter();
        self.ranking.for_each_row(
            position as u64..end as u64,
            reversed,
            |words, member, payload| {
                let expected = if reversed { rows.next_back() } else { rows.next() };
                assert_eq!(Some((words, member, payload)), expected.map(parts));
            },
        );
        assert_eq!(rows.len(), 0);
    }

    fn compare_all(&self) {
        assert_holds(&self.ranking, &self.sorted);
    }

    /// Replaces the ranking with a copy, made in one of three ways.
    fn copy(&mut self, way: u64) {
        let third = self.sorted.len() / 3;
        assert_holds(&self.ranking.first(third as u64), &self.sorted[..third]);
        let stored = saved(&self.ranking);
        let leaves = stored.iter().map(|leaf| CheckedLeaf::parse(leaf, |_| true).unwrap());
        match way % 3 {
            0 => {
                let mut builder = Builder::default();
                leaves.for_each(|leaf| builder.push(leaf));
                self.ranking = builder.finish().unwrap();
            }
            1 => {
                self.ranking = Ranking::default();
                leaves.for_each(|leaf| self.ranking.append(leaf, &mut Vec::new()));
            }
            _ => self.ranking = self.ranking.clone(),
        }
        self.compare_all();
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
                payload: (keys.payload)(rng).into(),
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
        pair.copy(seed + phase as u64);
    }
    assert_eq!((pair.ranking.len(), pair.ranking.bytes()), (0, 0));
}

#[test]
fn skewed_scores() {
    (0..2).for_each(|seed| exercise(seed, SKEWED));
}

#[test]
fn boards_near_the_size_of_one_leaf() {
    (0..40).for_each(|seed| exercise(seed, Keys { members: 60 + 6 * seed, ..SKEWED }));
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
    exercise(4, Keys { member, words: |_, _| vec![], members: 2000, ..SKEWED });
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
fn keys_of_every_length() {
    fn words<const COUNT: usize>(rng: &mut StdRng, _: u64) -> Vec<u64> {
        let edges = [0, 1, 255, 256, u64::MAX - 1, u64::MAX];
        (0..COUNT).map(|_| edges[rng.random_range(0..edges.len())]).collect()
    }
    let lengths = [
        words::<0>,
        words::<1>,
        words::<2>,
        words::<3>,
        words::<4>,
        words::<5>,
        words::<9>,
        words::<MAX_WORDS>,
    ];
    for (words, seed) in lengths.into_iter().zip(0..) {
        exercise(seed, Keys { words, members: 500, ..SKEWED });
    }
}

#[test]
fn payloads_stay_with_their_entries() {
    exercise(7, Keys { payload: |rng| random_bytes(rng, 40), members: 4000, ..SKEWED });
    let rare = |rng: &mut StdRng| {
        let most = if rng.random_ratio(1, 40) { MAX_PAYLOAD_BYTES } else { 0 };
        random_bytes(rng, most)
    };
    exercise(8, Keys { payload: rare, members: 2000, ..SKEWED });
    // The words never change, so a put changes at most the payload.
    let payload = |rng: &mut StdRng| random_bytes(rng, 2);
    exercise(9, Keys { payload, words: |_, _| vec![1, 2, 3], members: 1000, ..SKEWED });
}

/// With equal words, the separators are as long as the members.
#[test]
fn the_longest_members_and_payloads() {
    let member = |number| {
        let len = if number % 3 == 0 { 10 } else { MAX_MEMBER_BYTES };
        format!("{:03}{number:>len$}", number % 40, len = len - 3).into()
    };
    let payload = |rng: &mut StdRng| vec![9; MAX_PAYLOAD_BYTES * rng.random_range(0..2)];
    for seed in 0..3 {
        exercise(seed, Keys { member, payload, words: |_, _| vec![5; MAX_WORDS], members: 400 });
    }
}

#[test]
fn appending_is_setting_each_entry() {
    let entry =
        |word: u64, member: u64| Entry::new([word][..].into(), &member.to_be_bytes()).into_owned();
    let mut pair = Pair::default();
    (0..5000).for_each(|number| pair.set(entry(number, number)));
    let new_at_the_end = [(6000, 6000), (6001, 6001)];
    let known_member = [(7000, 7000), (7001, 3)];
    let not_at_the_end = [(10, 8000), (8001, 8001)];
    let repeated_member = [(9000, 9000), (9001, 9000)];
    for entries in [new_at_the_end, known_member, not_at_the_end, repeated_member] {
        let (mut source, mut appended) = (Ranking::default(), pair.ranking.clone());
        for (word, member) in entries {
            source.put(None, &entry(word, member), &mut Vec::new());
            pair.set(entry(word, member));
        }
        appended.append(CheckedLeaf::parse(&saved(&source)[0], |_| true).unwrap(), &mut Vec::new());
        assert_holds(&appended, &pair.sorted);
    }
}

#[test]
fn nothing_remains_of_a_removed_member() {
    let name = |number: u64| format!("<name {number}>");
    let data = |number: u64| format!("<data {number}>");
    // Few scores make ties, whose separators hold members.
    for (count, scores) in [(20, 1), (3000, 1), (3000, 7)] {
        let (rng, mut ranking) = (&mut StdRng::seed_from_u64(count), Ranking::default());
        for number in (0..count).chain(0..count) {
            let entry = Entry {
                words: [rng.random_range(0..scores)][..].into(),
                member: name(number).into_bytes().into(),
                payload: data(number).into_bytes().into(),
            };
            ranking.set(&entry, &mut Vec::new());
        }
        let (gone, kept): (Vec<_>, Vec<_>) = (0..count).partition(|_| rng.random_bool(0.4));
        for &number in &gone {
            ranking.take(name(number).as_bytes(), &mut Vec::new()).unwrap();
        }
        let memory: Vec<u8> = (0..ranking.allocations())
            .flat_map(|number| ranking.allocation(number).to_vec())
            .collect();
        let memory = String::from_utf8_lossy(&memory);
        let is_held =
            |&number: &u64| [name(number), data(number)].map(|text| memory.contains(&text));
        assert!(kept.iter().all(|number| is_held(number) == [true; 2]));
        assert!(gone.iter().all(|number| is_held(number) == [false; 2]));
    }
}

/// Leaves of many sizes would leave holes in each of the allocator's size classes.
#[test]
fn churn_leaves_nearly_all_pages_of_one_size() {
    let (rng, mut ranking) = (&mut StdRng::seed_from_u64(1), Ranking::default());
    for step in 0..60_000 {
        let member = format!("{:013}", rng.random_range(0..20_000));
        ranking
            .set(&Entry::new((SKEWED.words)(rng, step).into(), member.as_bytes()), &mut Vec::new());
    }
    let sizes: Vec<_> =
        (0..ranking.allocations()).map(|number| ranking.allocation(number).len()).collect();
    let usual: usize = sizes.iter().filter(|&&size| size == 1024).sum();
    assert!(usual > sizes.iter().sum::<usize>() * 95 / 100);
}

/// Format 1 stored up to 64 entries in a leaf, which is more than a page holds.
#[test]
fn a_full_leaf_of_format_1_loads() {
    let member = |number: u8| vec![number; 40 + usize::from(number % 2)];
    let mut leaf = vec![64, 2, 2, 1, 0, 0, 0, 0];
    for (width, base) in [(0, 77_u64), (1, 0x500), (1, 0)] {
        leaf.push(width);
        leaf.extend(base.to_le_bytes());
    }
    leaf.extend((0..64).flat_map(|number| [3 * number, member(number).len() as u8]));
    leaf.extend((0..64).flat_map(member));
    let size = leaf.len() as u32;
    leaf[4..8].copy_from_slice(&size.to_le_bytes());

    let mut builder = Builder::default();
    builder.push(CheckedLeaf::parse(&leaf, |_| true).unwrap());
    let entry = |number| {
        Entry::new([77, 0x500 + 3 * u64::from(number)][..].into(), &member(number)).into_owned()
    };
    assert_holds(&builder.finish().unwrap(), &(0..64).map(entry).collect::<Vec<_>>());
}

#[test]
fn a_damaged_leaf_is_refused_or_loads_soundly() {
    let (rng, mut ranking) = (&mut StdRng::seed_from_u64(1), Ranking::default());
    for number in 0..12 {
        let entry = Entry {
            words: (SKEWED.words)(rng, number).into(),
            member: (SKEWED.member)(number).into(),
            payload: random_bytes(rng, 3).into(),
        };
        ranking.set(&entry, &mut Vec::new());
    }
    let (sound, mut loaded) = (saved(&ranking).remove(0), 0);
    assert!((0..sound.len()).all(|len| CheckedLeaf::parse(&sound[..len], |_| true).is_none()));
    for (at, byte) in (0..sound.len()).flat_map(|at| (0..=255).map(move |byte| (at, byte))) {
        let mut damaged = sound.clone();
        damaged[at] = byte;
        let Some(leaf) = CheckedLeaf::parse(&damaged, |_| true) else { continue };
        let mut builder = Builder::default();
        builder.push(leaf);
        if let Some(ranking) = builder.finish() {
            assert_holds(&ranking, &leaf.entries().collect::<Vec<_>>());
            loaded += 1;
        }
    }
    assert!((sound.len() + 1..sound.len() * 256).contains(&loaded));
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

/// Preparing leaves guesses behind, which the writes in between make wrong.
#[test]
fn prepared_updates_give_the_same_positions() {
    let (rng, mut step) = (&mut StdRng::seed_from_u64(1), 0);
    let mut plain = Ranking::default();
    // Only large rankings prepare their puts, and this one gets there midway.
    for number in 0..195_000 {
        let words = (SKEWED.words)(rng, 0).into();
        plain.set(&Entry::new(words, &(SKEWED.member)(number)), &mut Vec::new());
    }
    let mut prepared = plain.clone();
    assert!(!prepared.outgrows_cache());
    while step < 50_000 {
        let group = [(); SIDE_BY_SIDE].map(|()| {
            step += 1;
            let member = (SKEWED.member)(rng.random_range(0..300_000));
            Entry::new((SKEWED.words)(rng, step).into(), &member).into_owned()
        });
        let mut revised = 0;
        prepared.prepare_updates(group.iter().map(|entry| &*entry.member), |index, words| {
            assert_eq!(words, plain.find(&group[index].member).map(|spot| plain.words(spot)));
            revised += 1;
            Some(group[index].words.clone())
        });
        assert_eq!(revised, if plain.outgrows_cache() { SIDE_BY_SIDE } else { 0 });
        for entry in group.iter().rev() {
            assert_eq!(prepared.set(entry, &mut Vec::new()), plain.set(entry, &mut Vec::new()));
        }
    }
    assert!(prepared.outgrows_cache());
    assert_holds(&prepared, &plain.entries(0..u64::MAX).collect::<Vec<_>>());
}
