//! The errors of `ESTIMATE`, measured against a sorted list. Run with `--nocapture` to see them.

use rand::prelude::*;

use super::{Place, bucket_of};
use crate::support::{Reply, micros, wait_until};

const MEMBERS: usize = 60_000;
const EXACT_RANKS: usize = 10_000;
const MILLIS: i64 = 1_700_000_000_000;

#[derive(Clone)]
struct Entry {
    member: String,
    score: i64,
    millis: i64,
}

/// A set, and the entries that it should have.
struct Set {
    place: Place,
    /// The node of each bucket.
    owners: Vec<usize>,
    entries: Vec<Entry>,
    clock: i64,
}

impl Set {
    fn load(mut place: Place, buckets: usize, entry: impl FnMut(usize) -> Entry) -> Self {
        let clock = micros("2026-03-09T12:00Z");
        place.set_clock(clock);
        place.check(&format!("LB.CREATE k0 BUCKETS {buckets}"), "1");
        let owners = (0..buckets).map(|number| place.owner(&format!("k{number}"))).collect();
        let mut set = Self { place, owners, entries: (0..MEMBERS).map(entry).collect(), clock };
        set.store(0..MEMBERS);
        set
    }

    fn bucket(&self, index: usize) -> usize {
        bucket_of(&self.entries[index].member, self.owners.len())
    }

    fn store(&mut self, indexes: impl IntoIterator<Item = usize>) {
        let mut batches = vec![Vec::new(); self.owners.len()];
        for index in indexes {
            let Entry { member, score, millis } = &self.entries[index];
            batches[self.bucket(index)].push(format!("{score} {member} {millis}"));
        }
        for (bucket, entries) in batches.iter().enumerate() {
            let write =
                |batch: &[String]| format!("LB.MSET k{bucket} WITHTIME {}", batch.join(" "));
            self.place.nodes()[self.owners[bucket]].all_ok(entries.chunks(2000).map(write));
        }
    }

    /// The true rank of each entry.
    fn ranks(&self) -> Vec<usize> {
        let mut order: Vec<_> = (0..self.entries.len()).collect();
        let key = |&index: &usize| {
            let Entry { member, score, millis } = &self.entries[index];
            (-score, millis, member)
        };
        order.sort_by_key(key);
        let mut ranks = vec![0; order.len()];
        (1..).zip(order).for_each(|(rank, index)| ranks[index] = rank);
        ranks
    }

    fn read(&mut self, command: &str, index: usize, options: &str) -> Reply {
        let (bucket, member) = (self.bucket(index), &self.entries[index].member);
        self.place.nodes()[self.owners[bucket]]
            .ok(format!("{command} k{bucket} {member} {options}"))
    }

    /// The rank, and whether it is said to be exact.
    fn estimate(&mut self, index: usize) -> (usize, bool) {
        self.estimates(&[index])[0].1
    }

    fn stats(&mut self, field: &str) -> Vec<i64> {
        self.place.nodes().iter_mut().map(|node| node.stat(field)).collect()
    }

    /// As [`Set::estimate`] for each of `indexes`, in one pipeline to each node.
    fn estimates(&mut self, indexes: &[usize]) -> Vec<(usize, (usize, bool))> {
        let mut all = Vec::new();
        for node in 0..self.place.nodes().len() {
            let own: Vec<_> =
                indexes.iter().filter(|&&index| self.owners[self.bucket(index)] == node).collect();
            let read = |&&index: &&usize| {
                format!("LB.GET k{} {} ESTIMATE", self.bucket(index), self.entries[index].member)
            };
            let reads: Vec<_> = own.iter().map(read).collect();
            // Valkey can stall a long pipeline after a read that has waited for other nodes.
            let depth = if self.place.nodes().len() == 1 { MEMBERS } else { 1 };
            let server = &mut self.place.nodes()[node];
            let replies: Vec<_> =
                reads.chunks(depth).flat_map(|reads| server.all_ok(reads.to_vec())).collect();
            let parse = |reply: &Reply| {
                (reply.field("rank").int() as usize, reply.field("exact").int() == 1)
            };
            all.extend(own.into_iter().copied().zip(replies.iter().map(parse)));
        }
        all
    }

    /// Reads until every node has a summary.
    fn warm_up(&mut self) {
        wait_until("every node has a summary", || {
            self.estimates(&Vec::from_iter(0..60));
            self.stats("rankboard_estimate_summaries").iter().all(|&count| count > 0)
        });
    }

