//! `ESTIMATE`: what a deep rank costs, what its summaries cost, and how far off it is.

use std::thread::sleep;
use std::time::{Duration, Instant};

use super::{Deployment, MASTERS, locate};
use crate::report::{Row, Table, Target, medians};
use crate::workload::Requests;
use crate::workload::fields::random_member;

pub const NAMES: [&str; 7] = [
    "ESTIMATE: server CPU per read",
    "ESTIMATE: server CPU per read, between writes",
    "ESTIMATE: share of reads that were estimated",
    "ESTIMATE: upkeep of all masters, as a share of one core",
    "ESTIMATE: median error under writes",
    "ESTIMATE: 99th percentile error under writes",
    "ESTIMATE: worst error under writes",
];

const READS_PER_ROUND: u64 = 100_000;
const BATCHES_PER_ROUND: u64 = 10;
/// Enough to reach nearly every bucket. A read of one that has been written must check its summary.
const WRITES_PER_BATCH: u64 = 640;
/// How long the servers are watched, both idle and under a trickle of reads.
const WATCH: Duration = Duration::from_secs(8);
const ERROR_SAMPLES: u64 = 2000;
const WRITES_PER_SAMPLE: u64 = 50;

pub fn measure(deployment: &mut Deployment, rounds: u32, table: &mut Table) {
    let idle = deployment.cpu_share(|_| ());
    // Just enough reads to have every node renew its summary as often as it can.
    let trickle = |deployment: &mut Deployment| {
        let reads = deployment.requests("LB.RANK", 30);
        deployment.reader().pipeline(&reads);
    };
    deployment.cpu_share(trickle);
    let upkeep = deployment.cpu_share(trickle) - idle;

    let before = deployment.estimates();
    let [cpu, cpu_between_writes] = [0, WRITES_PER_BATCH].map(|writes| {
        let rounds = (0..rounds).map(|_| [None, Some(deployment.cpu_per_read(writes))]);
        medians(&rounds.collect::<Vec<_>>())[1].expect("a round")
    });
    let reads = 2 * u64::from(rounds) * READS_PER_ROUND;
    let share = (deployment.estimates() - before) / reads as f64;

    let errors = deployment.errors();
    let error = |percent: usize| 100.0 * errors[(errors.len() - 1) * percent / 100];
    let figures = [
        (cpu, "µs", Target::AtMost(3.0)),
        (cpu_between_writes, "µs", Target::AtMost(3.0)),
        (100.0 * share, "%", Target::None),
        (100.0 * upkeep, "%", Target::AtMost(2.0)),
        (error(50), "%", Target::None),
        (error(99), "%", Target::AtMost(1.0)),
        (error(100), "%", Target::None),
    ];
    for (name, (figure, unit, target)) in NAMES.into_iter().zip(figures) {
        table.add(Row::new(name, "", [None, Some(figure)], unit).target(target));
    }
}

impl Deployment {
    fn next_member(&mut self) -> u64 {
        self.next_item += 1;
        random_member(&self.data, self.next_item)
    }

    /// Estimates or increments for `count` random members.
    fn requests(&mut self, command: &str, count: u64) -> [Requests; MASTERS] {
        let mut requests: [Requests; MASTERS] = Default::default();
        for _ in 0..count {
            let (member, bucket) = locate(self.next_member());
            let (key, node) = &self.buckets[bucket];
            let rest = if command == "LB.RANK" { [&*member, "ESTIMATE"] } else { ["50", &member] };
            requests[*node].push(&[command, key, rest[0], rest[1]]);
        }
        requests
    }

    /// In microseconds. It includes the upkeep and the few ranks that must be exact, but not the
    /// `writes` that precede each batch of reads.
    fn cpu_per_read(&mut self, writes: u64) -> f64 {
        let batch = |_| {
            let writes = self.requests("LB.INCRBY", writes);
            let reads = self.requests("LB.RANK", READS_PER_ROUND / BATCHES_PER_ROUND);
            self.reader().pipeline(&writes);
            let before = self.counters()[0];
            self.reader().pipeline(&reads);
            self.counters()[0] - before
        };
        (0..BATCHES_PER_ROUND).map(batch).sum::<f64>() / READS_PER_ROUND as f64
    }

    /// The share of one core that the servers take, while `step` is run four times a second.
    fn cpu_share(&mut self, step: impl Fn(&mut Self)) -> f64 {
        let (start, before) = (Instant::now(), self.counters()[0]);
        while start.elapsed() < WATCH {
            step(self);
            sleep(Duration::from_millis(250));
        }
        (self.counters()[0] - before) / 1e6 / start.elapsed().as_secs_f64()
    }

    fn estimates(&mut self) -> f64 {
        self.cluster.nodes.iter_mut().map(|node| node.stat("rankboard_estimates") as f64).sum()
    }

    /// In order, as shares of the present rank, for members who have just been written.
    fn errors(&mut self) -> Vec<f64> {
        let sample = |_| (self.requests("LB.INCRBY", WRITES_PER_SAMPLE), self.next_member());
        let samples: Vec<_> = (0..ERROR_SAMPLES).map(sample).collect();
        let (mut reader, mut errors) = (self.reader(), Vec::new());
        for (writes, member) in samples {
            reader.pipeline(&writes);
            let (name, bucket) = locate(member);
            let ((key, node), mut write) = (&self.buckets[bucket], Requests::default());
            write.push(&["LB.INCRBY", key, "50", &name]);
            reader.wires[*node].pipeline(&write, 1);
            let estimate = reader.wires[*node].ask(&["LB.RANK", key, &name, "ESTIMATE"]);
            let exact = reader.rank(member);
            errors.push(estimate.abs_diff(exact) as f64 / exact as f64);
        }
        errors.sort_by(f64::total_cmp);
        errors
    }
}
