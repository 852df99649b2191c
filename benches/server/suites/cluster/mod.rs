//! A global rank gathered inside the cluster, beside a client that asks every bucket itself.

mod estimates;

use std::thread;
use std::time::{Duration, Instant};

use crate::options::Options;
use crate::report::{Row, Table, Target, medians};
use crate::servers::Wire;
use crate::servers::instance::{cpu, start_server};
use crate::support::{Cluster, Server};
use crate::workload::data::{BUCKETS, Dataset, PLAIN};
use crate::workload::fields::{id, key, random_member, skewed};
use crate::workload::{Requests, Side, Size};

const MASTERS: usize = 3;
const ROUND: Duration = Duration::from_millis(500);
/// Items set aside for one client, far more than it can read.
const ITEMS_EACH: u64 = 1 << 32;

struct Round {
    /// Microseconds, in order.
    latencies: Vec<f64>,
    seconds: f64,
    cpu: f64,
    messages: f64,
}

impl Round {
    fn reads(&self) -> f64 {
        self.latencies.len() as f64
    }

    fn percentile(&self, percent: usize) -> f64 {
        self.latencies[self.latencies.len() * percent / 100]
    }
}

type Measure = (&'static str, &'static str, fn(&Round) -> f64, Target);

const TAIL: Measure = ("99th percentile latency", "µs", |round| round.percentile(99), Target::None);
const CPU: Measure = ("server CPU per read", "µs", |round| round.cpu / round.reads(), Target::None);
const BUS: Measure =
    ("bus messages per read", "", |round| round.messages / round.reads(), Target::None);

#[rustfmt::skip]
const LOADS: [(&str, u64, [Measure; 4]); 2] = [
    ("One client", 1, [("median latency", "µs", |round| round.percentile(50), Target::TimesLess(2.5)), TAIL, CPU, BUS]),
    ("50 clients", 50, [("throughput", "a second", |round| round.reads() / round.seconds, Target::TimesMore(8.0)), TAIL, CPU, BUS]),
];

pub fn run(options: &Options) {
    for size in options.one_board_sizes(&[Size::TEN_MILLION]) {
        measure(options, size);
    }
}

fn measure(options: &Options, size: Size) {
    let label = |load: &str, measure: &Measure| format!("{load}: {}", measure.0);
    let mut loads = LOADS.to_vec();
    loads.retain(|(load, _, measures)| options.wants_any(measures.iter().map(|m| label(load, m))));
    let wants_estimates = options.wants_any(estimates::NAMES);
    if loads.is_empty() && !wants_estimates {
        return;
    }
    let data = PLAIN.sized(Size { boards: BUCKETS, ..size });
    let title = format!("Global rank, {BUCKETS} buckets on {MASTERS} masters, {size}");
    let mut table = Table::new(options, title);
    eprintln!("loading {size}");
    let sides = options.sides().into_iter();
    let mut deployments: Vec<_> = sides.map(|side| Deployment::start(side, data)).collect();
    for deployment in deployments.iter().filter(|_| options.show) {
        let mut reader = deployment.reader();
        let ranks = [0, 1, 2, 3, 4].map(|member| reader.rank(member));
        eprintln!("    {:?}: the first members rank {ranks:?}", deployment.side);
    }

    for (load, clients, measures) in loads {
        let mut rounds = Vec::new();
        for _ in 0..options.rounds {
            let mut round = [None, None];
            for deployment in &mut deployments {
                round[deployment.side] = Some(deployment.round(clients));
            }
            rounds.push(round);
        }
        let deployment = deployments.last_mut().expect("a side");
        let pids: Vec<_> = deployment.cluster.nodes.iter().map(Server::pid).collect();
        options.hold(load, &pids, || deployment.round(clients).reads() > 0.0);
        for measure @ &(_, unit, figure, target) in &measures {
            let figures =
                rounds.iter().map(|round| round.each_ref().map(|side| side.as_ref().map(figure)));
            let figures = medians(&figures.collect::<Vec<_>>());
            table.add(
                Row::new(&label(load, measure), "ZSCORE, ZCOUNT each", figures, unit)
                    .target(target),
            );
        }
    }
    let ours = deployments.iter_mut().find(|deployment| deployment.side == Side::Rankboard);
    if let Some(deployment) = ours.filter(|_| wants_estimates) {
        estimates::measure(deployment, options.rounds, &mut table);
    }
}

/// The id of a member, and the number of its bucket.
fn locate(member: u64) -> (String, usize) {
    let name: String = id(member).collect();
    let bucket = u64::from(crc32fast::hash(name.as_bytes())) % BUCKETS;
    (name, bucket as usize)
}

/// The cluster of one side.
struct Deployment {
    side: Side,
    data: Dataset,
    cluster: Cluster,
    /// The key and the node of each bucket.
    buckets: Vec<(String, usize)>,
    next_item: u64,
}