    fn pass(&mut self, millis: i64) {
        self.clock += millis * 1000;
        self.place.set_clock(self.clock);
    }

    /// The error of each estimate, from the nearest rank in `history`, of which the last holds now.
    fn measure(&mut self, indexes: &[usize], history: &[Vec<usize>]) -> Vec<f64> {
        let mut errors = Vec::new();
        for (index, (rank, is_exact)) in self.estimates(indexes) {
            let present = history.last().unwrap()[index];
            if is_exact || present <= EXACT_RANKS {
                assert_eq!((rank, is_exact), (present, true));
                continue;
            }
            let error =
                |ranks: &Vec<usize>| rank.abs_diff(ranks[index]) as f64 / ranks[index] as f64;
            errors.extend(history.iter().map(error).min_by(f64::total_cmp));
        }
        errors
    }

    /// The errors for a thousand members, of whom at least `least` got an estimate.
    fn errors(&mut self, least: usize) -> Vec<f64> {
        let (history, indexes) =
            ([self.ranks()], Vec::from_iter((0..MEMBERS).step_by(MEMBERS / 1000)));
        self.warm_up();
        // A summary goes stale in a stall of the machine, and ranks are exact until there is a new one.
        let mut errors = Vec::new();
        wait_until("enough ranks are estimated", || {
            errors = self.measure(&indexes, &history);
            errors.len() >= least
        });
        errors
    }
}

#[track_caller]
fn require_within_bound(name: &str, mut errors: Vec<f64>) {
    errors.sort_by(f64::total_cmp);
    let [median, tail, worst] =
        [50, 99, 100].map(|at| 100.0 * errors[(errors.len() - 1) * at / 100]);
    println!(
        "{name}: {} estimates, median {median:.2}%, 99th {tail:.2}%, worst {worst:.2}%",
        errors.len()
    );
    assert!(tail <= 1.0, "{name}: the 99th percentile of the errors is {tail}%");
}

/// Scores with a long tail: most are small, and many of those tie.
fn skewed() -> impl FnMut(usize) -> Entry {
    let mut rng = StdRng::seed_from_u64(3);
    move |number| Entry {
        member: format!("m{number}"),
        score: (10.0 / rng.random_range(1e-9..1.0_f64).powi(2)).min(1e15) as i64,
        millis: MILLIS + rng.random_range(0..1_000_000),
    }
}

#[test]
fn skewed_scores_are_within_the_bound() {
    for buckets in [2, 16, 128] {
        let errors = Set::load(Place::server(), buckets, skewed()).errors(700);
        require_within_bound(&format!("skewed, {buckets} buckets"), errors);
    }
}

#[test]
fn a_cluster_is_within_the_bound() {
    require_within_bound("cluster", Set::load(Place::cluster(), 32, skewed()).errors(700));
}

#[test]
fn entries_that_differ_only_in_their_members_are_within_the_bound() {
    let tied = |number| Entry { member: format!("m{number}"), score: 1, millis: MILLIS };
    require_within_bound("all tied", Set::load(Place::server(), 32, tied).errors(700));
}

/// The errors of the buckets do not cancel here, so ranks within the first few must be exact.
#[test]
fn ties_that_were_loaded_bucket_by_bucket_are_within_the_bound() {
    let tied = |number| {
        let member = format!("m{number}");
        let millis = MILLIS + (bucket_of(&member, 16) * MEMBERS + number) as i64;
        Entry { member, score: 1, millis }
    };
    require_within_bound("bucket by bucket", Set::load(Place::server(), 16, tied).errors(500));
}

#[test]
fn ties_among_members_with_a_long_common_start_are_exact() {
    let tied = |number| Entry { member: format!("{number:0100}"), score: 1, millis: MILLIS };
    assert_eq!(Set::load(Place::server(), 4, tied).errors(0), [0.0; 0]);
}

