//! Buckets whose global reads all have answers that are known in advance.
//!
//! Member `m{r}` has rank `r`. Below them is a crowd with negative scores, which tests may lower
//! without changing any of those answers.

use std::ops::RangeInclusive;

use super::is_refusal;
use crate::support::{Cluster, Reply, cmd, wait_until};

pub const BUCKETS: usize = 24;
pub const RUNGS: usize = 3000;
pub const CROWD: usize = 1200;

#[derive(Clone, Copy)]
pub struct Ladder {
    prefix: &'static str,
}

impl Ladder {
    /// In slots of their own, several on each master.
    pub const SPREAD: Self = Self { prefix: "game:" };
    pub const ONE_SLOT: Self = Self { prefix: "{c}game:" };

    /// The key of the bucket that holds `m{number}` and `crowd{number}`.
    pub fn key(self, number: usize) -> String {
        format!("{}{}", self.prefix, number % BUCKETS)
    }

    pub fn fill(self, cluster: &mut Cluster) -> Self {
        for bucket in 0..BUCKETS {
            let here = |number: &usize| number % BUCKETS == bucket;
            let rungs = (1..=RUNGS).filter(here).map(|rank| format!("{} m{rank} ", score(rank)));
            let crowd = (0..CROWD).filter(here).map(|number| format!("-1 crowd{number} "));
            let entries: String = rungs.chain(crowd).collect();
            let added = cluster.call(format!("LB.MSET {} {entries}", self.key(bucket))).int();
            assert_eq!(added as usize, (RUNGS + CROWD) / BUCKETS);
        }
        self
    }

    pub fn buckets_on(self, cluster: &mut Cluster, node: usize) -> Vec<usize> {
        (0..BUCKETS).filter(|&bucket| cluster.owner(&self.key(bucket)) == node).collect()
    }

    /// The key of a bucket on `node`.
    pub fn key_on(self, cluster: &mut Cluster, node: usize) -> String {
        self.key(self.buckets_on(cluster, node)[0])
    }

    /// A read of each kind through `key`, with the pattern of its reply.
    pub fn reads(key: &str) -> Vec<(String, String)> {
        let count = RUNGS + CROWD;
        [
            ("RANK", "m2000", "2000".into()),
            ("RANK", "m2001 SHARED", "2001".into()),
            ("RANK", "nobody", "nil".into()),
            ("SCORE", "m2002", format!("'{}'", score(2002))),
            ("GET", "m2003", format!("['rank', 2003, ...'count', {count}, ...]")),
            ("TOP", "30", rows(1..=30)),
            ("RANGE", "1990 2020", rows(1990..=2020)),
            ("PAGE", "0 30", format!("['...', {}]", rows(1..=30))),
            ("AROUND", "m2004 15 15", rows(1989..=2019)),
            ("AMONG", "MEMBERS 2 m2999 m7", "[[7, 'm7', ..., 1], [2999, 'm2999', ..., 2]]".into()),
            ("CARD", "", count.to_string()),
            ("COUNT", "0 +inf", RUNGS.to_string()),
            ("RANKOF", "0", (RUNGS + 1).to_string()),
        ]
        .map(|(name, args, reply)| (global(name, key, args), reply))
        .into()
    }

    /// Puts every read to `call`, and returns how many were refused. The others must be right.
    #[track_caller]
    pub fn refusals(key: &str, mut call: impl FnMut(&str) -> Reply) -> usize {
        let mut refused = 0;
        for (read, expected) in Self::reads(key) {
            let reply = call(&read);
            if is_refusal(&reply) {
                refused += 1;
            } else {
                assert!(
                    reply.matches(&expected),
                    "{read}\n     got: {reply}\nexpected: {expected}"
                );
            }
        }
        refused
    }

    /// Reads through `key` until every read is answered. None may be wrong meanwhile.
    pub fn await_answers(cluster: &mut Cluster, key: &str) {
        wait_until("every read is answered", || {
            Self::refusals(key, |read| cluster.call(cmd(read))) == 0
        });
    }
}

/// `LB.{name}` over all the buckets.
pub fn global(name: &str, key: &str, args: &str) -> String {
    match args.split_once("MEMBERS") {
        Some((options, list)) => {
            format!("LB.{name} {key} {options} BUCKETS {BUCKETS} MEMBERS{list}")
        }
        None => format!("LB.{name} {key} {args} BUCKETS {BUCKETS}"),
    }
}

pub fn score(rank: usize) -> usize {
    RUNGS + 1 - rank
}

fn rows(ranks: RangeInclusive<usize>) -> String {
    rows_behind(0, ranks)
}

/// The rows at `ranks` when so many newcomers lead the ladder.
pub fn rows_behind(leaders: usize, ranks: RangeInclusive<usize>) -> String {
    let row = |rank| format!("[{rank}, 'm{}', '{}']", rank - leaders, score(rank - leaders));
    format!("[{}]", ranks.map(row).collect::<Vec<_>>().join(", "))
}
