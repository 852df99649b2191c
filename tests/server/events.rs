//! Streams of dated increments, and the standings that they add up to, computed without the module.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use jiff::Timestamp;
use rand::prelude::*;

use crate::support::{Client, Command, Reply, cmd};

/// A clock at which [`SETTINGS`] keep every period of every stream.
pub const NOW: &str = "2025-01-01T00:00Z";
pub const SETTINGS: &str = "DAILY 7000 WEEKLY 1000 MONTHLY 240 YEARLY 20";

pub struct Event {
    pub time_ms: i64,
    pub member: String,
    pub delta: i64,
}

impl Event {
    pub fn increment(&self, key: &str) -> Command {
        cmd(&format!("LB.INCRBY {key} {} {} AT {}", self.delta, self.member, self.time_ms))
    }

    /// The member's bucket out of `count`.
    pub fn bucket(&self, count: u32) -> u32 {
        crc32fast::hash(self.member.as_bytes()) % count
    }
}

/// The commit history in `../shared/data/commits.csv`, where that file exists, and a generated stream.
pub fn streams() -> Vec<Vec<Event>> {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../shared/data/commits.csv");
    let recorded = path.exists().then(|| parse(&fs::read_to_string(path).unwrap()));
    recorded.into_iter().chain([generate()]).collect()
}

fn parse(csv: &str) -> Vec<Event> {
    let event = |line: &str| {
        let [time_ms, member, delta] = line.split(',').collect::<Vec<_>>()[..] else {
            panic!("expected time_ms,member,delta: {line}");
        };
        Event {
            time_ms: time_ms.parse().unwrap(),
            member: member.into(),
            delta: delta.parse().unwrap(),
        }
    };
    csv.lines().skip(1).map(event).collect()
}

/// Like a commit history: a few members do most of the work, scores tie all the time, and events arrive
/// late or share a second.
fn generate() -> Vec<Event> {
    const DAY: i64 = 86_400;
    let mut rng = StdRng::seed_from_u64(2009);
    let mut second = 1_420_070_400;
    let event = |_| {
        if rng.random_bool(0.9) {
            second += rng.random_range(0..DAY / 2);
        }
        let delay = if rng.random_bool(0.15) { rng.random_range(0..90 * DAY) } else { 0 };
        let author = 1000_f64.powf(rng.random()) as u32;
        Event { time_ms: (second - delay) * 1000, member: format!("dev{author}"), delta: 1 }
    };
    (0..10_000).map(event).collect()
}

/// For each period's label, its rows as `WITHTIME` gives them.
pub struct Standings(pub BTreeMap<String, Vec<Reply>>);

impl Standings {
    pub fn of(events: &[Event]) -> Self {
        let mut sums = BTreeMap::<String, BTreeMap<&str, (i64, i64)>>::new();
        for event in events {
            let time = Timestamp::from_millisecond(event.time_ms).unwrap();
            for format in ["total", "%Y", "%Y-%m", "%G-W%V", "%Y-%m-%d"] {
                let period = sums.entry(time.strftime(format).to_string()).or_default();
                let (score, latest) = period.entry(&event.member).or_default();
                *score += event.delta;
                *latest = event.time_ms.max(*latest);
            }
        }
        Self(sums.into_iter().map(|(label, sums)| (label, rows(sums))).collect())
    }

    /// Keeps the total, the years and the months, which hold every event, and a tenth of the rest.
    /// That is for a cluster, where a read costs much more.
    pub fn thinned(self) -> Self {
        let is_kept = |(index, (label, _)): &(usize, (String, _))| {
            label.len() <= "2026-08".len() || index % 10 == 0
        };
        Self(self.0.into_iter().enumerate().filter(is_kept).map(|(_, period)| period).collect())
    }

    /// Reads the whole of every period from `key`, and the rank of its middle member, with `scope`
    /// (such as `BUCKETS 8`) among the options.
    pub fn assert_read_from(&self, client: &mut Client, key: &str, scope: &str) {
        for (label, rows) in &self.0 {
            let middle = &rows[rows.len() / 2];
            let replies = client.pipeline([
                format!("LB.RANGE {key} 1 -1 WITHTIME PERIOD {label} {scope}"),
                format!("LB.RANK {key} {} PERIOD {label} {scope}", middle[1]),
            ]);
            let expected = [Reply::Array(rows.clone()), middle[0].clone()];
            assert_eq!(replies, expected, "{label} of {key} {scope}");
        }
    }
}

fn rows(sums: BTreeMap<&str, (i64, i64)>) -> Vec<Reply> {
    let mut entries: Vec<_> = sums.into_iter().collect();
    entries.sort_by_key(|&(member, (score, time))| (Reverse(score), time, member));
    let number = |number: i64| Reply::bulk(number.to_string());
    let row = |(rank, (member, (score, time)))| {
        Reply::Array(vec![Reply::Int(rank), Reply::bulk(member), number(score), number(time)])
    };
    (1..).zip(entries).map(row).collect()
}