impl Deployment {
    fn start(side: Side, data: Dataset) -> Self {
        let nodes = (0..MASTERS).map(|_| start_server(side, &["cluster-enabled yes"]));
        let mut cluster = Cluster::of(nodes.collect(), MASTERS);
        let buckets = (0..BUCKETS).map(|bucket| (key(bucket), cluster.owner(&key(bucket))));
        let buckets: Vec<_> = buckets.collect();
        if side == Side::Rankboard {
            cluster.nodes[buckets[0].1].ok(format!("LB.CREATE {} BUCKETS {BUCKETS}", key(0)));
        }
        let deployment = Self { side, data, cluster, buckets, next_item: 0 };
        deployment.load();
        deployment
    }

    /// Both sides put a member where a bucket set has it.
    fn load(&self) {
        const STEP: u64 = 100 * BUCKETS;
        let (mut reader, members) = (self.reader(), self.data.size.members);
        let command = ["ZADD", "LB.MSET"][self.side];
        for first in (0..members).step_by(STEP as usize) {
            let mut batches = vec![Vec::new(); self.buckets.len()];
            for member in first..members.min(first + STEP) {
                let (name, bucket) = locate(member);
                batches[bucket].extend([skewed(member).to_string(), name]);
            }
            let mut requests: [Requests; MASTERS] = Default::default();
            for ((key, node), batch) in
                self.buckets.iter().zip(&batches).filter(|(_, batch)| !batch.is_empty())
            {
                let words = [command, key].into_iter().chain(batch.iter().map(String::as_str));
                requests[*node].push(&words.collect::<Vec<_>>());
            }
            reader.pipeline(&requests);
        }
    }

    fn reader(&self) -> Reader<'_> {
        let nodes = self.cluster.nodes.iter();
        Reader {
            side: self.side,
            data: &self.data,
            buckets: &self.buckets,
            wires: nodes.map(|node| Wire::connect(node.port())).collect(),
        }
    }

    /// Server CPU and bus messages so far, of all nodes together.
    fn counters(&mut self) -> [f64; 2] {
        self.cluster.nodes.iter_mut().fold([0.0; 2], |sum, node| {
            let sent = node.info("CLUSTER INFO", "cluster_stats_messages_module_sent");
            let sent = sent.map_or(0.0, |sent| sent.parse().expect("a count"));
            [sum[0] + cpu(node), sum[1] + sent]
        })
    }

    fn round(&mut self, clients: u64) -> Round {
        let before = self.counters();
        let readers: Vec<_> = (0..clients).map(|_| self.reader()).collect();
        let first_items = (self.next_item..).step_by(ITEMS_EACH as usize);
        let start = Instant::now();
        let mut latencies = Vec::new();
        thread::scope(|scope| {
            let threads = readers
                .into_iter()
                .zip(first_items)
                .map(|(reader, item)| scope.spawn(move || reader.latencies(item, start + ROUND)));
            for thread in threads.collect::<Vec<_>>() {
                latencies.extend(thread.join().expect("a client failed"));
            }
        });
        let seconds = start.elapsed().as_secs_f64();
        let after = self.counters();
        self.next_item += clients * ITEMS_EACH;
        latencies.sort_by(f64::total_cmp);
        Round { latencies, seconds, cpu: after[0] - before[0], messages: after[1] - before[1] }
    }
}

/// A client with a connection to every node.
struct Reader<'a> {
    side: Side,
    data: &'a Dataset,
    buckets: &'a [(String, usize)],
    wires: Vec<Wire>,
}

impl Reader<'_> {
    fn latencies(mut self, first_item: u64, end: Instant) -> Vec<f64> {
        let starts = (first_item..).map(|item| (item, Instant::now()));
        let time = |(item, start): (u64, Instant)| {
            self.rank(random_member(self.data, item));
            start.elapsed().as_secs_f64() * 1e6
        };
        starts.take_while(|&(_, start)| start < end).map(time).collect()
    }

    /// Runs the requests for each node. Valkey can stall a long pipeline in which a read has waited.
    fn pipeline(&mut self, requests: &[Requests; MASTERS]) {
        const DEPTH: usize = 100;
        self.wires.iter_mut().zip(requests).for_each(|(wire, own)| wire.pipeline(own, DEPTH));
    }

    fn rank(&mut self, member: u64) -> i64 {
        let (member, bucket) = locate(member);
        let (key, node) = &self.buckets[bucket];
        let wire = &mut self.wires[*node];
        match self.side {
            Side::Rankboard => wire.ask(&["LB.RANK", key, &member]),
            Side::Peer => {
                let score = wire.ask(&["ZSCORE", key, &member]);
                1 + self.count_above(score)
            }
        }
    }

    /// One pipeline to each node, all in flight at once. It ignores ties, in the peer's favour.
    fn count_above(&mut self, score: i64) -> i64 {
        let above = format!("({score}");
        for (node, wire) in self.wires.iter_mut().enumerate() {
            let mut requests = Requests::default();
            for (key, _) in self.buckets.iter().filter(|bucket| bucket.1 == node) {
                requests.push(&["ZCOUNT", key, &above, "+inf"]);
            }
            wire.send(&requests);
        }
        self.buckets.iter().map(|&(_, node)| self.wires[node].number()).sum()
    }
}