/// Those who ask have just been written, so their ranks are newer than any summary.
#[test]
fn estimates_are_within_the_bound_under_writes() {
    let (mut set, mut rng) = (Set::load(Place::server(), 8, skewed()), StdRng::seed_from_u64(4));
    let (mut history, mut errors) = (vec![set.ranks()], Vec::new());
    set.warm_up();
    for round in 0.. {
        if round >= 24 && errors.len() >= 400 {
            break;
        }
        assert!(round < 240, "only {} estimates", errors.len());
        set.pass(500);
        // Now and then a burst moves most ranks by several percent.
        let writes = if round % 10 == 5 { 3000 } else { 60 };
        let written: Vec<_> = (0..writes).map(|_| rng.random_range(0..MEMBERS)).collect();
        for &index in &written {
            set.entries[index].score += rng.random_range(1..100);
            set.entries[index].millis = set.clock / 1000;
        }
        set.store(written.iter().copied());
        history.push(set.ranks());
        errors.extend(set.measure(&written[..60], &history[history.len().saturating_sub(10)..]));
    }
    require_within_bound("under writes", errors);
}

#[test]
fn a_summary_serves_only_while_it_is_fresh_and_the_set_is_as_it_was() {
    let mut set = Set::load(Place::server(), 4, skewed());
    let ranks = set.ranks();
    let deep = ranks.iter().position(|&rank| rank == 30_000).unwrap();
    let wait_for_estimate = |set: &mut Set| {
        wait_until("an estimate", || {
            set.estimates(&[deep; 16]).iter().any(|(_, (_, is_exact))| !is_exact)
        });
    };
    assert_eq!(set.estimate(deep), (30_000, true));
    wait_for_estimate(&mut set);
    assert!(set.read("LB.RANK", deep, "ESTIMATE").int().abs_diff(30_000) <= 300);
    let (own, member) = (set.bucket(deep), set.entries[deep].member.clone());
    wait_until("an estimate with the count", || {
        let reply = set.place.call(format!("LB.GET k{own} {member} ESTIMATE BUCKETS 4"));
        reply.matches("[..., 'count', 60000, ..., 'exact', 0]")
    });
    set.place.check(&format!("LB.GET k{own} {member} ESTIMATE BUCKETS 5"), "ERR ...");
    set.place.check(&format!("LB.GET k{own} {member} ESTIMATE LOCAL"), "[..., 'exact', 1]");
    set.place.check(
        &format!("LB.GET k{} {member} ESTIMATE", (own + 1) % 4),
        "['rank', 30000, ..., 'exact', 1]",
    );
    set.place.check(&format!("LB.GET k{own} nobody ESTIMATE"), "nil");

    let server = &mut set.place.nodes()[0];
    server.ok(format!("ACL SETUSER reader on nopass +@all ~k{own}"));
    let mut reader = server.client();
    reader.ok("AUTH reader any");
    reader.check(format!("LB.RANK k{own} {member} ESTIMATE"), "NOPERM ...");
    // Each change of the rules counts at once, although the same ones were allowed a moment ago.
    for (rules, rank, get) in [
        ("~k*".to_string(), true, true),
        (format!("resetkeys ~k{own}"), false, false),
        ("(+lb.rank ~k*)".to_string(), true, false),
        ("clearselectors".to_string(), false, false),
    ] {
        server.ok(format!("ACL SETUSER reader {rules}"));
        for (command, is_allowed) in [("LB.RANK", rank), ("LB.GET", get)].repeat(2) {
            let reply = reader.call(format!("{command} k{own} {member} ESTIMATE"));
            assert_eq!(reply.matches("NOPERM ..."), !is_allowed, "{command} with {rules}");
        }
    }

    set.pass(5000);
    let summaries = set.stats("rankboard_estimate_summaries");
    assert_eq!(set.estimate(deep), (30_000, true));
    assert_eq!(set.stats("rankboard_estimate_summaries"), summaries);

    wait_for_estimate(&mut set);
    for bucket in 0..4 {
        set.place.call(format!("LB.REMRANGE k{bucket} 1 45% LOCAL"));
    }
    let exact = set.read("LB.RANK", deep, "").int() as usize;
    assert!(exact < EXACT_RANKS);
    assert_eq!(set.estimate(deep), (exact, true));
}

#[test]
fn a_board_in_no_set_gives_the_exact_rank() {
    crate::support::Server::start().session(
        "LB.MSET k 2 ann 1 bob
         LB.RANK k bob ESTIMATE                -> 2
         LB.GET k bob ESTIMATE WITHDATA        -> ['rank', 2, ..., 'data', nil, 'exact', 1]
         LB.RANK k bob ESTIMATE ACROSS 1 other -> 2
         LB.RANK missing bob ESTIMATE          -> nil",
    );
}
